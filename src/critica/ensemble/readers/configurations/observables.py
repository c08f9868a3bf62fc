"""Observables beside the configurations are kept, and a second setting is a question."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd

from critica.contracts import Array, Floats
from critica.ensemble.readers import names
from critica.ensemble.readers.configurations.spool import Piece, Spool, second_setting
from critica.ensemble.readers.options import listed, option
from critica.ensemble.schema import VARIABLES

Points = dict[tuple[int, float], Array]
"""The values of one quantity at each size and control value, in the order of the store."""
Pieces = dict[tuple[int, float], list[Piece]]
_NAMELESS = re.compile(r"^column |_\d$")
_SAID = re.compile(r"tot|per|density|/", re.I)


class Observables(NamedTuple):
    by_size: dict[int, dict[str, Floats]]
    notes: list[str]


def observables(spool: Spool, control: str) -> Observables:
    pieces = {
        (size, value): [piece for chain in chains for piece in chain]
        for size in spool.pieces
        for value, chains in spool.chains(size, control)
    }
    every = [piece for held in pieces.values() for piece in held]
    sites = {size: math.prod(lattice) for size, lattice in spool.lattices.items()}
    kept: dict[str, Points] = {}
    notes: list[str] = []
    dropped, unnamed = [], []
    for name in dict.fromkeys(name for piece in every for name in piece.extras if name != control):
        points = {point: _joined(name, held) for point, held in pieces.items()}
        if all(len(pd.unique(values)) == 1 for values in points.values()):
            continue
        is_numeric = all(values.dtype.kind == "f" for values in points.values())
        is_nameless = is_numeric and bool(_NAMELESS.search(name))
        counts = (is_nameless or (is_numeric and name == "t")) and _is_counter(name, every)
        if not (counts or names.is_bookkeeping(name)):
            _refuse_setting(name, points)
        if any(np.ndim(piece.extras.get(name, ())) == 0 for piece in every):
            continue  # One number for a whole array.
        if names.is_bookkeeping(name) or not is_numeric:
            dropped.append(name or "the row numbers")
        elif lacking := [p for p in every if not np.isfinite(p.extras.get(name, np.nan)).all()]:
            notes.append(_lacking(name, lacking, every))
        else:
            notes += _keep(name, points, kept, sites, control, pieces)
            unnamed += [name] * (is_nameless and not counts)
    for name in unnamed if "energy" not in kept else ():
        choice = option("--columns", energy=name.removeprefix("column "))
        notes.append(f"If {name} is the energy, say so with {choice}.")
    if kept:
        notes.insert(0, f"Kept for each sample: {', '.join(kept)}.")
    if dropped:
        notes.append(f"Left out {listed(dropped)}: not a measured number for every sample.")
    by_size: dict[int, dict[str, Floats]] = defaultdict(dict)
    for name, points in kept.items():
        for size in sites:
            by_size[size][name] = np.concatenate([v for (s, _), v in points.items() if s == size])
    return Observables(by_size, notes)


def _joined(name: str, pieces: list[Piece]) -> Array:
    return np.concatenate([np.broadcast_to(p.extras.get(name, np.nan), p.count) for p in pieces])


def _lacking(name: str, lacking: list[Piece], every: list[Piece]) -> str:
    files = dict.fromkeys(piece.file for piece in lacking)
    sources = listed(dict.fromkeys(piece.source for piece in lacking))
    note = f"Left out {name}: it is missing, or not a number for every sample, in {sources}."
    if len(files) > 8 or all(piece.file in files for piece in every):
        return note
    without = " ".join(option("--where", **{"file!": file}) for file in files)
    return f"{note} To keep {name} and do without those samples, give {without}."


def _refuse_setting(name: str, points: Points) -> None:
    """A setting takes the same few values at several points, in turn or equally often."""
    tallies = [pd.Series(values).value_counts(dropna=False) for values in points.values()]
    mixed = [tally for tally in tallies if len(tally) > 1]
    if any(tally.min() < 2 for tally in mixed):
        return
    in_turn = all(
        np.all(np.diff(pd.factorize(v, use_na_sentinel=False)[0]) >= 0) for v in points.values()
    )
    recurs = len(tallies) == 1 or pd.concat(tallies).index.duplicated().any()
    if recurs and (in_turn or (len(mixed) > 1 and all(t.nunique() == 1 for t in mixed))):
        raise second_setting(name, list(mixed[0].sort_index().index))


def _keep(
    name: str,
    points: Points,
    kept: dict[str, Points],
    sites: dict[int, int],
    control: str,
    pieces: Pieces,
) -> Iterator[str]:
    """The store has the energy and the magnetisation per site, and all else as it was saved."""
    meaning = names.observable_named(name.removeprefix("mixed_"))
    if meaning and meaning not in kept:
        forms = ("mixed_{}", "total_{}", "{}_per_site")
        mixed, *choices = (option("--columns", **{f.format(meaning): name}) for f in forms)
        odd = {} if _SAID.search(name) else _per_site_among_totals(name, pieces, sites)
        if odd and not name.startswith("mixed_"):
            yield (
                f"Left out {name}: it looks like the {meaning} per site in"
                f" {listed(dict.fromkeys(odd.values()), 4)}, and like a total elsewhere. If so,"
                f" give {mixed}. Only if all are alike, give {' or '.join(choices)}."
            )
            return
        is_total = bool(odd) or _is_total(name.removeprefix("mixed_"), points, sites, control)
        if is_total is not None:
            kept[meaning] = {
                point: np.concatenate(
                    [
                        p.extras[name] / sites[point[0]] ** (is_total and id(p) not in odd)
                        for p in own
                    ]
                )
                for point, own in pieces.items()
            }
            how = f"the total {meaning}, and divided it by the number of sites"
            how = how if is_total else f"the {meaning} per site"
            but = f", except in {listed(dict.fromkeys(odd.values()), 4)}" * bool(odd)
            yield f"Read {name} as {how}{but}."
            if meaning == "magnetisation":
                kept.setdefault("order_parameter", {p: abs(v) for p, v in kept[meaning].items()})
            return
        yield f"Is {name} a total? To use it as the {meaning}, give {' or '.join(choices)}."
    stored = re.sub(r"\W+", "_", name).strip("_") or "unnamed"
    while stored in {*kept, "sample", meaning, *(variable.name for variable in VARIABLES)}:
        stored += "_as_saved"
    kept[stored] = points


def _is_counter(name: str, pieces: list[Piece]) -> bool:
    """Whether it rises by one whole step from each sample to the next."""
    steps = np.concatenate([np.diff(_joined(name, [piece])) for piece in pieces])
    return len(steps) > 2 * len(pieces) and bool(steps[0] >= 1 and (steps == steps[0] // 1).all())


def _per_site_among_totals(name: str, pieces: Pieces, sites: dict[int, int]) -> dict[int, str]:
    """The sources, by piece id, of chains that a jump of about N parts from their neighbours."""
    chains, powers = [], []
    for size, value in sorted(pieces, key=lambda point: point[::-1]):
        for _, run in groupby(pieces[size, value], lambda piece: piece.run):
            values = _joined(name, chain := list(run))
            power = math.log(np.abs(values).max() or 1, max(2, sites[size]))
            # Zeros are the same either way, and small whole numbers may be totals near zero.
            is_count = not (values % 1).any() and (len(values) == 1 or np.ptp(values) > 0)
            if values.any() and not (is_count and power < 0.5):
                chains.append(chain)
                powers.append(power)
    jumps = np.diff(powers).round() * (np.maximum(powers[1:], powers[:-1]) > 0.5)
    levels = np.cumsum([0, *jumps])
    return {id(p): p.source for i in np.flatnonzero(levels < levels.max()) for p in chains[i]}


def _is_total(name: str, points: Points, sites: dict[int, int], control: str) -> bool | None:
    """None if the signs disagree. Each sign is a factor of N larger in a total than per site."""
    if said := _SAID.search(name):
        return said[0].lower() == "tot"
    reach = {s: max(np.abs(v).max() for p, v in points.items() if p[0] == s) for s in sites}
    small, large = min(sites, key=sites.__getitem__), max(sites, key=sites.__getitem__)
    signs = {bool(reach[large] > math.sqrt(sites[large]))}
    if sites[large] > 2 * sites[small] and names.observable_named(name) == "energy":
        signs.add(bool(reach[large] > reach[small] * math.sqrt(sites[large] / sites[small])))
    if control in ("temperature", "beta") and names.observable_named(name) == "energy":
        # A total scatters by T √(N c), and one per site by T √(c / N).
        power = 1 if control == "beta" else -1
        scatter = max((v.std() * p[1] ** power for p, v in points.items() if p[1] > 0), default=0)
        signs |= {bool(scatter > 1)} if scatter > 3 or 0 < scatter < 1 / 3 else set()
    return signs.pop() if len(signs) == 1 else None
