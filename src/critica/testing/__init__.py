"""Conformance checks for plugin authors. The built-ins pass the same ones.

Each takes a plugin's class, an object of it, or its name, and raises `AssertionError` with what
is wrong.
"""

from critica.testing.analysis import check_classifier, check_estimator, check_reducer
from critica.testing.enumeration import check_enumeration
from critica.testing.models import check_model
from critica.testing.readers import check_reader

__all__ = [
    "check_classifier",
    "check_enumeration",
    "check_estimator",
    "check_model",
    "check_reader",
    "check_reducer",
]
