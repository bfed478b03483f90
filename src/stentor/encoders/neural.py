"""What the neural encoders share: a Kaldi filterbank goes in, and an embedding comes out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import ClassVar, Protocol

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


class Runner(Protocol):
    """A network on its device."""

    recordings_a_call: int

    def run_each(self, pieces: Sequence[Floats]) -> Floats: ...


@dataclass(frozen=True, eq=False)
class NeuralEncoder(Encoder):
    hears_bandwidth: ClassVar[bool] = False
    piece_seconds: ClassVar[float] = 1.4

    session: Runner
    recipe: Recipe
    dimensions: int
    reduced: bool = False
    gives_ends: bool = False

    @property
    def recordings_a_call(self) -> int:
        return self.session.recordings_a_call

    @property
    def front_end(self) -> NeuralEncoder:
        return replace(self, session=Session(b"", "no network"))

    @property
    def size(self) -> int:
        return self.dimensions

    def features(self, speech: Speech) -> Floats:
        return self.recipe.log_mel(speech)

    def embed(self, pieces: Sequence[Floats]) -> Floats:
        return self.embed_with_ends(pieces)[:, 0]

    def embed_with_ends(self, pieces: Sequence[Floats]) -> Floats:
        """Embed log filterbank energies, each of shape (frames, bands).

        Each band's mean is removed here, where the recipe asks for that.
        """
        chunks = [self._chunks(piece) for piece in pieces]
        outputs = self.session.run_each([chunk for own in chunks for chunk in own])
        shape = -1, 3 if self.gives_ends else 1, self.dimensions
        rows = iter(outputs.reshape(shape))
        joined = [_joined(np.array(list(islice(rows, len(own))))) for own in chunks]
        return np.reshape(joined, shape)

    def _chunks(self, log_mel: Floats) -> list[Floats]:
        if len(log_mel) < MIN_FRAMES:
            raise RecordingError(f"too short: {len(log_mel)} frames, and {MIN_FRAMES} are needed")
        chunks = np.array_split(log_mel, math.ceil(len(log_mel) / CHUNK_FRAMES))
        return [c - c.mean(axis=0) for c in chunks] if self.recipe.remove_mean else chunks


def _joined(chunks: Floats) -> Floats:
    if not np.isfinite(chunks).all() or not chunks.any():
        raise RecordingError("the encoder gave no usable embedding")
    return unit(unit(chunks).mean(axis=0))
