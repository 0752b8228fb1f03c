"""Running independent jobs: here, on local cores or on a Dask cluster, with the same results."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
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
_DIED = "A worker process died, perhaps for lack of memory. Try again with fewer workers."


def spread(
    function: Callable[[_Job], _Result], jobs: Sequence[_Job], workers: Workers = None
) -> Iterator[_Result]:
    """`map`, in order. A job must carry its own seed, and the function must be picklable."""
    if workers is not None and not isinstance(workers, str):
        whole_number(workers, "The number of workers", least=1, most=1024)
    done = 0
    while done < len(jobs) and workers in (None, 1):
        start = time.perf_counter()
        result = function(jobs[done])
        done += 1
        left = (time.perf_counter() - start) * (len(jobs) - done)
        yield result
        if workers is None and done > 1 and left > _WORTH_STARTING:  # the first job may compile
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


def _on_cluster(
    function: Callable[[_Job], _Result], jobs: Sequence[_Job], address: str
) -> Iterator[_Result]:
    """Dask reruns the jobs of a worker that dies, so nothing is scattered or kept on workers."""
    try:
        from distributed import Client, KilledWorker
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
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        except KilledWorker:
            raise KstError(_DIED) from None
