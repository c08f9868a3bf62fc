"""A result on disk, with its figures and its page."""

import json
import os
from pathlib import Path

from pydantic import ValidationError

from critica import results
from critica.errors import InputError
from critica.results import Result
from critica.workflow.progress import progress

RESULT_FILE, PAGE_FILE, FIGURE_FOLDER = "result.json", "report.html", "figures"
FORMAT = 1


def save(result: Result, directory: str | os.PathLike[str]) -> None:
    """Write result.json, then figures/ and report.html, so that a failed figure loses nothing."""
    folder = Path(directory).expanduser()
    folder.mkdir(parents=True, exist_ok=True)
    header = {"kind": type(result).__name__, "format": FORMAT}
    _write(folder / RESULT_FILE, json.dumps(header | json.loads(result.model_dump_json())).encode())
    publish(result, folder)


def load(directory: str | os.PathLike[str]) -> Result:
    """The result that `save` wrote."""
    path = Path(directory).expanduser() / RESULT_FILE
    if not path.is_file():
        raise InputError(
            f"{directory} has no {RESULT_FILE}; give the output folder of run, reduce, iterate "
            "or scale"
        )
    try:
        saved = json.loads(path.read_bytes())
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


def publish(result: Result, folder: Path) -> None:
    from critica.reporting.page import draw_figures, render_page

    with progress("Writing the report"):
        drawings = draw_figures(result)
    files = {f"{each.name}.png": each.png for each in drawings}
    files |= {f"{each.name}.pdf": each.pdf for each in drawings}
    figures = folder / FIGURE_FOLDER
    figures.mkdir(exist_ok=True)
    # An earlier result's figures would pass for this one's. The list spares a user's own files.
    listing = figures / ".written"
    earlier = listing.read_text().split() if listing.is_file() else []
    for path in figures.iterdir():
        if path.name in earlier and path.name not in files:
            path.unlink()
    _write(listing, "\n".join(files).encode())
    for name, content in files.items():
        _write(figures / name, content)
    _write(folder / PAGE_FILE, render_page(result, drawings).encode(errors="replace"))


def _write(path: Path, content: bytes) -> None:
    """Replace the file whole, or not at all."""
    partial = path.with_name(f"{path.name}.partial")
    partial.write_bytes(content)
    partial.replace(path)
