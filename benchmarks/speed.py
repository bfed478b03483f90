"""Time Stentor and its peers side by side, and print the results as a Markdown table.

    python benchmarks/speed.py DATA [PART...]

All the parts together take about half an hour on two cores. Run nothing else meanwhile.
"""

import argparse
import os
import tempfile
from functools import partial
from pathlib import Path

import commands
import devices
import mapping
import mixture
import neural
import scale
import stentor


def checkpoint(speech):
    return speech.parent / "encoder" / "campplus_cn_en_common.pt"


def batches(speech, folder):
    for name in ("ravdess", "background", "nemo"):
        found = neural.batch(speech / name, checkpoint(speech))
        speed = found.audio_seconds / found.timings["stentor"].wall_seconds
        yield (
            f"Batch `identify`, {name}",
            f"{speed:.0f}× real time: {found.ratio('documented'):.2f}× sherpa-onnx as documented, "
            f"{found.ratio('pooled'):.2f}× pooled",
        )


def harder_batches(speech, folder):
    cases = {
        "over `radio`, with a sound check": {"over": "radio"},
        "over `room`, with that sound check": {"over": "room"},
        "with the float graph": {"options": ("--precision", "float")},
    }
    for name, case in cases.items():
        found = neural.batch(speech / "ravdess", checkpoint(speech), **case)
        yield f"ravdess {name}", f"{found.ratio('pooled'):.2f}× pooled"


def start_up(speech, folder):
    found = neural.cold_start(speech / "ravdess", checkpoint(speech))
    seconds = found.timings["stentor"].wall_seconds
    yield "One 3 s file, cold", f"{seconds:.2f} s, {1 / found.ratio('imports'):.1f}× the imports"
    yield "`stentor --help`", f"{min(scale.command('--help')[0] for _ in range(5)):.2f} s"


def papers(speech, folder):
    recordings = stentor.read_corpus(speech / "ravdess")
    yield "`convert`", f"{mapping.time_conversion(recordings)['times_real_time']:.0f}× real time"
    found = mapping.time_extraction(recordings[::4], "builtin")
    ours, bob = found["stentor_ms"], found.get("bob_ms")
    peer = (
        f"bob.learn.em {bob:.1f} ms: {bob / ours:.0f}×" if bob else "bob.learn.em is not installed"
    )
    yield "One i-vector", f"{ours:.2f} ms; {peer}"
    words = ("train", "ivector", speech / "background", "--output", folder / "model.safetensors")
    yield "`train ivector`, background", "{:.0f} s, {:.0f} MB".format(*scale.command(*words))


PARTS = {
    "batch": batches,
    "harder": harder_batches,
    "start": start_up,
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
    "papers": papers,
    "commands": commands.growth,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder with encoder/ and speech/")
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; the default is all")
    given = parser.parse_args()
    if unknown := set(given.parts) - set(PARTS):
        parser.error(f"there is no part {', '.join(unknown)}")
    speech = given.data.resolve() / "speech"
    with tempfile.TemporaryDirectory() as home:
        os.environ["STENTOR_HOME"] = home
        stentor.install_model("campplus", source=checkpoint(speech))
        stentor.install_model("segmentation")
        for part in given.parts or PARTS:
            with tempfile.TemporaryDirectory() as scratch:
                for work, result in PARTS[part](speech, Path(scratch)):
                    print(f"| {work} | {result} |", flush=True)


if __name__ == "__main__":
    main()
