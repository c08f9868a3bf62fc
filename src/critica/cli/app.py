"""Assembles the commands, and turns errors into one line and an exit status."""

import atexit
import gc
import io
import os
import signal
import sys
from importlib import import_module
from typing import NoReturn

import typer

from critica.errors import CriticaError, InputError, without_credentials
from critica.spelling import SPELL

# Each verb, and its module in this package; that module's function is named `command`.
COMMANDS = {
    "run": "run",
    "sample": "sample",
    "import": "importing",
    "scale": "scale",
    "info": "info",
    "plugins": "plugins",
    "reduce": "reduce",
    "iterate": "iterate",
    "report": "report",
}
_OBJECTS_BETWEEN_COLLECTIONS = 100_000

app = typer.Typer(
    help="Find phase transitions from configurations, with error bars that hold.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for verb, module in COMMANDS.items():
    app.command(verb)(import_module(f"critica.cli.{module}").command)


def main() -> None:
    """Exit with 0 if the work ran, 2 on bad input, 1 on another failure and 130 if stopped."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=SPELL)
    # A queue ends a job with SIGTERM. Taken as Ctrl-C, it keeps the samples and frees the locks.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # The libraries make millions of lasting objects. Sweeping those again and again while they
    # load, and once more at exit, would take a third of a short command's time.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    try:
        status = app(prog_name="critica", standalone_mode=False)
    except (CriticaError, OSError) as error:
        _fail(str(error), 2 if isinstance(error, InputError) else 1)
    except MemoryError as error:
        _fail(f"out of memory{f' ({error})' if str(error) else ''}; try fewer --workers", 1)
    except typer.TyperException as error:
        if len(sys.argv) == 1:
            typer.echo(error.format_message(), err=True)
            sys.exit(2)
        _fail(error.format_message(), 2)
    if status == 130:
        # A thread may be deep in a compiler. Stores are safe against a sudden exit.
        os._exit(130)
    sys.exit(status or 0)


def _fail(message: str, status: int) -> NoReturn:
    typer.echo(f"Error: {' '.join(without_credentials(message).split())}", err=True)
    sys.exit(status)
