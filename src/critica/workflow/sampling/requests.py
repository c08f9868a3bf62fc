"""Turns a user's grid into checked requests, and refuses those that the machine cannot hold."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from critica.contracts import Model, Request
from critica.ensemble.resources import need_disk, need_memory
from critica.errors import InputError
from critica.workflow.arguments import distinct_controls, distinct_sizes, whole_number
from critica.workflow.sampling.planning import COLUMN_BYTES, sample_bytes

MOST_CHAINS = 10**6
MOST_SWEEPS = 10**11
_MOST_TO_ESTIMATE = 10**40  # Products of larger counts would overflow a float.
_WORKING_COPIES = 4


def make_requests(
    model: Model,
    sizes: int | Iterable[int],
    control: float | Iterable[float],
    chains: int,
    draws: int,
    sweeps: int | None = None,
    warmup: int | None = None,
    algorithm: str | None = None,
) -> list[Request]:
    """One checked request per size. The store supplies the seed."""
    chains, draws = whole_number("chains", chains), whole_number("draws", draws)
    requests = [
        Request(
            size=size,
            controls=distinct_controls(control),
            chains=1 if model.is_exact() else chains,
            draws=1 if model.is_exact() else draws,
            seed=0,
            sweeps=None if sweeps is None else whole_number("sweeps", sweeps),
            warmup=None if warmup is None else whole_number("warmup", warmup, least=0),
            algorithm=algorithm,
        )
        for size in distinct_sizes(sizes)
    ]
    for request in requests:
        for name in ("size", "chains", "draws", "sweeps", "warmup"):
            if (getattr(request, name) or 0) > _MOST_TO_ESTIMATE:
                raise InputError(f"{name} past {_MOST_TO_ESTIMATE:.0e} could never be sampled")
        model.check(request)
    return requests


def check_resources(model: Model, requests: Sequence[Request], path: Path | None) -> None:
    """Refuse at once a job that the memory or the disk cannot hold, or that would never end."""
    disk_bytes = 0.0
    for request in requests:
        layout = model.layout(request.size)
        # Bit shuffling keeps at most the bits that the states use.
        bits = (layout.states - 1).bit_length() if layout and layout.states else 32
        stored = (layout.sites * bits / 8 if layout else 0) + COLUMN_BYTES / 2
        disk_bytes += stored * samples_in(request)
    need_disk(disk_bytes, path)
    # Every analysis holds the coordinates and the observables of all samples.
    need_memory(COLUMN_BYTES * sum(map(samples_in, requests)))
    working_bytes = 0
    for request in requests:
        if request.chains > MOST_CHAINS:
            raise InputError(f"the most chains is {MOST_CHAINS:,}; ask for more draws instead")
        sweeps = (request.warmup or 0) + request.draws * (request.sweeps or 1)
        if sweeps > MOST_SWEEPS:
            raise InputError(
                f"each chain would need {sweeps:.2g} sweeps, or {sweeps / 86400e6:.2g} days at a "
                f"million a second, and the most is {MOST_SWEEPS:.0e}; ask for fewer --sweeps, "
                "--warmup or --draws"
            )
        widest = max(len(part.controls) * part.chains for part in model.split(request))
        working_bytes = max(working_bytes, sample_bytes(model.layout(request.size)) * widest)
    need_memory(_WORKING_COPIES * working_bytes)


def samples_in(request: Request) -> int:
    return len(request.controls) * request.chains * request.draws
