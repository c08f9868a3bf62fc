"""Tables of random design, with the flaws of real work."""

import numpy as np

from ground.systems import WITH_A_TRANSITION, WITH_NONE

SIMULATIONS, TABLES_EACH = 360, 2
_BLOCKS, _SECONDS = 20, 1.0


def _length(sites, size, square, wave):
    return np.sqrt((square / wave - 1).clip(0)) / (2 * size * np.sin(np.pi / size))


def observables(series, size, dimensions):
    """By name: the series to average, and the function of their means."""
    sites = size**dimensions
    m, e, wave = (series.get(name, np.nan) for name in ("m", "e", "wave"))
    found = {name: ([values], lambda mean: mean) for name, values in series.items()}
    return found | {
        "binder": ([m**2, m**4], lambda m2, m4: 1 - m4 / (3 * m2**2)),
        "ratio": ([m**2, m**4], lambda m2, m4: m2**2 / m4),
        "order": ([m], lambda m: m),
        "square": ([m**2], lambda m2: m2),
        "extensive": ([m], lambda m: sites * m),
        "second": ([m**2], lambda m2: sites * m2),
        "variance": ([m, m**2], lambda m, m2: sites * (m2 - m**2)),
        "heat": ([e, e**2], lambda e, e2: sites * (e2 - e**2)),
        "length": ([m**2, wave], lambda *means: _length(sites, size, *means)),
        "exact square": ([series.get("square")], lambda mean: mean),
        "exact length": ([series.get("square"), wave], lambda *means: _length(sites, size, *means)),
    }


def true_kappa(system, observable):
    if system.nu is None:
        return None
    d, order = system.dimensions, system.order or 0
    return {
        "order": -order,
        "square": -2 * order,
        "exact square": -2 * order,
        "extensive": d - order,
        **dict.fromkeys(("second", "variance", "cluster"), d - 2 * order),
        "heat": 2 / system.nu - d,
        "fidelity": 2,
        "stiffness": 2 - d,
    }.get(observable, 0)


def design(system, rng):
    """The control values at each size, and the flaws of this choice."""
    flaws = []
    if rng.random() < 0.15:
        first = rng.integers(len(system.ladder) // 2 - 1, len(system.ladder) - 1)
        step = max(1, round(system.ladder[first] * rng.uniform(0.12, 0.25)))
        sizes = system.ladder[first] + step * np.arange(3)
        flaws.append("close sizes")
    else:
        count = min(rng.choice([3, 4, 4, 5, 5, 6]), len(system.ladder))
        sizes = np.sort(rng.choice(system.ladder, count, replace=False))
    points = rng.choice([8, 12, 16, 21, 26, 31, 41, 61])
    even = np.linspace(0, 1, points) if rng.random() < 0.85 else np.sort(rng.random(points))
    low, high = system.domain
    if system.point is None:
        ends = np.array([low, high]) + (high - low) * rng.uniform([0, -0.25], [0.15, 0])
        return {int(size): ends[0] + np.ptp(ends) * even for size in sizes}, flaws

    def width(size):
        return system.width * size ** -(1 / system.nu if system.nu else 0.4)

    middle = np.exp(np.log(sizes).mean())
    reach = np.exp(rng.uniform(np.log(1.5), np.log(7))) * rng.uniform(0.6, 1.4, 2) * [-1, 1]
    if rng.random() < 0.08:
        reach[rng.integers(2)] *= 0.3 / np.abs(reach).max()
        flaws.append("edge")
    narrowing = rng.random() < 0.25
    grids = {}
    for size in sizes:
        ends = (system.point + reach * width(size if narrowing else middle)).clip(low, high)
        grids[int(size)] = ends[0] + np.ptp(ends) * even
    if np.ptp(ends) / points > 1.5 * width(sizes[-1]):
        flaws.append("coarse")
    return grids, flaws


def measure(series, statistic, naive):
    """The value and its jackknife error. A ``naive`` error ignores autocorrelation."""
    if series[0].shape[1] == 1:
        return statistic(*(each[:, 0] for each in series)), np.full(len(series[0]), np.nan)
    count = series[0].shape[1] // _BLOCKS * _BLOCKS
    shape = (len(series[0]), _BLOCKS, -1)
    blocks = [
        each[:, :count].reshape(shape, order="F" if naive else "C").mean(axis=2) for each in series
    ]
    rest = statistic(*((b.sum(axis=1, keepdims=True) - b) / (_BLOCKS - 1) for b in blocks))
    return statistic(*(b.mean(axis=1) for b in blocks)), rest.std(axis=1) * np.sqrt(_BLOCKS - 1)


def spoil(rows, rng):
    """Add the flaws of a real table to the columns size, control, value and error."""
    flaws, chance = [], rng.random()
    if chance < 0.3:
        for row in rng.choice(len(rows), rng.choice([1, 1, 2])):
            own = rows[rows[:, 0] == rows[row, 0], 2]
            slips = own[rng.integers(len(own))], rows[row, 2] * rng.choice([0.1, 0.5, 2, 10])
            rows[row, 2] = rng.choice([*slips, rows[row, 2] + np.ptp(own) * rng.normal(0, 0.3)])
        flaws.append("wild rows")
    elif chance < 0.45:
        rows[rng.choice(np.flatnonzero(rows[:, 0] >= np.median(rows[:, 0])), 4), 2:] = 0
        flaws.append("placeholders")
    if rng.random() < 0.3:
        rows[:, 3] = np.nan
        flaws.append("no errors")
    return flaws


def simulate(seed, number):
    """Some tables from one simulation. Two in three have a transition."""
    rng = np.random.default_rng([seed, number])
    systems = WITH_A_TRANSITION if number % 3 else WITH_NONE
    name = list(systems)[(number - number // 3 if number % 3 else number // 3) % len(systems)]
    system = systems[name]
    grids, flaws = design(system, rng)
    work = sum(len(grid) * size**system.dimensions for size, grid in grids.items())
    affordable = _SECONDS * 1e9 / (work * system.cost + 1)
    samples = int(np.clip(affordable, 300, 6000) * np.exp(rng.uniform(-0.5, 1)))
    runs = {size: system.simulate(size, grid, samples, rng) for size, grid in grids.items()}
    cases = []
    for observable in rng.choice(system.observables, TABLES_EACH, len(system.observables) < 2):
        naive, parts = rng.random() < 0.2, []
        for size, grid in grids.items():
            with np.errstate(all="ignore"):
                formula = observables(runs[size], size, system.dimensions)[observable]
                value, error = measure(*formula, naive)
            unit = (
                grid ** -{"heat": 2.0, "variance": 1.0}.get(observable, 0) if system.thermal else 1
            )
            parts.append(np.column_stack([0 * grid + size, grid, value * unit, error * unit]))
        rows, point = np.concatenate(parts), system.point
        if system.thermal and rng.random() < 0.25:
            rows[:, 1], point = 1 / rows[:, 1], point and 1 / point
        truth = {"critical_point": point, "nu": system.nu, "kappa": true_kappa(system, observable)}
        cases.append(
            {
                "name": f"{name}: {observable}",
                "kind": system.kind,
                "flaws": flaws + spoil(rows, rng),
                "truth": truth if point else None,
                "rows": rows,
            }
        )
    return cases
