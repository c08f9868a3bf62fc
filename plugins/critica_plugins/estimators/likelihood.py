"""The one likelihood under which every hypothesis is scored. docs/scaling.md has the equations.

    v = F(u) + ε G(u) + ε′ G′(u) + t H(u) + t² B(t) + D_L(u) + noise

v is the value over L^κ, on a scale between linear and logarithmic. The functions are Gaussian
processes, which are integrated out here. `features` supplies v, u and the factors, row by row.
"""

import numpy as np

from critica import Floats
from critica_plugins.compiling import kernel
from critica_plugins.estimators.features import (
    JACOBIAN,
    NOISE,
    OWN,
    REGULAR,
    SHARED,
    TAILS,
    VALUE,
    WHITE,
    U,
)
from critica_plugins.estimators.rows import Rows


@kernel
def covariance(f: Floats, rows: Rows) -> Floats:
    """Every function of u is a Matérn-5/2 process. The shared ones add a slope in each tail."""
    count = f.shape[1]
    found, matern, slope = np.empty((count, count)), np.empty(count), np.empty(count)
    up, down, curve, quantity = _coordinates(f, rows)
    for i in range(count):
        _matern(f[U], up, down, i, matern, slope)
        for j in range(count):
            shared = own = 0.0
            for c in range(SHARED, OWN):
                shared += f[c, i] * f[c, j]
            for c in range(OWN, NOISE):
                own += f[c, i] * f[c, j]
            found[i, j] = (
                (quantity[i] == quantity[j]) * shared * (matern[j] + _lines(f, i, j))
                + (curve[i] == curve[j]) * own * matern[j]
                + rows.correlation[i, j] * f[NOISE, i] * f[NOISE, j]
                + rows.regular[i, j] * f[REGULAR, i] * f[REGULAR, j]
            )
        found[i, i] += f[WHITE, i] ** 2
    return found


@kernel
def sensitivities(f: Floats, rows: Rows, precision: Floats, alpha: Floats) -> tuple[Floats, Floats]:
    """By feature and row: the derivative of −ln(likelihood), and that of the row's residual.

    ``alpha`` is the ``precision`` times the values.
    """
    count = f.shape[1]
    by_precision, by_alpha, change = np.zeros(f.shape), np.zeros(f.shape), np.zeros(f.shape)
    matern, slope, product = np.empty(count), np.empty(count), np.empty(count)
    up, down, curve, quantity = _coordinates(f, rows)
    for i in range(count):
        _matern(f[U], up, down, i, matern, slope)
        # Row i of the covariance, differentiated by each feature of row i.
        product[:] = 0
        for c in range(SHARED, OWN):
            for j in range(count):
                factor = (quantity[i] == quantity[j]) * f[c, j]
                change[c, j] = factor * (matern[j] + _lines(f, i, j))
                product[j] += factor * f[c, i]
        for j in range(count):
            change[U, j] = product[j] * slope[j]
            change[TAILS, j] = product[j] * f[TAILS, j]
            change[TAILS + 1, j] = product[j] * f[TAILS + 1, j]
        for c in range(OWN, NOISE):
            for j in range(count):
                factor = (curve[i] == curve[j]) * f[c, j]
                change[c, j] = factor * matern[j]
                change[U, j] += factor * f[c, i] * slope[j]
        for j in range(count):
            change[NOISE, j] = rows.correlation[i, j] * f[NOISE, j]
            change[REGULAR, j] = rows.regular[i, j] * f[REGULAR, j]
        for c in range(U, WHITE):
            first = second = 0.0
            for j in range(count):
                first += change[c, j] * precision[i, j]
                second += change[c, j] * alpha[j]
            by_precision[c, i], by_alpha[c, i] = first, second
        by_precision[WHITE, i] = f[WHITE, i] * precision[i, i]
        by_alpha[WHITE, i] = f[WHITE, i] * alpha[i]
    by_alpha[VALUE], by_precision[JACOBIAN] = -1, -1
    return by_precision - by_alpha * alpha, -by_alpha


@kernel
def _lines(f: Floats, i: int, j: int) -> float:
    return float(1 + f[TAILS, i] * f[TAILS, j] + f[TAILS + 1, i] * f[TAILS + 1, j])


@kernel
def _coordinates(f: Floats, rows: Rows) -> tuple[Floats, Floats, Floats, Floats]:
    """exp(±√5 u), so that no pair needs an exponential, and each row's curve and quantity."""
    up = np.exp(np.minimum(np.maximum(np.sqrt(5) * f[U], -300), 300))
    curve, quantity = np.empty(len(up)), np.empty(len(up))
    for each in range(len(rows.quantity)):
        curve[rows.start[each] : rows.start[each + 1]] = each
        quantity[rows.start[each] : rows.start[each + 1]] = rows.quantity[each]
    return up, 1 / up, curve, quantity


@kernel
def _matern(u: Floats, up: Floats, down: Floats, i: int, value: Floats, slope: Floats) -> None:
    for j in range(len(u)):
        r, decay = np.sqrt(5) * abs(u[i] - u[j]), min(up[i] * down[j], up[j] * down[i])
        value[j] = (1 + r + r * r / 3) * decay
        slope[j] = -5 / 3 * (u[i] - u[j]) * (1 + r) * decay
