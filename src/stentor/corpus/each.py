"""Work on many recordings, where a bad one must not stop the rest."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from pathlib import Path

from stentor.base.batch import map_long, map_ordered
from stentor.base.errors import RecordingError, Refusal
from stentor.base.progress import track
from stentor.corpus.recording import Recording


def map_recordings[R](
    function: Callable[[Recording], R],
    recordings: Sequence[Recording],
    label: str,
    executor: Executor | None = None,
    *,
    picklable: bool = False,
) -> Iterator[R | Refusal]:
    """Yield each recording's result in order, or a `Refusal` where it raised `RecordingError`.

    A `picklable` function may run in local processes.
    """
    here = str(Path.cwd())  # a cluster's workers have working directories of their own
    anchored = [replace(r, folder=r.folder or here) for r in recordings]
    results = (map_long if picklable else map_ordered)(
        partial(_attempt, function), anchored, executor
    )
    return track(results, label, len(recordings))


def map_usable[R](
    function: Callable[[Recording], R],
    recordings: Sequence[Recording],
    label: str,
    executor: Executor | None = None,
) -> Iterator[tuple[Recording, R]]:
    """Yield the usable recordings with their results, for work that has one result in all.

    Each refusal is logged as an error, which makes the command line exit with status 1.
    """
    results = map_recordings(function, recordings, label, executor)
    for recording, result in zip(recordings, results, strict=True):
        if isinstance(result, Refusal):
            result.report()
        else:
            yield recording, result


def _attempt[R](function: Callable[[Recording], R], recording: Recording) -> R | Refusal:
    try:
        return function(recording)
    except RecordingError as error:
        return Refusal(recording.name, error.message)
