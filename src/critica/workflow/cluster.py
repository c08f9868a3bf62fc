"""Waits for a cluster's results, but not for workers that will never come."""

import logging
import time
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from typing import Any

import dask
from dask.utils import parse_timedelta
from distributed.scheduler import KilledWorker, NoWorkerError

from critica.errors import CriticaError

# dask's own setting, which otherwise acts only if the scheduler was started with it.
PATIENCE_SETTING, PATIENCE_SECONDS = "distributed.scheduler.no-workers-timeout", 60
_LOOK_SECONDS, _QUIET_SECONDS = 1.0, 5.0
_RESUME = "what was stored is kept, so repeat the command to resume"


def compute(client: Any, graph: Any, keys: Any, **options: Any) -> Any:
    """A dask scheduler that works as ``client.get`` does, through `gather`."""
    return gather(client, client.get(graph, keys, sync=False, **options))


def gather(client: Any, futures: Any) -> Any:
    """Like ``client.gather``, which has no time limit."""
    thread = ThreadPoolExecutor(1)
    gathering = thread.submit(client.gather, futures)
    try:
        _watch(client, gathering)
        return gathering.result()
    except NoWorkerError:
        raise _no_workers() from None
    except KilledWorker:
        raise CriticaError(
            f"one task killed each worker that tried it, perhaps for lack of memory; {_RESUME}"
        ) from None
    except CancelledError:
        raise CriticaError(f"the scheduler has gone, or cancelled the work; {_RESUME}") from None
    finally:
        if not gathering.done() and client.status == "running":
            client.cancel(futures)
        thread.shutdown(wait=False)


def _watch(client: Any, gathering: Any) -> None:
    staffed, has_said = time.monotonic(), False
    while not wait([gathering], _LOOK_SECONDS).done:
        try:
            if client.status != "running" or client.nthreads():
                staffed, has_said = time.monotonic(), False
                continue
            is_queued = _awaits_jobs(client)
        except OSError:
            continue  # The client finds that the scheduler has gone, and cancels the futures.
        idle = time.monotonic() - staffed
        if not has_said and idle > min(_QUIET_SECONDS, _patience() / 2):
            has_said = True
            awaited = "until its jobs start" if is_queued else f"{_patience():g} s for one"
            logging.getLogger("critica").warning("The cluster has no worker; waiting %s.", awaited)
        if idle > _patience() and not is_queued:
            raise _no_workers()


def _awaits_jobs(client: Any) -> bool:
    """Whether jobs are in a queue: a cluster's first ones, or those of one that adapts."""
    if not getattr(client.cluster, "requested", None):
        return False
    has_lost = any(event.get("action") == "remove-worker" for _, event in client.get_events("all"))
    return not has_lost or getattr(client.cluster, "_adaptive", None) is not None


def _patience() -> float:
    return float(parse_timedelta(dask.config.get(PATIENCE_SETTING, None) or PATIENCE_SECONDS))


def _no_workers() -> CriticaError:
    return CriticaError(f"the cluster has had no worker for {_patience():g} s; {_RESUME}")
