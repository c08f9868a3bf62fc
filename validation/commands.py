"""Runs the command line as a user would, and measures it."""

import json
import os
import subprocess
import sys
import tempfile
import time
from typing import Any, NamedTuple


class Outcome(NamedTuple):
    status: int
    stdout: str
    stderr: str
    seconds: float
    cpu_seconds: float
    peak_gb: float

    def json(self) -> Any:
        if self.status:
            raise RuntimeError(self.stderr)
        return json.loads(self.stdout)


def command(*words: object) -> list[str]:
    return [sys.executable, "-m", "critica", *map(str, words)]


def critica(*words: object, **options: Any) -> Outcome:
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        start = time.monotonic()
        process = subprocess.Popen(command(*words), stdout=out, stderr=err, **options)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        seconds, cpu_seconds = time.monotonic() - start, usage.ru_utime + usage.ru_stime
        out.seek(0)
        err.seek(0)
        peak_gb = usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)
        return Outcome(process.returncode, out.read(), err.read(), seconds, cpu_seconds, peak_gb)
