"""Lets work in a dask thread stop soon after Ctrl-C, or after another task fails."""

import threading

_thread = threading.local()


def watch(stop: threading.Event) -> None:
    """Make `check_interrupt` in this thread follow ``stop``."""
    _thread.stop = stop


def check_interrupt() -> None:
    """Raise if the job was stopped. Call it at least every 0.2 s during long work."""
    stop = getattr(_thread, "stop", None)
    if stop is not None and stop.is_set():
        raise KeyboardInterrupt
