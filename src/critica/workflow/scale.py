"""The verb `scale`: from curves at several sizes to the critical point and the exponents."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from critica import registry
from critica.contracts import Curves, Estimator, Guidance
from critica.ensemble.readers.tables import read_tables
from critica.errors import InputError
from critica.results import Scaling
from critica.results.scaling import Trace
from critica.statistics.grouping import rows_by_value
from critica.workflow import report
from critica.workflow.arguments import interval, whole_number
from critica.workflow.output import claim_directory, provenance

if TYPE_CHECKING:
    from critica.workflow.source import Source

MOST_SIZES = 1000
_MOST_DRAWN = 400  # rows per size in the figures
_COLUMNS = {2: ["size", "value"], 3: ["size", "control", "value"]}
_COLUMNS[4] = [*_COLUMNS[3], "error"]


def scale(
    subject: Any,
    *,
    observable: str | None = None,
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
    object, or an array whose columns are size, control, value and error. ``fix`` holds
    parameters such as ``{"nu": 1}``; ``start`` and ``window`` are never needed. ``output`` is
    a folder for the report, and for the results as CSV and netCDF.
    """
    guidance = Guidance(
        fixed=_numbers("fix", fix),
        start=_numbers("start", start),
        window=None if window is None else interval("window", window),
        seed=whole_number("seed", seed, least=0),
    )
    given = subject[0] if isinstance(subject, list | tuple) and len(subject) == 1 else subject
    if _is_ensemble(given):
        from critica.workflow.execution import computing
        from critica.workflow.source import open_source

        with computing(workers, scheduler), open_source(_as_ensemble(given), seed=seed) as source:
            result = scale_stored(source, source.sizes, observable, estimator, guidance)
            result.warnings += source.warnings
    else:
        result = scale_curves(_read(given, observable), estimator, guidance)
    options = {"observable": observable, "estimator": estimator, "window": guidance.window}
    result.provenance = provenance("scale", given, seed, fix=fix, start=start, **options)
    if output is not None:
        from critica.workflow.export import export

        directory = claim_directory(output, "scale")
        export(result, directory)
        report.save(result, directory)
    return result


def scale_stored(
    source: "Source",
    sizes: Sequence[int],
    observable: str | None,
    estimator: Any,
    guidance: Guidance,
) -> Scaling:
    """Scale the samples that a source holds at these sizes."""
    from critica.workflow.measuring import measure_curves

    controls = {size: source.controls(size) for size in sizes}
    curves = measure_curves(source, controls, observable, guidance.seed)
    return scale_curves(curves, estimator, guidance, bound=source.bound)


def scale_curves(
    curves: Curves, estimator: Any = None, guidance: Guidance | None = None, *, bound: bool = False
) -> Scaling:
    """Apply an estimator, by default the one that best suits the curves.

    ``bound`` says that the curves only bound the true ones from above.
    """
    curves, warnings = _usable_rows(curves)
    # The matrices are small, so BLAS threads would only wait on each other.
    with threadpool_limits(1, "blas"):
        chosen = (
            _best_suited(curves) if estimator is None else registry.resolve(Estimator, estimator)
        )
        result = chosen.estimate(curves, guidance or Guidance())
    return result.model_copy(
        update={
            "estimator": chosen.name,
            "observable": curves.name,
            "control_name": curves.control_name,
            "bounds": _bounded(result) if bound else [],
            "warnings": warnings + result.warnings,
            "evidence": result.evidence.model_copy(update={"curves": _traces(curves)}),
        }
    )


def _bounded(result: Scaling) -> list[str]:
    return [name for each in result.transitions[:1] for name in ("critical_point", *each.exponents)]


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


def _read(subject: Any, observable: str | None) -> Curves:
    if isinstance(subject, Curves):
        return subject
    if hasattr(subject, "to_dataframe"):
        unnamed = getattr(subject, "name", "") is None
        subject = (subject.rename("value") if unnamed else subject).to_dataframe().reset_index()
    elif isinstance(subject, np.ndarray) and subject.dtype.names is None:
        if subject.ndim != 2 or subject.shape[1] not in _COLUMNS:
            raise InputError(
                "an array needs the columns size, control, value and, if known, error; "
                f"this one has the shape {subject.shape}"
            )
        subject = pd.DataFrame(subject, columns=_COLUMNS[subject.shape[1]])
    elif isinstance(subject, Mapping | np.ndarray):
        try:
            subject = pd.DataFrame(subject)
        except ValueError as fault:
            raise InputError(f"the columns do not make a table: {fault}") from None
    parts = subject if isinstance(subject, list | tuple) else [subject]
    if not all(isinstance(part, str | os.PathLike | pd.DataFrame) for part in parts):
        raise InputError("scale takes an ensemble, or tables as files, data frames or an array")
    return read_tables(parts, observable=observable)


def _best_suited(curves: Curves) -> Estimator:
    estimators = [plugin() for plugin in registry.available(Estimator).values() if _ready(plugin)]
    scores = [each.suitability(curves) for each in estimators]
    if max(scores, default=0) <= 0:
        raise InputError("no installed estimator suits these curves; name one with --estimator")
    return estimators[int(np.argmax(scores))]


def _ready(plugin: type[Estimator]) -> bool:
    return not any(field.is_required() for field in plugin.model_fields.values())


def _usable_rows(curves: Curves) -> tuple[Curves, list[str]]:
    """Float arrays without the rows that have no value. Replicas fill in unknown errors."""
    given = {"size": curves.size, "value": curves.value, "error": curves.error}
    if curves.control is not None:
        given["control"] = curves.control
    columns = {name: np.asarray(column, float) for name, column in given.items()}
    if len({column.shape for column in columns.values()}) > 1 or columns["size"].ndim != 1:
        raise InputError(f"{', '.join(columns)} must be flat arrays of one length")
    replicas = curves.replicas
    if replicas is not None:
        columns["error"] = np.where(
            np.isnan(columns["error"]), replicas.std(axis=0), columns["error"]
        )
    keep = ~np.isinf(columns["error"])
    for name in columns.keys() - {"error"}:
        keep &= np.isfinite(columns[name])
    columns = {name: column[keep] for name, column in columns.items()}
    if not keep.any():
        raise InputError("no row has a finite size, control and value")
    if columns["size"].min() <= 0 or (columns["error"] < 0).any():
        raise InputError("sizes must be positive, and errors must not be negative")
    if (count := len(np.unique(columns["size"]))) > MOST_SIZES:
        raise InputError(f"there are {count} different sizes, and the limit is {MOST_SIZES}")
    warnings = [] if keep.all() else [f"{np.sum(~keep)} rows that are not finite were left out."]
    kept = None if replicas is None else replicas[:, keep]
    return replace(curves, replicas=kept, **columns), warnings  # type: ignore[arg-type]


def _traces(curves: Curves) -> list[Trace]:
    if curves.control is None:
        return []
    traces = []
    for size, rows in zip(*rows_by_value(curves.size), strict=True):
        drawn = rows[np.argsort(curves.control[rows])][:: -(-len(rows) // _MOST_DRAWN)]
        x, y, error = curves.control[drawn], curves.value[drawn], np.nan_to_num(curves.error[drawn])
        traces.append(Trace(size=size, x=x.tolist(), y=y.tolist(), error=error.tolist()))
    return traces
