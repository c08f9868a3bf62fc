"""Names that differ in more than the size, the control and counters may be of different systems."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator

from critica.ensemble.readers import names
from critica.ensemble.readers.configurations.spool import Piece, Spool, second_setting
from critica.ensemble.readers.options import Options, listed, option
from critica.ensemble.readers.paths import Slot, numbers_in, pattern_keeping, stem, words_in
from critica.errors import InputError

_COUNTER = re.compile(
    r"t|(?i:no|snap(shot)?|frame|img|image|conf(ig(uration)?)?s?|cfg|spins|data|part|batch)"
)
_PHASES = {"class", "label", "phase"}

Held = dict[str, list[tuple[int, Piece]]]
"""The pieces under each name, with their sizes."""


def refuse_other_systems(spool: Spool, control: str, options: Options) -> None:
    """Among the files, and among the arrays of each file."""
    if options.part_of("file"):
        return
    files: Held = defaultdict(list)
    arrays: dict[str, Held] = defaultdict(lambda: defaultdict(list))
    stems: dict[str, str] = {}
    for size, pieces in spool.pieces.items():
        for piece in pieces:
            files[stem(piece.file)].append((size, piece))
            arrays[piece.file][piece.key].append((size, piece))
            if (twin := stems.setdefault(stem(piece.file), piece.file)) != piece.file:
                keep = option("--where", file="*" + twin.removeprefix(stem(twin)))
                raise _question([twin, piece.file], "may hold the same samples", keep)
    for held in (files, *([] if options.key else arrays.values())):
        odd = set(_unexplained(held, spool, control, options)) if len(held) > 1 else set()
        systems = defaultdict(list)
        for name in held:
            words = [word for word in words_in(name) if not _is_usual(word, control)]
            numbers = {s: names.to_number(n) for s, n in numbers_in(name).items() if s in odd}
            systems[frozenset(words), frozenset(numbers.items())].append(name)
        if len(systems) == 1:
            continue
        for slot in sorted(slot for slot in odd if slot[0] in spool.extras()):
            if all(values := [numbers_in(name).get(slot, "") for name in held]):
                raise second_setting(slot[0], sorted(set(map(names.to_number, values))))
        alike = next(iter(systems.values()))
        patterns = dict.fromkeys(pattern_keeping(name, odd) for name in alike)
        keep = " ".join(option("--where", file=pattern) for pattern in patterns)
        if held is not files:
            keep = f"--key '{next(iter(patterns)).replace('#', '*')}'"
        examples = [own[0] for own in systems.values()]
        raise _question(examples, "differ in more than the size, the control and counters", keep)


def _question(examples: list[str], doubt: str, keep: str) -> InputError:
    return InputError(
        f"{listed(examples, 4)} {doubt}; import one kind at a time, as with {keep}; or give"
        " --columns ignore=file if they are separate runs of one system"
    )


def _counts(word: str) -> bool:
    return bool(_COUNTER.fullmatch(word)) or names.is_bookkeeping(word)


def _is_usual(word: str, control: str) -> bool:
    return _counts(word) or bool(names.size_named(word)) or names.control_named(word) == control


def _unexplained(held: Held, spool: Spool, control: str, options: Options) -> Iterator[Slot]:
    """The numbers in the names that vary, and for no known reason."""
    numbers = {name: numbers_in(name) for name in held}
    counts = {name: sum(piece.count for _, piece in own) for name, own in held.items()}
    points = {(name, s, piece.labels[control]) for name, own in held.items() for s, piece in own}
    sizes = {s: {s, *sides, math.prod(sides)} for s, sides in spool.lattices.items()}
    last = {slot for own in numbers.values() for slot in list(own)[-1:]}
    are_snapshots = max(counts.values()) == 1
    for slot in {slot for own in numbers.values() for slot in own}:
        word = slot[0]
        value = {name: names.to_number(own[slot]) for name, own in numbers.items() if slot in own}
        distinct = {value.get(name) for name in held}
        if len(distinct) == 1 or word == control or names.control_named(word) == control:
            continue
        seen = {(value.get(name), size, at) for name, size, at in points}
        is_whole = all(number.is_integer() for number in value.values())
        follows_point = len({point[1:] for point in seen}) == len(seen)
        # A number met at one control value alone is no system that was taken through a range.
        numbers_points = len({(number, at) for number, _, at in seen}) == len(distinct)
        numbers_points &= len({at for *_, at in seen}) > 1 and (is_whole or follows_point)
        numbers_snapshots = are_snapshots and slot in last and is_whole and len(distinct) > 4
        is_size = all(abs(value[n]) in {*sizes[s], counts[n]} for n, s, _ in points if n in value)
        if not (
            (_counts(word) and is_whole)
            or (word.lower() in _PHASES and follows_point)
            or (are_snapshots and names.observable_named(word))
            or options.part_of(word)
            or any((numbers_points, numbers_snapshots, is_size))
        ):
            yield slot
