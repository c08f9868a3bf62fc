"""A result on disk, with its figures and its page."""

import json
import logging
import tempfile
from collections.abc import Callable, Iterable
from itertools import count
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from critica import results
from critica.ensemble.place import Location, Place
from critica.errors import InputError
from critica.results import Result
from critica.workflow.progress import progress

RESULT_FILE, PAGE_FILE, FIGURE_FOLDER = "result.json", "report.html", "figures"
EARLIER_FOLDER = "earlier"
FORMAT = 1

R = TypeVar("R", bound=Result)


def save(
    result: R, directory: Location | Place, export: Callable[[R, Path], None] | None = None
) -> None:
    """Write result.json, then figures/ and report.html, so that a failed figure loses nothing.

    ``export`` writes further files into the local folder that it is given.
    """
    folder = Place(directory)
    header = {"kind": type(result).__name__, "format": FORMAT}
    files = {RESULT_FILE: json.dumps(header | json.loads(result.model_dump_json())).encode()}
    if export is not None:
        with tempfile.TemporaryDirectory() as scratch:
            export(result, Path(scratch))
            files |= {path.name: path.read_bytes() for path in Path(scratch).iterdir()}
    if any((folder / name).read() not in (None, content) for name, content in files.items()):
        _keep_earlier(folder, [*files, PAGE_FILE])
    for name, content in files.items():
        (folder / name).write(content)
    publish(result, folder)


def _keep_earlier(folder: Place, names: Iterable[str]) -> None:
    """Other options, another seed or an edit gave that result, and it may have been published."""
    taken = (folder / EARLIER_FOLDER).names()
    kept = folder / EARLIER_FOLDER / next(n for n in map(str, count(1)) if n not in taken)
    for name in names:
        if (content := (folder / name).read()) is not None:
            (kept / name).write(content)
    # Were drawing to fail, the old page would stand beside the new result.
    (folder / PAGE_FILE).delete()
    logging.getLogger("critica").warning("The folder's earlier result is kept in %s.", kept)


def load(directory: Location | Place) -> Result:
    """The result that `save` wrote."""
    path = Place(directory) / RESULT_FILE
    content = path.read()
    if content is None:
        raise InputError(
            f"{directory} has no {RESULT_FILE}; give the output folder of run, reduce, iterate "
            "or scale"
        )
    try:
        saved = json.loads(content)
        kind, version = getattr(results, saved["kind"]), saved["format"]
        if version != FORMAT:
            raise InputError(f"{path} has format {version}, not {FORMAT}; upgrade critica")
        # Results that were saved without a conclusion said "no transition" if they had none.
        result = kind.model_validate({"conclusion": "none"} | saved)
        if not isinstance(result, Result):
            raise TypeError
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError) as failure:
        where = failure.errors()[0]["loc"] if isinstance(failure, ValidationError) else ()
        detail = f" (at {'.'.join(map(str, where))})" if where else ""
        raise InputError(f"{path} is damaged, or is not a result of critica{detail}") from None
    return result


def publish(result: Result, folder: Place) -> None:
    from critica.reporting.page import draw_figures, render_page

    with progress("Writing the report"):
        drawings = draw_figures(result)
    files = {f"{each.name}.png": each.png for each in drawings}
    files |= {f"{each.name}.pdf": each.pdf for each in drawings}
    figures = folder / FIGURE_FOLDER
    # An earlier result's figures would pass for this one's. The list spares a user's own files.
    listing = figures / ".written"
    earlier = (listing.read() or b"").decode(errors="replace").split()
    for name in figures.names().intersection(earlier).difference(files):
        (figures / name).delete()
    listing.write("\n".join(files).encode())
    for name, content in files.items():
        (figures / name).write(content)
    (folder / PAGE_FILE).write(render_page(result, drawings).encode(errors="replace"))
