"""Files that could be misread raise a question, whose option works when it is pasted."""

import re
import shlex
from itertools import product

import numpy as np
import pytest

import critica

TEMPERATURES = [2.0, 2.5]
COUNT = 24


def spins(seed, *shape):
    return np.random.default_rng(seed).choice([-1, 1], shape or (COUNT, 5, 5))


def energies(x):
    """Totals, between −2 and −1 a site."""
    return (x.sum(axis=(1, 2)) - 3 * x[0].size) / 2


def save(path, array, **text):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".npy":
        np.save(path, array)
    else:
        np.savetxt(path, array.reshape(len(array), -1), fmt="%g", **text)


def question(source, **options):
    with pytest.raises(critica.InputError) as caught:
        critica.import_ensemble(source, **options)
    return str(caught.value)


def pasted(message, index=0):
    flag, value = re.findall(r"--([a-z-]+) ('[^']*'|\S*[^\s.;,])", message)[index]
    return {flag.replace("-", "_"): shlex.split(value)[0]}


def assert_samples(tree, expected):
    stored = tree[f"size_{expected.shape[-1]}"]["configuration"]
    np.testing.assert_array_equal(stored, expected > 0)


@pytest.mark.parametrize(
    ("first", "second", "pattern"),
    [
        ("q2_L5_T{}.npy", "q3_L5_T{}.npy", ""),
        ("antiferro/T{}.npy", "ferro/T{}.npy", ""),
        ("T{}.npy", "T{}_gauge.npy", ""),
        ("T{}_J2_0.npy", "T{}_J2_1.npy", "T{control}_*.npy"),
        ("T{}_J2_0.0.npy", "T{}_J2_0.5.npy", "T{control}_*.npy"),
        ("T{}.npy", "T{}_h0.5.npy", ""),
        ("T{}.npy", "T{}.txt", ""),
        ("J2=1_T{}_theta0.npy", "J2=1_T{}_theta45.npy", ""),
        ("T{}_D0.5.npy", "T{}1_D0.7.npy", ""),  # at other temperatures
    ],
)
def test_names_of_other_systems(first, second, pattern, tmp_path):
    for seed, (name, T) in enumerate(product((first, second), TEMPERATURES)):
        save(tmp_path / name.format(T), spins(seed))
    message = question(tmp_path / pattern)
    kept = critica.import_ensemble(tmp_path / pattern, **pasted(message))
    assert_samples(kept, np.concatenate([spins(0), spins(1)]))


def test_names_may_be_ignored(tmp_path):
    for seed, name in enumerate(("monday", "tuesday")):
        save(tmp_path / name / "T2.0.npy", spins(seed))
    pooled = critica.import_ensemble(tmp_path, **pasted(question(tmp_path), -1))
    assert_samples(pooled, np.concatenate([spins(0), spins(1)]))


def test_keys_of_other_systems():
    data = {f"q{q}": {f"T={T}": spins(q) for T in TEMPERATURES} for q in (2, 3)}
    assert_samples(
        critica.import_ensemble(data, **pasted(question(data))), np.tile(spins(2), (2, 1, 1))
    )


@pytest.mark.parametrize("name", ["T{T}_seed{run}_class={hot}.npy", "5/{T}/{run}.npy"])
def test_counters_raise_no_question_and_a_copy_counts_once(name, tmp_path):
    for T, run in product(TEMPERATURES, range(3)):
        save(tmp_path / name.format(T=T, run=run, hot=int(T > 2)), spins(run % 2)[: COUNT - run])
    runs = [spins(0), spins(1)[:-1]]
    assert_samples(critica.import_ensemble(tmp_path), np.concatenate(runs * 2))


@pytest.mark.parametrize(
    ("samples", "beside", "header", "columns"),
    [
        ("T{T}/run{run}/conf.npy", "T{T}/run{run}/energy.txt", "", None),
        ("ising2d_T{T}_{run}.txt", "energy_{run}_T{T}.npy", "", None),
        ("T{T}_{run}.npy", "T{T}_{run}.dat", "t E", None),
        ("T{T}_{run}/spins.npy", "T{T}_{run}/obs.dat", "# no names", "energy=obs_1"),
    ],
)
def test_energies_beside_the_configurations(samples, beside, header, columns, tmp_path):
    arrays = []
    for T, run in product([1.0, 2.0], (1, 2)):
        arrays.append(x := spins(len(arrays)))
        table = np.column_stack([np.arange(COUNT), energies(x)]) if header else energies(x)
        save(tmp_path / samples.format(T=T, run=run), x)
        save(tmp_path / beside.format(T=T, run=run), table, header=header, comments="")
    tree, x = critica.import_ensemble(tmp_path, columns=columns), np.concatenate(arrays)
    assert_samples(tree, x)
    np.testing.assert_allclose(tree["size_5"]["energy"], energies(x) / 25)


@pytest.mark.parametrize("odd", [[(5, 2.5)], [(5, 2.0), (5, 2.5)], []])
def test_energies_per_site_among_totals_or_missing(odd, tmp_path):
    for L, T in product((5, 9), TEMPERATURES):
        x = spins(L, COUNT, L, L)
        energy = {"E": energies(x) / L ** (2 * ((L, T) in odd))}
        np.savez(tmp_path / f"L{L}_T{T}.npz", x=x, **(energy if odd or L * T > 10 else {}))
    tree = critica.import_ensemble(tmp_path)
    note = tree.attrs["origin"]["notes"][-1]
    assert "L{}_T{}.npz".format(*(odd or [(5, 2.0)])[0]) in note
    with pytest.raises(critica.InputError, match=re.escape(note)):
        critica.thermodynamics(tree)
    for L, child in zip(
        (5, 9), critica.import_ensemble(tmp_path, **pasted(note)).leaves, strict=True
    ):
        expected = energies(spins(L, COUNT, L, L)) / L**2
        np.testing.assert_allclose(child["energy"], np.resize(expected, child.sizes["sample"]))


@pytest.mark.parametrize("header", ["# x y spin", "x y spin"])
def test_rows_of_coordinates(header, tmp_path):
    x, order = spins(0, 3, 5, 5), np.random.default_rng(0).permutation(25)
    rows = [
        (i + 1, j + 1, grid[i, j]) for grid in x for i, j in zip(*divmod(order, 5), strict=True)
    ]
    save(tmp_path / "L5_T2.0.txt", np.array(rows), header=header, comments="")
    assert_samples(critica.import_ensemble(tmp_path), x)


def test_stacked_grids_are_not_taken_for_chains(tmp_path):
    x = spins(0, COUNT, 10, 10)
    save(tmp_path / "L10_T2.0.txt", x.reshape(-1, 10))
    assert_samples(critica.import_ensemble(tmp_path), x.reshape(-1, 10))
    x = np.sign(x + np.roll(x, 1, axis=1) + np.roll(x, 1, axis=2))
    save(tmp_path / "L10_T2.0.txt", x.reshape(-1, 10))
    message = question(tmp_path)
    assert_samples(critica.import_ensemble(tmp_path, **pasted(message)), x)
    assert_samples(critica.import_ensemble(tmp_path, **pasted(message, 1)), x.reshape(-1, 10))


def test_a_label_is_not_taken_for_a_site(tmp_path):
    x, T = spins(0, 2 * COUNT, 25), np.repeat(TEMPERATURES, COUNT)
    save(tmp_path / "all.txt", np.column_stack([T, T > 2, x > 0]))
    tree = critica.import_ensemble(tmp_path, **pasted(question(tmp_path)))
    assert_samples(tree, x.reshape(-1, 5, 5))


def test_one_shape_and_one_list_of_controls_serve_all_sizes(tmp_path):
    for L, index in product((5, 6), (0, 1)):
        save(tmp_path / f"L{L}_T_{index}.npy", spins(index, 5, L, L))
    save(tmp_path / "temperatures.txt", np.array(TEMPERATURES))
    tree = critica.import_ensemble(tmp_path, **pasted(question(tmp_path), -1))
    np.testing.assert_array_equal(tree["size_6"]["control"], np.repeat(TEMPERATURES, 5))


def test_a_coupling_may_be_called_beta():
    data = {"x": spins(0), "K": 0.5, "E_total": energies(spins(0))}
    with pytest.raises(critica.InputError) as caught:
        critica.thermodynamics(critica.import_ensemble(data))
    assert len(critica.thermodynamics(critica.import_ensemble(data, **pasted(str(caught.value)))))
