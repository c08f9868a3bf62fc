"""What a store holds."""

from typing import Any

from critica.results.base import Record, Result


class PointInventory(Record):
    """The samples at one control value. ``autocorrelation_time`` is in draws; 1 is independent."""

    control: float
    samples: int
    chains: int
    autocorrelation_time: float
    effective_size: float
    r_hat: float | None
    algorithm: str | None = None
    sweeps: int | None = None
    agreed: bool | None = None

    def describe(self) -> str:
        r_hat = "-" if self.r_hat is None else f"{self.r_hat:.3f}"
        update = f"{self.algorithm} × {self.sweeps}" if self.algorithm else ""
        return (
            f"{self.control:>12.8g} {self.samples:>9} {self.chains:>6} "
            f"{self.autocorrelation_time:>7.2f} {self.effective_size:>9.0f} {r_hat:>7}  {update}"
            f"{'  NOT EQUILIBRATED' if self.agreed is False else ''}"
        ).rstrip()


class SizeInventory(Record):
    """The samples at one size."""

    size: int
    samples: int
    variables: list[str]
    shape: list[int] | None = None
    points: list[PointInventory] = []

    def describe(self) -> str:
        shape = f" ({'×'.join(map(str, self.shape))})" if self.shape else ""
        lines = [f"Size {self.size}{shape}: {self.samples} samples of {', '.join(self.variables)}"]
        if self.points:
            lines.append(
                f"{'control':>12} {'samples':>9} {'chains':>6} {'τ':>7} {'effective':>9} "
                f"{'R-hat':>7}  sweeps a draw"
            )
        return "\n".join(lines + [point.describe() for point in self.points])


class Inventory(Result):
    """The result of `info`. ``verified`` says that every chunk was read and found whole."""

    format_version: int
    control_name: str
    model: str | None
    parameters: dict[str, Any]
    seed: int | None
    complete: bool
    verified: bool = False
    sizes: list[SizeInventory]

    def describe(self) -> str:
        settings = "".join(f", {name}={value}" for name, value in self.parameters.items())
        origin = f"{self.model}{settings}, seed {self.seed}" if self.model else "Imported samples"
        lines = [f"{origin}; the control is {self.control_name}."]
        lines += [size.describe() for size in self.sizes]
        return "\n".join(lines + ["Every chunk is whole."] * self.verified)
