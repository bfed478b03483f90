"""Telling whether a recording came over a link that a sound check describes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Self

import numpy as np

from stentor.backend.link_map import Pair, ends_of, folds_of, ridge_inverse
from stentor.backend.voiceprint import Condition, Voiceprint
from stentor.base.arrays import TINY, Floats
from stentor.effort.estimate import LOUD_LEVEL

RIDGE = 1.0
LEAST_SHARE, CLEAN_SPREADS = 0.5, 3.0
LEAST_DEPTH_DB = 0.2  # keeps the logarithm of an empty band steady
CHI_SQUARED = 13.3  # which four normal measures pass 99 times in 100
# Further deviations of the four measures: for speech unlike the script's, and for a shout.
DOUBT, LOUD_DOUBT = (0.04, 0.04, 0.05, 0.1), (0.2, 0.2, 0.2, 0.25)


@dataclass(frozen=True, eq=False)
class Axis:
    """Fisher's discriminant between the two ends, scaled to put clean at 0 and heard at 1."""

    weights: Floats
    origin: float

    @classmethod
    def fit(cls, clean: Floats, heard: Floats, blind_to: Floats | None = None) -> Self:
        """Moving an embedding along `blind_to` will not change its share."""
        means = clean.mean(axis=0), heard.mean(axis=0)
        scatter = np.vstack([clean - means[0], heard - means[1]])
        step, inverse = means[1] - means[0], ridge_inverse(scatter, RIDGE)

        def whitened(vector: Floats) -> Floats:
            return vector - scatter.T @ (inverse @ (scatter @ vector))

        weights = whitened(step)
        if blind_to is not None:
            other = whitened(blind_to)
            weights -= other * (weights @ blind_to / (other @ blind_to + TINY))
        weights /= weights @ step + TINY
        return cls(weights, float(means[0] @ weights))

    def share(self, vectors: Floats) -> Floats:
        """How much of the link's mark each embedding bears."""
        return vectors @ self.weights - self.origin


def _axes(pairs: Sequence[Pair]) -> tuple[Axis, Axis]:
    """The link's whole mark, and the part of it that a plain telephone band does not leave."""
    (clean, heard), (narrow, _) = ends_of(pairs), ends_of(pairs, Condition.NARROWBAND)
    return Axis.fit(clean, heard), Axis.fit(clean, heard, (narrow - clean).mean(axis=0))


def _measures(axes: Sequence[Axis], voiceprint: Voiceprint) -> Floats:
    shares = [axis.share(voiceprint.embedding) for axis in axes]
    return np.append(shares, np.log(np.add(voiceprint.quality[1:], LEAST_DEPTH_DB)))


@dataclass(frozen=True, eq=False)
class Detector:
    """A recording came over the link if it is like the heard clips in four measures.

    They are its shares on the two `axes`, and the logs of its modulation depth in two bands.
    `middle` and `spread` are the heard clips', with their people held out. No clean speech is
    expected above the share `least`. `recall` is how many of the heard clips pass.
    """

    axes: Sequence[Axis]
    middle: Floats
    spread: Floats
    least: float
    recall: float = 1.0

    @classmethod
    def fit(cls, pairs: Sequence[Pair]) -> Self:
        fold = folds_of([pair.family for pair in pairs])
        without = {k: _axes(list(compress(pairs, fold != k))) for k in np.unique(fold)}
        clean, heard = np.swapaxes(
            [
                [_measures(without[k], end) for end in (pair.clean, pair.heard)]
                for pair, k in zip(pairs, fold, strict=True)
            ],
            0,
            1,
        )
        least = max(clean[:, 0].mean() + CLEAN_SPREADS * clean[:, 0].std(), LEAST_SHARE)
        fitted = cls(_axes(pairs), heard.mean(axis=0), heard.std(axis=0), least)
        passed = [fitted._distance(row, p.heard) < 1 for row, p in zip(heard, pairs, strict=True)]
        return replace(fitted, recall=float(np.mean(passed)))

    def distance(self, probe: Voiceprint) -> float:
        """Below 1 where the recording is like the heard clips."""
        return self._distance(_measures(self.axes, probe), probe)

    def _distance(self, measures: Floats, probe: Voiceprint) -> float:
        if not measures[0] > self.least:
            return np.inf
        loud = min(max(probe.effort.level / LOUD_LEVEL, 0), 1)
        variances = self.spread**2 + np.square(DOUBT) + loud * np.square(LOUD_DOUBT)
        return float(np.nansum((measures - self.middle) ** 2 / variances)) / CHI_SQUARED
