"""``critica reduce``"""

from typing import Annotated

import typer

from critica.cli import common
from critica.defaults import DEFAULT_REDUCERS


def command(
    subject: Annotated[str, typer.Argument(metavar="STORE|MODEL", help="What to reduce.")],
    reducer: Annotated[
        str, typer.Option(metavar="R,R", help="The reducers; the first decides the phases.")
    ] = DEFAULT_REDUCERS,
    reducer_parameters: Annotated[
        list[str] | None,
        typer.Option(
            "--reducer-parameter", "-r", metavar="NAME=VALUE", help="A parameter of the first."
        ),
    ] = None,
    size: Annotated[int | None, typer.Option(help="By default, a store's largest.")] = None,
    span: Annotated[
        str | None, typer.Option("--range", metavar="LO:HI", help="The control values to look at.")
    ] = None,
    parameters: common.Parameters = None,
    seed: common.Seed = None,
    output: common.Directory = None,
    as_json: common.Json = False,
    workers: common.Workers = None,
    scheduler: common.Scheduler = None,
) -> None:
    """Find the phases at one size, by dimensionality reduction."""
    from critica.workflow.reduce import reduce

    with common.given_or_fresh(output, "reduce") as directory, common.working():
        reduction = reduce(
            subject,
            reducer=reducer,
            reducer_parameters=common.parse_assignments("-r", reducer_parameters) or None,
            size=size,
            range=None if span is None else common.parse_interval("--range", span),
            parameters=common.parse_assignments("-p", parameters),
            seed=seed,
            output=directory,
            workers=workers,
            scheduler=scheduler,
        )
    common.show(reduction, as_json, directory)
