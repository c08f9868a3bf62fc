"""The conformance check of models."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from critica.contracts import Array, Draws, Model, Request
from critica.errors import InputError
from critica.testing.common import require, shipped, with_copy
from critica.testing.enumeration import check_enumeration, enumerable_size
from critica.workflow.sampling.checking import checked_rows

_CHAINS, _DRAWS = 4, 40


def check_model(model: Any, *, size: int | None = None) -> None:
    """Check shapes, seeding, splitting, resuming and pickling, at the smallest suggested size.

    A model on the spin engine is also compared with exact enumeration on a small lattice.
    """
    model, copy = with_copy(Model, model)
    sizes, (low, high) = list(model.suggested_sizes()), model.suggested_range()
    require(sizes and sizes == sorted(set(sizes)), model, "suggested_sizes() must rise")
    require(-math.inf < low < high < math.inf, model, "suggested_range() must be (low, high)")
    chains, draws = (1, 1) if model.is_exact() else (_CHAINS, _DRAWS)
    controls = tuple(low + share * (high - low) for share in (0.3, 0.5, 0.8))
    request = Request(size=size or sizes[0], controls=controls, chains=chains, draws=draws, seed=1)
    model.check(request)
    parts = _check_split(model, request)

    def sampled(sampler: Model, **changes: Any) -> Array:
        return np.concatenate([_table(sampler, replace(part, **changes))[0] for part in parts])

    first = sampled(model)
    same = np.array_equal(first, sampled(model))
    require(same, model, "one seed gave two results; use only the request's seeds or the given rng")
    require(np.array_equal(first, sampled(copy)), model, "a pickled copy gave other samples")
    if model.is_exact():
        return
    require(not np.array_equal(first, sampled(model, seed=2)), model, "the seed is ignored")
    later = sampled(model, first_chain=chains)
    require(
        not np.array_equal(first, later), model, "added chains repeat the first; see chain_seed"
    )
    varied = [
        len(np.unique(_by_chain(model, part), axis=0)) > 1 for part in parts if part.chains > 1
    ]
    require(any(varied) or not varied, model, "all chains are alike; see chain_seed")
    _check_resuming(model, parts)
    if enumerable_size(model):
        check_enumeration(model)


def _table(model: Model, request: Request) -> tuple[Array, Draws]:
    """All that the model drew, a row per sample, after the checks that a store would make."""
    draws = model.sample(request)
    try:
        columns = checked_rows(model, request, draws)
    except InputError as fault:
        raise AssertionError(str(fault)) from None
    counted = len(draws.diagnostics) in (0, len(request.controls))
    require(counted, model, "diagnostics must have one entry per control value, or none")
    shipped(draws, model, "what sample() returns")
    return np.hstack([values.reshape(len(values), -1) for values in columns.values()]), draws


def _by_chain(model: Model, part: Request) -> Array:
    table = _table(model, part)[0].reshape(len(part.controls), part.chains, -1)
    return table.swapaxes(0, 1).reshape(part.chains, -1)


def _check_split(model: Model, request: Request) -> list[Request]:
    def cells(parts: list[Request]) -> list[tuple[float, int, int]]:
        return sorted(
            (control, part.first_chain + chain, part.draws)
            for part in parts
            for control in part.controls
            for chain in range(part.chains)
        )

    parts = model.split(request)
    whole = cells(parts) == cells([request])
    require(whole, model, "split() must cover each control value and chain exactly once")
    return parts


def _check_resuming(model: Model, parts: list[Request]) -> None:
    fresh = []
    for part in parts:
        first, draws = _table(model, part)
        if draws.state is None:
            return
        resumed = replace(part, resume=draws.state)
        second = _table(model, resumed)[0]
        again = _table(model, shipped(resumed, model, "the state"))[0]
        require(np.array_equal(second, again), model, "resuming must leave the state unchanged")
        fresh.append(not np.array_equal(first, second))
    require(any(fresh), model, "resumed chains repeat their first draws")
