"""Learns an order parameter, linear or from the network, and measures it at every size."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property, partial
from typing import Literal

import numpy as np

from critica.contracts import Array, Floats, Integers, Layout, Learner
from critica.statistics.magnitude import magnitude, primary_count
from critica.statistics.projection import Phase, Projection, Recipe, is_lopsided, project, recipes
from critica.workflow.search.brackets import Brackets
from critica.workflow.search.examples import phase_examples, with_critical_examples
from critica.workflow.search.measured import Measured
from critica.workflow.segment import Segment
from critica.workflow.sources.base import Source
from critica.workflow.sources.selection import layout_at

_SPARE_COMPONENTS = 12
_MOST_NETWORK_COMPONENTS = 12
_FRESH_VALUES, _FRESH_SAMPLES = 16, 160
_CACHED_SITES = 2**17


class Features(ABC):
    """The quantities among which an order parameter is sought."""

    kind: Literal["linear", "network"]

    def __init__(self, source: Source, segment: Segment, reference: int) -> None:
        self.source, self.segment, self.reference = source, segment, reference

    @abstractmethod
    def examples(self, size: int) -> tuple[tuple[Phase, Phase], Integers]:
        """The features of the two phases, and the rows that may no longer be measured."""

    @abstractmethod
    def learn(self, size: int, recipe: Recipe) -> tuple[Projection, Integers]:
        """The projection at one size, and the rows that may no longer be measured."""

    @abstractmethod
    def projector(self, size: int, weights: Floats) -> Callable[[Array], Floats]:
        """A picklable function from configurations to their features times ``weights``."""

    @abstractmethod
    def most_components(self) -> int:
        """How many directions an order may have."""

    def candidates(self) -> list["OrderParameter"]:
        """The order parameters that the reference size shows, the most promising first."""
        found = recipes(self.examples(self.reference)[0], self.most_components())
        return [OrderParameter(self, recipe) for recipe in found]


class SiteFeatures(Features):
    """The encoded sites themselves. Each has its own weight, so renaming states changes nothing."""

    kind = "linear"

    def examples(self, size: int) -> tuple[tuple[Phase, Phase], Integers]:
        layout, where = layout_at(self.source, size), (self.segment, self.source, size)
        features = partial(_encoded, layout)
        phases, used = phase_examples(*where, features, layout.sites * layout.channels)
        if self.source.can_sample or not is_lopsided(phases):
            return phases, used
        phases, more = with_critical_examples(phases, *where, features)
        return phases, np.union1d(used, more)

    def candidates_with(self, smallest: int) -> list["OrderParameter"]:
        """Stored chains may be stuck in a few ordered states, but a small size's visit them all."""
        found = self.candidates()
        if self.source.can_sample or smallest == self.reference:
            return found
        if not is_lopsided(self.examples(self.reference)[0]):
            return found
        small = recipes(self.examples(smallest)[0], self.most_components())
        seen = found[0].recipe.components if found else 0
        if len(small) == 1 and small[0].breaks_symmetry and small[0].kept > seen:
            others = [each for each in found if not each.recipe.breaks_symmetry]
            return [OrderParameter(self, small[0]), *others]
        return found

    def learn(self, size: int, recipe: Recipe) -> tuple[Projection, Integers]:
        phases, used = self.examples(size)
        found = project(phases, recipe)
        per_site = np.float32(layout_at(self.source, size).sites ** -0.5)
        return Projection(found.weights * per_site, found.origin * per_site), used

    def projector(self, size: int, weights: Floats) -> Callable[[Array], Floats]:
        layout = layout_at(self.source, size)
        if not layout.states:
            return partial(_project, partial(_encoded, layout), weights)
        by_state = np.moveaxis(weights.reshape(layout.sites, layout.states, -1), 1, 0)
        return partial(
            _project_states,
            by_state[0].sum(axis=0),
            np.ascontiguousarray(by_state[1:] - by_state[0]),
        )

    def most_components(self) -> int:
        return layout_at(self.source, self.reference).channels + _SPARE_COMPONENTS


class NetworkFeatures(Features):
    """What the classifier learned. One network serves all the sizes that it accepts."""

    kind = "network"

    def __init__(self, source: Source, segment: Segment, reference: int, brackets: Brackets):
        super().__init__(source, segment, reference)
        self._brackets = brackets

    def examples(self, size: int) -> tuple[tuple[Phase, Phase], Integers]:
        sites = layout_at(self.source, size).sites
        phases, used = phase_examples(
            self.segment, self.source, size, self._learner(size).features, sites
        )
        return phases, np.union1d(used, self._brackets.seen_rows[size])

    def learn(self, size: int, recipe: Recipe) -> tuple[Projection, Integers]:
        teacher = self._teacher(size)
        phases, used = self.examples(teacher)
        if size == teacher and self.source.can_sample:
            # The network may have seen every sample so far, which leaves none to measure.
            fresh = np.linspace(*self.segment.limits, _FRESH_VALUES + 2)[1:-1]
            self.source.supply(size, fresh, _FRESH_SAMPLES)
        return project(phases, recipe, unmix=True), used if size == teacher else used[:0]

    def projector(self, size: int, weights: Floats) -> Callable[[Array], Floats]:
        return partial(_project, self._learner(self._teacher(size)).features, weights)

    def most_components(self) -> int:
        return _MOST_NETWORK_COMPONENTS

    def _teacher(self, size: int) -> int:
        shared = self._learner(self.reference).accepts(layout_at(self.source, size))
        return self.reference if shared else size

    def _learner(self, size: int) -> Learner:
        self._brackets.narrow(size)
        return self._brackets.learners[size]


class OrderParameter:
    """One learned order parameter m. It measures each sample once, and none that it was fit on."""

    def __init__(self, features: Features, recipe: Recipe) -> None:
        self.features, self.recipe = features, recipe
        self.projections: dict[int, Projection] = {}
        self._used: dict[int, Integers] = {}
        self._values: dict[int, Floats] = {}
        self._measured: dict[int, tuple[int, Measured]] = {}

    @cached_property
    def dimension(self) -> int:
        """The number of components of m. It is the same at all sizes, so that they compare.

        Stuck chains visit the states unevenly, so for a store the first size measured has a say.
        """
        sizes = [] if self.features.source.can_sample else list(self.projections)[:1]
        return max(primary_count(self._components(s)[1]) for s in (*sizes, self.features.reference))

    def learn(self, size: int) -> None:
        if size not in self.projections:
            self.projections[size], self._used[size] = self.features.learn(size, self.recipe)
            self._values[size] = np.empty((0, self.projections[size].origin.size), np.float32)

    def at(self, size: int) -> Measured:
        """|m| for every sample so far within the segment."""
        self.learn(size)
        source, dimension = self.features.source, self.dimension
        samples = source.dataset(size)
        if size not in self._measured or self._measured[size][0] != samples.sizes["sample"]:
            rows, components = self._components(size)
            components = self._recentred(size, samples["control"].values[rows], components)
            measured = Measured(
                size,
                layout_at(source, size).sites,
                samples["control"].values[rows],
                samples["chain"].values[rows],
                samples["draw"].values[rows],
                magnitude(components, dimension)
                if self.recipe.breaks_symmetry
                else components[:, 0].astype(float),
                components=dimension if self.recipe.breaks_symmetry else 0,
                seed=source.seed,
            )
            self._measured[size] = samples.sizes["sample"], measured
        return self._measured[size][1]

    def _recentred(self, size: int, control: Floats, components: Floats) -> Floats:
        """Sharpen the origin with every disordered sample: an error in it lowers Q at one size."""
        if not self.recipe.breaks_symmetry:
            return components
        segment = self.features.segment
        low, high = (segment.high, segment.low)[self.recipe.ordered]
        weight = 1.0 * ((low <= control) & (control <= high))
        if not self.features.source.can_sample and weight.any():
            # Stored chains may be short, so the nearer half of the gap helps too, as it is quiet.
            middle = sum(segment.boundaries) / 2
            group = np.unique(control, return_inverse=True)[1]
            square = (np.bincount(group, (components**2).sum(axis=1)) / np.bincount(group))[group]
            nearer = (control > middle) != bool(self.recipe.ordered)
            quiet = (square[weight > 0].mean() / square.clip(1e-30)).clip(max=1) ** 2
            weight = np.maximum(weight, nearer * quiet)
        examples = len(self._used[size]) / 2  # Their mean is the origin so far.
        return np.asarray(components - weight @ components / max(weight.sum() + examples, 1))

    def _components(self, size: int) -> tuple[Integers, Floats]:
        """The rows that may be measured, and the projection of each."""
        self.learn(size)
        source, projection = self.features.source, self.projections[size]
        control, (low, high) = source.dataset(size)["control"].values, self.features.segment.limits
        rows = np.setdiff1d(np.flatnonzero((low <= control) & (control <= high)), self._used[size])
        if (fresh := rows[len(self._values[size]) :]).size:
            found = source.measure(size, self.features.projector(size, projection.weights), fresh)
            self._values[size] = np.concatenate([self._values[size], found - projection.origin])
        return rows, self._values[size]


def _encoded(layout: Layout, configurations: Array) -> Floats:
    width = layout.sites * layout.channels
    return layout.encode(configurations).reshape(len(configurations), width)


def _project(features: Callable[[Array], Floats], weights: Floats, block: Array) -> Floats:
    return features(block) @ weights


def _project_states(all_zero: Floats, gains: Floats, block: Array) -> Floats:
    """The one-hot product, by state and a few rows at a time, so that it stays in cache."""
    flat = block.reshape(len(block), -1)
    projected = np.tile(all_zero, (len(flat), 1))
    step = max(8, _CACHED_SITES // flat.shape[1])
    for first in range(0, len(flat), step):
        rows = flat[first : first + step]
        for state, gain in enumerate(gains, start=1):
            projected[first : first + step] += (rows == state).astype(np.float32) @ gain
    return projected
