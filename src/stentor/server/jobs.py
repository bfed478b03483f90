"""Long work in the background, one job at a time, with its progress."""

import secrets
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import CancelledError, Executor, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from starlette.exceptions import HTTPException

from stentor.base.errors import StentorError
from stentor.base.messages import Code, Field, Message
from stentor.base.progress import log, tracker
from stentor.server import limits
from stentor.server.errors import Failure, busy
from stentor.server.workers import collecting_notes

Names = Mapping[str, str]  # new names for a scan's voices

_drawing = threading.Lock()  # Matplotlib's style is global


@dataclass(frozen=True)
class Progress:
    label: str
    done: int
    total: int | None


@dataclass(frozen=True)
class Note:
    text: str
    code: Code
    fields: Mapping[str, Field]


@dataclass
class JobStatus:
    """Once it is ``done`` it has a `result` and `files`, and if it ``failed`` those of a `Failure`.

    `coded_notes` are the `notes` again, each with its code and fields.
    """

    id: str
    kind: str
    state: Literal["queued", "running", "done", "failed"] = "queued"
    progress: Progress | None = None
    result: Any = None
    files: tuple[str, ...] = ()
    error: str | None = None
    code: Code | None = None
    fields: Mapping[str, Field] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    coded_notes: list[Note] = field(default_factory=list)

    def fail(self, message: str) -> None:
        failure = Failure.of(message, "failed")
        self.error, self.code, self.fields = failure.error, failure.code, failure.fields

    def add_note(self, message: Message) -> None:
        if len(self.notes) < limits.JOB_NOTES:
            self.notes.append(message)
            self.coded_notes.append(Note(message, message.code or "note", message.fields))


@dataclass(frozen=True)
class Outcome:
    """What a job leaves: its result, and what makes each file. Neither may hold uploaded audio."""

    result: object
    files: Mapping[str, Callable[[Names], bytes]] = field(default_factory=dict)


@dataclass
class Job:
    status: JobStatus
    outcome: Outcome | None = None
    ended: float | None = None
    cancelled: bool = False

    def track[T](self, items: Iterable[T], label: str, total: int | None) -> Iterator[T]:
        """Record the library's progress. Each step is a chance to stop."""
        self.status.progress = Progress(label, 0, total)
        for done, item in enumerate(items, 1):
            if self.cancelled:
                raise CancelledError
            self.status.progress = Progress(label, done, total)
            yield item


class Jobs:
    """Its methods are for the event loop's thread. A job's own batches run on `executor`."""

    def __init__(self, executor: Executor) -> None:
        self._executor, self._runner = executor, ThreadPoolExecutor(1, "job")
        self._jobs: dict[str, Job] = {}

    @property
    def unfinished(self) -> int:
        return sum(job.ended is None for job in self._jobs.values())

    def start(self, kind: str, work: Callable[[Executor], Outcome]) -> JobStatus:
        if self.unfinished >= limits.UNFINISHED_JOBS:
            raise busy(f"{limits.UNFINISHED_JOBS} jobs are not finished yet")
        job = Job(JobStatus(secrets.token_hex(8), kind))
        self._jobs[job.status.id] = job
        self._runner.submit(self._run, job, work)
        self.expire()
        return job.status

    def get(self, key: str) -> Job:
        if (job := self._jobs.get(key)) is None or job.cancelled:
            raise HTTPException(404, "there is no such job; it may have expired")
        return job

    def cancel(self, key: str) -> None:
        self.get(key).cancelled = True
        self.expire()

    def expire(self) -> None:
        ended = [(key, job, job.ended) for key, job in self._jobs.items() if job.ended is not None]
        for later, (key, job, moment) in enumerate(reversed(ended)):
            old = time.monotonic() - moment > limits.KEEP_SECONDS
            if job.cancelled or old or later >= limits.KEPT_JOBS:
                del self._jobs[key]

    def close(self) -> None:
        for job in self._jobs.values():
            job.cancelled = True
        self._runner.shutdown(cancel_futures=True)

    def _run(self, job: Job, work: Callable[[Executor], Outcome]) -> None:
        status = job.status
        try:
            if not job.cancelled:
                status.state = "running"
                tracker.set(job.track)
                with collecting_notes(status.add_note):
                    job.outcome = work(self._executor)
                status.result, status.files = job.outcome.result, tuple(job.outcome.files)
        except (StentorError, CancelledError) as error:
            status.fail(Message(t"{error}"))
        except Exception:
            log.exception("a %s job failed", status.kind)
            status.fail("the service failed; its log has the cause")
        job.ended, status.progress = time.monotonic(), None
        status.state = "done" if job.outcome else "failed"


def written(write: Callable[[Path], object], file: str) -> dict[str, bytes]:
    """What one of the library's writers puts in an empty folder, which is private and brief."""
    with _drawing, tempfile.TemporaryDirectory(prefix="stentor-") as folder:
        write(Path(folder, file))
        return {path.name: path.read_bytes() for path in Path(folder).iterdir()}
