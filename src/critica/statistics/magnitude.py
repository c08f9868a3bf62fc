"""The length of an order parameter, from those of its components that lead at the transition."""

import numpy as np

from critica.contracts import Floats

_MOST_SAMPLES_FOR_A_TILT = 20_000
_SECONDARY_GAP, _SAMPLES_PER_COMPONENT = 1.7, 50


def primary_count(order: Floats) -> int:
    """How many components of ``order``, (sample, component), lead at the transition.

    The others are products of those, as cos 2θ is in a clock model. They are as large in the
    ordered phase but vanish faster, and would add a very slow correction to scaling.
    """
    strengths, _, samples = _critical_axes(order)
    gaps = strengths[:-1] / strengths[1:].clip(1e-30)
    if not gaps.size or samples < _SAMPLES_PER_COMPONENT * len(strengths):
        return len(strengths)
    return int(np.argmax(np.append(gaps, np.inf) > _SECONDARY_GAP)) + 1


def magnitude(order: Floats, count: int) -> Floats:
    """|m| of each sample, from the ``count`` components that lead at the transition."""
    if count < order.shape[1]:
        order, rest = np.hsplit(order @ _critical_axes(order)[1], [count])
        # Tilted axes make the ordered states unequal in length, which measures the tilt sharply.
        for _ in range(2):
            square = (order**2).sum(axis=1)
            rows = np.flatnonzero(square >= np.median(square))[-_MOST_SAMPLES_FOR_A_TILT:]
            products = 2 * (rest[rows, :, None] * order[rows, None, :]).reshape(len(rows), -1)
            design = np.column_stack([products, np.ones(len(rows))])
            tilt = np.linalg.lstsq(design, square[rows])[0][:-1].reshape(-1, count)
            order, rest = order - rest @ tilt, rest + order @ tilt.T
    return np.asarray(np.linalg.norm(order, axis=1), float)


def _critical_axes(order: Floats) -> tuple[Floats, Floats, int]:
    """The principal strengths and axes of the partly ordered samples, and their number."""
    length = np.linalg.norm(order, axis=1)
    partly = order[(length > 0.2 * length.max()) & (length < 0.7 * length.max())].astype(float)
    strengths, axes = np.linalg.eigh(partly.T @ partly)
    return strengths[::-1], axes[:, ::-1], len(partly)
