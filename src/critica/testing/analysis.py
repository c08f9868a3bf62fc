"""The conformance checks of reducers, classifiers and estimators, on data with a known answer."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from critica.contracts import Array, Classifier, Curves, Estimator, Guidance, Layout, Reducer
from critica.results import Scaling
from critica.testing.common import require, shipped, with_copy

LAYOUTS = (Layout((8, 8), states=3), Layout((8, 8), angular=True))
_CRITICAL_POINT = 1.37


def check_reducer(reducer: Any, *, layouts: Sequence[Layout] = LAYOUTS) -> None:
    """Check shapes, seeding and pickling, and that order and disorder get different coordinates."""
    reducer, copy = with_copy(Reducer, reducer)
    control = np.repeat(np.linspace(1, 2, 8), 40)
    for layout in layouts:
        data = _two_phases(layout, control > 1.5, seed=0)
        at, points = map(np.asarray, reducer.embed(data, control, layout, 1))
        shaped = points.ndim == 2 and at.shape == points.shape[:1]
        require(shaped, reducer, f"embed() gave {at.shape} and {points.shape}, not (n,) and (n, k)")
        require(np.isfinite(points).all(), reducer, "some coordinates are not finite")
        require(np.isin(at, control).all(), reducer, "it gave control values that it was not given")
        again = copy.embed(data, control, layout, 1)[1]
        require(np.allclose(points, again, atol=1e-4), reducer, "one seed gave two embeddings")
        distance = np.linalg.norm(points[:, None] - points, axis=-1) + np.diag(np.inf + at)
        agreement = np.mean((at > 1.5) == (at > 1.5)[distance.argmin(axis=1)])
        require(agreement > 0.75, reducer, "it mixes up ordered and random configurations")


def check_classifier(classifier: Any, *, layouts: Sequence[Layout] = LAYOUTS) -> None:
    """Check shapes, seeding and pickling, and that it learns to tell order from disorder."""
    classifier, copy = with_copy(Classifier, classifier)
    labels = np.arange(320) // 160
    for layout in layouts:
        data, unseen = (_two_phases(layout, labels == 1, seed) for seed in (0, 1))
        learner, twin = classifier.build(layout, 1), copy.build(layout, 1)
        accuracy = learner.fit(data, labels, 0.99, 300)
        twin.fit(data, labels, 0.99, 300)
        require(0 <= accuracy <= 1, classifier, "fit() must return an accuracy from 0 to 1")
        score = np.asarray(learner.score(unseen))
        require(score.shape == labels.shape, classifier, f"score() gave {score.shape}, not (n,)")
        require(np.all((score >= 0) & (score <= 1)), classifier, "scores must be from 0 to 1")
        right = np.mean((score > 0.5) == labels)
        require(right > 0.85, classifier, f"it got {right:.0%} of plainly different phases right")
        for other, fault in [
            (twin.score(unseen)[:1], "one seed gave two learners"),
            (learner.score(unseen[:1]), "a score depends on the rest of its batch"),
            (shipped(learner, classifier, "its learner").score(unseen)[:1], "pickling changed it"),
        ]:
            require(np.allclose(score[:1], other, rtol=1e-3, atol=1e-6), classifier, fault)
        features = np.asarray(learner.features(unseen))
        shaped = features.ndim == 2 and len(features) == len(unseen)
        require(shaped and np.isfinite(features).all(), classifier, "features() must be (n, k)")
        stacks = [*learner.weights().values(), learner.outputs(unseen[0])]
        drawable = all(np.ndim(stack) > 1 for stack in stacks if stack is not None)
        require(drawable, classifier, "weights() and outputs() must give stacks of images")


def check_estimator(estimator: Any) -> None:
    """Check that it finds a known critical point within its error, and none where there is none."""
    estimator, copy = with_copy(Estimator, estimator)
    curves, guidance = _crossing_curves(), Guidance(seed=1)
    result = estimator.estimate(curves, guidance)
    require(len(result.transitions) == 1, estimator, "it must find the one transition")
    point = result.transitions[0].critical_point
    covered = abs(point.value - _CRITICAL_POINT) <= 4 * point.error < np.inf
    require(covered, estimator, f"it found {point}, and the truth is {_CRITICAL_POINT}")
    saved = Scaling.model_validate_json(result.model_dump_json())
    repeated = copy.estimate(curves, guidance).transitions == saved.transitions
    require(repeated, estimator, "one seed gave two results")

    backwards = {name: getattr(curves, name)[::-1] for name in ("size", "control", "value")}
    moved = estimator.estimate(replace(curves, **backwards), guidance).transitions
    steady = moved and abs(moved[0].critical_point.value - point.value) <= point.error
    require(steady, estimator, "its result depends on the order of the rows")
    found = estimator.estimate(_crossing_curves(exponent=0), guidance).transitions
    invented = any(transition.status == "confirmed" for transition in found)
    require(not invented, estimator, "it confirmed a transition in curves that never sharpen")


def _two_phases(layout: Layout, disordered: Array, seed: int) -> Array:
    """Random sites, or sites of which 19 in 20 share one value. They cannot be written to."""
    rng = np.random.default_rng(seed)
    shape = (len(disordered), *layout.shape)
    if layout.states:
        sites = rng.integers(layout.states, size=shape).astype(layout.dtype)
    else:
        sites = rng.uniform(-np.pi, np.pi, shape).astype(layout.dtype)
    sites[(0.95 * ~disordered > rng.random(shape).T).T] = 1
    sites.flags.writeable = False
    return sites


def _crossing_curves(exponent: float = 1.0) -> Curves:
    size = np.repeat([8.0, 16, 32, 48], 50)
    control = np.tile(np.linspace(1.1, 1.6, 50), 4)
    error = np.full(size.size, 0.003)
    exact = 0.5 - 0.5 * np.tanh(6 * (control - _CRITICAL_POINT) * (size / 8) ** exponent)
    value = np.random.default_rng(0).normal(exact, error)
    return Curves(size=size, control=control, value=value, error=error)
