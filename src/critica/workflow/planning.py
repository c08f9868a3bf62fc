"""Cuts a sampling job into tasks, in a way that depends on nothing but the job and the store."""

import hashlib
import itertools
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from critica.contracts import Layout, Model, Request
from critica.ensemble.schema import Batch
from critica.errors import InputError, StoreError
from critica.workflow.resources import need_disk, need_memory

BLOCK_BYTES = 2**23
SIDE_BY_SIDE = 16
MOST_CHAINS = 10**6
_COLUMN_BYTES = 40
_WORKING_COPIES = 4


@dataclass(frozen=True)
class Task:
    """A block of the draws of one part of a job. A part's blocks continue the same chains."""

    number: int
    part: int
    request: Request
    first_draw: int
    first_label: int
    is_last: bool
    nbytes: int


def job_name(request: Request) -> str:
    return hashlib.sha256(repr(request).encode()).hexdigest()[:16]


def sample_bytes(layout: Layout | None) -> int:
    return _COLUMN_BYTES + (layout.sites * layout.dtype.itemsize if layout else 0)


def plan(model: Model, request: Request, earlier: Sequence[Batch]) -> list[Task]:
    """The tasks that bring each control value up to ``request.chains`` chains."""
    parts = [part for rest in lacking(request, earlier) for part in model.split(rest)]
    label = max((batch.next_chain for batch in earlier), default=0)
    each = sample_bytes(model.layout(request.size))
    blocks = []
    for index, part in enumerate(parts):
        draw_bytes = each * len(part.controls) * part.chains
        step = max(1, BLOCK_BYTES // draw_bytes)
        for turn, first in enumerate(range(0, part.draws, step)):
            block = replace(part, draws=min(step, part.draws - first))
            is_last = first + step >= part.draws
            task = Task(0, index, block, first, label, is_last, draw_bytes * block.draws)
            # Long parts take turns, so that they can run side by side yet be written in order.
            blocks.append(((index // SIDE_BY_SIDE, turn, index), task))
        label += part.chains
    blocks.sort(key=lambda entry: entry[0])
    return [replace(task, number=number) for number, (_, task) in enumerate(blocks)]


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
    present, samples = chains_present(earlier), Counter[float]()
    runs = defaultdict(list)
    for batch in earlier:
        samples.update(dict.fromkeys(batch.controls, batch.rows // len(batch.controls)))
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


def before_job(batches: Sequence[Batch], job: str) -> Sequence[Batch]:
    """The batches without the last ones that ``job`` wrote: what its plan was made from."""
    own = sum(1 for _ in itertools.takewhile(lambda batch: batch.job == job, reversed(batches)))
    return batches[: len(batches) - own]


def check_resources(model: Model, requests: Sequence[Request], path: Path | None) -> None:
    """Refuse at once a job that the memory or the disk cannot hold."""
    disk_bytes = 0.0
    for request in requests:
        layout = model.layout(request.size)
        # Bit shuffling keeps at most the bits that the states use.
        bits = (layout.states - 1).bit_length() if layout and layout.states else 32
        stored = (layout.sites * bits / 8 if layout else 0) + _COLUMN_BYTES / 2
        disk_bytes += stored * samples_in(request)
    need_disk(disk_bytes, path)
    # Every analysis holds the coordinates and the observables of all samples.
    need_memory(_COLUMN_BYTES * sum(map(samples_in, requests)))
    for request in requests:
        if request.chains > MOST_CHAINS:
            raise InputError(f"the most chains is {MOST_CHAINS:,}; ask for more draws instead")
        widest = max(len(part.controls) * part.chains for part in model.split(request))
        need_memory(_WORKING_COPIES * sample_bytes(model.layout(request.size)) * widest)


def samples_in(request: Request) -> int:
    return len(request.controls) * request.chains * request.draws
