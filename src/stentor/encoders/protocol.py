"""What every encoder offers. Compensation, calibration and decision are built on this alone."""

from typing import ClassVar, Protocol

from stentor.audio.speech import Speech
from stentor.base.arrays import Floats


class Encoder(Protocol):
    """Turns speech into a voiceprint. Engines are picklable, and safe to share among threads."""

    # Whether a change of bandwidth moves a voiceprint as much as a change of speaker does.
    hears_bandwidth: ClassVar[bool] = True
    # The longest piece of a scan. Shorter ones straddle fewer turns, but say less of the voice.
    piece_seconds: ClassVar[float] = 2.0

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
