"""Time Stentor and its peers side by side, and print the results as a Markdown table.

    python benchmarks/speed.py DATA [PART...]

All the parts together take about half an hour on two cores. Run nothing else meanwhile.
"""

import os
import tempfile
from functools import partial
from pathlib import Path

import stentor
from harness.options import parser_for, print_row
from speed_parts import commands, devices, identification, mixture, papers, scale

PARTS = {
    "batch": identification.batches,
    "harder": identification.harder_batches,
    "start": identification.start_up,
    "8-bit": devices.eight_bits,
    "cores": devices.cores,
    "gpu": devices.gpu,
    "scan": partial(scale.scan, hours=1),
    "long-scan": partial(scale.scan, hours=10),
    "speakers": scale.many_speakers,
    "builtin": scale.builtin,
    "files": scale.many_files,
    "trials": scale.many_trials,
    "ubm": mixture.beside_scikit_learn,
    "papers": papers.conversion_and_ivectors,
    "commands": commands.growth,
}


def main() -> None:
    parser = parser_for(__doc__)
    about = f"of {', '.join(PARTS)}; the default is all"
    parser.add_argument("parts", nargs="*", choices=PARTS, metavar="PART", help=about)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["STENTOR_HOME"] = home
        stentor.install_model("campplus", source=given.data / "encoder/campplus_cn_en_common.pt")
        stentor.install_model("segmentation")
        for part in given.parts or PARTS:
            with tempfile.TemporaryDirectory() as scratch:
                for row in PARTS[part](given.data / "speech", Path(scratch)):
                    print_row(*row)


if __name__ == "__main__":
    main()
