"""``critica iterate``"""

from typing import Annotated

import typer

from critica.cli import common
from critica.defaults import DEFAULT_CLASSIFIER


def command(
    subject: Annotated[str, typer.Argument(metavar="MODEL|STORE", help="Where samples come from.")],
    parameters: common.Parameters = None,
    size: Annotated[
        int | None, typer.Option(help="By default, a store's largest or a model's fourth.")
    ] = None,
    classifier: Annotated[str, typer.Option(help="The classifier to train.")] = DEFAULT_CLASSIFIER,
    classifier_parameters: Annotated[
        list[str] | None,
        typer.Option(
            "--classifier-parameter", "-c", metavar="NAME=VALUE", help="One of its parameters."
        ),
    ] = None,
    boundaries: Annotated[
        str | None,
        typer.Option(metavar="LO:HI", help="A control value in each phase; by default, found."),
    ] = None,
    seed: common.Seed = None,
    output: common.Directory = None,
    as_json: common.Json = False,
    workers: common.Workers = None,
    scheduler: common.Scheduler = None,
) -> None:
    """Narrow the bracket round a transition at one size, by labelling from the margins inward."""
    from critica.workflow.iterate import iterate

    given = None if boundaries is None else common.parse_interval("--boundaries", boundaries)
    with common.given_or_fresh(output, "iterate") as directory, common.working():
        iteration = iterate(
            subject,
            size=size,
            classifier=classifier,
            classifier_parameters=common.parse_assignments("-c", classifier_parameters),
            boundaries=given,
            parameters=common.parse_assignments("-p", parameters),
            seed=seed,
            output=directory,
            workers=workers,
            scheduler=scheduler,
        )
    common.show(iteration, as_json, directory)
