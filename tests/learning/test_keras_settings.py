"""A user's own Keras settings change no answer, and stay as they were."""

import os
import subprocess
import sys

import numpy as np
import pytest

import critica
from critica import Layout
from critica.workflow.output import provenance
from critica_plugins.classifiers import Pooled, ResNet
from critica_plugins.classifiers.backend import default_keras
from critica_plugins.classifiers.pooled import shared_model
from support.magnets import magnet

ODD = {"dtype_policy": "mixed_float16", "floatx": "float16", "image_data_format": "channels_first"}


@pytest.fixture
def keras():
    with default_keras() as module:
        return module


def test_odd_settings_give_the_same_scores(keras):
    labels = np.arange(64) % 2
    samples = magnet(np.random.default_rng(0), 0.9 * labels, (4, 6))

    def scores():
        shared_model.cache_clear()
        for classifier in (Pooled(), ResNet(filters=3, blocks=1)):
            learner = classifier.build(Layout((4, 6), 2), 0)
            learner.fit(samples, labels, 1.0, 3)
            yield learner.score(samples).tolist()

    expected = list(scores())
    with default_keras():  # Which restores the settings for later tests.
        for name, value in ODD.items():
            getattr(keras.config, f"set_{name}")(value)
        assert list(scores()) == expected
        assert keras.config.dtype_policy().name == "mixed_float16"
        assert keras.config.image_data_format() == "channels_first"


def test_a_backend_that_cannot_train_is_passed_over_and_the_gpu_is_not_filled():
    script = (
        "import os; from critica_plugins.classifiers.backend import default_keras\n"
        "with default_keras() as keras:\n"
        "    print(keras.config.backend(), os.environ['XLA_PYTHON_CLIENT_PREALLOCATE'])"
    )
    env = {name: value for name, value in os.environ.items() if not name.startswith("XLA_")}
    env["KERAS_BACKEND"] = "numpy"
    printed = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True).stdout
    assert printed.split() == [b"jax", b"false"]


def test_such_a_backend_is_refused_once_it_is_imported(keras, monkeypatch):
    monkeypatch.setattr(keras.config, "backend", lambda: "numpy")
    with pytest.raises(critica.InputError, match="numpy, which cannot train"):
        ResNet().build(Layout((4, 4), 2), 0)


def test_provenance_names_the_backend(keras):
    versions = provenance("iterate", "potts", 1).versions
    assert versions["keras backend"].split()[0] == keras.backend.backend()
