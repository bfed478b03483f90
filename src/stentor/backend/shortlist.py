"""Among very many speakers, weighing only the likeliest, and a sample that stands for the rest."""

from functools import cached_property

import numpy as np

from stentor.backend.scoring import Scorer, Weighed
from stentor.backend.voiceprint import Condition, Voiceprint
from stentor.base.arrays import Floats, Ints, unit

MANY_SPEAKERS = 10_000  # fewer are all weighed
NEAREST, SAMPLED = 256, 128
LONGEST_TOP = 1_000


class Shortlist:
    def __init__(self, scorer: Scorer) -> None:
        self._backend, self._profiles = scorer.backend, scorer.profiles

    def serves(self, top: int) -> bool:
        return len(self._profiles) >= MANY_SPEAKERS and 0 < top <= LONGEST_TOP

    def weigh(self, probe: Voiceprint, top: int) -> tuple[Ints, Weighed]:
        """The places of the speakers who are weighed, and their trials.

        The ratios go on with one for each of the others, which is the sample's mean.
        """
        count, backend = len(self._profiles), self._backend
        level = np.array([probe.effort.level])
        vector = backend.compensator()(probe.condition).apply(probe.embedding[None], level)
        scores = backend.model.encoder.similarity(vector, self._rows)[0]
        wanted = NEAREST + top
        nearest = self._profiles.owner[np.argpartition(-scores, wanted)[:wanted]]
        places = np.union1d(nearest, np.arange(0, count, count // SAMPLED))
        weighed = Scorer(backend, self._profiles.take(places)).weigh(probe)
        others = weighed.log10_lrs[~np.isin(places, nearest)]
        rest = np.full(count - len(places), np.log10(np.mean(10**others)))
        return places, weighed._replace(log10_lrs=np.append(weighed.log10_lrs, rest))

    @cached_property
    def _rows(self) -> Floats:
        return unit(self._profiles.named(Condition.CLEAN.key))
