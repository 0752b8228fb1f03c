"""Running independent jobs: here, on local cores or on a Dask cluster, with the same results."""

import logging
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError, wait
from functools import partial
from typing import Any, TypeVar

from kst.checks import whole_number
from kst.errors import KstError

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")

# None for all cores, a number of processes, or the address of a Dask scheduler.
Workers = int | str | None
# Told how many units are done, and how many there are.
Progress = Callable[[int, int], None]

_WORTH_STARTING = 6.0  # seconds of work; starting a process takes about two
_THREADS = 4  # more would wait for each other in the Python between the kernels
_GLANCE = 1.0  # seconds between two looks at whether a cluster has workers
_DIED = "A worker process died, perhaps for lack of memory. Try again with fewer workers."


def spread(
    function: Callable[[_Job], _Result],
    jobs: Sequence[_Job],
    workers: Workers = None,
    compiled: bool = False,
) -> Iterator[_Result]:
    """`map`, in order. A job must carry its own seed, and the function must be picklable.

    By default, processes are started only for long work. Until then, jobs that are mostly
    `compiled` code run in threads, so they must not change what they share.
    """
    if workers is not None and not isinstance(workers, str):
        whole_number(workers, "The number of workers", least=1, most=1024)
        workers = workers if len(jobs) > 1 else 1
    done, at_once = 0, _THREADS if compiled and workers is None else 1
    while done < len(jobs) and workers in (None, 1):
        start = time.perf_counter()
        results = _here(function, jobs[done : done + at_once])
        done += len(results)
        left = (time.perf_counter() - start) * (len(jobs) - done) / at_once
        yield from results
        if workers is None and done > at_once and left > _WORTH_STARTING:  # the first may compile
            break
    if done == len(jobs):
        return
    if isinstance(workers, str):
        yield from _on_cluster(function, jobs, workers)
    else:
        from joblib import Parallel, delayed

        parallel = Parallel(workers or -1, return_as="generator", batch_size=1)
        try:
            yield from parallel(delayed(function)(job) for job in jobs[done:])
        except BrokenExecutor:
            raise KstError(_DIED) from None


def _here(function: Callable[[_Job], _Result], jobs: Sequence[_Job]) -> list[_Result]:
    if len(jobs) == 1:
        return [function(jobs[0])]
    from joblib import Parallel, cpu_count, delayed
    from threadpoolctl import threadpool_limits

    # More threads than cores get in each other's way, but less than a job that is left alone would.
    threads = len(jobs) if len(jobs) < 2 * cpu_count() else cpu_count()
    with threadpool_limits(1, "blas"):  # its idle threads would spin on the same cores
        return list(Parallel(threads, backend="threading")(map(delayed(function), jobs)))


def _on_cluster(
    function: Callable[[_Job], _Result], jobs: Sequence[_Job], address: str
) -> Iterator[_Result]:
    """Dask reruns the jobs of a worker that dies, so nothing is scattered or kept on workers."""
    try:
        from distributed import Client, KilledWorker
        from distributed.comm.core import CommClosedError
    except ImportError:
        raise KstError("A cluster needs Dask: pip install 'kst-engine[cluster]'.") from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise KstError(f"No Dask scheduler answers at {address}: {error}") from None
    with client:
        ahead = 4 * max(2, sum(client.nthreads().values()))
        running: deque[Any] = deque()
        try:
            for job in jobs:
                running.append(client.submit(partial(function, job), pure=False))
                if len(running) > ahead:
                    yield _result(client, running.popleft(), address)
            while running:
                yield _result(client, running.popleft(), address)
        except KilledWorker:
            raise KstError(_DIED) from None
        except (CancelledError, CommClosedError):
            raise KstError(
                f"The Dask scheduler at {address} stopped, or cancelled the work."
            ) from None


def _result(client: Any, future: Any, address: str) -> Any:
    """Wait for as long as the cluster has a worker. Without one, Dask would wait for ever."""
    import asyncio

    import dask

    # A result is lost with its worker until it has been fetched, so the fetching is watched too.
    fetching = client.gather(future, asynchronous=True)
    fetched = asyncio.run_coroutine_threadsafe(fetching, client.loop.asyncio_loop)
    patience = dask.utils.parse_timedelta(dask.config.get("distributed.comm.timeouts.connect"))
    empty_since = None
    while not wait([fetched], _GLANCE).done:
        if client.nthreads():
            empty_since = None
        elif empty_since is None:
            empty_since = time.monotonic()
            logging.getLogger("kst").info(
                f"The Dask scheduler at {address} has no workers. Waiting {patience:g} s for one."
            )
        elif time.monotonic() - empty_since >= patience:
            raise KstError(
                f"The Dask scheduler at {address} has had no workers for {patience:g} seconds. "
                f"Start one with `dask worker {address}`, and run this again."
            )
    return fetched.result()
