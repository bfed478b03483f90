"""The review list: recent live turns, and the only questioned audio that the service keeps.

It is in memory alone, and belongs to the event loop's thread.
"""

import asyncio
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from starlette.exceptions import HTTPException

from stentor.diarization.annotations import segment_row
from stentor.diarization.results import Segment
from stentor.server import limits


@dataclass(frozen=True)
class Review:
    """A live turn, whose `file` is its stream's name, and its `evidence` in words.

    `confirmed` is whom it was enrolled as.
    """

    id: str
    heard: datetime
    turn: Segment
    evidence: str | None
    confirmed: str | None = None


@dataclass(frozen=True)
class _Entry:
    review: Review
    flac: bytes
    added: float


class ReviewList:
    """Also knows the connected `streams`, and wakes whoever is `watching` at each change."""

    def __init__(self) -> None:
        self.streams: list[str] = []
        self.watchers: set[asyncio.Event] = set()
        self.size = 0  # bytes of audio
        self._entries: dict[str, _Entry] = {}

    def reviews(self) -> list[Review]:
        """The newest first."""
        return [entry.review for entry in reversed(self._entries.values())]

    def add(self, turn: Segment, flac: bytes) -> None:
        evidence = segment_row(turn).get("Evidence")
        review = Review(secrets.token_hex(8), datetime.now(UTC), turn, evidence)
        self._entries[review.id] = _Entry(review, flac, time.monotonic())
        self.size += len(flac)
        self.expire()
        self._changed()

    def get(self, key: str) -> tuple[Review, bytes]:
        if (entry := self._entries.get(key)) is None:
            raise HTTPException(404, "that turn is no longer in the review list")
        return entry.review, entry.flac

    def confirm(self, key: str, speaker: str) -> None:
        if entry := self._entries.get(key):
            self._entries[key] = replace(entry, review=replace(entry.review, confirmed=speaker))
            self._changed()

    def discard(self, unwanted: Callable[[Review], bool]) -> None:
        for review in filter(unwanted, self.reviews()):
            self._drop(review.id)

    def expire(self) -> None:
        while oldest := next(iter(self._entries.values()), None):
            full = len(self._entries) > limits.REVIEW_TURNS or self.size > limits.REVIEW_BYTES
            if not (full or time.monotonic() - oldest.added > limits.KEEP_SECONDS):
                return
            self._drop(oldest.review.id)

    @contextmanager
    def connected(self, stream: str) -> Iterator[None]:
        self.streams.append(stream)
        self._changed()
        try:
            yield
        finally:
            self.streams.remove(stream)
            self._changed()

    @contextmanager
    def watching(self) -> Iterator[asyncio.Event]:
        self.watchers.add(changed := asyncio.Event())
        try:
            yield changed
        finally:
            self.watchers.remove(changed)

    def _drop(self, key: str) -> None:
        self.size -= len(self._entries.pop(key).flac)
        self._changed()

    def _changed(self) -> None:
        for watcher in self.watchers:
            watcher.set()
