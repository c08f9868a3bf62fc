"""The default classifier: a small network on local patches, averaged over the lattice.

    patches → Dense, ReLU → mean ─┬─► normalise → Dense, ReLU → Dense → logit
    norm of the principal projection ─┘

Keras trains it on a fixed number of random patches, so its shapes do not depend on the size,
and one compiled model serves every size and every learner. A learner is only NumPy weights,
and it scores with far more patches than it trains on.
"""

import functools
import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from critica import Array, Classifier, Floats, InputError, Integers, Layout
from critica_plugins.classifiers.backend import default_keras
from critica_plugins.classifiers.patches import WIDTH, PrincipalAxes, patch_sites, pool
from critica_plugins.classifiers.training import BatchLearner

_BATCHES_PER_CHECK = 10
_HEAD_UNITS = 16
_VARIANCE_FLOOR = 1e-5


class Pooled(Classifier):
    """A fast network for any dimension: local patches, pooled, beside the overall order."""

    batches: int = Field(30, ge=1, le=10**5, description="N_1t, the batches allowed to reach it")
    batch_size: int = Field(64, ge=8, le=4096, description="samples in a training batch")
    patches: int = Field(128, ge=8, le=4096, description="patches of each sample in a batch")
    learning_rate: float = Field(0.02, gt=0, description="Adam's rate")

    def build(self, layout: Layout, seed: int) -> "PooledLearner":
        return PooledLearner(self, layout, seed)


class Weights(NamedTuple):
    """In the order of the Keras model's own."""

    patch_kernel: Floats
    patch_bias: Floats
    mean: Floats
    variance: Floats
    head_kernel: Floats
    head_bias: Floats
    output_kernel: Floats
    output_bias: Floats


@functools.cache
def shared_model(keras: Any, patches: int, patch_inputs: int) -> Any:
    """The network that learners borrow. Each brings its own weights."""
    dense = functools.partial(keras.layers.Dense, kernel_initializer="zeros")
    local, overall = keras.Input((patches, patch_inputs)), keras.Input((1,))
    pooled = keras.layers.GlobalAveragePooling1D()(dense(WIDTH, "relu")(local))
    normalise = keras.layers.BatchNormalization(
        momentum=0.8, epsilon=_VARIANCE_FLOOR, center=False, scale=False
    )
    features = normalise(keras.layers.Concatenate()([pooled, overall]))
    model = keras.Model([local, overall], dense(1)(dense(_HEAD_UNITS, "relu")(features)))
    model.compile(keras.optimizers.Adam(), keras.losses.BinaryCrossentropy(from_logits=True))
    model.optimizer.build(model.trainable_variables)
    return model


class PooledLearner(BatchLearner):
    """`Pooled` in training. It takes any size, and may be read from several threads."""

    def __init__(self, settings: Pooled, layout: Layout, seed: int) -> None:
        super().__init__(settings.batch_size, _BATCHES_PER_CHECK, seed)
        self.settings = settings
        self.layout = layout
        self.projections: dict[tuple[int, ...], PrincipalAxes] = {}
        self.optimizer_state: list[Array] | None = None
        # Real fields come in any unit; the first training set fixes theirs.
        self.offset, self.unit = 0.0, 1.0
        corners = patch_sites(layout.shape).shape[1]
        self.parameters = Weights(
            self._random((corners * layout.channels, WIDTH), corners),
            np.zeros(WIDTH, np.float32),
            np.zeros(WIDTH + 1, np.float32),
            np.ones(WIDTH + 1, np.float32),
            self._random((WIDTH + 1, _HEAD_UNITS), WIDTH),
            np.zeros(_HEAD_UNITS, np.float32),
            self._random((_HEAD_UNITS, 1), _HEAD_UNITS),
            np.zeros(1, np.float32),
        )

    def accepts(self, layout: Layout) -> bool:
        same_axes = len(layout.shape) == len(self.layout.shape)
        return same_axes and replace(layout, shape=self.layout.shape) == self.layout

    def fit(self, configurations: Array, labels: Integers, accuracy: float, batches: int) -> float:
        if not (self.projections or self.layout.states or self.layout.angular):
            self.offset, self.unit = float(configurations.mean()), float(configurations.std()) or 1
        flat, layout = self._flatten(configurations)
        if layout.shape not in self.projections:
            self.projections[layout.shape] = PrincipalAxes.fit(flat, layout, self.rng)
        elif (reached := self.check(configurations, labels)) >= accuracy:
            return reached
        return super().fit(configurations, labels, accuracy, batches)

    def train(self, batches: Iterator[tuple[int, Array, Integers]]) -> None:
        prepared = ((self.network_inputs(batch), labels) for _, batch, labels in batches)
        with default_keras() as keras:
            model = shared_model(keras, self.settings.patches, len(self.parameters.patch_kernel))
            variables = model.optimizer.variables
            model.set_weights(self.parameters)
            model.optimizer.set_weights(
                self.optimizer_state or [np.zeros(each.shape, each.dtype) for each in variables]
            )
            model.optimizer.learning_rate = self.settings.learning_rate
            for inputs, labels in prepared:
                model.train_on_batch(inputs, labels.astype(np.float32)[:, None])
            self.parameters = Weights(*model.get_weights())
            self.optimizer_state = [each.numpy() for each in variables]

    def network_inputs(self, configurations: Array) -> list[Floats]:
        """Random patches, (n, patch, corner × channel), and the projection's norm, (n, 1)."""
        flat, layout = self._flatten(configurations)
        count = self.settings.patches
        starts = np.resize(self.rng.choice(layout.sites, min(count, layout.sites), False), count)
        patches = layout.encode(flat.take(patch_sites(layout.shape)[starts], axis=1))
        return [patches.reshape(len(flat), count, -1), self._projection(layout).norm(flat)[:, None]]

    def features(self, configurations: Array) -> Floats:
        """The patch layer averaged over all sites: the same observables at every size."""
        flat, layout = self._flatten(configurations)
        return pool(flat, layout, patch_sites(layout.shape), *self.parameters[:2])

    def check(self, configurations: Array, labels: Integers) -> float:
        """Solve the last layer exactly first, which rids the threshold of the batches' noise."""
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression

        hidden = self._head(configurations)
        with warnings.catch_warnings():
            # Sides that look alike stall the solver; the accuracy then says so.
            warnings.simplefilter("ignore", ConvergenceWarning)
            solved = LogisticRegression(solver="newton-cholesky", tol=1e-3).fit(hidden, labels)
        self.parameters = self.parameters._replace(
            output_kernel=solved.coef_.T.astype(np.float32),
            output_bias=solved.intercept_.astype(np.float32),
        )
        return float(np.mean(solved.predict(hidden) == labels))

    def score(self, configurations: Array) -> Floats:
        from scipy.special import expit

        weights = self.parameters
        logits = self._head(configurations) @ weights.output_kernel + weights.output_bias
        probabilities: Floats = expit(logits[:, 0])
        return probabilities

    def weights(self) -> dict[str, Floats]:
        filters = self.parameters.patch_kernel.T.reshape(WIDTH, -1, self.layout.channels)
        return {"Patch filters, corner by channel": filters}

    def _head(self, configurations: Array) -> Floats:
        """The last hidden layer."""
        flat, layout = self._flatten(configurations)
        weights, projection = self.parameters, self._projection(layout)
        pooled = pool(flat, layout, patch_sites(layout.shape)[projection.sites], *weights[:2])
        inputs = np.column_stack([pooled, projection.norm(flat)])
        normal = (inputs - weights.mean) / np.sqrt(weights.variance + _VARIANCE_FLOOR)
        hidden: Floats = np.maximum(normal @ weights.head_kernel + weights.head_bias, 0)
        return hidden.astype(float)

    def _projection(self, layout: Layout) -> PrincipalAxes:
        if layout.shape not in self.projections:
            raise InputError(
                f"train pooled on the shape {layout.shape} before it scores that shape"
            )
        return self.projections[layout.shape]

    def _flatten(self, configurations: Array) -> tuple[Array, Layout]:
        layout = replace(self.layout, shape=configurations.shape[1:])
        flat = np.ascontiguousarray(configurations, layout.dtype).reshape(-1, layout.sites)
        if not layout.states:
            return (flat - self.offset) / self.unit, layout
        # The kernels index tables by state, unchecked.
        if flat.max(initial=0) >= layout.states:
            raise InputError(f"a configuration holds state {flat.max()}, of {layout.states} states")
        return flat, layout

    def _random(self, shape: tuple[int, int], active_inputs: int) -> Floats:
        return self.rng.normal(0, active_inputs**-0.5, shape).astype(np.float32)
