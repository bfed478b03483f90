"""What the commands that compare a corpus's conditions share."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from stentor.base.errors import StentorError
from stentor.cli.output import print_table
from stentor.cli.terminal import printable

if TYPE_CHECKING:
    from stentor.papers.lombard2009.analysis.analyze import Phones
    from stentor.papers.lombard2009.analysis.tables import Panel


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
NoiseOption = Annotated[
    list[Path] | None, _option("--noise", "AUDIO", "A noise recording or folder; repeat for more.")
]
ReportOption = Annotated[Path | None, _option("--report", "OUT.html", "Write a page with plots.")]
TablesOption = Annotated[Path | None, _option("--tables", "FOLDER", "Write tidy CSV files there.")]


def phones_from(
    path: Path | None, table: Path | None, tier: str | None, ids: str | None
) -> "Phones | None":
    from stentor.papers.lombard2009.analysis.analyze import Phones

    if path is None and (table or tier or ids):
        raise StentorError("--phone-table, --tier and --ids describe alignments; give --phones too")
    return None if path is None else Phones(path, table, tier, ids)


def check_report_and_tables(
    corpus: Path | None,
    others: list[Path | None],
    report: Path | None,
    tables: Path | None,
    names: Iterable[str],
) -> None:
    from stentor.base.files import check_output
    from stentor.corpus.inputs import corpus_files
    from stentor.corpus.reader import read_corpus
    from stentor.papers.lombard2009.analysis.tables import check_folder

    inputs = list(filter(None, others))
    if report and report.exists():
        inputs += [file for folder in inputs if folder.is_dir() for file in folder.rglob("*")]
    if corpus and any(path and path.exists() for path in (report, tables)):
        inputs += corpus_files(corpus, read_corpus(corpus))
    if tables:
        check_folder(tables, names, inputs)
    if report and not (tables and report.parent == tables and not tables.exists()):
        check_output(report, inputs)


def print_panels(panels: "Iterable[Panel]") -> None:
    for panel in panels:
        print_table(panel.rows, title=panel.title)
        print(f"{printable(panel.caption)}\n" if panel.caption else "")
