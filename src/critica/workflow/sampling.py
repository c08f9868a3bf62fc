"""Runs a model's tasks through dask, and appends what they draw to a store."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from critica.contracts import Array, Draws, Model, Request
from critica.ensemble.schema import COORDINATE_NAMES, Batch, Description
from critica.ensemble.store import Store
from critica.errors import InputError, StoreError
from critica.workflow import planning
from critica.workflow.arguments import choose_seed
from critica.workflow.execution import run_each
from critica.workflow.output import versions
from critica.workflow.planning import Task
from critica.workflow.progress import progress

WAVE_BYTES = 2**28
FLUSH_BYTES = 2**24
FLUSH_SECONDS = 2.0
_SECONDS_PER_BYTE = 2e-8


@contextmanager
def writing(store: Store, model: Model, seed: int | None) -> Iterator[int]:
    """Lock the model's store, new or old, and yield its seed. It is complete on a clean exit."""
    wanted = Description(
        control_name=model.control_name,
        model=model.name,
        parameters=model.model_dump(mode="json"),
        seed=choose_seed(seed),
        exact=model.is_exact(),
        versions=versions(),
    )
    with store.locked():
        if not store.exists():
            store.create(wanted)
        held = store.describe()
        if (held.model, held.parameters) != (wanted.model, wanted.parameters):
            what = f"{held.model} with {held.parameters}" if held.model else "imported samples"
            raise StoreError(
                f"{store.location} holds {what}, not {wanted.model} with {wanted.parameters}; "
                "choose another output"
            )
        if held.seed is None or seed not in (None, held.seed):
            raise StoreError(
                f"{store.location} was sampled with seed {held.seed}; leave out --seed to add "
                "to it, or choose another output"
            )
        store.update(complete=False)
        yield held.seed
        store.update(complete=True)


def carry_out(store: Store, model: Model, request: Request, tasks: list[Task], done: int) -> None:
    """Write the tasks from number ``done`` on. Chains cut short are run again from their start."""
    unfinished = {task.part for task in tasks[done:]}
    needed = [task for task in tasks if task.part in unfinished]
    writer = _Writer(store, model, request, done)
    states: dict[int, Any] = {}

    with progress(f"Sampling size {request.size}", len(needed)) as advance:

        def receive(result: tuple[Task, Draws]) -> None:
            task, draws = result
            states[task.part] = None if task.is_last else draws.state
            writer.add(task, draws)
            advance(1)

        for wave in _waves(needed):
            run_each([partial(_draw, model, task, states.get(task.part)) for task in wave], receive)
        writer.flush()


def _draw(model: Model, task: Task, state: Any) -> tuple[Task, Draws]:
    draws = model.sample(replace(task.request, resume=state))
    if not task.is_last and draws.state is None:
        raise InputError(f"{model.name} cannot continue its chains; use more chains, fewer draws")
    return task, draws


def _waves(tasks: Sequence[Task]) -> Iterator[list[Task]]:
    """Group tasks that fit in memory together, and do not wait on each other."""
    wave: dict[int, Task] = {}
    nbytes = 0
    for task in tasks:
        if wave and (task.part in wave or nbytes + task.nbytes > WAVE_BYTES):
            yield list(wave.values())
            wave, nbytes = {}, 0
        wave[task.part] = task
        nbytes += task.nbytes
    if wave:
        yield list(wave.values())


class _Writer:
    """Gathers small batches into one append, since each append has a fixed cost."""

    def __init__(self, store: Store, model: Model, request: Request, done: int) -> None:
        self._store, self._model, self._size, self._done = store, model, request.size, done
        self._job = planning.job_name(request)
        self._held: list[tuple[Batch, dict[str, Array]]] = []
        self._held_bytes, self._flushed = 0, time.monotonic()

    def add(self, task: Task, draws: Draws) -> None:
        if task.number < self._done:
            return
        request, columns = task.request, _columns(self._model, task, draws)
        batch = Batch(
            rows=len(columns["control"]),
            job=self._job,
            controls=list(request.controls),
            chains=(request.first_chain, request.first_chain + request.chains),
            next_chain=task.first_label + request.chains,
            diagnostics=list(draws.diagnostics),
            cost=task.nbytes * _SECONDS_PER_BYTE if draws.cost is None else draws.cost,
        )
        self._held.append((batch, columns))
        self._held_bytes += task.nbytes
        if self._held_bytes > FLUSH_BYTES or time.monotonic() - self._flushed > FLUSH_SECONDS:
            self.flush()

    def flush(self) -> None:
        if self._held:
            batches, parts = zip(*self._held, strict=True)
            columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
            self._store.append(self._size, self._model.layout(self._size), columns, batches)
        self._held, self._held_bytes, self._flushed = [], 0, time.monotonic()


def _columns(model: Model, task: Task, draws: Draws) -> dict[str, Array]:
    """Check what a model returned, and flatten it to rows with their coordinates."""
    request, layout = task.request, model.layout(task.request.size)
    axes = (len(request.controls), request.chains, request.draws)

    def rows(name: str, values: Any, site_shape: tuple[int, ...] = ()) -> Array:
        if np.shape(values) != axes + site_shape:
            raise InputError(
                f"{model.name} returned {name} of shape {np.shape(values)}, not {axes + site_shape}"
            )
        array: Array = np.reshape(values, (-1, *site_shape))
        if array.dtype.kind == "f" and not np.isfinite(array).all():
            raise InputError(f"{model.name} returned {name} that is not finite")
        return array

    columns = {}
    if layout is not None:
        values = rows("configuration", draws.configuration, layout.shape)
        if layout.states and not 0 <= values.min() <= values.max() < layout.states:
            raise InputError(f"{model.name} returned states outside 0 to {layout.states - 1}")
        columns["configuration"] = values.astype(layout.dtype, copy=False)
    elif draws.configuration is not None:
        raise InputError(f"{model.name} returned configurations, so it must define layout()")
    for name, values in draws.observables.items():
        if name in (*COORDINATE_NAMES, "configuration", "sample") or not name.isidentifier():
            raise InputError(f"{model.name} cannot name an observable {name!r}")
        array = rows(name, values)
        columns[name] = array if array.dtype == bool else array.astype(float, copy=False)
    control, chain, draw = np.indices(axes).reshape(3, -1)
    return columns | {
        "control": np.array(request.controls)[control],
        "chain": chain + task.first_label,
        "draw": draw + task.first_draw,
    }
