"""The verb `import`: from a user's files or arrays to an ensemble."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from critica.contracts import Array, Layout
from critica.ensemble.readers.gathering import Gatherer
from critica.ensemble.readers.options import Options, parse_shape
from critica.ensemble.readers.paths import find_files
from critica.ensemble.readers.spool import Piece, Spool
from critica.ensemble.readers.values import encoded, spelled
from critica.ensemble.reading import open_ensemble
from critica.ensemble.schema import Description
from critica.ensemble.staging import staged
from critica.ensemble.store import Location, Store
from critica.errors import InputError
from critica.results.importing import Imported, ImportedSize
from critica.statistics.autocorrelation import by_chain, integrated_time
from critica.statistics.probes import probes
from critica.workflow.output import provenance, versions
from critica.workflow.progress import progress
from critica.workflow.resources import need_memory

APPEND_BYTES = 2**26


def import_ensemble(
    source: Any,
    *,
    output: Location | None = None,
    control: Any = None,
    control_column: str | int | None = None,
    control_file: Location | None = None,
    control_name: str | None = None,
    shape: str | Sequence[int | str] | None = None,
    key: str | None = None,
    transpose: bool = False,
    packed_bits: bool = False,
    values: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> xr.DataTree:
    """Make an ensemble from files, folders or patterns, or from arrays and xarray objects.

    ``control`` labels arrays: one value, one per sample, or one per array in a list. The other
    options are those of ``critica import``. With no ``output`` the ensemble is in memory. What
    was understood is in ``attrs["origin"]``. Files are read here, whatever the ``scheduler``.
    """
    if control is not None and control_file is not None:
        raise InputError("give control or control_file, not both")
    if workers is not None and workers < 1:
        raise InputError(f"--workers must be at least 1, not {workers}")
    with tempfile.TemporaryDirectory() as scratch:
        target = Store(Path(scratch, "ensemble.zarr") if output is None else output)
        with staged(target) as store, tempfile.TemporaryFile(dir=store.path) as file:
            options = Options(
                shape=parse_shape(shape),
                key=key,
                control_column=control_column,
                transpose=transpose,
                packed_bits=packed_bits,
                values=values,
                scratch=store.path,
            )
            spool = Spool(file)
            gatherer = Gatherer(spool, options, control_file if control is None else control)
            sources = _gather(gatherer, source)
            label = gatherer.control_label()
            name = control_name or ("control" if label.startswith("column ") else label)
            store.create(Description(control_name=name, versions=versions()))
            imported = _write(store, spool, label, values)
            imported.sources, imported.notes = sources, list(gatherer.notes)
            imported.provenance = provenance("import_ensemble", _subject(source), None)
            imported.warnings = list(_warnings(imported.sizes))
            store.update(origin=imported.model_dump(mode="json"), complete=True)
        ensemble = open_ensemble(target.location)
        if output is not None:
            return ensemble
        need_memory(2 * ensemble.nbytes, "give an output, to keep the samples on disk")
        return ensemble.compute(scheduler="threads")


def _warnings(sizes: list[ImportedSize]) -> Iterator[str]:
    for size in sizes:
        if size.controls == 1:
            yield f"Size {size.size} has one control value; a transition needs a range of them."
        elif size.samples < 2 * size.controls:
            yield (
                f"Size {size.size} has about one sample per control value, and the analyses need"
                " several; check the shape, or round the control values."
            )


def _subject(source: Any) -> Any:
    return source if isinstance(source, str | os.PathLike) else f"<{type(source).__name__}>"


def _gather(gatherer: Gatherer, source: Any) -> int:
    source = list(source) if isinstance(source, Iterator) else source
    paths = source if isinstance(source, list | tuple) else [source]
    if not all(isinstance(path, str | os.PathLike) for path in paths):
        gatherer.add_object(source)
        return 1
    files = gatherer.select(find_files(paths))
    with progress("Reading", len(files)) as advance:
        for file in files:
            gatherer.add_file(file)
            advance(1)
    return len(files)


def _write(store: Store, spool: Spool, label: str, kind: str | None) -> Imported:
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
        words = f"The values {spelled(states)} are the states {spelled(numbers)}."
    else:
        span = f"from {spool.census.low:g} to {spool.census.high:g}"
        words = f"The values, {span}, are {'angles in radians' if angular else 'real numbers'}."
    sizes = []
    for size, held in points.items():
        layout = Layout(spool.lattices[size], len(states) if states else None, angular)
        sizes.append(_write_size(store, spool, size, held, layout, states))
    control_name = store.describe().control_name
    return Imported(sources=1, control_name=control_name, states=states, values=words, sizes=sizes)


def _write_size(
    store: Store,
    spool: Spool,
    size: int,
    points: list[tuple[float, list[list[Piece]]]],
    layout: Layout,
    states: list[float] | None,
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
