"""A fit in the user's units: its collapse, for the figures, and its χ²."""

import numpy as np
from scipy import stats

from critica import Floats
from critica.results.scaling import FitQuality, ScalingEvidence, Trace
from critica_plugins.estimators.features import (
    JACOBIAN,
    NOISE,
    OWN,
    REGULAR,
    SHARED,
    VALUE,
    WHITE,
    unwarped,
)
from critica_plugins.estimators.fitting import Fit
from critica_plugins.estimators.posterior import Posterior
from critica_plugins.estimators.rows import Table


def quality(posterior: Posterior, fit: Fit) -> FitQuality:
    """χ² is that of the sound rows, with the errors as they were given."""
    pulls = _residuals(fit)[fit.wild == 0]
    freedom = max(float(fit.freedom()[fit.wild == 0].sum()), 1)
    return FitQuality(
        chi_squared=pulls @ pulls,
        degrees_of_freedom=freedom,
        p_value=stats.chi2.sf(pulls @ pulls, freedom),
        fits=len(posterior.fits),
        smallest_size=posterior.table.sizes[0],
        window=posterior.table.ends,
    )


def collapse(table: Table, fit: Fit) -> ScalingEvidence:
    """The first quantity's rows with the fitted corrections taken off, and the scaling function."""
    p, rows, parts = fit.parameters[0], table.rows, fit.parts()
    corrections = parts[SHARED + 1 : OWN].sum(axis=0) + parts[REGULAR]
    middle, step = rows.anchor[0, 0], 1e-6
    per_unit = (table.control(p["point"] + step) - table.control(p["point"])) / step
    x, y = unwarped(p, rows, fit.features, fit.features[VALUE] - corrections)
    function = unwarped(p, rows, fit.features, parts[SHARED])[1]
    x *= per_unit * np.exp(np.exp(p["ln_y"]) * middle)
    unit = table.units[0] * np.exp(-p["kappa"] * middle)
    size = np.repeat(np.exp(rows.ln_size), np.diff(rows.start))
    error = rows.error * table.units[0] * size ** -p["kappa"]
    columns = zip(
        *map(table.by_curve, (x, y * unit, error, _residuals(fit), fit.wild == 0)), strict=True
    )
    traces = [
        Trace(size=each, x=x[sound], y=y[sound], error=error[sound], residual=pull[sound])
        for each, (x, y, error, pull, sound) in zip(table.sizes, columns, strict=False)
    ]
    order = np.argsort(x[: rows.start[len(table.sizes)]])
    return ScalingEvidence(
        collapsed=traces, scaling_function=Trace(x=x[order], y=function[order] * unit)
    )


def _residuals(fit: Fit) -> Floats:
    """In errors as given or, if there were none, as fitted."""
    parts, f = fit.parts(), fit.features
    noise = fit.rows.error * np.exp(f[JACOBIAN]) if fit.rows.stated else f[NOISE]
    return np.asarray((parts[NOISE] + parts[WHITE]) / np.hypot(noise, f[WHITE]))
