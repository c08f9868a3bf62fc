"""``critica sample``"""

from typing import Annotated

import typer

from critica.cli import common
from critica.defaults import DEFAULT_CHAINS, DEFAULT_DRAWS


def command(
    model: Annotated[str, typer.Argument(help="A model's name, or a Python file that has one.")],
    sizes: Annotated[str, typer.Option(metavar="12,16,24", help="The sizes to sample.")],
    control: Annotated[
        str, typer.Option(metavar="LO:HI:COUNT|A,B", help="The control values to sample.")
    ],
    output: common.StoreOutput,
    parameters: common.Parameters = None,
    chains: Annotated[
        int, typer.Option(help="Independent chains at each control value.")
    ] = DEFAULT_CHAINS,
    draws: Annotated[int, typer.Option(help="Samples from each chain.")] = DEFAULT_DRAWS,
    sweeps: Annotated[
        int | None, typer.Option(help="Sweeps between draws; by default, from the measured τ.")
    ] = None,
    warmup: Annotated[
        int | None, typer.Option(help="Sweeps before the first draw; by default, until settled.")
    ] = None,
    algorithm: Annotated[
        str | None, typer.Option(help="The update; by default, the model's choice.")
    ] = None,
    seed: common.Seed = None,
    as_json: common.Json = False,
    workers: common.Workers = None,
    scheduler: common.Scheduler = None,
) -> None:
    """Draw samples from a model into a store. Repeat the command to resume or extend it."""
    from critica import registry
    from critica.contracts import Model
    from critica.ensemble.store import Store
    from critica.workflow.execution import computing
    from critica.workflow.info import list_store
    from critica.workflow.sample import fill_store
    from critica.workflow.sampling.requests import make_requests

    chosen = registry.resolve(Model, model, common.parse_assignments("-p", parameters))
    grid = common.parse_integers("--sizes", sizes), common.parse_controls(control)
    requests = make_requests(chosen, *grid, chains, draws, sweeps, warmup, algorithm)
    store = Store(output)
    with common.working(), computing(workers, scheduler):
        fill_store(store, chosen, requests, seed)
    common.show(list_store(store), as_json)
