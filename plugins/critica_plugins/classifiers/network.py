"""A Keras network on whole configurations: its settings, and its training."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, Literal, TypeAlias

import numpy as np
from pydantic import Field

from critica import Array, Classifier, Floats, InputError, Integers, Layout, check_interrupt
from critica_plugins.classifiers.backend import default_keras
from critica_plugins.classifiers.training import BatchLearner

Encoding: TypeAlias = Literal["numbers", "one_hot"]
Seeds: TypeAlias = Callable[[], int]
_BATCHES_PER_CHECK = 15
# Adam holds four floats for each weight.
_MOST_WEIGHTS = 10**8
FIRST_LAYER = "first_layer"


class Network(Classifier):
    """A Keras network from whole configurations to a two-way softmax, trained by Adam."""

    is_convolutional: ClassVar[bool] = True

    batch_size: int = Field(64, ge=2, le=4096, description="samples in a training batch")
    learning_rate: float = Field(1e-3, gt=0, description="Adam's rate at the start of a training")
    decay: float = Field(1.0, gt=0, le=1, description="factor on the rate after each batch")
    encoding: Encoding = Field("numbers", description="states as the paper's numbers, or one-hot")

    @abstractmethod
    def logits(self, keras: Any, sites: Any, seeds: Seeds) -> Any:
        """The network: from a tensor (batch, *axes, channel) to two logits."""

    def build(self, layout: Layout, seed: int) -> "NetworkLearner":
        return NetworkLearner(self, layout, seed)

    def images(self, weights: list[Floats]) -> dict[str, Floats]:
        """The first layer's weights, as titled stacks of images."""
        return {"First-layer filters": np.moveaxis(weights[0][..., 0, :], -1, 0)}

    def _check_weights(self, count: int) -> None:
        if count > _MOST_WEIGHTS:
            raise InputError(
                f"{self.name} would need {count:.1e} weights at this size, over the limit of "
                f"{_MOST_WEIGHTS:.0e}; use a smaller size, or the classifier pooled or resnet"
            )


class NetworkLearner(BatchLearner):
    """A `Network` in training."""

    def __init__(self, settings: Network, layout: Layout, seed: int) -> None:
        super().__init__(settings.batch_size, _BATCHES_PER_CHECK, seed)
        self.settings = settings
        self.layout = layout
        with default_keras() as keras:
            sites = keras.Input(self._encode(np.zeros((1, *layout.shape), layout.dtype)).shape[1:])
            self.model = keras.Model(sites, settings.logits(keras, sites, self.next_seed))
            self.model.compile(
                keras.optimizers.Adam(settings.learning_rate),
                keras.losses.SparseCategoricalCrossentropy(from_logits=True),
            )

    def train(self, batches: Iterator[tuple[int, Array, Integers]]) -> None:
        for number, configurations, labels in batches:
            rate = self.settings.learning_rate * self.settings.decay**number
            with default_keras():
                self.model.optimizer.learning_rate = rate
                self.model.train_on_batch(self._encode(configurations), labels.astype(np.int32))

    def score(self, configurations: Array) -> Floats:
        from scipy.special import softmax

        count = len(configurations)
        logits = []
        for start in range(0, count, self.batch_size):
            check_interrupt()
            # The last batch is padded, since each new shape would be compiled.
            rows = np.arange(start, start + self.batch_size).clip(max=count - 1)
            # Layers keep the settings that they were built with, so threads need not take turns.
            logits.append(self.model.predict_on_batch(self._encode(configurations[rows])))
        probabilities: Floats = softmax(np.concatenate(logits)[:count], axis=1)
        return probabilities[:, 1]

    def weights(self) -> dict[str, Floats]:
        return self.settings.images(self.model.get_layer(FIRST_LAYER).get_weights())

    def outputs(self, configuration: Array) -> Floats | None:
        if not self.settings.is_convolutional:
            return None
        with default_keras() as keras:
            maps = self.model.get_layer(FIRST_LAYER)(self._encode(configuration[None]))
            images: Floats = keras.ops.convert_to_numpy(maps)[0]
        return np.moveaxis(images, -1, 0)

    def _encode(self, configurations: Array) -> Floats:
        """Axes past the third, which no convolution covers, join the channels."""
        if self.layout.states and self.settings.encoding == "numbers":
            encoded: Floats = configurations.astype(np.float32)
        else:
            encoded = self.layout.encode(configurations)
        axes = (len(configurations), *self.layout.shape[:3])
        return encoded.reshape(*axes, encoded.size // math.prod(axes))
