"""The verb `sample`: draw from a model into a store."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from critica import registry
from critica.contracts import Model, Request
from critica.defaults import DEFAULT_CHAINS, DEFAULT_DRAWS
from critica.ensemble.resources import need_memory
from critica.ensemble.store import Location, Store, store_at
from critica.workflow.execution import computing
from critica.workflow.sampling import drawing, planning
from critica.workflow.sampling.ownership import writing
from critica.workflow.sampling.requests import check_resources, make_requests, samples_in

if TYPE_CHECKING:
    import xarray as xr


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
    with store_at(output) as store, computing(workers, scheduler):
        requests = make_requests(chosen, sizes, control, chains, draws, sweeps, warmup, algorithm)
        if output is None:
            nbytes = sum(
                planning.sample_bytes(chosen.layout(r.size)) * samples_in(r) for r in requests
            )
            need_memory(2 * nbytes, "give an output, to keep the samples on disk")
        fill_store(store, chosen, requests, seed)
        ensemble = open_ensemble(store.location)
        return ensemble.compute(scheduler="threads") if output is None else ensemble


def fill_store(store: Store, model: Model, requests: list[Request], seed: int | None) -> None:
    """Add to ``store`` whatever it lacks of the requests."""
    if not store.exists():
        check_resources(model, requests, store.path)
    with writing(store, model, seed) as store_seed:
        jobs, left = [], []
        for request in (replace(request, seed=store_seed) for request in requests):
            batches = store.contents(request.size).batches
            earlier = planning.before_job(batches, planning.job_name(request))
            planning.refuse_other_settings(request, earlier)
            jobs.append((request, earlier, len(batches) - len(earlier)))
            left += planning.lacking(request, batches)
        check_resources(model, left, store.path)
        tasks = [
            task
            for request, earlier, done in jobs
            for task in planning.still_to_run(planning.plan(model, [request], earlier), done)
        ]
        drawing.carry_out(store, model, tasks)
