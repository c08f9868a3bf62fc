"""What every estimator does first: check the guidance, and smooth each size's curve."""

from collections.abc import Mapping, Sequence

from critica import Curves, Guidance, InputError
from critica_plugins.estimators.noise import split_by_size
from critica_plugins.estimators.smoothing import Smooth, smooth

_POSITIVE = ("nu", "shift", "rounding")


def check_guidance(estimator: str, guidance: Guidance, parameters: Sequence[str]) -> None:
    for name, value in (*guidance.fixed.items(), *guidance.start.items()):
        if name not in parameters:
            raise InputError(
                f"{estimator} has no parameter {name!r}; "
                f"its parameters are: {', '.join(parameters)}"
            )
        if name in _POSITIVE and not 0.1 <= value <= 9:
            raise InputError(f"{name} must lie between 0.1 and 9, not {value:g}")


def with_inverse_nu(values: Mapping[str, float]) -> dict[str, float]:
    """Replace ν by 1/ν, in which fits are nearly linear."""
    return dict(
        ("inverse_nu", 1 / value) if name == "nu" else (name, float(value))
        for name, value in values.items()
    )


def smooth_curves(estimator: str, curves: Curves, guidance: Guidance, fewest: int) -> list[Smooth]:
    """By rising size. Constant curves are left out, so fewer than ``fewest`` may come back."""
    if curves.control is None:
        raise InputError(
            f"{estimator} needs a control column; for pseudo-critical points alone, use shift"
        )
    found = split_by_size(curves, guidance.window)
    if len(found) < fewest:
        where = " in the window" if guidance.window else ""
        raise InputError(
            f"{estimator} needs {fewest} or more sizes with at least 3 control values "
            f"each{where}, and there are {len(found)}"
        )
    return smooth([curve for curve in found if curve.value.min() < curve.value.max()])
