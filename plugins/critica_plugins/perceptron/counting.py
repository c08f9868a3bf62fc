"""The fraction of storable pattern sets, by Cover's counting argument."""

import numpy as np
from scipy import special

from critica import Floats


def storable_fraction(patterns: Floats, dimension: float) -> Floats:
    """2^(1−p) Σ C(p−1, i) over i < ``dimension``, continued to real p as I_½(p − d, d)."""
    excess = np.maximum(patterns - dimension, 0)
    return np.where(excess > 0, special.betainc(excess + (excess == 0), dimension, 0.5), 1.0)


def asymptotic_fraction(load: Floats, size: int, vc_ratio: float) -> Floats:
    """The large-N form, ½[1 + erf(√(N/2α) (2α_VC − α))]."""
    return np.asarray(special.ndtr(np.sqrt(size / load) * (2 * vc_ratio - load)))
