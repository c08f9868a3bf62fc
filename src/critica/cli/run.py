"""``critica run``"""

import hashlib
import sys
from itertools import count
from pathlib import Path
from typing import Annotated

import typer

from critica.cli import common
from critica.defaults import (
    DEFAULT_BUDGET_SECONDS,
    DEFAULT_CLASSIFIER,
    DEFAULT_PRECISION,
    DEFAULT_REDUCERS,
)


def command(
    subject: Annotated[str, typer.Argument(metavar="MODEL|STORE", help="Where samples come from.")],
    parameters: common.Parameters = None,
    sizes: Annotated[
        str | None, typer.Option(metavar="12,16,24", help="Use just these; by default, chosen.")
    ] = None,
    span: Annotated[
        str | None, typer.Option("--range", metavar="LO:HI", help="The control values to search.")
    ] = None,
    reducer: Annotated[
        str, typer.Option(help="The first finds the phases; the others are drawn.")
    ] = DEFAULT_REDUCERS,
    classifier: Annotated[str, typer.Option(help="The classifier to train.")] = DEFAULT_CLASSIFIER,
    estimator: common.Estimator = None,
    precision: Annotated[
        float, typer.Option(help="The relative error at which sampling stops.")
    ] = DEFAULT_PRECISION,
    budget: Annotated[
        float | None,
        typer.Option(
            help=f"CPU seconds of sampling: {DEFAULT_BUDGET_SECONDS:g} by default, more for a "
            "finer precision."
        ),
    ] = None,
    seed: common.Seed = None,
    output: common.Directory = None,
    as_json: common.Json = False,
    workers: common.Workers = None,
    scheduler: common.Scheduler = None,
) -> None:
    """Find the transitions of a model or a store. Repeat an interrupted command to resume it."""
    from critica.workflow.run import run

    directory = output or _default_directory()
    with common.working():
        findings = run(
            subject,
            parameters=common.parse_assignments("-p", parameters),
            sizes=None if sizes is None else common.parse_integers("--sizes", sizes),
            range=None if span is None else common.parse_interval("--range", span),
            reducer=reducer,
            classifier=classifier,
            estimator=estimator,
            precision=precision,
            budget=budget,
            seed=seed,
            output=directory,
            workers=workers,
            scheduler=scheduler,
        )
    common.show(findings, as_json, directory)


def _default_directory() -> str:
    """This command line's unfinished folder, so that it resumes, or else a new one."""
    from critica.workflow.publishing import PAGE_FILE

    stem = hashlib.sha256(repr(sys.argv[1:]).encode()).hexdigest()[:6]
    folders = (Path("critica-out", f"run-{stem}-{number}") for number in count(1))
    return next(str(folder) for folder in folders if not (folder / PAGE_FILE).exists())
