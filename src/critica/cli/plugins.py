"""``critica plugins``"""

from critica.cli import common


def command(as_json: common.Json = False) -> None:
    """List the installed plugins, with their origins, parameters and defaults."""
    from critica.workflow.plugins import plugins

    common.show(plugins(), as_json)
