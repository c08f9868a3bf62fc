"""A model draws samples for a size and some control values."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np

from critica.contracts.arrays import Array
from critica.contracts.interrupt import check_interrupt
from critica.contracts.layout import Layout
from critica.contracts.plugin import Plugin
from critica.errors import InputError
from critica.results import Diagnostics


@dataclass(frozen=True, kw_only=True)
class Request:
    """One task's worth of sampling: ``draws`` samples from each chain at each control value.

    A chain's samples may be correlated, across the control values of one request too.
    ``sweeps``, ``warmup`` and ``algorithm`` are obeyed exactly; None leaves them to the model.
    ``resume`` is the `Draws.state` of the previous block, when a long chain comes in blocks.
    ``patience`` is the `Draws.cost` after which a model may give up a control value whose chains
    have not reached equilibrium, with `SamplingError`; None leaves that to the model.
    """

    size: int
    controls: tuple[float, ...]
    chains: int
    draws: int
    seed: int
    first_chain: int = 0
    sweeps: int | None = None
    warmup: int | None = None
    algorithm: str | None = None
    resume: Any = None
    patience: float | None = None

    def chain_seed(self, chain: int) -> np.random.SeedSequence:
        """The seed of one chain, ``0 <= chain < chains``, unlike that of any other."""
        controls = np.array(self.controls, "<f8").view("<u4").tolist()
        key = (self.size, self.first_chain + chain, *controls)
        return np.random.SeedSequence(self.seed, spawn_key=key)


@dataclass(frozen=True, kw_only=True)
class Draws:
    """The answer to a `Request`. Every array starts with the axes (control, chain, draw).

    ``diagnostics`` has one entry per control value, or none for independent draws.
    ``state`` continues the chains; it must pickle, and resuming must leave it unchanged.
    ``cost`` is the work in nominal CPU seconds. It is counted, never timed, so that the
    choices which rest on it repeat exactly.
    """

    configuration: Array | None = None
    observables: Mapping[str, Array] = field(default_factory=dict)
    diagnostics: tuple[Diagnostics, ...] = ()
    state: Any = None
    cost: float | None = None


class Model(Plugin):
    """A source of samples. For independent draws, subclass `IndependentModel` instead."""

    control_name: ClassVar[str] = "temperature"

    @abstractmethod
    def suggested_sizes(self) -> tuple[int, ...]:
        """Sizes in rising order. `run` starts with the first four and adds others as needed."""

    @abstractmethod
    def suggested_range(self) -> tuple[float, float]:
        """A wide range of the control to scan, not derived from a known critical point."""

    @abstractmethod
    def sample(self, request: Request) -> Draws:
        """Draw the samples, as a function of the request alone."""

    def layout(self, size: int) -> Layout | None:
        """The form of one configuration; None if the model has observables only."""
        return None

    def check(self, request: Request) -> None:
        """Raise `InputError` at once for a size, control value or option that cannot be served."""

    def split(self, request: Request) -> list[Request]:
        """Cut a request into independent tasks. The default is one per control value."""
        return [replace(request, controls=(control,)) for control in request.controls]

    def is_exact(self) -> bool:
        """Whether the observables are exact values, so that one draw says everything."""
        return False

    def is_bound(self) -> bool:
        """Whether the observables only bound the true ones from above."""
        return False

    def exact_critical_point(self) -> float | None:
        """The known answer, for reports and tests. No analysis step sees it."""
        return None


class IndependentModel(Model):
    """A model whose samples are independent: it only has to draw one."""

    @abstractmethod
    def draw(self, size: int, control: float, rng: np.random.Generator) -> Mapping[str, Any]:
        """Return one sample's observables by name, and its ``configuration`` if it has one."""

    def draw_cost(self, size: int) -> float:
        """The nominal CPU seconds of one draw, by which `run` shares out its time."""
        return 2e-4 + 2e-7 * size

    def check(self, request: Request) -> None:
        for option in ("sweeps", "warmup", "algorithm"):
            if getattr(request, option) is not None:
                raise InputError(f"{self.name} draws independent samples; leave out --{option}")

    def sample(self, request: Request) -> Draws:
        start = request.resume or 0
        generators = [
            np.random.default_rng([*request.chain_seed(chain).generate_state(4), start])
            for chain in range(request.chains)
        ]
        samples = []
        for control in request.controls:
            for rng in generators:
                for _ in range(request.draws):
                    check_interrupt()
                    samples.append(self.draw(request.size, control, rng))
        axes = (len(request.controls), request.chains, request.draws)
        columns = {
            name: np.reshape([sample[name] for sample in samples], axes + np.shape(first))
            for name, first in samples[0].items()
        }
        configuration = columns.pop("configuration", None)
        return Draws(
            configuration=configuration,
            observables=columns,
            state=start + request.draws,
            cost=len(samples) * self.draw_cost(request.size),
        )
