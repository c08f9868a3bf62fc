"""Answers a request: warms chains up, chooses their spacing, and draws from them."""

import copy
from dataclasses import dataclass, replace

import numpy as np

from critica import Diagnostics, Draws, Request, SamplingError
from critica_plugins.spins.algorithms import HYBRID
from critica_plugins.spins.chains import Chains, Series
from critica_plugins.spins.equilibration import Verdict, judge, pilot
from critica_plugins.spins.hamiltonian import Hamiltonian
from critica_plugins.spins.symmetry import symmetrise

_PATIENCE_SECONDS = 60.0
_PATIENCE_SWEEPS = 5000


@dataclass
class Run:
    """Warm chains, and all that their next block of draws depends on."""

    chains: Chains
    warmup: int
    spacing: int
    verdict: Verdict | None  # None if the draws themselves are to be judged.
    generators: list[np.random.Generator]

    def copy(self) -> "Run":
        return replace(self, chains=self.chains.copy(), generators=copy.deepcopy(self.generators))


def _equilibrate(chains: Chains, request: Request) -> Verdict:
    patience = max(_PATIENCE_SECONDS, _PATIENCE_SWEEPS * chains.sweep_cost)
    for verdict, _ in pilot(chains):
        if verdict.agreed:
            return verdict
        if chains.cost > patience:
            break
    raise SamplingError(
        f"at size {request.size} and temperature {chains.temperature:g}, chains that started hot "
        f"and cold still disagree after {chains.age:,} {chains.algorithm} sweeps; use a smaller "
        "size or another --algorithm, or set --warmup and --sweeps to sample regardless"
    )


def _start(hamiltonian: Hamiltonian, request: Request) -> Run:
    start, trial, *generators = np.random.default_rng(request.chain_seed(0)).spawn(4)
    (temperature,) = request.controls

    def new_chains(count: int, rng: np.random.Generator) -> Chains:
        hot = (request.first_chain + np.arange(count)) % 2 == 0
        algorithm = request.algorithm or HYBRID
        return Chains(hamiltonian, request.size, temperature, algorithm, hot, rng)

    spacing, verdict = request.sweeps, None
    if request.warmup is None:
        # A lone chain gets a companion with the other start.
        chains = new_chains(max(request.chains, 2), start)
        verdict = _equilibrate(chains, request)
        warmup = chains.age
    else:
        chains, warmup = new_chains(request.chains, start), request.warmup
        chains.run(min(warmup, 1), warmup)
    if spacing is None:
        if verdict is None:
            scouts = new_chains(max(min(request.chains, 8), 2), trial)
            tau = _equilibrate(scouts, request).tau
            chains.cost += scouts.cost
        else:
            tau = verdict.tau
        spacing = round(tau or 1)
    return Run(chains, warmup, spacing, verdict, generators)


def _draw(run: Run, request: Request) -> tuple[Series, Diagnostics]:
    chains, hamiltonian = run.chains, run.chains.hamiltonian
    series = chains.run(request.draws, run.spacing, configurations=True)
    energy, order, flat = (array[: request.chains] for array in series)
    configurations = flat.reshape(*energy.shape, *hamiltonian.lattice.shape(request.size))
    if request.sweeps is None:
        symmetrise(configurations, hamiltonian, run.generators)
    verdict = run.verdict or judge(series, chains.hot, run.spacing)
    return Series(energy, order, configurations), Diagnostics(
        algorithm=chains.algorithm,
        warmup=run.warmup,
        sweeps=run.spacing,
        agreed=verdict.agreed,
        autocorrelation_time=verdict.tau,
        r_hat=verdict.r_hat,
    )


def sample(hamiltonian: Hamiltonian, request: Request) -> Draws:
    if request.resume is None:
        spent = 0.0
        runs = [_start(hamiltonian, replace(request, controls=(t,))) for t in request.controls]
    else:
        spent = sum(run.chains.cost for run in request.resume)
        runs = [run.copy() for run in request.resume]
    series, diagnostics = zip(*(_draw(run, request) for run in runs), strict=True)
    energy, order, configurations = (
        np.stack(arrays) if len(arrays) > 1 else arrays[0][None]
        for arrays in zip(*series, strict=True)
    )
    return Draws(
        configuration=configurations,
        observables={"energy": energy, "order_parameter": order},
        diagnostics=diagnostics,
        state=runs,
        cost=sum(run.chains.cost for run in runs) - spent,
    )
