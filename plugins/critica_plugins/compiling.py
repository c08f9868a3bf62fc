"""Compiles numerical loops."""

import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])


class _OptionalCache(FunctionCache):
    """numba's cache, which raises if the disk is full, though the compiled code is fine."""

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)  # type: ignore[no-untyped-call]
        except OSError:
            # The index is written first, and may now point at an older version's code.
            with contextlib.suppress(OSError):
                Path(self._cache_file._index_path).unlink()


def compile_cached(function: Function, **options: Any) -> Function:
    """Compile a function that releases the GIL, and keep its machine code on disk."""
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    with contextlib.suppress(RuntimeError):  # No folder is writable: compile in each process.
        compiled._cache = _OptionalCache(function)  # type: ignore[no-untyped-call]
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    """A self-contained loop. Its sums may be reordered, so that they vectorise."""
    return compile_cached(function, fastmath=True)
