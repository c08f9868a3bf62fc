"""An estimator takes curves at several sizes to the critical point and the exponents."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field

from critica.contracts.arrays import Floats
from critica.contracts.plugin import Plugin
from critica.results import Scaling


@dataclass(frozen=True, kw_only=True)
class Curves:
    """One quantity at several sizes, a row per point, in any order.

    ``control`` is None for a table of pseudo-critical points, which are then the values.
    An unknown ``error`` is NaN. ``replicas``, (replica, row), holds bootstrap copies of
    ``value`` where samples exist; they carry the correlations between rows. ``companions``
    are other quantities from the same samples, with matching replicas, whose amplitudes grow or
    fall as a power of size. An estimator may fit them too.
    """

    size: Floats
    control: Floats | None
    value: Floats
    error: Floats
    replicas: Floats | None = None
    name: str = "value"
    control_name: str = "control"
    companions: tuple["Curves", ...] = ()


@dataclass(frozen=True, kw_only=True)
class Guidance:
    """What the user, or `run`, may say about a fit. None of it is needed.

    ``window`` selects rows. ``possible`` bounds where a critical point could lie, and ``diverges``
    says that at a transition the quantity's height would have to grow without limit. ``ln_odds``
    is evidence from beyond the curves, by the name of a hypothesis.
    """

    fixed: Mapping[str, float] = field(default_factory=dict)
    start: Mapping[str, float] = field(default_factory=dict)
    window: tuple[float, float] | None = None
    seed: int = 0
    possible: tuple[float, float] | None = None
    diverges: bool = False
    ln_odds: Mapping[str, float] = field(default_factory=dict)


class Estimator(Plugin):
    """A finite-size scaling analysis."""

    @abstractmethod
    def estimate(self, curves: Curves, guidance: Guidance) -> Scaling:
        """Return the transitions that the curves show, with errors that include systematics."""
