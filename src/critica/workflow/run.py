"""The verb `run`: from unlabelled configurations to the infinite-size transition."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from critica import registry
from critica.contracts import Estimator
from critica.defaults import DEFAULT_CLASSIFIER, DEFAULT_PRECISION, DEFAULT_REDUCERS
from critica.ensemble.reading import as_tree
from critica.errors import InputError
from critica.results import Findings
from critica.workflow import publishing
from critica.workflow.arguments import choose_seed, distinct_sizes, interval
from critica.workflow.execution import computing
from critica.workflow.folder import STORE, claimed
from critica.workflow.iteration.narrowing import resolve_classifier
from critica.workflow.output import provenance
from critica.workflow.reduction import resolve_reducers
from critica.workflow.sampling.requests import make_requests
from critica.workflow.search.by_configurations import search_configurations
from critica.workflow.search.by_observables import search_observables
from critica.workflow.search.goal import Goal
from critica.workflow.sources.opening import find_model, open_source

_FINEST = 1e-100  # The budget for a finer one would overflow a float.


def run(
    subject: Any,
    *,
    parameters: Mapping[str, Any] | None = None,
    sizes: int | Iterable[int] | None = None,
    range: Sequence[float] | None = None,
    reducer: Any = DEFAULT_REDUCERS,
    classifier: Any = DEFAULT_CLASSIFIER,
    estimator: Any = None,
    precision: float = DEFAULT_PRECISION,
    budget: float | None = None,
    seed: int | None = None,
    output: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Findings:
    """Find the transitions of a model or an ensemble: where, of what order, with what exponents.

    A model is sampled until the relative ``precision`` is met or ``budget`` CPU seconds of
    sampling are spent. ``output`` is a folder or a URL for the report and the samples; repeating
    a call with it resumes. An ensemble is used as it stands.
    """
    chosen_sizes = None if sizes is None else distinct_sizes(sizes)
    span = None if range is None else interval("range", range)
    _check_goal(precision, budget)
    reducers, learning = resolve_reducers(reducer), resolve_classifier(classifier)
    scaling = None if estimator is None else registry.resolve(Estimator, estimator)
    # Every argument is checked before anything is written.
    model = find_model(subject, parameters)
    opened = model or as_tree(subject)
    if model:
        for size in chosen_sizes or model.suggested_sizes()[:1]:
            make_requests(model, size, span or model.suggested_range(), chains=1, draws=1)
    choose_seed(seed)
    with claimed(output, "run", model or subject) as directory:
        store = directory and directory / STORE
        with computing(workers, scheduler), open_source(opened, None, seed, store) as source:
            goal = Goal(chosen_sizes, span or source.range, precision, budget, scaling)
            if source.layout((chosen_sizes or source.sizes)[0]) is None:
                findings = search_observables(source, goal)
            else:
                findings = search_configurations(source, goal, reducers, learning)
        findings.warnings = list(dict.fromkeys(source.warnings + findings.warnings))
        findings.provenance = provenance(
            "run",
            subject,
            source.seed,
            parameters=parameters,
            sizes=chosen_sizes,
            range=range,
            reducer=reducer,
            classifier=classifier,
            estimator=estimator,
            precision=precision,
            budget=budget,
        )
        if directory is not None:
            publishing.save(findings, directory)
    return findings


def _check_goal(precision: float, budget: float | None) -> None:
    if not _FINEST <= precision < 1:
        raise InputError(
            f"precision is relative, and must lie between {_FINEST:g} and 1, not {precision:g}"
        )
    if budget is not None and not 0 < budget < math.inf:
        raise InputError(f"budget must be a positive number of seconds, not {budget:g}")
