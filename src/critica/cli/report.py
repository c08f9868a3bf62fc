"""``critica report``"""

from typing import Annotated

import typer

from critica.cli import common


def command(
    directory: Annotated[str, typer.Argument(metavar="DIR", help="A folder with a result.json.")],
    as_json: common.Json = False,
) -> None:
    """Rebuild the figures and the HTML page from a saved result."""
    from critica.workflow.report import report

    with common.working():
        result = report(directory)
    common.show(result, as_json, directory)
