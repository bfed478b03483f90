"""Impostor score statistics, which put a trained model's scores on the calibration's scale."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stentor.backend.compensation import compensator
from stentor.backend.profiles import deal, is_female, profiles_of
from stentor.backend.voiceprint import Condition, Known
from stentor.base.arrays import quantile
from stentor.encoders.protocol import Encoder

FOLDS = 4
PROBES_PER_SPEAKER = 3
MAX_SPEAKERS = 48  # enough for a mean and a spread


@dataclass(frozen=True)
class ImpostorStatistics:
    """The scores between different `speakers` of one sex, of whom there are `pairs`."""

    speakers: int
    pairs: int = 0
    mean: float = 0.0
    spread: float = 0.0


def impostor_statistics(
    encoder: Encoder, speakers: Sequence[Sequence[Known]]
) -> ImpostorStatistics:
    """Let each speaker play a stranger, whom the compensation has never seen.

    Only different-speaker scores are taken. One person's enrolment recordings tend to come from
    one sitting, so they would promise a likeness that later recordings do not have.
    """
    count = len(speakers)
    female = np.array([is_female(own) for own in speakers], bool)
    pairs = sum(int(n * (n - 1) // 2) for n in (female.sum(), (~female).sum()))
    if not pairs:
        return ImpostorStatistics(count)
    step = -(-count // MAX_SPEAKERS)
    speakers, female = speakers[::step], female[::step]
    profiles = profiles_of(speakers)
    rows = profiles.embeddings[Condition.CLEAN.key][profiles.calmest]
    fold = deal(female, FOLDS)
    scores = []
    for held_out in range(min(FOLDS, len(fold))):
        known = fold != held_out
        learned = compensator([speakers[i] for i in np.flatnonzero(known).tolist()])(
            Condition.CLEAN
        )
        strangers = [
            (i, item.voiceprint)
            for i in np.flatnonzero(~known).tolist()
            for item in sorted(speakers[i], key=_calmness)[:PROBES_PER_SPEAKER]
        ]
        vectors = np.array([v.embedding for _, v in strangers])
        probes = learned.apply(vectors, np.array([v.effort.level for _, v in strangers]))
        enrolled = learned.apply(rows[known], profiles.level[profiles.calmest][known])
        same_sex = female[[i for i, _ in strangers], None] == female[known]
        scores.append(encoder.similarity(probes, enrolled)[same_sex])
    # By quartiles, so that one person under two names does not pass for a store of look-alikes.
    low, middle, high = (float(quantile(np.concatenate(scores), q)) for q in (0.25, 0.5, 0.75))
    return ImpostorStatistics(count, pairs, middle, (high - low) / 1.349)


def _calmness(item: Known) -> float:
    return abs(item.voiceprint.effort.level)
