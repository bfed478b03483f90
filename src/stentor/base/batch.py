"""Batch work: a pure function mapped through an executor, in order and in bounded memory."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache
from typing import ParamSpec, TypeVar

import numpy  # noqa: F401  (its BLAS must be loaded, or it cannot be limited)
from threadpoolctl import ThreadpoolController

P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R")

AHEAD_PER_WORKER = 4  # items in flight; enough to hide one slow item, few enough for flat memory


def usable_cores() -> int:
    """The cores that this process is allowed, which may be fewer than the machine has."""
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


@contextmanager
def local_pool(workers: int | None = None) -> Iterator[Executor]:
    """Threads, one to a core. Decoding, NumPy and ONNX Runtime all release the interpreter.

    Matrix products are held to one thread meanwhile, so that the cores are not oversubscribed
    and no result depends on the number of workers.
    """
    with (
        _libraries(len(sys.modules)).limit(limits=1),
        ThreadPoolExecutor(workers or usable_cores()) as pool,
    ):
        yield pool


@lru_cache(maxsize=1)
def _libraries(modules_imported: int) -> ThreadpoolController:
    """Finding them takes milliseconds, and a new one can arrive only with an import."""
    return ThreadpoolController()


class _Inline(Executor):
    def submit(self, work: Callable[P, R], /, *args: P.args, **options: P.kwargs) -> Future[R]:
        future = Future[R]()
        future.set_result(work(*args, **options))
        return future


INLINE = _Inline()  # for a batch of one, on a thread that is a worker already


def map_ordered(
    function: Callable[[T], R], items: Iterable[T], executor: Executor | None = None
) -> Iterator[R]:
    """Yield ``function(item)`` for each item, in order. The default executor is `local_pool`.

    For an executor of other processes, `function` and the items must be picklable.
    """
    if executor is None:
        with local_pool() as pool:
            yield from map_ordered(function, items, pool)
        return
    ahead = AHEAD_PER_WORKER * getattr(executor, "_max_workers", usable_cores())
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(executor.submit(function, item))
            if len(pending) >= ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()
