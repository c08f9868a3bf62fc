"""Checks what a model returned, before any of it is stored."""

from typing import Any

import numpy as np

from critica.contracts import Array, Draws, Model, Request
from critica.ensemble.schema import COORDINATE_NAMES
from critica.errors import InputError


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
