"""Built-in classifiers: a fast default, the paper's networks, and scikit-learn's."""

from critica import Classifier, hookimpl
from critica_plugins.classifiers.adapter import Sklearn
from critica_plugins.classifiers.architectures import BLSTM, CNN, ResNet
from critica_plugins.classifiers.pooled import Pooled


@hookimpl
def critica_classifiers() -> list[type[Classifier]]:
    return [Pooled, CNN, BLSTM, ResNet, Sklearn]
