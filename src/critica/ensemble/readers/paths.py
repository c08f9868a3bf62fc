"""From the files, folders and patterns that a user names to a list of files."""

import glob
import os
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import Path

from critica.ensemble.place import MARKER
from critica.ensemble.readers import names
from critica.errors import InputError

_WILDCARDS = {
    "{size}": r"(?P<size>\d+)",
    "{control}": rf"(?P<control>{names.NUMBER}|\d+_\d+)",
    "**/": "(?:.*/)?",
    "*": "[^/]*?",
    "?": "[^/]",
}
_WILDCARD = re.compile("(" + "|".join(map(re.escape, _WILDCARDS)) + ")")
_DOCUMENTS = re.compile(
    r"(readme|licen[cs]e|makefile).*|.*\.(md|py|jl|ipynb|sh|gp|log|pdf|svg|yaml|yml|toml)", re.I
)
_WORD = r"[^\W\d_]+"
_NUMBERED = re.compile(rf"(?:({_WORD}(?:\d(?==))?)[=_ ]?)?({names.NUMBER})(?=({_WORD})?)")

Slot = tuple[str, int]
"""A number's place in a name: the word that it goes with, and how often that came before."""


@dataclass(frozen=True)
class File:
    """A file, with the size and control value that a pattern gave it.

    ``name`` is its path from the folder that holds all the files.
    """

    path: Path
    size: int | None = None
    control: dict[str, float] = field(default_factory=dict, hash=False)
    in_folder: bool = False
    name: str = ""

    @property
    def labels(self) -> dict[str, float]:
        """What the path spells out; the file's own name overrides those of its folders."""
        labels: dict[str, float] = {}
        for folder in self.path.parent.parts[-3:]:
            # Folders have many names, so there a size needs its capital letter.
            labels |= names.labels_in(re.sub(r"(?<![a-z])[ln]_?\d+", "", folder))
        return labels | names.labels_in(stem(self.path.name))

    @property
    def settings(self) -> dict[str, float]:
        """The numbers in the path whose names are not known."""
        return names.settings_in("/".join([*self.path.parent.parts[-3:], stem(self.path.name)]))

    @property
    def is_document(self) -> bool:
        """Whether it lies in a folder of data, and is plainly none."""
        return self.in_folder and bool(_DOCUMENTS.fullmatch(self.path.name))

    def is_among(self, patterns: list[str]) -> bool:
        """In these # stands for a number, and the extension may be left off."""
        either = "|".join(map(re.escape, patterns)).replace(r"\*", ".*")
        either = either.replace(r"\#", f"(?:#|{names.NUMBER})")
        return any(re.fullmatch(either, n) for n in (self.name, stem(self.name), str(self.path)))


def find_files(sources: Iterable[str | os.PathLike[str]]) -> list[File]:
    """Each file once, in the order given; folders and patterns in natural order."""
    found: dict[Path, File] = {}
    for source in sources:
        path = Path(source).expanduser()
        if path.is_dir():
            files = [File(inner, in_folder=True) for inner in _visible_files(path)]
        elif path.exists():
            files = [File(path)]
        else:
            files = _matching(path.as_posix())
        if not files:
            raise InputError(f"found no file at {source}")
        for file in files:
            found.setdefault(file.path.resolve(), file)
    paths = [file.path.absolute() for file in found.values()]
    folders = zip(*(path.parent.parts for path in paths), strict=False)
    shared = len(list(takewhile(lambda level: len({*level}) == 1, folders)))
    pairs = zip(found.values(), paths, strict=True)
    return [replace(file, name="/".join(path.parts[shared:])) for file, path in pairs]


def natural(text: object) -> list[str | int]:
    """A sort key under which run2 comes before run10."""
    parts = re.split(r"(\d+)", str(text))
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def pattern_of(paths: list[Path]) -> str | None:
    """The pattern with {size} for the one whole number in which these paths differ."""
    pieces = [re.split(r"(\d+(?:\.\d+)?)", path.as_posix()) for path in paths]
    if len({len(own) for own in pieces}) != 1:
        return None
    varying = [index for index, own in enumerate(zip(*pieces, strict=True)) if len({*own}) > 1]
    if len(varying) != 1 or not all(own[varying[0]].isdigit() for own in pieces):
        return None
    return "".join("{size}" if i in varying else piece for i, piece in enumerate(pieces[0]))


def stem(name: str) -> str:
    return re.sub(r"(\.[A-Za-z]\w*)+$", "", name)


def words_in(name: str) -> list[str]:
    """The words between its numbers. The power in E2 or M4 is part of the word."""
    parts = re.findall(rf"((?<![^\W_])[EM][24](?![^\W_]|\.\d)|{_WORD})|{names.NUMBER}", name)
    return list(filter(None, parts))


def numbers_in(name: str) -> dict[Slot, str]:
    """Each number, in order and as typed."""
    numbers, met, stub = {}, Counter[str](), ""
    for before, number, after in _NUMBERED.findall(name):
        word = before or after or stub
        numbers[word, met[word]] = number
        met[word] += 1
        # In J2_0.5 the first number may be part of the word.
        is_coupling = names.control_named(before) not in (None, "temperature", "beta")
        stub = before + number if is_coupling and len(number) == 1 else ""
    return numbers


def pattern_keeping(name: str, kept: set[Slot]) -> str:
    """The name with # for each of its other numbers."""
    slots = iter(numbers_in(name))
    return _NUMBERED.sub(
        lambda m: m[0] if next(slots) in kept else m[0].removesuffix(m[2]) + "#", name
    )


def _visible_files(folder: Path) -> list[Path]:
    """Results that an earlier job wrote among its data are not more data."""
    results = {marker.parent for marker in folder.rglob(MARKER)} - {folder}

    def visible(path: Path) -> bool:
        is_hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        return not is_hidden and results.isdisjoint(path.parents)

    return sorted((p for p in folder.rglob("*") if p.is_file() and visible(p)), key=natural)


def _matching(pattern: str) -> list[File]:
    if unknown := set(re.findall(r"\{\w*\}", pattern)) - set(_WILDCARDS):
        raise InputError(f"a pattern may hold {{size}}, {{control}} and *, not {min(unknown)}")
    wide, exact = "", ""
    for part in _WILDCARD.split(pattern):
        if part not in _WILDCARDS:
            wide, exact = wide + glob.escape(part), exact + re.escape(part)
        elif part.startswith("{"):
            repeated = _WILDCARDS[part] in exact
            wide += "?*" if wide.endswith("*") else "*"
            exact += f"(?P={part[1:-1]})" if repeated else _WILDCARDS[part]
        else:
            wide, exact = wide + part, exact + _WILDCARDS[part]
    word = re.search(r"([^\W\d_]+)[=_ -]?\{control\}", pattern)
    control_name = (word and names.control_named(word[1])) or "control"
    files = []
    for name in sorted(glob.glob(wide, recursive=True), key=natural):  # noqa: PTH207
        match = re.fullmatch(exact, Path(name).as_posix())
        if not match:
            continue
        size, value = match.groupdict().get("size"), match.groupdict().get("control")
        control = {control_name: names.to_number(value)} if value else {}
        paths = _visible_files(Path(name)) if Path(name).is_dir() else [Path(name)]
        files += [File(path, int(size) if size else None, control) for path in paths]
    return files
