"""What a plugin is. Every name here is also a public name of ``critica``."""

from critica.contracts.arrays import Array, Floats, Integers
from critica.contracts.classifier import Classifier, Learner
from critica.contracts.estimator import Curves, Estimator, Guidance
from critica.contracts.hookspecs import hookimpl
from critica.contracts.interrupt import check_interrupt
from critica.contracts.layout import Layout
from critica.contracts.model import Draws, IndependentModel, Model, Request
from critica.contracts.plugin import Plugin
from critica.contracts.reader import NamedArray, Reader, Row, Sheet, Workspace
from critica.contracts.reducer import Reducer

__all__ = [
    "Array",
    "Classifier",
    "Curves",
    "Draws",
    "Estimator",
    "Floats",
    "Guidance",
    "IndependentModel",
    "Integers",
    "Layout",
    "Learner",
    "Model",
    "NamedArray",
    "Plugin",
    "Reader",
    "Reducer",
    "Request",
    "Row",
    "Sheet",
    "Workspace",
    "check_interrupt",
    "hookimpl",
]
