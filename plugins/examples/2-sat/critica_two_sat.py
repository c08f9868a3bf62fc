"""The satisfiability of random formulas on N variables, with two literals a clause."""

from typing import ClassVar

import numpy as np

import critica


class TwoSat(critica.IndependentModel):
    """A formula is satisfiable unless some literal and its negation imply each other."""

    name: ClassVar[str] = "2-sat"
    control_name: ClassVar[str] = "clauses per variable"

    def suggested_sizes(self) -> tuple[int, ...]:
        return (64, 256, 1024, 4096, 16384)

    def suggested_range(self) -> tuple[float, float]:
        return (0.1, 4.0)

    def draw(self, size: int, control: float, rng: np.random.Generator) -> dict[str, float]:
        # Imported here, so that listing the plugins stays quick.
        from scipy.sparse import csgraph, csr_array

        if size < 2 or control < 0:
            raise critica.InputError("2-sat needs 2 or more variables, and 0 or more clauses")
        # The count is rounded at random, so that the curve is smooth in the control.
        clauses = int(control * size + rng.random())
        first = rng.integers(size, size=clauses)
        second = (first + rng.integers(1, size, size=clauses)) % size
        # Literal 2v is the variable v, and 2v + 1 its negation. (a or b) means ¬a → b and ¬b → a.
        literals = 2 * np.array([first, second]) + rng.integers(2, size=(2, clauses))
        arrows = (literals ^ 1).ravel(), literals[::-1].ravel()
        implications = csr_array((np.ones(2 * clauses), arrows), shape=(2 * size, 2 * size))
        _, component = csgraph.connected_components(implications, connection="strong")
        return {"satisfiable": float((component[::2] != component[1::2]).all())}


@critica.hookimpl
def critica_models() -> list[type[critica.Model]]:
    return [TwoSat]
