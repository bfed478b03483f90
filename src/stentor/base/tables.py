"""Reading and writing text tables, as people and spreadsheets really save them."""

import csv
import io
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import batched, chain, islice
from pathlib import Path
from typing import TextIO

from stentor.base.errors import ListError
from stentor.base.files import PathLike, replacing
from stentor.base.messages import Text

MAX_TEXT_BYTES = 2**30
MAX_LINES = 10_000_000
HEADER_WITHIN_LINES = 20
PIECE_CHARACTERS = 2**16
BLOCK_ROWS = 1_000
SHARED_CELLS = 200_000  # a column with more distinct cells than this is not worth sharing
DELIMITERS = ",;\t|"
UNKNOWN = frozenset({"", "-", "?", "na", "n/a", "#n/a", "nan", "null", "none", "unknown"})
FILE_COLUMNS = ("path", "known", "questioned")  # a file system may tell Unicode forms apart
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
GUARDED_STARTS = tuple(f"'{start}" for start in FORMULA_STARTS)


@dataclass(frozen=True)
class Table:
    """Cells by lower-case column name, with the line of the file that each row came from."""

    path: Path
    columns: dict[str, list[str]]
    lines: list[int]
    delimiter: str

    def error(self, row: int, cause: Text) -> ListError:
        return ListError(
            t"{self.path}, line {self.lines[row]}: {cause}",
            "bad-list",
            file=str(self.path),
            line=self.lines[row],
        )

    def named(self, names: Iterable[str]) -> Table:
        """The same cells under other column names."""
        return replace(self, columns=dict(zip(names, self.columns.values(), strict=False)))


def read_text(path: PathLike) -> str:
    """Read a UTF-8 file, with or without a byte-order mark, with any line endings."""
    try:
        if Path(path).stat().st_size > MAX_TEXT_BYTES:
            raise ListError(f"{path} is larger than the limit of 1 GiB for a list; split it")
        text = Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise ListError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise ListError(f"{path} is not UTF-8 text; in a spreadsheet, save it as CSV UTF-8")
    if text.count("\n") > MAX_LINES:
        raise ListError(f"{path} is longer than the limit of {MAX_LINES:,} lines; split it")
    return text


def find_header(text: str, required: Collection[str]) -> tuple[int, str] | None:
    """Return the index and delimiter of the first line that names all the `required` columns."""
    for index, line in enumerate(islice(_lines(text), HEADER_WITHIN_LINES)):
        for delimiter in sorted(DELIMITERS, key=line.count, reverse=True):
            names = {column_name(cell.strip().strip('"')) for cell in line.split(delimiter)}
            if names.issuperset(required):
                return index, delimiter
    return None


def read_table(path: PathLike, required: Collection[str]) -> Table:
    """Read a CSV that has the `required` columns. Every cell stays text, without outer spaces.

    Titles above the header, blank rows and repeated headers are passed over. Labels are composed
    (NFC), so that those which print alike are equal.
    """
    return parse_table(read_text(path), path, required)


def parse_table(text: str, path: PathLike, required: Collection[str]) -> Table:
    """As `read_table`, given the text."""
    if (header := find_header(text, required)) is None:
        raise ListError(f"{path} has no header row that names: {', '.join(required)}")
    skipped, delimiter = header
    source = islice(_lines(text), skipped, None)
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True, strict=True)
    lines: list[int] = []

    def rows(first: list[str]) -> Iterator[list[str]]:
        for row in reader:
            if row and row != first and (row[0].strip() or "".join(row).strip()):
                lines.append(skipped + reader.line_num)
                yield row if len(row) == len(first) else _fit_row(row, len(first), delimiter)

    try:
        first = next(reader)
        names = list(map(column_name, first))
        if twice := [name for name, count in Counter(names).items() if name and count > 1]:
            raise ListError(f"{path} has two columns named {twice[0]}")
        if missing := [name for name in required if name not in names]:
            raise ListError(f"{path} has no column {missing[0]}; check the quotes in its header")
        columns = _transpose(rows(first), names)
    except csv.Error as error:
        raise ListError(f"{path}, line {skipped + reader.line_num}: {error}") from error
    return Table(Path(path), columns, lines, delimiter)


def parse_words(text: str, path: PathLike) -> Table:
    """Read columns parted by white space, with no header. They are named 1, 2 and so on.

    Blank lines and lines that start with ``#`` are passed over.
    """
    filled = (row for row in map(str.split, _lines(text)) if row and row[0][0] != "#")
    width = len(next(filled, ()))
    lines: list[int] = []

    def rows() -> Iterator[list[str]]:
        for number, row in enumerate(map(str.split, _lines(text)), 1):
            if row and row[0][0] != "#":
                lines.append(number)
                if len(row) != width:
                    raise ListError(
                        f"{path}, line {number}: {len(row)} fields, where line {lines[0]} has "
                        f"{width}; for names with spaces, use a CSV with a header"
                    )
                yield row

    return Table(Path(path), _transpose(rows(), [f"{i + 1}" for i in range(width)]), lines, " ")


def column_name(cell: str) -> str:
    """A heading as the readers know it: ``Known Speaker`` is ``known_speaker``."""
    return "_".join(unicodedata.normalize("NFC", cell).lower().split())


def whole_number(cell: str) -> int | None:
    """The integer in a cell such as ``2``, ``2.0`` or ``2,00``, or None if it holds none."""
    try:
        number = float(cell.replace(",", "."))
    except ValueError:
        return None
    return int(number) if number.is_integer() else None


def _lines(text: str) -> Iterator[str]:
    """A `StringIO` takes four bytes a character, so each gets only a piece of the text."""

    def pieces() -> Iterator[io.StringIO]:
        start = 0
        while start < len(text):
            stop = text.find("\n", start + PIECE_CHARACTERS) + 1 or len(text)
            yield io.StringIO(text[start:stop])
            start = stop

    return chain.from_iterable(pieces())


def _transpose(rows: Iterator[list[str]], names: list[str]) -> dict[str, list[str]]:
    """Gather tidy cells by column, a block at a time. Equal cells share their memory."""
    columns: dict[str, list[str]] = {name: [] for name in names if name}
    seen: dict[str, dict[str, str]] = {name: {} for name in columns}
    for some in batched(rows, BLOCK_ROWS, strict=False):
        block = list(chain.from_iterable(some))
        for index, name in enumerate(names):
            if name:
                cells = list(map(str.strip, block[index :: len(names)]))
                joined = "".join(cells)
                if not joined.isascii() and name not in FILE_COLUMNS and not name.isdecimal():
                    cells = [unicodedata.normalize("NFC", cell) for cell in cells]
                if "'" in joined:
                    cells = [c[1:] if c.startswith(GUARDED_STARTS) else c for c in cells]
                repeats = len(seen[name]) < SHARED_CELLS
                columns[name] += (
                    map(seen[name].setdefault, cells, cells, strict=True) if repeats else cells
                )
    return columns


def _fit_row(row: list[str], width: int, delimiter: str) -> list[str]:
    if "".join(row[width:]).strip():
        raise csv.Error(
            f"{len(row)} cells under {width} headings; quote a cell that has {delimiter!r} in it"
        )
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
