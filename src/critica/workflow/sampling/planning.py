"""Cuts a sampling job into tasks, in a way that depends on nothing but the job and the store."""

import hashlib
import itertools
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from critica.contracts import Layout, Model, Request
from critica.ensemble.schema import Batch
from critica.errors import StoreError

BLOCK_BYTES = 2**23
SIDE_BY_SIDE = 16
COLUMN_BYTES = 40


@dataclass(frozen=True)
class Task:
    """A block of the draws of one part of a job. A part's blocks continue the same chains.

    ``is_stored`` marks a block that is run again only to reach the state after it.
    """

    job: str
    request: Request
    first_draw: int
    first_label: int
    is_last: bool
    nbytes: int
    is_stored: bool = False

    @property
    def part(self) -> tuple[int, int]:
        return self.request.size, self.first_label


def job_name(request: Request) -> str:
    return hashlib.sha256(repr(request).encode()).hexdigest()[:16]


def sample_bytes(layout: Layout | None) -> int:
    return COLUMN_BYTES + (layout.sites * layout.dtype.itemsize if layout else 0)


def plan(model: Model, requests: Sequence[Request], earlier: Sequence[Batch]) -> list[Task]:
    """The tasks that bring each control value up to its request's chains, at one size."""
    parts = [
        (job, part)
        for request, job in zip(requests, map(job_name, requests), strict=True)
        for rest in lacking(request, earlier)
        for part in model.split(rest)
    ]
    label = max((batch.next_chain for batch in earlier), default=0)
    blocks = []
    for index, (job, part) in enumerate(parts):
        draw_bytes = sample_bytes(model.layout(part.size)) * len(part.controls) * part.chains
        step = max(1, BLOCK_BYTES // draw_bytes)
        for turn, first in enumerate(range(0, part.draws, step)):
            block = replace(part, draws=min(step, part.draws - first))
            is_last = first + step >= part.draws
            task = Task(job, block, first, label, is_last, draw_bytes * block.draws)
            # Long parts take turns, so that they can run side by side yet be written in order.
            blocks.append(((index // SIDE_BY_SIDE, turn, index), task))
        label += part.chains
    return [task for _, task in sorted(blocks, key=lambda entry: entry[0])]


def still_to_run(tasks: Sequence[Task], done: int) -> list[Task]:
    """The tasks after the first ``done``. Chains cut short are run again from their start."""
    unfinished = {task.part for task in tasks[done:]}
    repeated = [replace(task, is_stored=True) for task in tasks[:done] if task.part in unfinished]
    return [*repeated, *tasks[done:]]


def lacking(request: Request, earlier: Sequence[Batch]) -> list[Request]:
    """The chains of the request that the batches do not have."""
    present = chains_present(earlier)
    controls = defaultdict(list)
    for control in request.controls:
        if present[control] < request.chains:
            controls[present[control]].append(control)
    return [
        replace(request, controls=tuple(values), first_chain=first, chains=request.chains - first)
        for first, values in controls.items()
    ]


def refuse_other_settings(request: Request, earlier: Sequence[Batch]) -> None:
    """A request that would add nothing at a control value must be met by what is there."""
    present, samples = chains_present(earlier), samples_present(earlier)
    runs = defaultdict(list)
    for batch in earlier:
        for control, run in zip(batch.controls, batch.diagnostics, strict=False):
            runs[control].append(run)
    for control in request.controls:
        too_few = samples[control] < request.chains * request.draws
        faults = [f"only {samples[control]} samples"] if too_few else []
        for option in ("sweeps", "warmup", "algorithm"):
            used = [getattr(run, option) for run in runs[control]]
            if used and getattr(request, option) not in (None, *used):
                faults.append(f"{option} {used[0]}")
        if faults and present[control] >= request.chains:
            raise StoreError(
                f"at size {request.size} and {control:g} the store has {present[control]} chains "
                f"already, with {' and '.join(faults)}; chains cannot be changed, so add some with "
                f"--chains {present[control] + request.chains}, or choose another output"
            )


def chains_present(batches: Sequence[Batch]) -> Counter[float]:
    present: Counter[float] = Counter()
    for batch in batches:
        for control in batch.controls:
            present[control] = max(present[control], batch.chains[1])
    return present


def samples_present(batches: Sequence[Batch]) -> Counter[float]:
    present: Counter[float] = Counter()
    for batch in batches:
        present.update(dict.fromkeys(batch.controls, batch.rows // len(batch.controls)))
    return present


def before_job(batches: Sequence[Batch], job: str) -> Sequence[Batch]:
    """The batches without the last ones that ``job`` wrote: what its plan was made from."""
    own = sum(1 for _ in itertools.takewhile(lambda batch: batch.job == job, reversed(batches)))
    return batches[: len(batches) - own]
