"""An ensemble as a source."""

from collections.abc import Iterable

import numpy as np
import xarray as xr

from critica.contracts import Floats, Layout
from critica.ensemble import schema
from critica.ensemble.reading import datasets_by_size
from critica.ensemble.schema import Batch
from critica.errors import InputError
from critica.workflow.sources.base import Source


class StoredSource(Source):
    """An ensemble as it stands, less the samples of chains that are known not to have agreed."""

    can_sample = False

    def __init__(self, tree: xr.DataTree, seed: int) -> None:
        self.seed, self.warnings = seed, []
        self.exact, self.bound = bool(tree.attrs.get("exact")), bool(tree.attrs.get("bound"))
        if not tree.attrs.get("complete", True):
            self.warnings.append("The store is unfinished; only its finished samples were used.")
        cleaned = {size: self._agreed(data) for size, data in datasets_by_size(tree).items()}
        self._datasets = {size: data for size, data in cleaned.items() if data.sizes["sample"]}
        if not self._datasets:
            raise InputError(
                "no chains in the ensemble reached equilibrium; sample again without --warmup "
                "and --sweeps, or with larger ones"
            )
        self.sizes = tuple(self._datasets)
        controls = np.concatenate([self.controls(size) for size in self.sizes])
        self.range = (float(controls.min()), float(controls.max()))
        self.control_name = self.dataset(self.sizes[0])["control"].attrs.get("long_name", "control")

    def layout(self, size: int) -> Layout | None:
        return schema.layout_of(self.dataset(size))

    def supply(self, size: int, controls: Iterable[float], count: int) -> Floats:
        stored = self.controls(size)
        return stored[[np.abs(stored - control).argmin() for control in controls]]

    def dataset(self, size: int) -> xr.Dataset:
        if size not in self._datasets:
            choices = ", ".join(map(str, self._datasets))
            raise InputError(f"the ensemble has no size {size}; choose from: {choices}")
        return self._datasets[size]

    def _agreed(self, dataset: xr.Dataset) -> xr.Dataset:
        if "configuration" in dataset and dataset["configuration"].dtype.kind == "u":
            array = dataset["configuration"]
            if "states" not in array.attrs:
                dataset["configuration"] = array.assign_attrs(states=int(array.max().compute()) + 1)
        control, chain = dataset["control"].values, dataset["chain"].values
        unsettled = np.zeros(control.size, bool)
        for batch in map(Batch.model_validate, dataset.attrs.get("batches", [])):
            for value, diagnostics in zip(batch.controls, batch.diagnostics, strict=False):
                if diagnostics.agreed is False:
                    first = batch.next_chain - (batch.chains[1] - batch.chains[0])
                    unsettled |= (control == value) & (first <= chain) & (chain < batch.next_chain)
        if not unsettled.any():
            return dataset
        values = ", ".join(f"{value:g}" for value in np.unique(control[unsettled]))
        self.warnings.append(
            f"At size {dataset.attrs['size']}, chains that had not reached equilibrium were left "
            f"out (control values {values})."
        )
        return dataset.isel(sample=~unsettled)
