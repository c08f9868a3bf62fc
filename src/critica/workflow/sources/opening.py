"""Opens what the user named: a model or an ensemble."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import xarray as xr

from critica import registry
from critica.contracts import Model
from critica.ensemble.place import Place
from critica.ensemble.reading import as_tree
from critica.ensemble.store import Location, store_at
from critica.errors import InputError
from critica.workflow.arguments import choose_seed
from critica.workflow.sampling.ownership import writing
from critica.workflow.sources.base import Source
from critica.workflow.sources.model import ModelSource
from critica.workflow.sources.stored import StoredSource


def find_model(subject: Any, parameters: Mapping[str, Any] | None) -> Model | None:
    """The model that ``subject`` names, or None if it is an ensemble."""
    if isinstance(subject, xr.DataTree | xr.Dataset):
        is_ensemble = True
    elif isinstance(subject, str | os.PathLike):
        text = os.fspath(subject)
        is_name = isinstance(subject, str) and text in registry.available(Model)
        is_path = not isinstance(subject, str) or bool({*"/\\."} & {*text}) or Path(text).exists()
        is_ensemble = is_path and not is_name and not registry.names_file(text)
    else:
        is_ensemble = False
    if is_ensemble and parameters:
        raise InputError("parameters (-p) belong to a model; an ensemble takes none")
    return None if is_ensemble else registry.resolve(Model, subject, parameters)


@contextmanager
def open_source(
    subject: Any,
    parameters: Mapping[str, Any] | None = None,
    seed: int | None = None,
    store: Location | Place | None = None,
) -> Iterator[Source]:
    """Open a model or an ensemble. A model's samples go to ``store``, or a temporary one."""
    model = find_model(subject, parameters)
    if model is None:
        yield StoredSource(as_tree(subject), choose_seed(seed))
        return
    with store_at(store) as target, writing(target, model, seed) as store_seed:
        yield ModelSource(model, target, store_seed)
