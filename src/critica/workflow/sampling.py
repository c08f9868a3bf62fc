"""Runs a model's tasks through dask, and appends what they draw to a store."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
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
from critica.workflow.fingerprint import code_fingerprint
from critica.workflow.output import versions
from critica.workflow.planning import Task
from critica.workflow.progress import progress

WAVE_BYTES = 2**28
FLUSH_BYTES = 2**22
HELD_BYTES = 2**26
FLUSH_SECONDS = 2.0
_SECONDS_PER_BYTE = 2e-8


@contextmanager
def writing(store: Store, model: Model, seed: int | None) -> Iterator[int]:
    """Lock the model's store, new or old, and yield its seed. It is complete on a clean exit."""
    wanted = Description(
        control_name=model.control_name,
        model=model.name,
        parameters=model.model_dump(mode="json"),
        code=code_fingerprint(model),
        seed=choose_seed(seed),
        exact=model.is_exact(),
        bound=model.is_bound(),
        versions=versions(),
    )
    with store.locked():
        if not store.exists():
            store.create(wanted)
        held = store.describe()
        if not held.complete:
            store.sweep()
        if not held.sizes and held != wanted:
            # An earlier job drew nothing, so nothing binds the store to its model or seed.
            store.update(**dict(wanted))
            held = wanted
        _refuse_another_model(store, held, wanted)
        if held.seed is None or seed not in (None, held.seed):
            raise StoreError(
                f"{store.location} was sampled with seed {held.seed}; leave out --seed to add "
                "to it, or choose another output"
            )
        yield held.seed
        if not store.describe().complete:
            store.update(complete=True)


def _refuse_another_model(store: Store, held: Description, wanted: Description) -> None:
    def spelled(description: Description) -> str:
        settings = ", ".join(f"{name}={value}" for name, value in description.parameters.items())
        return f"{description.model} ({settings})" if description.model else "imported samples"

    if (held.model, held.parameters) != (wanted.model, wanted.parameters):
        fault = f"holds {spelled(held)}, not {spelled(wanted)}"
    elif held.code != wanted.code:
        fault = f"holds samples of {held.model} from before its code changed"
    else:
        return
    raise StoreError(f"{store.location} {fault}; choose another output")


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

        # After Ctrl-C or a failed task too, what is finished is kept.
        with closing(writer):
            for wave in _waves(needed):
                jobs = [partial(_draw, model, task, states.get(task.part)) for task in wave]
                run_each(jobs, receive)


def _draw(model: Model, task: Task, state: Any) -> tuple[Task, Draws]:
    request = replace(task.request, resume=state)
    if task.first_draw and state is None:
        # A model that cannot continue its chains starts each block afresh, from a new seed.
        entropy = np.random.SeedSequence([request.seed, task.first_draw])
        request = replace(request, seed=int(entropy.generate_state(1, np.uint64)[0]))
    return task, model.sample(request)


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
    """Appends in its own thread, and gathers small batches, since an append has a fixed cost."""

    def __init__(self, store: Store, model: Model, request: Request, done: int) -> None:
        self._store, self._model, self._size, self._done = store, model, request.size, done
        self._job = planning.job_name(request)
        self._held: list[tuple[Batch, dict[str, Array]]] = []
        self._held_bytes, self._flushed = 0, time.monotonic()
        self._thread = ThreadPoolExecutor(1)
        self._appending: Future[None] | None = None

    def add(self, task: Task, draws: Draws) -> None:
        if task.number < self._done:
            return
        request = task.request
        columns = checked_rows(self._model, request, draws) | _coordinates(task)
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
        # More is gathered during an append, so appends grow when writing is the slower side.
        busy = self._appending is not None and not self._appending.done()
        due = self._held_bytes > FLUSH_BYTES or time.monotonic() - self._flushed > FLUSH_SECONDS
        if (due and not busy) or self._held_bytes > HELD_BYTES:
            self.flush()

    def flush(self) -> None:
        if self._appending is not None:
            self._appending.result()  # Once an append has failed, no later one may follow it.
        held, self._held, self._held_bytes = self._held, [], 0
        if held:
            self._appending = self._thread.submit(self._append, held)
        self._flushed = time.monotonic()

    def close(self) -> None:
        with self._thread:
            self.flush()
            self.flush()  # Waits for the first.

    def _append(self, held: list[tuple[Batch, dict[str, Array]]]) -> None:
        batches, parts = zip(*held, strict=True)
        if any(part.keys() != parts[0].keys() for part in parts):
            raise InputError(f"{self._model.name} must return the same observables every time")
        columns = parts[0]
        if len(parts) > 1:
            columns = {name: np.concatenate([part[name] for part in parts]) for name in columns}
        self._store.append(self._size, self._model.layout(self._size), columns, batches)


def checked_rows(model: Model, request: Request, draws: Draws) -> dict[str, Array]:
    """Check what a model returned, and flatten it to a row per sample."""
    layout = model.layout(request.size)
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
        if layout.states and values.dtype.kind == "f" and (values % 1).any():
            raise InputError(f"{model.name} returned states that are not whole numbers")
        columns["configuration"] = values.astype(layout.dtype, copy=False)
    elif draws.configuration is not None:
        raise InputError(f"{model.name} returned configurations, so it must define layout()")
    for name, values in draws.observables.items():
        if name in (*COORDINATE_NAMES, "configuration", "sample") or not name.isidentifier():
            raise InputError(f"{model.name} cannot name an observable {name!r}")
        array = rows(name, values)
        columns[name] = array if array.dtype == bool else array.astype(float, copy=False)
    if not columns:
        raise InputError(f"{model.name} returned neither configurations nor observables")
    return columns


def _coordinates(task: Task) -> dict[str, Array]:
    request = task.request
    axes = (len(request.controls), request.chains, request.draws)
    control, chain, draw = np.indices(axes).reshape(3, -1)
    return {
        "control": np.array(request.controls)[control],
        "chain": chain + task.first_label,
        "draw": draw + task.first_draw,
    }
