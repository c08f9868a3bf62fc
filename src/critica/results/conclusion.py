"""What `run` and `scale` conclude: a transition, none, or that the data cannot say."""

from typing import Literal, Self

from pydantic import model_validator

from critica.results.base import Result
from critica.results.transition import Transition

Conclusion = Literal["found", "none", "inconclusive"]


class Concluded(Result):
    """``conclusion`` is "none" only if the data rule out a transition in what was ``examined``."""

    conclusion: Conclusion = "inconclusive"
    examined: list[str] = []
    transitions: list[Transition] = []
    control_name: str = "control"

    @model_validator(mode="after")
    def _found_if_there_are_transitions(self) -> Self:
        if self.transitions:
            self.conclusion = "found"
        return self

    def answers(self, span: tuple[float, float] | None) -> list[str]:
        """A sentence for each transition, or one for the range ``span`` that shows none."""
        if self.transitions:
            return [transition.describe(self.control_name) for transition in self.transitions]
        where = f" for {self.control_name} from {span[0]:.5g} to {span[1]:.5g}" if span else ""
        what = f" in {' or '.join(self.examined)}" if self.examined else ""
        if self.conclusion == "none":
            return [
                f"No transition{what}{where}. Order that this does not show, such as glassy or "
                "topological order, is not ruled out."
            ]
        return [f"Inconclusive: the data neither show a transition{what} nor rule one out{where}."]
