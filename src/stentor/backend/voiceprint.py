"""What is kept of a recording for scoring: its embeddings by name, and its quality measures."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np

from stentor.audio.speech import Speech
from stentor.base.arrays import Floats, unit
from stentor.corpus.recording import Recording
from stentor.effort.estimate import Effort

Embeddings = Mapping[str, Floats]  # by a name that says how each was made

# The names of the pseudo-impostors' embeddings: copies of the speech, played at these speeds.
SLOW, FAST = "slow", "fast"
SPEEDS = {SLOW: 6 / 7, FAST: 7 / 6}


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
    def of(cls, speech: Speech) -> Condition:
        if speech.quality.narrowband:
            return cls.NARROWBAND
        return cls.NOISY if "noisy" in speech.notes else cls.CLEAN


# A questioned recording is augmented only for these. Noise gains too little for a second embedding.
PROBE_CONDITIONS = frozenset({Condition.NARROWBAND})


class QualityMeasures(NamedTuple):
    """What the calibration knows of a recording's channel. NaN where it was not measured.

    `self_score` is the score against its own fast copy. It rises as the channel, or a shout,
    makes all voices alike, and is NaN too where there is no such copy. The other two are as
    `modulation_db` gives them.
    """

    self_score: float = math.nan
    modulation_db: float = math.nan
    treble_db: float = math.nan


@dataclass(frozen=True, eq=False)
class Voiceprint:
    """`embeddings` are unit vectors: one for each matched condition that the recording may be in,
    and its pseudo-impostors', which only a known recording needs."""

    embeddings: Embeddings
    condition: Condition
    seconds: float
    effort: Effort
    quality: QualityMeasures
    notes: tuple[str, ...] = ()

    @property
    def embedding(self) -> Floats:
        """That of the recording as it is."""
        return self.embeddings[self.condition.key]

    @property
    def whispered(self) -> bool:
        return "whisper" in self.notes

    def as_probe(self, condition: Condition) -> Floats:
        if condition not in PROBE_CONDITIONS:
            return self.embedding
        return self.embeddings.get(condition.key, self.embedding)


def pooled(parts: Sequence[Voiceprint]) -> Voiceprint:
    """The voiceprint of some pieces together, in the condition that most of their speech has."""
    seconds = np.array([part.seconds for part in parts], np.float32)
    embeddings = {
        name: unit(seconds @ np.array([p.embeddings.get(name, p.embedding) for p in parts]))
        for name in {name for part in parts for name in part.embeddings}
    }
    condition = Condition(int(np.bincount([part.condition for part in parts], seconds).argmax()))
    facts = [(p.effort.level, p.effort.pitch_hz, p.whispered, *p.quality) for p in parts]
    level, hz, whispered, *quality = np.average(facts, 0, seconds).tolist()
    notes = ("whisper",) if whispered > 0.5 else ()
    effort = Effort.detected(level, hz)
    return Voiceprint(
        embeddings, condition, float(seconds.sum()), effort, QualityMeasures(*quality), notes
    )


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
