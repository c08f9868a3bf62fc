"""Cuts a sampling job into tasks, in a way that depends on nothing but the job and the store."""

import hashlib
import itertools
import shutil
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import psutil

from critica.contracts import Layout, Model, Request
from critica.ensemble.schema import Batch
from critica.errors import InputError

BLOCK_BYTES = 2**25
SIDE_BY_SIDE = 16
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
    present = chains_present(earlier)
    lacking = defaultdict(list)
    for control in request.controls:
        if present[control] < request.chains:
            lacking[present[control]].append(control)
    parts = [
        part
        for first, controls in lacking.items()
        for part in model.split(
            replace(
                request, controls=tuple(controls), first_chain=first, chains=request.chains - first
            )
        )
    ]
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
        one_draw = max(
            sample_bytes(layout) * len(part.controls) * part.chains for part in model.split(request)
        )
        _need(_WORKING_COPIES * one_draw, psutil.virtual_memory().available, "memory")
        # Bit shuffling keeps at most the bits that the states use.
        bits = (layout.states - 1).bit_length() if layout and layout.states else 32
        stored = (layout.sites * bits / 8 if layout else 0) + _COLUMN_BYTES / 2
        disk_bytes += stored * len(request.controls) * request.chains * request.draws
    if path is not None:
        existing = next(folder for folder in (path, *path.parents) if folder.exists())
        _need(disk_bytes, shutil.disk_usage(existing).free, "disk")


def _need(needed: float, free: float, resource: str) -> None:
    if needed > free:
        raise InputError(
            f"this needs about {needed / 1e9:,.3g} GB of {resource} and {free / 1e9:,.3g} GB is "
            "free; ask for smaller sizes or fewer samples"
        )
