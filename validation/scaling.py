"""`scale` on published tables, on synthetic tables with known answers, and on no transition."""

import sys
from pathlib import Path

import numpy as np
from scoreboard import Scoreboard, data_directory

import critica

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.synthetic_curves import FEATURELESS, featureless, replica

ISING_2D = {"critical_point": 0.44068679, "nu": 1, "rounding": 1, "shift": 1}
ISING_3D = {"critical_point": 4.511523, "nu": 0.62997, "rounding": 1.5874, "shift": 1.5874}
CODE, HEISENBERG = {"critical_point": 0.189}, {"critical_point": 1.443, "nu": 0.711}
# Each table's known values, and the largest relative errors of the critical point and ν.
TABLES = {
    "ising2d_binder.csv": (ISING_2D, (2e-4, 0.03)),
    "ising2d_chi.csv": (ISING_2D | {"kappa": 7 / 4}, None),
    "ising2d_mag.csv": (ISING_2D | {"kappa": -1 / 8}, None),
    "ising2d_heat.csv": (ISING_2D, None),
    "ising2d_noerr_binder.csv": (ISING_2D | {"critical_point": 2.269185}, None),
    "ising3d_binder.csv": (ISING_3D, (2e-4, 0.05)),
    "ising3d_mag.csv": (ISING_3D | {"kappa": -0.518}, None),
    "ising3d_shift.csv": (ISING_3D, None),
    "perc2d_site.csv": ({"critical_point": 0.592746, "nu": 4 / 3, "kappa": -5 / 48}, (1e-3, 0.03)),
    "perc2d_bond_span.csv": ({"critical_point": 0.5, "nu": 4 / 3}, None),
    "potts3_binder.csv": ({"critical_point": 0.994973, "nu": 5 / 6}, None),
    "as-published/xy_model_stiffnesses_wolff.csv": ({"critical_point": 0.893}, None),
    "code_threshold_small.csv": (CODE, None),
    "code_threshold_mid.csv": (CODE, None),
    "code_threshold_large.csv": (CODE, None),
    "annealer_binder.csv": ({"critical_point": 0.156, "nu": 1}, None),
    "heisenberg_binder.csv": (HEISENBERG, None),
    "heisenberg_chi.csv": (HEISENBERG | {"kappa": 1.962}, None),
    "dipolar_order.csv": ({"critical_point": 0.5198}, None),
    "ising2d_rough_chi.csv": (ISING_2D | {"critical_point": 2.269185, "kappa": 7 / 4}, None),
    "ising2d_rough_mag.csv": (ISING_2D | {"critical_point": 2.269185, "kappa": -1 / 8}, None),
    "glass_binder.csv": ({"critical_point": 0.748}, None),
    "mipt_information.csv": ({"critical_point": 0.17}, None),
}
NOT_TO_CONFIRM = ("heisenberg_never_orders.csv", "scratched_stiffness.csv")
NO_POWER_LAW = {"ising2d_heat.csv": "kappa", "as-published/xy_model_stiffnesses_wolff.csv": "nu"}


def estimates(result):
    found = result.transitions[:1]
    return {
        k: v for t in found for k, v in {"critical_point": t.critical_point, **t.exponents}.items()
    }


def check_tables(board, folder):
    for name, (truth, tightness) in TABLES.items():
        result = critica.scale(folder / name)
        found = estimates(result)
        pulls = {key: (e.value - truth[key]) / e.error for key, e in found.items() if key in truth}
        measured = ", ".join(f"{key} {found[key]} ({pull:+.1f})" for key, pull in pulls.items())
        met = bool(pulls) and max(map(abs, pulls.values())) < 3
        board.check(name, "the truth within three error bars", measured, met)
        if tightness:
            point, nu = found["critical_point"], found["nu"]
            errors = (
                point.error / point.value,
                max(nu.error, abs(nu.value - truth["nu"])) / nu.value,
            )
            target = "errors at most {:.2%} and {:.0%}".format(*tightness)
            met = np.all(np.less_equal(errors, tightness))
            board.check(name, target, "{:.3%} and {:.1%}".format(*errors), met)
        if name in NO_POWER_LAW:
            met = result.warnings and NO_POWER_LAW[name] not in found
            board.check(name, "a warning and no power law", " ".join(result.warnings), met)
    for name in NOT_TO_CONFIRM:
        result = critica.scale(folder / name)
        met = all(each.status != "confirmed" for each in result.transitions)
        board.check(name, "not confirmed", result.describe().splitlines()[0], met)
    result = critica.scale(folder / "mipt_zx_percolation.csv")
    finite = all(0 < each.error < np.inf for each in estimates(result).values())
    board.check("errors of zero", "finite errors", result.describe().splitlines()[0], finite)


def check_replicas(board, first_seed):
    """An answer that is withheld counts as a miss."""
    rows = {"critical_point": [], "nu": [], "kappa": []}
    for seed in range(first_seed, first_seed + 200):
        curves, truth, _ = replica(seed, corrected=seed % 2)
        found = estimates(critica.scale(curves))
        for key in (key for key in rows if truth[key]):
            each, unit = found.get(key), 1 if key == "kappa" else truth[key]
            row = ((each.value - truth[key]) / unit, each.error / unit) if each else (np.inf, 0)
            rows[key].append(row)
    for key, pairs in rows.items():
        deviation, error = np.array(pairs).T
        given, case = np.isfinite(deviation), f"{len(pairs)} replicas, {key}"
        covered = np.mean(np.abs(deviation) < 2 * error)
        measured = f"{covered:.1%}, with {np.sum(~given)} withheld"
        board.check(case, "90% within two error bars", measured, covered >= 0.9)
        ratio = np.median(error[given]) / np.sqrt(np.mean(deviation[given] ** 2))
        pull = np.sqrt(np.mean((deviation[given] / error[given]) ** 2))
        measured = f"{ratio:.2f} times; the RMS of deviation/error is {pull:.2f}"
        board.check(case, "median error at most twice the RMS deviation", measured, ratio <= 2)
        board.check(case, "no NaN", f"{np.isnan(error).sum()}", not np.isnan(error).any())


def check_featureless(board):
    for name in FEATURELESS:
        found = [
            t for seed in range(12) for t in critica.scale(featureless(name, seed)).transitions
        ]
        board.check(name, "no transition in 12 tables", f"{len(found)} found", not found)


if __name__ == "__main__":
    board = Scoreboard()
    if data := data_directory():
        check_tables(board, data / "tables")
    # The priors were set on seeds below 200.
    check_replicas(board, first_seed=1000)
    check_featureless(board)
    board.finish()
