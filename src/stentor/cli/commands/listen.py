"""``listen``."""

import io
import sys
from typing import Annotated

from typer import Argument, Option

import stentor
from stentor.base.errors import OptionError, Refusal
from stentor.cli import options as o
from stentor.cli.groups import app
from stentor.cli.output import print_results
from stentor.cli.terminal import printable

WIDTHS = {"Start": 10, "End": 10, "Voice": 20, "Effort": 8, "Evidence": 0}


@app.command()
def listen(
    *,
    source: Annotated[
        str, Argument(metavar="SOURCE", help="- for standard input, or a named pipe.")
    ],
    candidates: o.Candidates,
    anonymous: o.AnonymousOption = False,
    form: Annotated[
        o.Format | None, Option("--format", help="Default: table on a terminal, or else jsonl.")
    ] = None,
) -> None:
    """Name each turn of an endless stream as it ends."""
    from stentor.diarization.annotations import segment_row

    if source == "-" and sys.stdin.isatty():
        raise OptionError("pipe audio in, as with: ffmpeg -i ADDRESS -f au - | stentor listen -")
    form = form or (o.Format.table if sys.stdout.isatty() else o.Format.jsonl)
    with stentor.local_pool(1):
        turns = stentor.listen(
            # A buffered reader's lock, held by the reading thread, would abort the exit.
            stentor.Encoded(io.FileIO(0, closefd=False), "-") if source == "-" else source,
            anonymous=anonymous,
            **candidates.options(anonymous=anonymous),
        )
        if form is not o.Format.table:
            if isinstance(sys.stdout, io.TextIOWrapper):
                sys.stdout.reconfigure(line_buffering=True)
            print_results(turns, form)
            return
        _print_row({name: name for name in WIDTHS})
        for turn in turns:
            if isinstance(turn, Refusal):
                turn.report()
            else:
                _print_row(segment_row(turn))


def _print_row(row: dict[str, str]) -> None:
    cells = (printable(row.get(name, "")).ljust(width) for name, width in WIDTHS.items())
    print("  ".join(cells).rstrip(), flush=True)
