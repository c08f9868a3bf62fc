"""The perceptron's shift and rounding, and the two example models that have no length scale."""

import sys
from pathlib import Path

import numpy as np
from scipy import stats
from scoreboard import Scoreboard

import critica
from critica_plugins.perceptron import continuous
from critica_plugins.perceptron.counting import storable_fraction

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.separability import separable

ROOT = Path(__file__).parents[1]

# The magnitudes that eqs. (5) and (6) of the perceptron paper fit; the shift itself is negative.
# Eq. (5) is printed with −0.00006 N, which is 4.5% from eq. (1) and from eq. (6) at N = 400.
PUBLISHED = {
    (8, 12, 16, 25, 50, 100, 200, 400): lambda n: np.exp(0.0328 + 0.00006 * n) / n**1.00906,
    (100, 150, 200, 300, 400): lambda n: np.exp(0.00571) / n**1.00104,
}


def near(board, case, name, estimate, truth, tolerance):
    met = estimate is not None and abs(estimate.value - truth) <= tolerance
    board.check(case, f"{name} within {tolerance:g} of {truth:g}", str(estimate), met)


def check_exact(board):
    for sizes, published in PUBLISHED.items():
        loads = np.linspace(1, 3, 201)
        ensemble = critica.sample(
            "perceptron", parameters={"method": "exact"}, sizes=sizes, control=loads
        )
        for estimator in ("shift", "collapse"):
            case = f"exact, N = {sizes[0]} to {sizes[-1]}, {estimator}"
            (found,) = critica.scale(ensemble, estimator=estimator).transitions
            near(board, case, "α_c", found.critical_point, 2, 0.002)
            near(board, case, "λ", found.exponents.get("shift"), 1, 0.02)
            near(board, case, "θ", found.exponents.get("rounding"), 0.5, 0.02)
        ratios = [(2 - e.pseudo_critical_point.value) / published(e.size) for e in found.sizes]
        worst = np.abs(np.subtract(ratios, 1)).max()
        met = worst < 0.01 and len(ratios) == len(sizes)
        board.check(case, "2 − α_c(N) within 1% of the published fit", f"{worst:.2%}", met)


def check_sampled(board):
    result = critica.run("perceptron", seed=1)
    (found,) = result.transitions
    near(board, "run perceptron", "α_c", found.critical_point, 2, 0.01)
    near(board, "run perceptron", "θ", found.exponents.get("rounding"), 0.5, 0.05)

    draws, p_values = 2000, []
    for size in (8, 32, 128):
        loads = np.unique(np.round(2 * size + np.linspace(-3, 3, 13) * np.sqrt(2 * size))) / size
        tree = critica.sample("perceptron", sizes=size, control=loads, draws=draws // 8, seed=1)
        (dataset,) = tree.children.values()
        stored = dataset["storable"].groupby("control").sum().values
        exact = storable_fraction(loads * size, size)
        p_values += [
            stats.binomtest(int(k), draws, p).pvalue for k, p in zip(stored, exact, strict=True)
        ]
    least = min(1, min(p_values) * len(p_values))
    board.check(
        "sampled curves", "consistent with eq. (1)", f"corrected p = {least:.2f}", least > 0.01
    )

    rng, agreed = np.random.default_rng(1), []
    for size in [64] * 100 + [200] * 20:
        patterns = rng.standard_normal((3 * size, size))
        stored = continuous.capacity(patterns)
        agreed.append(separable(patterns[:stored]) and not separable(patterns[: stored + 1]))
    board.check("verdicts", "all agree with HiGHS", f"{sum(agreed)} of {len(agreed)}", all(agreed))


def check_binary(board):
    (found,) = critica.run("perceptron", parameters={"weights": "binary"}, seed=1).transitions
    point = found.critical_point
    met = abs(point.value - 0.833) <= 2 * point.error and point.error <= 0.025
    target = "0.833 within two error bars of at most 0.025"
    board.check("binary weights", target, found.describe("α"), met)


def check_examples(board):
    for path in ("random-graph/critica_random_graph.py", "2-sat/critica_two_sat.py"):
        (found,) = critica.run(str(ROOT / "plugins/examples" / path), seed=1).transitions
        point = found.critical_point
        met = abs(point.value - 1) <= min(0.03, 3 * point.error)
        board.check(path, "1 within 3% and three error bars", found.describe("control"), met)


if __name__ == "__main__":
    board = Scoreboard()
    for check in (check_exact, check_sampled, check_binary, check_examples):
        check(board)
    board.finish()
