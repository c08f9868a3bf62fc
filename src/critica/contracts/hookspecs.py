"""The hooks. They only register: each returns a list of plugin classes."""

from collections.abc import Sequence

import pluggy

from critica.contracts.classifier import Classifier
from critica.contracts.estimator import Estimator
from critica.contracts.model import Model
from critica.contracts.reader import Reader
from critica.contracts.reducer import Reducer

hookspec = pluggy.HookspecMarker("critica")
hookimpl = pluggy.HookimplMarker("critica")


@hookspec
def critica_models() -> Sequence[type[Model]]:
    """Return the model classes that this plugin supplies."""
    raise NotImplementedError


@hookspec
def critica_reducers() -> Sequence[type[Reducer]]:
    """Return the reducer classes that this plugin supplies."""
    raise NotImplementedError


@hookspec
def critica_classifiers() -> Sequence[type[Classifier]]:
    """Return the classifier classes that this plugin supplies."""
    raise NotImplementedError


@hookspec
def critica_estimators() -> Sequence[type[Estimator]]:
    """Return the estimator classes that this plugin supplies."""
    raise NotImplementedError


@hookspec
def critica_readers() -> Sequence[type[Reader]]:
    """Return the reader classes that this plugin supplies."""
    raise NotImplementedError
