"""Noticing two people where there should be one, by the calibration that names them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from stentor.audio.pieces import WHOLE_SECONDS
from stentor.audio.speech import Speech
from stentor.backend.profiles import Profiles
from stentor.backend.scoring import Backend, Scorer
from stentor.backend.voiceprint import Condition, Voiceprint
from stentor.base.arrays import Flags, Floats, unit
from stentor.base.errors import RecordingError
from stentor.effort.estimate import estimate_effort
from stentor.encoders.registry import Model

DOUBTED_SHARE = 0.5  # of the model's lowest log ratio: two recordings are doubted there
MIN_SHARE = 0.1  # of the lesser part; less hardly moves the voiceprint
CHECKED = 12  # of a part's pieces, or of a speaker's recordings


def check_one_talker(
    model: Model, whole: Voiceprint, pieces: Sequence[Speech], embeddings: Floats
) -> None:
    """Raise `RecordingError` if the pieces fall into two parts that are clearly two people."""
    of_ends, of_pieces = model.card.two_talkers
    limit = of_ends if whole.seconds < WHOLE_SECONDS else of_pieces
    if len(pieces) > 1 and between_parts(model, whole, pieces, embeddings, limit) < limit:
        raise RecordingError(
            t"two people seem to take turns in it; `stentor scan` tells who speaks when "
            t"(if it is one person, say so with {'one_talker':option})",
            "two-talkers",
        )


def between_parts(
    model: Model, whole: Voiceprint, pieces: Sequence[Speech], embeddings: Floats, low: float
) -> float:
    """The mean log10 ratio between the pieces of the two most different parts of a recording.

    Under `low`, it is taken again with each piece's effort, for one who starts to shout. No copy is
    needed: a clean self score is assumed, which can only make the parts seem more alike.
    """
    seconds = np.array([piece.seconds for piece in pieces])
    first = _bisect(embeddings, seconds)
    if min(seconds[first].sum(), seconds[~first].sum()) < MIN_SHARE * seconds.sum():
        return np.inf
    sides = [np.flatnonzero(side)[np.argsort(-seconds[side])][:CHECKED] for side in (first, ~first)]
    backend = Backend(model)
    clean = whole.quality._replace(self_score=backend.calibration.clean_quality.self_score)
    whole = replace(whole, quality=clean)
    parts = {
        i: replace(whole, embeddings={c.key: embeddings[i] for c in Condition}, seconds=seconds[i])
        for i in np.concatenate(sides).tolist()
    }

    def mean_ratio() -> float:
        profiles = Profiles.of([parts[i]] for i in sides[0])
        scorer = Scorer(backend, profiles, same_channel=True)
        return float(np.mean([scorer.score(parts[i])[1] for i in sides[1]]))

    if (ratio := mean_ratio()) >= low:
        return ratio
    parts = {i: replace(part, effort=estimate_effort(pieces[i])) for i, part in parts.items()}
    sides.sort(key=lambda side: np.mean([parts[i].effort.level for i in side]))
    return mean_ratio()


def doubt_one_person(model: Model, recordings: Sequence[tuple[str, Voiceprint]]) -> str | None:
    """Name two recordings that sound like two people, if any of the first few do.

    It is no proof: another day and another microphone can do the same.
    """
    named = recordings[:CHECKED]
    if len(named) < 2:
        return None
    scorer = Scorer(Backend(model), Profiles.of([voiceprint] for _, voiceprint in named))
    ratios = np.array([scorer.score(voiceprint)[1] for _, voiceprint in named])
    ratios = np.maximum(ratios, ratios.T)
    if ratios.min() >= DOUBTED_SHARE * np.log10(scorer.backend.bounds.lowest):
        return None
    first, second = sorted(divmod(int(ratios.argmin()), len(named)))
    return f"{named[first][0]} and {named[second][0]} sound like different people"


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
