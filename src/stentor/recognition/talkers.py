"""Noticing two people where there should be one, so that they are not blended."""

from collections.abc import Sequence

import numpy as np

from stentor.audio.pieces import pieces_at
from stentor.audio.speech import Speech
from stentor.backend.calibration import prior_for
from stentor.backend.profiles import Profiles
from stentor.backend.scoring import LOUDER_TOLERANCE, SHORTNESS_POWER, Backend, Scorer
from stentor.backend.voiceprint import Voiceprint
from stentor.base.arrays import Flags, Floats, quantile, unit
from stentor.base.errors import RecordingError
from stentor.effort.estimate import estimate_effort
from stentor.encoders.registry import Model

# Two parts are two people below this share of the likeness within them, if each has this many
# seconds. A statistical encoder's voiceprints move more with the words that are spoken.
NEURAL, STATISTICAL = (0.67, 1.5), (0.56, 3.0)
MIN_SHARE = 0.1  # of the lesser part; less hardly moves the voiceprint
SHOUT_LEVEL, SHOUT_GAP = 0.6, 0.7  # where anyone shouts, allow for this much more effort gap
EFFORT_PIECES = 6
DOUBTFUL_LOG10_LR, CHECKED_RECORDINGS = -1.25, 12


def check_one_talker(model: Model, pieces: Sequence[Speech], vectors: Floats) -> None:
    """Raise `RecordingError` if the pieces fall into two parts that are clearly two people.

    The parts are held against the recording's own consistency, so the room and the channel
    cancel out. One person who starts to shout is allowed for.
    """
    prior = prior_for(model)
    unlike, enough = STATISTICAL if model.encoder.hears_bandwidth else NEURAL
    seconds = np.array([piece.seconds for piece in pieces])
    first = _bisect(vectors, seconds)
    lesser = min(seconds[first].sum(), seconds[~first].sum())
    if lesser < max(enough, MIN_SHARE * seconds.sum()):
        return
    strength = np.exp(-prior.shortness_loss * seconds**SHORTNESS_POWER)
    cosines = vectors @ vectors.T / np.outer(strength, strength)
    weights = np.outer(seconds, seconds) * (1 - np.eye(len(seconds)))
    together = first[:, None] == first
    between = np.average(cosines, weights=weights * ~together)
    if len(pieces) > 2:
        within = np.average(cosines, weights=weights * together)
    else:  # which costs an embedding, so only where it could matter
        within = _halves_likeness(model, pieces, prior.shortness_loss) if between < unlike else 1
    if between >= unlike * within:
        return
    if between * np.exp(prior.gap_loss * _effort_gap(pieces, seconds, first)) < unlike * within:
        raise RecordingError(
            "two people seem to take turns in it; `stentor scan` tells who speaks when "
            "(if it is one person, say so with `one_talker=`)"
        )


def doubt_one_person(model: Model, recordings: Sequence[tuple[str, Voiceprint]]) -> str | None:
    """Name two recordings that sound like two people, if any of the first few do.

    It is no proof: another day and another microphone can do the same.
    """
    named = recordings[:CHECKED_RECORDINGS]
    if len(named) < 2:
        return None
    scorer = Scorer(Backend(model), Profiles.of([voiceprint] for _, voiceprint in named))
    ratios = np.array([scorer.score(voiceprint)[1] for _, voiceprint in named])
    loud = np.array([voiceprint.effort.loud for _, voiceprint in named])
    ratios[loud[:, None] != loud] = 0  # a shout may well sound like someone else
    if ratios.min() > DOUBTFUL_LOG10_LR:
        return None
    first, second = sorted(divmod(int(ratios.argmin()), len(named)))
    return f"{named[first][0]} and {named[second][0]} sound like different people"


def _halves_likeness(model: Model, pieces: Sequence[Speech], shortness_loss: float) -> float:
    """With one piece to a part, the likeness within them is that of each piece's halves."""
    found = []
    for piece in pieces:
        rows = len(piece.power)
        halves = pieces_at(piece, np.array([0, rows // 2, rows]))
        first, second = model.encoder.embed(list(map(model.encoder.features, halves)))
        shortness = 2 * (piece.seconds / 2) ** SHORTNESS_POWER
        found.append(first @ second * np.exp(shortness_loss * shortness))
    return min(float(np.mean(found)), 1.0)


def _effort_gap(pieces: Sequence[Speech], seconds: Floats, first: Flags) -> float:
    levels = []
    for part in (first, ~first):
        longest = np.argsort(-seconds * part)[: min(EFFORT_PIECES, part.sum())].tolist()
        levels.append(np.array([estimate_effort(pieces[i]).level for i in longest]))
    apart = abs(quantile(levels[0], 0.5) - quantile(levels[1], 0.5))
    if max(map(max, levels)) < SHOUT_LEVEL:  # then the levels differ as a man's and a woman's do
        return 0.0
    return max(apart - LOUDER_TOLERANCE, 0) + SHOUT_GAP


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
