"""Pairs a table's values with their errors, and makes rates of its counts."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from critica.ensemble.readers import names
from critica.ensemble.readers.curves.frames import ENTRY, Frame
from critica.ensemble.readers.options import option
from critica.errors import InputError

RATE = "failure rate"
_RATE_OF_ERRORS = re.compile(
    r"(?:logical|physical)[ _]?err(?:or)?s?|err(?:or)?[ _]?(?:rate|prob)", re.I
)
_PREFIX = re.compile(r"^[$\\]*(?:delta|[dΔδe])[_ ]?", re.I)
_TRIALS = re.compile(r"(?:n|num|total)?(?:shot|trial|sample|run)s?")
_FAILURES = re.compile(r"(?:n|num|total)?(?:logical)?(?:error|fail|failure)s|n(?:um)?fail(?:ure)?")
_SUCCESSES = re.compile(r"(?:n|num|total)?success(?:es)?")


def is_error(name: str) -> bool:
    """``logical_error_rate`` is no error bar, but ``logical_error_rate_err`` is."""
    return bool(names.ERROR.search(_RATE_OF_ERRORS.sub("rate", name)))


def _subject(name: str) -> str:
    """What is left of a name without its last word for an error or a mean."""
    last = [*(names.ERROR if is_error(name) else names.SPREAD).finditer(name)]
    return names.quantity(name[: last[-1].start()] + name[last[-1].end() :] if last else name)


def errors_of(
    columns: list[str], taken: list[str], is_measured: Callable[[str], bool]
) -> dict[str, list[str]]:
    """Each column of values, with its likeliest errors: one, none, or several alike.

    An error belongs to the column that it names, or else to the measured values before it. The
    error of a mean goes before a standard deviation. ``taken`` columns have another part.
    """
    owners = {names.quantity(name): name for name in [*columns, *taken][::-1] if not is_error(name)}
    values: list[str] = []
    errors = []
    for name in columns:
        is_spread, bare = bool(names.SPREAD.search(name)), _PREFIX.sub("", name)
        subject = _subject(name) if is_error(name) or is_spread else names.quantity(bare)
        owner = owners.get(subject) if subject and owners.get(subject) != name else None
        # A bare d or e is an error only after a value; E is usually the energy.
        follows = values and (is_spread or name in ("d", "e", "Δ", "δ") or (owner and bare != name))
        if is_error(name) or follows or (owner and is_spread):
            rank = not is_error(name), not is_error(name) and "std" in name.lower(), not owner
            errors.append((rank, name, owner, len(values)))
        else:
            values.append(name)
    measured = list(filter(is_measured, values)) or values
    found = defaultdict(list)
    for rank, name, owner, place in errors:
        before = [value for value in measured if value in values[:place]] or measured[:1] or [""]
        found[owner or before[-1]].append((rank, name))
    return {v: [name for rank, name in found[v] if rank == min(found[v])[0]] for v in values}


def listed_errors(frame: Frame, rows: pd.DataFrame) -> Any:
    """Where each point is a list of a value and its error, the errors; or else None.

    Independent runs are alike from entry to entry, and different quantities are not.
    """
    entry, point = frame.numbers(ENTRY), [name for name in ("size", "control") if name in rows]
    first, second = (
        own["value"].set_axis([*(own[name] for name in point), own.groupby(point).cumcount()])
        for own in (rows[entry == 0], rows[entry == 1])
    )
    if second.empty or len(first) < rows.groupby(point).ngroups:
        return None
    second = second.reindex(first.index)
    gap, ratio = first.abs() - second.abs(), second.abs().mean() / (first.abs().mean() or np.nan)
    if not (abs(gap.mean()) > 4 * gap.sem() or ratio < 1 / 2 or ratio > 2):
        return None
    if entry.max() > 1 or ratio > 1 / 2 or (second < 0).any():
        raise InputError(
            f"{frame.source}: the {entry.max() + 1:g} numbers at each point look like different"
            f" quantities; keep one with {option('--where', entry=0)}, or give"
            f" {option('--columns', ignore=ENTRY)} if they are independent runs"
        )
    return second.to_numpy()


def counts_in(frame: Frame) -> tuple[str, str] | None:
    """The columns of failures, or else successes, and of trials, if the table has such counts."""
    trials, failures, successes = (
        [name for name in frame.own if kind.fullmatch(names.plain(name))]
        for kind in (_TRIALS, _FAILURES, _SUCCESSES)
    )
    # With nothing else that could be the value, N beside another size counts the trials.
    others = [n for n in frame.own if names.size_named(n) != "L" and not names.is_distance(n)]
    if len(others) == 3:
        failures = failures or successes
        if len(frame.own) > 3 or "L" in frame.data:
            trials = trials or [name for name in others if names.plain(name) == "n"]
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
    name = (
        RATE if _FAILURES.fullmatch(names.plain(failures)) else f"share of {frame.label(failures)}"
    )
    name = next((n for n in alike if n != failures and rate.any()), name)
    return replace(frame, data=frame.data.assign(**{name: rate, trials: kept})), name


def binomial_errors(rows: pd.DataFrame) -> Any:
    """Half a failure and half a success keep the error of a rate of 0 above zero."""
    share = (rows["value"] * rows["trials"] + 0.5) / (rows["trials"] + 1)
    return np.sqrt(share * (1 - share) / rows["trials"])


def pooled_rates(rows: pd.DataFrame) -> pd.DataFrame:
    """Batches at one point add up."""
    points = [name for name in ("size", "control") if name in rows]
    counts = rows.assign(value=rows["value"] * rows["trials"]).groupby(points, as_index=False).sum()
    return counts.assign(value=counts["value"] / counts["trials"], error=binomial_errors)
