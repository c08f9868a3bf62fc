"""What the parameters make of each row: its scaling variable, its scaled value and its noise.

This is all that tells one hypothesis from another.
"""

from typing import Any

import numpy as np

from critica import Array, Floats
from critica_plugins.compiling import kernel
from critica_plugins.estimators.priors import PRIORS
from critica_plugins.estimators.rows import Rows

# ``form`` picks the scaling variable, ``side`` is ±1, and ``odd`` is the odd size's logarithm.
PARAMETERS = np.dtype([(name, float) for name in (*PRIORS, "form", "side", "odd")])
POWER, SHIFTING, LOGARITHMIC, BKT, GROWING = range(5)
# The features of a row. TAILS are two, SHARED four (of F, G, G′ and H), and OWN two (of D_L, and
# of the noise that a curve's rows share).
VALUE, JACOBIAN, U, TAILS, SHARED, OWN, NOISE, REGULAR, WHITE = 0, 1, 2, 3, 5, 9, 11, 12, 13
_FEATURES = 14
# Units, which the priors refer to: a curve's rise, a tail's slope, and G's size beside ε.
_RISE, _SLOPE, _SHAPE = 3.0, 0.15, 0.5
_TYPICAL_DELTA = 0.6


@kernel
def features(parameters: Array, rows: Rows) -> Floats:
    """(trial, feature, row), for ``parameters`` of the shape (trial, quantity)."""
    found = np.empty((len(parameters), _FEATURES, len(rows.control)))
    for trial in range(len(parameters)):
        for curve in range(len(rows.quantity)):
            _curve_features(parameters[trial, rows.quantity[curve]], rows, curve, found[trial])
    return found


@kernel
def sizing(p: Any, rows: Rows, curve: int) -> tuple[float, float, float, float, float]:
    """ln(L/L_middle), the part of it that counts, ε, ε′, and the logarithm of the amplitude."""
    ln_size, smallest, y = rows.ln_size[curve], rows.ln_size[0], np.exp(p.ln_y)
    middle = rows.anchor[rows.quantity[curve], 0]
    ell = effective = ln_size - middle
    xi = smallest + p.ln_xi - middle
    if xi < 20:
        # Beyond ξ a system behaves as many copies of one of size ξ.
        effective = (np.logaddexp(0.0, -2 * xi) - np.logaddexp(-2 * ell, -2 * xi)) / 2
    # What is left of a correction at the smallest size. Its exponent is seldom above 0.85.
    natural = -_TYPICAL_DELTA * y / (1 + (y / 1.4) ** 4) ** 0.25 * max(smallest, 0.7)
    omega = np.exp(p.ln_slow_delta) * y
    slow = np.exp(p.ln_slow + natural - omega * (ln_size - smallest))
    fast = np.exp(p.ln_fast + natural - np.exp(p.ln_fast_delta) * y * (ln_size - smallest))
    growth = p.kappa * effective + p.extensive * (ell - effective)
    return ell, effective, slow, fast, growth - p.gain * slow * np.expm1(omega * ell)


@kernel
def ln_gain(p: Any, rows: Rows, curve: int) -> float:
    """How much steeper than the middle size this one is."""
    _, effective, slow, _, _ = sizing(p, rows, curve)
    # A size that is off by a site changes the width in proportion to y.
    return float(np.exp(p.ln_y) * effective + p.stretch * np.hypot(1, np.exp(p.ln_y)) * slow)


@kernel
def _curve_features(p: Any, rows: Rows, curve: int, found: Floats) -> None:
    ell, effective, slow, fast, growth = sizing(p, rows, curve)
    y, ln_size, level = np.exp(p.ln_y), rows.ln_size[curve], np.exp(-growth)
    gain = np.exp(ln_gain(p, rows, curve)) / rows.width
    offset = (
        p.shift * slow
        + p.fast_shift * fast
        + (p.creep * y + p.slowest * slow**0.5 * np.exp(p.ln_slow / 2)) * ell
    )
    drift = p.drift * _box_cox(ell, -p.slowing)
    if p.form == SHIFTING:
        drift = p.drift * np.exp(-p.slowing * y * ell)
    elif p.form == LOGARITHMIC:
        ratio = max(ln_size - p.ln_cutoff, 0.1) / max(ln_size - ell - p.ln_cutoff, 0.1)
        gain *= ratio**2 * np.exp(-y * ell)

    background, knee = p.background * _box_cox(effective, p.kappa), np.exp(p.ln_knee)
    _, low, high = rows.anchor[rows.quantity[curve]]
    bottom, top = _asinh(low / knee), _asinh(high / knee)
    unit = (top - bottom) / _RISE

    amplitude, length, core = np.exp(p.ln_amplitude), np.exp(p.ln_length), np.exp(p.ln_core)
    left, right, skew = np.exp(p.ln_left), np.exp(p.ln_right), np.tanh(p.skew)
    analytic, regular = np.exp(p.ln_analytic), np.exp(p.ln_regular)
    below, above, onset = np.exp(p.ln_below), np.exp(p.ln_above), 1 / (1 + np.exp(-p.onset))
    own, floor = np.exp(2 * p.ln_own), np.exp(2 * p.ln_floor)
    if ln_size == p.odd:
        own, floor = own + np.exp(2 * p.ln_odd), floor + np.exp(2 * p.ln_odd_noise)
    scale, steep = (
        np.exp(p.ln_scale + p.scale_growth * ell),
        np.exp(p.ln_steep) * rows.height[curve],
    )
    peaking = np.exp(p.ln_peaking)
    shared = 1 / (1 + np.exp(-p.shared))

    for row in range(rows.start[curve], rows.start[curve + 1]):
        t, shrink = rows.control[row] - p.point - p.odd_shift * (ln_size == p.odd), level
        if p.form < BKT:
            x = (_box_cox(t, p.bend) - drift) * gain + offset
        elif p.form == BKT:
            x, critical = _kosterlitz(p, t, ln_size, ln_size - ell)
            shrink *= np.exp(-p.line * critical)
        else:
            x = np.exp(min(y * _ln_size_over_xi(p, rows.control[row], rows.width, ell), 30.0))
            shrink *= np.exp(p.line * p.side * 4 * t * ell / (1 + x))
        u = _asinh((x - p.centre) / core)
        # F has its features near the middle; further out it is a pure power of x.
        w = u / np.sqrt(1 + (u / (right if u > 0 else left)) ** 2)
        found[U, row] = (w + skew * np.sqrt(1 + w * w)) / length
        found[TAILS, row] = _SLOPE * (np.sqrt(1 + u * u) + u - 1)
        found[TAILS + 1, row] = _SLOPE * (np.sqrt(1 + u * u) - u - 1)

        # The warp is linear round each row's pilot value, so that normal noise stays normal.
        pilot, error = (rows.pilot[row] - background) * shrink, rows.error[row]
        slope = shrink / (unit * np.sqrt(pilot**2 + knee**2 + (error * shrink) ** 2))
        warped = (_asinh(pilot / knee) - (top + bottom) / 2) / unit
        found[VALUE, row] = warped + slope * (rows.value[row] - rows.pilot[row])
        found[JACOBIAN, row] = np.log(slope)

        away = t - p.pivot * min(rows.width, 0.2)
        far = (above if away > 0 else below) * away**2 * (1 - onset + onset * 9 * away**2)
        found[SHARED, row] = amplitude
        found[SHARED + 1, row] = _SHAPE * slow
        found[SHARED + 2, row] = _SHAPE * fast
        found[SHARED + 3, row] = analytic * away
        found[REGULAR, row] = regular * away**2
        found[OWN, row] = np.sqrt(own + far**2)

        sluggish = steep**2 * rows.steepness[row] ** peaking / rows.merged[row]
        smooth = (scale * rows.smooth_error[row]) ** 2 + sluggish * rows.merged[row]
        # A ratio of moments is biased in proportion to its variance.
        found[VALUE, row] -= p.bias * min(slope**2 * smooth, 0.3)
        found[OWN + 1, row] = slope * np.sqrt(shared * smooth)
        found[NOISE, row] = slope * np.sqrt((1 - shared) * ((scale * error) ** 2 + sluggish))
        found[WHITE, row] = np.sqrt(floor + (rows.least[row] * slope) ** 2)


def unwarped(p: Any, rows: Rows, found: Floats, warped: Floats) -> tuple[Floats, Floats]:
    """Each row's x, in units of the range, and the scaled value that goes with ``warped``."""
    u = (found[TAILS] - found[TAILS + 1]) / (2 * _SLOPE)
    knee = np.exp(p["ln_knee"])
    bottom, top = np.arcsinh(rows.anchor[0, 1:] / knee)
    value = knee * np.sinh(np.clip(warped * (top - bottom) / _RISE + (top + bottom) / 2, -50, 50))
    return (np.exp(p["ln_core"]) * np.sinh(u) + p["centre"]) * rows.width, value


@kernel
def _kosterlitz(p: Any, t: float, ln_size: float, middle: float) -> tuple[float, float]:
    """The scaling variable, and ∫ X d(ln L), with which the amplitude grows in the critical phase.

    X is the running coupling of Kosterlitz's equations. Where it diverges, ln(L/ξ) takes over.
    """
    ell, reach = max(ln_size - p.ln_cutoff, 0.1), max(middle - p.ln_cutoff, 0.1)
    distance = p.side * _box_cox(t, p.bend) / np.exp(p.ln_reach)
    distance += 0.15 * p.shift * (reach / ell) ** 3
    root, y = np.pi / reach * np.sqrt(abs(distance)) + 1e-9, np.exp(p.ln_y)
    phase, turn = min(root * ell, 300.0), np.exp(p.ln_turn)
    integral = np.log(np.sinh(phase) / phase) if distance < 0 else -(phase**2) / (6 + phase**2)
    if distance > 0 and phase >= np.pi:
        return y * (ell - np.pi / root), integral
    coupling = root / (np.tan(phase) if distance > 0 else np.tanh(phase))
    return -2 * y * (coupling + np.sqrt(coupling**2 + turn**2)) / turn**2, integral


@kernel
def _ln_size_over_xi(p: Any, control: float, width: float, ell: float) -> float:
    """ξ grows towards one end of the range, and diverges only beyond it, if at all."""
    s, centre = 0.5 + p.side * (control - 0.5), 0.5 + p.side * (p.point - 0.5)
    g = np.expm1(p.ln_steepening)
    rate = (1 + g * min(max(centre, 0.0), 1.0)) / (1 + g * s) * np.exp(p.ln_rate) / width
    return float(ell + (s - centre) * rate)


@kernel
def _box_cox(x: float, power: float) -> float:
    return float(np.expm1(power * x) / power) if abs(power) > 1e-12 else x


@kernel
def _asinh(x: float) -> float:
    """Three times as fast as the library's."""
    return (
        float(np.sign(x) * np.log(abs(x) + np.sqrt(1 + x * x))) if abs(x) > 1e-4 else x - x**3 / 6
    )
