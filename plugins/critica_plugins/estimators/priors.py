"""Every prior and threshold of the inference, each with its reason. docs/scaling.md has the model.

The control is scaled to run from 0 to 1, x is in widths of the rounded transition, and the warped
value rises by 3 over a curve. All were set on the proving ground's seeds 1 to 3.
"""

from math import log

# Normal priors: (mean, standard deviation). A name that starts with ln_ is that of a logarithm.
PRIORS = {
    # What is measured.
    "point": (0.5, 0.5),  # People centre their range on the transition, roughly.
    "ln_y": (0.0, 0.48),  # y = 1/ν. Known values run from 0.4 to 2.
    "kappa": (0.3, 1.5),  # From −1 for a squared order parameter to 3 for an extensive one.
    "background": (0.0, 1.0),  # Its gain for each e-fold of size is of the order of the value.
    # Corrections to scaling, which are always there: a slow one, ε, and a fast one, ε′.
    "ln_slow_delta": (log(0.5), 0.3),  # Wegner's Δ is near 1/2 in three dimensions...
    "ln_fast_delta": (log(1.6), 0.3),  # ...and analytic corrections have 1 to 2.
    "ln_slow": (log(0.4), 0.6),  # At a size of one site, a correction is of order one.
    "ln_fast": (log(0.2), 1.2),  # Only the smallest sizes may need it.
    "shift": (0.0, 1.0),  # Most of a correction moves the curve,
    "fast_shift": (0.0, 1.0),
    "stretch": (0.0, 1.7),  # stretches it,
    "gain": (0.0, 2.0),  # or changes its height.
    "slowest": (0.0, 0.2),  # A little of it may be slower than any power, as a logarithm is.
    # The scaling function is smooth, and these only choose the axes on which it looks so.
    "bend": (-0.3, 1.0),  # T, ln T and 1/T are equally good controls.
    "ln_knee": (-1.0, 2.5),  # Anything from a linear to a logarithmic scale may suit the values.
    "centre": (0.0, 0.8),  # The critical point lies within a width or two of the steep part.
    "ln_core": (0.0, 0.8),  # F has its features within about a width,
    "ln_left": (1.2, 0.8),  # and is a pure power some e-folds further out on each side.
    "ln_right": (1.2, 0.8),
    "skew": (0.0, 0.5),  # One side may have more features.
    "ln_length": (1.3, 0.7),  # There are few in all.
    "ln_amplitude": (0.5, 0.9),
    # Far from the critical point scaling fails. How soon is for the data to say.
    "ln_analytic": (log(0.1), 1.2),  # H
    "ln_regular": (log(0.08), 2.0),  # B
    "ln_below": (log(0.05), 2.0),  # D_L, on each side
    "ln_above": (log(0.05), 2.0),
    "onset": (-1.0, 1.5),  # D_L grows as t² or t⁴; this is the logit of the latter's share.
    "pivot": (0.0, 0.7),  # Where scaling holds best must not pass for a measurement of the point.
    "ln_own": (log(1e-3), 1.5),  # A size may have a small quirk everywhere, such as its parity.
    # Noise.
    "ln_scale": (0.0, 0.35),  # Stated errors are about right,
    "scale_growth": (0.0, 0.2),  # but less so at large sizes
    "ln_steep": (log(2e-3), 1.5),  # and on the steep part, where chains are slow.
    "ln_peaking": (0.2, 0.5),  # That variance goes as the slope, or as a higher power of it.
    "shared": (-4.0, 2.5),  # The logit of the variance that rows share, as after reweighting.
    "bias": (0.0, 1.0),  # A ratio of moments is off by about its variance.
    "ln_floor": (log(1e-3), 1.5),  # Rounding, and what the model leaves out.
}
# What only some hypotheses have.
SPECIAL = {
    "ln_xi": (-0.5, 1.0),  # Where sharpening stops, relative to the smallest size.
    "extensive": (0.0, 1.5),  # The power of size that remains beyond ξ.
    "drift": (0.0, 0.3),  # How far the curves move for each e-fold of size,
    "slowing": (0.0, 0.4),  # and the power with which that dies out. At 0 it never does.
    "creep": (0.0, 0.7),  # At first order the phases' weights bring in ln(volume).
    "ln_cutoff": (-0.7, 0.6),  # The L₀ of BKT's ln(L/L₀) is somewhat below one site.
    "ln_reach": (-1.0, 1.5),  # The distance from the BKT point at which ξ is the middle size.
    "ln_turn": (0.0, 0.7),  # The running coupling stops mattering when it is of order one.
    "line": (0.08, 0.08),  # In a critical phase κ follows it: by 1/16 for |m|, and 1/8 for m².
    "ln_rate": (-0.5, 1.0),  # A growing length changes by about an e-fold in a width,
    "ln_steepening": (0.7, 1.3),  # and faster at the ordered end.
    "odd_shift": (0.0, 0.05),  # A size that disagrees with the rest may be mislabelled,
    "ln_odd": (log(0.15), 1.2),  # have another shape,
    "ln_odd_noise": (log(0.01), 2.0),  # or jump about.
}
PRIORS |= SPECIAL

# Priors that replace those above.
UNSTATED_SCALE = (-0.3, 1.0)  # ln_scale, where errors are only judged from the scatter
# ln|κ| at a critical point, by the sign of κ: order parameters have −0.1 to −1, and what grows
# has 0.3 to 3. A κ that is not 0 is seldom close to it.
LN_KAPPA = {-1: (log(0.28), 0.8), 1: (log(1.2), 0.8)}
HEAT_KAPPA = (0.15, 0.3)  # κ above a background is α/ν, which is small.
HEAT_KNEE = (1.0, 1.5)  # What stands on a background seldom spans decades.
LIKELY_VOLUME = 300  # Sizes this large count sites as often as not,
LN_Y_PER_VOLUME = -0.7  # and then y is 1/(dν), which is 1 only at first order.
SLOW_SHIFT = (0.55, 0.12)  # slowing, where it is λν
COEXISTENCE = {  # at first order
    "ln_fast_delta": (0, 0.3),  # Each phase fluctuates as 1/volume,
    "ln_fast": (0, 1.2),
    "ln_slow": (0, 0.7),  # has a ξ that may be far above one site,
    "ln_analytic": (log(0.2), 1.2),  # and changes with the control in a way of its own.
}
# Until L ≫ ξ, ln y and κ/d are only this close to their values at first order.
FIRST_ORDER_SLACK = {"ln_y": 0.1, "kappa": 0.14}
# For one number a size: the values of Δ, and the corrections' sizes with their ln(odds).
CORRECTION_EXPONENTS = (0.4, 1.0, 2.0)
CORRECTION_SIZES = {0.001: -2.0, 0.03: -1.2, 0.15: -0.7, 0.5: -1.2}
WIDTH_CORRECTION = 2.5  # times those: a width also feels the background, and the far side.

# ln(prior odds), for curves with κ = 0 and for others. They follow how often each is met. A
# hypothesis that contains the power law must be rare, or three close sizes could prove nothing.
ODDS = {
    "power law": (0.0, 0.0),
    "slow shift": (-7.5, -7.5),
    "first order": (-2.5, -2.5),
    "bkt": (-3.0, -1.0),  # With κ = 0 it also imitates any order parameter.
    "smooth": (0.0, 0.0),
    "rounded": (-3.0, -2.0),
    "growing length": (-1.0, -1.0),
    "drifting": (-5.0, -5.0),
}
NEAR_BKT_ODDS = -6.5  # BKT curves that cross, and collapse against t ln²(L/L₀), are rare.
BACKGROUND_ODDS = -2.5  # Few tables are of a specific heat.
ENDLESS_DRIFT_ODDS = -2.5  # for pseudo-critical points alone
WILD_ROW_ODDS, WILD_NEIGHBOUR_ODDS = -4.5, -1.5  # One row in a hundred; but they come in runs.
ODD_SIZE_ODDS = (-3.0, -1.5)  # any size; the smallest, which is often too small to scale

# Limits on what the model is asked to explain.
MOST_WILD = 0.12  # of the rows
LEAST_ERROR = 0.5  # Of the usual one. A plateau's tiny errors say nothing about the transition.
RESOLUTION = 3e-4  # Of a curve's height. No scaling form holds to more digits.
LARGEST_NU = 4.3  # Beyond this, no sizes within reach tell a power from a smooth change.
# No continuous transition in up to four dimensions has ν < 1/2, so the prior is cut to this share.
SMALLEST_NU, BELOW_SMALLEST_NU = 0.48, 0.02
LEAST_DIVERGENCE = 0.1  # The κ, or the gain for each e-fold of size, of a height that must diverge.

# Thresholds on ln(odds) for a transition in the range. Of tables with none, they confirm under
# 0.5% and call under 15% candidates; of tables with one, they deny under 0.5%.
CONFIRMED, CANDIDATE, DENIED = 2.5, -0.5, -5.0
VAGUEST_POINT = 0.2  # Of the range. A larger error is the prior's, and nothing has been found.
FEWEST_SIZES = 3  # Any two curves can be made to collapse.
EFFECTIVE = 0.3  # An exponent is withheld if a form without it is this probable.
TEMPERING = 1.3  # ln(evidence) is divided by this for the error, since the priors are rough.
