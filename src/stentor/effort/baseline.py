"""Vocal effort relative to each speaker's own normal speech.

Voices differ in pitch and timbre by as much as a small rise in effort changes one voice. The
speaker's median level in normal speech is subtracted, which removes that offset.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import median

from stentor.base.errors import CorpusError, RecordingError, Refusal
from stentor.base.progress import note
from stentor.corpus.each import map_recordings, map_usable
from stentor.corpus.recording import Recording
from stentor.effort.estimate import Effort
from stentor.effort.results import Detection, detect_one

NORMAL_LABELS = ("normal", "neutral", "plain")
MIN_SPEECH_SECONDS = 3  # in a baseline; with less, the sentence counts as much as the voice


@dataclass(frozen=True)
class RelativeDetection(Detection):
    """`level` and `effort` are relative to `baseline_level`, that of `speaker`'s normal speech."""

    speaker: str | None
    baseline_level: float


def detect_against_baseline(
    recordings: Sequence[Recording],
    listed: Sequence[Recording],
    executor: Executor | None,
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
