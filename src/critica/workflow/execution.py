"""Chooses where dask graphs run: on local threads, or on a cluster."""

import operator
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib import import_module
from typing import Any, TypeVar

import dask
import dask.threaded
from dask.system import CPU_COUNT
from threadpoolctl import threadpool_limits

from critica.contracts.interrupt import watch
from critica.errors import InputError
from critica.workflow.arguments import whole_number

T = TypeVar("T")


@contextmanager
def computing(workers: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Run the graphs computed inside on ``scheduler``, an active client, or local threads."""
    workers = CPU_COUNT if workers is None else whole_number("--workers", workers)
    nested = dask.config.get("pool", None) is not None
    with ExitStack() as stack:
        if not nested:
            # dask already fills the cores; BLAS threads on top would fight it for them, and
            # would round sums differently from a worker. SciPy has a BLAS of its own to load.
            import_module("scipy.linalg")
            stack.enter_context(threadpool_limits(1, "blas"))
        if scheduler is not None:
            stack.enter_context(_connect(scheduler))
        if client := _active_client():
            from critica.workflow.cluster import compute

            stack.enter_context(dask.config.set(scheduler=partial(compute, client)))
        elif not nested:
            stack.enter_context(_threads(workers))
        yield


def run_each(jobs: Sequence[Callable[[], Any]], receive: Callable[[Any], None]) -> None:
    """Run the jobs side by side, and hand their results to ``receive`` here, in order."""
    if client := _active_client():
        from critica.workflow.cluster import gather

        futures = client.map(operator.call, jobs, pure=False)[::-1]
        try:
            while futures:
                receive(gather(client, futures.pop()))
        finally:
            futures.clear()  # A traceback would keep them, and the cluster at work on them.
        return
    # dask starts independent tasks in falling order of key.
    graph = {f"job-{len(jobs) - index:09d}": (_boxed, job) for index, job in enumerate(jobs)}
    waiting, finished = sorted(graph), {}

    def collect(key: str, box: list[Any], *_: Any) -> None:
        finished[key] = box.pop()
        while waiting and waiting[-1] in finished:
            receive(finished.pop(waiting.pop()))

    dask.threaded.get(graph, list(graph), callbacks=[(None, None, None, collect, None)])


def run_all(jobs: Sequence[Callable[[], T]]) -> list[T]:
    results: list[T] = []
    run_each(jobs, results.append)
    return results


def _boxed(job: Callable[[], Any]) -> list[Any]:
    """dask holds every result to the end; one in a box can be taken out and freed before."""
    return [job()]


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
