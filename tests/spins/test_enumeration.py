"""Every model, lattice and update against the exact sum, and wrong samplers against the same."""

from dataclasses import replace

import numpy as np
import pytest

from critica import Draws
from critica.testing.enumeration import check_enumeration
from critica_plugins.spins import Clock, Ising, Potts
from critica_plugins.spins.algorithms import ALGORITHMS
from critica_plugins.spins.kernels.multicanonical import Weights
from critica_plugins.spins.multicanonical import MulticanonicalChains
from support.spin_models import glassy, request, spin_one

CASES = {
    "ising chain": (Ising(lattice="chain"), 8),
    "odd potts chain": (Potts(lattice="chain", coupling=-1), 7),
    "ising 4x4": (Ising(), 4),
    "ising 3x3 in a field": (Ising(field=0.3173), 3),
    "frustrated ising": (Ising(lattice="triangular", coupling=-1, field=0.5), 3),
    "honeycomb antiferromagnet": (Ising(lattice="honeycomb", coupling=-0.7), 2),
    "potts 3x3": (Potts(), 3),
    "triangular potts": (Potts(lattice="triangular", field=-0.4), 3),
    "potts with a forbidden state": (Potts(field=-1e15), 2),
    "cubic potts": (Potts(lattice="cubic"), 2),
    "potts q=10": (Potts(q=10, field=0.25), 2),
    "clock q=4": (Clock(), 3),
    "clock q=5": (Clock(q=5, field=0.2), 2),
    "clock q=20": (Clock(q=20, lattice="chain"), 3),
}


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("case", CASES)
def test_built_in_models(case, algorithm):
    model, size = CASES[case]
    check_enumeration(model, size=size, algorithm=algorithm, draws=200)


@pytest.mark.parametrize("algorithm", [None, "metropolis", "heat-bath"])
@pytest.mark.parametrize(
    "model, size",
    [
        (spin_one(), 3),
        (spin_one(0.777), 3),
        (glassy(3, 0), 3),
        (glassy(7, 1), 2),
        (glassy(18, 2, "chain"), 3),
    ],
)
def test_any_table(model, size, algorithm):
    check_enumeration(model, size=size, algorithm=algorithm, draws=200)


@pytest.mark.parametrize("algorithm", [None, "metropolis", "swendsen-wang", "wolff", "heat-bath"])
@pytest.mark.parametrize("model", [Potts(q=255, lattice="chain"), Clock(q=255, lattice="chain")])
def test_most_states(model, algorithm):
    check_enumeration(model, size=2, temperatures=(0.5,), algorithm=algorithm, draws=50)


@pytest.mark.parametrize("algorithm", ["metropolis", "swendsen-wang", "wolff", "hybrid"])
def test_consecutive_sweeps_with_no_symmetry_applied(algorithm):
    check_enumeration(Potts(), size=3, algorithm=algorithm, sweeps=1, warmup=200, draws=2000)


def test_odd_honeycomb():
    check_enumeration(Ising(lattice="honeycomb"), size=3)


def test_multicanonical_draws_are_canonical_under_any_weights(monkeypatch):
    weights = Weights(np.array([0, 3, 1, 4, 0.5]), lowest=-2.1, step=0.3, gain=0.0)
    monkeypatch.setattr(
        MulticanonicalChains, "learn", classmethod(lambda cls, chains, *_: cls(chains, weights, 60))
    )
    check_enumeration(Potts(), size=3, algorithm="multicanonical")


class TooHot(Potts):
    def sample(self, request):
        return super().sample(replace(request, controls=tuple(1.03 * t for t in request.controls)))


class AlwaysProposesTheOtherState(Ising):
    """Fixed-order Metropolis: it has the right stationary distribution, and is not ergodic."""

    def sample(self, request):
        temperature = np.array(request.controls)[:, None]
        rng = np.random.default_rng(request.seed)
        spins = np.resize([1, 1, -1, -1], (len(temperature), request.chains, request.size))
        draws = []
        for _ in range(request.draws):
            for i in [*range(0, request.size, 2), *range(1, request.size, 2)]:
                cost = 2 * spins[..., i] * (spins[..., i - 1] + spins[..., (i + 1) % request.size])
                spins[..., i] *= np.where(
                    rng.random(cost.shape) < np.exp(-cost / temperature), -1, 1
                )
            draws.append(spins > 0)
        return Draws(configuration=np.stack(draws, axis=2).astype(np.uint8))


@pytest.mark.parametrize(
    "model, size", [(TooHot(), 3), (AlwaysProposesTheOtherState(lattice="chain"), 8)]
)
def test_a_wrong_sampler_is_rejected(model, size):
    with pytest.raises(AssertionError, match="enumeration gives"):
        check_enumeration(model, size=size)


@pytest.mark.parametrize("model, size", [(Ising(lattice="chain"), 8), (Ising(), 3)])
def test_metropolis_reaches_every_state_from_every_start(model, size):
    options = {"algorithm": "metropolis", "sweeps": 1, "warmup": 0, "chains": 32, "draws": 30_000}
    spins = model.sample(request(size, 8.0, **options)).configuration[0].reshape(32, 30_000, -1)
    codes = spins @ 2 ** np.arange(spins.shape[-1])
    assert all(len(np.unique(chain)) == 2 ** spins.shape[-1] for chain in codes)
