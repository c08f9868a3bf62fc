"""The verb `scale`: from curves at several sizes to the critical point and the exponents."""

import math
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from critica.contracts import Guidance
from critica.errors import InputError
from critica.results import Scaling
from critica.workflow import publishing
from critica.workflow.arguments import interval, whole_number
from critica.workflow.folder import claimed
from critica.workflow.output import provenance
from critica.workflow.scaling.estimating import scale_curves
from critica.workflow.scaling.measuring import scale_stored, stored_reading
from critica.workflow.scaling.tables import read_curves


def scale(
    subject: Any,
    *,
    observable: str | None = None,
    columns: str | Sequence[str] | Mapping[str, Any] | None = None,
    where: str | Sequence[str] | Mapping[Any, Any] | None = None,
    reader: Any = None,
    estimator: Any = None,
    fix: Mapping[str, Any] | None = None,
    start: Mapping[str, Any] | None = None,
    window: Sequence[float] | None = None,
    seed: int = 0,
    output: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Scaling:
    """Find the critical point and the exponents from curves at several sizes.

    ``subject`` is an ensemble, or tables: files, a data frame, a dict of columns, an xarray
    object, or an array whose columns are size, control, value and error. ``columns``
    gives columns their parts, as in ``{"size": "L", "control": 0}``, and ``where`` keeps some
    rows, as in ``{"J2": 0.4}``. ``fix`` holds parameters such as ``{"nu": 1}``; ``start`` and
    ``window`` are never needed. ``output`` is a folder for the report, and for the results as
    CSV and netCDF.
    """
    guidance = Guidance(
        fixed=_numbers("fix", fix),
        start=_numbers("start", start),
        window=None if window is None else interval("window", window),
        seed=whole_number("seed", seed, least=0),
    )
    given = subject[0] if isinstance(subject, list | tuple) and len(subject) == 1 else subject
    with claimed(output, "scale", given) as folder:
        if _is_ensemble(given):
            if columns or where or reader:
                raise InputError(
                    "--columns, --where and --reader are for tables, and this is a store"
                )
            from critica.workflow.execution import computing
            from critica.workflow.sources.opening import open_source

            with (
                computing(workers, scheduler),
                open_source(_as_ensemble(given), seed=seed) as source,
            ):
                result = scale_stored(source, source.sizes, observable, estimator, guidance)
                result.warnings += source.warnings
                result.reading = stored_reading(source, result.observable)
        else:
            curves, reading = read_curves(given, observable, columns, where, reader)
            try:
                result = scale_curves(curves, estimator, guidance)
            except InputError as refusal:
                raise InputError(f"{refusal}. {reading}" if reading else str(refusal)) from None
            result.reading = reading
        options = {"observable": observable, "estimator": estimator, "window": guidance.window}
        options |= {"columns": columns, "where": where, "reader": reader}
        result.provenance = provenance("scale", given, seed, fix=fix, start=start, **options)
        if folder is not None:
            from critica.workflow.scaling.export import export

            publishing.save(result, folder, export)
    return result


def _numbers(option: str, given: Mapping[str, Any] | None) -> dict[str, float]:
    numbers = {}
    for name, value in (given or {}).items():
        try:
            numbers[name] = float(value)
        except (TypeError, ValueError):
            numbers[name] = math.nan
        if not math.isfinite(numbers[name]):
            raise InputError(f"{option} needs a finite number for {name}, not {value!r}")
    return numbers


def _is_ensemble(subject: Any) -> bool:
    if isinstance(subject, str | os.PathLike):
        return "://" in os.fspath(subject) or (Path(subject).expanduser() / "zarr.json").is_file()
    return hasattr(subject, "children") or "sample" in getattr(subject, "dims", ())


def _as_ensemble(subject: Any) -> Any:
    """A local path as a `Path`, so that a store named like a model is still the store."""
    return Path(subject) if isinstance(subject, str) and "://" not in subject else subject
