"""Tells whether a model still draws the samples that a store has of it."""

import itertools

import numpy as np

from critica.contracts import Model, Request
from critica.ensemble.schema import Batch
from critica.ensemble.store import Store, Stored
from critica.errors import CriticaError
from critica.workflow.sampling.checking import checked_rows

_BATCHES_PER_SIZE = 3
_OPTIONS = ("algorithm", "sweeps", "warmup")


def draws_the_same(store: Store, model: Model, seed: int) -> bool:
    """Draw the start of a few chains again, spread over the control values of every size."""
    for contents in map(store.contents, store.describe().sizes):
        arrays, batches = store.arrays(contents), contents.batches
        firsts = np.cumsum([0, *(batch.rows for batch in batches[:-1])])
        starts = np.flatnonzero(np.asarray(arrays["draw"][:])[firsts] == 0).tolist()
        starts.sort(key=lambda index: batches[index].controls)
        for place in np.unique(np.linspace(0, len(starts) - 1, _BATCHES_PER_SIZE).astype(int)):
            batch, first = batches[starts[place]], int(firsts[starts[place]])
            requests = _possible_requests(batch, contents.size, seed)
            if not any(_gives(model, request, arrays, first) for request in requests):
                return False
    return True


def _possible_requests(batch: Batch, size: int, seed: int) -> list[Request]:
    """A batch records the options that were used, but not which of them the user had chosen."""
    first, end = batch.chains
    choices = [
        dict.fromkeys([None, *(getattr(run, option) for run in batch.diagnostics[:1])])
        for option in _OPTIONS
    ]
    return [
        Request(
            size=size,
            controls=tuple(batch.controls),
            chains=end - first,
            draws=batch.rows // (len(batch.controls) * (end - first)),
            seed=seed,
            first_chain=first,
            **dict(zip(_OPTIONS, chosen, strict=True)),
        )
        for chosen in itertools.product(*choices)
    ]


def _gives(model: Model, request: Request, arrays: dict[str, Stored], first: int) -> bool:
    try:
        model.check(request)
        columns = checked_rows(model, request, model.sample(request))
    except CriticaError:
        return False
    for name, values in columns.items():
        stored = np.asarray(arrays[name][first : first + len(values)]) if name in arrays else None
        if stored is None or stored.shape != values.shape:
            return False
        # Another build of NumPy may round differently.
        rounding = 1e3 * np.finfo(values.dtype).eps if values.dtype.kind == "f" else 0
        if not np.allclose(stored, values, rtol=0, atol=rounding * np.abs(values).max()):
            return False
    return True
