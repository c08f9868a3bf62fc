"""``critica import``"""

from typing import Annotated

import typer

from critica.cli import common

Where = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=VALUE", help="Keep only what has this value; may be repeated."),
]
Reader = Annotated[
    str | None,
    typer.Option(
        metavar="R", help="The format, where a file's name does not tell it; or a plugin."
    ),
]


def command(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE|FOLDER|PATTERN...",
            help="A pattern may hold {size}, {control} and *: 'runs/L{size}_T{control}_*.txt'.",
        ),
    ],
    output: common.StoreOutput,
    shape: Annotated[
        str | None,
        typer.Option(metavar="40,40", help="The lattice of one sample; L stands for the size."),
    ] = None,
    control_column: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|INDEX",
            help="The column or key of the control; an index counts from 0, and -1 is the last.",
        ),
    ] = None,
    control_file: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="The control values: one per sample, or one per file."),
    ] = None,
    control_name: Annotated[
        str | None, typer.Option(metavar="NAME", help="What to call the control in figures.")
    ] = None,
    skip_columns: Annotated[
        int, typer.Option(metavar="N", help="The first N columns of a table are no sites.")
    ] = 0,
    columns: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=COLUMN,...",
            help="Name a column or key, as in energy=2; ignore=COLUMN leaves it out.",
        ),
    ] = None,
    where: Where = None,
    reader: Reader = None,
    key: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The array of configurations, where a file has several."),
    ] = None,
    transpose: Annotated[
        bool, typer.Option("--transpose", help="Samples are columns, or lie along the last axis.")
    ] = False,
    packed_bits: Annotated[
        bool, typer.Option("--packed-bits", help="Each byte holds eight sites.")
    ] = False,
    values: Annotated[
        str | None,
        typer.Option(metavar="states|real|angles", help="What a site holds; by default, as found."),
    ] = None,
    as_json: common.Json = False,
    workers: common.Workers = None,
    scheduler: common.Scheduler = None,
) -> None:
    """Read your own configurations into a store, and show what was understood."""
    from critica.results.importing import Imported
    from critica.workflow.importing import import_ensemble

    with common.working():
        ensemble = import_ensemble(
            sources,
            output=output,
            control_column=control_column,
            skip_columns=skip_columns,
            columns=columns,
            where=where,
            reader=reader,
            control_file=control_file,
            control_name=control_name,
            shape=shape,
            key=key,
            transpose=transpose,
            packed_bits=packed_bits,
            values=values,
            workers=workers,
            scheduler=scheduler,
        )
    common.show(Imported.model_validate(ensemble.attrs["origin"]), as_json)
