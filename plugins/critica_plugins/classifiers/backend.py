"""Imports Keras late, on a backend that is installed."""

import json
import os
import sys
import threading
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

_importing = threading.Lock()


def load_keras() -> Any:
    """Keras defaults to TensorFlow, installed or not. JAX stands in for such a choice."""
    with _importing:
        if "keras" not in sys.modules and find_spec(_chosen_backend()) is None:
            os.environ["KERAS_BACKEND"] = "jax"
        return import_module("keras")


def _chosen_backend() -> str:
    settings = Path(os.environ.get("KERAS_HOME", "~/.keras")).expanduser() / "keras.json"
    try:
        saved = json.loads(settings.read_text(encoding="utf-8")).get("backend")
    except (OSError, ValueError):
        saved = None
    return os.environ.get("KERAS_BACKEND") or saved or "tensorflow"
