"""The verb `reduce`: the phases at one size."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from critica.defaults import DEFAULT_REDUCERS
from critica.results.reduction import (
    Reduction,
)
from critica.workflow import publishing
from critica.workflow.arguments import interval
from critica.workflow.execution import computing
from critica.workflow.folder import claimed
from critica.workflow.output import provenance
from critica.workflow.reduction import reduce_source, resolve_reducers
from critica.workflow.sources.opening import find_model, open_source
from critica.workflow.sources.selection import choose_size, layout_at


def reduce(
    subject: Any,
    *,
    reducer: Any = DEFAULT_REDUCERS,
    size: int | None = None,
    range: Sequence[float] | None = None,
    parameters: Mapping[str, Any] | None = None,
    reducer_parameters: Mapping[str, Any] | None = None,
    seed: int | None = None,
    output: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Reduction:
    """Embed the configurations of an ensemble or a model at one size, and find the phases.

    ``reducer`` is one or a list. The first decides the phases and takes ``reducer_parameters``;
    the others are drawn beside it. ``output`` is a folder for the result and its report.
    """
    reducers = resolve_reducers(reducer, reducer_parameters)
    span = None if range is None else interval("range", range)
    model = find_model(subject, parameters)
    with claimed(output, "reduce", model or subject) as directory:
        with open_source(model or subject, None, seed) as source, computing(workers, scheduler):
            size = choose_size(source, size)
            layout_at(source, size)
            reduction = reduce_source(source, size, reducers, source.seed, span)
        reduction.warnings += source.warnings
        reduction.provenance = provenance(
            "reduce",
            subject,
            source.seed,
            reducer=reducer,
            size=size,
            range=span,
            parameters=parameters,
            reducer_parameters=reducer_parameters,
        )
        if directory is not None:
            publishing.save(reduction, directory)
    return reduction
