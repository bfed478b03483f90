"""What is kept of a recording for scoring: its embeddings by name, and its quality measures."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Self

from stentor.audio.speech import Speech
from stentor.base.arrays import Floats
from stentor.corpus.recording import Recording
from stentor.effort.estimate import Effort

Embeddings = Mapping[str, Floats]  # by a name that says how each was made


class Condition(IntEnum):
    """A recording's channel, from best to worst. A trial's matched condition is the worse one."""

    CLEAN = 0
    NOISY = 1
    NARROWBAND = 2

    @property
    def key(self) -> str:
        """The name of the embedding that serves in this matched condition."""
        return self.name.lower()

    @classmethod
    def of(cls, speech: Speech) -> "Condition":
        if speech.quality.narrowband:
            return cls.NARROWBAND
        return cls.NOISY if "noisy" in speech.notes else cls.CLEAN


# A questioned recording is augmented only for these. Noise gains too little for a second embedding.
PROBE_CONDITIONS = frozenset({Condition.NARROWBAND})


@dataclass(frozen=True, eq=False)
class Voiceprint:
    """`embeddings` holds a unit vector for each matched condition that the recording may be in."""

    embeddings: Embeddings
    condition: Condition
    seconds: float
    effort: Effort
    notes: tuple[str, ...] = ()

    @property
    def embedding(self) -> Floats:
        """That of the recording as it is."""
        return self.embeddings[self.condition.key]

    def as_probe(self, condition: Condition) -> Floats:
        return self.embeddings[condition.key] if condition in PROBE_CONDITIONS else self.embedding


@dataclass(frozen=True, eq=False)
class Known:
    """A voiceprint with its augmented embeddings, and whose it is."""

    voiceprint: Voiceprint
    speaker: str
    sex: str | None = None
    session: str | None = None
    text: str | None = None

    @classmethod
    def of(cls, recording: Recording, voiceprint: Voiceprint) -> Self:
        labels = recording.speaker or "", recording.sex, recording.session, recording.text
        return cls(voiceprint, *labels)
