"""Pairs a table's values with their errors, and chooses the quantity to scale."""

import re
from dataclasses import dataclass, replace

from critica.ensemble.readers import names
from critica.ensemble.readers.columns import Column, Table
from critica.errors import InputError

_ERROR_WORD = r"(?:std|stat|standard)?[ _.]?(?:errors?|errs?)(?:[ _]?bars?)?|std[ _]?(?:dev)?"
_ERROR_WORD += r"|uncertainty|(?<![a-z])(?:sigma|sem|se|sd|unc)(?![a-z])|±|\+/?-|σ"
_ERROR = re.compile(_ERROR_WORD, re.I)
_WIDE = re.compile(
    r"(?<![a-z])(?:l|n|size)\s*[=_ ]?\s*(\d+)|(?:^|[_ (=])(\d+)(?:\.0)?(?![\d.])", re.I
)
_CRITICAL = re.compile(r"(?:t|beta|k|p|g|h|alpha)(?:c|crit|max|peak|star|pc)[ln]?|pseudocritical.*")
BOOKKEEPING = re.compile(r"(?:n|num)?(?:samples?|sweeps|steps|runs?|seed|index|id|count)|")


@dataclass(frozen=True)
class Series:
    """A column of values, with its errors and, in a wide table, the size in its name."""

    name: str
    value: Column
    error: Column | None = None
    size: int | None = None


def size_in(name: str) -> int | None:
    match = _WIDE.search(name)
    return int(match[1] or match[2]) if match else None


def pair_with_errors(columns: list[Column], wide: bool) -> list[Series]:
    """Pair each column of errors with the values that it names, or else with those before it."""

    def identity(name: str) -> tuple[str, int | None]:
        rest = _WIDE.sub("", name) if wide else name
        return rest.strip(" _-=()"), size_in(name) if wide else None

    def key(name: str) -> tuple[str, int | None]:
        rest, size = identity(name)
        return names.plain(rest), size

    plain = {key(column.name) for column in columns}
    series: list[Series] = []
    errors: list[tuple[Column, str, int]] = []
    for column in columns:
        stripped = re.sub(r"^(?:delta|[dΔδe])[_ ]?", "", column.name, flags=re.I)
        if _ERROR.search(column.name) and (
            series or "err" in column.name.lower() or key(_ERROR.sub("", column.name)) in plain
        ):
            errors.append((column, _ERROR.sub("", column.name), len(series) - 1))
        elif stripped != column.name and series and (not stripped or key(stripped) in plain):
            # A bare d or e is an error only as the last of a pair; E is usually the energy.
            if stripped or column.name in ("d", "e", "Δ", "δ"):
                errors.append((column, stripped, len(series) - 1))
            else:
                series.append(Series(column.name, column))
        elif not wide or size_in(column.name) is not None:
            name, size = identity(column.name)
            series.append(Series(name, column, size=size))
    for column, of, before in errors if series else ():
        named = [i for i, one in enumerate(series) if key(one.value.name) == key(of)]
        same_size = [i for i, one in enumerate(series) if wide and one.size == key(of)[1]]
        index = (named or (same_size if len(same_size) == 1 else []) or [before])[0]
        if series[index].error is None:
            series[index] = replace(series[index], error=column)
    return series


def choose_series(
    series: list[Series], observable: str | None, one_per_size: bool, table: Table
) -> list[Series]:
    """The series of one quantity: one in a long table, and one per size in a wide one."""
    choices = ", ".join(dict.fromkeys(one.name or "value" for one in series))
    if observable is not None:
        exact = [one for one in series if (one.name or "value") == observable]
        series = exact or [
            one for one in series if names.plain(one.name) == names.plain(observable)
        ]
        if not series:
            raise InputError(f"{table.where} has no column {observable!r}; it has: {choices}")
    elif len({one.name for one in series}) > 1:
        series = [one for one in series if one.value.varies]
        series = [one for one in series if not BOOKKEEPING.fullmatch(names.plain(one.name))]
        if one_per_size:
            critical = [one for one in series if _CRITICAL.fullmatch(names.plain(one.name))]
            series = critical or [one for one in series if names.control_named(one.name)] or series
        else:
            series = [s for s in series if s.error or not _is_control(s.name)] or series
    if len({(one.name, one.size) for one in series}) < len(series):
        raise InputError(f"{table.where} has two columns of one name among: {choices}")
    if len({one.name for one in series}) != 1:
        raise InputError(f"{table.where}: choose a column with --observable; it has: {choices}")
    return series


def _is_control(name: str) -> bool:
    """Only names that no observable goes by."""
    return names.control_named(name) in ("temperature", "beta", "coupling", "h")
