"""Confidence intervals of the figures, from a bootstrap over speakers.

Trials that share a speaker are not independent, so each resample draws speakers, with
replacement, and keeps every trial between those drawn. If speakers i and j are drawn n_i and
n_j times, a trial between them counts n_i n_j times, and a trial within i counts n_i times.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.special import ndtr, ndtri, stdtrit

from stentor.base.arrays import Flags, Floats, Ints
from stentor.base.errors import OptionError
from stentor.stats.metrics import DCF_PRIOR, costs, rank, ranking_of

RESAMPLES = 1_000
CONFIDENCE = 0.95
MIN_SPEAKERS = 5  # with same-speaker trials; resamples of fewer say little about anyone else
MAX_BINS = 200
RESAMPLES_AT_ONCE = 50

Interval = tuple[float, float]


@dataclass(frozen=True)
class Intervals:
    """The low and high ends of the interval of each of the `Figures`."""

    eer: Interval
    cllr: Interval
    min_cllr: Interval
    min_dcf: Interval


def bootstrap(
    scores: Floats,
    target: Flags,
    known: Ints,
    questioned: Ints,
    *,
    resamples: int = RESAMPLES,
    confidence: float = CONFIDENCE,
    dcf_prior: float = DCF_PRIOR,
    seed: int = 0,
) -> Intervals | None:
    """Intervals for `measure(scores, target)`, or None if there are too few speakers.

    `known` and `questioned` (trials,) label each side's speaker, with numbers or with names.
    Raises `StentorError` unless there are trials of both classes.
    """
    if resamples < 1 or not 0 < confidence < 1:
        raise OptionError("a bootstrap needs some resamples, and a confidence between 0 and 1")
    edges = _edges(scores, target)
    speakers, sides = np.unique(np.concatenate([known, questioned]), return_inverse=True)
    first, second = np.sort(sides.reshape(2, -1), axis=0)
    if (matched := len(np.unique(first[target]))) < MIN_SPEAKERS:
        return None
    # A further speaker, who is always drawn once, stands in for the second side within a speaker.
    second = np.where(first == second, len(speakers), second)
    cells = 2 * (np.searchsorted(edges, scores, side="right") - 1) + target
    shape = 2 * len(edges), len(speakers) + 1
    count = _totals(cells, first, second, np.ones(len(scores), np.float32), shape)
    loss = costs(scores, target)
    finite = np.isfinite(loss)
    cost = _totals(target * 1, first, second, np.where(finite, loss, 0), (2, shape[1]))

    def measured(draws: Floats) -> Iterator[tuple[float, ...]]:
        for counts, losses in zip(count(draws).T.astype(float), cost(draws).T, strict=True):
            nontargets, targets = counts[::2], counts[1::2]
            if nontargets.any() and targets.any():
                hull = ranking_of(edges, targets, nontargets).hull()
                cllr = (losses[0] / nontargets.sum() + losses[1] / targets.sum()) / 2
                yield hull.eer(), cllr, hull.cross_entropy(), hull.min_dcf(dcf_prior)

    [whole] = measured(np.ones((shape[1], 1), np.float32))
    figures = [row for draws in _draws(len(speakers), resamples, seed) for row in measured(draws)]
    if not figures:
        return None
    reach = reach_of(matched, confidence)
    eer, cllr, min_cllr, min_dcf = (
        _interval(values, figure, reach)
        for values, figure in zip(np.transpose(figures), whole, strict=True)
    )
    return Intervals(eer, cllr if finite.all() else (np.inf, np.inf), min_cllr, min_dcf)


def reach_of(speakers: int, confidence: float = CONFIDENCE) -> float:
    """How many normal deviates an interval spans to each side.

    Resamples of n speakers vary less than new samples would; Student's t makes up for it.
    """
    return float(stdtrit(speakers - 1, (1 + confidence) / 2) * np.sqrt(speakers / (speakers - 1)))


def implied_speakers(known: Ints, questioned: Ints, target: Flags) -> Ints:
    """Number the speakers of items 0, 1, ...: those that same-speaker trials join are one."""
    items = int(max(known.max(), questioned.max())) + 1
    links = np.ones(np.count_nonzero(target)), (known[target], questioned[target])
    return connected_components(csr_array(links, shape=(items, items)), directed=False)[1]


def _interval(resampled: Floats, figure: float, reach: float) -> Interval:
    """Bias-corrected percentiles, `reach` normal deviates to each side (the BC bootstrap).

    A minimum over thresholds is biased low, and more so in a resample.
    """
    below = np.where(np.isclose(resampled, figure), 0.5, resampled < figure).mean()
    bias = np.clip(ndtri(below), -reach / 2, reach / 2)
    low, high = np.quantile(resampled, ndtr(2 * bias + np.array([-reach, reach])))
    return float(min(low, figure)), float(max(high, figure))


def _edges(scores: Floats, target: Flags) -> Floats:
    """The lower ends of bins of scores, which spare each resample a pass over all scores.

    A best threshold always lies just under a same-speaker score, so those are all the edges
    needed. Past `MAX_BINS` they are thinned, keeping the corners of the whole set's convex hull.
    """
    ranking = rank(scores, target)
    edges = ranking.scores[ranking.targets > 0]
    if len(edges) > MAX_BINS:
        spread = np.sort(scores[target])[:: -(-np.count_nonzero(target) // MAX_BINS)]
        edges = np.concatenate([spread, ranking.scores[ranking.corners()]])
    return np.union1d(edges, [-np.inf])


def _draws(speakers: int, resamples: int, seed: int) -> Iterator[Floats]:
    """How often each speaker is drawn, shape (speakers + 1, some resamples). The last row is 1."""
    generator = np.random.default_rng(seed)
    for start in range(0, resamples, RESAMPLES_AT_ONCE):
        draws = np.ones((min(RESAMPLES_AT_ONCE, resamples - start), speakers + 1), np.float32)
        for row in draws:
            row[:-1] = np.bincount(generator.integers(speakers, size=speakers), minlength=speakers)
        yield np.ascontiguousarray(draws.T)


def _totals(
    cells: Ints, first: Ints, second: Ints, values: Floats, shape: tuple[int, int]
) -> Callable[[Floats], Floats]:
    """Prepare to sum ``values * draws[first] * draws[second]`` within each cell.

    `shape` is (cells, speakers). The function maps (speakers, resamples) to (cells, resamples).
    """
    keys, rows = np.unique(cells * shape[1] + first, return_inverse=True)
    cell_of_row, speaker_of_row = np.divmod(keys, shape[1])
    pairs = csr_array((values, (rows, second)), shape=(len(keys), shape[1]))
    members = np.ones(len(keys), values.dtype), (cell_of_row, np.arange(len(keys)))
    by_cell = csr_array(members, shape=(shape[0], len(keys)))

    def total(draws: Floats) -> Floats:
        weighted = pairs @ draws
        weighted *= draws[speaker_of_row]
        return by_cell @ weighted

    return total
