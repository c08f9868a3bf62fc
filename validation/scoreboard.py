"""Prints each target beside what was measured, and fails the script on a miss."""

import sys
from pathlib import Path


def option(name, default):
    """The value of ``--name=value`` on the command line."""
    given = dict(word[2:].split("=") for word in sys.argv[1:] if word.startswith("--"))
    return type(default)(given.get(name, default))


def data_directory() -> Path | None:
    """The folder of outside data, if one was given as the first argument."""
    given = [word for word in sys.argv[1:] if not word.startswith("-")]
    return Path(given[0]) if given else None


class Scoreboard:
    """Call `check` for each target, and end with `finish`."""

    def __init__(self) -> None:
        self.met: list[bool] = []

    def check(self, case: str, target: str, measured: str, met: bool) -> None:
        self.met.append(bool(met))
        print(f"{'ok  ' if met else 'MISS'} | {case} | {target} | {measured}", flush=True)

    def finish(self) -> None:
        print(f"{sum(self.met)} of {len(self.met)} targets met")
        sys.exit(0 if all(self.met) else 1)
