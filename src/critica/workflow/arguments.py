"""Checks the arguments that several verbs share."""

import math
import operator
import secrets
from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np

from critica.errors import InputError

Interval: TypeAlias = tuple[float, float]


def choose_seed(seed: int | None) -> int:
    """The given seed, or a fresh one that JSON holds exactly."""
    return secrets.randbits(48) if seed is None else whole_number("seed", seed, least=0)


def whole_number(name: str, value: int, least: int = 1) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise InputError(f"{name} must be a whole number, not {value!r}") from None
    if number < least:
        raise InputError(f"{name} must be at least {least}, not {number}")
    return number


def distinct_sizes(sizes: int | Iterable[int]) -> tuple[int, ...]:
    listed = sizes if isinstance(sizes, Iterable) else [sizes]
    checked = sorted({whole_number("a size", size) for size in listed})
    if not checked:
        raise InputError("give at least one size")
    return tuple(checked)


def distinct_controls(controls: float | Iterable[float]) -> tuple[float, ...]:
    """Sorted, and cut to 14 digits so that a computed 0.30000000000000004 is the typed 0.3."""
    try:
        values = np.array(list(controls) if isinstance(controls, Iterable) else [controls], float)
    except (TypeError, ValueError):
        raise InputError(f"control values must be numbers, not {controls!r}") from None
    if not values.size or not np.isfinite(values).all():
        raise InputError("give at least one control value, and only finite ones")
    return tuple(sorted({float(f"{value:.14g}") + 0.0 for value in values.ravel()}))


def interval(name: str, ends: Sequence[float]) -> Interval:
    if len(ends) != 2 or not all(math.isfinite(end) for end in ends):
        raise InputError(f"{name} must be two finite numbers, LO:HI")
    low, high = map(float, ends)
    if low >= high:
        raise InputError(f"{name} must be LO:HI with LO below HI, not {low:g}:{high:g}")
    return low, high
