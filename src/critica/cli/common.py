"""The options, parsing and printing that the commands share."""

import json
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from critica.errors import InputError, without_credentials

if TYPE_CHECKING:
    from critica.results import Result
    from critica.workflow.progress import Advance

MOST_CONTROL_VALUES = 100_000

Parameters = Annotated[
    list[str] | None,
    typer.Option("--parameter", "-p", metavar="NAME=VALUE", help="A parameter of the model."),
]
Seed = Annotated[int | None, typer.Option(help="Left out, a fresh one is drawn and recorded.")]
Directory = Annotated[
    str | None,
    typer.Option("--output", "-o", metavar="DIR", help="The folder for results: a path or a URL."),
]
StoreOutput = Annotated[
    str, typer.Option("--output", "-o", metavar="STORE", help="The store: a path or a URL.")
]
Estimator = Annotated[
    str | None,
    typer.Option(metavar="E", help="collapse (the default), crossing, shift, or a plugin."),
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Workers = Annotated[int | None, typer.Option(help="Threads to use; by default, one per core.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this dask scheduler's cluster.")
]


def parse_assignments(option: str, words: list[str] | None) -> dict[str, str]:
    """Read ``NAME=VALUE`` words. The plugin converts each value to its declared type."""
    assigned: dict[str, str] = {}
    for word in words or []:
        name, equals, value = (part.strip() for part in word.partition("="))
        if not (name and equals):
            raise InputError(f"{option} takes NAME=VALUE, not {word!r}")
        if assigned.setdefault(name, value) != value:
            raise InputError(f"{option} gives {name} twice")
    return assigned


def parse_integers(option: str, text: str) -> list[int]:
    try:
        return [int(word) for word in text.split(",")]
    except ValueError:
        raise InputError(f"{option} takes whole numbers such as 12,16,24, not {text!r}") from None


def parse_interval(option: str, text: str) -> tuple[float, float]:
    try:
        low, high = map(float, text.split(":"))
    except ValueError:
        raise InputError(f"{option} takes LO:HI, such as 0.8:1.2, not {text!r}") from None
    return low, high


def parse_controls(text: str) -> list[float]:
    """Read a comma-separated list of values and of ``LO:HI:COUNT`` grids."""
    values: list[float] = []
    try:
        for word in text.split(","):
            if ":" not in word:
                values.append(float(word))
                continue
            first, last, points = word.split(":")
            low, high, steps = float(first), float(last), int(points) - 1
            if not (low < high and 0 < steps < MOST_CONTROL_VALUES):
                raise ValueError
            values += [(low * (steps - i) + high * i) / steps for i in range(steps + 1)]
    except ValueError:
        raise InputError(
            "--control takes values such as 0.9,1.0, or LO:HI:COUNT with LO below HI and "
            f"COUNT from 2 to {MOST_CONTROL_VALUES}, not {text!r}"
        ) from None
    return values


@contextmanager
def given_or_fresh(output: str | None, stem: str) -> Iterator[str]:
    """``output``, or the first unused ``critica-out/STEM-N``, which no other job then takes."""
    if output:
        yield output
        return
    Path("critica-out").mkdir(exist_ok=True)
    for number in count(1):
        folder = Path("critica-out", f"{stem}-{number}")
        with suppress(FileExistsError):
            folder.mkdir()
            break
    try:
        yield str(folder)
    finally:
        with suppress(OSError):  # Only a job that failed leaves them empty.
            folder.rmdir()
            folder.parent.rmdir()


@contextmanager
def working() -> Iterator[None]:
    """Show progress bars on stderr, and let results record this command line."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    from critica.workflow.output import command_line
    from critica.workflow.progress import listener

    console = Console(stderr=True)
    bars = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TimeElapsedColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    )

    @contextmanager
    def show_bar(label: str, total: float | None) -> Iterator["Advance"]:
        task = bars.add_task(label, total=total)
        try:
            yield lambda amount: bars.advance(task, amount)
        finally:
            bars.remove_task(task)

    listener.set(show_bar)
    command_line.set(shlex.join(["critica", *sys.argv[1:]]))
    with bars:
        yield


def show(result: "Result", as_json: bool, directory: str | None = None) -> None:
    """Print a result on stdout, and on stderr where its report is."""
    typer.echo(json.dumps(result.summary(), indent=2) if as_json else str(result))
    if directory is not None:
        typer.echo(f"Report: {without_credentials(directory).rstrip('/')}/report.html", err=True)
