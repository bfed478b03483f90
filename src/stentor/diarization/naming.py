"""Putting the enrolled speakers' names to pieces."""

from collections.abc import Sequence

import numpy as np

from stentor.backend.decision import Rule
from stentor.backend.scoring import Scorer
from stentor.backend.voiceprint import Condition, Voiceprint
from stentor.base.arrays import Ints, unit
from stentor.diarization.resegmentation import change_chances, smooth
from stentor.diarization.segmentation import Piece
from stentor.effort.estimate import Effort

NOBODY = -1
BLOCK_PIECES = 100  # bounds the table of pieces by speakers


def name_pieces(scorer: Scorer, rule: Rule, pieces: Sequence[Piece], voices: Ints) -> Ints:
    """Return each piece's speaker, or `NOBODY`.

    Among thousands of pieces, some of a stranger's will be a match, so the whole of a piece's
    voice must favour the speaker too. And where the whole voice is a match, a piece need only be
    likelier theirs than not.
    """
    count = len(scorer.profiles)
    prior = np.append(np.full(count, rule.prior / count), 1 - rule.prior)
    best, chance = np.empty(len(pieces), int), np.empty(len(pieces))
    for start in range(0, len(pieces), BLOCK_PIECES):
        block = slice(start, start + BLOCK_PIECES)
        ratios = np.array(
            [np.append(10 ** scorer.score(p.voiceprint)[1], 1) for p in pieces[block]]
        )
        posteriors = smooth(ratios, prior, change_chances(pieces[block]))[:, :-1]
        best[block], chance[block] = posteriors.argmax(axis=1), posteriors.max(axis=1)
    for voice in np.unique(voices):
        own = np.flatnonzero(voices == voice)
        _, support = scorer.score(pooled([pieces[i] for i in own.tolist()]))
        is_match = rule.posteriors(support)[best[own]] >= rule.confidence
        needed = np.where(is_match, 0.5, rule.confidence)
        best[own[(support[best[own]] < 0) | (chance[own] < needed)]] = NOBODY
    return best


def pooled(pieces: Sequence[Piece]) -> Voiceprint:
    """The voiceprint of some pieces together, in the condition that most of their speech has."""
    parts = [piece.voiceprint for piece in pieces]
    seconds = np.array([part.seconds for part in parts], np.float32)
    condition = Condition(int(np.bincount([part.condition for part in parts], seconds).argmax()))
    embeddings = {
        name: unit(seconds @ np.array([p.embeddings.get(name, p.embedding) for p in parts]))
        for name in {name for part in parts for name in part.embeddings}
    }
    level, hz = np.average(
        [(p.effort.level, p.effort.pitch_hz) for p in parts], 0, seconds
    ).tolist()
    return Voiceprint(embeddings, condition, float(seconds.sum()), Effort.detected(level, hz))
