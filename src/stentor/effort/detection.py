"""The vocal effort of each recording in a batch, absolute or against a baseline.

Voices differ in pitch and timbre by as much as a small rise in effort changes one voice. With a
baseline, the speaker's median level in normal speech is subtracted, which removes that offset.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import median
from typing import Unpack

from stentor.audio.speech import load_speech
from stentor.base.display import Result, ResultStream
from stentor.base.errors import CorpusError, RecordingError, Refusal
from stentor.base.options import Reading, keywords
from stentor.base.progress import note
from stentor.corpus.each import map_recordings, map_usable
from stentor.corpus.reader import AudioInput, CorpusInput, gather, listing, read_recordings
from stentor.corpus.recording import Recording
from stentor.effort.estimate import Effort, estimate_effort

NORMAL_LABELS = ("normal", "neutral", "plain")
MIN_SPEECH_SECONDS = 3  # in a baseline; with less, the sentence counts as much as the voice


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


@keywords
def detect(
    audio: AudioInput,
    *,
    baseline: CorpusInput | None = None,
    executor: Executor | None = None,
    **reading: Unpack[Reading],
) -> ResultStream[Detection | Refusal]:
    """Yield each recording's effort, in order. The gain of a recording plays no part.

    With a `baseline`, which is a corpus or a recording of normal speech, each level is relative to
    that of its speaker there.
    """
    recordings = gather(audio, **reading)
    if baseline is None:
        results = map_recordings(detect_one, recordings, "Detecting", executor)
    else:
        normal = gather(read_recordings(baseline), **reading)
        results = detect_against_baseline(recordings, normal, executor)
    return ResultStream(results, listing(audio, recordings))


@dataclass(frozen=True)
class RelativeDetection(Detection):
    """`level` and `effort` are relative to `baseline_level`, that of `speaker`'s normal speech."""

    speaker: str | None
    baseline_level: float


def detect_against_baseline(
    recordings: Sequence[Recording], listed: Sequence[Recording], executor: Executor | None
) -> Iterator[Detection | Refusal]:
    """The baseline is those of `listed` that are labelled normal, or have no effort label."""
    normal = [r for r in listed if (r.effort or "normal").lower() in NORMAL_LABELS]
    if not normal:
        raise CorpusError(f"no recording of the baseline is {' or '.join(NORMAL_LABELS)} speech")
    speakers = _speakers(recordings, listed)
    needed = set(speakers)
    wanted = [r for r in normal if r.speaker in needed]
    groups = defaultdict(list)
    for recording, found in map_usable(detect_one, wanted, "Measuring the baseline", executor):
        if "whisper" not in found.notes:
            groups[recording.speaker].append(found)
    levels = {speaker: median(d.level for d in own) for speaker, own in groups.items()}
    for speaker, own in groups.items():
        if (seconds := sum(d.speech_seconds for d in own)) < MIN_SPEECH_SECONDS:
            whose = f"{speaker}'s" if speaker else "the"
            note(f"{whose} baseline rests on only {seconds:.1f} s of speech")
    named = [replace(r, speaker=speaker) for r, speaker in zip(recordings, speakers, strict=True)]
    return map_recordings(partial(_relative, levels), named, "Detecting", executor)


def _speakers(recordings: Sequence[Recording], listed: Sequence[Recording]) -> list[str | None]:
    """Each recording's speaker in the baseline: by its label, by its file, or by its folder."""
    known = {r.speaker for r in listed}
    if known == {None}:
        if len({r.speaker for r in recordings} - {None}) > 1:
            raise CorpusError("the recordings are of several speakers, and the baseline names none")
        return [None] * len(recordings)
    by_file: dict[Path, set[str | None]] = defaultdict(set)
    for r in listed:
        if r.path:
            by_file[r.path.resolve()].add(r.speaker)

    def speaker_of(recording: Recording) -> str:
        path = recording.path and recording.path.resolve()
        candidates = (by_file.get(path, set()), {path.parent.name} & known) if path else ()
        certain = (min(names, key=str) for names in (*candidates, known) if len(names) == 1)
        return recording.speaker or next(certain, None) or ""

    return list(map(speaker_of, recordings))


def _relative(levels: dict[str | None, float], recording: Recording) -> RelativeDetection:
    if recording.speaker == "":
        raise RecordingError("its speaker is unknown; list it with one, or give one's baseline")
    if recording.speaker not in levels:
        raise RecordingError(
            f"the baseline has no normal speech of {recording.speaker or 'anyone'}"
        )
    found, baseline = detect_one(recording), levels[recording.speaker]
    if "whisper" not in found.notes:  # whose level is a convention, and no measurement
        level = found.level - baseline
        found = replace(found, level=level, effort=Effort.detected(level, 0).label)
    return RelativeDetection(**vars(found), speaker=recording.speaker, baseline_level=baseline)
