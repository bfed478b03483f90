"""Putting the enrolled speakers' names to pieces."""

from collections.abc import Sequence

import numpy as np

from stentor.base.arrays import Ints, unit
from stentor.effort.estimate import Effort, label_of
from stentor.recognition.scan.listening import Piece
from stentor.recognition.scan.smoothing import change_chances, smooth
from stentor.scoring.decision import Rule
from stentor.scoring.scorer import Scorer
from stentor.scoring.voiceprint import Condition, Voiceprint

NOBODY = -1
BLOCK_PIECES = 100  # bounds the table of pieces by speakers


def name_pieces(scorer: Scorer, rule: Rule, pieces: Sequence[Piece], voices: Ints) -> Ints:
    """Return each piece's speaker, or `NOBODY`.

    A piece must be a match, given its neighbours. Among thousands of pieces, some of a
    stranger's will be, so the whole of the piece's voice must also favour that speaker.
    """
    count = len(scorer.profiles)
    prior = np.append(np.full(count, rule.prior / count), 1 - rule.prior)
    names = []
    for start in range(0, len(pieces), BLOCK_PIECES):
        block = pieces[start : start + BLOCK_PIECES]
        ratios = np.array([np.append(10 ** scorer.score(p.voiceprint)[1], 1) for p in block])
        posteriors = smooth(ratios, prior, change_chances(block))[:, :-1]
        sure = posteriors.max(axis=1) >= rule.confidence
        names.append(np.where(sure, posteriors.argmax(axis=1), NOBODY))
    named = np.concatenate(names)
    for voice in np.unique(voices):
        own = np.flatnonzero(voices == voice)
        _, support = scorer.score(pooled([pieces[i] for i in own.tolist()]))
        named[own[support[named[own]] < 0]] = NOBODY
    return named


def pooled(pieces: Sequence[Piece]) -> Voiceprint:
    """The voiceprint of some pieces together, in the condition that most of their speech has."""
    parts = [piece.voiceprint for piece in pieces]
    seconds = np.array([part.seconds for part in parts], np.float32)
    condition = Condition(int(np.bincount([part.condition for part in parts], seconds).argmax()))
    wanted = {condition}.union(*(part.views for part in parts))
    views = {
        view: unit(seconds @ np.array([p.views.get(view, p.views[p.condition]) for p in parts]))
        for view in wanted
    }
    level, hz = np.average(
        [(p.effort.level, p.effort.pitch_hz) for p in parts], 0, seconds
    ).tolist()
    return Voiceprint(views, condition, float(seconds.sum()), Effort(label_of(level), level, hz))
