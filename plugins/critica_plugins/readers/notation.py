"""Rows that were printed in some program's notation, as the lines of a plain table."""

import re
from collections.abc import Iterator

from critica import InputError

Lines = Iterator[tuple[int, str, bool]]
"""Each line with its number, and whether it may hold data."""

LONGEST_LINE = 2**26
_TYPED = re.compile(r"np\.\w+\(([^()]*)\)|Around\[([^,]*),\s*([^\]]*)\]")
_OPENING = re.compile(r"\s*+(?:(?=[\[{(])|[a-zA-Z][\w.]*+\s*=?\s*(?=[\[{(]\s*(?:[\[{(]|$)))")
_LIST = re.compile(r"(?:[-+\d\s,.eE*^±\[\]{}()]|nan|inf)*+;?\s*")
_TWO_NUMBERS = re.compile(r"[\d.][\s,]++[-+.\d]")
_NEXT_LIST = re.compile(r"(?<![\]})])([\]})]++)([\s,]*+)(?=[\[{(])")
_UNBRACKETED = str.maketrans("[]{}()\n", " " * 7)
_PAIR = re.compile(r"([^\W\d]\w*)\s*=\s*([^\s,;=]+(?:\s*(?:±|\+/?-)\s*[^\s,;=]+)?)[\s,;]*")


def without_brackets(lines: Lines) -> Lines:
    """Lists of numbers, as Python and Mathematica print them: a row for each innermost list."""
    for number, line, is_data in lines:
        opening = is_data and _OPENING.match(line)
        if not (opening and _LIST.fullmatch(text := _untyped(line[opening.end() :]))):
            yield number, line, is_data
            continue
        parts, depth, length = [text], _depth(text), 0
        while depth:
            more = next(lines, None)
            if depth < 0 or more is None or (length := length + len(more[1]) + 1) > LONGEST_LINE:
                raise InputError(f"line {number}: its brackets do not match, or hold too much")
            parts.append(_untyped(more[1]) if more[2] else "")
            depth += _depth(parts[-1])
        text = "\n".join(parts).strip().rstrip(",;")
        is_nested = text[1:].lstrip()[0] in "[{("
        # These are no lists: (8,8) at the start of a row, a row of units, and (1) (2) (3).
        is_one = is_nested or not re.search(r"[\]})][\s,]*[-+.\d\[{(]", text)
        if len(parts) == 1 and not (is_one and _TWO_NUMBERS.search(text)):
            yield number, line, True
            continue
        pieces = _NEXT_LIST.split(text) if is_nested else [text]
        for row, closed, gap in zip(*[iter([*pieces, "", ""])] * 3, strict=True):
            yield number, " ".join(row.translate(_UNBRACKETED).replace(",", " ").split()), True
            if len(closed) > 1 or (len(pieces) > 1 and not closed):
                yield number, "", False
            number += (row + gap).count("\n")


def _untyped(line: str) -> str:
    return _TYPED.sub(lambda match: match[1] or f"{match[2]}±{match[3]}", line)


def _depth(text: str) -> int:
    return sum(map(text.count, "[{(")) - sum(map(text.count, "]})"))


def are_assignments(sample: list[str]) -> bool:
    """Whether every line is like ``L=8, T=2.1, U=0.6``."""
    return bool(sample) and all(
        line.count("=") > 1 and not _PAIR.sub("", line[:2000]).strip() for line in sample
    )


def as_columns(lines: Lines) -> Lines:
    """Assignments become values under a header, which is written again if the names change."""
    header = ""
    for number, line, is_data in lines:
        if is_data and are_assignments([line]):
            keys, values = map("|".join, zip(*_PAIR.findall(line), strict=True))
            if keys != header:
                yield number, (header := keys), True
            line = values
        yield number, line, is_data


def under_legends(lines: Lines) -> Lines:
    """Grace lists all its legends first, among settings such as ``symbol size 1``."""
    legends = {}
    for number, line, is_data in lines:
        if legend := re.match(r'@\s*s(\d+) legend\s+"(.*)', line):
            legends[legend[1]] = legend[2]
        if line.startswith("@"):
            target = re.match(r"@target G\d+\.S(\d+)", line)
            line = legends.get(target[1], "") if target else ""
        yield number, line, is_data


def without_latex(lines: Lines) -> Lines:
    """The rows of a tabular."""
    for number, line, _ in lines:
        bare = re.sub(r"\\\\.*|(?<!\\)%.*|\\hline|[$\\]", "", line.replace(r"\pm", "±"))
        yield number, bare.replace("&", "|") if "&" in bare else "", "&" in bare
