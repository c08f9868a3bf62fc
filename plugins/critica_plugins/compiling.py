"""Compiles a self-contained numerical loop."""

import contextlib
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Sums may be reordered, so that they vectorise. The machine code is kept on disk."""
    compiled = numba.njit(nogil=True, fastmath=True, error_model="numpy")(function)
    with contextlib.suppress(RuntimeError):  # No folder is writable: compile in each process.
        compiled.enable_caching()
    return cast(Function, compiled)
