"""Chooses where dask graphs run: on local threads, or on a cluster."""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from importlib import import_module
from typing import Any
from uuid import uuid4

import dask
import dask.threaded
from dask.delayed import delayed
from dask.system import CPU_COUNT
from threadpoolctl import threadpool_limits

from critica.contracts.interrupt import watch
from critica.errors import InputError


@contextmanager
def computing(workers: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Run the graphs computed inside on ``scheduler``, an active client, or local threads."""
    if workers is not None and workers < 1:
        raise InputError(f"--workers must be at least 1, not {workers}")
    nested = dask.config.get("pool", None) is not None
    with ExitStack() as stack:
        if not nested:
            # dask already fills the cores; BLAS threads on top would fight it for them, and
            # would round sums differently from a worker. SciPy has a BLAS of its own to load.
            import_module("scipy.linalg")
            stack.enter_context(threadpool_limits(1, "blas"))
        if scheduler is not None:
            stack.enter_context(_connect(scheduler))
        elif not (nested or _active_client()):
            stack.enter_context(_threads(workers or CPU_COUNT))
        yield


def run_each(jobs: Sequence[Callable[[], Any]], receive: Callable[[Any], None]) -> None:
    """Run the jobs side by side, and hand their results to ``receive`` here, in order."""
    token = uuid4().hex
    # dask starts independent tasks in falling order of key.
    keys = [f"task-{token}-{len(jobs) - index:08d}" for index in range(len(jobs))]
    tasks = [
        delayed(job, name=f"job-{key}")(dask_key_name=key)
        for job, key in zip(jobs, keys, strict=True)
    ]
    if client := _active_client():
        for future in client.compute(tasks):
            receive(future.result())
        return
    waiting, finished = keys[::-1], {}

    def collect(key: str, result: Any, *_: Any) -> None:
        finished[key] = result
        while waiting and waiting[-1] in finished:
            receive(finished.pop(waiting.pop()))

    graph = {key: task.dask[key] for key, task in zip(keys, tasks, strict=True)}
    dask.threaded.get(graph, keys, callbacks=[(None, None, None, collect, None)])


@contextmanager
def _threads(workers: int) -> Iterator[None]:
    stop = threading.Event()
    pool = ThreadPoolExecutor(workers, initializer=watch, initargs=(stop,))
    try:
        with dask.config.set(scheduler="threads", pool=pool):
            yield
    finally:
        stop.set()
        pool.shutdown(wait=False, cancel_futures=True)


def _connect(address: str) -> Any:
    from distributed import Client

    try:
        return Client(address, timeout=10)
    except (OSError, ValueError) as failure:
        raise InputError(f"no dask scheduler answers at {address}: {failure}") from None


def _active_client() -> Any:
    if "distributed" not in sys.modules:
        return None
    try:
        return sys.modules["distributed"].default_client()
    except ValueError:
        return None
