"""Plain definitions of what a perceptron can store."""

import itertools

import numpy as np
from scipy.optimize import linprog


def separable(patterns):
    """Whether HiGHS finds weights with a positive stability for every row."""
    count, inputs = patterns.shape
    # Maximising the least stability in a box is never infeasible, so there is always a verdict.
    constraints = np.column_stack([-patterns, np.ones(count)])
    cost = np.append(np.zeros(inputs), -1)
    return linprog(cost, constraints, np.zeros(count), bounds=(-1, 1)).fun < -1e-9


def binary_capacity(patterns):
    weights = np.array(list(itertools.product([-1, 1], repeat=patterns.shape[1])))
    return np.cumprod(weights @ patterns.T > 0, axis=1).sum(axis=1).max()
