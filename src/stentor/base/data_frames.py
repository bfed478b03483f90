"""Data frames of pandas or Polars as tables, without importing either."""

import math
from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, Protocol, TypeIs

from stentor.base.errors import ListError
from stentor.base.messages import Text
from stentor.base.tables import Table, column_name

NAME = "the data frame"


class DataFrame(Protocol):
    @property
    def columns(self) -> Any: ...

    @property
    def dtypes(self) -> Any: ...

    def __getitem__(self, column: Any, /) -> Any: ...


class _FrameTable(Table):
    def error(self, row: int, cause: Text) -> ListError:
        return ListError(t"{NAME}, row {self.lines[row]}: {cause}", "bad-list", row=self.lines[row])


def is_data_frame(value: object) -> TypeIs[DataFrame]:
    return hasattr(type(value), "columns") and hasattr(type(value), "dtypes")


def snapshot(frame: Any) -> Any:
    """What pandas can make the same frame of later, whatever is done to this one meanwhile."""
    return frame.copy() if hasattr(frame, "index") else {n: list(frame[n]) for n in frame.columns}


def table_of(frame: DataFrame | Mapping[str, Any], required: Collection[str]) -> Table:
    """Give a frame's cells as its CSV would have them. Relative paths start at the working folder.

    A named index counts as columns. Rows are numbered from 0.
    """
    source: Any = frame
    index = getattr(getattr(source, "index", None), "names", ())
    if named := [name for name in index if name is not None and name not in source.columns]:
        source = source.reset_index(level=named)
    headings = list(source if isinstance(source, Mapping) else source.columns)
    names = [column_name(str(heading)) for heading in headings]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise ListError(f"{NAME} has two columns named {twice[0]}")
    if missing := [name for name in required if name not in names]:
        raise ListError(f"{NAME} has no column {missing[0]}; it has: {', '.join(names)}")
    columns = {n: list(map(_cell, source[h])) for n, h in zip(names, headings, strict=True)}
    rows = len(next(iter(columns.values()), ()))
    return _FrameTable(Path(NAME), columns, list(range(rows)), ",")


def _cell(value: object) -> str:
    if isinstance(value, float):
        # A column of whole numbers turns to floats where one is missing.
        return "" if math.isnan(value) else f"{value:.0f}" if value.is_integer() else str(value)
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return ""
    return str(value).strip()
