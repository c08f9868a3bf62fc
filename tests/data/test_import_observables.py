"""Observables beside configurations are kept and can be used; a second setting is never pooled."""

import json
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest

import critica

LEADING = Path(__file__).with_name("reading") / "leading-columns"
SITES, TEMPERATURES = 25, [1.0, 1.2, 1.4]


def free_spins(count=40, side=5):
    """Spins in a field of 1, with their temperatures and total energies."""
    temperature = np.repeat(TEMPERATURES, count)
    up = 1 / (1 + np.exp(-2 / temperature))
    spins = np.where(np.random.default_rng(side).random((side**2, 3 * count)) < up, 1, -1).T
    return spins, temperature, -spins.sum(axis=1)


def by_temperature(*arrays):
    return zip(TEMPERATURES, *(np.split(array, 3) for array in arrays), strict=True)


def keyed(path, spins, temperature, energy):
    arrays = {}
    for T, x, e in by_temperature(spins, energy):
        arrays |= {f"spins_T{T}": x, f"energy_T{T}": e}
    np.savez(path, **arrays)


def grouped(path, spins, temperature, energy):
    with h5py.File(path, "w") as file:
        for T, x, e in by_temperature(spins, energy):
            file[f"T={T}/spins"], file[f"T={T}/observables/energy"] = x, e / SITES


def records(path, spins, temperature, energy):
    rows = zip(spins.tolist(), temperature.tolist(), energy.tolist(), strict=True)
    path.write_text(json.dumps([{"spins": x, "T": T, "E": e} for x, T, e in rows]))


WRITERS = {
    "flat.npz": lambda path, x, T, e: np.savez(path, x=x, T=T, E=e, step=np.arange(len(e))),
    "grid.npz": lambda path, x, T, e: np.savez(
        path, s=x.reshape(3, -1, SITES), T=TEMPERATURES, energies=e.reshape(3, -1)
    ),
    "table.csv": lambda path, x, T, e: (
        pd.DataFrame(x).add_prefix("s").assign(T=T, energy=e / SITES).to_csv(path)
    ),
    "keyed.npz": keyed,
    "groups.h5": grouped,
    "records.json": records,
}


@pytest.mark.parametrize("name", WRITERS)
def test_the_energy_is_kept_per_site(name, tmp_path):
    spins, temperature, energy = free_spins()
    WRITERS[name](tmp_path / name, spins, temperature, energy)
    child = critica.import_ensemble(tmp_path / name)["size_5"]
    assert set(child.data_vars) == {"configuration", "energy"}
    np.testing.assert_allclose(child["energy"], energy / SITES)


@pytest.mark.parametrize("control", ["T", "beta"])
def test_imported_observables_give_the_exact_thermodynamics(control):
    def at(temperature):
        return temperature if control == "T" else 1 / temperature

    data = {}
    for side in (3, 5, 6):
        spins, temperature, energy = free_spins(1000, side)
        data[f"L{side}"] = {"spins": spins, control: at(temperature), "E": energy, "M": -energy}
    ensemble = critica.import_ensemble(data)
    for table in (critica.thermodynamics(ensemble), critica.reweight(ensemble, control=at(1.1))):
        beta = 1 / at(table["control"])
        exact = {"energy": -np.tanh(beta), "specific_heat": (beta / np.cosh(beta)) ** 2}
        for name, values in exact.items():
            assert np.all(np.abs(table[name] - values) < 4 * table[f"{name}_error"]), name
            assert np.all(table[f"{name}_error"] < 0.1 * np.abs(values))

    class Recorder(critica.Estimator):
        def estimate(self, curves, guidance):
            beta = 1 / at(curves.control)
            assert curves.value == pytest.approx((beta / np.cosh(beta)) ** 2, rel=0.2)
            return critica.Scaling()

    result = critica.scale(ensemble, observable="specific_heat", estimator=Recorder)
    assert "Read 9000 samples at sizes 3, 5, 6" in str(result)


def test_an_energy_that_may_or_may_not_be_a_total_waits_for_the_option():
    spins, temperature, energy = free_spins()
    data = {"spins": spins, "T": temperature / 100, "E": energy / 100}
    ensemble = critica.import_ensemble(data)
    assert "energy" not in ensemble["size_5"]
    assert "give --columns total_energy=E or" in ensemble.attrs["origin"]["notes"][-1]
    settled = critica.import_ensemble(data, columns="total_energy=E")["size_5"]
    np.testing.assert_allclose(settled["energy"], energy / 100 / SITES)


@pytest.mark.parametrize("options", [{}, {"skip_columns": 3}, {"columns": "energy=2"}])
def test_leading_columns(options):
    rows = np.concatenate([np.loadtxt(path, delimiter=",") for path in sorted(LEADING.iterdir())])
    child = critica.import_ensemble(LEADING, **options)["size_6"]
    np.testing.assert_array_equal(child["configuration"], (rows[:, 3:] > 0).reshape(-1, 6, 6))
    np.testing.assert_array_equal(child["control"], rows[:, 1])
    name, sites = ("energy", 36) if "columns" in options else ("column_2", 1)
    assert set(child.data_vars) == {"configuration", name}
    np.testing.assert_allclose(child[name] * sites, rows[:, 2])


@pytest.mark.parametrize("place", ["names", "pattern", "scalars", "column", "alternating", "text"])
def test_a_second_setting_is_never_pooled(place, tmp_path):
    spins, temperature, _ = free_spins()
    second = np.arange(120) % 2 if place == "alternating" else np.arange(120) % 40 // 20
    source, name, values = tmp_path, "h" if place == "pattern" else "D", [0.5, 0.7]
    if place in ("names", "pattern", "scalars"):
        for index, (T, which) in enumerate((T, which) for T in TEMPERATURES for which in (0, 1)):
            x = spins[(temperature == T) & (second == which)]
            if place == "scalars":
                np.savez(tmp_path / f"run{index}.npz", spins=x, T=T, D=values[which], took=index)
            else:
                np.save(tmp_path / f"T{T}_{name}{values[which]}.npy", x)
        source = f"{tmp_path}/T{{control}}_*.npy" if place == "pattern" else source
    else:
        values = ["clean", "dilute"] if place == "text" else values
        frame = pd.DataFrame(spins).add_prefix("s").assign(T=temperature, D=np.take(values, second))
        frame.to_csv(tmp_path / "table.csv", index=False)
    with pytest.raises(critica.InputError, match=f"--where {name}={values[0]};"):
        critica.import_ensemble(source)
    kept = critica.import_ensemble(source, where=f"{name}={values[0]}")["size_5"]["configuration"]
    np.testing.assert_array_equal(kept, (spins[second == 0] > 0).reshape(-1, 5, 5))
    assert (
        critica.import_ensemble(source, columns=f"ignore={name}")["size_5"].sizes["sample"] == 120
    )
