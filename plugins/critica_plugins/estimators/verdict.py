"""Turns the odds into a conclusion, with its reasons, and names what disagrees."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from critica import Curves, Estimate, Guidance, InputError, Scaling, SizeEstimate, Transition
from critica.statistics.grouping import name_rows, name_some
from critica_plugins.estimators import figures, priors
from critica_plugins.estimators.comparison import Comparison
from critica_plugins.estimators.curves import FEWEST_ROWS, Curve, split_by_size
from critica_plugins.estimators.extrapolation import determined
from critica_plugins.estimators.fitting import Fit
from critica_plugins.estimators.hypotheses import TRANSITIONS, Hypothesis
from critica_plugins.estimators.landmarks import landmarks, near_the_transition
from critica_plugins.estimators.posterior import Posterior
from critica_plugins.estimators.rows import MOST_SIZES, Table
from critica_plugins.estimators.smoothing import Smooth

FEW_SIZES = f"It takes {priors.FEWEST_SIZES} sizes or more to confirm a transition."
# What the likeliest rival is, and what would tell it from a transition.
_RIVALS = {
    "smooth": ("a smooth change that does not sharpen with size", "Smaller errors or larger sizes"),
    "rounded": ("a change that stops sharpening at the larger sizes", "A larger size"),
    "growing length": (
        "a correlation length that stays finite throughout the range",
        "A larger size, or a range that reaches further into the ordered side",
    ),
    "drifting": ("curves that drift with size and do not settle", "A wider spread of sizes"),
}
_BKT = (
    "A BKT transition, which has no finite ν, fits about as well as a power law or better. No "
    "exponent is given, and the error covers both."
)
_FIRST_ORDER = (
    "The width falls about as 1/volume, as at a first-order transition. Fitted exponents would "
    "only be effective ones, so none is given."
)
_RULED_OUT = 4  # errors
_LOGARITHM = "A logarithm of the size fits the amplitude as well as a power, so no κ is given."


def check_guidance(estimator: str, guidance: Guidance, parameters: tuple[str, ...]) -> None:
    for name, value in (*guidance.fixed.items(), *guidance.start.items()):
        if name not in parameters:
            raise InputError(
                f"{estimator} has no parameter {name!r}; "
                f"its parameters are: {', '.join(parameters)}"
            )
        if name in ("nu", "shift", "rounding") and not 0.1 <= value <= 9:
            raise InputError(f"{name} must lie between 0.1 and 9, not {value:g}")


def read(
    estimator: str, curves: Curves, guidance: Guidance, fewest: int
) -> tuple[list[Curve], list[str]]:
    """The usable curves, of which there must be ``fewest``, and warnings about the rest."""
    if curves.control is None:
        raise InputError(
            f"{estimator} needs a control column; for pseudo-critical points alone, use shift"
        )
    found, warnings = split_by_size(curves, guidance.window)
    if len(found) < fewest:
        raise InputError(
            f"{estimator} needs {fewest} or more sizes with at least {FEWEST_ROWS} control values "
            f"each{' in the window' * bool(guidance.window)}, and there are {len(found)}"
        )
    return found, warnings


@dataclass
class Verdict:
    """The one inference, on which every built-in estimator rests. It needs two sizes."""

    curves: Curves
    guidance: Guidance
    by_size: list[Curve]

    @cached_property
    def posterior(self) -> Posterior:
        sizes = [curve.size for curve in self.by_size]
        quantities, amplitudes = [self.by_size], [_amplitudes(self.guidance.fixed.get("kappa"))]
        for companion in self.curves.companions:
            own = [c for c in split_by_size(companion, self.guidance.window)[0] if c.size in sizes]
            if len(own) == len(sizes):
                quantities.append(own)
                amplitudes.append(("power",))
        table = Table(quantities)
        held, start = (_parameters(table, x) for x in (self.guidance.fixed, self.guidance.start))
        return Posterior(table, Comparison(table, amplitudes, held, start).fits, self.guidance)

    @cached_property
    def is_found(self) -> bool:
        is_likely = self.posterior.ln_odds() > priors.CANDIDATE
        return is_likely and self.posterior.average("point").error < priors.VAGUEST_POINT

    @cached_property
    def leader(self) -> Fit:
        return self.posterior.leader() if self.is_found else self.posterior.rival()

    @property
    def is_dimensionless(self) -> bool:
        return self.posterior.share(lambda h: h.amplitudes[0] == "none") > 0.5

    @property
    def is_first_order(self) -> bool:
        return self.posterior.share(lambda h: h.kind == "first order") > priors.EFFECTIVE

    @property
    def is_shifting(self) -> bool:
        return self.posterior.share(lambda h: h.kind == "slow shift") > 0.5

    @cached_property
    def smooths(self) -> list[Smooth]:
        return near_the_transition(self.by_size, self.posterior.table, self.leader)

    @cached_property
    def sizes(self) -> list[SizeEstimate]:
        rng = np.random.default_rng(self.guidance.seed)
        return landmarks(self.smooths, self.is_dimensionless, rng)

    def scaling(self) -> Scaling:
        posterior = self.posterior
        result = Scaling(hypotheses=posterior.probabilities(), warnings=self._disagreements())
        held = {k: v for k, v in self.guidance.fixed.items() if v or k != "kappa"}
        if held and not self.is_found:
            # What is ruled out may be only the held value.
            listed = ", ".join(f"{name} = {value:g}" for name, value in held.items())
            result.warnings = [f"Nothing fits with {listed} held. Leaving it free would help."]
            return result
        if not self.is_found:
            result.conclusion = "none" if posterior.is_denied else "inconclusive"
            result.warnings.insert(0, self._rivalry(posterior.is_denied))
            return result
        doubts = self._doubts() or self._contradictions(held)
        exponents, remarks = self._exponents()
        transition = Transition(
            status="candidate" if doubts else "confirmed",
            critical_point=self.point(),
            exponents={} if doubts else exponents,
            sizes=self.sizes,
        )
        result.warnings = [*(doubts or remarks), *result.warnings]
        result.transitions, result.conclusion = [transition], "found"
        result.quality = figures.quality(posterior, self.leader)
        if self.leader.hypothesis.kind != "bkt":
            result.evidence = figures.collapse(posterior.table, self.leader)
        return result

    def point(self) -> Estimate:
        held = self.guidance.fixed.get("critical_point")
        return self.posterior.point() if held is None else Estimate(value=held, error=0)

    def _doubts(self) -> list[str]:
        """Why the transition is only a candidate."""
        posterior, sizes = self.posterior, self.posterior.table.sizes
        if len(sizes) < priors.FEWEST_SIZES:
            return [FEW_SIZES]
        if posterior.ln_odds(lambda h: h.kind != "bkt") < priors.CONFIRMED:
            is_bkt = posterior.ln_odds() > -posterior.ln_odds(lambda h: h.kind == "bkt")
            return [_BKT if is_bkt else self._rivalry(denied=False)]
        if np.count_nonzero(self.leader.wild) > priors.MOST_WILD * 0.9 * len(self.leader.wild):
            return ["Too many rows disagree with the rest to confirm it."]
        # A crossover shows first at the largest size, and two sizes prove nothing.
        needed = sizes if len(sizes) == priors.FEWEST_SIZES else sizes[-1:]
        if posterior.share(lambda h: h.odd in needed) > 0.5:
            return ["The sizes that agree with each other are too few or too small to confirm it."]
        return []

    def _contradictions(self, held: Mapping[str, float]) -> list[str]:
        """Corrections to scaling can make up for a wrong held value, and bias all the rest."""
        if not held:
            return []
        fixed = {k: v for k, v in self.guidance.fixed.items() if k not in held}
        free = Verdict(self.curves, replace(self.guidance, fixed=fixed), self.by_size)
        if not free.is_found:
            return []
        found = {"critical_point": free.point(), **free._exponents()[0]}
        return [
            f"Left free, {name} comes to {found[name]}, which rules out the held {value:g}."
            for name, value in held.items()
            if name in found and abs(found[name].value - value) > _RULED_OUT * found[name].error
        ]

    def _exponents(self) -> tuple[dict[str, Estimate], list[str]]:
        posterior = self.posterior
        if self.is_first_order:
            return {}, [_FIRST_ORDER]
        if self.is_shifting:
            return {}, ["The curves shift more slowly than they narrow, so they have no one ν."]
        exponents = determined(nu=posterior.nu(_has_exponents))
        if "nu" in self.guidance.fixed:
            exponents["nu"] = Estimate(value=self.guidance.fixed["nu"], error=0)
        if self.is_dimensionless:
            return exponents, []
        kappa = posterior.average("kappa", _has_exponents)
        has_background = posterior.share(lambda h: h.amplitudes[0] == "background")
        if has_background > priors.EFFECTIVE and abs(kappa.value) < 3 * kappa.error:
            return exponents, [_LOGARITHM]
        return exponents | {"kappa": kappa}, []

    def _rivalry(self, denied: bool) -> str:
        rival, table = self.posterior.rival(), self.posterior.table
        if rival.hypothesis.kind in TRANSITIONS:
            point = rival.estimate("point")[0]
            end, way = (table.ends[0], "below") if point < 0.5 else (table.ends[1], "above")
            what = f"a transition {way} {self.curves.control_name} = {end:.5g}, outside the range"
            remedy = f"Extending the range {way} that"
            if 0.2 < point < 0.8:
                what, remedy = "a change that hardly sharpens with size", "A wider spread of sizes"
        else:
            what, remedy = _RIVALS[rival.hypothesis.kind]
        if denied:
            return f"The curves are best explained by {what}."
        return f"The curves may also be explained by {what}. {remedy} would help."

    def _disagreements(self) -> list[str]:
        table, leader, warnings = self.posterior.table, self.leader, []
        if (odd := leader.hypothesis.odd) is not None:
            warnings.append(f"Size {odd:g} disagrees with the others, and was given little weight.")
        curves = zip(table.curves[: len(table.sizes)], table.by_curve(leader.wild), strict=False)
        wild = [(curve.size, at) for curve, own in curves for at in curve.control[own > 0]]
        if wild:
            where = name_rows([self._nearest_row(*row) for row in wild], self.curves.control_name)
            warnings.append(f"These rows disagree with the rest, and were set aside: {where}.")
        if spare := [f"{c.size:g}" for c in self.by_size if c.size not in table.sizes]:
            warnings.append(f"The fit takes {MOST_SIZES} sizes; it left out {name_some(spare)}.")
        return warnings

    def _nearest_row(self, size: float, control: float) -> tuple[float, float]:
        (curve,) = (each for each in self.by_size if each.size == size)
        return size, curve.control[np.abs(curve.control - control).argmin()]


def _has_exponents(hypothesis: Hypothesis) -> bool:
    return hypothesis.kind in ("power law", "first order")


def _amplitudes(kappa: float | None) -> tuple[str, ...]:
    return ("none", "power", "background") if kappa is None else ("power" if kappa else "none",)


def _parameters(table: Table, given: Mapping[str, float]) -> dict[str, float]:
    """The user's values under the likelihood's names, and in its units."""
    found = {name: value for name, value in given.items() if name == "kappa"}
    if "critical_point" in given:
        found["point"] = float(table.scaled(given["critical_point"]))
    if "nu" in given:
        found["ln_y"] = -np.log(given["nu"])
    return found
