"""The result of a finite-size scaling analysis."""

from critica.results.base import Result
from critica.results.transition import Transition


class Scaling(Result):
    """``transitions`` is sorted by critical point, and empty when the curves show none."""

    transitions: list[Transition] = []
    estimator: str = ""
    control_name: str = "control"

    def describe(self) -> str:
        found = [transition.describe(self.control_name) for transition in self.transitions]
        return "\n".join(found) or "No transition was found."
