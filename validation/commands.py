"""Runs the command line as a user would, and measures it."""

import json
import subprocess
import sys
import tempfile
from typing import Any, NamedTuple

# A child's peak memory starts at its parent's, so the command gets a small parent of its own.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.monotonic()
status = subprocess.call(sys.argv[2:])
used = resource.getrusage(resource.RUSAGE_CHILDREN)
with open(sys.argv[1], "w") as file:
    print(time.monotonic() - start, used.ru_utime + used.ru_stime, used.ru_maxrss, file=file)
sys.exit(status)
"""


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
    with tempfile.NamedTemporaryFile("r") as usage:
        launch = [sys.executable, "-c", _LAUNCHER, usage.name, *command(*words)]
        done = subprocess.run(launch, capture_output=True, text=True, **options)
        seconds, cpu_seconds, peak = map(float, usage.read().split())
    peak_gb = peak / (1e9 if sys.platform == "darwin" else 1e9 / 1024)
    return Outcome(done.returncode, done.stdout, done.stderr, seconds, cpu_seconds, peak_gb)
