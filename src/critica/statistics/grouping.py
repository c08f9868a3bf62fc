"""Groups flat samples by a label."""

import numpy as np

from critica.contracts import Array, Integers


def rows_by_value(labels: Array) -> tuple[Array, list[Integers]]:
    """The distinct labels in rising order, and the rows that hold each."""
    order = np.argsort(labels, kind="stable")
    values, first = np.unique(labels[order], return_index=True)
    return values, np.split(order, first[1:]) if values.size else []
