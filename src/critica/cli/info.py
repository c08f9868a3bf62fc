"""``critica info``"""

from typing import Annotated

import typer

from critica.cli import common


def command(
    store: Annotated[str, typer.Argument(help="The store: a path or a URL.")],
    verify: Annotated[bool, typer.Option("--verify", help="Read and check every chunk.")] = False,
    as_json: common.Json = False,
    workers: common.Workers = None,
    scheduler: common.Scheduler = None,
) -> None:
    """Show what a store holds, with autocorrelation times, effective sizes and R-hat."""
    from critica.workflow.info import info

    with common.working():
        inventory = info(store, verify=verify, workers=workers, scheduler=scheduler)
    common.show(inventory, as_json)
