"""Built-in estimators. Each imports its numerical code on first use."""

import numpy as np

from critica import Curves, Estimator, Guidance, Scaling, hookimpl


class Collapse(Estimator):
    """The critical point, ν and κ from the collapse of all sizes onto one function."""

    def estimate(self, curves: Curves, guidance: Guidance) -> Scaling:
        from critica_plugins.estimators import collapse, segments

        return segments.by_segment(collapse.estimate, curves, guidance)

    def suitability(self, curves: Curves) -> float:
        return 0.8 if _count_curves(curves) >= 2 else 0.0


class Crossing(Estimator):
    """The critical point and ν from the crossings of dimensionless curves, extrapolated."""

    def estimate(self, curves: Curves, guidance: Guidance) -> Scaling:
        from critica_plugins.estimators import crossing, segments

        return segments.by_segment(crossing.estimate, curves, guidance)

    def suitability(self, curves: Curves) -> float:
        return 0.2 if _count_curves(curves) >= 2 else 0.0


class Shift(Estimator):
    """The limit of the pseudo-critical points, and the shift and rounding exponents."""

    def estimate(self, curves: Curves, guidance: Guidance) -> Scaling:
        from critica_plugins.estimators import segments, shift

        return segments.by_segment(shift.estimate, curves, guidance)

    def suitability(self, curves: Curves) -> float:
        from critica_plugins.estimators.shift import outruns_rounding

        return 0.9 if _count_curves(curves) >= 4 and outruns_rounding(curves) else 0.5


def _count_curves(curves: Curves) -> int:
    return 0 if curves.control is None else len(np.unique(curves.size))


@hookimpl
def critica_estimators() -> list[type[Estimator]]:
    return [Collapse, Crossing, Shift]
