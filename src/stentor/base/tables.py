"""Reading and writing text tables, as people and spreadsheets really save them."""

import csv
import io
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TextIO

from stentor.base.errors import StentorError
from stentor.base.files import PathLike, replacing

MAX_TEXT_BYTES = 2**30
HEADER_WITHIN_LINES = 20
DELIMITERS = ",;\t|"
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
GUARDED_STARTS = tuple(f"'{start}" for start in FORMULA_STARTS)


@dataclass(frozen=True)
class Table:
    """Cells by lower-case column name, with the line of the file that each row came from."""

    path: Path
    columns: dict[str, list[str]]
    lines: list[int]
    delimiter: str

    def error(self, row: int, cause: str) -> StentorError:
        return StentorError(f"{self.path}, line {self.lines[row]}: {cause}")


def read_text(path: PathLike) -> str:
    """Read a UTF-8 file, with or without a byte-order mark, with any line endings."""
    try:
        if Path(path).stat().st_size > MAX_TEXT_BYTES:
            raise StentorError(f"{path} is larger than the limit of 1 GiB for a list; split it")
        text = Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise StentorError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise StentorError(f"{path} is not UTF-8 text; in a spreadsheet, save it as CSV UTF-8")
    return text


def find_header(text: str, required: Collection[str]) -> tuple[int, str] | None:
    """Return the index and delimiter of the first line that names all the `required` columns."""
    for index, line in enumerate(islice(io.StringIO(text), HEADER_WITHIN_LINES)):
        for delimiter in sorted(DELIMITERS, key=line.count, reverse=True):
            names = {_column_name(cell.strip().strip('"')) for cell in line.split(delimiter)}
            if names.issuperset(required):
                return index, delimiter
    return None


def read_table(path: PathLike, required: Collection[str]) -> Table:
    """Read a CSV that has the `required` columns. Every cell stays text, without outer spaces.

    Titles above the header, blank rows and repeated headers are passed over.
    """
    text = read_text(path)
    if (header := find_header(text, required)) is None:
        raise StentorError(f"{path} has no header row that names: {', '.join(required)}")
    skipped, delimiter = header
    source = islice(io.StringIO(text), skipped, None)
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True, strict=True)
    rows, lines = [], []
    try:
        first = next(reader)
        for row in reader:
            if row != first and "".join(row).strip():
                if len(row) != len(first):
                    row = _fit_row(row, len(first))
                rows.append(row)
                lines.append(skipped + reader.line_num)
    except csv.Error as error:
        raise StentorError(f"{path}, line {skipped + reader.line_num}: {error}") from error
    columns: dict[str, list[str]] = {}
    for index, name in enumerate(map(_column_name, first)):
        if name in columns:
            raise StentorError(f"{path} has two columns named {name}")
        if name:
            cells = (row[index].strip() for row in rows)
            columns[name] = [c[1:] if c.startswith(GUARDED_STARTS) else c for c in cells]
    if missing := [name for name in required if name not in columns]:
        raise StentorError(f"{path} has no column {missing[0]}; check the quotes in its header")
    return Table(Path(path), columns, lines, delimiter)


def _column_name(cell: str) -> str:
    return cell.strip().lower()


def _fit_row(row: list[str], width: int) -> list[str]:
    if "".join(row[width:]).strip():
        raise csv.Error(f"{len(row)} cells under {width} headings; quote a cell that has a comma")
    return [*row, *[""] * width][:width]


def csv_cell(value: object) -> object:
    """Make a value fit for a spreadsheet, which must not take anybody's text for a formula."""
    if isinstance(value, list | tuple):
        value = "; ".join(map(str, value))
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value


def write_rows(file: TextIO, rows: Iterable[Iterable[object]]) -> None:
    csv.writer(file, lineterminator="\n").writerows(map(csv_cell, row) for row in rows)


def write_table(path: PathLike, records: Sequence[Mapping[str, object]]) -> None:
    """Write records as a CSV file, with a column for every key that any of them has."""
    names = list(dict.fromkeys(name for record in records for name in record))
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        write_rows(file, [names, *([record.get(name) for name in names] for record in records)])
