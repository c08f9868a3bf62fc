"""Which arrays of a file are configurations, and what labels them."""

import fnmatch
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from critica.contracts import Array, NamedArray
from critica.ensemble.readers import names
from critica.ensemble.readers.options import Options, listed
from critica.ensemble.readers.paths import natural
from critica.errors import InputError

Key = tuple[str, ...]


@dataclass
class Labelled:
    """An array of configurations, with the ``lines`` of its rows if it is text.

    ``controls`` holds every candidate for the control, of which the user may have ``chosen`` one.
    ``extras`` are all else that stands beside it: observables, settings, counters.
    ``is_sized`` says that the user gave the size. ``ends`` are the first and last columns of sites.
    """

    array: NamedArray
    sizes: dict[str, int] = field(default_factory=dict)
    controls: dict[str, NamedArray] = field(default_factory=dict)
    extras: dict[str, NamedArray] = field(default_factory=dict)
    chosen: str | None = None
    is_sized: bool = False
    lines: Array | None = None
    ends: tuple[int, int] = (0, -1)
    notes: list[str] = field(default_factory=list)

    def add(self, labels: dict[str, float], options: Options) -> None:
        for name, value in labels.items():
            self.attach(name, NamedArray.of(np.array(value)), options.part_of(name))

    def attach(self, name: str, beside: NamedArray, part: str | None = None) -> None:
        """``part`` is what the user says that it is."""
        is_numeric = beside.dtype.kind in "biuf"
        if part == "control":
            self.choose(names.control_named(name) or name, beside)
        elif (name := part or name) == "ignore":
            return
        elif is_numeric and (size := names.size_named(name)):
            values = np.unique(beside.whole())
            if len(values) == 1 and values[0] >= 1 and not self.is_sized:
                self.sizes[size] = int(values[0])
        elif is_numeric and (control := names.control_named(name)):
            if control != self.chosen:
                self.controls[control] = beside
        else:
            self.extras[name] = beside

    def choose(self, name: str, values: NamedArray) -> None:
        self.controls[name], self.chosen = values, name

    def offer(self, name: str, values: NamedArray) -> None:
        """Numbers with no name may be the control if they stay put, or if nothing else is."""
        flat = values.whole().ravel().astype(float)
        distinct, steps = len(np.unique(flat)), np.diff(flat)
        if distinct == 1 and flat[0] in self.sizes.values():
            return
        self.extras[name] = values
        repeats = 2 * distinct <= max(len(flat), 2)
        is_counter = flat[0] % 1 == 0 and np.all(steps == 1) and len(self.array.shape) == 2
        is_sweep = (np.all(steps > 0) or np.all(steps < 0)) and not is_counter
        stays = repeats and np.count_nonzero(steps) < distinct
        if not self.chosen and (stays or (not self.controls and (repeats or is_sweep))):
            self.controls[name] = values


def label(
    arrays: list[NamedArray], outer: dict[str, float], options: Options
) -> Iterator[Labelled]:
    """Nearer labels override farther ones: the path's, then each group's, then the array's own."""
    chosen = _configurations(arrays, options)
    groups: dict[Key, list[NamedArray]] = defaultdict(list)
    taken = set(map(id, chosen))
    for one in arrays:
        if one.key and id(one) not in taken:
            groups[_place(one)].append(one)
    members = Counter(array.key[:-1] for array in chosen)
    decimal_keys = any("." in part for one in chosen for part in _bare_numbers(one))
    for array in chosen:
        found = Labelled(array, lines=getattr(array, "lines", None))
        found.add(outer, options)
        if decimal_keys and (bare := _bare_numbers(array)):
            decimals = [part for part in bare if "." in part]
            found.add({"control": names.to_number((decimals or bare)[-1])}, options)
        for depth in range(len(array.key) + 1):
            if depth:
                part = array.key[depth - 1]
                found.add(names.settings_in(part) | names.labels_in(part), options)
            for inner in (*((name,) for name in names.INNER_GROUPS), ()):
                for beside in groups.get((*array.key[:depth], *inner), ()):
                    _attach(found, beside, members[array.key[:-1]], options)
        for beside in groups.get(_place(array), ()) if _place(array) != array.key[:-1] else ():
            found.attach(beside.name, beside, options.part_of(beside.name, beside.label))
        yield found


def _place(array: NamedArray) -> Key:
    """Its group. ``energies/[3]`` lies beside ``spins/[3]``."""
    if len(array.key) > 1 and array.key[-1][0] == "[" != array.key[-2][0]:
        return (*array.key[:-2], "", array.key[-1])
    return array.key[:-1]


def _attach(found: Labelled, beside: NamedArray, members: int, options: Options) -> None:
    array, name = found.array, beside.key[-1]
    part = options.part_of(name, beside.label, name.strip("[]"))
    position = re.fullmatch(r"\[(\d+)\]", array.key[-1]) if array.key else None
    # Where a list holds one array per control value, take what goes with this array.
    if position and [length for length in beside.shape if length > 1][:1] == [members]:
        beside = NamedArray.of(np.squeeze(beside.whole())[int(position[1]), ...])
    if name.startswith("["):
        name = f"item {name[1:-1]}"
        if part or beside.dtype.kind not in "biuf" or beside.rank > 1:
            found.attach(name, beside, part)
        else:
            found.offer(name, beside)
    elif members > 1 and not position and re.search(r"\d", name) and not part:
        # Beside spins_T2 and spins_T3, energy_T2 goes with the first alone.
        numbers = re.findall(names.NUMBER, array.key[-1])
        if re.findall(names.NUMBER, name) == numbers:
            found.attach(re.sub(rf"_?(?:(?<=_)[^\W\d_]+[=_]?)?{names.NUMBER}", "", name), beside)
        elif not beside.rank:
            found.attach(name, beside)
    else:
        found.attach(name, beside, part)


def _bare_numbers(array: NamedArray) -> list[str]:
    return [part for part in array.key if re.fullmatch(names.NUMBER, part)]


def _is_label(one: NamedArray, options: Options) -> bool:
    if options.key is not None and fnmatch.fnmatchcase(one.label, options.key):
        return False
    named = names.control_named(one.name) or names.size_named(one.name) or one.name == "chain"
    # A large array called "field" or "density" is the configurations themselves.
    is_named = bool(named) and (one.rank < 2 or named in ("temperature", "beta", "control"))
    return is_named or bool(one.key and options.part_of(one.name, one.label))


def _configurations(everything: list[NamedArray], options: Options) -> list[NamedArray]:
    def labels(choices: list[NamedArray]) -> str:
        return listed(dict.fromkeys(one.label for one in choices)) or "none"

    arrays = [one for one in everything if one.rank and 0 not in one.shape]
    arrays = [one for one in arrays if one.dtype.kind in "biuf" and not _is_label(one, options)]
    if key := options.key:
        chosen = [one for one in arrays if one.name == key or fnmatch.fnmatchcase(one.label, key)]
        if not chosen:
            raise InputError(f"no array is called {key!r}; there are: {labels(arrays)}")
        return chosen
    arrays = [one for one in arrays if not names.observable_named(one.name)] or arrays
    named = [one for one in arrays if names.holds_configurations(one.name)]
    best = [a for a in named if a.rank > 1] or [a for a in arrays if a.rank > 1] or named or arrays
    if not best:
        raise InputError(f"it holds no configurations (other arrays: {labels(everything)})")
    if len({names.family(one.label) for one in best}) > 1:
        raise InputError(f"choose the configurations with --key, from: {labels(best)}")
    return sorted(_with_its_like(best, everything), key=lambda one: natural(one.label))


def _with_its_like(best: list[NamedArray], everything: list[NamedArray]) -> list[NamedArray]:
    """In a list, an array of one sample has a lower rank, and one with a word in it is text."""
    family, axes = names.family(best[0].label), len(best[0].shape)
    if "#" not in family:
        return best
    alike = [one for one in everything if one.rank and 0 not in one.shape]
    alike = [one for one in alike if (names.family(one.label), len(one.shape)) == (family, axes)]
    is_rows = axes == 1 and family.endswith("]") and len({one.key[:-1] for one in alike}) == 1
    usual = Counter(one.shape for one in alike).most_common(1)[0][0]
    for one in alike:
        if one.dtype.kind not in "biuf":
            raise InputError(f"{one.label} holds something that is not a number")
        if is_rows and one.shape != usual:
            raise InputError(f"{one.label} has {one.shape[0]} values where others have {usual[0]}")
    return list({id(one): one for one in (*best, *alike)}.values())
