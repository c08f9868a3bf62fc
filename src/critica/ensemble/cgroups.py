"""The memory that Linux's control groups leave to this process, as under SLURM or Docker.

psutil reports the whole machine, and distributed reads only the outermost group, while SLURM
sets its limit on one between that and the process's own.
"""

import math
from contextlib import suppress
from pathlib import Path

MEMBERSHIP, MOUNT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# By controller, which version 2 leaves empty: the limit, the use, and the prefix of statistics.
_FILES = {
    "": ("memory.max", "memory.current", ""),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
}


def memory_left() -> float:
    """The least room in this process's group and those above it; infinite with no limit."""
    rooms = [math.inf]
    lines = MEMBERSHIP.read_bytes().decode(errors="replace") if MEMBERSHIP.exists() else ""
    for _, controller, name in (line.split(":", 2) for line in lines.splitlines()):
        if controller in _FILES:
            own = Path(name.lstrip("/"))
            for group in (own, *own.parents):
                # A container hides some groups, and one with no limit says "max".
                with suppress(OSError, ValueError):
                    rooms.append(_room(MOUNT / controller / group, *_FILES[controller]))
    return min(rooms)


def _room(group: Path, limit: str, use: str, prefix: str) -> int:
    room = int((group / limit).read_bytes()) - int((group / use).read_bytes())
    counts = dict(map(str.split, (group / "memory.stat").read_text("ascii").splitlines()))
    # Cached files count as used, but give way on demand.
    cached = sum(int(counts.get(f"{prefix}{age}_file", 0)) for age in ("active", "inactive"))
    return max(room + cached, 0)
