"""JSON, and the results that Carlo.jl writes in it."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from critica import InputError, Reader, Workspace

_NEXT_VALUE = re.compile(r"\S")


class JSON(Reader):
    """JSON and JSON Lines: nested lists and dicts, or records."""

    suffixes: ClassVar[tuple[str, ...]] = (".json", ".jsonl", ".ndjson")

    def read(self, path: Path, workspace: Workspace) -> Any:
        workspace.need_memory(8 * path.stat().st_size)
        content = path.read_bytes()
        text, decoder = content.decode(json.detect_encoding(content)), json.JSONDecoder()
        values, end = [], 0
        while start := _NEXT_VALUE.search(text, end):
            try:
                value, end = decoder.raw_decode(text, start.start())
            except json.JSONDecodeError as fault:
                raise InputError(
                    f"line {fault.lineno}, column {fault.colno}: {text[fault.pos :][:12]!r} is not"
                    " JSON, which allows no comments and no comma after a last item"
                ) from None
            values.append(value)
        return _as_columns(values[0]) if len(values) == 1 else values


def _as_columns(content: Any) -> Any:
    """pandas writes a frame as columns keyed by row number, or as its names and its rows."""
    if not isinstance(content, dict):
        return content
    if {"columns", "data"} <= content.keys() <= {"columns", "data", "index"}:
        return [dict(zip(content["columns"], row, strict=True)) for row in content["data"]]
    rows = [list(inner) if isinstance(inner, dict) else [] for inner in content.values()]
    if rows and rows[0][:1] == ["0"] and all(keys == rows[0] for keys in rows):
        is_numbered = rows[0] == list(map(str, range(len(rows[0]))))
        if is_numbered and not any(name[:1].isdigit() for name in content):
            return {name: list(column.values()) for name, column in content.items()}
    return content


class Carlo(JSON):
    """The results.json of Carlo.jl: a row for each task, or for each step of its tempering."""

    suffixes = (".json",)

    def recognises(self, head: bytes) -> bool:
        return head.lstrip()[:1] == b"[" and all(
            key in head for key in (b'"task"', b'"parameters"', b'"results"')
        )

    def read(self, path: Path, workspace: Workspace) -> Any:
        vectors: dict[str, None] = {}
        rows = [row for task in super().read(path, workspace) for row in _rows(task, vectors)]
        if vectors:
            workspace.notes.append(f"Left out {', '.join(vectors)}: not one number for each task.")
        return rows


def _rows(task: dict[str, Any], vectors: dict[str, None]) -> Iterator[dict[str, Any]]:
    parameters = dict(task["parameters"])
    tempering = parameters.pop("parallel_tempering", None)
    steps = (
        [{tempering["parameter"]: value} for value in tempering["values"]] if tempering else [{}]
    )
    settings = {k: str(v) if isinstance(v, list | dict) else v for k, v in parameters.items()}
    columns = {}
    for name, result in task["results"].items():
        if name.startswith("_ll_") or result is None:  # Carlo's own timings.
            continue
        if np.size(result["mean"]) == len(steps) and np.asarray(result["mean"]).ndim < 3:
            columns[name] = np.ravel(result["mean"])
            columns[f"{name} error"] = np.ravel(result["error"])
        else:
            vectors[name] = None
    for index, step in enumerate(steps):
        yield settings | step | {name: column[index] for name, column in columns.items()}
