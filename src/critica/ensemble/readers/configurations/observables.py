"""Observables beside the configurations are kept, and a second setting is a question."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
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
    dropped = []
    for name in dict.fromkeys(name for piece in every for name in piece.extras if name != control):
        points = {point: _joined(name, held) for point, held in pieces.items()}
        if all(len(pd.unique(values)) == 1 for values in points.values()):
            continue
        if not names.is_bookkeeping(name):
            _refuse_setting(name, points)
        if any(np.ndim(piece.extras.get(name, ())) == 0 for piece in every):
            continue  # One number for a whole array.
        is_finite = all(v.dtype.kind == "f" and np.isfinite(v).all() for v in points.values())
        if is_finite and not names.is_bookkeeping(name):
            notes += _keep(name, points, kept, sites, control)
        else:
            dropped.append(name or "the row numbers")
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
    name: str, points: Points, kept: dict[str, Points], sites: dict[int, int], control: str
) -> Iterator[str]:
    """The store has the energy and the magnetisation per site, and all else as it was saved."""
    meaning = names.observable_named(name)
    if meaning and meaning not in kept:
        is_total = _is_total(name, points, sites, control)
        if is_total is not None:
            kept[meaning] = {p: v / sites[p[0]] ** is_total for p, v in points.items()}
            how = f"the total {meaning}, and divided it by the number of sites"
            how = how if is_total else f"the {meaning} per site"
            yield f"Read {name} as {how}."
            if meaning == "magnetisation":
                kept.setdefault("order_parameter", {p: abs(v) for p, v in kept[meaning].items()})
            return
        choices = [
            option("--columns", **{n.format(meaning): name}) for n in ("total_{}", "{}_per_site")
        ]
        yield f"Is {name} a total? To use it as the {meaning}, give {' or '.join(choices)}."
    elif name.startswith("column "):
        yield f"If {name} is the energy, say so with {option('--columns', energy=name[7:])}."
    stored = re.sub(r"\W+", "_", name).strip("_") or "unnamed"
    while stored in {*kept, "sample", meaning, *(variable.name for variable in VARIABLES)}:
        stored += "_as_saved"
    kept[stored] = points


def _is_total(name: str, points: Points, sites: dict[int, int], control: str) -> bool | None:
    """None if the signs disagree. Each sign is a factor of N larger in a total than per site."""
    if said := re.search(r"tot|per|density|/", name.lower()):
        return said[0] == "tot"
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
