"""One instance's whole storability curve, beside one HiGHS solve of it at α = 2."""

import time

import numpy as np
from scipy.optimize import linprog
from threadpoolctl import threadpool_limits

from critica_plugins.perceptron import Perceptron


def highs(size, rng):
    patterns = rng.standard_normal((2 * size, size))
    linprog(np.zeros(size), -patterns, -np.ones(2 * size), bounds=(None, None), method="highs")


def milliseconds(job, size, repeats):
    rng = np.random.default_rng(0)
    job(min(size, 8), rng)
    start = time.perf_counter()
    for _ in range(repeats):
        job(size, rng)
    return 1e3 * (time.perf_counter() - start) / repeats


if __name__ == "__main__":
    with threadpool_limits(1):
        for size, repeats in ((64, 100), (200, 12)):
            ours = milliseconds(Perceptron().capacity, size, 5 * repeats)
            peer = milliseconds(highs, size, repeats)
            print(f"N = {size}: whole curve {ours:.2f} ms, HiGHS {peer:.1f} ms, {peer / ours:.0f}x")
        for size, repeats in ((16, 500), (24, 100), (32, 10), (40, 1)):
            ours = milliseconds(Perceptron(weights="binary").capacity, size, repeats)
            print(f"N = {size}, binary: whole curve {ours:.2f} ms")
