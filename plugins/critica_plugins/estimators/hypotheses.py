"""The hypotheses. Each frees a few parameters of the one likelihood, and holds the others off."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from critica import Floats
from critica_plugins.estimators import priors
from critica_plugins.estimators.features import (
    BKT,
    GROWING,
    LOGARITHMIC,
    PARAMETERS,
    POWER,
    SHIFTING,
)

NAMES = tuple(PARAMETERS.names or ())
_NEVER = -40.0  # the logarithm of something that is off
# The values at which the parameters of other hypotheses have no effect.
_OFF = dict.fromkeys(priors.SPECIAL, 0.0) | {"form": POWER, "side": 1.0, "ln_xi": -_NEVER}
_OFF |= dict.fromkeys(("odd", "ln_odd", "ln_odd_noise"), _NEVER)

Prior = tuple[float, float]


def _freeing(*names: str) -> dict[str, Prior]:
    return {name: priors.PRIORS[name] for name in names}


def _holding(*names: str, **values: float) -> dict[str, Prior]:
    return {name: (value, 0) for name, value in (dict.fromkeys(names, 0.0) | values).items()}


_CHANGES = {
    "power law": {},
    "slow shift": _freeing("drift") | _holding(form=SHIFTING) | {"slowing": priors.SLOW_SHIFT},
    "first order": _freeing("creep") | priors.COEXISTENCE,
    "bkt": _freeing("ln_cutoff", "ln_reach", "ln_turn", "line")
    | _holding("fast_shift", "slowest", "stretch", form=BKT),
    "smooth": _freeing("extensive") | _holding(ln_xi=-10, ln_y=0.4),
    "rounded": _freeing("ln_xi", "extensive"),
    "growing length": _freeing("ln_steepening", "ln_rate", "line")
    | _holding(
        "shift", "fast_shift", "slowest", "stretch", "bend", "ln_core", "centre", form=GROWING
    ),
    "drifting": _freeing("drift", "slowing"),
}
# Close to a BKT point, and for sizes far below ξ, x is simply t ln²(L/L₀) on both sides.
_NEAR_BKT = _freeing("ln_cutoff") | _holding("ln_y", form=LOGARITHMIC)
TRANSITIONS = ("power law", "slow shift", "first order", "bkt")
_AMPLITUDES = {
    "none": _holding("kappa", "extensive", "gain", "line", "background"),
    "power": _holding("background"),
    "background": {"kappa": priors.HEAT_KAPPA, "ln_knee": priors.HEAT_KNEE},
}


@dataclass(frozen=True)
class Hypothesis:
    """``amplitudes`` says for each quantity how its height depends on size.

    ``held`` has the values that the user fixed. At first order y is near ``dimension``, and each
    κ is near a number of ``volumes`` times that. ``odd`` is a size that disagrees with the rest.
    Where ``signs`` gives a κ's sign, its prior is that of ln|κ|.
    ``side`` is 1 if ξ is finite above the point and −1 if below; 0 picks the two-sided BKT form.
    """

    kind: str
    amplitudes: tuple[str, ...]
    stated: bool
    middle_size: float
    held: Mapping[str, float] = field(default_factory=dict)
    side: int = 1
    dimension: int = 0
    volumes: tuple[int, ...] = ()
    signs: tuple[int, ...] = ()
    odd: float | None = None
    is_odd_smallest: bool = False

    @property
    def counts_sites(self) -> float:
        """The probability that the sizes are volumes and not lengths."""
        return 1 / (1 + (priors.LIKELY_VOLUME / self.middle_size) ** 2)

    @property
    def ln_odds(self) -> float:
        """Before the data are seen."""
        odds = priors.ODDS[self.kind][self.amplitudes[0] != "none"]
        odds = odds if self.side else priors.NEAR_BKT_ODDS
        odds += priors.BACKGROUND_ODDS * ("background" in self.amplitudes)
        odds += float(np.log(self.counts_sites)) * (self.dimension == 1)
        return odds + (self.odd is not None) * priors.ODD_SIZE_ODDS[self.is_odd_smallest]

    @cached_property
    def priors(self) -> Floats:
        """(mean or standard deviation, quantity, parameter). A held parameter's deviation is 0."""
        found = [self._priors_of(quantity) for quantity in range(len(self.amplitudes))]
        return np.array([[each[name] for name in NAMES] for each in found]).transpose(2, 0, 1)

    def _priors_of(self, quantity: int) -> dict[str, Prior]:
        changes = _CHANGES[self.kind] if self.side else _NEAR_BKT
        mean, deviation = priors.PRIORS["ln_y"]
        ln_y = {"ln_y": (mean + priors.LN_Y_PER_VOLUME * self.counts_sites, deviation)}
        found = priors.PRIORS | ln_y | _holding(**_OFF) | changes | _holding(side=self.side)
        found |= _AMPLITUDES[self.amplitudes[quantity]]
        if self.signs and self.signs[quantity]:
            found["kappa"] = priors.LN_KAPPA[self.signs[quantity]]
        if self.odd is not None:
            found |= _freeing("odd_shift", "ln_odd", "ln_odd_noise") | _holding(
                odd=np.log(self.odd)
            )
        if not self.stated:
            found["ln_scale"] = priors.UNSTATED_SCALE
        if d := self.dimension:
            found["ln_y"] = np.log(d), priors.FIRST_ORDER_SLACK["ln_y"]
            if self.amplitudes[quantity] != "none":
                found["kappa"] = self.volumes[quantity] * d, priors.FIRST_ORDER_SLACK["kappa"] * d
        # What the user knows of the point and ν is about a transition, and not about its rivals.
        applies = {"kappa": quantity == 0, "point": self.kind in TRANSITIONS}
        applies["ln_y"] = applies["point"] and self.kind != "bkt"
        return found | _holding(**{name: v for name, v in self.held.items() if applies[name]})
