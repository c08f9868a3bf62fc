"""Runs a model's tasks through dask, and appends what they draw to a store."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from critica.contracts import Draws, Model
from critica.ensemble.store import Store
from critica.workflow.execution import run_each
from critica.workflow.progress import progress
from critica.workflow.sampling.planning import Task
from critica.workflow.sampling.writer import Writer

WAVE_BYTES = 2**28


def carry_out(store: Store, model: Model, tasks: Sequence[Task]) -> None:
    """Run the tasks, of any sizes, and store their draws in this order."""
    writer = Writer(store, model)
    states: dict[tuple[int, int], Any] = {}
    sizes = ", ".join(map(str, sorted({task.request.size for task in tasks})))
    with progress(f"Sampling size {sizes}", len(tasks)) as advance:

        def receive(result: tuple[Task, Draws]) -> None:
            task, draws = result
            states[task.part] = None if task.is_last else draws.state
            if not task.is_stored:
                writer.add(task, draws)
            advance(1)

        # After Ctrl-C or a failed task too, what is finished is kept.
        with closing(writer):
            for wave in _waves(tasks):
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
    wave: dict[tuple[int, int], Task] = {}
    nbytes = 0
    for task in tasks:
        if wave and (task.part in wave or nbytes + task.nbytes > WAVE_BYTES):
            yield list(wave.values())
            wave, nbytes = {}, 0
        wave[task.part] = task
        nbytes += task.nbytes
    if wave:
        yield list(wave.values())
