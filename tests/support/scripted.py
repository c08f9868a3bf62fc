"""A model that writes its control value into each sample, and a classifier that reads it."""

from collections.abc import Callable

import numpy as np

from critica import Classifier, Draws, Layout, Learner, Model


class Thermometer(Model):
    """A configuration is (control, rank); the ranks at one value are spread evenly over 0 to 1."""

    def suggested_sizes(self):
        return (2,)

    def suggested_range(self):
        return 0.0, 16.0

    def layout(self, size):
        return Layout((2,))

    def split(self, request):
        return [request]

    def sample(self, request):
        count = request.chains * request.draws
        grid = np.meshgrid(request.controls, (np.arange(count) + 0.5) / count, indexing="ij")
        shape = (len(request.controls), request.chains, request.draws, 2)
        return Draws(configuration=np.stack(grid, -1).reshape(shape).astype(np.float32))


class Scripted(Classifier):
    """``high_share(T)`` of the samples at T are called high; ``learns(Ts)`` gives the accuracy."""

    high_share: Callable
    learns: Callable = lambda controls: 1.0

    def build(self, layout, seed):
        return ScriptedLearner(self)


class ScriptedLearner(Learner):
    def __init__(self, script):
        self.script = script
        self.fits = []

    def fit(self, configurations, labels, accuracy, batches):
        self.fits.append((configurations[:, 0], labels, accuracy, batches))
        return self.script.learns(set(configurations[:, 0].tolist()))

    def score(self, configurations):
        return np.array([float(rank < self.script.high_share(T)) for T, rank in configurations])
