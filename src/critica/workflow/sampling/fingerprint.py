"""Tells whether someone's own model was edited since it filled a store."""

import dis
import hashlib
import inspect
from collections.abc import Iterator
from types import CodeType
from typing import Any

import numpy as np

from critica.contracts import Model

_SHIPPED_PACKAGES = ("critica", "critica_plugins")
_WITHOUT_EFFECT_ON_SAMPLES = ("suggested_sizes", "suggested_range", "exact_critical_point")


def code_fingerprint(model: Model) -> str | None:
    """A hash of the model's own methods and of what they use; None for a built-in model."""
    local = [
        base
        for base in type(model).__mro__
        if issubclass(base, Model) and _package(base) not in _SHIPPED_PACKAGES
    ]
    if not local:
        return None
    seen: set[CodeType] = set()
    words = [
        word
        for base in local
        for name, member in sorted(vars(base).items())
        if name not in _WITHOUT_EFFECT_ON_SAMPLES and not name.startswith("__")
        for word in _words(member, _package(base), seen)
    ]
    return hashlib.sha256("\n".join(words).encode()).hexdigest()[:16]


def _package(item: Any) -> str:
    return str(item.__module__).partition(".")[0]


def _words(item: Any, package: str, seen: set[CodeType]) -> Iterator[str]:
    if callable(item):
        item = inspect.unwrap(item)  # Look through decorators, numba's among them.
    if inspect.isfunction(item) and _package(item) == package:
        yield from _code_words(item.__code__, item.__globals__, package, seen)
    elif isinstance(item, int | float | str):
        yield repr(item)
    elif isinstance(item, np.ndarray) and not item.dtype.hasobject:
        yield hashlib.sha256(item.tobytes()).hexdigest()
    elif isinstance(item, tuple):
        yield from (word for part in item for word in _words(part, package, seen))


def _code_words(
    code: CodeType, scope: dict[str, Any], package: str, seen: set[CodeType]
) -> Iterator[str]:
    if code in seen:
        return
    seen.add(code)
    yield from (code.co_code.hex(), *code.co_names)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _code_words(constant, scope, package, seen)
        else:
            yield from _words(constant, package, seen)
    for instruction in dis.get_instructions(code):
        if instruction.opname == "LOAD_GLOBAL":
            yield from _words(scope.get(instruction.argval), package, seen)
