"""The result of a finite-size scaling analysis."""

from critica.results.base import Record
from critica.results.conclusion import Concluded
from critica.results.reading import Reading


class FitQuality(Record):
    """The fit of most weight among the ``fits`` that were averaged, and the data that it used."""

    chi_squared: float
    degrees_of_freedom: float
    p_value: float
    fits: int
    smallest_size: float
    window: tuple[float, float] | None = None

    def __str__(self) -> str:
        return (
            f"Averaged over {self.fits} fits; the leading one has χ² = {self.chi_squared:.1f} for "
            f"{self.degrees_of_freedom:.0f} degrees of freedom, from size {self.smallest_size:g}."
        )


class Trace(Record):
    """Points to draw, of one size or of none. ``residual`` is in error bars."""

    size: float | None = None
    x: list[float]
    y: list[float]
    error: list[float] = []
    residual: list[float] = []


class ScalingEvidence(Record):
    """The data behind the figures. What an estimator does not make stays empty."""

    curves: list[Trace] = []
    collapsed: list[Trace] = []
    scaling_function: Trace | None = None
    crossings: Trace | None = None


class Scaling(Concluded):
    """``transitions`` is sorted by critical point, and empty when the curves show none.

    ``hypotheses`` has the probability of each explanation that was tried. ``bounds`` names the
    quantities that are upper bounds rather than values. ``reading`` says what `scale` read.
    """

    estimator: str = ""
    observable: str = "value"
    range: tuple[float, float] | None = None
    hypotheses: dict[str, float] = {}
    quality: FitQuality | None = None
    bounds: list[str] = []
    reading: Reading | None = None
    evidence: ScalingEvidence = ScalingEvidence()

    def describe(self) -> str:
        read = [str(self.reading), *self.reading.notes] if self.reading else []
        return "\n".join([*self.answers(self.range), *self.remarks(), *read])

    def remarks(self) -> list[str]:
        """What is printed below the transitions."""
        bounds = [f"These are upper bounds: {', '.join(self.bounds)}."] if self.bounds else []
        return bounds + [str(self.quality)] * bool(self.quality and self.transitions)
