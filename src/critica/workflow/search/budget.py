"""The time that a run may spend on sampling."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

_OVERRUN, _GRACE_SECONDS = 2.0, 120.0


@dataclass
class Budget:
    """Seconds of sampling. They are counted as nominal work, so that a seed repeats exactly.

    The clock only stops a job that would overrun by far, as on a slow machine.
    """

    seconds: float
    spent: float = 0.0
    _reserved: float = 0.0
    _clocked: float = 0.0
    _began: float = field(default_factory=time.monotonic)

    def share_between(self, studies: int) -> None:
        """Keep back what is due to the studies after the next one."""
        self._reserved = (self.seconds - self.spent) * (1 - 1 / studies)

    def grant(self, wanted: float) -> float:
        """Up to ``wanted`` seconds; 0 if too few are left to help."""
        granted = min(wanted, self.seconds - self._reserved - self.spent)
        pace = self._clocked / self.spent if self.spent else 0
        too_few = granted < min(wanted, self.spent) / 4
        return 0.0 if too_few or self.would_overrun(pace * granted) else granted

    def would_overrun(self, clock_seconds: float) -> bool:
        ending = time.monotonic() - self._began + clock_seconds
        return ending > _OVERRUN * self.seconds + _GRACE_SECONDS

    @contextmanager
    def charging(self, seconds: float) -> Iterator[None]:
        began = time.monotonic()
        yield
        self.spent += seconds
        self._clocked += time.monotonic() - began
