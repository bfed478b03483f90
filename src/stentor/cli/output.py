"""Standard output: results as a table, JSON lines or CSV."""

import json
import math
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass
from pathlib import PurePath
from typing import Any

import typer

from stentor.base.errors import Refusal
from stentor.base.messages import Message
from stentor.base.tables import write_rows
from stentor.cli.options import Format
from stentor.cli.terminal import as_flags, printable

Record = Mapping[str, Any]

RICH_TABLE_ROWS = 1_000  # laying out more would take longer than the work itself


def as_record(value: Any) -> Any:
    """Turn a result into what JSON can hold. A number that is not finite becomes None."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, Message):
        return as_flags(value)
    if value is None or isinstance(value, str | int):
        return value
    if is_dataclass(value):
        return {field.name: as_record(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, Mapping):
        return {key: as_record(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_record(item) for item in value]
    return str(value) if isinstance(value, PurePath) else as_record(value.tolist())


def print_results[T](
    results: Iterable[T | Refusal],
    form: Format,
    *,
    table_row: Callable[[T], Record] = as_record,
    csv_rows: Callable[[T], Iterable[Record]] = lambda result: [as_record(result)],
    title: str | None = None,
    caption: str | None = None,
) -> None:
    """Print results in order, and each refusal as one line on standard error too.

    JSON lines and CSV appear as they come. Exits with status 2 if everything was refused.
    """
    counts = {True: 0, False: 0}

    def counted() -> Iterator[T | Refusal]:
        for result in results:
            counts[isinstance(result, Refusal)] += 1
            if isinstance(result, Refusal):
                result.report()
            yield result

    if form is Format.jsonl:
        for result in counted():
            record = as_record(result)
            if isinstance(result, Refusal):
                record |= {"code": result.code, "fields": result.fields}
            print(json.dumps(record, ensure_ascii=False), flush=True)
    elif form is Format.csv:
        write_rows(sys.stdout, _csv_lines(counted(), csv_rows))
    elif rows := [table_row(r) for r in counted() if not isinstance(r, Refusal)]:
        print_table(rows, title=title, caption=caption)
    if counts[True] and not counts[False]:
        raise typer.Exit(2)


def _csv_lines[T](
    results: Iterable[T | Refusal], csv_rows: Callable[[T], Iterable[Record]]
) -> Iterator[Iterable[object]]:
    """The first result names the columns, so refusals before it have to wait."""
    columns: list[str] = []
    waiting: list[Record] = []
    for result in results:
        refused = isinstance(result, Refusal)
        waiting += [as_record(result)] if isinstance(result, Refusal) else csv_rows(result)
        if not columns and not refused and waiting:
            columns = [*waiting[-1], *(["error"] if "file" in waiting[-1] else [])]
            yield columns
        if columns:
            yield from ([record.get(name) for name in columns] for record in waiting)
            waiting.clear()
    if waiting:
        yield waiting[0].keys()
        yield from (record.values() for record in waiting)


def print_table(
    rows: Sequence[Record], *, title: str | None = None, caption: str | None = None
) -> None:
    """Print rows under their keys. Nothing in a cell is taken for markup, or cut off."""
    columns = list(dict.fromkeys(name for row in rows for name in row))
    cells = [[_cell(row.get(name)) for name in columns] for row in rows]
    if title:
        print(printable(title))
    if sys.stdout.isatty() and len(rows) <= RICH_TABLE_ROWS:
        _print_wrapped(columns, cells)
    else:
        lines = [list(map(printable, columns)), *cells]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        for line in lines:
            print("  ".join(map(str.ljust, line, widths, strict=True)).rstrip())
    if caption:
        print(f"\n{caption}")


def _print_wrapped(columns: list[str], cells: list[list[str]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    headings = [Column(printable(name), overflow="fold") for name in columns]
    table = Table(*headings, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in cells:
        table.add_row(*row)
    Console(markup=False, emoji=False, highlight=False).print(table)


def _cell(value: object) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(_cell, value))
    if isinstance(value, float):
        return f"{value:.2f}" if math.isfinite(value) else ""
    return "" if value is None else printable(str(value))
