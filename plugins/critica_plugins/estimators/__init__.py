"""Built-in estimators. Each imports its numerical code on first use."""

from critica import Curves, Estimator, Guidance, Scaling, hookimpl


class Collapse(Estimator):
    """The critical point, ν and κ from the collapse of all sizes onto one function."""

    def estimate(self, curves: Curves, guidance: Guidance) -> Scaling:
        from critica_plugins.estimators import collapse

        return collapse.estimate(curves, guidance)


class Crossing(Estimator):
    """The critical point and ν from the crossings of dimensionless curves, extrapolated."""

    def estimate(self, curves: Curves, guidance: Guidance) -> Scaling:
        from critica_plugins.estimators import crossing

        return crossing.estimate(curves, guidance)


class Shift(Estimator):
    """The limit of the pseudo-critical points, and the shift and rounding exponents."""

    def estimate(self, curves: Curves, guidance: Guidance) -> Scaling:
        from critica_plugins.estimators import shift

        return shift.estimate(curves, guidance)


@hookimpl
def critica_estimators() -> list[type[Estimator]]:
    return [Collapse, Crossing, Shift]
