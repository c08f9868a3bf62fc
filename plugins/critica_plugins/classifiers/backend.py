"""Imports Keras late, on a backend that can train, and lends it with its default settings."""

import json
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from critica import InputError

_TRAINING_BACKENDS = ("jax", "tensorflow", "torch")
# The policy comes first: until it is set, Keras derives it from floatx.
_DEFAULTS = {
    "dtype_policy": "float32",
    "floatx": "float32",
    "epsilon": 1e-7,
    "image_data_format": "channels_last",
}

_in_use = threading.RLock()


@contextmanager
def default_keras() -> Iterator[Any]:
    """Keras for one thread. The user's own settings are put back afterwards."""
    with _in_use, ExitStack() as restore:
        keras = _load()
        for name, value in _DEFAULTS.items():
            change = getattr(keras.config, f"set_{name}")
            restore.callback(change, getattr(keras.config, name)())
            change(value)
        yield keras


def _load() -> Any:
    """Keras defaults to TensorFlow, installed or not. JAX stands in for such a choice."""
    if "keras" not in sys.modules:
        # JAX would take three quarters of a GPU's memory, for a network of some megabytes.
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
        chosen = _chosen_backend()
        if chosen not in _TRAINING_BACKENDS or find_spec(chosen) is None:
            os.environ["KERAS_BACKEND"] = "jax"
    keras = import_module("keras")
    if keras.config.backend() in ("numpy", "openvino"):
        raise InputError(
            f"Keras was imported on the backend {keras.config.backend()}, which cannot train; set "
            "KERAS_BACKEND=jax before importing it, or use the classifier sklearn"
        )
    return keras


def _chosen_backend() -> str:
    settings = Path(os.environ.get("KERAS_HOME", "~/.keras")).expanduser() / "keras.json"
    try:
        saved = json.loads(settings.read_text(encoding="utf-8")).get("backend")
    except (OSError, ValueError):
        saved = None
    return os.environ.get("KERAS_BACKEND") or saved or "tensorflow"
