"""``critica scale``"""

from typing import Annotated

import typer

from critica.cli import common
from critica.cli.importing import Reader, Where


def command(
    subjects: Annotated[
        list[str], typer.Argument(metavar="TABLE...|STORE", help="Tables of curves, or a store.")
    ],
    observable: Annotated[
        str | None, typer.Option(metavar="NAME", help="The column or the quantity to scale.")
    ] = None,
    columns: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PART=COLUMN,...",
            help="The size, control, value, error or trials, or a column to ignore: by name, or"
            " by position from 0.",
        ),
    ] = None,
    where: Where = None,
    reader: Reader = None,
    estimator: common.Estimator = None,
    fix: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="Hold a parameter, as in nu=1.")
    ] = None,
    start: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="Start a parameter here.")
    ] = None,
    window: Annotated[
        str | None, typer.Option(metavar="LO:HI", help="Use only these control values.")
    ] = None,
    seed: Annotated[int, typer.Option(help="The seed of the resampling.")] = 0,
    output: common.Directory = None,
    as_json: common.Json = False,
    workers: common.Workers = None,
    scheduler: common.Scheduler = None,
) -> None:
    """Find the critical point and the exponents from curves at several sizes."""
    from critica.workflow.scale import scale

    with common.working():
        result = scale(
            subjects,
            observable=observable,
            columns=columns,
            where=where,
            reader=reader,
            estimator=estimator,
            fix=common.parse_assignments("--fix", fix),
            start=common.parse_assignments("--start", start),
            window=None if window is None else common.parse_interval("--window", window),
            seed=seed,
            output=output,
            workers=workers,
            scheduler=scheduler,
        )
    common.show(result, as_json, output)
