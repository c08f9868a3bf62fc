"""Groups flat samples by a label."""

from collections.abc import Sequence

import numpy as np

from critica.contracts import Array, Integers

_MOST_NAMED = 20


def rows_by_value(labels: Array) -> tuple[Array, list[Integers]]:
    """The distinct labels in rising order, and the rows that hold each."""
    order = np.argsort(labels, kind="stable")
    values, first = np.unique(labels[order], return_index=True)
    return values, np.split(order, first[1:]) if values.size else []


def name_rows(rows: Sequence[tuple[float, float]], control_name: str) -> str:
    """Such as "size 24 at T = 2.24, 2.3"; a long list is cut short."""
    parts = []
    for size in sorted({size for size, _ in rows}):
        values = sorted({control for own, control in rows if own == size})
        listed = ", ".join(f"{value:.6g}" for value in values)
        if len(values) > 5:
            listed = f"{values[0]:.6g} to {values[-1]:.6g} ({len(values)} rows)"
        parts.append(f"size {size:g} at {control_name} = {listed}")
    return name_some(parts, "; ")


def name_some(names: Sequence[str], separator: str = ", ") -> str:
    more = [f"and {len(names) - _MOST_NAMED} more"] * (len(names) > _MOST_NAMED)
    return separator.join([*names[:_MOST_NAMED], *more])
