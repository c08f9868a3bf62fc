"""The pseudo-critical point and the width of the rounded transition, at each size.

A peaked curve is marked by its peak, and any other by the peak of its slope. The width is the
standard deviation of a Gaussian peak that is as wide.
"""

from dataclasses import replace

import numpy as np

from critica import Array, Estimate, Floats, SizeEstimate
from critica_plugins.estimators.curves import Curve
from critica_plugins.estimators.features import JACOBIAN, NOISE, OWN
from critica_plugins.estimators.fitting import Fit
from critica_plugins.estimators.rows import Table
from critica_plugins.estimators.smoothing import DRAWS, NOISY, Smooth, robust_deviation, smooth

_HALF_WIDTH = np.sqrt(2 * np.log(2))
_REACH = 7  # widths; a series that must follow longer tails blurs the steep part
_FEWEST_ROWS, _ROWS_PER_WIDTH = 5, 0.7


def near_the_transition(curves: list[Curve], table: Table, fit: Fit) -> list[Smooth]:
    """Each curve round the fitted point, less its wild rows, with the noise that the fit saw."""
    p, f, rows = fit.parameters[0], fit.features, table.rows
    excess = np.hypot(f[NOISE], f[OWN + 1] / np.sqrt(rows.merged)) / (
        rows.error * np.exp(f[JACOBIAN])
    )
    fitted = dict(
        zip(
            table.sizes,
            zip(*map(table.by_curve, (rows.control, excess, fit.wild > 0)), strict=True),
            strict=False,
        )
    )
    smooths = []
    for curve in curves:
        control, keep = table.scaled(curve.control), ~curve.spikes
        if curve.size in fitted:
            at, factor, wild = fitted[curve.size]
            keep = np.interp(control, at, wild) < 0.5
            if curve.stated:
                curve = replace(curve, error=curve.error * np.interp(control, at, factor).clip(1))
        width = rows.width * np.exp(np.exp(p["ln_y"]) * (rows.anchor[0, 0] - np.log(curve.size)))
        curve = curve[keep & (np.abs(control - p["point"]) < _REACH * width + 3 * abs(p["drift"]))]
        if (
            len(curve.value) >= _FEWEST_ROWS
            and np.ptp(curve.value)
            and curve.size != fit.hypothesis.odd
        ):
            smooths.append(smooth(curve, min(1 / (1 + np.exp(-p["shared"])), 0.97)))
    return smooths


def peak_direction(smooths: list[Smooth]) -> int:
    """1 if the larger sizes have a maximum well inside their range, −1 a minimum, else 0."""
    votes = []
    for each in smooths[len(smooths) // 2 :]:
        value = each(each.curve.control)
        ends = value[[0, -1]]
        rise, dip = value.max() - ends.max(), ends.min() - value.min()
        clear = max(rise, dip) > max(0.2 * np.ptp(value), 4 * np.median(each.curve.error))
        votes.append(np.sign(rise - dip) * clear)
    return int(np.median(votes))


def trend(smooths: list[Smooth]) -> int:
    """1 if the curves rise with the control, else −1."""
    ends = np.array([each(each.curve.control[[0, -1]]) for each in smooths])
    return 1 if np.sum(np.sign(ends[:, 1] - ends[:, 0])) >= 0 else -1


def landmarks(
    smooths: list[Smooth], dimensionless: bool, rng: np.random.Generator
) -> list[SizeEstimate]:
    """Sizes whose peak is not inside their range, or falls between their rows, are left out."""
    if not smooths:
        return []
    peak = peak_direction(smooths)
    direction = peak or trend(smooths)
    height = np.ptp(np.concatenate([each(each.curve.control) for each in smooths]))
    found = []
    for each in smooths:
        control, draws = each.warp.grid(401), each.draws(DRAWS, rng)
        if each.noise > NOISY or np.ptp(each(control)) < 5 * np.median(each.error(control)):
            continue
        slope = direction * each.basis(control, derivative=True) @ draws
        profile = direction * each.basis(control) @ draws if peak else slope
        # The ends of a fitted curve can be steep by chance, so look where it really changes.
        reach = each.active[[0, -1]] + np.array([-0.25, 0.25]) * each.warp.width
        within = ((control >= reach[0]) & (control <= reach[1]))[:, None]
        position, summit = _summit(control, profile, within)
        if not _seen(position):
            continue
        if peak:
            # The distance to the steepest point of each flank, which no background can change.
            before = control[:, None] < position
            flanks = (slope, within & before), (-slope, within & ~before)
            sides = np.abs([_summit(control, *flank)[0] - position for flank in flanks])
        elif dimensionless:
            # Every size climbs the same step, so the slope gives the width with least noise.
            sides = np.tile(height / (np.sqrt(2 * np.pi) * summit), (2, 1))
        else:
            sides = _half_widths(control, profile, summit / 2, position)
        gap = np.interp(position[0], each.curve.control, np.gradient(each.curve.control))
        if _ROWS_PER_WIDTH * gap > np.nanmax([*sides[:, 0], 0]) > 0:
            continue
        # The smoothing is least sure where few rows span the width.
        coarse = 0.1 * gap * min(gap / each.warp.width, 1) ** 4
        found.append((each.curve.size, position, 1e-5 * each.warp.width + coarse, sides))

    # The same sides must serve at every size, or the widths would not be comparable.
    seen = np.array([sum(_seen(sides[side]) for *_, sides in found) for side in (0, 1)])
    used = seen == seen.max()
    return [
        SizeEstimate(
            size=int(size) if size.is_integer() else size,
            pseudo_critical_point=_summarise(position, floor),
            width=_width(sides[used].mean(axis=0)),
        )
        for size, position, floor, sides in found
    ]


def _seen(draws: Floats) -> bool:
    return bool(np.isfinite(draws[0]) and np.isfinite(draws).mean() > 0.8)


def _summit(control: Floats, profile: Floats, allowed: Array) -> tuple[Floats, Floats]:
    """Each column's maximum, refined by a parabola. Its position is NaN at an end of the range."""
    highest = np.argmax(np.where(allowed, profile, -np.inf), axis=0)
    top = highest.clip(8, len(control) - 9)
    before, middle, after = (profile[top + step, np.arange(len(top))] for step in (-1, 0, 1))
    offset = ((before - after) / (2 * np.minimum(before - 2 * middle + after, -1e-300))).clip(-1, 1)
    position = np.interp(top + offset, np.arange(len(control)), control)
    return np.where(top == highest, position, np.nan), middle - (before - after) * offset / 4


def _half_widths(control: Floats, profile: Floats, level: Floats, position: Floats) -> Floats:
    """(side, draw); NaN where the profile does not fall to ``level`` inside the range."""
    index, draws = np.arange(len(control))[:, None], np.arange(len(position))
    top = np.searchsorted(control, position)
    below = profile < level
    left = np.where(below & (index < top), index, -1).max(axis=0)
    right = np.where(below & (index > top), index, len(control)).min(axis=0) - 1
    start = np.array([left, right])
    reached = (start >= 0) & (start < len(control) - 1)
    start = start.clip(0, len(control) - 2)
    first, second = profile[start, draws], profile[start + 1, draws]
    share = (level - first) / np.where(second == first, np.inf, second - first)
    edge = np.interp(start + share, index[:, 0], control)
    return np.where(reached, np.abs(edge - position) / _HALF_WIDTH, np.nan)


def _summarise(draws: Floats, floor: float) -> Estimate:
    """``floor`` is for exact curves, where the search for the peak limits the accuracy."""
    error = np.hypot(robust_deviation(draws[np.isfinite(draws)]), floor)
    return Estimate(value=draws[0], error=error)


def _width(draws: Floats) -> Estimate | None:
    return _summarise(draws, 1e-3 * draws[0]) if _seen(draws) and draws[0] > 0 else None
