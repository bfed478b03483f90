"""Putting the enrolled speakers' names to pieces."""

from collections.abc import Sequence

import numpy as np

from stentor.backend.decision import Rule
from stentor.backend.scoring import Scorer
from stentor.backend.voiceprint import pooled
from stentor.base.arrays import Ints
from stentor.diarization.resegmentation import change_chances, smooth
from stentor.diarization.segmentation import Piece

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
        _, support = scorer.score(pooled([pieces[i].voiceprint for i in own.tolist()]))
        is_match = rule.posteriors(support)[best[own]] >= rule.confidence
        needed = np.where(is_match, 0.5, rule.confidence)
        best[own[(support[best[own]] < 0) | (chance[own] < needed)]] = NOBODY
    return best
