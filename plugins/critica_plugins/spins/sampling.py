"""Answers a request: warms chains up, chooses their spacing, and draws from them."""

import copy
from dataclasses import dataclass, replace

import numpy as np

from critica import Diagnostics, Draws, Floats, Request
from critica_plugins.spins.algorithms import HYBRID, MULTICANONICAL, TEMPERING
from critica_plugins.spins.chains import Chains, Series
from critica_plugins.spins.equilibration import Mixing, judge, pilot
from critica_plugins.spins.frustration import order_by_wavevector
from critica_plugins.spins.hamiltonian import Hamiltonian
from critica_plugins.spins.metastability import chains_by_phase, free_trapped
from critica_plugins.spins.multicanonical import MulticanonicalChains, two_peaked
from critica_plugins.spins.symmetry import symmetrise
from critica_plugins.spins.tempering import TemperedChains

# Chains are given up once they have had both this much work and this many sweeps.
_PATIENCE_SECONDS, _PATIENCE_SWEEPS = 60.0, 5000
_MIXTURES = (HYBRID, TEMPERING, MULTICANONICAL)
_COARSENING_SWEEPS = 150  # Until then a hot start differs without any barrier.
_WAITS_FOR_A_WALL = 100
_MOST_SCOUTS = 8
_TIMES_IN_A_WARMUP = 24


@dataclass
class Run:
    """Warm chains, and all that their next block of draws depends on."""

    chains: Chains
    warmup: int
    spacing: int
    mixing: Mixing | None  # None if the draws themselves are to be judged.
    generators: list[np.random.Generator]

    def copy(self) -> "Run":
        return replace(self, chains=self.chains.copy(), generators=copy.deepcopy(self.generators))


def _new_chains(
    hamiltonian: Hamiltonian, request: Request, count: int, rng: np.random.Generator
) -> Chains:
    hot = (request.first_chain + np.arange(count)) % 2 == 0
    if request.algorithm == TEMPERING:
        return TemperedChains(hamiltonian, request.size, request.controls, hot, rng)
    algorithm = HYBRID if request.algorithm in (None, MULTICANONICAL) else request.algorithm
    return Chains(hamiltonian, request.size, request.controls[0], str(algorithm), hot, rng)


def _equilibrate(chains: Chains, request: Request) -> tuple[Chains, Mixing]:
    """Run until the chains agree. By default, also act on a barrier that keeps them apart."""
    patience = request.patience or max(_PATIENCE_SECONDS, _PATIENCE_SWEEPS * chains.sweep_cost)
    # Learning weights takes about as many sweeps as there are sites, so waiting is tried first.
    # Two domains take about q sweeps to agree on a state.
    born, wait = chains.age, max(300, 30 * chains.hamiltonian.q, len(chains.grid.positions) // 2)
    may_switch = chains.algorithm == HYBRID and request.algorithm != HYBRID
    asked, coexisted, tested = request.algorithm == MULTICANONICAL, False, False
    for mixing, energies in pilot(chains):
        age = chains.age - born
        split = age >= _COARSENING_SWEEPS and two_peaked(energies)
        stuck = may_switch and split and not mixing.agreed
        if stuck and not (asked or tested) and (phases := chains_by_phase(energies)):
            if free_trapped(chains, *phases, most_sweeps=20 * wait):
                return _equilibrate(chains, request)
            tested = True
        has_barrier = stuck and age >= wait * (
            _WAITS_FOR_A_WALL if _is_wall(chains, energies) else 1
        )
        if has_barrier or (may_switch and asked and (age >= wait or mixing.agreed)):
            if crossing := MulticanonicalChains.learn(chains, energies, patience):
                return _equilibrate(crossing, request)
            break
        if mixing.agreed:
            # A phase that took long to leave can return as slowly, though the pilot missed it.
            slowest = age / _TIMES_IN_A_WARMUP if coexisted else 0
            return chains, replace(mixing, tau=max(mixing.tau or 1, slowest))
        # Domain walls split the energies too, but they last only where clusters cannot act.
        coexisted |= split and chains.algorithm in _MIXTURES and not chains.hamiltonian.staggered
        if chains.cost > patience:
            break
    raise chains.failure("chains that started hot and cold still disagree", patience)


def _is_wall(chains: Chains, energies: Floats) -> bool:
    """Whether two peaks lie only a few domain walls apart, which no weights help to heal."""
    hamiltonian = chains.hamiltonian
    return bool(np.ptp(energies) * chains.size < hamiltonian.largest_change)


def _start(hamiltonian: Hamiltonian, request: Request) -> Run:
    own, trial, *generators = np.random.default_rng(request.chain_seed(0)).spawn(4)
    paired = max(request.chains, 2)  # A lone chain gets a companion with the other start.
    if request.warmup is None:
        chains, mixing = _equilibrate(_new_chains(hamiltonian, request, paired, own), request)
        if request.chains == 1 and type(chains) is Chains:
            pair, chains = chains, chains.branch(1)
            chains.rows(0)[:], chains.age, chains.cost = pair.rows(0), pair.age, pair.cost
        return Run(chains, chains.age, request.sweeps or mixing.spacing, mixing, generators)
    chains, spacing = _new_chains(hamiltonian, request, request.chains, own), request.sweeps or 1
    if request.sweeps is None or request.algorithm == MULTICANONICAL:
        # Other chains find what is left to choose, so that these get exactly their warm-up.
        scouts = _new_chains(hamiltonian, request, min(paired, _MOST_SCOUTS), trial)
        scouts, mixing = _equilibrate(scouts, request)
        chains.cost, spacing = scouts.cost, request.sweeps or mixing.spacing
        if isinstance(scouts, MulticanonicalChains):
            chains = MulticanonicalChains(chains, scouts.weights, scouts.patience)
    if request.warmup:
        chains.run(1, request.warmup)
    return Run(chains, request.warmup, spacing, None, generators)


def _draw(run: Run, request: Request) -> list[tuple[Series, Diagnostics]]:
    """The next block of draws at each of the run's temperatures."""
    chains, blocks = run.chains, []
    shape = chains.hamiltonian.lattice.shape(request.size)
    series = chains.run(request.draws, run.spacing, configurations=True)
    for replica in np.ndindex(chains.replicas):
        energy, order, spins = (array[:, *replica][: request.chains] for array in series)
        block = Series(energy, order, spins.reshape(*energy.shape, *shape))
        mixing = run.mixing or judge(block, chains.hot, run.spacing)
        if chains.hamiltonian.is_frustrated_at(request.size):
            order[:] = order_by_wavevector(spins, chains.hamiltonian, request.size)
        diagnostics = Diagnostics(
            algorithm=chains.algorithm,
            warmup=run.warmup,
            sweeps=run.spacing,
            agreed=mixing.agreed,
            autocorrelation_time=mixing.tau,
            r_hat=mixing.r_hat,
        )
        blocks.append((block, diagnostics))
    return blocks


def sample(hamiltonian: Hamiltonian, request: Request) -> Draws:
    if request.resume is not None:
        runs = [run.copy() for run in request.resume]
    elif request.algorithm == TEMPERING:
        runs = [_start(hamiltonian, request)]
    else:
        runs = [_start(hamiltonian, replace(request, controls=(t,))) for t in request.controls]
    spent = sum(run.chains.cost for run in request.resume or ())
    blocks, diagnostics = zip(
        *(block for run in runs for block in _draw(run, request)), strict=True
    )
    energy, order, configurations = (
        np.stack(arrays) if len(arrays) > 1 else np.ascontiguousarray(arrays[0][None])
        for arrays in zip(*blocks, strict=True)
    )
    if request.sweeps is None:
        generators = [run.generators for run in runs]
        for spins, pair in zip(np.split(configurations, len(runs)), generators, strict=True):
            symmetrise(spins.reshape(-1, *spins.shape[2:]), hamiltonian, *pair)
    return Draws(
        configuration=configurations,
        observables={"energy": energy, "order_parameter": order},
        diagnostics=diagnostics,
        state=runs,
        cost=sum(run.chains.cost for run in runs) - spent,
    )
