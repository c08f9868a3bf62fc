"""The paper's two networks, with its settings as their defaults, and a small residual one."""

from typing import Any, ClassVar, Literal, TypeAlias

import numpy as np
from pydantic import Field

from critica import Floats
from critica_plugins.classifiers.network import FIRST_LAYER, Encoding, Network, Seeds

Activation: TypeAlias = Literal["elu", "relu", "swish"]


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
        hidden = convolution(self.filters, name=FIRST_LAYER, **shared, **small())(sites)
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

    is_convolutional: ClassVar[bool] = False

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
            lstm(), backward_layer=lstm(go_backwards=True), name=FIRST_LAYER
        )
        initializer = keras.initializers.GlorotUniform(seeds())
        return keras.layers.Dense(2, kernel_initializer=initializer)(both(rows))

    def images(self, weights: list[Floats]) -> dict[str, Floats]:
        # Each direction holds (kernel, recurrent kernel, bias), with its gates side by side.
        return {
            f"{direction} weights of the input, forget, cell and output gates": np.stack(
                np.split(kernel, 4, axis=1)
            )
            for direction, kernel in (("Forward", weights[0]), ("Backward", weights[3]))
        }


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

        hidden = convolve(sites, activation=self.activation, name=FIRST_LAYER)
        for _ in range(self.blocks):
            residual = convolve(convolve(hidden, activation=self.activation))
            hidden = keras.layers.Activation(self.activation)(hidden + residual)
        hidden = getattr(keras.layers, f"GlobalAveragePooling{axes}D")()(hidden)
        hidden = keras.layers.Dense(2 * self.filters, self.activation, **seeded())(hidden)
        return keras.layers.Dense(2, **seeded())(hidden)
