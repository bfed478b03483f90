"""An executor on a Dask cluster, for the same batch functions as the local pool."""

import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future
from contextlib import contextmanager
from typing import Any

from threadpoolctl import threadpool_limits

from stentor.base.errors import StentorError

try:
    import distributed
except ImportError as error:
    raise StentorError('a scheduler needs the dask extra: pip install ".[dask]"') from error

CONNECT_SECONDS = 10
TASKS_PER_THREAD = 4  # the round trip through the scheduler is longer than a local queue's


class _Holder(distributed.WorkerPlugin):  # type: ignore[misc]
    """Carries a batch's function, with its model, to each worker once: late joiners too."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function

    def setup(self, worker: Any) -> None:
        self.limits = threadpool_limits(1)


def _call(name: str, *arguments: Any) -> Any:
    return distributed.get_worker().plugins[name].function(*arguments)


class _ClusterExecutor(Executor):
    """Holds the functions of the latest few batches, since one batch can feed the next."""

    _HELD = 3

    def __init__(self, client: Any) -> None:
        self._client = client
        self._executor = client.get_executor(pure=False)
        self._names: dict[Callable[..., Any], str] = {}
        self._max_workers = TASKS_PER_THREAD * max(sum(client.nthreads().values()), 1)

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **_: Any) -> Future[Any]:
        name = self._names.pop(function, None)
        if name is None:
            self._release(keep=self._HELD - 1)
            name = f"stentor-{uuid.uuid4().hex}"
            self._client.register_plugin(_Holder(function), name=name)
        self._names[function] = name
        return self._executor.submit(_call, name, *arguments)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._executor.shutdown(wait=False)
        self._release(keep=0)

    def _release(self, keep: int) -> None:
        while len(self._names) > keep:
            self._client.unregister_worker_plugin(self._names.pop(next(iter(self._names))))


@contextmanager
def cluster_pool(address: str) -> Iterator[Executor]:
    """Run batches on the Dask scheduler at `address`. A lost worker's tasks are run again.

    Workers need the same Stentor, and must see each recording at the same path as the caller.
    """
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise StentorError(f"cannot reach the scheduler at {address}: {error}") from error
    with client:
        if not client.nthreads():
            raise StentorError(f"the scheduler at {address} has no workers; run `dask worker`")
        try:
            with _ClusterExecutor(client) as executor:
                yield executor
        except (
            distributed.KilledWorker,
            CancelledError,
            distributed.comm.CommClosedError,
        ) as error:
            raise StentorError(f"the cluster at {address} failed: {error}") from error
