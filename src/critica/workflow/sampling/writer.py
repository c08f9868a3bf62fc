"""Appends finished tasks to a store, while later ones are drawn."""

import time
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from critica.contracts import Array, Draws, Model
from critica.ensemble.schema import Batch
from critica.ensemble.store import Store
from critica.errors import InputError
from critica.workflow.sampling.checking import checked_rows
from critica.workflow.sampling.planning import Task

FLUSH_BYTES = 2**24
HELD_BYTES = 2**26
FLUSH_SECONDS = 2.0
_SECONDS_PER_BYTE = 2e-8


class Writer:
    """Appends in its own thread, and gathers small batches, since an append has a fixed cost."""

    def __init__(self, store: Store, model: Model) -> None:
        self._store, self._model = store, model
        self._held: dict[int, list[tuple[Batch, dict[str, Array]]]] = {}
        self._held_bytes, self._flushed = 0, time.monotonic()
        self._thread = ThreadPoolExecutor(1)
        self._appending: Future[None] | None = None

    def add(self, task: Task, draws: Draws) -> None:
        request = task.request
        columns = checked_rows(self._model, request, draws) | _coordinates(task)
        batch = Batch(
            rows=len(columns["control"]),
            job=task.job,
            controls=list(request.controls),
            chains=(request.first_chain, request.first_chain + request.chains),
            next_chain=task.first_label + request.chains,
            diagnostics=list(draws.diagnostics),
            cost=task.nbytes * _SECONDS_PER_BYTE if draws.cost is None else draws.cost,
        )
        self._held.setdefault(request.size, []).append((batch, columns))
        self._held_bytes += task.nbytes
        # More is gathered during an append, so appends grow when writing is the slower side.
        busy = self._appending is not None and not self._appending.done()
        due = self._held_bytes > FLUSH_BYTES or time.monotonic() - self._flushed > FLUSH_SECONDS
        if (due and not busy) or self._held_bytes > HELD_BYTES:
            self.flush()

    def flush(self) -> None:
        if self._appending is not None:
            self._appending.result()  # Once an append has failed, no later one may follow it.
        held, self._held, self._held_bytes = self._held, {}, 0
        if held:
            self._appending = self._thread.submit(self._append, held)
        self._flushed = time.monotonic()

    def close(self) -> None:
        with self._thread:
            self.flush()
            self.flush()  # Waits for the first.

    def _append(self, held: dict[int, list[tuple[Batch, dict[str, Array]]]]) -> None:
        for size, finished in held.items():
            batches, parts = zip(*finished, strict=True)
            if any(part.keys() != parts[0].keys() for part in parts):
                raise InputError(f"{self._model.name} must return the same observables every time")
            columns = parts[0]
            if len(parts) > 1:
                columns = {name: np.concatenate([part[name] for part in parts]) for name in columns}
            self._store.append(size, self._model.layout(size), columns, batches)


def _coordinates(task: Task) -> dict[str, Array]:
    request = task.request
    axes = (len(request.controls), request.chains, request.draws)
    control, chain, draw = np.indices(axes).reshape(3, -1)
    return {
        "control": np.array(request.controls)[control],
        "chain": chain + task.first_label,
        "draw": draw + task.first_draw,
    }
