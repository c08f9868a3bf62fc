"""The algorithms by name, and which models each is right for."""

from critica import InputError
from critica_plugins.spins.hamiltonian import Hamiltonian

METROPOLIS, HEAT_BATH = "metropolis", "heat-bath"
SWENDSEN_WANG, WOLFF = "swendsen-wang", "wolff"
HYBRID, TEMPERING, MULTICANONICAL = "hybrid", "tempering", "multicanonical"
ALGORITHMS = (METROPOLIS, HEAT_BATH, SWENDSEN_WANG, WOLFF, HYBRID, TEMPERING, MULTICANONICAL)


def check_algorithm(algorithm: str, hamiltonian: Hamiltonian, model: str) -> None:
    if algorithm not in ALGORITHMS:
        raise InputError(f"unknown algorithm {algorithm!r}; choose from: {', '.join(ALGORITHMS)}")
    if algorithm in (SWENDSEN_WANG, WOLFF) and not hamiltonian.clusters_are_ergodic:
        valid = ", ".join(name for name in ALGORITHMS if name not in (SWENDSEN_WANG, WOLFF))
        raise InputError(
            f"{algorithm} cannot reach every state of {model}, as its clusters flip only by a "
            f"symmetry of the pair energy; choose from: {valid}"
        )
