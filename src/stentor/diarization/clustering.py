"""Agglomerative clustering of pieces into an unknown number of voices."""

from collections.abc import Sequence

import numpy as np

from stentor.backend.profiles import Profiles
from stentor.backend.scoring import Backend, Scorer
from stentor.backend.voiceprint import Voiceprint, pooled
from stentor.base.arrays import Floats, Ints
from stentor.diarization.resegmentation import change_chances, smooth
from stentor.diarization.segmentation import Piece
from stentor.encoders.registry import Model

BLOCK_PIECES = 500
CARRIED_VOICES = 300  # from one block to the next, the largest first
MIN_VOICE_SECONDS = 2.5  # a smaller group is more likely a stray piece than a person


def cluster(model: Model, pieces: Sequence[Piece]) -> Ints:
    """Number each piece's voice.

    Clusters merge while the mean log ratio between their pieces favours one speaker. Each piece
    then goes to the voice that fits it and its neighbours best.
    """
    backend = Backend(model)
    blocks = [pieces[start : start + BLOCK_PIECES] for start in range(0, len(pieces), BLOCK_PIECES)]
    voices: list[Voiceprint] = []
    for block in blocks:
        carried = sorted(voices, key=lambda voice: -voice.seconds)[:CARRIED_VOICES]
        members = [*carried, *(piece.voiceprint for piece in block)]
        ratios = _ratios(backend, members, members)
        groups = _merge((ratios + ratios.T) / 2, np.array([each.seconds for each in members]))
        voices = [pooled([members[i] for i in group]) for group in groups]
    enough = min(MIN_VOICE_SECONDS, max(voice.seconds for voice in voices))
    voices = [voice for voice in voices if voice.seconds >= enough]
    even, found = np.full(len(voices), 1 / len(voices)), []
    for block in blocks:
        ratios = _ratios(backend, [piece.voiceprint for piece in block], voices)
        found.append(smooth(10**ratios, even, change_chances(block)).argmax(axis=1))
    return np.concatenate(found)


def _ratios(backend: Backend, probes: Sequence[Voiceprint], known: Sequence[Voiceprint]) -> Floats:
    scorer = Scorer(backend, Profiles.of([each] for each in known), same_channel=True)
    return np.array([scorer.score(probe)[1] for probe in probes])


def _merge(ratios: Floats, seconds: Floats) -> list[list[int]]:
    """Average-linkage clustering, weighted by seconds, down to a log ratio of zero."""
    groups = {i: [i] for i in range(len(seconds))}
    np.fill_diagonal(ratios, -np.inf)
    while ratios.max() > 0:
        kept, gone = divmod(int(ratios.argmax()), len(seconds))
        groups[kept] += groups.pop(gone)
        total = seconds[kept] + seconds[gone]
        merged = (seconds[kept] * ratios[kept] + seconds[gone] * ratios[gone]) / total
        seconds[kept] = total
        ratios[kept] = ratios[:, kept] = merged
        ratios[gone] = ratios[:, gone] = -np.inf
    return list(groups.values())
