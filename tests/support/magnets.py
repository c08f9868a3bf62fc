"""Independent spins with a chosen order parameter: phases whose places are known exactly."""

import numpy as np

import critica


def order(control, critical, width=0.03):
    return 1 / (1 + np.exp((control - critical) / width))


def magnet(rng, magnetisation, shape=(12, 12), states=2):
    """Each site copies its sample's own random state with probability ``magnetisation``."""
    column = (len(magnetisation), *[1] * len(shape))
    full = (len(magnetisation), *shape)
    copies = rng.random(full) < np.reshape(magnetisation, column)
    chosen, noise = rng.integers(states, size=column), rng.integers(states, size=full)
    return np.where(copies, chosen, noise).astype(np.uint8)


def hide_in_pairs(rng, spins):
    """Each spin as two random signs whose product it is."""
    signs = rng.integers(2, size=spins.shape, dtype=np.uint8)
    return np.stack([signs, signs ^ spins], axis=-1)


def ensemble(configurations, control):
    return critica.import_ensemble(configurations, control=control, shape=configurations.shape[1:])
