"""Every prior and threshold of the inference, each with its reason.

The control is scaled to run from 0 to 1, and the warped value so that a middle curve rises by 3.
"""

from math import log

# Normal priors: (mean, standard deviation). A name that starts with ln_ is that of a logarithm.
PRIORS = {
    # The scaling variable.
    "point": (0.5, 0.5),  # People centre their range on the transition, roughly.
    "ln_y": (0.0, 0.55),  # y = 1/ν. Known values run from 1/3 to 3.
    "ln_core": (0.0, 0.8),
    "centre": (0.0, 1.0),  # The critical point lies within a width or two of the steep part.
    "ln_left": (1.2, 0.8),
    "ln_right": (1.2, 0.8),
    "skew": (0.0, 0.5),  # One side of the scaling function may have more features.
    "bend": (0.0, 1.0),  # T, ln T and 1/T are equally good controls.
    # The amplitude.
    "kappa": (0.3, 1.5),  # From −1 for a squared order parameter to 3 for an extensive one.
    "background": (0.0, 1.0),  # Its gain for each e-fold of size is of the order of the value.
    "ln_knee": (-1.0, 2.5),  # Anything from a linear to a logarithmic scale may suit the values.
    # The scaling function.
    "ln_length": (1.0, 0.7),  # It has few features.
    "ln_amplitude": (0.0, 1.0),
    # Corrections to scaling, which are always there. They fall as L^(−Δ/ν).
    "ln_slow_delta": (log(0.5), 0.3),
    "ln_fast_delta": (log(1.6), 0.3),
    "ln_slow": (log(0.4), 0.6),
    "ln_fast": (log(0.2), 1.2),
    "shift": (0.0, 1.0),
    "fast_shift": (0.0, 1.0),
    "stretch": (0.0, 2.0),
    "slowest": (0.0, 0.2),
    "gain": (0.0, 2.0),
    # Far from the critical point scaling fails, by a different amount on each side.
    "ln_analytic": (log(0.2), 1.2),
    "ln_regular": (log(0.2), 2.0),
    "ln_below": (log(0.1), 2.0),
    "ln_above": (log(0.1), 2.0),
    "onset": (-1.0, 1.5),
    "pivot": (0.0, 0.7),
    "ln_steep": (log(2e-3), 1.5),
    "ln_own": (log(1e-3), 1.5),  # A size may have a small quirk, such as its parity.
    # Noise.
    "ln_scale": (0.0, 0.35),  # Stated errors are about right...
    "scale_growth": (0.0, 0.2),  # ...but less so at large sizes, where chains are slow.
    "shared": (-4.0, 2.5),  # The logit of the variance that rows share, as after reweighting.
    "bias": (0.0, 1.0),
    "ln_floor": (log(1e-3), 1.5),  # Rounding, and what the model leaves out.
}
# What only some hypotheses have.
SPECIAL = {
    "ln_xi": (-0.5, 1.0),  # Where sharpening stops, relative to the smallest size.
    "extensive": (0.0, 1.5),  # The power of size that remains beyond ξ.
    "drift": (0.0, 0.3),  # How far the curves move for each e-fold of size...
    "slowing": (0.0, 0.4),  # ...and the power with which that dies out. At 0 it never does.
    "ln_cutoff": (-0.7, 0.6),
    "ln_reach": (-1.0, 1.5),
    "ln_turn": (0.0, 0.7),
    "ln_rate": (-0.5, 1.0),
    "ln_steepening": (0.7, 1.3),  # How much faster ln ξ grows at one end than at the other.
    "line": (0.08, 0.08),
    "creep": (0.0, 0.7),
    "ln_odd_noise": (log(0.01), 2.0),
    "ln_odd": (log(0.3), 1.0),  # A size that disagrees with the rest does so visibly.
}
PRIORS |= SPECIAL
UNSTATED_SCALE = (-0.3, 1.0)  # ln_scale where errors are only judged from the scatter
FIRST_ORDER_SLACK = 0.08
COEXISTENCE = {"ln_fast_delta": (0, 0.3), "ln_fast": (0, 1.2)}
SLOW_SHIFT = (0.55, 0.12)  # slowing, which is then λν, where the curves drift to a limit
HEAT_KAPPA = (0.15, 0.3)
LEAST_ERROR = 0.25
RESOLUTION = 1e-4

# Logarithms of prior odds.
ODDS = {
    "power law": (0.0, 0.0),
    "slow shift": (-6.0, -6.0),
    "first order": (-2.5, -2.5),
    "bkt": (-3.0, -1.0),
    "smooth": (0.0, 0.0),
    "rounded": (-3.0, -2.0),
    "growing length": (-1.0, -1.0),
    "drifting": (-5.0, -5.0),
}
BACKGROUND_ODDS = -2.5
VOLUME_AS_SIZE_ODDS = -2.0
WILD_ROW_ODDS = -4.5  # About one row in a hundred.
WILD_NEIGHBOUR_ODDS = -1.5
ODD_SIZE_ODDS = (-3.0, -1.5)  # The smallest size is often too small to scale.

# Thresholds on ln(odds) for a transition in the range, set on the proving ground's first seed.
CONFIRMED = 2.5
CANDIDATE = -0.5
DENIED = -5.0
FEWEST_SIZES = 3  # Any two curves can be made to collapse.
LARGEST_NU = 4.3
TEMPERING = 1.3
EFFECTIVE = 0.3
CORRECTION_EXPONENTS = (0.4, 1.0, 2.0)
CORRECTION_SIZES = {0.03: -1.2, 0.15: -0.7, 0.5: -1.2}
LOGARITHMIC_DRIFT_ODDS = -2.5
LEAST_DIVERGENCE = 0.1
MOST_WILD = 0.12
