"""Making a population's recordings resemble a case's, in effort, channel and length."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from stentor.audio.augmentation import in_noise, through_telephone
from stentor.audio.speech import Speech, load_speech, prepare, shorten
from stentor.backend.site import Take
from stentor.backend.voiceprint import Condition, Known, Voiceprint
from stentor.base.errors import RecordingError
from stentor.corpus.recording import Recording
from stentor.effort.estimate import estimate_effort
from stentor.forensics.exhibits import Exhibit
from stentor.recognition.extraction import Extractor

NEAR_LEVEL = 0.3  # a recording this near the questioned one's effort can stand in for it
PINK_EXCESS_DB = 2  # pink noise at a nominal ratio measures this much worse


@dataclass(frozen=True)
class Channel:
    condition: Condition
    snr_db: float

    def impose(self, speech: Speech) -> Speech:
        if Condition.of(speech) >= self.condition:
            return speech
        if self.snr_db < speech.quality.snr_db - 6:
            speech = in_noise(speech, self.snr_db + PINK_EXCESS_DB)
        if self.condition is Condition.NARROWBAND:
            speech = through_telephone(speech)
        return prepare(speech.audio)


@dataclass(frozen=True)
class Case:
    """What the population's recordings are made to resemble."""

    known: Channel
    questioned: Channel
    level: float
    stated: bool
    seconds: float


def case_of(known: Sequence[Exhibit], questioned: Exhibit) -> Case:
    probe = questioned.voiceprint
    channel = min(map(_channel_of, known), key=lambda each: (each.condition, -each.snr_db))
    level = float(np.clip(probe.effort.level, 0, 1))
    return Case(channel, _channel_of(questioned), level, probe.effort.stated, probe.seconds)


def _channel_of(exhibit: Exhibit) -> Channel:
    noisy = "noisy" in exhibit.voiceprint.notes
    return Channel(exhibit.voiceprint.condition, exhibit.speech.quality.snr_db if noisy else np.inf)


def take_like(extractor: Extractor, case: Case, recording: Recording) -> tuple[bytes, Take]:
    """Return the sound's digest, and the recording as each side of the case would have it."""
    speech = load_speech(recording)
    voiceprint = extractor.of_speech(case.known.impose(speech), recording.effort)
    known = Known.of(recording, voiceprint)
    effort = recording.effort if case.stated else None  # measured as the case's was
    own = estimate_effort(speech, effort)
    if abs(np.clip(own.level, 0, 1) - case.level) > NEAR_LEVEL:
        return speech.digest, Take(known, None)
    try:
        heard = case.questioned.impose(shorten(speech, case.seconds))
    except RecordingError:  # too little of it is left
        return speech.digest, Take(known, None)
    if heard is speech and Condition.of(speech) == voiceprint.condition:
        probe = replace(voiceprint, effort=own)
    else:
        questioned = replace(extractor.against(Condition), one_talker=True)
        probe = questioned.of_speech(heard, effort)
    return speech.digest, Take(known, probe)


def enrol_like(known: Sequence[Voiceprint], recordings: list[Known]) -> list[list[Known]]:
    """Enrol as much calm and as much loud speech as the case has of its known speaker."""
    chosen = []
    for loud in (False, True):
        wanted = sum(v.seconds for v in known if v.effort.loud == loud)
        alike = [k for k in recordings if k.voiceprint.effort.loud == loud]
        if wanted and not alike:
            return []
        seconds = np.array([k.voiceprint.seconds for k in alike])
        enough = max(int(np.sum(seconds.cumsum() - seconds / 2 < wanted)), 1)
        chosen += alike[:enough] if wanted else []
    return [chosen]


def describe(case: Case, probe: Voiceprint) -> tuple[str, ...]:
    def channel(side: Channel) -> str:
        noise = f"in noise at {side.snr_db:.0f} dB" if side.snr_db < np.inf else ""
        band = "telephone band" if side.condition is Condition.NARROWBAND else ""
        return ", ".join(filter(None, [band, noise])) or "as recorded"

    return (
        f"Known side: as much speech as the case has, of the same efforts; {channel(case.known)}.",
        f"Questioned side: at most {case.seconds:.1f} s of {probe.effort.label} speech; "
        f"{channel(case.questioned)}.",
    )
