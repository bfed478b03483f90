"""Running the library's blocking calls beside the event loop, behind a bounded queue."""

import asyncio
import logging
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial

from stentor.base.messages import Message
from stentor.base.progress import message_of
from stentor.server.errors import busy

_notes: ContextVar[Callable[[Message], None] | None] = ContextVar("notes", default=None)


class Workers:
    """Threads for one kind of work, so that a flood of one kind cannot starve another."""

    def __init__(self, name: str, threads: int, limit: int) -> None:
        self.queued, self._limit = 0, limit
        self._pool = ThreadPoolExecutor(threads, name)

    def check_room(self) -> None:
        if self.queued >= self._limit:
            raise busy(f"{self._limit} requests are waiting")

    async def run[**P, T](self, work: Callable[P, T], *args: P.args, **options: P.kwargs) -> T:
        self.check_room()
        return await self.resume(work, *args, **options)

    async def resume[**P, T](self, work: Callable[P, T], *args: P.args, **options: P.kwargs) -> T:
        """For a later step of a request that was admitted, which is never refused."""
        self.queued += 1
        try:
            call = partial(work, *args, **options)
            return await asyncio.get_running_loop().run_in_executor(self._pool, call)
        finally:
            self.queued -= 1

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)


class NoteCollector(logging.Handler):
    """Hands the library's notes to whoever is `collecting_notes` on the same thread."""

    def emit(self, record: logging.LogRecord) -> None:
        if take := _notes.get():
            take(message_of(record))


@contextmanager
def collecting_notes(take: Callable[[Message], None]) -> Iterator[None]:
    token = _notes.set(take)
    try:
        yield
    finally:
        _notes.reset(token)
