"""A scaling result as CSV and netCDF, for other programs."""

from pathlib import Path

import pandas as pd
import xarray as xr

from critica.results import Scaling
from critica.results.scaling import Trace


def export(result: Scaling, directory: Path) -> None:
    """Write results.csv, curves.csv, collapse.csv, and results.nc with a group for each."""
    tables = {
        "results": _estimates(result),
        "curves": _points(result.evidence.curves, x="control", y="value", error="error"),
        "collapse": _points(
            result.evidence.collapsed, x="x", y="y", error="error", residual="residual"
        ),
    }
    for name, table in tables.items():
        table.to_csv(directory / f"{name}.csv", index=False)
    groups = {
        name: table.rename_axis("row").to_xarray() for name, table in tables.items() if len(table)
    }
    attributes = {
        "observable": result.observable,
        "control_name": result.control_name,
        "estimator": result.estimator,
        "answer": str(result),
        "command": result.provenance.command,
    }
    # The estimates are at the root, where a plain open_dataset finds them.
    root = groups.pop("results", xr.Dataset()).assign_attrs(attributes)
    xr.DataTree.from_dict(
        {"/": root, **{name: group.rename(row=f"{name}_row") for name, group in groups.items()}}
    ).to_netcdf(directory / "results.nc", engine="h5netcdf")


def _estimates(result: Scaling) -> pd.DataFrame:
    """A row per number; the size is empty for those of the infinite system."""
    rows = []
    for number, transition in enumerate(result.transitions, 1):
        limits = {"critical_point": transition.critical_point, **transition.exponents}
        found = [(name, float("nan"), estimate) for name, estimate in limits.items()]
        for each in transition.sizes:
            found.append(("pseudo_critical_point", each.size, each.pseudo_critical_point))
            if each.width:
                found.append(("width", each.size, each.width))
        rows += [
            (number, transition.status, name, size, e.value, e.error) for name, size, e in found
        ]
    return pd.DataFrame(
        rows, columns=["transition", "status", "quantity", "size", "value", "error"]
    )


def _points(traces: list[Trace], **names: str) -> pd.DataFrame:
    rows = [
        (trace.size, *point)
        for trace in traces
        for point in zip(*(getattr(trace, field) for field in names), strict=True)
    ]
    return pd.DataFrame(rows, columns=["size", *names.values()])
