"""All that the routes share: the store, the workers, the jobs and the review list."""

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Executor
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection

from stentor.audio.stream import open_tracks
from stentor.base.batch import INLINE
from stentor.base.errors import RecordingError, Refusal, StentorError
from stentor.base.messages import Message
from stentor.base.progress import log
from stentor.corpus.names import clean_name
from stentor.corpus.recording import Recording
from stentor.recognition.enrolment import Enrolment, enroll
from stentor.recognition.following import FollowedStore
from stentor.server import limits
from stentor.server.errors import RefusedError, accepted
from stentor.server.jobs import Jobs
from stentor.server.review import ReviewList
from stentor.server.workers import NoteCollector, Workers
from stentor.store.connection import is_created
from stentor.store.store import Store, open_store

EXPIRY_SECONDS = 1.0


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self._requests = self._counter("requests", "Answered requests", "route", "status")
        self._seconds = self._histogram("request_seconds", "The time to an answer", "route")
        self.decisions = self._counter("decisions", "Uploads and live turns", "source", "decision")
        self.naming = self._histogram("naming_seconds", "From finding a turn's end to its name")

    def answered(self, route: str, status: int, seconds: float) -> None:
        self._requests.labels(route, status).inc()
        self._seconds.labels(route).observe(seconds)

    def gauge(self, name: str, meaning: str, read: Callable[[], float]) -> None:
        Gauge(name, meaning, namespace="stentor", registry=self.registry).set_function(read)

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(name, meaning, labels, namespace="stentor", registry=self.registry)

    def _histogram(self, name: str, meaning: str, *labels: str) -> Histogram:
        return Histogram(name, meaning, labels, namespace="stentor", registry=self.registry)


class Service:
    """`population` is the corpus on which comparisons are validated, if there is one."""

    def __init__(
        self, store: FollowedStore, population: Path | None, threads: int, executor: Executor
    ) -> None:
        self.store, self.population = store, population
        self.audio_workers = Workers("audio", threads, limits.QUEUED_REQUESTS)
        self.store_workers = Workers("store", 2, limits.QUEUED_REQUESTS)
        # Each stream awaits one call at a time. The detector's are short and hold the interpreter.
        self.vad_workers = Workers("vad", 1, limits.STREAMS)
        self.turn_workers = Workers("turn", threads, limits.STREAMS)
        self.jobs, self.reviews, self.metrics = Jobs(executor), ReviewList(), Metrics()
        gauge = self.metrics.gauge
        gauge("streams", "Connected live streams", lambda: len(self.reviews.streams))
        gauge("queued_uploads", "Uploads in the queue", lambda: self.audio_workers.queued)
        gauge("unfinished_jobs", "Jobs queued or running", lambda: self.jobs.unfinished)
        gauge("review_bytes", "Audio in the review list", lambda: self.reviews.size)

    def found[T](self, look: Callable[[Store], T], missing: Message) -> T:
        """What `look` finds in the store. It blocks, and the store's refusal becomes a 404."""
        if not is_created(self.store.path):
            raise HTTPException(404, missing)
        with open_store(self.store.path, empty=True) as store:
            try:
                return look(store)
            except StentorError as error:
                raise HTTPException(404, error.message) from error

    def enrolled(self, name: str) -> str:
        """The name in its one form, if it is `found`."""
        name = clean_name(name)
        self.found(
            lambda store: store.speaker_id(name),
            Message(f"{name} is not enrolled", "not-enrolled", name=name),
        )
        return name

    def enroll(self, name: str, recording: Recording, **options: Any) -> Enrolment:
        path, model = self.store.path, self.store.model()
        (result,) = enroll(name, recording, store=path, model=model, executor=INLINE, **options)
        return accepted(result)

    async def in_store[T](self, function: Callable[..., T], *args: object) -> T:
        """Call one of the library's functions on this service's store."""
        return await self.store_workers.run(function, *args, store=self.store.path)

    async def playable(self, recording: Recording) -> Recording:
        """Refuse what is not audio now, so that it is a 4xx and not a failed job."""

        def check() -> None:
            try:
                with open_tracks(recording):
                    pass
            except RecordingError as error:
                raise RefusedError(Refusal(recording.name, error.message)) from error

        await self.audio_workers.run(check)
        return recording

    @asynccontextmanager
    async def running(self, _: object) -> AsyncIterator[None]:
        log.addHandler(collector := NoteCollector())
        expiry = asyncio.create_task(self._expire())
        try:
            yield
        finally:
            expiry.cancel()
            self.jobs.close()
            for each in self.audio_workers, self.store_workers, self.vad_workers, self.turn_workers:
                each.close()
            log.removeHandler(collector)

    async def _expire(self) -> None:
        while True:
            await asyncio.sleep(EXPIRY_SECONDS)
            self.jobs.expire()
            self.reviews.expire()


async def _service(connection: HTTPConnection) -> Service:
    return connection.app.state.service


Served = Annotated[Service, Depends(_service)]
