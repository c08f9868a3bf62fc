"""Compiles numerical loops."""

import contextlib
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def compile_cached(function: Function, **options: Any) -> Function:
    """Compile a function that releases the GIL, and keep its machine code on disk."""
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    with contextlib.suppress(RuntimeError):  # No folder is writable: compile in each process.
        compiled.enable_caching()
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    """A self-contained loop. Its sums may be reordered, so that they vectorise."""
    return compile_cached(function, fastmath=True)
