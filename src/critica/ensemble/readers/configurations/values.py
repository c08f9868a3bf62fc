"""What the numbers at the sites are: states, angles or real values."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from critica.contracts import Array, Layout
from critica.ensemble.readers.options import listed
from critica.errors import InputError

VALUES = ("states", "real", "angles")
MAX_STATES = 255


def narrowed(block: Array) -> Array:
    """The block in one byte a site where that loses nothing, and else in single precision."""
    if block.dtype.itemsize == 1:
        return block.view(np.uint8) if block.dtype == bool else block
    with np.errstate(invalid="ignore", over="ignore"):
        small = block.astype(np.int8)
        if np.array_equal(small, block):
            return small
        return block.astype(np.float32 if block.dtype.kind == "f" else np.int64)


@dataclass
class Census:
    """The values met so far, until there are too many for states."""

    counts: Counter[float] = field(default_factory=Counter)
    first_seen: dict[float, str] = field(default_factory=dict)
    by_source: dict[str, set[float]] = field(default_factory=dict)
    continuous_in: str | None = None
    low: float = np.inf
    high: float = -np.inf

    def add(self, block: Array, source: str, place: Callable[[int], str]) -> set[float]:
        """Count a narrowed block; ``place`` names the place of a position in it."""
        low, high = float(block.min()), float(block.max())
        self.low, self.high = min(self.low, low), max(self.high, high)
        flat = block.ravel()
        counts = _count(flat, low, high)
        if len(counts) > MAX_STATES + 1:
            self.continuous_in = self.continuous_in or source
            return set()
        for value in counts.keys() - self.counts.keys() if len(self.counts) <= MAX_STATES else ():
            self.first_seen[value] = place(int(np.argmax(flat == value)))
        if len(self.counts) <= MAX_STATES:
            self.counts.update(counts)
            self.by_source.setdefault(source, set()).update(counts)
        return set(counts)

    def states(self, kind: str | None, groups: list[set[float]]) -> list[float] | None:
        """The value behind each state, rising; None for real values.

        ``groups`` holds the values met at each size and control value.
        """
        values = sorted(self.counts)
        many = self.continuous_in is not None or len(values) > MAX_STATES
        if kind == "states" and many:
            raise InputError(f"there are more than {MAX_STATES} distinct values; use --values real")
        if kind is not None:
            return values if kind == "states" else None
        whole = all(value.is_integer() for value in values)
        if (
            whole
            and not self.continuous_in
            and self.low == 0
            and self.high == 255
            and len(values) > 32
        ):
            raise InputError(
                "the values are bytes, 0 to 255; use --packed-bits if each holds eight sites, or"
                " else --values real"
            )
        if many or (not whole and 4 * len(values) > self.counts.total()):
            self._refuse_mixed_kinds()
            return None
        self._refuse_stray_value()
        self._refuse_mixed_conventions(groups)
        return values

    def is_angular(self, kind: str | None) -> bool:
        """Real values are angles if they fill one turn, from 0 or from −π, and never leave it."""
        if kind is not None:
            return kind == "angles"
        margin = 1e-3
        return any(
            start - margin <= self.low < start + 0.3
            and start + 2 * np.pi - 0.3 < self.high <= start + 2 * np.pi + margin
            for start in (0.0, -np.pi)
        )

    def _refuse_mixed_kinds(self) -> None:
        discrete = [
            source
            for source, values in self.by_source.items()
            if 1 < len(values) <= 16 and all(value.is_integer() for value in values)
        ]
        odd = self.continuous_in or max(self.by_source, key=lambda s: len(self.by_source[s]))
        if discrete and odd not in discrete:
            raise InputError(
                f"{odd} holds real values, but {discrete[0]} holds a few states; leave one out,"
                " or use --values real"
            )

    def _refuse_stray_value(self) -> None:
        common = self.counts.most_common()
        rare = [value for value, count in common if count <= 3]
        usual = [value for value, count in common if count >= 200]
        if rare and len(usual) > 1 and len(rare) + len(usual) == len(common):
            raise InputError(
                f"{self.first_seen[rare[-1]]}: the value {rare[-1]:g} is all but alone among"
                f" {listed(sorted(usual))}; mend it, or use --values states to keep it"
            )

    def _refuse_mixed_conventions(self, groups: list[set[float]]) -> None:
        """Somewhere every state occurs, unless files call the states by different numbers."""
        everything = set(self.counts)
        sets = sorted(self.by_source.items(), key=lambda item: -len(item[1]))
        if everything in groups or everything == sets[0][1]:
            return
        source, values = sets[0]
        other, others = next(item for item in sets if not item[1] <= values)
        if len(values) > 1:
            raise InputError(
                f"{source} holds {listed(sorted(values))}, but {other} holds"
                f" {listed(sorted(others))}; use one convention, or --values states if all"
                f" {len(everything)} are different states"
            )


def _count(flat: Array, low: float, high: float) -> dict[float, int]:
    if flat.dtype.itemsize == 1 and high - low < 16:
        counts = {v: int(np.count_nonzero(flat == v)) for v in range(int(low), int(high) + 1)}
        return {float(value): count for value, count in counts.items() if count}
    # A glance settles real values without sorting them all.
    glance = np.unique(flat[:4096])
    values, tallies = np.unique(flat[:4096] if len(glance) > 1024 else flat, return_counts=True)
    return dict(zip(values[:1024].astype(float).tolist(), tallies[:1024].tolist(), strict=True))


def encoded(block: Array, states: list[float] | None, layout: Layout) -> Array:
    """The block as the store keeps it."""
    if states is None:
        return block.astype(layout.dtype)
    if block.dtype.itemsize > 1:
        return np.searchsorted(states, block).astype(np.uint8)
    byte_values = np.arange(256, dtype=np.uint8).view(block.dtype)
    table = np.searchsorted(states, byte_values).astype(np.uint8).tobytes()
    return np.frombuffer(block.tobytes().translate(table), np.uint8).reshape(block.shape)
