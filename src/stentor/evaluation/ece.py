"""Empirical cross-entropy plots: what the ratios are worth at each prior."""

import numpy as np
from matplotlib.axes import Axes

from stentor.base.arrays import sigmoid
from stentor.base.page import COLOURS
from stentor.stats.metrics import LN10, Ranking, rank

LOG10_PRIOR_ODDS = np.linspace(-3, 3, 121)
MAX_SCORES = 5_000  # more are rounded to two decimals, which the eye cannot see


def draw_ece(axes: Axes, ranking: Ranking) -> None:
    """Draw the cost of log10 likelihood ratios, of their best calibration, and of always saying 1.

    At prior odds of 1, the first two curves pass through Cllr and its minimum.
    """
    neutral = rank(np.zeros(2), np.array([True, False]))
    priors = sigmoid(LN10 * LOG10_PRIOR_ODDS)
    for curve, colour, style, label in (
        (_rounded(ranking), COLOURS[1], "-", "As given"),
        (ranking.hull(), COLOURS[0], "--", "Best calibration"),
        (neutral, "#555555", ":", "No evidence"),
    ):
        bits = [curve.cross_entropy(prior) for prior in priors]
        axes.plot(LOG10_PRIOR_ODDS, bits, style, color=colour, linewidth=1.3, label=label)
    axes.axvline(0, color="#888888", linewidth=0.7)
    axes.set(xlim=LOG10_PRIOR_ODDS[[0, -1]], ylim=(0, None))
    axes.set(xlabel="log₁₀ prior odds", ylabel="Cross-entropy (bits)")
    axes.grid(True)
    axes.legend(fontsize=8, loc="lower left", bbox_to_anchor=(0, 1), borderaxespad=0, ncols=2)


def _rounded(ranking: Ranking) -> Ranking:
    if len(ranking.scores) <= MAX_SCORES:
        return ranking
    scores, starts = np.unique(ranking.scores.round(2), return_index=True)
    shares = (np.add.reduceat(share, starts) for share in (ranking.targets, ranking.nontargets))
    return Ranking(scores, *shares)
