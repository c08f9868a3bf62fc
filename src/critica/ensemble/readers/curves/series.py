"""Pairs a table's values with their errors, and makes rates of its counts."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from critica.ensemble.readers import names
from critica.ensemble.readers.curves.frames import Frame
from critica.errors import InputError

RATE = "failure rate"
_RATE_OF_ERRORS = re.compile(
    r"(?:logical|physical)[ _]?err(?:or)?s?|err(?:or)?[ _]?(?:rate|prob)", re.I
)
_PREFIX = re.compile(r"^(?:delta|[dΔδe])[_ ]?", re.I)
_TRIALS = re.compile(r"(?:n|num|total)?(?:shot|trial|sample|run)s?")
_FAILURES = re.compile(r"(?:n|num|total)?(?:logical)?(?:error|fail|failure)s|n(?:um)?fail(?:ure)?")


def is_error(name: str) -> bool:
    """``logical_error_rate`` is no error bar, but ``logical_error_rate_err`` is."""
    return bool(names.ERROR.search(_RATE_OF_ERRORS.sub("rate", name)))


def _subject(name: str) -> str:
    """What is left of a name without its last word for an error or a mean."""
    last = [*(names.ERROR if is_error(name) else names.SPREAD).finditer(name)]
    return _key(name[: last[-1].start()] + name[last[-1].end() :] if last else name)


def _key(name: str) -> str:
    return re.sub(r"^(?:mean|avg|average|value)|(?:mean|avg|average|value)$", "", names.plain(name))


def errors_of(columns: list[str], taken: list[str]) -> dict[str, list[str]]:
    """Each column of values, with its likeliest errors: one, none, or several alike.

    An error belongs to the column that it names, or else to the values before it. The error of
    a mean goes before the standard deviation. ``taken`` columns have another part.
    """
    keys = {_key(name): name for name in reversed([*columns, *taken]) if not is_error(name)}
    values: list[str] = []
    found: dict[str | None, list[tuple[int, str]]] = defaultdict(list)
    for name in columns:
        bare = _PREFIX.sub("", name)
        spread = names.SPREAD.search(name)
        subject = _subject(name) if is_error(name) or spread else _key(bare)
        owner = keys.get(subject) if subject and keys.get(subject) != name else None
        # A bare d or e is an error only after a value; E is usually the energy.
        is_weak = bool(values) and (spread or name in ("d", "e", "Δ", "δ"))
        if is_error(name) or is_weak or (owner and (spread or (bare != name and values))):
            rank = 2 * (not is_error(name) and "std" in name.lower()) + (not is_error(name))
            found[owner or (values[-1] if values else None)].append((2 * rank + (not owner), name))
        else:
            values.append(name)
    paired = {}
    for name in values:
        options = found[name] or found[None] * (name == values[0])
        paired[name] = [error for rank, error in options if rank == min(options)[0]]
    return paired


def counts_in(frame: Frame) -> tuple[str, str] | None:
    """The columns of failures and of trials, if the table has such counts."""
    trials, failures = (
        [name for name in frame.own if kind.fullmatch(names.plain(name))]
        for kind in (_TRIALS, _FAILURES)
    )
    if len(failures) != 1 or not trials or np.any(frame.numbers(failures[0]) % 1 > 0):
        return None
    return failures[0], min(trials, key=lambda name: "shot" not in name.lower())


def with_rate(frame: Frame, failures: str, trials: str) -> tuple[Frame, str]:
    """Adds the share of the kept trials that failed, under the table's own name for it if any."""
    failed, kept = frame.numbers(failures, True), frame.numbers(trials, True)
    for name in frame.own:
        kept = kept - frame.numbers(name, True) if names.plain(name) == "discards" else kept
    for row in np.flatnonzero((failed < 0) | (failed > kept))[:1]:
        raise InputError(f"{frame.place(row)}: {failures} must lie between 0 and {trials}")
    rate = failed / np.where(kept > 0, kept, np.nan)
    alike = [n for n in frame.own if np.allclose(frame.numbers(n), rate, 1e-3, 1e-4, True)]
    name = next((n for n in alike if n != failures and rate.any()), RATE)
    return replace(frame, data=frame.data.assign(**{name: rate, trials: kept})), name


def pooled_rates(rows: pd.DataFrame) -> pd.DataFrame:
    """Batches at one point add up. Half a failure and half a success keep an error above zero."""
    points = [name for name in ("size", "control") if name in rows]
    counts = rows.assign(value=rows["value"] * rows["trials"]).groupby(points, as_index=False).sum()
    failed, trials = counts["value"], counts["trials"]
    share = (failed + 0.5) / (trials + 1)
    return counts.assign(value=failed / trials, error=np.sqrt(share * (1 - share) / trials))
