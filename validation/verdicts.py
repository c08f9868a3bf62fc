"""`scale` and `run` on the proving ground: how often is the verdict right, and does the error hold?

Priors and thresholds were set on seeds 1 to 3. The default one is scored only on a final change.
The first call simulates for about twenty minutes, and fills validation/.cache.

python validation/verdicts.py [--seed=N] [--only=tables,ensembles] [--list=yes]
"""

import multiprocessing
from dataclasses import dataclass
from functools import partial

import numpy as np
from ground import cache, ensembles, tables
from scoreboard import Scoreboard, option

import critica

SEED = option("seed", 4)
_WRONG_ORDERS = {"continuous": ("first",), "logarithms": ("first",), "first": ("continuous",)}
_WRONG_ORDERS["bkt"] = ("continuous", "first")


@dataclass
class Score:
    """``verdict`` is a transition's status, or else the conclusion. ``pulls`` are in errors."""

    case: str
    kind: str
    has_transition: bool
    verdict: str
    pulls: dict[str, float]
    error: float = np.nan
    order: str | None = None

    @property
    def is_wrong(self):
        misses = any(abs(pull) > 4 for pull in self.pulls.values())
        return misses or self.order in _WRONG_ORDERS.get(self.kind, ())


def score(case, result, label):
    truth, label = case["truth"], f"{label} {case['name']} ({', '.join(case['flaws'])})"
    if not result.transitions:
        return Score(label, case["kind"], bool(truth), result.conclusion, {})
    found = min(result.transitions, key=lambda each: each.status != "confirmed")
    if not truth:
        return Score(label, case["kind"], False, found.status, {})
    # A power law at a BKT transition is as wrong as can be.
    truth = truth | {"rounding": truth["nu"] and 1 / truth["nu"], "nu": truth["nu"] or np.inf}
    if found.order == "continuous":
        truth["shift"] = truth["rounding"]
    point = found.critical_point
    pulls = {
        name: (each.value - truth[name]) / each.error
        for name, each in {"critical_point": point, **found.exponents}.items()
        if truth.get(name) is not None
    }
    error = point.error / truth["critical_point"] if truth["critical_point"] else np.nan
    return Score(label, case["kind"], True, found.status, pulls, error, found.order)


def scaled(rows):
    """A table that is refused, for having too few rows left, counts as inconclusive."""
    try:
        return critica.scale(rows)
    except critica.InputError:
        return critica.Scaling()


def score_tables(seed, number):
    cases = enumerate(cache.cases(tables, seed, number))
    return [score(case, scaled(case["rows"]), f"{number}.{k}") for k, case in cases]


def score_ensembles(seed, number):
    (case,) = cache.cases(ensembles, seed, number)
    return [score(case, critica.run(case["ensemble"], reducer="pca", seed=seed, workers=1), number)]


def report(board, name, scores):
    real = [each for each in scores if each.has_transition]
    nulls = [each for each in scores if not each.has_transition]

    def check(group, what, test, limit, at_least=False):
        count = sum(map(test, group))
        case = f"{len(group)} {name} with {'a transition' if group is real else 'none'}: {what}"
        met = count >= limit * len(group) if at_least else count <= limit * len(group)
        target = f"{limit:.1%} or {'more' if at_least else 'less'}"
        board.check(case, target, f"{count / len(group):.1%} ({count})", met)

    check(
        real,
        "confirmed, and right",
        lambda s: s.verdict == "confirmed" and not s.is_wrong,
        0.8,
        True,
    )
    check(real, "over 4σ off, or of the wrong order", lambda s: s.is_wrong, 0.005)
    check(real, "called none", lambda s: s.verdict == "none", 0.005)
    check(real, "inconclusive", lambda s: s.verdict == "inconclusive", 0.04)
    for key in ("critical_point", "nu", "kappa", "rounding", "shift"):
        if pulls := [abs(each.pulls[key]) for each in real if key in each.pulls]:
            share = np.mean(np.less(pulls, 2))
            measured = f"{share:.1%} of {len(pulls)}; median {np.median(pulls):.2f}σ"
            least = 0.93 if key == "critical_point" else 0.9
            board.check(f"{name}: {key} within 2σ", f"{least:.0%}", measured, share >= least)
    error = np.nanmedian([each.error for each in real])
    if name == "tables":
        board.check("tables: median error of the point", "0.35%", f"{error:.2%}", error <= 0.0035)
    check(nulls, "confirmed", lambda s: s.verdict == "confirmed", 0)
    check(nulls, "candidates", lambda s: s.verdict == "candidate", 0.15)
    denials = sum(each.verdict == "none" for each in nulls)
    print(f"Median error {error:.2%}. Of those with none, {denials} say so.")
    for kind in sorted({each.kind for each in real}):
        own = [each for each in real if each.kind == kind]
        confirmed, wrong = sum(s.verdict == "confirmed" for s in own), sum(s.is_wrong for s in own)
        ordered = sum(each.order is not None for each in own)
        print(f"{kind}: {len(own)}, {confirmed} confirmed, {wrong} wrong, {ordered} with an order")
    for each in scores if option("list", "no") == "yes" else ():
        if each.is_wrong or each.verdict in (("none",) if each.has_transition else ("confirmed",)):
            print(
                each.case, each.verdict, each.order, {k: round(z, 1) for k, z in each.pulls.items()}
            )


if __name__ == "__main__":
    board = Scoreboard()
    jobs = {"tables": (tables, score_tables), "ensembles": (ensembles, score_ensembles)}
    for name in option("only", "tables,ensembles").split(","):
        module, scoring = jobs[name]
        with multiprocessing.get_context("spawn").Pool(maxtasksperchild=40) as pool:
            scores = pool.map(partial(scoring, SEED), range(module.SIMULATIONS), chunksize=1)
        report(board, name, [each for group in scores for each in group])
    board.finish()
