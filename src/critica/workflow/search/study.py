"""Follows one segment from its preliminary boundaries to a verdict."""

from collections.abc import Iterator, Sequence

from critica.contracts import Classifier
from critica.errors import SamplingError
from critica.statistics.projection import new_order
from critica.workflow.progress import progress
from critica.workflow.search.brackets import Brackets
from critica.workflow.search.budget import Budget
from critica.workflow.search.goal import Goal
from critica.workflow.search.judging import FEWEST_SIZES, Verdict, judge
from critica.workflow.search.measured import Measured
from critica.workflow.search.order import NetworkFeatures, OrderParameter, SiteFeatures
from critica.workflow.search.spending import Spender
from critica.workflow.segment import Segment
from critica.workflow.sources.base import Source
from critica.workflow.sources.model import ModelSource

_FIRST_ROUND_SECONDS = 3.0
_GROWTH = 3.0
_ROUNDS_WITHOUT_A_TRANSITION = 2
_SIZES_WITHOUT_A_SIGN = 2
# ν is as uncertain as the slopes, and those about this many times more so than the crossing.
_EXPONENT_SLACK = 165
# The error of ν soon stops falling, so it may not claim the whole budget.
_SHARE_FOR_THE_EXPONENT = 0.72
_CLEAR_WIDTHS = 6
_SAMPLES_FOR_A_DENIAL = 500


class Study:
    """Brackets the transition, then tries each order parameter until one confirms it."""

    def __init__(
        self,
        source: Source,
        segment: Segment,
        classifier: Classifier,
        sizes: Sequence[int],
        goal: Goal,
        budget: Budget,
    ) -> None:
        self.source, self.segment, self.goal, self.budget = source, segment, goal, budget
        self.brackets = Brackets(source, segment, classifier)
        self.order: OrderParameter | None = None
        self._starting_sizes = sizes
        self.sizes, self.verdict = list(sizes), Verdict()
        self.examined = ["linear order"]

    def conclude(self, reference: int) -> None:
        for size in self._starting_sizes:
            self.brackets.narrow(size)
        for order in self._candidates(reference):
            # After a first order parameter, the samples in hand say if another is worth pursuing.
            sizes, verdict = self.sizes, self._judge(order, self.sizes) if self.order else None
            if verdict is None or (verdict.transition and self.source.can_sample):
                sizes, verdict = self._pursue(order)
            if self.order is None or _standing(verdict) > _standing(self.verdict):
                self.order, self.sizes, self.verdict = order, sizes, verdict
            if verdict.is_confirmed or (verdict.transition and order.recipe.breaks_symmetry):
                break
        if self.order is None:
            self.verdict = self._without_an_order(reference)
        elif self.verdict.transition:
            for each in self.measured():
                self.brackets.narrow(each.size, each.peak)

    def measured(self) -> list[Measured]:
        return [self.order.at(size) for size in self.sizes] if self.order else []

    def is_precise(self) -> bool:
        return self.verdict.is_confirmed and self._point_excess(self.verdict) <= 1

    def hidden_segment(self) -> Segment | None:
        """Two phases within the ordered one, where the reducer saw a single phase."""
        if self.order is None or not self.verdict.is_confirmed:
            return None
        size, side = self.sizes[-1], self.order.recipe.ordered
        point, width = self.order.at(size).peak
        outward = 1 if side else -1
        near = [point + outward * width * reach for reach in (_CLEAR_WIDTHS - 2, _CLEAR_WIDTHS)]
        end = self.segment.limits[side]
        if (end - near[1]) * outward < 2 * _CLEAR_WIDTHS * width:
            return None
        far = [end, end + (near[1] - end) / 4]
        inner = Segment(*sorted((min(ends), max(ends)) for ends in (near, far)))
        features = SiteFeatures(self.source, inner, size)
        outer = SiteFeatures(self.source, self.segment, size)
        disordered = outer.examples(size)[0][1 - side]
        is_new = new_order(features.examples(size)[0], side, features.most_components(), disordered)
        return inner if is_new else None

    def _candidates(self, reference: int) -> Iterator[OrderParameter]:
        """Linear where that is enough. The network's features are examined only if it is not."""
        linear = SiteFeatures(self.source, self.segment, reference).candidates_with(
            self._starting_sizes[0]
        )
        yield from linear
        # Where the sites show a broken symmetry, a second opinion would only shop for a verdict.
        if self.order and self.measured()[-1].shows_a_broken_symmetry:
            return
        self.examined.append("the network's features")
        if self.brackets.iterations[reference].estimate is not None:
            network = NetworkFeatures(self.source, self.segment, reference, self.brackets)
            # A shift that a linear map sees gains nothing from a network.
            yield from (o for o in network.candidates() if o.recipe.breaks_symmetry or not linear)

    def _without_an_order(self, reference: int) -> Verdict:
        """No order parameter was found. That is a denial only if one could have been."""
        samples = self.source.dataset(reference).sizes["sample"]
        text = f"At size {reference}, no order parameter tells the two ends of the range apart."
        if samples < _SAMPLES_FOR_A_DENIAL:
            return Verdict(warnings=[f"{text} More than its {samples} samples would help."])
        if self.brackets.iterations[reference].estimate is not None:
            return Verdict(warnings=[f"{text} The classifier does; more samples would help."])
        return Verdict("none", warnings=[text])

    def _pursue(self, order: OrderParameter) -> tuple[list[int], Verdict]:
        sizes = list(self._starting_sizes)
        if not isinstance(self.source, ModelSource):
            return sizes, self._judge(order, sizes)
        spender = Spender(self.source, order)
        spare = [] if self.goal.sizes else list(self.source.sizes[len(sizes) :])
        for size in sizes:
            low, high = self.brackets.bracket(size)
            spender.scout(size, (low + high) / 2, (high - low) / 3)
        verdict, idle, spent, wanted = self._judge(order, sizes), 0, 0.0, _FIRST_ROUND_SECONDS
        while seconds := self.budget.grant(wanted):
            limit = verdict.transition.critical_point.value if verdict.transition else None
            spent += seconds
            with self.budget.charging(seconds):
                self._add_sizes(spender, sizes, spare, limit, seconds)
                spender.spend(sizes, limit, seconds)
                verdict = self._judge(order, sizes)
            idle = 0 if verdict.transition else idle + 1
            if idle >= _ROUNDS_WITHOUT_A_TRANSITION or len(sizes) < FEWEST_SIZES:
                break
            wanted = self._still_wanted(verdict, spent)
        return sizes, verdict

    def _add_sizes(
        self,
        spender: Spender,
        sizes: list[int],
        spare: list[int],
        limit: float | None,
        seconds: float,
    ) -> None:
        """Move from ``spare`` to ``sizes`` those that a round of ``seconds`` can afford."""
        try:
            # With no sign of a transition, far larger sizes would only cost time and memory.
            most = len(sizes) + (_SIZES_WITHOUT_A_SIGN if limit is None else len(spare))
            while spare and len(sizes) < most and spender.affords(spare[0], sizes, seconds):
                spender.scout_next(spare[0], sizes, limit)
                sizes.append(spare.pop(0))
        except SamplingError:
            # Nobody asked for this size, so the others still give an answer.
            self.source.warnings.append(f"Size {spare[0]} did not equilibrate, and was left out.")
            spare.clear()

    def _still_wanted(self, verdict: Verdict, spent: float) -> float:
        """The seconds for the next round; 0 once the critical point and ν are sharp enough."""
        if verdict.transition is None or not verdict.is_confirmed:
            return _GROWTH * spent
        nu, budget = verdict.nu, self.budget
        nu_excess = nu.error / nu.value / (_EXPONENT_SLACK * self.goal.precision) if nu else 0
        # Errors fall as work^(−1/2); aim a little past each goal, in steps of bounded growth.
        for_point, for_nu = (
            spent * min(1.3 * excess**2 - 1, _GROWTH) if excess > 1 else 0.0
            for excess in (self._point_excess(verdict), nu_excess)
        )
        for_nu = min(for_nu, _SHARE_FOR_THE_EXPONENT * budget.seconds - budget.spent)
        return max(for_point, for_nu if for_nu > spent / 4 else 0.0)

    def _point_excess(self, verdict: Verdict) -> float:
        assert verdict.transition is not None
        point, (low, high) = verdict.transition.critical_point, self.segment.limits
        # A transition at zero, as in a field, has no scale but that of the range.
        return point.error / max(abs(point.value), (high - low) / 10) / self.goal.precision

    def _judge(self, order: OrderParameter, sizes: Sequence[int]) -> Verdict:
        with progress("Scaling the order parameter"):
            measured = [order.at(size) for size in sizes]
            return judge(measured, self.source.control_name, self.goal.estimator, self.source.seed)


def _standing(verdict: Verdict) -> int:
    """A denial holds only if every order parameter gives one."""
    return ("none", "inconclusive", "found").index(verdict.conclusion) + verdict.is_confirmed
