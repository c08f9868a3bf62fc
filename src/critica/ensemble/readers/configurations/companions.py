"""Files of observables that lie beside files of configurations."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from critica.contracts import NamedArray
from critica.ensemble.readers import names
from critica.ensemble.readers.contents import Readers, opened
from critica.ensemble.readers.paths import File, Slot, numbers_in, stem, words_in
from critica.ensemble.readers.sheets import Table, taking
from critica.errors import InputError

_MOST_COLUMNS = 8  # without names; the smallest square lattice of any use has nine sites


def pair(files: list[File], readers: Readers, scratch: Path | None) -> dict[File, list[File]]:
    """Each file of observables, with those of configurations whose names are most like its own.

    Their names have the same numbers, but for those that never change, as in ising2d.
    """
    numbers = {file: _numbers(stem(file.name)) for file in files}
    distinct = Counter(slot for slot, _ in {item for own in numbers.values() for item in own})
    groups = defaultdict(list)
    for file, own in numbers.items():
        # The words before counters differ, as in spins_3 and energy_3.
        key = [
            (names.size_named(s[0]) or names.control_named(s[0]) or "", n)
            for s, n in own
            if distinct[s] > 1
        ]
        groups[tuple(sorted(key, key=lambda item: item[0]))].append(file)
    named = set(filter(_names_an_observable, files))
    named = named if len(named) < len(files) else set()
    pairs: dict[File, list[File]] = {}
    for group in groups.values():
        others = {*group} - named
        if not others:
            beside = {f for f in group if f.in_folder and _is_narrow(f, readers, scratch)}
        else:
            narrow = {f for f in others if len(others) > 1 and _is_narrow(f, readers, scratch)}
            beside = ({*group} - others) | (narrow if narrow < others else set())
        for file in (file for file in group if file in beside):
            words = set(words_in(stem(file.name)))
            shared = {f: len(words & {*words_in(stem(f.name))}) for f in group if f not in beside}
            pairs[file] = [other for other in shared if shared[other] == max(shared.values())]
    return pairs


def series(
    file: File, owner: File, readers: Readers, scratch: Path | None
) -> Iterator[tuple[str, NamedArray]]:
    """What a file of observables holds. Numbers without a name take that of the file."""
    own = [word for word in words_in(stem(file.name)) if word not in words_in(stem(owner.name))]
    title = "_".join(dict.fromkeys(own)) or Path(file.name).suffix[1:]
    with opened(file.path, readers, {}, scratch) as held:
        for one in held:
            columns = {one.name or title: one}
            if isinstance(one, Table) and one.header:
                columns = {name: taking(one, [i]) for i, name in enumerate(one.header)}
            elif one.rank == len(one.shape) == 2 and one.shape[1] <= _MOST_COLUMNS and not one.name:
                columns = {f"{title}_{i}": taking(one, [i]) for i in range(one.shape[1])}
            yield from ((name, NamedArray.of(column.whole())) for name, column in columns.items())


def _numbers(name: str) -> list[tuple[Slot, float]]:
    numbers, words = numbers_in(name).items(), words_in(name)
    return [(slot, names.to_number(n)) for slot, n in numbers if slot[0] + n not in words]


def _names_an_observable(file: File) -> bool:
    """One letter with a number, as in m0.5, is a setting."""
    settings = {word for word, _ in numbers_in(file.name) if len(word) == 1}
    return any(map(names.observable_named, {*words_in(stem(file.name))} - settings))


def _is_narrow(file: File, readers: Readers, scratch: Path | None) -> bool:
    """Whether it holds only a few numbers for each sample."""

    def is_narrow(one: NamedArray) -> bool:
        if isinstance(one, Table) and one.header:
            return not names.number_sites(one.header)
        return one.rank < 2 or (len(one.shape) == 2 and one.shape[1] <= _MOST_COLUMNS)

    try:
        with opened(file.path, readers, {}, scratch) as held:
            return all(map(is_narrow, held))
    except InputError:
        return False  # The fault is reported if the file is read for its samples.
