"""What `scale` understood of its input."""

from critica.results.base import Record

_MOST_SIZES_SHOWN = 20


class Reading(Record):
    """``columns`` has the column behind each part, and ``notes`` all that was left out."""

    columns: dict[str, str]
    sizes: list[int]
    rows: int
    unit: str = "rows"
    notes: list[str] = []

    def __str__(self) -> str:
        sizes = ", ".join(map(str, self.sizes))
        if len(self.sizes) > _MOST_SIZES_SHOWN:
            sizes = f"{self.sizes[0]} to {self.sizes[-1]} ({len(self.sizes)} of them)"
        parts = [f"the {part} from {column}" for part, column in self.columns.items()]
        if "control" not in self.columns:
            parts.append("the values are pseudo-critical points")
        return f"Read {self.rows} {self.unit} at sizes {sizes}: {'; '.join(parts)}."
