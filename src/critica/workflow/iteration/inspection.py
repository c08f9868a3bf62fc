"""Collects what the figures show of a trained learner."""

import numpy as np

from critica.contracts import Floats, Layout, Learner
from critica.results.iteration import Images, IterationEvidence, Verdict
from critica.results.reduction import plane
from critica.workflow.iteration.training_set import TrainingSet
from critica.workflow.sources.selection import snapshot

_MOST_IMAGES = 32


def inspect_learner(learner: Learner, training: TrainingSet, layout: Layout) -> IterationEvidence:
    """Its verdict at each labelled value, its weights, and its outputs in each phase."""
    verdicts = [
        Verdict(control=each.control, high_share=np.mean(learner.score(each.configurations) > 0.5))
        for phase in training.phases
        for each in phase
    ]
    network = [
        Images(title=title, images=_planes(stack)) for title, stack in learner.weights().items()
    ]
    for phase in training.phases:
        samples = phase[2 * len(phase) // 3]
        configuration = samples.configurations[0]
        if (outputs := learner.outputs(configuration)) is not None:
            shown = snapshot(configuration, samples.control, layout)
            network.append(Images(title="Outputs", images=_planes(outputs), snapshot=shown))
    verdicts.sort(key=lambda verdict: verdict.control)
    return IterationEvidence(verdicts=verdicts, network=network)


def _planes(stack: Floats) -> list[list[list[float]]]:
    return [plane(image) for image in stack[:_MOST_IMAGES]]
