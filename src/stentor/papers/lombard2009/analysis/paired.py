"""Significance of a change, where each speaker gives one number."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stentor.base.arrays import Floats


@dataclass(frozen=True)
class MeanChange:
    """The mean, its 95% interval, and the two-sided p of no change. Undefined ones are NaN."""

    mean: float
    low: float = math.nan
    high: float = math.nan
    p: float = math.nan


def t_test(changes: Floats) -> MeanChange:
    """Student's one-sample test, which is the paired test on differences."""
    from scipy.special import stdtr, stdtrit

    mean = float(changes.mean()) if len(changes) else math.nan
    if len(changes) < 2 or not np.ptp(changes):
        return MeanChange(mean)
    freedom = len(changes) - 1
    error = float(changes.std(ddof=1) / np.sqrt(len(changes)))
    reach = float(stdtrit(freedom, 0.975)) * error
    return MeanChange(
        mean, mean - reach, mean + reach, float(2 * stdtr(freedom, -abs(mean) / error))
    )


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjust a family of tests for their number (Holm 1979). NaN is no test, and stays NaN."""
    adjusted = np.array(p_values, float)
    order = np.argsort(adjusted)[: np.isfinite(adjusted).sum()]
    adjusted[order] = np.maximum.accumulate(adjusted[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1).tolist()
