"""Noticing that two people take turns in a recording, so that they are not blended."""

from collections.abc import Sequence

import numpy as np

from stentor.audio.speech import Speech
from stentor.base.arrays import Flags, Floats, unit
from stentor.base.errors import RecordingError
from stentor.effort.estimate import estimate_effort
from stentor.engines.catalog import Model
from stentor.scoring.profiles import Profiles
from stentor.scoring.scorer import Backend, Scorer
from stentor.scoring.voiceprint import Condition, Voiceprint

CLEARLY_DIFFERENT = -3.3  # the natural-log ratio of the two parts, under the model's prior
MIN_SHARE, MIN_SECONDS = 0.1, 1.5  # of the lesser part; less hardly moves the voiceprint
EFFORT_PIECES = 4


def check_one_talker(model: Model, pieces: Sequence[Speech], vectors: Floats) -> None:
    """Raise `RecordingError` if the pieces fall into two parts that are clearly two people."""
    if likeness_of_parts(model, pieces, vectors) < CLEARLY_DIFFERENT:
        raise RecordingError(
            "two people seem to take turns in it; `stentor scan` tells who speaks when "
            "(if it is one person, give --one-talker)"
        )


def likeness_of_parts(model: Model, pieces: Sequence[Speech], vectors: Floats) -> float:
    """Split the pieces where they differ most, and score one part against the other.

    The score goes the usual way, so one person who starts to shout stays one person.
    """
    seconds = np.array([piece.seconds for piece in pieces])
    first = _bisect(vectors, seconds)
    if min(seconds[first].sum(), seconds[~first].sum()) < max(
        MIN_SECONDS, MIN_SHARE * seconds.sum()
    ):
        return np.inf

    def part(chosen: Flags) -> Voiceprint:
        longest = np.argsort(-seconds * chosen)[: min(EFFORT_PIECES, chosen.sum())]
        efforts = sorted((estimate_effort(pieces[i]) for i in longest), key=lambda e: e.level)
        views = dict.fromkeys(Condition, unit(seconds[chosen] @ vectors[chosen]))
        # What they share, such as a telephone line, makes the parts more alike and never less.
        return Voiceprint(views, Condition.CLEAN, seconds[chosen].sum(), efforts[len(efforts) // 2])

    backend = Backend(model)
    return float(
        backend.uncorrected(Scorer(backend, Profiles.of([[part(first)]])).match(part(~first)))[0]
    )


def _bisect(vectors: Floats, weights: Floats) -> Flags:
    """Two-means, started from the first principal component."""
    centred = vectors - weights @ vectors / weights.sum()
    first = np.linalg.eigh(centred @ centred.T).eigenvectors[:, -1] > 0
    for _ in range(5):
        if first.all() or not first.any():
            break
        means = unit(np.array([weights[side] @ vectors[side] for side in (first, ~first)]))
        first = vectors @ means[0] > vectors @ means[1]
    return first
