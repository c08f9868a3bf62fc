"""Which column is the control, which the value, and which its error."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from itertools import permutations, takewhile
from typing import Any

import numpy as np
import pandas as pd

from critica.contracts import Floats
from critica.ensemble.readers import names
from critica.ensemble.readers.curves import patterns
from critica.ensemble.readers.curves.frames import BLOCK, ENTRY, FILE, Frame
from critica.ensemble.readers.curves.series import errors_of, is_error
from critica.ensemble.readers.curves.sizes import size_column, sizes_in
from critica.ensemble.readers.options import listed, option
from critica.errors import InputError

_CRITICAL = re.compile(r"(.+?)(?:c|crit|max|peak|star|pc)[ln]?|pseudocritical.*")


@dataclass
class Roles:
    """``columns`` has the column of each part. Pseudo-critical points have no control.

    ``measured`` columns are error bars, or have them.
    """

    columns: dict[str, str]
    measured: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def assign(frame: Frame, asked: dict[str, str], ignored: list[str]) -> Roles:
    """Every part that was not ``asked`` for is found from names, and from the numbers' pattern."""
    if frame.doubt and not {"control", "value"} <= asked.keys():
        raise frame.unclear(frame.doubt)
    free = [n for n in frame.names if n not in (*asked.values(), *ignored, FILE, BLOCK, ENTRY)]
    size = asked["size"] if "size" in asked else size_column(frame, free)
    sizes = sizes_in(frame, size)
    free = [n for n in free if n != size and not frame.is_text(n) and not _counts(frame, n, sizes)]
    roles = Roles(asked | {"size": size})
    has_control = "control" in asked or not 1 < len(sizes) == patterns.count(sizes)
    (_by_name if frame.has_header else _by_position)(frame, roles, sizes, free, has_control)
    is_named = "value" in asked or roles.columns["value"].lower() == "value"
    if not is_named and "control" in roles.columns:
        _doubt_value(frame, roles.columns, sizes, free)
    return roles


def _doubt_value(frame: Frame, parts: dict[str, str], sizes: Floats, free: list[str]) -> None:
    """A column that was set, or a count out of another column, is the value only if asked for."""
    value, values = parts["value"], frame.numbers(parts["value"])
    others = [name for name in free if name in frame.own and name not in (value, parts["control"])]
    whole = [name for name in (value, *others) if patterns.is_whole(frame.numbers(name) + 1)]
    shares = [
        frame.option(value=counted, trials=total) + " if the one counts out of the other"
        for counted, total in permutations(whole[:4] if value in whole else [], 2)
        if value in (counted, total) and not any(frame.numbers(counted) > frame.numbers(total))
    ]
    is_set = patterns.count(sizes) < len(sizes) and patterns.follows_size(sizes, values)
    if others and not frame.has_header:
        # Measured numbers are seldom whole, or the same at every size.
        is_shared = patterns.count(sizes, values) == patterns.count(sizes) * patterns.count(values)
        is_set = is_set or value in whole or (is_shared and patterns.count(sizes) > 1)
    if (is_set or shares) and not np.isnan(values).all():
        options = shares[:2] or [frame.option(value=name, ignore=value) for name in others[:1]]
        raise InputError(
            f"{frame.source}: {frame.label(value)} looks set or counted, and not measured. Give"
            f" {', or '.join([*options, frame.option(value=value)])} if it is the value as it is"
        )


def _counts(frame: Frame, name: str, sizes: Floats) -> bool:
    """Whether a column numbers the rows, as pandas and R do."""
    if name != frame.own[0] or names.is_known(name):
        return False
    values = frame.numbers(name)
    if name == "":
        return patterns.is_whole(values + 1) and not frame.is_wide
    return patterns.count(sizes) > 1 and bool(np.all(np.diff(values) == 1))


def _by_name(frame: Frame, roles: Roles, sizes: Floats, free: list[str], has_control: bool) -> None:
    parts, is_control_asked = roles.columns, "control" in roles.columns
    # An error bar follows its value, so a leading p_err is an error rate.
    candidates = [name for name in free if not is_error(name) or name == free[0]]
    candidates = [name for name in candidates if not _is_critical(name, free)]
    candidates = [name for name in candidates if not (name and names.is_bookkeeping(name))]
    if has_control and candidates and not is_control_asked:
        parts["control"] = _control(frame, sizes, candidates)
    columns = [name for name in free if name in frame.own or is_error(name)]
    columns = [n for n in frame.names if n in columns or n == parts.get("value")]
    taken = [parts[part] for part in ("size", "control") if part in parts]
    control = frame.numbers(parts["control"]) if "control" in parts else None

    @cache
    def is_measured(name: str) -> bool:
        values = frame.numbers(name)
        is_set = patterns.follows_size(sizes, values) and control is not None
        is_set = is_set or patterns.count(values) < 2 or patterns.is_setting(sizes, control, values)
        return name == parts.get("value") or not (is_set or names.is_bookkeeping(name))

    paired = errors_of([name for name in columns if name not in taken], taken, is_measured)
    if "value" not in parts:
        measured = [name for name in paired if paired[name] or is_measured(name)]
        parts["value"] = _value(frame, {n: paired[n] for n in measured or paired}, control is None)
    if _is_critical(parts["value"], taken) and not is_control_asked:
        parts.pop("control", None)
    errors = [] if "error" in parts else paired.get(parts["value"], [])
    if len(errors) > 1:
        raise frame.choice(f"which is the error of {parts['value']}?", "error", errors)
    if errors:
        parts["error"] = errors[0]
    roles.measured = [name for own, others in paired.items() if others for name in (own, *others)]


def _by_position(
    frame: Frame, roles: Roles, sizes: Floats, free: list[str], has_control: bool
) -> None:
    """The control, then the value, then its error."""
    parts, left = roles.columns, [name for name in free if name in frame.own]
    for label in (name for name in free if name not in left and names.control_named(name)):
        values = frame.numbers(label)
        if has_control and not patterns.follows_size(sizes, values):
            # Names or comments give the control, unless they only tell whole curves apart.
            same = [name for name in left if np.allclose(frame.numbers(name), values, 1e-3)]
            if same or not patterns.is_on_grid(sizes, frame.numbers((left or [label])[0])):
                parts.setdefault("control", (same or [label])[0])
    left = [name for name in left if name != parts.get("control")]
    needed = [part for part in ("control", "value")[not has_control :] if part not in parts]
    if needed and not 0 <= len(left) - len(needed) <= ("error" not in parts):
        raise frame.unclear(f"cannot tell what its {len(frame.own)} columns are", parts["size"])
    if "control" in needed:
        parts["control"] = _control(frame, sizes, left[: len(needed)])
        left.remove(parts["control"])
    if "value" in needed:
        parts["value"] = left.pop(0)
    if f"{parts['value']} error" in free:
        parts.setdefault("error", f"{parts['value']} error")
    if "error" not in parts and len(left) == 1:
        if _could_be_error(frame, sizes, parts, frame.numbers(left[0])):
            parts["error"] = left[0]
        else:
            roles.notes.append(
                f"Column {left[0]} is unlike an error bar of these curves; if it is one, give"
                f" {option('--columns', error=left[0])}."
            )


def _could_be_error(frame: Frame, sizes: Floats, parts: dict[str, str], errors: Floats) -> bool:
    """Not if it spans much of the curves' height while their points hardly scatter; nor a count."""
    values = frame.numbers(parts["value"])
    order = np.lexsort([frame.numbers(parts.get("control", parts["value"])), sizes])
    bends = np.abs(np.diff(values[order], 2))[sizes[order][2:] == sizes[order][:-2]]
    typical, height = pd.Series(errors).median(), np.ptp(np.nan_to_num(values))
    is_huge = typical > height / 4 and typical > 5 * pd.Series(bends).median()
    is_total = patterns.is_whole(errors) and not any(errors < values)
    return not (is_huge or is_total or np.mean(errors < 0) > 0.1)


def _control(frame: Frame, sizes: Floats, candidates: list[str]) -> str:
    """A control is set, not measured: it lies on a grid, runs in order, and has a control's name.

    Each of the three is a vote. Of equals, one on a grid goes first, and then the leftmost.
    """
    votes = {}
    for name in candidates:
        if not patterns.follows_size(sizes, values := frame.numbers(name)):
            on_grid = patterns.is_on_grid(sizes, values)
            is_named = bool(names.control_named(name)) and name != "P"  # P is measured.
            total = on_grid + patterns.is_in_order(sizes, values) + is_named
            votes[name] = (total, on_grid, is_named, patterns.count(values) > 2)
    if not votes:
        return min(candidates, key=lambda name: not names.control_named(name))
    best = max(votes.values())
    equals = [name for name, vote in votes.items() if vote == best]
    control = min(equals, key=names.likelihood)
    # A rival on its left is a doubt, unless a grid or the name of a temperature settles it.
    rivals = [name for name in takewhile(control.__ne__, votes) if name not in equals]
    if best[1]:
        rivals = [name for name in rivals if votes[name][:2] == (best[0], False)]
    elif best[0] == 2 and names.control_named(control) in ("temperature", "beta"):
        rivals = []
    if rivals or (not best[0] and len(equals) > 1 and frame.has_header):
        raise frame.choice("which column is the control?", "control", [*rivals, *equals])
    return control


def _is_critical(name: str, others: list[str]) -> bool:
    """Such as Tc. Beside a control p, though, Pc is a probability."""
    match = _CRITICAL.fullmatch(names.plain(name))
    if not match or match[1] is None:
        return bool(match)
    return bool(names.control_named(match[1])) and match[1] not in map(names.plain, others)


def _value(frame: Frame, errors: dict[str, list[str]], is_shift: bool) -> str:
    """The only measured quantity, or the one that is left after each test that some pass."""

    def is_quantity(name: str) -> bool:
        is_set = names.control_named(name) in ("temperature", "beta", "coupling", "h")
        return bool(errors[name]) or not ((is_set and not is_shift) or names.size_named(name))

    tests: list[Callable[[str], Any]] = [is_quantity]
    if is_shift:
        tests += [lambda name: _is_critical(name, []), names.control_named]
    tests += [lambda name: "binder" in name.lower(), lambda name: errors[name] and errors[left[0]]]
    left = list(errors)
    for test in tests:
        left = (list(filter(test, left)) or left) if len(left) > 1 else left
    if not left:
        raise frame.unclear("it needs a column for the control and one for the value")
    if len(left) > 1:
        raise InputError(
            f"{frame.source}: choose a column with --observable; it has:"
            f" {listed(errors, 30)} (as in {frame.option(value=left[0])})"
        )
    return left[0]
