"""From a table's columns of text to arrays, quickly enough for millions of rows."""

import csv
import re
from collections.abc import Callable, Mapping, Sequence
from typing import TextIO

import numpy as np

from stentor.base.arrays import Floats, Ints
from stentor.base.errors import StentorError
from stentor.base.tables import UNKNOWN, Table, csv_cell, write_rows

GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")  # 1.234 may be a thousand and more


def factorize(cells: Sequence[str]) -> tuple[list[str], Ints]:
    """Return the distinct cells in order of appearance, and each cell's index among them."""
    index = {cell: code for code, cell in enumerate(dict.fromkeys(cells))}
    return list(index), np.fromiter(map(index.__getitem__, cells), np.intp, len(cells))


def parse_column[T](table: Table, name: str, parse: Callable[[str], T]) -> tuple[list[T], Ints]:
    """As `factorize`, but parse each distinct cell. An error gains the line where it stands."""
    distinct, codes = factorize(table.columns[name])
    values = []
    for cell in distinct:
        try:
            values.append(parse(cell))
        except StentorError as error:
            raise table.error(table.columns[name].index(cell), error.message) from None
    return values, codes


def expand(values: Sequence[str], codes: Ints) -> list[str]:
    """The reverse of `factorize`."""
    return np.array(values, dtype=object)[codes].tolist()


def parse_numbers(table: Table, name: str) -> Floats:
    """Read a column with decimal points or decimal commas. A missing value becomes NaN."""
    cells = table.columns[name]
    joined = "\0".join(cells)
    _check_decimal_mark(table, name, [mark for mark in ".," if mark in joined])
    # Python would take 1_0 for ten.
    plain = joined.replace(",", ".").replace("\N{MINUS SIGN}", "-").replace("_", "?")
    numbers = cells if plain == joined else plain.split("\0")

    def parse(row: int) -> float:
        if cells[row].lower() in UNKNOWN:
            return np.nan
        raise table.error(row, f"{name} is {cells[row]!r}, which is not a number")

    values = []
    for number in numbers:
        try:
            values.append(float(number))
        except ValueError:
            values.append(parse(len(values)))
    return np.array(values)


def _check_decimal_mark(table: Table, name: str, marks: list[str]) -> None:
    """Refuse a column in which a point or a comma might group thousands."""
    cells = table.columns[name]
    usual = "," if table.delimiter == ";" else "."
    if not (unusual := [mark for mark in marks if mark != usual]):
        return
    marked = {mark: [row for row, cell in enumerate(cells) if mark in cell] for mark in marks}
    if len(marks) > 1:
        row = min(marked.values(), key=len)[0]
        raise table.error(
            row,
            f"{name} is {cells[row]!r}, in a column with both points and commas; "
            "use one decimal mark, and no thousands separator",
        )
    rows = marked[unusual[0]]
    if all(GROUPED.fullmatch(cells[row]) for row in rows):
        raise table.error(
            rows[0],
            f"{name} is {cells[rows[0]]!r}, where {unusual[0]!r} may mark decimals or thousands; "
            f"write decimals with {usual!r}, and no thousands separator",
        )


def write_columns(file: TextIO, columns: Mapping[str, Sequence[object]]) -> None:
    """As `write_rows`, for a long table: each distinct text is guarded only once."""
    guarded = []
    for column in columns.values():
        if column and isinstance(column[0], str):
            safe = {cell: csv_cell(cell) for cell in set(column)}
            column = column if all(a is b for a, b in safe.items()) else [safe[c] for c in column]
        guarded.append(column)
    write_rows(file, [columns])
    csv.writer(file, lineterminator="\n").writerows(zip(*guarded, strict=True))
