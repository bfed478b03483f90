"""Agglomerative clustering of pieces into an unknown number of voices."""

from collections.abc import Sequence

import numpy as np

from stentor.backend.calibration import prior_for
from stentor.base.arrays import Floats, Ints
from stentor.diarization.resegmentation import change_chances, smooth
from stentor.diarization.segmentation import Piece
from stentor.encoders.registry import Model

BLOCK_PIECES = 500
CARRIED_VOICES = 300  # from one block to the next, the largest first
MIN_VOICE_SECONDS = 2.5  # a smaller group is more likely a stray piece than a person
SHORTNESS = 4.48  # over the piece's seconds, for the trial whose even score parts two voices
SHARPNESS = 0.5  # of the prior's slope, since a voice's pieces are not independent


def cluster(model: Model, pieces: Sequence[Piece]) -> Ints:
    """Number each piece's voice.

    Groups merge while the mean score between their pieces is that of one speaker. Each piece
    then goes to the voice that fits it and its neighbours best.
    """
    prior, shortness = prior_for(model), SHORTNESS / model.encoder.piece_seconds
    threshold = (
        prior.floor + prior.uncentred + prior.rise * np.exp(-prior.shortness_loss * shortness)
    )
    blocks = [pieces[start : start + BLOCK_PIECES] for start in range(0, len(pieces), BLOCK_PIECES)]
    sums, seconds = np.empty((0, model.encoder.size), np.float32), np.empty(0, np.float32)
    for block in blocks:
        carried = np.argsort(-seconds)[:CARRIED_VOICES]
        lengths = np.array([piece.voiceprint.seconds for piece in block], np.float32)
        sums = np.vstack([sums[carried], _vectors(block) * lengths[:, None]])
        sums, seconds = _merge(model, sums, np.append(seconds[carried], lengths), threshold)
    large = seconds >= min(MIN_VOICE_SECONDS, seconds.max())
    means, even = sums[large] / seconds[large, None], np.full(large.sum(), 1 / large.sum())
    voices = []
    for block in blocks:
        scores = model.encoder.similarity(_vectors(block), means).astype(float)
        ratios = np.exp(SHARPNESS * prior.slope * (scores - scores.max(axis=1, keepdims=True)))
        voices.append(smooth(ratios, even, change_chances(block)).argmax(axis=1))
    return np.concatenate(voices)


def _vectors(pieces: Sequence[Piece]) -> Floats:
    return np.array([piece.voiceprint.embedding for piece in pieces])


def _merge(model: Model, sums: Floats, seconds: Floats, threshold: float) -> tuple[Floats, Floats]:
    """Average-linkage clustering. The score between two plain means is their mean score."""
    means = sums / seconds[:, None]
    scores = model.encoder.similarity(means, means)
    np.fill_diagonal(scores, -np.inf)
    alive = np.ones(len(sums), bool)
    while True:
        kept, gone = np.unravel_index(scores.argmax(), scores.shape)
        if scores[kept, gone] < threshold:
            return sums[alive], seconds[alive]
        sums[kept] += sums[gone]
        total = seconds[kept] + seconds[gone]
        merged = (seconds[kept] * scores[kept] + seconds[gone] * scores[gone]) / total
        seconds[kept], alive[gone] = total, False
        scores[kept] = scores[:, kept] = merged
        scores[gone] = scores[:, gone] = -np.inf
