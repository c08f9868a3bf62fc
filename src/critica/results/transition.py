"""A transition, and the numbers with error bars that describe it."""

import math
from typing import Literal

from critica.results.base import Record

_SYMBOLS = {"nu": "ν", "kappa": "κ", "shift": "λ", "rounding": "θ"}


class Estimate(Record):
    """A value and one standard deviation, systematic effects included."""

    value: float
    error: float

    def __str__(self) -> str:
        """The form 0.9951(3); an error that starts with 1 keeps two digits."""
        if not 0 < self.error < math.inf:
            return f"{self.value:.10g}"
        decimals = -math.floor(math.log10(self.error / 1.95))
        if decimals <= 0:
            return f"{round(self.value, decimals):.0f}({round(self.error, decimals):.0f})"
        digits = f"{self.error:.{decimals}f}"
        digits = digits.lstrip("0.") if digits.startswith("0") else digits
        return f"{self.value:.{decimals}f}({digits})"


class SizeEstimate(Record):
    """Where the rounded transition lies at one size, and how wide it is."""

    size: int | float
    pseudo_critical_point: Estimate
    width: Estimate | None = None


class Transition(Record):
    """``confirmed`` means that scaling over sizes supports it. ``order`` is None if unclear."""

    status: Literal["confirmed", "candidate"]
    order: Literal["continuous", "first"] | None = None
    critical_point: Estimate
    exponents: dict[str, Estimate] = {}
    sizes: list[SizeEstimate] = []

    def describe(self, control_name: str) -> str:
        kind = {"continuous": "continuous ", "first": "first-order ", None: ""}[self.order]
        sentence = f"A {self.status} {kind}transition at {control_name} = {self.critical_point}"
        exponents = [f"{_SYMBOLS.get(name, name)} = {fit}" for name, fit in self.exponents.items()]
        return f"{sentence}, with {', '.join(exponents)}." if exponents else f"{sentence}."
