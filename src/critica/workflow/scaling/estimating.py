"""Hands clean curves to an estimator, and labels its result."""

from dataclasses import replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from critica import registry
from critica.contracts import Curves, Estimator, Guidance
from critica.errors import InputError
from critica.results import Scaling
from critica.results.scaling import Trace
from critica.statistics.grouping import rows_by_value

MOST_SIZES = 1000
_MOST_DRAWN = 400  # rows per size in the figures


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
