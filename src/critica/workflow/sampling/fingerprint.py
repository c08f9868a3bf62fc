"""Tells whether a model in a local file or a notebook was edited since it filled a store."""

import dis
import hashlib
import inspect
from collections.abc import Iterator
from types import CodeType
from typing import Any

import numpy as np

from critica.contracts import Model

_LOCAL_MODULES = ("__main__", "critica_local_plugin")
_WITHOUT_EFFECT_ON_SAMPLES = ("suggested_sizes", "suggested_range", "exact_critical_point")


def code_fingerprint(model: Model) -> str | None:
    """A hash of the model's own methods and of what they use; None for an installed model."""
    local = [base for base in type(model).__mro__ if base.__module__ in _LOCAL_MODULES]
    if not local:
        return None
    seen: set[CodeType] = set()
    words = [
        word
        for base in local
        for name, member in sorted(vars(base).items())
        if name not in _WITHOUT_EFFECT_ON_SAMPLES and not name.startswith("__")
        for word in _words(member, seen)
    ]
    return hashlib.sha256("\n".join(words).encode()).hexdigest()[:16]


def _words(item: Any, seen: set[CodeType]) -> Iterator[str]:
    if callable(item):
        item = inspect.unwrap(item)  # Look through decorators, numba's among them.
    if inspect.isfunction(item) and item.__module__ in _LOCAL_MODULES:
        yield from _code_words(item.__code__, item.__globals__, seen)
    elif isinstance(item, int | float | str):
        yield repr(item)
    elif isinstance(item, np.ndarray) and not item.dtype.hasobject:
        yield hashlib.sha256(item.tobytes()).hexdigest()
    elif isinstance(item, tuple):
        yield from (word for part in item for word in _words(part, seen))


def _code_words(code: CodeType, scope: dict[str, Any], seen: set[CodeType]) -> Iterator[str]:
    if code in seen:
        return
    seen.add(code)
    yield from (code.co_code.hex(), *code.co_names)
    for constant in code.co_consts:
        is_code = isinstance(constant, CodeType)
        yield from _code_words(constant, scope, seen) if is_code else _words(constant, seen)
    for instruction in dis.get_instructions(code):
        if instruction.opname == "LOAD_GLOBAL":
            yield from _words(scope.get(instruction.argval), seen)
