"""The memory layout, the rounded energies and the measurements, against plain definitions."""

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import ellipk

from critica_plugins.spins import Clock, Ising, Potts
from critica_plugins.spins.kernels.random import (
    STATE_WORDS,
    close_streams,
    open_streams,
    random_bytes,
    random_word,
)
from critica_plugins.spins.kernels.vectors import store
from critica_plugins.spins.lattices import LATTICES
from critica_plugins.spins.levels import round_to_levels
from critica_plugins.spins.packing import pack
from support.spin_models import glassy, request, spin_one

seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)


def xoshiro256_plus_plus(s):
    def rotate(x, k):
        return (x << k | x >> 64 - k) % 2**64

    while True:
        yield (rotate((s[0] + s[3]) % 2**64, 23) + s[0]) % 2**64
        t = (s[1] << 17) % 2**64
        s[2] ^= s[0]
        s[3] ^= s[1]
        s[1] ^= s[2]
        s[0] ^= s[3]
        s[2] ^= t
        s[3] = rotate(s[3], 45)


@numba.njit
def one_step(rng, out):
    streams, random = random_bytes(open_streams(rng))
    store(out, 0, random)
    close_streams(rng, streams)
    return random_word(rng)


def test_each_stream_is_xoshiro():
    rng, out = np.random.SeedSequence(1).generate_state(STATE_WORDS, np.uint64), np.empty(64, "u1")
    states = [*rng[:32].reshape(4, 8).T.tolist(), rng[32:].tolist()]
    references = [xoshiro256_plus_plus(state) for state in states]
    for _ in range(5):
        scalar = one_step(rng, out)
        assert [*out.view(np.uint64).tolist(), scalar] == [next(each) for each in references]


@seeded
@given(st.sampled_from(sorted(LATTICES)), st.integers(3, 13), st.sampled_from([1, 2, 8, 64]))
def test_rows_hold_the_lattice(name, size, chains):
    lattice = LATTICES[name]
    shape, grid = lattice.shape(size), pack(lattice, size, chains)
    sites = np.indices(shape).reshape(len(shape), -1)
    neighbours = np.ravel_multi_index(tuple(lattice.neighbours(size, sites)), shape)
    bonds = sorted((i, j) for i, others in enumerate(neighbours) for j in others)
    assert bonds == sorted((j, i) for i, j in bonds)
    assert len(set(bonds)) == lattice.degree * lattice.sites(size)

    row = np.searchsorted(grid.starts, grid.positions, side="right") - 1
    starts = grid.starts[grid.neighbour_rows[row]]
    column = (grid.positions - grid.starts[row])[:, None]
    packed = starts + (grid.neighbours[row] - starts + column) % grid.width
    assert len(set(grid.positions)) == lattice.sites(size)
    assert np.array_equal(packed, grid.positions[neighbours])
    assert (row[neighbours] != row[:, None]).all()


@seeded
@given(st.integers(2, 16), st.integers(0, 99), st.floats(0.01, 50), st.booleans())
def test_thresholds_bound_the_exact_probability(q, seed, temperature, whole):
    model, rng = glassy(q, seed), np.random.default_rng(seed)
    pair, site = (np.round(x) if whole else x for x in (model.pair_energy(), model.site_energy()))
    levels = round_to_levels(pair, site, 6)
    bounds, unit = levels.thresholds(temperature), levels.energies.unit
    old, new, *others = rng.integers(q, size=(8, 2000))

    def change(pair, site):
        return site[new] - site[old] + sum(pair[new, c] - pair[old, c] for c in others)

    rounded = change(np.rint((pair - pair[0, 1]) / unit), np.rint((site - site.min()) / unit))
    index = np.maximum(rounded.astype(int) + bounds.slack, 0)
    exact = 65536 * np.exp(-np.maximum(change(pair, site), 0) / temperature)
    assert levels.energies.exact or not whole
    assert index.max() < 128
    assert (256.0 * bounds.floor_high[index] + bounds.floor_low[index] <= exact + 1e-6).all()
    assert (256.0 * bounds.ceiling_high[index] + 256 >= exact - 1e-6).all()


# Sixteen random bits alone would round this probability to nothing, or to twice its value.
RARE = 2.0**-17


@pytest.mark.parametrize("algorithm", ["metropolis", "swendsen-wang"])
def test_rare_flips_keep_their_probability(algorithm):
    model = Ising(coupling=0, field=-np.log(RARE) / 2)
    draws = model.sample(request(256, 1.0, algorithm=algorithm, sweeps=2, warmup=60, draws=100))
    expected = RARE * draws.configuration.size
    assert abs(np.sum(draws.configuration == 0) - expected) < 5 * np.sqrt(expected)


def test_rarely_broken_wolff_bonds_keep_their_probability():
    model = Ising(lattice="chain", coupling=-np.log(RARE) / 2)
    options = {"algorithm": "wolff", "sweeps": 2, "warmup": 10, "chains": 1, "first_chain": 1}
    spins = model.sample(request(2**18, 1.0, draws=200, **options)).configuration
    walls = np.sum(spins != np.roll(spins, 1, axis=-1)) / 200
    assert abs(walls - 2 * np.tanh(2)) < 0.6


@pytest.mark.parametrize(
    "model",
    [Potts(q=5, lattice=name, field=0.5) for name in LATTICES]
    + [Potts(q=200), Clock(q=7), Clock(q=6, lattice="triangular"), spin_one(0.5), glassy(5, 3)],
)
@pytest.mark.parametrize("size, chains", [(5, 3), (23, 1), (12, 70)])
def test_recorded_observables_are_those_of_the_configuration(model, size, chains):
    draws = model.sample(request(size, 1.3, chains=chains, draws=2, sweeps=2, warmup=1))
    spins = draws.configuration.reshape(-1, *model.layout(size).shape)
    assert np.allclose(draws.observables["energy"].ravel(), model.energy(spins), atol=1e-10)
    if not model.hamiltonian().staggered:
        mean = np.reshape(model.spin_vectors()[spins], (len(spins), spins[0].size, -1)).mean(axis=1)
        assert np.allclose(
            draws.observables["order_parameter"].ravel(), np.linalg.norm(mean, axis=1)
        )


def test_energy_is_the_textbook_sum():
    spins = np.random.default_rng(0).integers(2, size=(3, 5, 5))
    s = 2 * spins - 1
    bonds = s * (np.roll(s, 1, 1) + np.roll(s, 1, 2))
    assert np.allclose(
        Ising(coupling=0.7, field=0.2).energy(spins), -(0.7 * bonds + 0.2 * s).mean((1, 2))
    )
    diagonal = spins == np.roll(spins, (1, 1), (1, 2))
    alike = 1 + bonds / 2 + diagonal
    assert np.allclose(Potts(q=2, lattice="triangular").energy(spins), -alike.mean((1, 2)))


def test_potts_order_parameter_ignores_the_names_of_states():
    draws = Potts(q=4).sample(request(8, 0.9))
    shares = np.eye(4)[draws.configuration.reshape(-1, 64)].mean(axis=1)
    symmetric = np.sqrt((4 * (shares**2).sum(axis=1) - 1) / 3)
    assert np.allclose(draws.observables["order_parameter"].ravel(), symmetric)


@pytest.mark.parametrize("size, chains", [(67, 1), (100, 3), (21, 5)])
@pytest.mark.parametrize("algorithm", ["metropolis", "swendsen-wang", None])
def test_rows_of_several_vectors_give_onsagers_energy(size, chains, algorithm):
    k = 2 / 3.5
    modulus = 2 * np.sinh(k) / np.cosh(k) ** 2
    exact = -(1 + 2 / np.pi * (2 * np.tanh(k) ** 2 - 1) * ellipk(modulus**2)) / np.tanh(k)
    draws = Ising().sample(request(size, 3.5, chains=chains, draws=1000, algorithm=algorithm))
    energy = draws.observables["energy"]
    assert abs(energy.mean() - exact) < 5 * energy.std() / np.sqrt(energy.size)
    # Bonds across the boundary are like the others.
    s = 2.0 * draws.configuration - 1
    for seam in (s[..., 0] * s[..., -1], s[..., 0, :] * s[..., -1, :]):
        assert abs(seam.mean() + exact / 2) < 6 / np.sqrt(seam.size)
