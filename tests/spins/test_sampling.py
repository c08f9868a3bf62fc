"""Warm-up, spacing, resuming, symmetry and refusals."""

import importlib.util
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import critica
from critica import InputError, SamplingError
from critica.contracts.interrupt import watch
from critica.statistics.autocorrelation import integrated_time
from critica.testing.enumeration import check_enumeration
from critica_plugins.spins import Clock, Ising, Potts
from critica_plugins.spins.algorithms import ALGORITHMS
from critica_plugins.spins.chains import Chains, Series
from critica_plugins.spins.equilibration import judge
from critica_plugins.spins.kernels.multicanonical import Weights
from critica_plugins.spins.multicanonical import MulticanonicalChains
from support.spin_models import request, spin_one, table


@pytest.mark.parametrize("algorithm", [None, *ALGORITHMS])
@pytest.mark.parametrize(
    "model, temperature", [(Potts(q=10), 0.71), (Clock(coupling=-1, lattice="triangular"), 1.5)]
)
def test_a_resumed_run_equals_an_unbroken_one(model, temperature, algorithm):
    whole = request(12, temperature, 1.02 * temperature, chains=5, draws=30, algorithm=algorithm)
    blocks, state = [], None
    for draws in (1, 17, 12):
        blocks.append(model.sample(replace(whole, draws=draws, resume=state)))
        model.sample(replace(whole, draws=2, resume=blocks[-1].state))  # This leaves it unchanged.
        state = pickle.loads(pickle.dumps(blocks[-1].state))
    joined = np.concatenate([block.configuration for block in blocks], axis=2)
    assert np.array_equal(joined, model.sample(whole).configuration)


@pytest.mark.parametrize("algorithm", ["metropolis", "swendsen-wang", "hybrid"])
def test_chains_stay_uncorrelated(algorithm):
    options = {"algorithm": algorithm, "warmup": 10_000, "sweeps": 10, "draws": 400}
    draws = Ising().sample(request(8, 3.5, **options))
    pairs = np.triu_indices(8, 1)
    assert np.abs(np.corrcoef(draws.observables["energy"][0])[pairs]).max() < 0.2
    assert np.abs(np.corrcoef(draws.configuration.reshape(8, -1))[pairs]).max() < 0.1


def test_unseeded_runs_differ_and_seeded_ones_do_not():
    def spins(**options):
        ensemble = critica.sample("potts", sizes=8, control=[1.5, 2.0], draws=3, **options)
        return ensemble["size_8"]["configuration"].values

    assert not np.array_equal(spins(), spins())
    assert np.array_equal(spins(seed=3, workers=1), spins(seed=3, workers=2))


@pytest.mark.parametrize("algorithm", ["metropolis", "heat-bath", "swendsen-wang", "wolff", None])
def test_a_cold_antiferromagnet_reaches_its_ground_state(algorithm):
    draws = Ising(coupling=-1).sample(request(4, 0.5, algorithm=algorithm))
    assert np.all(draws.observables["energy"] == -2)
    assert np.all(draws.observables["order_parameter"] == 1)


@pytest.mark.parametrize(
    "model, count",
    [
        (Potts(q=5), 5),
        (Potts(q=4, field=-0.5), 3),
        (Clock(q=6), 6),
        (Ising(coupling=-1, field=1), 2),
        (Ising(coupling=-1, field=1, lattice="honeycomb"), 2),
        (Ising(coupling=-1, field=3, lattice="triangular"), 3),
        (Potts(coupling=-1, lattice="triangular"), 6),
    ],
)
def test_one_chain_visits_every_ground_state_evenly(model, count):
    spins = model.sample(request(6, 0.07, chains=1, draws=600)).configuration.reshape(600, -1)
    visits = np.unique(spins, axis=0, return_counts=True)[1]
    visits = visits[visits > 10]
    assert len(visits) == count
    assert np.abs(visits - visits.mean()).max() < 4 * np.sqrt(600 / count)


@pytest.mark.parametrize("algorithm", [None, "metropolis", "wolff"])
def test_automatic_spacing_gives_nearly_independent_draws(algorithm):
    draws = Potts().sample(request(16, 1.0, draws=300, algorithm=algorithm))
    assert draws.diagnostics[0].agreed and draws.diagnostics[0].sweeps > 2
    assert all(integrated_time(values[0]) < 2.5 for values in draws.observables.values())


def test_given_sweeps_and_warmup_are_obeyed_exactly():
    every = Potts().sample(request(8, 1.0, sweeps=1, warmup=0, draws=26))
    some = Potts().sample(request(8, 1.0, sweeps=3, warmup=5, draws=7))
    assert np.array_equal(some.configuration, every.configuration[:, :, 7::3])
    assert (some.diagnostics[0].warmup, some.diagnostics[0].sweeps) == (5, 3)
    assert Potts().sample(request(8, 1.0, warmup=5)).diagnostics[0].warmup == 5
    assert Potts().sample(request(8, 1.0, sweeps=9)).diagnostics[0].sweeps == 9


def test_a_short_warmup_is_recorded_as_disagreement():
    def agreed(warmup, draws):
        options = {"algorithm": "metropolis", "sweeps": 1, "warmup": warmup, "draws": draws}
        return (
            Ising()
            .sample(request(48, 2.0 if warmup < 10 else 4.0, **options))
            .diagnostics[0]
            .agreed
        )

    assert agreed(2, 1) is False and agreed(2, 50) is False
    assert agreed(100, 1) is None and agreed(100, 200) is True


def test_a_ramp_is_rejected():
    noise, hot = np.random.default_rng(0).normal(size=(8, 200)), np.arange(8) % 2 == 0
    assert judge(Series(noise, noise, noise), hot, 1).agreed is True
    assert judge(Series(noise + np.linspace(0, 4, 200), noise, noise), hot, 1).agreed is False


def test_chains_that_never_agree_give_no_samples():
    model = Potts(q=20)
    stuck = request(32, model.exact_critical_point(), algorithm="metropolis", patience=0.1)
    with pytest.raises(SamplingError, match="hot and cold still disagree"):
        model.sample(stuck)


def test_the_default_crosses_a_first_order_barrier_with_the_right_weights():
    # At Tc the q ordered phases and the disordered one weigh nearly the same.
    model = Potts(q=20)
    draws = model.sample(request(16, model.exact_critical_point(), draws=150))
    ordered = draws.observables["order_parameter"][0] > 0.5
    assert draws.diagnostics[0].algorithm == "multicanonical"
    assert (np.diff(ordered).sum(axis=1) >= 2).all()
    assert abs(ordered.mean() - 20 / 21) < 0.03


@pytest.mark.parametrize("shift, ordered", [(-0.03, True), (0.015, False)])
def test_chains_leave_a_metastable_phase_that_weighs_nothing(shift, ordered):
    model = Potts(q=10, lattice="cubic")
    stuck = request(12, 1.14 * (1 + shift), patience=0.5)
    assert np.all((model.sample(stuck).observables["order_parameter"] > 0.5) == ordered)
    with pytest.raises(SamplingError):
        model.sample(replace(stuck, algorithm="hybrid", patience=0.2))


@pytest.mark.parametrize("q, size, temperature", [(37, 11, 0.3), (100, 7, 0.21), (255, 6, 0.24)])
def test_domain_walls_of_many_states_are_waited_out(q, size, temperature):
    for seed in range(8):
        draws = Potts(q=q).sample(request(size, temperature, seed=seed, patience=0.5))
        assert draws.observables["energy"].mean() == pytest.approx(-2, abs=0.005)


def test_domain_walls_of_an_antiferromagnet_are_not_taken_for_a_phase():
    model = Potts(coupling=-1, lattice="triangular")
    for seed in range(6):
        draws = model.sample(request(24, 0.3, seed=seed, patience=3))
        assert draws.observables["order_parameter"].mean() > 0.99


def test_weights_that_trap_a_chain_end_in_an_error_and_not_a_hang():
    rng, hot = np.random.default_rng(0), np.ones(2, bool)
    chains = Chains(Potts().hamiltonian(), 8, 1.0, "hybrid", hot, rng)
    trap = Weights(np.array([0.0, 300, 0]), lowest=-2.0, step=0.7, gain=0.0)
    with pytest.raises(SamplingError, match="trapped"):
        MulticanonicalChains(chains, trap, patience=0.1).run(4, 1)


def test_an_odd_antiferromagnet_has_the_same_order_wherever_its_wall_is():
    observables = Ising(coupling=-1).sample(request(15, 0.4)).observables
    assert np.isclose(np.median(observables["energy"]), -2 + 4 / 15)
    assert 0.75 < observables["order_parameter"].min() <= observables["order_parameter"].max() < 1


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_run_can_be_stopped(algorithm):
    stop = threading.Event()
    endless = request(16, 1.0, 1.1, sweeps=10**12, warmup=0, algorithm=algorithm)
    with ThreadPoolExecutor(1, initializer=watch, initargs=(stop,)) as pool:
        running = pool.submit(Potts().sample, endless)
        threading.Timer(0.1, stop.set).start()
        assert isinstance(running.exception(timeout=120), KeyboardInterrupt)


@pytest.mark.parametrize("chains", [1, 7, 8, 65, 256])
def test_split_covers_each_chain_once(chains):
    parts = Ising().split(request(128, 2.0, chains=chains, draws=1000, first_chain=3))
    covered = [part.first_chain + chain for part in parts for chain in range(part.chains)]
    assert covered == list(range(3, 3 + chains))
    assert (len(parts) > 1) == (chains >= 8)


@pytest.mark.parametrize(
    "model, bad, message",
    [
        (Ising(), request(1, 1.0), "at least 2"),
        (Ising(lattice="triangular"), request(2, 1.0), "at least 3"),
        (Ising(), request(10**5, 1.0), "the most is"),
        (Ising(lattice="chain"), request(10**6 + 1, 1.0), "must be even"),
        (Ising(), request(4, 0.0), "above zero"),
        (Ising(), request(4, float("nan")), "above zero"),
        (Ising(), request(4, 1.0, algorithm="gibbs"), "choose from: metropolis"),
        (Ising(), request(4, 1.0, algorithm="tempering"), "at least two"),
        (spin_one(), request(4, 1.0, algorithm="wolff"), "cannot reach every state"),
        (table([[0, 1], [2, 0]], [0, 0]), request(4, 1.0), "symmetric"),
        (table([[0, 1], [1, 0]], [0, 0, 0]), request(4, 1.0), "shapes"),
    ],
)
def test_refusals(model, bad, message):
    with pytest.raises(InputError, match=message):
        model.sample(bad)


@pytest.mark.parametrize("parameters", [{"q": 1}, {"q": 256}, {"lattice": "kagome"}])
def test_bad_parameters(parameters):
    with pytest.raises(InputError, match="not valid"):
        Potts(**parameters)


@pytest.mark.parametrize(
    "model, known",
    [
        (Potts(coupling=2), 2 * 0.994973),
        (Ising(coupling=-1), 2.269185),
        (Ising(lattice="triangular"), 3.640957),
        (Ising(lattice="honeycomb"), 1.518651),
        (Ising(lattice="cubic"), 4.511523),
        (Clock(), 1.134593),
        (Potts(q=255), 1 / np.log(1 + 255**0.5)),
    ],
)
def test_known_critical_points_lie_well_inside_the_suggested_range(model, known):
    low, high = model.suggested_range()
    assert model.exact_critical_point() == pytest.approx(known, rel=1e-6)
    assert 1.2 * low < known < high / 1.2


def test_the_blume_capel_example():
    path = Path(__file__).parents[2] / "plugins/examples/blume-capel/critica_blume_capel.py"
    spec = importlib.util.spec_from_file_location("critica_blume_capel", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    check_enumeration(module.BlumeCapel(crystal_field=1.0))
