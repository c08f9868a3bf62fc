"""Tables in text, and the statistics that sinter writes as one."""

import csv
import gzip
import io
import json
import re
from collections.abc import Iterator
from itertools import chain, count
from pathlib import Path
from typing import IO, Any

from critica import InputError, Reader, Row, Sheet, Workspace
from critica_plugins.readers import notation
from critica_plugins.readers.notation import LONGEST_LINE, Lines

_NOTATIONS = {".agr": notation.under_legends, ".tex": notation.without_latex}
_HEAD_BYTES, _HEAD_ROWS = 2**16, 60
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
# A spreadsheet's #DIV/0! is a bad cell, not a comment.
_COMMENT = re.compile(r"""[ \t"]*(?:#(?!DIV/0!|N/A|REF!|NUM!|VALUE!)|[%!@&]|//|```)""")
_QUOTED_OR_DECIMAL_COMMA = re.compile(r'"(?:[^"]|"")*"|(?<= )[-+]?\d+,\d+(?![\d,.])(?= |$|[EeDd(])')
_BLANKS_BETWEEN_NUMBERS = re.compile(r"(?<=[\d.]) +(?=[-+]?\.?\d)")

# In Fortran's fixed widths, a minus sign can fill the gap between two numbers.
_MINUS_AFTER_DIGIT = re.compile(r"-(?<=\d-)")  # Far quicker to rule out.
_GLUED = re.compile(r"(\.\d++(?:[EeDd][-+]\d++)?)(?=-\d*\.\d)")


class Text(Reader):
    """Text, plain or gzipped: any file that no other reader takes."""

    suffixes = ("",)

    def read(self, path: Path, workspace: Workspace) -> Any:
        import charset_normalizer

        file: Any = workspace.closing.enter_context(path.open("rb"))
        file = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
        found = charset_normalizer.from_bytes(
            file.read(_HEAD_BYTES), cp_isolation=_ENCODINGS, threshold=1, preemptive_behaviour=False
        ).best()
        file.seek(0)
        text = io.TextIOWrapper(file, found.encoding if found else "utf-8", errors="replace")
        if "\0\0" in workspace.closing.enter_context(text).read(256):
            raise InputError("it is not text; name its format with --reader")
        text.seek(0)
        return Sheet(_rows(_NOTATIONS.get(path.suffix, notation.without_brackets)(_lines(text))))


def _lines(file: IO[str]) -> Lines:
    for number in count(1):
        if not (line := file.readline(LONGEST_LINE + 1)):
            return
        if len(line) > LONGEST_LINE:
            raise InputError(f"line {number} is longer than the limit, {LONGEST_LINE:,} characters")
        line = line.strip("\ufeff\n\x1a").replace("\0", "")
        if _COMMENT.match(line):
            yield number, line.strip(' \t"'), False
        else:
            yield number, line.partition(" # ")[0], bool(line.strip())


def _rows(lines: Lines) -> Iterator[Row]:
    head, sample, size = [], [], 0
    for line in lines:
        head.append(line)
        sample += [line[1]] * line[2]
        size += len(line[1]) + 64
        if len(sample) == _HEAD_ROWS or size > 2**22:
            break
    # Titles and headers come first, and need not be written as the rows are.
    sample = sample[len(sample) // 2 :]
    sample = [line for line in sample if re.search(r"\d", line)] or sample
    lines = chain(head, lines)
    if notation.are_assignments(sample):
        lines, sample = notation.as_columns(lines), ["0|0"]
    numeric = [line.strip() for line in sample if not line.strip()[0].isalpha()]
    if numeric and all(re.fullmatch(r"[0-9]{8,}", line) for line in numeric):
        for number, text, is_data in lines:  # A digit to a site.
            sites = text.strip() if text.strip()[:1].isdigit() else [text]
            yield Row(number, sites if is_data else (), text)
        return
    delimiter, number, text = _delimiter(sample), 0, ""

    def data() -> Iterator[str]:
        nonlocal number, text
        for number, text, is_data in lines:  # noqa: B007
            yield _tidied(text, delimiter) if is_data else ""

    try:
        for cells in csv.reader(data(), delimiter=delimiter, skipinitialspace=True, strict=True):
            yield Row(number, cells, text)
    except csv.Error as fault:
        raise InputError(f"line {number}: {fault}; check its quotation marks") from None


def _delimiter(sample: list[str]) -> str:
    import clevercsv

    bare = [_QUOTED_OR_DECIMAL_COMMA.sub("0", " " * (" " in s) + s[:2000]) for s in sample]
    rows = "\n".join(re.sub(r" *([,;|\t ]) *", r"\1", row.strip(" ")) for row in bare)
    dialect = clevercsv.Detector().detect(rows, delimiters=",;|\t ")
    delimiter: str = (dialect and dialect.delimiter) or " "
    # Tabs that only line the columns up are blanks.
    return " " if delimiter == "\t" and len({s.count("\t") for s in sample}) > 1 else delimiter


def _tidied(text: str, delimiter: str) -> str:
    if delimiter == " ":
        text = " ".join(text.split()) if "\t" in text or not text.isascii() else text.strip()
        text = _GLUED.sub(r"\1 ", text) if _MINUS_AFTER_DIGIT.search(text) else text
        return text.replace(" ± ", "±").replace(" +/- ", "±")
    return _BLANKS_BETWEEN_NUMBERS.sub("\t", text) if delimiter == "\t" and " " in text else text


class Sinter(Text):
    """The statistics of sinter, with a column for each key of their ``json_metadata``."""

    suffixes = (".csv",)

    def recognises(self, head: bytes) -> bool:
        return b"shots" in head.lower() and bool(re.search(rb"json[_ ]metadata", head.lower()))

    def read(self, path: Path, workspace: Workspace) -> Any:
        header: list[str] = []
        records = []
        for number, cells, _ in super().read(path, workspace).rows:
            names = [cell.strip().lower().replace(" ", "_") for cell in cells]
            if "json_metadata" in names:
                header = names
            elif header and "".join(names).strip("-"):
                if len(cells) != len(header):
                    raise InputError(f"line {number}: {len(cells)} columns, not {len(header)}")
                record = dict(zip(header, cells, strict=True))
                metadata = json.loads(record.pop("json_metadata"))
                record.pop("custom_counts", None)
                record |= metadata if isinstance(metadata, dict) else {"metadata": metadata}
                records.append((number, record))
        keys = list(dict.fromkeys(key for _, record in records for key in record))
        rows = [Row(n, [str(record.get(key, "")) for key in keys]) for n, record in records]
        return Sheet([Row(0, keys), *rows])
