"""What the commands that compare a corpus's conditions share."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from stentor.cli.output import print_table
from stentor.cli.terminal import printable

if TYPE_CHECKING:
    from stentor.papers.lombard2009.outputs import Panel


def _option(name: str, metavar: str, text: str) -> Any:
    return Option(name, metavar=metavar, help=text)


ConditionOption = Annotated[
    list[str] | None,
    _option("--condition", "COLUMN", "A column of conditions; repeat for more. Default: effort."),
]
NeutralOption = Annotated[
    str | None, _option("--neutral", "LABEL", "The neutral condition. Default: normal or neutral.")
]
PhonesOption = Annotated[
    Path | None, _option("--phones", "CTM", "Alignments: a CTM file, or a folder of TextGrids.")
]
PhoneTableOption = Annotated[
    Path | None, _option("--phone-table", "CSV", "Your own symbols, in columns phone and class.")
]
TierOption = Annotated[str | None, _option("--tier", "NAME", "The TextGrids' tier of phones.")]
IdsOption = Annotated[
    str | None,
    _option("--ids", "LAYOUT", "Labels in the alignments' ids, as in '{speaker}_{effort}_{}'."),
]
PhonesShiftOption = Annotated[
    float | None,
    _option("--phones-shift", "SECONDS", "Add this to the alignments' times. Default: found."),
]
NoiseOption = Annotated[
    list[Path] | None, _option("--noise", "AUDIO", "A noise recording or folder; repeat for more.")
]
ReportOption = Annotated[Path | None, _option("--report", "OUT.html", "Write a page with plots.")]
TablesOption = Annotated[Path | None, _option("--tables", "FOLDER", "Write tidy CSV files there.")]


def print_panels(panels: Iterable[Panel]) -> None:
    for panel in panels:
        print_table(panel.rows, title=panel.title)
        print(f"{printable(panel.caption)}\n" if panel.caption else "")
