"""Progress and notes. The library reports them; the command line decides how they look."""

import logging
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from typing import Protocol

from stentor.base.messages import Code, Field, Message, Text

log = logging.getLogger("stentor")


class Tracker(Protocol):
    def __call__[T](self, items: Iterable[T], label: str, total: int | None) -> Iterator[T]: ...


tracker: ContextVar[Tracker | None] = ContextVar("tracker", default=None)


def track[T](items: Iterable[T], label: str, total: int | None = None) -> Iterator[T]:
    """Yield `items`, showing progress where somebody is watching."""
    show = tracker.get()
    return show(items, label, total) if show else iter(items)


def note(text: Text, code: Code = "note", /, **fields: Field) -> None:
    """Tell the user something that is not a result, through the ``stentor`` logger."""
    log.warning(Message(text, code, **fields))


def message_of(record: logging.LogRecord) -> Message:
    return record.msg if isinstance(record.msg, Message) else Message(record.getMessage())
