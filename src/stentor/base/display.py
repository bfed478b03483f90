"""How results show themselves: a short `repr`, a table or a page in a notebook, and a data frame.

A result type inherits `Result`, and a function that returns many gives them as `Results`, or
one by one as a `ResultStream`.
"""

import math
import reprlib
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from functools import singledispatch
from html import escape
from itertools import islice
from numbers import Integral, Real
from pathlib import PurePath
from typing import Any

Columns = Mapping[str, Sequence[object]]

REPR_CHARACTERS = 1_000
SHOWN_ROWS = 20


class Result:
    """The base of the dataclasses that users get back."""

    __slots__ = ()

    def __init_subclass__(cls) -> None:
        # `dataclass` replaces an inherited `__repr__`, but keeps one that the class itself has.
        if "__repr__" not in vars(cls):
            cls.__repr__ = Result.__repr__  # type: ignore[method-assign]

    def __repr__(self) -> str:
        return _SHORT.fields(self, _SHORT.maxlevel)

    def columns(self) -> Columns:
        """The result's main table: its first list of records, or else itself as one row."""
        return columns_of(next(iter(_tables(self).values()), [self]))

    def to_frame(self) -> Any:
        """The main table as a pandas data frame."""
        return _frame(self.columns())

    def _repr_html_(self) -> str:
        return notebook_page(self)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self))


@singledispatch
def notebook_page(result: Result) -> str:
    """A result's HTML. The job that makes a result may register a page with plots for it."""
    if type(result).columns is not Result.columns:
        return html_table(result.columns(), type(result).__name__)
    tables = _tables(result)
    own = {name: value for name, value in _values(result).items() if name not in tables}
    summary = html_table({"": list(own), "value": list(own.values())}, rows=len(own))
    lists = (html_table(columns_of(rows), name) for name, rows in tables.items())
    return f"<b>{type(result).__name__}</b>{summary}{''.join(lists)}"


@dataclass(frozen=True, eq=False)
class Listing:
    """The user's own table, with a row for each result. Results repeat its `echoed` columns."""

    table: Any
    echoed: Collection[str] = ()

    def beside(self, columns: Columns, rows: Iterable[int]) -> Any:
        """A data frame of some of its `rows`, under their own index, and then the `columns`."""
        listed = _frame(self.table).iloc[list(rows)]
        found = _frame(columns).drop(
            columns=[name for name in self.echoed if name in listed], errors="ignore"
        )
        listed = listed.rename(columns={name: f"listed_{name}" for name in found})
        return listed.assign(**found.set_axis(listed.index))


class Results[T](list[T]):
    """A list of results, which shows as a table."""

    def __init__(self, results: Iterable[T] = (), listing: Listing | None = None) -> None:
        super().__init__(results)
        self._listing, self._as_listed = listing, tuple(self) if listing else ()

    def __repr__(self) -> str:
        lines: list[str] = []
        room = 2 * REPR_CHARACTERS
        for result in self:
            if (room := room - len(line := repr(result))) < 0:
                return f"[{', '.join([*lines, f'... {len(self) - len(lines):,} more'])}]"
            lines.append(line)
        return f"[{', '.join(lines)}]"

    def to_frame(self) -> Any:
        """A pandas data frame with one row for each result, after its row of the input."""
        rows = {id(result): row for row, result in enumerate(self._as_listed)}
        if self._listing and all(id(result) in rows for result in self):  # it may have been sorted
            return self._listing.beside(columns_of(self), (rows[id(result)] for result in self))
        return _frame(columns_of(self))

    def _repr_html_(self) -> str:
        return html_table(columns_of(self[:SHOWN_ROWS]), total=len(self))

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self))


class ResultStream[T](Iterator[T]):
    """An iterator of results, which are worked out as they are taken. Showing it loses none."""

    def __init__(self, results: Iterator[T], listing: Listing | None = None) -> None:
        self._results, self._listing, self._taken = results, listing, 0
        self._shown: deque[T] = deque()

    def __next__(self) -> T:
        result = self._shown.popleft() if self._shown else next(self._results)
        self._taken += 1
        return result

    def __repr__(self) -> str:
        return "<an iterator of results>"

    def close(self) -> None:
        """Give up the work that remains, as a generator's `close` does."""
        self._shown.clear()
        self._results = iter(())

    def to_frame(self) -> Any:
        """Take the results that remain, as a pandas data frame, each after its row of the input."""
        first, columns = self._taken, columns_of(self)
        rows = range(first, self._taken)
        return self._listing.beside(columns, rows) if self._listing else _frame(columns)

    def _repr_html_(self) -> str:
        self._shown += islice(self._results, SHOWN_ROWS + 1 - len(self._shown))
        table = html_table(columns_of(islice(self._shown, SHOWN_ROWS)))
        more = f"<p>The first {SHOWN_ROWS} rows; <code>to_frame()</code> gives all.</p>"
        return table + more * (len(self._shown) > SHOWN_ROWS)


def to_frame(results: Iterable[object] | Result) -> Any:
    """Make a pandas data frame of a result, or of any list or iterator of results.

    A `Refusal` fills only ``file`` and ``error``. Needs pandas, which Stentor does not install.
    """
    if isinstance(results, Result | Results | ResultStream):
        return results.to_frame()
    return _frame(columns_of(results))


def html_table(
    columns: Columns, caption: str = "", *, rows: int = SHOWN_ROWS, total: int | None = None
) -> str:
    """The first `rows` of a table. Every cell stays text."""
    total = len(next(iter(columns.values()), ())) if total is None else total
    head = "".join(f"<th>{escape(str(name))}</th>" for name in columns)
    cells = ([f"<td>{escape(_text(x))}</td>" for x in each[:rows]] for each in columns.values())
    body = "".join(f"<tr>{''.join(row)}</tr>" for row in zip(*cells, strict=True))
    title = f"<caption>{escape(caption)}</caption>" if caption else ""
    more = f"<p>The first {rows} of {total:,} rows.</p>" if total > rows else ""
    return f"<table>{title}<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>{more}"


def _frame(columns: Columns) -> Any:
    try:
        import pandas
    except ImportError as error:
        raise ImportError("a data frame needs pandas: pip install pandas") from error
    return pandas.DataFrame(columns)


def _values(result: Any) -> dict[str, Any]:
    return {field.name: getattr(result, field.name) for field in fields(result) if field.repr}


def _tables(result: object) -> dict[str, Sequence[object]]:
    return {
        name: value
        for name, value in _values(result).items()
        if isinstance(value, list | tuple) and value and is_dataclass(value[0])
    }


def columns_of(results: Iterable[object]) -> Columns:
    """Turn dataclasses or mappings into columns, with None where one lacks a field."""
    records = list(map(row_of, results))
    names = dict.fromkeys(name for record in records for name in record)
    return {name: [record.get(name) for record in records] for name in names}


def row_of(result: object) -> dict[str, object]:
    """A result as one row. A part that is a record or a mapping gets a column for each field."""
    if hasattr(result, "_row"):
        return result._row()
    record: dict[str, object] = {}
    for name, value in (result if isinstance(result, Mapping) else _values(result)).items():
        if is_dataclass(value) or isinstance(value, Mapping):
            record |= {f"{name}_{part}": cell for part, cell in row_of(value).items()}
        else:
            record[name] = value
    return record


def _text(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, Real) and not isinstance(value, Integral):
        return "" if math.isnan(value) else f"{float(value):.4g}"
    if isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
        value = "; ".join(value)
    plain = isinstance(value, str | PurePath) or getattr(value, "shape", None) == ()
    text = str(value) if plain else _SHORT.repr1(value, 2)
    return text if len(text) <= 300 else f"{text[:300]}..."


class _Short(reprlib.Repr):
    """Abbreviates long lists, arrays and whatever lies deep inside a result."""

    def __init__(self) -> None:
        super().__init__()
        self.maxlevel, self.maxlist, self.maxtuple, self.maxdict = 3, 3, 6, 6
        self.maxstring = self.maxother = 200

    def repr1(self, x: Any, level: int) -> str:
        if is_dataclass(x) and not isinstance(x, type):
            return self.fields(x, level)
        if hasattr(x, "dtype") and x.shape:  # NumPy is not imported, so that `--help` stays quick
            return f"<{x.dtype} array of shape {x.shape}>"
        if isinstance(x, list | tuple | Mapping) and x:
            if level <= 0 or (level == 1 and is_dataclass(next(iter(x)))):
                return f"<{len(x):,} item{'s' * (len(x) > 1)}>"
            x = dict(x) if isinstance(x, Mapping) else list(x) if isinstance(x, list) else x
        return super().repr1(x, level)

    def fields(self, result: object, level: int) -> str:
        """As a dataclass's own `repr`, but only as deep as fits in `REPR_CHARACTERS`."""
        name, values = type(result).__name__, _values(result)
        for depth in reversed(range(level)):
            text = ", ".join(f"{key}={self.repr1(value, depth)}" for key, value in values.items())
            if len(text) <= REPR_CHARACTERS:
                return f"{name}({text})"
        return f"{name}({text[:REPR_CHARACTERS]}...)" if level > 0 else f"{name}(...)"


_SHORT = _Short()
