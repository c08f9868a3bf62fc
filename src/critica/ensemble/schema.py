"""The one declaration of what an ensemble holds. It both validates and documents."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from critica.contracts import Layout
from critica.errors import InputError
from critica.results import Diagnostics, Record

if TYPE_CHECKING:
    import xarray as xr

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Variable:
    """A variable of each size's dataset. ``kinds`` are the NumPy dtype kinds that it may have."""

    name: str
    dimensions: str
    kinds: str
    meaning: str


CONFIGURATION = Variable(
    "configuration",
    "(sample, *sites)",
    "uf",
    "uint8 states below the attribute `states`, or float32 values (angles if `angular`)",
)
OBSERVABLE = Variable("any other name", "(sample,)", "biuf", "an observable, such as `energy`")
COORDINATES = (
    Variable("control", "(sample,)", "fiu", "the control value; `long_name` says what it is"),
    Variable("chain", "(sample,)", "iu", "samples that share a chain may be correlated"),
    Variable("draw", "(sample,)", "iu", "the sample's place in its chain"),
)
VARIABLES = (CONFIGURATION, OBSERVABLE, *COORDINATES)
COORDINATE_NAMES = tuple(variable.name for variable in COORDINATES)


class Description(Record):
    """The root attributes. ``complete`` is false while a job has samples still to write.

    ``code`` is a hash of any model that is not built in.
    """

    format_version: int = FORMAT_VERSION
    control_name: str = "control"
    model: str | None = None
    parameters: dict[str, Any] = {}
    code: str | None = None
    seed: int | None = None
    exact: bool = False
    bound: bool = False
    origin: dict[str, Any] = {}
    versions: dict[str, str] = {}
    sizes: list[int] = []
    complete: bool = False


class Batch(Record):
    """The done mark of ``rows`` consecutive samples, written after them.

    ``chains`` numbers a sampled batch's chains among those at its control values.
    """

    rows: int
    job: str = ""
    controls: list[float] = []
    chains: tuple[int, int] = (0, 0)
    next_chain: int = 0
    diagnostics: list[Diagnostics] = []
    cost: float = 0.0


class Contents(Record):
    """The attributes of one size's group. Only the rows of ``batches`` are samples."""

    size: int
    variables: list[str] = []
    batches: list[Batch] = []

    @property
    def rows(self) -> int:
        return sum(batch.rows for batch in self.batches)


def group_name(size: int) -> str:
    return f"size_{size}"


def dimensions(ndim: int) -> tuple[str, ...]:
    return ("sample", *(f"site_{axis}" for axis in range(ndim - 1)))


def layout_attributes(layout: Layout) -> dict[str, Any]:
    return {"states": layout.states} if layout.states else {"angular": int(layout.angular)}


def layout_of(dataset: Mapping[Any, Any]) -> Layout | None:
    """The layout of a size's configurations, or None if it has only observables."""
    if CONFIGURATION.name not in dataset:
        return None
    array = dataset[CONFIGURATION.name]
    states = array.attrs.get("states") if array.dtype.kind == "u" else None
    return Layout(array.shape[1:], states and int(states), bool(array.attrs.get("angular")))


def validate(dataset: "xr.Dataset", where: str) -> None:
    """Raise `InputError` unless ``dataset`` is one size of an ensemble."""
    advice = "critica.import_ensemble makes an ensemble from other data"
    if "size" not in dataset.attrs:
        raise InputError(f"{where} has no attribute 'size'; {advice}")
    for name in COORDINATE_NAMES:
        if name not in dataset.variables:
            raise InputError(f"{where} has no coordinate {name!r}; {advice}")
    declared = {variable.name: variable for variable in VARIABLES}
    for key, array in dataset.variables.items():
        if "sample" not in array.dims:
            continue
        variable = declared.get(str(key), OBSERVABLE)
        shaped = array.dims[0] == "sample" and (array.ndim > 1) == (variable is CONFIGURATION)
        if not shaped or array.dtype.kind not in variable.kinds:
            raise InputError(
                f"{where}: {key} is {array.dtype} over {array.dims}, but should be "
                f"{variable.dimensions}: {variable.meaning}; {advice}"
            )
    if not np.isfinite(dataset["control"].values).all():
        raise InputError(f"{where} has a control value that is not finite")
