"""What the analysis and the experiments write: tables to read, and folders of tidy CSV files."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stentor.base.errors import OutputError
from stentor.base.files import PathLike, check_outputs, make_folder
from stentor.base.tables import write_table
from stentor.corpus.reader import AudioInput, gather

Record = dict[str, Any]

ANALYSIS_FILES = {
    "recordings.csv": "recordings",
    "speakers.csv": "speakers",
    "conditions.csv": "contrasts",
    "durations.csv": "durations",
    "energies.csv": "energies",
    "phone-speakers.csv": "phone_speakers",
    "phone-conditions.csv": "phone_contrasts",
    "vowels.csv": "vowels",
}
LOMBARD_FILES = (*ANALYSIS_FILES, "tables.csv", "confusions.csv", "error-rates.csv")


@dataclass(frozen=True)
class Panel:
    """A table to read. Every row has the same keys."""

    title: str
    rows: list[Record]
    caption: str = ""


def pivot(cells: Iterable[tuple[Mapping[str, Any], str, str]]) -> list[Record]:
    """Make rows of cells that are each a row's own labels, a heading and a text."""
    rows: dict[tuple[Any, ...], Record] = {}
    headings: dict[str, None] = {}
    for labels, heading, text in cells:
        column = f"{heading} " if heading in labels else heading
        rows.setdefault(tuple(labels.values()), dict(labels))[column] = text
        headings[column] = None
    return [
        {k: v for k, v in row.items() if k not in headings} | {h: row.get(h, "") for h in headings}
        for row in rows.values()
    ]


def input_files(paths: Iterable[PathLike | None], *sounds: AudioInput | None) -> Iterator[Path]:
    """The files that options name, with those in their folders."""
    for path in map(Path, filter(None, paths)):
        yield from path.rglob("*") if path.is_dir() else [path]
    for sound in sounds:
        if sound is not None:
            yield from filter(None, (recording.path for recording in gather(sound)))


def check_report_and_tables(
    report: PathLike | None,
    folder: PathLike | None,
    names: Iterable[str],
    inputs: Iterable[Path],
    tracks: PathLike | None = None,
) -> None:
    """Refuse the outputs before long work starts. The `folder` is made only with its tables."""
    files = [Path(path) for path in (report, tracks) if path is not None]
    if folder is None:
        check_outputs(files, inputs)
    elif Path(folder).is_dir():
        check_outputs([*files, *(Path(folder, name) for name in names)], inputs)
    elif Path(folder).exists():
        raise OutputError(f"{folder} is a file; the tables need a folder")
    else:
        check_outputs([folder, *(file for file in files if file.parent != Path(folder))], inputs)
        inside = [*names, *(file.name for file in files if file.parent == Path(folder))]
        if len(set(inside)) < len(inside):
            raise OutputError("two of the outputs have the same name")


def write_tables(tables: Mapping[str, Iterable[Record]], folder: PathLike) -> None:
    check_report_and_tables(None, folder, tables, ())
    make_folder(folder)
    for name, records in tables.items():
        if rows := list(records):
            write_table(Path(folder) / name, rows)
