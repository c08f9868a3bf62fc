"""The verb `sample`: draw from a model into a store."""

import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from critica import registry
from critica.contracts import Model, Request
from critica.ensemble.store import Location, Store
from critica.workflow import planning, sampling
from critica.workflow.arguments import distinct_controls, distinct_sizes, whole_number
from critica.workflow.execution import computing
from critica.workflow.resources import need_memory

if TYPE_CHECKING:
    import xarray as xr

DEFAULT_CHAINS = 8
DEFAULT_DRAWS = 100


def sample(
    model: str | Model | type[Model],
    *,
    sizes: int | Iterable[int],
    control: float | Iterable[float],
    parameters: Mapping[str, Any] | None = None,
    chains: int = DEFAULT_CHAINS,
    draws: int = DEFAULT_DRAWS,
    sweeps: int | None = None,
    warmup: int | None = None,
    algorithm: str | None = None,
    seed: int | None = None,
    output: Location | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> "xr.DataTree":
    """Draw ``chains`` × ``draws`` samples at each size and control value; return the ensemble.

    With ``output`` it is a store, opened lazily. Repeating a call finishes it, and a call with
    more sizes, control values or chains adds only those. With no output it is in memory.
    """
    from critica.ensemble.reading import open_ensemble

    chosen = registry.resolve(Model, model, parameters)
    with tempfile.TemporaryDirectory() as scratch, computing(workers, scheduler):
        store = Store(Path(scratch, "ensemble.zarr") if output is None else output)
        requests = make_requests(chosen, sizes, control, chains, draws, sweeps, warmup, algorithm)
        if output is None:
            nbytes = sum(
                planning.sample_bytes(chosen.layout(r.size)) * planning.samples_in(r)
                for r in requests
            )
            need_memory(2 * nbytes, "give an output, to keep the samples on disk")
        fill_store(store, chosen, requests, seed)
        ensemble = open_ensemble(store.location)
        return ensemble.compute(scheduler="threads") if output is None else ensemble


def make_requests(
    model: Model,
    sizes: int | Iterable[int],
    control: float | Iterable[float],
    chains: int,
    draws: int,
    sweeps: int | None = None,
    warmup: int | None = None,
    algorithm: str | None = None,
) -> list[Request]:
    """One checked request per size. The store supplies the seed."""
    chains, draws = whole_number("chains", chains), whole_number("draws", draws)
    requests = [
        Request(
            size=size,
            controls=distinct_controls(control),
            chains=1 if model.is_exact() else chains,
            draws=1 if model.is_exact() else draws,
            seed=0,
            sweeps=None if sweeps is None else whole_number("sweeps", sweeps),
            warmup=None if warmup is None else whole_number("warmup", warmup, least=0),
            algorithm=algorithm,
        )
        for size in distinct_sizes(sizes)
    ]
    for request in requests:
        model.check(request)
    return requests


def fill_store(store: Store, model: Model, requests: list[Request], seed: int | None) -> None:
    """Add to ``store`` whatever it lacks of the requests."""
    if not store.exists():
        planning.check_resources(model, requests, store.path)
    with sampling.writing(store, model, seed) as store_seed:
        jobs, left = [], []
        for request in (replace(request, seed=store_seed) for request in requests):
            batches = store.contents(request.size).batches
            earlier = planning.before_job(batches, planning.job_name(request))
            planning.refuse_other_settings(request, earlier)
            jobs.append((request, earlier, len(batches) - len(earlier)))
            left += planning.lacking(request, batches)
        planning.check_resources(model, left, store.path)
        for request, earlier, done in jobs:
            sampling.carry_out(store, model, request, planning.plan(model, request, earlier), done)
