"""The perceptron as a model: the control is the load α = p/N, and the size is N."""

from collections.abc import Callable
from dataclasses import replace
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from critica import Draws, Floats, InputError, Model, Request

MOST_INPUTS = {"binary": 40, "continuous": 2000, "formula": 10**9}
_TASK_SECONDS = 0.5


class Perceptron(Model):
    """The storage problem of a perceptron with N inputs and αN Gaussian patterns."""

    control_name: ClassVar[str] = "alpha"

    weights: Literal["continuous", "binary"] = Field("continuous", description="Real, or ±1.")
    method: Literal["sampled", "exact", "asymptotic", "bound"] = Field(
        "sampled", description="Test real patterns, or use a formula for the storable fraction."
    )
    threshold: bool = Field(False, description="Add a threshold; the VC dimension is then N + 1.")
    vc_ratio: float = Field(
        1.0, gt=0, le=1000, description="For method=bound: the VC dimension per input."
    )

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        if self.weights == "binary" and (self.method != "sampled" or self.threshold):
            raise ValueError("binary weights take only method=sampled, and no threshold")
        if self.vc_ratio != 1 and self.method != "bound":
            raise ValueError("vc_ratio is for method=bound")
        return self

    def suggested_sizes(self) -> tuple[int, ...]:
        if self.weights == "binary":
            return (8, 12, 16, 20, 24, 28)
        if self.method == "sampled":
            return (16, 32, 64, 128, 256)
        return (25, 50, 100, 200, 400, 800, 1600)

    def suggested_range(self) -> tuple[float, float]:
        return (0.1, 2.5) if self.weights == "binary" else (0.25 * self.vc_ratio, 5 * self.vc_ratio)

    def exact_critical_point(self) -> float | None:
        return 0.833 if self.weights == "binary" else 2 * self.vc_ratio

    def is_exact(self) -> bool:
        return self.method != "sampled"

    def is_bound(self) -> bool:
        return self.method == "bound"

    def check(self, request: Request) -> None:
        kind = "formula" if self.is_exact() else self.weights
        if request.size > MOST_INPUTS[kind]:
            raise InputError(
                f"perceptron with weights={self.weights} and method={self.method} takes sizes up "
                f"to {MOST_INPUTS[kind]}, not {request.size}"
            )
        if min(request.controls) <= 0:
            raise InputError(f"the load alpha must be above zero, not {min(request.controls):g}")
        if (request.sweeps, request.warmup, request.algorithm) != (None, None, None):
            raise InputError(
                "perceptron runs no chains; leave out --sweeps, --warmup and --algorithm"
            )

    def split(self, request: Request) -> list[Request]:
        """One instance answers for every load, so tasks divide the chains and not the loads."""
        if self.is_exact():
            return [request]
        step = max(1, int(_TASK_SECONDS / (self._instance_cost(request.size) * request.draws)))
        return [
            replace(
                request,
                first_chain=request.first_chain + first,
                chains=min(step, request.chains - first),
            )
            for first in range(0, request.chains, step)
        ]

    def sample(self, request: Request) -> Draws:
        loads = np.array(request.controls)[:, None, None]
        shape = (len(loads), request.chains, request.draws)
        if self.is_exact():
            fractions = self._fractions(loads, request.size)
            return Draws(observables={k: np.broadcast_to(v, shape) for k, v in fractions.items()})
        start = request.resume or 0
        limits = np.empty(shape[1:])
        for chain in range(request.chains):
            key = request.chain_seed(chain).generate_state(4)
            for draw in range(request.draws):
                rng = np.random.default_rng([*key, start + draw])
                # Where αN is not whole, the last pattern is present with the odds of the fraction.
                limits[chain, draw] = self.capacity(request.size, rng) + rng.random()
        return Draws(
            observables={"storable": (np.round(loads * request.size, 9) <= limits).astype(float)},
            state=start + request.draws,
            cost=limits.size * self._instance_cost(request.size),
        )

    def capacity(self, size: int, rng: np.random.Generator) -> int:
        """Draw patterns until they cannot all be stored, and return how many could."""
        solve = self._solver()
        count = (1 if self.weights == "binary" else 2) * size + int(2.5 * np.sqrt(size)) + 4
        patterns = self._patterns(count, size, rng)
        while (stored := solve(patterns)) == len(patterns):
            patterns = np.vstack([patterns, self._patterns(size // 2 + 4, size, rng)])
        return stored

    def _solver(self) -> Callable[[Floats], int]:
        from critica_plugins.perceptron import binary, continuous

        return binary.capacity if self.weights == "binary" else continuous.capacity

    def _patterns(self, count: int, size: int, rng: np.random.Generator) -> Floats:
        """Inputs times their random labels, which leaves Gaussian inputs Gaussian."""
        patterns = rng.standard_normal((count, size))
        if self.threshold:
            return np.column_stack([patterns, rng.choice([-1.0, 1.0], count)])
        return patterns

    def _fractions(self, loads: Floats, size: int) -> dict[str, Floats]:
        from critica_plugins.perceptron.counting import asymptotic_fraction, storable_fraction

        dimension = self.vc_ratio * size + self.threshold
        asymptotic = asymptotic_fraction(loads, size, dimension / size)
        if self.method == "asymptotic":
            return {"storable": asymptotic}
        if self.method == "exact":
            return {"storable": storable_fraction(loads * size, dimension)}
        # The bound sums to the VC dimension, one term further than the exact count.
        bound = storable_fraction(loads * size, dimension + 1)
        return {"storable": bound, "storable_asymptotic": asymptotic}

    def _instance_cost(self, size: int) -> float:
        if self.weights == "binary":
            return 6e-5 + 9e-9 * 1.63**size
        return 6e-5 + 2e-8 * size**2 + 7e-10 * size**3
