"""The default classifier beside the paper's CNN, at L = 24 of the three-state Potts model.

`training` times each from untrained to 98% on the same samples; `iterate` times the whole verb.
Compilation that a process pays once is left out of both. Name either to run it alone.
"""

import sys
import time

import numpy as np

import critica
from critica.workflow.iteration.narrowing import resolve_classifier

SIZE, PARAMETERS = 24, {"q": 3}
BOUNDARIES = (0.95, 1.06)
TARGET = 5


def timed(function, *arguments, **options):
    start = time.perf_counter()
    return function(*arguments, **options), time.perf_counter() - start


def labelled_samples(seed):
    low, high = BOUNDARIES
    control = [*np.linspace(low - 0.2, low, 6), *np.linspace(high, high + 0.2, 6)]
    ensemble = critica.sample(
        "potts", parameters=PARAMETERS, sizes=SIZE, control=control, chains=10, draws=10, seed=seed
    )
    (samples,) = ensemble.children.values()
    return samples["configuration"].values, (samples["control"].values > sum(BOUNDARIES) / 2) * 1


def training(name):
    seen, unseen = labelled_samples(0), labelled_samples(1)
    classifier, layout = resolve_classifier(name), critica.Layout((SIZE, SIZE), PARAMETERS["q"])
    learner = classifier.build(layout, 0)
    # One batch compiles everything, and teaches next to nothing.
    learner.fit(*seen, 1.0, 1)
    if learner.accepts(layout):  # It shares the compiled model, so a fresh one starts from nothing.
        learner = classifier.build(layout, 1)
    _, seconds = timed(learner.fit, *seen, 0.98, 600)
    right = (learner.score(unseen[0]) > 0.5) == unseen[1]
    return seconds, f"{right.mean():.1%} of fresh samples right"


def iterate(name):
    options = {"parameters": PARAMETERS, "size": SIZE}
    critica.iterate("potts", **options, seed=1)
    found, seconds = timed(critica.iterate, "potts", **options, classifier=name, seed=0)
    return seconds, f"estimate {found.estimate:.4f} in {len(found.trajectory) - 1} rounds"


if __name__ == "__main__":
    for benchmark in (training, iterate):
        if benchmark.__name__ in (sys.argv[1:] or [benchmark.__name__]):
            (fast, ours), (slow, papers) = benchmark("pooled"), benchmark("cnn")
            print(f"{benchmark.__name__}: {slow / fast:.1f}× cheaper (target {TARGET}×)")
            print(f"  pooled {fast:6.2f} s, {ours}\n  cnn    {slow:6.2f} s, {papers}")
