"""Hands clean curves to an estimator, and labels its result."""

from dataclasses import replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from critica import registry
from critica.contracts import Array, Curves, Estimator, Guidance
from critica.defaults import DEFAULT_ESTIMATOR
from critica.errors import InputError
from critica.results import Scaling
from critica.results.scaling import Trace
from critica.statistics.grouping import name_rows, rows_by_value

MOST_SIZES = 1000
_MOST_DRAWN = 400  # rows per size in the figures


def scale_curves(
    curves: Curves, estimator: Any = None, guidance: Guidance | None = None, *, bound: bool = False
) -> Scaling:
    """Apply an estimator to the rows that have a value.

    ``bound`` says that the curves only bound the true ones from above.
    """
    curves, warnings = _usable_rows(curves)
    # The matrices are small, so BLAS threads would only wait on each other.
    with threadpool_limits(1, "blas"):
        chosen = registry.resolve(Estimator, DEFAULT_ESTIMATOR if estimator is None else estimator)
        result = chosen.estimate(curves, guidance or Guidance())
    return result.model_copy(
        update={
            "estimator": result.estimator or chosen.name,
            "examined": [each.name for each in (curves, *curves.companions)],
            "range": _range(curves, guidance),
            "observable": curves.name,
            "control_name": curves.control_name,
            "bounds": _bounded(result) if bound else [],
            "warnings": result.warnings + warnings,
            "evidence": result.evidence.model_copy(update={"curves": _traces(curves)}),
        }
    )


def _bounded(result: Scaling) -> list[str]:
    return [name for each in result.transitions[:1] for name in ("critical_point", *each.exponents)]


def _range(curves: Curves, guidance: Guidance | None) -> tuple[float, float] | None:
    if curves.control is None:
        return None
    window = guidance.window if guidance and guidance.window else (-np.inf, np.inf)
    return float(max(curves.control.min(), window[0])), float(min(curves.control.max(), window[1]))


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
    warnings = [] if keep.all() else [_not_finite(curves, ~keep)]
    kept = None if replicas is None else replicas[:, keep]
    companions = tuple(_usable_rows(each)[0] for each in curves.companions)
    return replace(curves, replicas=kept, companions=companions, **columns), warnings  # type: ignore[arg-type]


def _not_finite(curves: Curves, rows: Array) -> str:
    text = f"{rows.sum()} rows that are not finite were left out"
    if curves.control is None:
        return f"{text}."
    places = np.column_stack([curves.size, curves.control]).astype(float)[rows]
    named = [tuple(place) for place in places if np.isfinite(place).all()]
    return f"{text}: {name_rows(named, curves.control_name)}." if named else f"{text}."


def _traces(curves: Curves) -> list[Trace]:
    if curves.control is None:
        return []
    traces = []
    for size, rows in zip(*rows_by_value(curves.size), strict=True):
        drawn = rows[np.argsort(curves.control[rows])][:: -(-len(rows) // _MOST_DRAWN)]
        x, y, error = curves.control[drawn], curves.value[drawn], np.nan_to_num(curves.error[drawn])
        traces.append(Trace(size=size, x=x.tolist(), y=y.tolist(), error=error.tolist()))
    return traces
