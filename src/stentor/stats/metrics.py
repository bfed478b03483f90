"""Detection metrics: EER, detection cost, and Cllr (Brümmer and du Preez 2006).

Every function takes `scores` (trials,) and `target` flags. The two classes always count equally.
"""

from dataclasses import dataclass

import numpy as np

from stentor.base.arrays import Flags, Floats, Ints
from stentor.base.errors import CorpusError

LN10 = float(np.log(10))
DCF_PRIOR = 0.01  # of a target trial, with equal costs, as in VoxCeleb's evaluations


@dataclass(frozen=True)
class Figures:
    """`eer` is a fraction. `cllr` alone needs the scores to be log10 likelihood ratios."""

    eer: float
    cllr: float
    min_cllr: float
    min_dcf: float
    targets: int
    nontargets: int


@dataclass(frozen=True, eq=False)
class Ranking:
    """The empirical ROC: each class's share at each distinct score, in rising order."""

    scores: Floats
    targets: Floats
    nontargets: Floats

    def error_rates(self) -> tuple[Floats, Floats]:
        """Return the miss and false-alarm rates as the threshold rises through the scores."""
        misses = np.concatenate([[0], self.targets.cumsum()])
        return misses.clip(0, 1), (1 - np.concatenate([[0], self.nontargets.cumsum()])).clip(0, 1)

    def corners(self) -> Ints:
        """The index of the first score of each pool that the PAV algorithm forms."""
        from scipy.optimize import isotonic_regression

        mass = self.targets + self.nontargets
        return isotonic_regression(self.targets / mass, weights=mass).blocks[:-1]

    def hull(self) -> Ranking:
        """The ROC convex hull: scores pooled by PAV into optimal log10 likelihood ratios."""
        starts = self.corners()
        targets, nontargets = (np.add.reduceat(x, starts) for x in (self.targets, self.nontargets))
        with np.errstate(divide="ignore"):
            return Ranking(np.log10(targets) - np.log10(nontargets), targets, nontargets)

    def eer(self) -> float:
        """Where the two error rates cross. Of a `hull`, this is the ROC convex hull's EER."""
        misses, false_alarms = self.error_rates()
        return float(np.interp(0, misses - false_alarms, misses))

    def min_dcf(self, prior: float = DCF_PRIOR) -> float:
        """The least expected cost, over that of deciding from the prior alone."""
        misses, false_alarms = self.error_rates()
        return float((prior * misses + (1 - prior) * false_alarms).min() / min(prior, 1 - prior))

    def cross_entropy(self, prior: float = 0.5) -> float:
        """The empirical cross-entropy in bits. At even odds, this is Cllr."""
        log_odds = self.scores * LN10 + np.log(prior / (1 - prior))
        is_target, is_other = self.targets > 0, self.nontargets > 0
        missed = self.targets[is_target] @ np.logaddexp(0, -log_odds[is_target])
        alarmed = self.nontargets[is_other] @ np.logaddexp(0, log_odds[is_other])
        return float((prior * missed + (1 - prior) * alarmed) / np.log(2))


def rank(scores: Floats, target: Flags) -> Ranking:
    """Raises `StentorError` unless there are trials of both classes."""
    if np.isnan(scores).any():
        raise CorpusError("a score is not a number")
    distinct, position = np.unique(scores, return_inverse=True)
    counts = np.bincount(2 * position + target, minlength=2 * len(distinct)).astype(float)
    return ranking_of(distinct, counts[1::2], counts[::2])


def ranking_of(distinct: Floats, targets: Floats, nontargets: Floats) -> Ranking:
    """As `rank`, given the sorted scores and how many trials of each class have each."""
    if not (targets.any() and nontargets.any()):
        missing = "different-speaker" if targets.any() else "same-speaker"
        raise CorpusError(f"there are no {missing} trials to measure")
    used = targets + nontargets > 0
    shares = targets[used] / targets.sum(), nontargets[used] / nontargets.sum()
    return Ranking(distinct[used], *shares)


def costs(log10_lrs: Floats, target: Flags) -> Floats:
    """Each trial's cost in bits. Cllr is the mean of the two classes' means."""
    return np.logaddexp(0, np.where(target, -LN10, LN10) * log10_lrs) / np.log(2)


def measure(scores: Floats, target: Flags, *, dcf_prior: float = DCF_PRIOR) -> Figures:
    """All the figures of one set of trials. Raises as `rank` does."""
    targets = int(np.count_nonzero(target))
    ranking = rank(scores, target)
    hull = ranking.hull()
    return Figures(
        hull.eer(),
        ranking.cross_entropy(),
        hull.cross_entropy(),
        hull.min_dcf(dcf_prior),
        targets,
        len(target) - targets,
    )
