"""Thermodynamic quantities of an ensemble, at its own temperatures or reweighted to others."""

import math
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from critica.ensemble.reading import Ensemble, as_tree
from critica.errors import InputError
from critica.statistics.resampling import Resampler
from critica.statistics.reweighting import reweighted_means
from critica.statistics.thermodynamics import available
from critica.workflow.arguments import distinct_controls
from critica.workflow.scaling.measuring import temperatures
from critica.workflow.sources.stored import StoredSource


def _sizes(ensemble: Ensemble) -> Iterator[tuple[int, int, xr.Dataset]]:
    """Each size, its number of sites, and its equilibrated samples."""
    tree = as_tree(ensemble)
    source = StoredSource(tree, seed=0)
    for text in source.warnings:
        warnings.warn(text, stacklevel=3)
    if temperatures(np.array(source.range), source.control_name) is None:
        raise InputError(
            f"thermodynamics needs temperatures above zero; this has {source.control_name}. If that"
            " is 1/T or T, import it with --control-name beta or --control-name temperature"
        )
    notes = (tree.attrs.get("origin") or {}).get("notes", [])
    for size in source.sizes:
        dataset, layout = source.dataset(size), source.layout(size)
        if layout is None or "energy" not in dataset:
            raise InputError(
                "thermodynamics needs configurations and their `energy` per site; an import is"
                " told which column that is with --columns energy=NAME"
                + "".join(f"\nThe import said: {note}" for note in notes if "--" in note)
            )
        yield size, layout.sites, dataset.drop_vars("configuration").compute()


def _labels(dataset: xr.Dataset) -> tuple[Any, Any, Any]:
    return dataset["control"].values, dataset["chain"].values, dataset["draw"].values


def _temperatures(dataset: xr.Dataset, control: Any) -> Any:
    return temperatures(control, dataset["control"].attrs.get("long_name", "control"))


def thermodynamics(ensemble: Ensemble) -> pd.DataFrame:
    """Energy, order parameter, specific heat, susceptibility and Binder cumulant.

    There is a row for each size and control value, be that T or β. Each quantity has a jackknife
    error beside it, in a column such as ``specific_heat_error``.
    """
    tables = []
    for size, sites, dataset in _sizes(ensemble):
        columns = {"size": size, "control": np.unique(dataset["control"].values)}
        temperature = _temperatures(dataset, dataset["control"].values)
        for name, quantity in available(dataset).items():
            series = quantity.series(dataset[quantity.observable].values, temperature)
            resampler, statistic = Resampler(*_labels(dataset), *series), quantity.statistic(sites)
            columns[name], columns[f"{name}_error"] = resampler.jackknife(statistic)
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)


def reweight(ensemble: Ensemble, *, control: float | Iterable[float]) -> pd.DataFrame:
    """The table of `thermodynamics` at other temperatures, by multi-histogram reweighting.

    Raises `InputError` for a temperature at which the energy histograms do not overlap.
    """
    targets, rows = np.array(distinct_controls(control)), []
    if targets.min() <= 0:
        raise InputError(f"the temperature must be above zero: {targets.min():g}")
    for size, sites, dataset in _sizes(ensemble):
        quantities = available(dataset)
        series = [each.series(dataset[each.observable].values, 1.0) for each in quantities.values()]
        ends = np.cumsum([len(own) for own in series])[:-1]
        energy, flat = sites * dataset["energy"].values, [x for own in series for x in own]
        sampled, *chains = _labels(dataset)
        sampled, wanted = _temperatures(dataset, sampled), _temperatures(dataset, targets)
        try:
            means, copies = reweighted_means(sampled, chains[0], chains[1], energy, flat, wanted)
        except InputError as refusal:
            raise InputError(f"at size {size}, {refusal}") from None
        for target, temperature, mean, jackknife in zip(
            targets, wanted, means.T, copies, strict=True
        ):
            row = {"size": size, "control": target}
            parts = zip(np.split(mean, ends), np.split(jackknife, ends), strict=True)
            for (name, quantity), (own, own_copies) in zip(quantities.items(), parts, strict=True):
                # The means were taken as if at a temperature of 1.
                scale, statistic = (
                    np.array(quantity.series(np.ones(1), temperature)),
                    quantity.statistic(sites),
                )
                row[name] = statistic(*own * scale[:, 0])
                spread = statistic(*own_copies * scale)
                row[f"{name}_error"] = spread.std() * math.sqrt(spread.size - 1)
            rows.append(row)
    return pd.DataFrame(rows)
