"""Batch work: a pure function mapped through an executor, in order and in bounded memory."""

import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache
from itertools import batched, chain
from typing import Any

import numpy  # noqa: F401  (its BLAS must be loaded, or it cannot be limited)
from threadpoolctl import ThreadpoolController

from stentor.base.errors import StentorError

CORES = os.process_cpu_count() or 1
AHEAD_PER_WORKER = 4  # items in flight; enough to hide one slow item, few enough for flat memory
# Threads take turns at the interpreter, which caps them at a few cores. Processes take a second to
# start, so they pay only on more cores than that, and with several seconds of work for each.
FEWEST_PROCESSES, ITEMS_A_PROCESS, ITEMS_A_TASK = 3, 150, 4


class _Threads(ThreadPoolExecutor):
    """The executor of `local_pool`, for which `map_long` may put processes."""


@contextmanager
def local_pool(workers: int | None = None) -> Iterator[Executor]:
    """Threads, one to a core. Decoding, NumPy and ONNX Runtime all release the interpreter.

    Matrix products are held to one thread meanwhile, so that the cores are not oversubscribed
    and no result depends on the number of workers. A long batch of recordings on three or more
    cores gets as many processes instead.
    """
    with _libraries(len(sys.modules)).limit(limits=1), _Threads(workers or CORES) as pool:
        yield pool


@lru_cache(maxsize=1)
def _libraries(modules_imported: int) -> ThreadpoolController:
    """Finding them takes milliseconds, and a new one can arrive only with an import."""
    return ThreadpoolController()


class _Inline(Executor):
    def submit[**P, R](
        self, work: Callable[P, R], /, *args: P.args, **options: P.kwargs
    ) -> Future[R]:
        future = Future[R]()
        future.set_result(work(*args, **options))
        return future


INLINE = _Inline()  # for a batch of one, on a thread that is a worker already


def map_ordered[T, R](
    function: Callable[[T], R], items: Iterable[T], executor: Executor | None = None
) -> Iterator[R]:
    """Yield ``function(item)`` for each item, in order. The default executor is `local_pool`.

    For an executor of other processes, `function` and the items must be picklable.
    """
    if executor is None:
        with local_pool() as pool:
            yield from map_ordered(function, items, pool)
        return
    ahead = AHEAD_PER_WORKER * getattr(executor, "_max_workers", CORES)
    yield from Executor.map(executor, function, items, buffersize=ahead)  # loky's own has no bound


def map_long[T, R](
    function: Callable[[T], R], items: Sequence[T], executor: Executor | None = None
) -> Iterator[R]:
    """`map_ordered` for a picklable `function`, in local processes where they pay."""
    workers = executor._max_workers if isinstance(executor, _Threads) else CORES
    local = executor is None or isinstance(executor, _Threads)
    if not local or workers < FEWEST_PROCESSES or len(items) < ITEMS_A_PROCESS * workers:
        yield from map_ordered(function, items, executor)
        return
    import loky  # unlike multiprocessing, it does not run the user's script again

    tasks = batched(items, ITEMS_A_TASK, strict=False)
    pool = loky.ProcessPoolExecutor(workers, initializer=_hold, initargs=(function,))
    try:
        yield from chain.from_iterable(map_ordered(_call_held, tasks, pool))
    except loky.BrokenProcessPool as error:
        raise StentorError("a worker process died, perhaps for lack of memory") from error
    finally:
        pool.shutdown(kill_workers=True)


_held: list[Callable[[Any], Any]] = []  # in a worker process: its function, with the model


def _hold(function: Callable[[Any], Any]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the caller ends the workers
    ThreadpoolController().limit(limits=1)
    _held.append(function)


def _call_held(items: Sequence[Any]) -> list[Any]:
    return list(map(_held[0], items))
