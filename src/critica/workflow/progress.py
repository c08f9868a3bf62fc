"""Lets the verbs tell whoever listens how far they are, without printing."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

Advance = Callable[[float], None]
Listener = Callable[[str, float | None], AbstractContextManager[Advance]]

listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def progress(label: str, total: float | None = None) -> Iterator[Advance]:
    """Announce a step. Call the yielded function with each amount of work done."""
    show = listener.get()
    if show is None:
        yield lambda amount: None
    else:
        with show(label, total) as advance:
            yield advance
