"""The verb `import`: from a user's files or arrays to an ensemble."""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import xarray as xr

from critica import registry
from critica.ensemble.readers.configurations.gathering import Gatherer
from critica.ensemble.readers.configurations.spool import Spool
from critica.ensemble.readers.configurations.values import VALUES
from critica.ensemble.readers.options import Options, parse_assignments, parse_shape
from critica.ensemble.readers.paths import find_files
from critica.ensemble.reading import open_ensemble
from critica.ensemble.resources import need_memory
from critica.ensemble.schema import Description
from critica.ensemble.staging import staged
from critica.ensemble.store import Location, store_at
from critica.errors import InputError
from critica.results.importing import ImportedSize
from critica.workflow.arguments import whole_number
from critica.workflow.output import provenance, versions
from critica.workflow.progress import progress
from critica.workflow.unspooling import write_spool


def import_ensemble(
    source: Any,
    *,
    output: Location | None = None,
    control: Any = None,
    control_column: str | int | None = None,
    control_file: Location | None = None,
    control_name: str | None = None,
    skip_columns: int = 0,
    columns: str | Sequence[str] | Mapping[str, Any] | None = None,
    where: str | Sequence[str] | Mapping[Any, Any] | None = None,
    reader: Any = None,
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
    if workers is not None:
        whole_number("--workers", workers)
    if values not in (None, *VALUES):
        raise InputError(f"--values is one of {', '.join(VALUES)}, not {values!r}")
    parts = parse_assignments("--columns", columns)
    if control_column is not None:
        parts["control"] = [str(control_column)]
    with store_at(output) as target:
        with staged(target) as store, tempfile.TemporaryFile(dir=store.path) as file:
            options = Options(
                shape=parse_shape(shape),
                key=key,
                columns=parts,
                where=parse_assignments("--where", where),
                skip_columns=whole_number("--skip-columns", skip_columns, least=0),
                transpose=transpose,
                packed_bits=packed_bits,
                scratch=store.path,
            )
            spool = Spool(file, options.where)
            given = control_file if control is None else control
            gatherer = Gatherer(spool, registry.readers(reader), options, given)
            sources = _gather(gatherer, source)
            label = gatherer.control_label()
            name = control_name or ("control" if label.startswith(("column ", "item ")) else label)
            store.create(Description(control_name=name, versions=versions()))
            imported = write_spool(store, spool, label, values)
            imported.sources, imported.notes = sources, [*gatherer.notes, *imported.notes]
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
        gatherer.add(source)
        return 1
    files = gatherer.select(find_files(paths))
    with progress("Reading", len(files)) as advance:
        for file in files:
            gatherer.add(file)
            advance(1)
    return len(files)
