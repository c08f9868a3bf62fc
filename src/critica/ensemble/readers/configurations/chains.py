"""Rows that fit no other lattice are taken for chains, unless their values speak against it."""

from collections import Counter
from dataclasses import replace

import numpy as np

from critica.ensemble.readers.configurations.spool import Spool
from critica.errors import InputError

_VALUES = 2**18  # of each piece
_SIGMAS = 4.5
_CHANGES = 16  # Where sites change so often, one that never does is no chance.


def doubt_chains(spool: Spool) -> list[str]:
    """Ask about rows that may be those of stacked grids, and about a label among the sites."""
    notes = []
    for size, ends in spool.guessed_chains.items():
        (sites,), pieces = spool.lattices[size], spool.pieces[size]
        changes, overlap, variance = np.zeros(sites), 0.0, 0.0
        for piece in (piece for piece in pieces if piece.count > 1):
            count = min(piece.count, max(64, _VALUES // sites))
            rows = spool.read(size, replace(piece, count=count)).astype(float)
            changes += np.count_nonzero(np.diff(rows, axis=0), axis=0)
            rows -= rows.mean(axis=0)
            # The second term undoes the bias that taking off the mean brings.
            products = np.sum(rows[1:] * (rows[:-1] + rows[1:] / (count - 1)), axis=1)
            overlap, variance = overlap + products.sum(), variance + products @ products
        subject = f"{pieces[0].source}: its rows read as chains of {sites} sites, but"
        for column, changed in zip(ends, changes[[0, -1]], strict=True):
            if not changed and np.median(changes) >= _CHANGES and size not in spool.stated_sizes:
                raise InputError(
                    f"{subject} column {column} (from 0) stays put at each control value; give"
                    f" --columns ignore={column} if it is a label, or --shape L if it is a site"
                )
        lengths = Counter[str]()
        for piece in pieces:
            lengths[piece.source] += piece.count
        if np.median([length % sites for length in lengths.values()]) == 0:
            if overlap**2 > _SIGMAS**2 * variance + 1e-9:
                raise InputError(
                    f"{subject} each is like the next; give --shape L,L if {sites} rows make one"
                    " square lattice, or --shape L if each row is a sample"
                )
            notes = ["Read each row as a chain; --shape L,L reads them as stacked square lattices."]
    return notes
