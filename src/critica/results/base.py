"""What all results share: JSON, provenance and a plain-text form."""

import html
import sys
from abc import abstractmethod
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict

from critica.errors import without_credentials
from critica.spelling import spelled_for


class Record(BaseModel):
    """Plain data that goes to JSON and back. NumPy arrays are accepted for list fields."""

    model_config = ConfigDict(defer_build=True, ser_json_inf_nan="strings")


class Provenance(Record):
    """What it takes to get a result again."""

    command: Annotated[str, AfterValidator(without_credentials)] = ""
    seed: int | None = None
    versions: dict[str, str] = {}


class Result(Record):
    """The answer of one verb. Subclasses keep the data behind their figures in ``evidence``."""

    warnings: list[str] = []
    provenance: Provenance = Provenance()

    @abstractmethod
    def describe(self) -> str:
        """The answer in plain sentences, without the warnings."""

    def summary(self) -> dict[str, Any]:
        """What ``--json`` prints: all but the evidence."""
        return self.model_dump(mode="json", exclude={"evidence"})

    def __str__(self) -> str:
        """In symbols that `print` can write."""
        lines = [self.describe(), *(f"Warning: {text}" for text in self.warnings)]
        return spelled_for(getattr(sys.stdout, "encoding", None), "\n".join(lines))

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return f'<pre style="white-space: pre-wrap">{html.escape(str(self))}</pre>'
