"""The vocal effort of each recording in a batch."""

from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

from stentor.audio.speech import load_speech
from stentor.base.display import Result, ResultStream
from stentor.base.errors import Refusal
from stentor.corpus.each import map_recordings
from stentor.corpus.reader import AudioInput, CorpusInput, gather, read_recordings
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


def detect(
    audio: AudioInput,
    *,
    baseline: CorpusInput | None = None,
    channel: int | None = None,
    track: int | None = None,
    raw_rate: int | None = None,
    raw_encoding: str | None = None,
    executor: Executor | None = None,
) -> ResultStream[Detection | Refusal]:
    """Yield each recording's effort, in order. The gain of a recording plays no part.

    With a `baseline`, which is a corpus or a recording of normal speech, each level is relative to
    that of its speaker there.
    """
    read = partial(
        gather, channel=channel, track=track, raw_rate=raw_rate, raw_encoding=raw_encoding
    )
    if baseline is None:
        return ResultStream(map_recordings(_detect_one, read(audio), "Detecting", executor))
    from stentor.effort.baseline import detect_against_baseline

    listed = read(read_recordings(baseline))
    return ResultStream(detect_against_baseline(_detect_one, read(audio), listed, executor))


def _detect_one(recording: Recording) -> Detection:
    speech = load_speech(recording)
    effort = estimate_effort(speech)
    notes = speech.notes + effort.notes
    return Detection(recording.name, effort.label, effort.level, speech.seconds, notes)
