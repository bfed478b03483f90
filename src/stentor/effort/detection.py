"""The vocal effort of each recording in a batch."""

from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass

from stentor.audio.speech import load_speech
from stentor.base.errors import Refusal
from stentor.corpus.each import map_recordings
from stentor.corpus.reader import AudioInput, gather
from stentor.corpus.recording import Recording
from stentor.effort.estimate import estimate_effort


@dataclass(frozen=True)
class Detection:
    """`level` is 0 for normal speech and 1 for shouting, parted at 0.5. Soft speech is below 0."""

    file: str
    effort: str
    level: float
    speech_seconds: float
    notes: tuple[str, ...]


def detect(
    audio: AudioInput,
    *,
    channel: int | None = None,
    track: int | None = None,
    raw_rate: int | None = None,
    raw_encoding: str | None = None,
    executor: Executor | None = None,
) -> Iterator[Detection | Refusal]:
    """Yield each recording's effort, in order. The gain of a recording plays no part."""
    return map_recordings(
        _detect_one,
        gather(audio, channel=channel, track=track, raw_rate=raw_rate, raw_encoding=raw_encoding),
        "Detecting",
        executor,
    )


def _detect_one(recording: Recording) -> Detection:
    speech = load_speech(recording)
    effort = estimate_effort(speech)
    notes = speech.notes + effort.notes
    return Detection(recording.name, effort.label, effort.level, speech.seconds, notes)
