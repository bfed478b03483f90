"""A comparison's conditions, and making a population's recordings resemble them.

Conditions are rounded, so that like comparisons share one imitation and one validation.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from stentor.audio.augmentation import in_noise, through_telephone
from stentor.audio.speech import Speech, prepare, shorten
from stentor.backend.profiles import is_female
from stentor.backend.voiceprint import Condition, Known, Voiceprint
from stentor.effort.estimate import Effort

NEAR_LEVEL = 0.3  # a recording this near the questioned one's effort can stand in for it
PINK_EXCESS_DB = 2  # pink noise at a nominal ratio measures this much worse
NOISE_STEP_DB = 5
LEVEL_STEP = 0.2
LENGTH_STEP = 2**0.5


@dataclass(frozen=True, eq=False)
class Heard:
    """A recording's voiceprint, and how far its speech is above the noise."""

    voiceprint: Voiceprint
    snr_db: float


@dataclass(frozen=True)
class Imitation:
    """What is done to a recording: cut to `seconds`, put in noise, and sent by telephone."""

    seconds: float | None = None
    snr_db: float | None = None
    telephone: bool = False

    @classmethod
    def of(cls, heard: Heard, seconds: float) -> Self:
        noisy = "noisy" in heard.voiceprint.notes
        snr_db = NOISE_STEP_DB * round(heard.snr_db / NOISE_STEP_DB) if noisy else None
        return cls(_rounded(seconds), snr_db, heard.voiceprint.condition is Condition.NARROWBAND)

    @property
    def degrades(self) -> bool:
        return self.telephone or self.snr_db is not None

    def needed_by(self, heard: Heard) -> Imitation:
        """The steps that a recording does not have already."""
        longer = self.seconds and _rounded(heard.voiceprint.seconds) > self.seconds
        cleaner = self.snr_db is not None and heard.snr_db > self.snr_db + NOISE_STEP_DB
        return Imitation(
            self.seconds if longer else None,
            self.snr_db if cleaner else None,
            self.telephone and heard.voiceprint.condition is not Condition.NARROWBAND,
        )

    def impose(self, speech: Speech) -> Speech:
        """Raises `RecordingError` if too little speech is left."""
        heard = shorten(speech, self.seconds) if self.seconds else speech
        if self.snr_db is not None:
            heard = in_noise(heard, self.snr_db + PINK_EXCESS_DB)
        if self.telephone:
            heard = through_telephone(heard)
        return prepare(heard.audio) if self.degrades else heard


@dataclass(frozen=True)
class Conditions:
    """All that a validation depends on.

    The known speaker has `calm_seconds` and `loud_seconds` of speech. `level` is the questioned
    recording's effort, which the examiner may have `stated`.
    """

    female: bool
    known: Imitation
    calm_seconds: float
    loud_seconds: float
    questioned: Imitation
    level: float
    stated: bool

    @classmethod
    def of(cls, known: Sequence[Heard], questioned: Heard, sex: str | None) -> Self:
        prints, probe = [each.voiceprint for each in known], questioned.voiceprint
        calm, loud = (sum(v.seconds for v in prints if v.effort.loud == x) for x in (False, True))
        best = min(known, key=lambda each: (each.voiceprint.condition, -each.snr_db))
        return cls(
            is_female([Known(voiceprint, "", sex) for voiceprint in prints]),
            Imitation.of(best, max(calm, loud)),
            calm and _rounded(calm),
            loud and _rounded(loud),
            Imitation.of(questioned, probe.seconds),
            round(LEVEL_STEP * round(_level(probe.effort) / LEVEL_STEP), 1),
            probe.effort.stated,
        )

    def can_stand_in(self, effort: Effort) -> bool:
        """Whether a recording of this effort can play the questioned one."""
        return abs(_level(effort) - self.level) <= NEAR_LEVEL

    def enrol(self, recordings: list[Known]) -> list[list[Known]]:
        """Enrol as much calm and as much loud speech as the case has of its known speaker."""
        chosen = []
        for loud, wanted in ((False, self.calm_seconds), (True, self.loud_seconds)):
            alike = [k for k in recordings if k.voiceprint.effort.loud == loud]
            if wanted and not alike:
                return []
            seconds = np.array([k.voiceprint.seconds for k in alike])
            enough = max(int(np.sum(seconds.cumsum() - seconds / 2 < wanted)), 1)
            chosen += alike[:enough] if wanted else []
        return [chosen]


def _level(effort: Effort) -> float:
    return min(max(effort.level, 0.0), 1.0)


def _rounded(seconds: float) -> float:
    """The nearest of 0.7, 1, 1.4, 2, 2.8 and so on."""
    steps = max(round(np.log(seconds) / np.log(LENGTH_STEP)), -1)
    return round(LENGTH_STEP**steps, 1)
