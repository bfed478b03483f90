"""What every engine offers. Compensation, calibration and decision are built on this alone."""

from typing import Protocol

from stentor.audio.speech import Speech
from stentor.base.arrays import Floats


class Engine(Protocol):
    """Turns speech into a voiceprint. Engines are picklable, and safe to share among threads."""

    @property
    def size(self) -> int:
        """The length of a voiceprint."""

    def embed(self, speech: Speech) -> Floats:
        """Return the voiceprint: float32, of unit length, shape (size,)."""

    def similarity(self, probes: Floats, profiles: Floats) -> Floats:
        """Score unit-length `probes` (N, size) against `profiles` (S, size), giving (N, S).

        The default is the cosine.
        """
        return probes @ profiles.T
