"""Standard error: notes, refusals and progress."""

import logging
import sys
import time
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from stentor.base.messages import Code, Message
from stentor.base.progress import message_of

if TYPE_CHECKING:
    from rich.progress import Progress


QUIET_SECONDS = 0.7  # work that is done sooner shows no bar
LOG_EVERY_SECONDS = 15  # where standard error is a file or a pipe
FLAGS = {"source": "--from"}  # where a flag is not named as its keyword is
HINTS: dict[Code | None, str] = {"needs-shouts": ", enrolled with --effort shouted"}


def as_flags(text: str) -> str:
    """Word a library message for the terminal, with its options as flags."""
    message = Message(text)
    flagged = message.spelled(lambda keyword: FLAGS.get(keyword, f"--{keyword.replace('_', '-')}"))
    return flagged + HINTS.get(message.code, "")


def printable(text: str) -> str:
    """Keep a name from moving the cursor or breaking the line."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


class Terminal(logging.Handler):
    """Prints what the library logs, one line each, and remembers whether any was an error."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.saw_error = False
        self._bars: Progress | None = None

    def emit(self, record: logging.LogRecord) -> None:
        self.saw_error |= record.levelno >= logging.ERROR
        prefix = "" if record.levelno >= logging.ERROR else "note: "
        print(prefix + printable(as_flags(message_of(record))), file=sys.stderr)

    def track[T](self, items: Iterable[T], label: str, total: int | None) -> Iterator[T]:
        interactive = sys.stderr.isatty()
        due = time.monotonic() + (QUIET_SECONDS if interactive else LOG_EVERY_SECONDS)
        task = None
        try:
            for done, item in enumerate(items, 1):
                if time.monotonic() >= due and interactive:
                    bars = self._start_bars()
                    task = bars.add_task(label, total=total) if task is None else task
                    bars.update(task, completed=done)
                elif time.monotonic() >= due:
                    print(f"{label}: {done}" + (f" of {total}" if total else ""), file=sys.stderr)
                    due += LOG_EVERY_SECONDS
                yield item
        finally:
            if task is not None and self._bars:
                self._bars.remove_task(task)
                if not self._bars.tasks:
                    self.stop_bars()

    def stop_bars(self) -> None:
        if self._bars:
            self._bars.stop()
            self._bars = None

    def _start_bars(self) -> Progress:
        if self._bars is None:
            from rich.console import Console
            from rich.progress import MofNCompleteColumn, Progress

            self._bars = Progress(
                *Progress.get_default_columns(),
                MofNCompleteColumn(),
                console=Console(stderr=True, soft_wrap=True),
                transient=True,
                redirect_stdout=sys.stdout.isatty(),
            )
            self._bars.start()
        return self._bars
