"""Principal coordinates from the overlaps of configurations.

Overlaps add up over blocks of sites, so the one-hot encoding is never held whole.
"""

import numpy as np

from critica import Array, Floats, Layout, check_interrupt

_BLOCK_ELEMENTS = 2**22


def principal_coordinates(configurations: Array, layout: Layout, count: int, seed: int) -> Floats:
    """The leading ``count`` coordinates. With all of them, every distance is kept exactly."""
    from sklearn.preprocessing import KernelCenterer
    from sklearn.utils.extmath import randomized_svd

    centred = KernelCenterer().fit_transform(_overlaps(configurations, layout))
    axes, variances, _ = randomized_svd(centred, count, n_iter=4, random_state=seed)
    coordinates: Floats = axes * np.sqrt(variances)
    return coordinates


def _overlaps(configurations: Array, layout: Layout) -> Floats:
    """The inner product per site of each pair of encoded configurations."""
    count = len(configurations)
    flat = configurations.reshape(count, -1)
    overlaps = np.zeros((count, count), np.float32)
    block = max(1, _BLOCK_ELEMENTS // (count * layout.channels))
    for start in range(0, layout.sites, block):
        check_interrupt()
        encoded = layout.encode(flat[:, start : start + block]).reshape(count, -1)
        # A large offset would otherwise use up single precision.
        encoded = encoded - encoded.mean(axis=0)
        overlaps += encoded @ encoded.T
    return overlaps / layout.sites
