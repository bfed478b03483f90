"""One recording's effort, as `detect` gives it."""

from dataclasses import dataclass

from stentor.audio.speech import load_speech
from stentor.base.display import Result
from stentor.corpus.recording import Recording
from stentor.effort.estimate import estimate_effort


@dataclass(frozen=True)
class Detection(Result):
    """`level` is 0 for normal speech and 1 for shouting, parted at 0.5. Soft speech is below 0."""

    file: str
    effort: str
    level: float
    speech_seconds: float
    notes: tuple[str, ...]


def detect_one(recording: Recording) -> Detection:
    speech = load_speech(recording)
    effort = estimate_effort(speech)
    notes = speech.notes + effort.notes
    return Detection(recording.name, effort.label, effort.level, speech.seconds, notes)
