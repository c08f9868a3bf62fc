"""Numbers as people write them in the cells of a table."""

import math
import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from critica.contracts import Array, Floats

_MISSING = ("", "na", "n/a", "#n/a", "<na>", "null", "none", "missing", "-", "--", "–", "—")
_WORDS = {"true": 1.0, "false": 0.0} | dict.fromkeys(_MISSING, math.nan)
_AS_PYTHON = str.maketrans("−－．d", "--.e")
_DIGITS = r"[-+]?(?:\d+(?:\.\d+|\.)?|\.\d+)"
_BRACKETED = re.compile(rf"({_DIGITS})\s*\((\d+(?:\.\d+)?)\)(e[-+]?\d+)?")
_PLUS_MINUS = re.compile(rf"({_DIGITS}(?:e[-+]?\d+)?)\s*(?:±|\+/?-)\s*({_DIGITS}(?:e[-+]?\d+)?)")


class Cells(NamedTuple):
    """``errors`` is None if no cell holds one. ``is_word`` marks the cells that are no number.

    ``marks`` has the flat position of the first number with each decimal mark.
    """

    values: Floats
    errors: Floats | None
    is_word: Array
    marks: dict[str, int]


def number_in(cell: str) -> float | complex | None:
    """The number in a cell; NaN if it is empty, and None for a word.

    An error that is written with it, as in 0.611(2), is the imaginary part.
    """
    if "_" in cell:  # Python would read 2_25 as 225.
        return None
    try:
        return float(cell)
    except ValueError:
        text = cell.strip().lower()
    if text in _WORDS:
        return _WORDS[text]
    text = re.sub(r",(?=\d)", ".", text).replace("*^", "e").translate(_AS_PYTHON)
    if match := _BRACKETED.fullmatch(text):
        digits, error, power = match.groups("")
        places = 0 if "." in error else len(digits.partition(".")[2])
        return complex(float(digits + power), float(error + power) / 10**places)
    if match := _PLUS_MINUS.fullmatch(text):
        return complex(float(match[1]), float(match[2]))
    return float(text) if re.fullmatch(rf"{_DIGITS}(?:e[-+]?\d+)?", text) else None


def is_number(cell: str) -> bool:
    number = number_in(cell)
    return number is not None and number == number


def read_cells(cells: Array) -> Cells:
    """Read an array of strings. Each spelling is read once, and sites have very few."""
    codes, spellings = pd.factorize(cells.ravel())
    numbers = list(map(number_in, spellings))
    is_word = np.array([number is None for number in numbers], bool)
    both = np.array([math.nan if number is None else number for number in numbers])
    errors = None
    if both.dtype.kind == "c":
        stated = [isinstance(number, complex) for number in numbers]
        errors = np.where(stated, both.imag, np.nan)[codes].reshape(cells.shape)
    marks = {}
    for mark in ".,":
        marked = (i for i, cell in enumerate(spellings) if mark in cell and not is_word[i])
        if (first := next(marked, None)) is not None:
            marks[mark] = int(np.argmax(codes == first))
    codes = codes.reshape(cells.shape)
    return Cells(both.real[codes], errors, is_word[codes], marks)
