"""Every built-in passes the conformance checks, and faulty plugins do not."""

import threading

import numpy as np
import pytest

import critica
from critica import testing
from critica_plugins.classifiers.architectures import BLSTM, CNN, ResNet
from support.coins import Coins

# validation/conformance.py checks these with their defaults, and umap, which compiles for a minute.
SMALL = {
    "cnn": CNN(filters=4, units=16, learning_rate=0.01),
    "blstm": BLSTM(units=8, learning_rate=0.02),
    "resnet": ResNet(filters=4, blocks=1, learning_rate=0.02),
}
BUILT_IN = [
    plugin
    for plugin in critica.plugins().plugins
    if plugin.origin.startswith("critica ") and plugin.name != "umap" and plugin.kind != "reader"
]


@pytest.mark.parametrize("plugin", BUILT_IN, ids=lambda plugin: plugin.name)
def test_built_in_conforms(plugin):
    if plugin.name in SMALL:
        testing.check_classifier(SMALL[plugin.name], layouts=[critica.Layout((4, 4), states=2)])
    else:
        getattr(testing, f"check_{plugin.kind}")(plugin.name)


class OwnGenerator(Coins):
    def draw(self, size, control, rng):
        return super().draw(size, control, np.random.default_rng())


class FixedSeed(Coins):
    def draw(self, size, control, rng):
        return super().draw(size, control, np.random.default_rng(0))


class WrongShape(Coins):
    def draw(self, size, control, rng):
        return super().draw(size + 1, control, rng)


class Spins(Coins):
    def draw(self, size, control, rng):
        return {"configuration": rng.choice([-1, 1], size)}


class LosesControls(Coins):
    def split(self, request):
        return super().split(request)[1:]


class Unpicklable(Coins):
    lock: object = None


class Noise(critica.Reducer):
    def embed(self, configurations, control, layout, seed):
        return control, np.random.default_rng(seed).random((len(control), 2))


class Undecided(critica.Learner):
    def fit(self, configurations, labels, accuracy, batches):
        return 1.0

    def score(self, configurations):
        return np.full(len(configurations), 0.5)


class Lazy(critica.Classifier):
    def build(self, layout, seed):
        return Undecided()


class Overconfident(critica.Estimator):
    def estimate(self, curves, guidance):
        point = critica.Estimate(value=curves.control.mean(), error=1e-6)
        return critica.Scaling(transitions=[{"status": "confirmed", "critical_point": point}])


def test_a_plain_model_conforms():
    testing.check_model(Coins)


@pytest.mark.parametrize(
    ("check", "plugin", "fault"),
    [
        (testing.check_model, OwnGenerator, "one seed gave two results"),
        (testing.check_model, FixedSeed, "the seed is ignored"),
        (testing.check_model, WrongShape, "shape"),
        (testing.check_model, Spins, "states outside 0 to 1"),
        (testing.check_model, LosesControls, "exactly once"),
        (testing.check_model, Unpicklable(lock=threading.Lock()), "does not pickle"),
        (testing.check_reducer, Noise, "mixes up"),
        (testing.check_classifier, Lazy, "50% of plainly different"),
        (testing.check_estimator, Overconfident, "the truth is"),
    ],
)
def test_a_faulty_plugin_is_caught(check, plugin, fault):
    with pytest.raises(AssertionError, match=fault):
        check(plugin)
