"""What the commands that compare a corpus's conditions share."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from stentor.cli.output import print_table
from stentor.cli.terminal import printable

if TYPE_CHECKING:
    from stentor.papers.lombard2009.outputs import Panel


@dataclass(frozen=True)
class Study:
    condition: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="A column of conditions; repeat for more. Default: effort."),
    ] = None
    neutral: Annotated[
        str | None,
        Option(metavar="LABEL", help="The neutral condition. Default: normal or neutral."),
    ] = None
    phones: Annotated[
        Path | None, Option(metavar="CTM", help="Alignments: a CTM file, or a folder of TextGrids.")
    ] = None
    phone_table: Annotated[
        Path | None, Option(metavar="CSV", help="Your own symbols, in columns phone and class.")
    ] = None
    tier: Annotated[str | None, Option(metavar="NAME", help="The TextGrids' phone tier.")] = None
    ids: Annotated[
        str | None,
        Option(metavar="LAYOUT", help="Labels in the aligned ids, as in '{speaker}_{effort}_{}'."),
    ] = None
    phones_shift: Annotated[
        float | None,
        Option(metavar="SECONDS", help="Add this to the alignments' times. Default: found."),
    ] = None
    noise: Annotated[
        list[Path] | None,
        Option(metavar="AUDIO", help="A noise recording or folder; repeat for more."),
    ] = None
    report: Annotated[Path | None, Option(metavar="OUT.html", help="Write a page of plots.")] = None
    tables: Annotated[Path | None, Option(metavar="FOLDER", help="Write tidy CSV files.")] = None


def print_panels(panels: Iterable[Panel]) -> None:
    for panel in panels:
        print_table(panel.rows, title=panel.title)
        print(f"{printable(panel.caption)}\n" if panel.caption else "")
