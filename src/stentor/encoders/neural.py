"""What the neural encoders share: a Kaldi filterbank goes in, and an embedding comes out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from stentor.audio.spectrum import FRAME, HOP, Window, power_spectra
from stentor.audio.speech import Speech
from stentor.base.arrays import Floats, unit
from stentor.base.errors import RecordingError
from stentor.encoders.protocol import Encoder
from stentor.encoders.session import Session
from stentor.features.filterbank import log_mel, mel_matrix

MIN_FRAMES = 10  # the encoders halve time up to three times, then take a deviation over it
CHUNK_FRAMES = 3_000  # a longer piece is embedded in equal chunks, which bounds the memory


@dataclass(frozen=True)
class Recipe:
    """The filterbank that an encoder expects. The defaults are Kaldi's.

    `scale` multiplies samples in [-1, 1]. Without `snip_edges`, frames are centred on their hops
    and the ends are mirrored.
    """

    bands: int = 80
    high_hz: float = 8_000
    window: Window = "povey"
    scale: float = 1
    snip_edges: bool = True
    remove_mean: bool = True

    def log_mel(self, speech: Speech) -> Floats:
        """Return the log energies, shape (frames, bands), with their means still in them."""
        if self.window == "povey" and self.snip_edges:
            power = speech.power
        else:
            mirrored = 0 if self.snip_edges else (FRAME - HOP) // 2
            ends = (mirrored, mirrored + HOP // 2 if mirrored else 0)
            power = power_spectra(np.pad(speech.samples, ends, "symmetric"), self.window)
        return log_mel(power, mel_matrix(self.bands, high_hz=self.high_hz) * self.scale**2)


@dataclass(frozen=True, eq=False)
class NeuralEncoder(Encoder):
    hears_bandwidth: ClassVar[bool] = False
    piece_seconds: ClassVar[float] = 1.4

    session: Session
    recipe: Recipe
    dimensions: int

    @property
    def size(self) -> int:
        return self.dimensions

    def features(self, speech: Speech) -> Floats:
        return self.recipe.log_mel(speech)

    def embed(self, pieces: Sequence[Floats]) -> Floats:
        """Embed log filterbank energies, each of shape (frames, bands).

        Each band's mean is removed here, where the recipe asks for that.
        """
        return np.array([self._embed_one(piece) for piece in pieces])

    def _embed_one(self, log_mel: Floats) -> Floats:
        if len(log_mel) < MIN_FRAMES:
            raise RecordingError(f"too short: {len(log_mel)} frames, and {MIN_FRAMES} are needed")
        chunks = np.array_split(log_mel, math.ceil(len(log_mel) / CHUNK_FRAMES))
        if self.recipe.remove_mean:
            chunks = [chunk - chunk.mean(axis=0) for chunk in chunks]
        each = np.array([self.session.run(chunk[None]).ravel() for chunk in chunks], np.float32)
        if not np.isfinite(each).all() or not each.any():
            raise RecordingError("the encoder gave no usable embedding")
        return unit(unit(each).mean(axis=0))
