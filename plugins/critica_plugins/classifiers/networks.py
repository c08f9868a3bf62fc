"""The paper's two networks, with its settings as their defaults, and a small residual one."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, Literal, TypeAlias

import numpy as np
from pydantic import Field

from critica import Array, Classifier, Floats, InputError, Integers, Layout, check_interrupt
from critica_plugins.classifiers.backend import load_keras
from critica_plugins.classifiers.training import BatchLearner

Activation: TypeAlias = Literal["elu", "relu", "swish"]
Encoding: TypeAlias = Literal["numbers", "one_hot"]
Seeds: TypeAlias = Callable[[], int]

_BATCHES_PER_CHECK = 15
# Adam holds four floats for each weight.
_MOST_WEIGHTS = 10**8
_FIRST_LAYER = "first_layer"


class Network(Classifier):
    """A Keras network from whole configurations to a two-way softmax, trained by Adam."""

    batch_size: int = Field(64, ge=2, le=4096, description="samples in a training batch")
    learning_rate: float = Field(1e-3, gt=0, description="Adam's rate at the start of a training")
    decay: float = Field(1.0, gt=0, le=1, description="factor on the rate after each batch")
    encoding: Encoding = Field("numbers", description="states as the paper's numbers, or one-hot")

    @abstractmethod
    def logits(self, keras: Any, sites: Any, seeds: Seeds) -> Any:
        """The network: from a tensor (batch, *axes, channel) to two logits."""

    def build(self, layout: Layout, seed: int) -> "NetworkLearner":
        return NetworkLearner(self, layout, seed)

    def _check_weights(self, count: int) -> None:
        if count > _MOST_WEIGHTS:
            raise InputError(
                f"{self.name} would need {count:.1e} weights at this size, over the limit of "
                f"{_MOST_WEIGHTS:.0e}; use a smaller size, or the classifier pooled or resnet"
            )


class CNN(Network):
    """The paper's convolutional network: two convolutions with pooling, then a dense layer."""

    learning_rate: float = Field(1e-4, gt=0, description="Adam's rate at the start of a training")
    decay: float = Field(0.99, gt=0, le=1, description="factor on the rate after each batch")
    activation: Activation = Field("elu", description="elu, relu or swish")
    pooling: Literal["max", "average", "l2"] = Field("max", description="max, average or l2")
    filters: int = Field(32, ge=1, le=512, description="first-layer kernels; the second has twice")
    kernel: int = Field(4, ge=1, le=16, description="width of a kernel")
    units: int = Field(1024, ge=1, description="neurons in the dense layer")
    dropout: float = Field(0.5, ge=0, lt=1, description="probability of zeroing")

    def logits(self, keras: Any, sites: Any, seeds: Seeds) -> Any:
        def small() -> dict[str, Any]:
            return {
                f"{part}_initializer": keras.initializers.TruncatedNormal(0, 0.05, seeds())
                for part in ("kernel", "bias")
            }

        axes = len(sites.shape) - 2
        convolution = getattr(keras.layers, f"Conv{axes}D")
        shared = {"kernel_size": self.kernel, "padding": "same", "activation": self.activation}
        hidden = convolution(self.filters, name=_FIRST_LAYER, **shared, **small())(sites)
        hidden = convolution(2 * self.filters, **shared, **small())(self._pool(keras, hidden))
        hidden = keras.layers.Flatten()(self._pool(keras, hidden))
        self._check_weights(hidden.shape[-1] * self.units)
        hidden = keras.layers.Dense(self.units, self.activation, **small())(hidden)
        hidden = keras.layers.Dropout(self.dropout, seed=seeds())(hidden)
        return keras.layers.Dense(2, **small())(hidden)

    def _pool(self, keras: Any, maps: Any) -> Any:
        kind = "Max" if self.pooling == "max" else "Average"
        pool = getattr(keras.layers, f"{kind}Pooling{len(maps.shape) - 2}D")(2, padding="same")
        if self.pooling == "l2":
            # The square root has no slope at zero.
            return keras.ops.sqrt(pool(keras.ops.square(maps)) + 1e-12)
        return pool(maps)


class BLSTM(Network):
    """The paper's bidirectional LSTM, which reads a configuration row by row."""

    margin: float = Field(0.2, ge=0, lt=1, description="lead in accuracy that decides a label")
    units: int = Field(256, ge=1, le=4096, description="LSTM neurons in each direction")

    def logits(self, keras: Any, sites: Any, seeds: Seeds) -> Any:
        def lstm(**options: Any) -> Any:
            return keras.layers.LSTM(
                self.units,
                kernel_initializer=keras.initializers.GlorotUniform(seeds()),
                recurrent_initializer=keras.initializers.Orthogonal(seed=seeds()),
                **options,
            )

        rows = keras.layers.Reshape((sites.shape[1], -1))(sites)
        self._check_weights(8 * self.units * rows.shape[-1])
        both = keras.layers.Bidirectional(
            lstm(), backward_layer=lstm(go_backwards=True), name=_FIRST_LAYER
        )
        initializer = keras.initializers.GlorotUniform(seeds())
        return keras.layers.Dense(2, kernel_initializer=initializer)(both(rows))


class ResNet(Network):
    """A small residual network on one-hot states, averaged over the lattice."""

    learning_rate: float = Field(3e-3, gt=0, description="Adam's rate at the start of a training")
    encoding: Encoding = Field("one_hot", description="states as the paper's numbers, or one-hot")
    activation: Activation = Field("elu", description="elu, relu or swish")
    filters: int = Field(16, ge=1, le=512, description="kernels in each convolution")
    blocks: int = Field(2, ge=1, le=32, description="residual blocks, of two convolutions each")

    def logits(self, keras: Any, sites: Any, seeds: Seeds) -> Any:
        axes = len(sites.shape) - 2

        def seeded() -> dict[str, Any]:
            return {"kernel_initializer": keras.initializers.GlorotUniform(seeds())}

        def convolve(maps: Any, **options: Any) -> Any:
            layer = getattr(keras.layers, f"Conv{axes}D")
            return layer(self.filters, 3, padding="same", **seeded(), **options)(maps)

        hidden = convolve(sites, activation=self.activation, name=_FIRST_LAYER)
        for _ in range(self.blocks):
            residual = convolve(convolve(hidden, activation=self.activation))
            hidden = keras.layers.Activation(self.activation)(hidden + residual)
        hidden = getattr(keras.layers, f"GlobalAveragePooling{axes}D")()(hidden)
        hidden = keras.layers.Dense(2 * self.filters, self.activation, **seeded())(hidden)
        return keras.layers.Dense(2, **seeded())(hidden)


class NetworkLearner(BatchLearner):
    """A `Network` in training."""

    def __init__(self, settings: Network, layout: Layout, seed: int) -> None:
        super().__init__(settings.batch_size, _BATCHES_PER_CHECK, seed)
        self.settings = settings
        self.layout = layout
        keras = load_keras()
        sites = keras.Input(self._encode(np.zeros((1, *layout.shape), layout.dtype)).shape[1:])
        self.model = keras.Model(sites, settings.logits(keras, sites, self.next_seed))
        self.model.compile(
            keras.optimizers.Adam(settings.learning_rate),
            keras.losses.SparseCategoricalCrossentropy(from_logits=True),
        )

    def train(self, batches: Iterator[tuple[int, Array, Integers]]) -> None:
        for number, configurations, labels in batches:
            rate = self.settings.learning_rate * self.settings.decay**number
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
            logits.append(self.model.predict_on_batch(self._encode(configurations[rows])))
        probabilities: Floats = softmax(np.concatenate(logits)[:count], axis=1)
        return probabilities[:, 1]

    def weights(self) -> dict[str, Floats]:
        weights = self.model.get_layer(_FIRST_LAYER).get_weights()
        if isinstance(self.settings, BLSTM):
            # Each direction holds (kernel, recurrent kernel, bias), with its gates side by side.
            return {
                f"{direction} weights of the input, forget, cell and output gates": np.stack(
                    np.split(kernel, 4, axis=1)
                )
                for direction, kernel in (("Forward", weights[0]), ("Backward", weights[3]))
            }
        return {"First-layer filters": np.moveaxis(weights[0][..., 0, :], -1, 0)}

    def outputs(self, configuration: Array) -> Floats | None:
        if isinstance(self.settings, BLSTM):
            return None
        maps = self.model.get_layer(_FIRST_LAYER)(self._encode(configuration[None]))
        images: Floats = load_keras().ops.convert_to_numpy(maps)[0]
        return np.moveaxis(images, -1, 0)

    def _encode(self, configurations: Array) -> Floats:
        """Axes past the third, which no convolution covers, join the channels."""
        if self.layout.states and self.settings.encoding == "numbers":
            encoded: Floats = configurations.astype(np.float32)
        else:
            encoded = self.layout.encode(configurations)
        axes = (len(configurations), *self.layout.shape[:3])
        return encoded.reshape(*axes, encoded.size // math.prod(axes))
