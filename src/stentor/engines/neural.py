"""What the neural engines share: a filterbank goes in, a voiceprint comes out."""

import math
from dataclasses import dataclass

import numpy as np

from stentor.audio.speech import Speech
from stentor.base.arrays import Floats, unit
from stentor.engines.protocol import Engine
from stentor.engines.session import Session
from stentor.features.filterbank import log_mel, mel_matrix

PIECE_FRAMES = 3_000  # longer speech is embedded in equal pieces, which bounds the memory


@dataclass(frozen=True, eq=False)
class NeuralEngine(Engine):
    session: Session
    dimensions: int

    @property
    def size(self) -> int:
        return self.dimensions

    def embed(self, speech: Speech) -> Floats:
        return self.embed_features(log_mel(speech.power, mel_matrix(80)))

    def embed_features(self, log_mel: Floats) -> Floats:
        """Return the voiceprint of log filterbank energies, shape (frames, bands)."""
        pieces = np.array_split(log_mel, math.ceil(len(log_mel) / PIECE_FRAMES))
        each = [self.session.run((piece - piece.mean(axis=0))[None]).ravel() for piece in pieces]
        return unit(unit(np.array(each)).mean(axis=0))
