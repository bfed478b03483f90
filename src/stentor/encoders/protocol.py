"""What every speaker encoder offers. The backend is built on this alone."""

from collections.abc import Sequence
from typing import Any, ClassVar, Protocol

import numpy as np

from stentor.audio.speech import Speech
from stentor.base.arrays import Floats

Features = Any  # of one piece of speech, in whatever form its encoder's `embed` takes
END_PERCENT = 40  # a piece's ends are its first and its last so much, and show a change of talker


class Encoder(Protocol):
    """Turns speech into embeddings. Encoders are picklable, and safe to share among threads."""

    # Whether a change of bandwidth moves an embedding as much as a change of speaker does.
    hears_bandwidth: ClassVar[bool] = True
    cosine: ClassVar[bool] = True  # whether `similarity` is one
    # The longest piece of a scan. Shorter ones straddle fewer turns, but say less of the voice.
    piece_seconds: ClassVar[float] = 2.0

    @property
    def reduced(self) -> bool:
        """Whether it computes with less precision than float32."""
        return False

    @property
    def gives_ends(self) -> bool:
        """Whether `embed_with_ends` finds the embeddings of the ends on its way."""
        return False

    @property
    def recordings_a_call(self) -> int:
        """How many recordings' pieces `embed` needs at once, to keep its device busy."""
        return 1

    @property
    def front_end(self) -> Encoder:
        """As much of it as `features` needs, to send to other processes."""
        return self

    @property
    def size(self) -> int:
        """The length of an embedding."""

    def features(self, speech: Speech) -> Features:
        """All the signal processing that one piece needs. It never uses the device."""

    def embed(self, pieces: Sequence[Features]) -> Floats:
        """Return float32 embeddings of unit length, shape (pieces, size).

        No row depends on the other pieces.
        """

    def embed_with_ends(self, pieces: Sequence[Features]) -> Floats:
        """Return (pieces, rows, size): each piece's embedding, and its ends' if it `gives_ends`."""
        return self.embed(pieces)[:, None]

    def similarity(self, probes: Floats, profiles: Floats) -> Floats:
        """Score unit-length `probes` (N, size) against `profiles` (S, size), giving (N, S).

        The default is the cosine.
        """
        return probes @ profiles.T

    def paired_similarity(self, first: Floats, second: Floats) -> Floats:
        """The `similarity` of each row of `first` to the same row of `second`."""
        if self.cosine:
            return np.einsum("nd,nd->n", first, second)
        pairs = zip(first[:, None], second[:, None], strict=True)
        return np.array([self.similarity(*pair)[0, 0] for pair in pairs], np.float32)
