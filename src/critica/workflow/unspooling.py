"""Writes what an import has gathered to a store, and measures its autocorrelation on the way."""

from collections.abc import Iterator

import numpy as np

from critica.contracts import Array, Floats, Layout
from critica.ensemble.readers.configurations.observables import observables
from critica.ensemble.readers.configurations.spool import Piece, Spool
from critica.ensemble.readers.configurations.values import encoded
from critica.ensemble.readers.options import listed
from critica.ensemble.store import Store
from critica.results.importing import Imported, ImportedSize
from critica.statistics.autocorrelation import by_chain, integrated_time
from critica.statistics.probes import probes
from critica.workflow.progress import progress

APPEND_BYTES = 2**26


def write_spool(store: Store, spool: Spool, label: str, kind: str | None) -> Imported:
    """``label`` names the control, and ``kind`` is what the user says that a site holds."""
    points = {size: list(spool.chains(size, label)) for size in sorted(spool.pieces)}
    met = [
        set().union(*(piece.values for chain in chains for piece in chain))
        for held in points.values()
        for _, chains in held
    ]
    states = spool.census.states(kind, met)
    angular = states is None and spool.census.is_angular(kind)
    if states is not None:
        numbers = [float(state) for state in range(len(states))]
        words = f"The values {listed(states)} are the states {listed(numbers)}."
    else:
        span = f"from {spool.census.low:g} to {spool.census.high:g}"
        words = f"The values, {span}, are {'angles in radians' if angular else 'real numbers'}."
    sizes, (beside, notes) = [], observables(spool, label)
    for size, held in points.items():
        layout = Layout(spool.lattices[size], len(states) if states else None, angular)
        sizes.append(_write_size(store, spool, size, held, layout, states, beside[size]))
    control_name = store.describe().control_name
    return Imported(
        sources=1, control_name=control_name, states=states, values=words, sizes=sizes, notes=notes
    )


def _write_size(
    store: Store,
    spool: Spool,
    size: int,
    points: list[tuple[float, list[list[Piece]]]],
    layout: Layout,
    states: list[float] | None,
    beside: dict[str, Floats],
) -> ImportedSize:
    """Write by control value and then by chain, measuring the autocorrelation on the way."""
    pieces = [piece for _, chains in points for chain in chains for piece in chain]
    lengths = [sum(piece.count for piece in chain) for _, chains in points for chain in chains]
    counts = np.array([sum(p.count for chain in chains for p in chain) for _, chains in points])
    controls = [value for value, _ in points]
    labels = {
        "control": np.repeat(controls, counts),
        "chain": np.repeat(np.arange(len(lengths)), lengths),
        "draw": np.concatenate([np.arange(length) for length in lengths]),
        **beside,
    }
    measured, start = [], 0
    with progress(f"Writing size {size}", counts.sum()) as advance:
        for block in _blocks(spool, size, pieces, layout, states):
            columns = {name: column[start : start + len(block)] for name, column in labels.items()}
            store.append(size, layout, {"configuration": block, **columns})
            measured.append(probes(block, layout))
            start += len(block)
            advance(len(block))
    series, ends = np.concatenate(measured), np.cumsum(counts)
    times = [
        max(
            integrated_time(by_chain(probe, labels["chain"][rows], labels["draw"][rows]))
            for probe in series[rows].T
        )
        for rows in map(slice, ends - counts, ends)
    ]
    return ImportedSize(
        size=size,
        shape=list(layout.shape),
        samples=start,
        chains=len(lengths),
        controls=len(points),
        range=(controls[0], controls[-1]),
        autocorrelation_time=max(times),
        slowest=controls[int(np.argmax(times))],
        effective_size=float(np.sum(counts / times)),
    )


def _blocks(
    spool: Spool, size: int, pieces: list[Piece], layout: Layout, states: list[float] | None
) -> Iterator[Array]:
    """The pieces as stored, gathered into few large blocks, since each append has a fixed cost."""
    held, nbytes = [], 0
    for piece in pieces:
        held.append(encoded(spool.read(size, piece), states, layout))
        nbytes += held[-1].nbytes
        if nbytes >= APPEND_BYTES or piece is pieces[-1]:
            yield np.concatenate(held)
            held, nbytes = [], 0
