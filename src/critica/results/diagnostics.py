"""How the chains at one control value were run, and whether they can be trusted."""

from critica.results.base import Record


class Diagnostics(Record):
    """``autocorrelation_time`` is in sweeps. ``agreed`` is None if the run was too short to say."""

    algorithm: str
    warmup: int
    sweeps: int
    agreed: bool | None
    autocorrelation_time: float | None = None
    r_hat: float | None = None
