"""Which arrays of a file are configurations, and what labels them."""

import fnmatch
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from critica.ensemble.readers import names
from critica.ensemble.readers.fields import Field, field_of
from critica.ensemble.readers.options import Options
from critica.ensemble.readers.paths import natural
from critica.errors import InputError

_BARE_NUMBER = re.compile(names.NUMBER)


@dataclass
class Labelled:
    """An array of configurations. ``controls`` holds every candidate for the control, by name."""

    array: Field
    sizes: dict[str, int] = field(default_factory=dict)
    controls: dict[str, Field] = field(default_factory=dict)
    settled: bool = False
    chain: Field | None = None
    notes: list[str] = field(default_factory=list)

    def add(self, labels: dict[str, float]) -> None:
        for name, value in labels.items():
            if name in ("L", "N"):
                self.sizes[name] = int(value)
            else:
                self.controls[name] = field_of((name,), np.array(value))


def label(fields: list[Field], outer: dict[str, float], options: Options) -> Iterator[Labelled]:
    """Nearer labels override farther ones: the path's, then each group's, then the array's own."""
    groups: dict[tuple[str, ...], list[Field]] = defaultdict(list)
    for one in fields:
        if _is_label(one, options):
            groups[one.key[:-1]].append(one)
    arrays = _configurations([one for one in fields if not _is_label(one, options)], options)
    decimal_keys = any("." in part for one in arrays for part in _bare_numbers(one))
    members: dict[tuple[str, ...], int] = defaultdict(int)
    for array in arrays:
        members[array.key[:-1]] += 1
    for array in arrays:
        found = Labelled(array)
        found.add(outer)
        if decimal_keys and (bare := _bare_numbers(array)):
            decimals = [part for part in bare if "." in part]
            found.add({"control": names.to_number((decimals or bare)[-1])})
        for depth in range(len(array.key) + 1):
            found.add(names.labels_in(array.key[depth - 1]) if depth else {})
            for beside in _beside(groups, array.key[:depth]):
                _attach(found, _entry(beside, array, members[array.key[:-1]]), options)
        yield found


def _beside(groups: dict[tuple[str, ...], list[Field]], key: tuple[str, ...]) -> list[Field]:
    """The labels of a group, and those that it keeps in a group of settings."""
    inner = ("params", "parameters", "meta", "metadata", "settings", "attrs", "info")
    return [
        one for group in (*((*key, name) for name in inner), key) for one in groups.get(group, ())
    ]


def _bare_numbers(array: Field) -> list[str]:
    return [part for part in array.key if _BARE_NUMBER.fullmatch(part)]


def _is_asked_for(one: Field, options: Options) -> bool:
    return one.is_control or (options.control_column in (one.name, one.label) and bool(one.key))


def _is_label(one: Field, options: Options) -> bool:
    if _is_asked_for(one, options):
        return True
    named = names.control_named(one.name) or names.size_named(one.name) or one.name == "chain"
    if options.key is not None and fnmatch.fnmatchcase(one.label, options.key):
        return False
    # A large array called "field" or "density" is the configurations themselves.
    return bool(named) and (one.rank < 2 or named in ("temperature", "beta", "control"))


def _configurations(fields: list[Field], options: Options) -> list[Field]:
    def listed(choices: list[Field]) -> str:
        return ", ".join(list(dict.fromkeys(one.label for one in choices))[:8]) or "none"

    arrays = [one for one in fields if one.rank and 0 not in one.shape]
    if options.key is not None:
        chosen = [
            a for a in arrays if a.name == options.key or fnmatch.fnmatchcase(a.label, options.key)
        ]
        if not chosen:
            raise InputError(f"no array is called {options.key!r}; there are: {listed(arrays)}")
        return chosen
    if any(one.lines is not None for one in fields):
        arrays = [one for one in arrays if not one.key]
    named = [one for one in arrays if names.holds_configurations(one.name)]
    arrays = (
        [a for a in named if a.rank > 1] or [a for a in arrays if a.rank > 1] or named or arrays
    )
    if not arrays:
        raise InputError(f"it holds no configurations (other arrays: {listed(fields)})")
    if len({names.family(one.label) for one in arrays}) > 1:
        raise InputError(f"choose the configurations with --key, from: {listed(arrays)}")
    return sorted(arrays, key=lambda one: natural(one.label))


def _entry(beside: Field, array: Field, members: int) -> Field:
    """Where a list holds one array per control value, the value that goes with this array."""
    position = re.fullmatch(r"\[(\d+)\]", array.key[-1]) if array.key else None
    if position and beside.rank == 1 and max(beside.shape) == members:
        return field_of(beside.key, np.array(beside.whole().ravel()[int(position[1])]))
    return beside


def _attach(found: Labelled, beside: Field, options: Options) -> None:
    if beside.is_control:
        found.controls, found.settled = (
            {names.control_named(beside.name) or "control": beside},
            True,
        )
    elif _is_asked_for(beside, options):
        found.controls[names.control_named(beside.name) or str(options.control_column)] = beside
    elif size := names.size_named(beside.name):
        values = np.unique(beside.whole())
        if len(values) == 1 and values[0] >= 1:
            found.sizes[size] = int(values[0])
    elif control := names.control_named(beside.name):
        if not found.settled:
            found.controls[control] = beside
    else:
        found.chain = beside
