"""Tells whether someone's own model was edited since it filled a store.

Bytecode is what really runs, and is always at hand, but it changes with Python. Source does
not change, but a prompt keeps none. A fingerprint therefore has a hash of each.
"""

import ast
import dis
import hashlib
import inspect
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from critica.contracts import Model

_SHIPPED_PACKAGES = ("critica", "critica_plugins")
_WITHOUT_EFFECT_ON_SAMPLES = ("suggested_sizes", "suggested_range", "exact_critical_point")

# Turns a function into words, given the package to stay in and the code that was already read.
Reader = Callable[[FunctionType, str, set[CodeType]], Iterator[str]]


def code_fingerprint(model: Model) -> str | None:
    """``BYTECODE-SOURCE``, of the model's own methods and what they use; None if built in."""
    local = [
        base
        for base in type(model).__mro__
        if issubclass(base, Model) and _package(base) not in _SHIPPED_PACKAGES
    ]
    if not local:
        return None
    bytecode = _digest(local, _bytecode_words)
    try:
        return f"{bytecode}-{_digest(local, _source_words)}"
    except (OSError, SyntaxError):
        return bytecode


def _digest(classes: list[type[Model]], read: Reader) -> str:
    seen: set[CodeType] = set()
    words = [
        word
        for base in classes
        for name, member in sorted(vars(base).items())
        if name not in _WITHOUT_EFFECT_ON_SAMPLES and not name.startswith("__")
        for word in _words(member, _package(base), seen, read)
    ]
    return hashlib.sha256("\n".join(words).encode()).hexdigest()[:16]


def _package(item: Any) -> str:
    return str(item.__module__).partition(".")[0]


def _words(item: Any, package: str, seen: set[CodeType], read: Reader) -> Iterator[str]:
    if callable(item):
        item = inspect.unwrap(item)  # Look through decorators, numba's among them.
    if inspect.isfunction(item) and _package(item) == package:
        yield from read(item, package, seen)
    elif isinstance(item, int | float | str):
        yield repr(item)
    elif isinstance(item, np.ndarray) and not item.dtype.hasobject:
        yield hashlib.sha256(item.tobytes()).hexdigest()
    elif isinstance(item, tuple):
        yield from (word for part in item for word in _words(part, package, seen, read))


def _bytecode_words(function: FunctionType, package: str, seen: set[CodeType]) -> Iterator[str]:
    def read(code: CodeType) -> Iterator[str]:
        if code in seen:
            return
        seen.add(code)
        yield from (code.co_code.hex(), *code.co_names)
        for constant in code.co_consts:
            if isinstance(constant, CodeType):
                yield from read(constant)
            else:
                yield from _words(constant, package, seen, _bytecode_words)
        for name in _globals(code):
            yield from _words(function.__globals__.get(name), package, seen, _bytecode_words)

    return read(function.__code__)


def _source_words(function: FunctionType, package: str, seen: set[CodeType]) -> Iterator[str]:
    if function.__code__ in seen:
        return
    seen.add(function.__code__)
    source = inspect.getsource(function)
    yield from _syntax(ast.parse(f"if True:\n{source}" if source[0].isspace() else source))
    for name in sorted({name for code in _nested(function.__code__) for name in _globals(code)}):
        yield from _words(function.__globals__.get(name), package, seen, _source_words)


def _syntax(node: Any) -> Iterator[str]:
    """Unlike `ast.dump`, this leaves out what is empty, and so the fields that Python adds."""
    if isinstance(node, list):
        yield from (word for part in node for word in _syntax(part))
    elif isinstance(node, ast.Constant):
        # Python 3.12 pads the format of an f-string with empty strings.
        yield from [ascii(node.value)] * (node.value != "")
    elif isinstance(node, ast.AST):
        yield f"{type(node).__name__}("
        for field, value in sorted(ast.iter_fields(node)):
            if words := list(_syntax(value)):
                yield from (field, *words)
        yield ")"
    elif node is not None:
        yield ascii(node)


def _globals(code: CodeType) -> list[str]:
    return [step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"]


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)
