"""The time of `scale` against the number of rows, errors included."""

import time

import numpy as np

import critica


def table(sizes, points):
    size = np.repeat(sizes, points)
    x = np.tile(np.linspace(-3, 3, points), len(sizes))
    value = np.tanh(x + 0.5 / size) + 0.01 * np.random.default_rng(0).standard_normal(len(x))
    return np.column_stack([size, 2 + x / size, value, np.full(len(x), 0.01)])


if __name__ == "__main__":
    critica.scale(table([8, 16, 32], 10))
    for count, points in ((5, 20), (5, 100), (5, 1000), (5, 10_000), (50, 100), (100, 500)):
        rows = table(np.geomspace(50, 800, count).round(), points)
        start = time.perf_counter()
        (found,) = critica.scale(rows).transitions
        seconds = time.perf_counter() - start
        print(f"{len(rows):6} rows, {count:3} sizes: {seconds:5.2f} s, {found.critical_point}")
