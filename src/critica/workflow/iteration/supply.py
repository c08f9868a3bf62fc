"""The samples that the iteration asks for, and the training set that it builds from them."""

from collections.abc import Iterator

import numpy as np

from critica.contracts import Array, Floats, Integers
from critica.errors import InputError
from critica.workflow.iteration.training_set import HIGH, LOW, Samples
from critica.workflow.sources.base import Source
from critica.workflow.sources.selection import layout_at, stratified_rows

# Less every sixth, which is held out, these make the paper's 1200 preliminary samples.
SAMPLES_PER_VALUE = 120
_VALUES_PER_MARGIN = 6
_FEWEST_SAMPLES_PER_VERDICT = 8
_FEWEST_SAMPLES_PER_MARGIN = 200
_MOST_BYTES_PER_VALUE = 2**24


class Supply:
    """Samples of one size: drawn on demand from a model, or the nearest stored ones."""

    def __init__(self, source: Source, size: int) -> None:
        self.source, self.size, self.layout = source, size, layout_at(source, size)
        each = self.layout.sites * self.layout.dtype.itemsize
        self.count = int(np.clip(_MOST_BYTES_PER_VALUE // each, 16, SAMPLES_PER_VALUE))
        self._drawn: dict[float, Samples] = {}

    def nearest(
        self, control: float, between: tuple[float, float], then: float | None = None
    ) -> Samples | None:
        """The samples at ``control``, or None if nothing lies strictly ``between``.

        ``then`` will probably be wanted next; a model draws both side by side.
        """
        if self.source.can_sample:
            if control not in self._drawn:
                self._draw([control] if then is None else [control, then])
            return self._drawn[control]
        stored, counts = self._stored()
        inside = np.flatnonzero((min(between) < stored) & (stored < max(between)))
        if not inside.size:
            return None
        inside = inside[np.argsort(np.abs(stored[inside] - control), kind="stable")]
        needed = np.searchsorted(counts[inside].cumsum(), _FEWEST_SAMPLES_PER_VERDICT) + 1
        return Samples(float(stored[inside[0]]), self._read(stored[inside[:needed]], self.count))

    def halving(
        self, at_T_m: Samples, boundary: float, opposite: float, closest: float
    ) -> Iterator[Samples]:
        """The samples at T_mm = (boundary + T_m)/2, then at (boundary + T_mm)/2, and so on."""
        samples = at_T_m
        while abs(samples.control - boundary) > closest:
            T_mm = (boundary + samples.control) / 2
            next_T_m = (T_mm + opposite) / 2
            nearer = self.nearest(T_mm, (boundary, samples.control), then=next_T_m)
            if nearer is None:
                # An ensemble may store nothing between; then T_m itself is the nearest value.
                if samples is at_T_m:
                    yield at_T_m
                return
            yield (samples := nearer)

    def margins(
        self, boundaries: tuple[float, float], reach: float, limits: tuple[float, float]
    ) -> list[list[Samples]]:
        """The preliminary samples of each phase, from the far end in to its boundary."""
        low, high = boundaries
        ends = max(low - reach, min(limits[0], low)), min(high + reach, max(limits[1], high))
        if not self.source.can_sample:
            return [
                self._stored_margin(*side)
                for side in zip((-1, 1), boundaries, ends, limits, strict=True)
            ]
        grids = [
            list(dict.fromkeys(np.linspace(end, boundary, _VALUES_PER_MARGIN).tolist()))
            for end, boundary in zip(ends, boundaries, strict=True)
        ]
        self._draw([*grids[LOW], *grids[HIGH], (low + high) / 2])
        return [[self._drawn[control] for control in grid] for grid in grids]

    def _stored_margin(
        self, outward: int, boundary: float, end: float, limit: float
    ) -> list[Samples]:
        stored, counts = (each[::outward] for each in self._stored())
        depth = (stored - boundary) * outward
        # A typed 0.3 must find a computed 0.30000000000000004.
        beyond = np.flatnonzero(depth >= -1e-9 * np.ptp(stored))
        if not beyond.size:
            raise InputError(
                f"no stored control value lies {'above' if outward > 0 else 'below'} the boundary "
                f"{boundary:g}; size {self.size} has {stored.min():g} to {stored.max():g}"
            )
        # A sparse ensemble is read further out, but never past the limit.
        too_few = counts[beyond].cumsum() - counts[beyond] < _FEWEST_SAMPLES_PER_MARGIN
        allowed = np.where(too_few, limit, end)
        values = stored[beyond[: max(1, np.sum((allowed - stored[beyond]) * outward >= 0))]]
        parts = np.array_split(values, min(len(values), _VALUES_PER_MARGIN))
        each = self.count * _VALUES_PER_MARGIN // len(parts)
        return [Samples(float(part[0]), self._read(part, each)) for part in reversed(parts)]

    def _draw(self, controls: list[float]) -> None:
        supplied = self.source.supply(self.size, controls, self.count)
        rows = stratified_rows(self.source, self.size, supplied, self.count)
        configurations = self.source.read(self.size, rows)
        values = self.source.dataset(self.size)["control"].values[rows]
        for control, value in zip(controls, supplied, strict=True):
            self._drawn[control] = Samples(control, configurations[values == value])

    def _stored(self) -> tuple[Floats, Integers]:
        return np.unique(self.source.dataset(self.size)["control"].values, return_counts=True)

    def _read(self, values: Floats, total: int) -> Array:
        rows = stratified_rows(self.source, self.size, values, total, total)
        return self.source.read(self.size, rows)
