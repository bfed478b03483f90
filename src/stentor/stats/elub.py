"""Empirical lower and upper bounds of likelihood ratios (ELUB; Vergeer and others 2016)."""

import math

import numpy as np

from stentor.base.arrays import Flags, Floats

STEP = 0.01  # in log10


def elub(log10_lrs: Floats, target: Flags) -> tuple[float, float]:
    """Return the lowest and the highest log10 ratio that these trials can vouch for.

    Between the two, a decision at any prior costs no more with the system than without it, even
    after one misleading trial more of each class. The trials must be independent.
    """
    same, different = np.sort(log10_lrs[target]), np.sort(log10_lrs[~target])
    least = max(float(log10_lrs.min()), -math.log10(len(same) + 1))
    most = min(float(log10_lrs.max()), math.log10(len(different) + 1))
    bounds = []
    for extreme in (min(least, 0), max(most, 0)):
        thresholds = np.sign(extreme) * np.arange(int(abs(extreme) / STEP) + 1) * STEP
        missed = np.searchsorted(same, thresholds, "right") + 1
        accepted = len(different) - np.searchsorted(different, thresholds, "right") + 1
        cost = missed / (len(same) + 1) + 10**thresholds * accepted / (len(different) + 1)
        useful = np.logical_and.accumulate(cost <= np.minimum(10**thresholds, 1))
        bounds.append(float(thresholds[useful][-1]) if useful.any() else 0.0)
    return bounds[0], bounds[1]
