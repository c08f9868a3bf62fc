"""What an import understood of the user's files."""

from critica.results.base import Record, Result


class ImportedSize(Record):
    """``autocorrelation_time`` is the longest, in samples, and ``slowest`` is where it occurs."""

    size: int
    shape: list[int]
    samples: int
    chains: int
    controls: int
    range: tuple[float, float]
    autocorrelation_time: float
    slowest: float
    effective_size: float

    def describe(self) -> str:
        return (
            f"Size {self.size} ({'×'.join(map(str, self.shape))}): {self.samples} samples at"
            f" {self.controls} values from {self.range[0]:g} to {self.range[1]:g};"
            f" autocorrelation time up to {self.autocorrelation_time:.1f} samples (at"
            f" {self.slowest:g}), about {self.effective_size:.0f} independent"
        )


class Imported(Result):
    """What an import understood. ``states`` has the value behind each state, or is None."""

    sources: int
    control_name: str
    states: list[float] | None
    values: str
    sizes: list[ImportedSize]
    notes: list[str] = []

    def describe(self) -> str:
        sources = f"{self.sources} source{'s' * (self.sources != 1)}"
        control = "" if self.control_name == "control" else f"; the control is {self.control_name}"
        lines = [f"Read {sources}{control}.", self.values, *self.notes]
        return "\n".join(lines + [size.describe() for size in self.sizes])
