"""The two inputs of the pooled network: patches of neighbouring sites, and overall order."""

import functools
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from critica import Array, Floats, Integers, Layout, check_interrupt

# Patch filters, and principal axes: a whole number of vector registers.
WIDTH = 32

_MOST_SITES = 2048
_BLOCK_ELEMENTS = 2**22
_REFERENCE_ELEMENTS = 2**24
_FULL_WEIGHT_SINGULAR_VALUE = 0.4


@functools.lru_cache(maxsize=16)
def patch_sites(shape: tuple[int, ...]) -> Integers:
    """The sites of the patch that starts at each site, (site, corner), with periodic wrap.

    A patch is four sites of a chain, a 2×2 square, or eight corners of a cube.
    """
    sites = np.arange(np.prod(shape), dtype=np.uint32).reshape(shape)
    corners = sorted(itertools.product((0, -1), repeat=len(shape)), key=np.count_nonzero)[:8]
    shifts = [(-step,) for step in range(4)] if len(shape) == 1 else corners
    axes = tuple(range(len(shape)))
    return np.stack([np.roll(sites, shift, axes).ravel() for shift in shifts], axis=1)


def pool(flat: Array, layout: Layout, sites: Integers, kernel: Floats, bias: Floats) -> Floats:
    """The mean of relu(patch · kernel + bias) over the patches ``sites``, for each row."""
    if layout.states:
        from critica_plugins.classifiers.kernels import pool_states

        table = kernel.reshape(sites.shape[1], layout.states, WIDTH).copy()
        table[0] += bias
        sums = [pool_states(block, sites, table) for block in _blocks(flat, 1)]
        return np.concatenate(sums) / len(sites)
    means = []
    for block in _blocks(flat, WIDTH):
        hidden = layout.encode(block.take(sites, axis=1)).reshape(-1, len(kernel)) @ kernel
        hidden += bias
        means.append(np.maximum(hidden, 0, out=hidden).reshape(len(block), -1, WIDTH).mean(axis=1))
    return np.concatenate(means)


@dataclass(frozen=True)
class PrincipalAxes:
    """Leading principal axes, (site, channel, WIDTH). They see order that differs by site.

    A large lattice is seen through a fixed random part of its sites: their noise is far below
    the fluctuations at a transition, and the cost then stops growing with the size.
    """

    layout: Layout
    sites: Integers
    axes: Floats

    @classmethod
    def fit(cls, flat: Array, layout: Layout, rng: np.random.Generator) -> Self:
        sites = np.sort(rng.permutation(layout.sites)[:_MOST_SITES]).astype(np.uint32)
        count = np.clip(_REFERENCE_ELEMENTS // (len(sites) * layout.channels), 16, 256)
        encoded = layout.encode(flat[np.ix_(rng.permutation(len(flat))[:count], sites)])
        # About the symmetric point, not the mean: an ordered side may show one state only.
        if layout.states:
            encoded -= 1 / layout.states
        rows = encoded.reshape(len(encoded), -1)
        variances, mixtures = np.linalg.eigh(rows @ rows.T)
        singular = np.sqrt(variances[::-1][:WIDTH].clip(1e-12))
        # Weak axes hold noise, so they fade out; the strong ones count equally.
        weights = np.minimum(1, singular / (_FULL_WEIGHT_SINGULAR_VALUE * singular[0])) ** 2
        axes = np.zeros((rows.shape[1], WIDTH), np.float32)
        axes[:, : len(singular)] = rows.T @ (mixtures[:, ::-1][:, :WIDTH] * (weights / singular))
        return cls(layout, sites, axes.reshape(len(sites), layout.channels, WIDTH))

    def norm(self, flat: Array) -> Floats:
        """The length of each configuration's projection, per √site."""
        if self.layout.states:
            from critica_plugins.classifiers.kernels import project_states

            projections = project_states(flat, self.sites, self.axes)
        else:
            projections = np.tensordot(self.layout.encode(flat.take(self.sites, axis=1)), self.axes)
        norms: Floats = np.linalg.norm(projections, axis=1) / len(self.sites) ** 0.5
        return norms


def _blocks(flat: Array, elements_per_site: int) -> Iterator[Array]:
    """Row blocks of bounded size, with a chance to stop between them."""
    rows = max(1, _BLOCK_ELEMENTS // (flat.shape[1] * elements_per_site))
    for start in range(0, max(len(flat), 1), rows):
        check_interrupt()
        yield flat[start : start + rows]
