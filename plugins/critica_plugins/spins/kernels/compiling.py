"""The decorators that compile kernels."""

import hashlib
from pathlib import Path
from typing import Any, cast

import numba

from critica_plugins.compiling import Function, compile_cached

# Kernels allocate nothing, so they can do without reference counts.
_LEAN: dict[str, Any] = {"_nrt": False, "no_cfunc_wrapper": True}
_INNER = {"no_cpython_wrapper": True, "error_model": "numpy", **_LEAN}
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_DIGEST = hashlib.sha256(_SOURCES).hexdigest()[:8]


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep its machine code on disk."""
    # numba overlooks changes to callees in other files, but names its cache after this.
    function.__qualname__ += f"_{_DIGEST}"
    return compile_cached(function, **_LEAN)


def routine(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return cast(Function, numba.njit(**_INNER)(function))


def inline(function: Function) -> Function:
    """Compile a small function into its callers, so that vectors stay in registers."""
    return cast(Function, numba.njit(forceinline=True, **_INNER)(function))
