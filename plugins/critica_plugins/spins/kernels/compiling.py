"""The decorators that compile kernels."""

import contextlib
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they can do without reference counts.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "_nrt": False,
    "no_cfunc_wrapper": True,
}
_INNER = {"no_cpython_wrapper": True, **_OPTIONS}
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_DIGEST = hashlib.sha256(_SOURCES).hexdigest()[:8]


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep its machine code on disk."""
    # numba overlooks changes to callees in other files, but names its cache after this.
    function.__qualname__ += f"_{_DIGEST}"
    compiled = numba.njit(**_OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # No folder is writable: compile in each process.
        compiled.enable_caching()
    return cast(Function, compiled)


def routine(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return cast(Function, numba.njit(**_INNER)(function))


def inline(function: Function) -> Function:
    """Compile a small function into its callers, so that vectors stay in registers."""
    return cast(Function, numba.njit(forceinline=True, **_INNER)(function))
