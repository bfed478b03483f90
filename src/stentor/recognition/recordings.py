"""Looking after single enrolled recordings. Each change is one transaction."""

from dataclasses import dataclass
from typing import Self

from stentor.audio.encode import unpack
from stentor.base.display import Result, Results
from stentor.base.errors import StoreError
from stentor.base.files import PathLike
from stentor.base.progress import note
from stentor.corpus.names import clean_name
from stentor.corpus.recording import Samples
from stentor.recognition.binding import relearn
from stentor.store.connection import store_path
from stentor.store.store import Listed, Store, open_store


@dataclass(frozen=True)
class EnrolledRecording(Result):
    """`id` is never given to another recording. `day` is a session's label, or else a date."""

    file: str
    effort: str
    speech_seconds: float
    notes: tuple[str, ...]
    id: int
    speaker: str
    day: str | None
    audio_kept: bool

    @classmethod
    def of(cls, row: Listed) -> Self:
        facts = row.file, row.effort, row.seconds, tuple(row.notes.split())
        return cls(*facts, row.id, row.speaker, row.day, bool(row.has_audio))


def list_recordings(name: str, *, store: PathLike | None = None) -> Results[EnrolledRecording]:
    """One speaker's recordings, in order of file name."""
    name = clean_name(name)
    with open_store(store_path(store)) as opened:
        return Results(EnrolledRecording.of(row) for row in opened.listed(opened.speaker_id(name)))


def recording_audio(id: int, *, store: PathLike | None = None) -> Samples:
    """The audio that the store keeps of a recording: mono, at 16 kHz, with a peak of 0.5 to 1."""
    with open_store(store_path(store)) as opened:
        row, flac = opened.recording(id), opened.flac(id)
    if flac is None:
        raise StoreError(f"the audio of recording {id} was not kept")
    return Samples(*unpack(flac), row.file)


def move_recording(id: int, name: str, *, store: PathLike | None = None) -> EnrolledRecording:
    """Give a recording to `name`, who may be new. A speaker goes with their last recording."""
    name = clean_name(name)
    with open_store(store_path(store), "erase") as opened:
        before = opened.recording(id).speaker
        is_new, speaker = not opened.find(name), opened.add_speaker(name)
        opened.move_recording(id, speaker)
        _settle(opened, {opened.speaker_id(before), speaker}, before)
        if is_new:
            note(f"{name} was not enrolled, and is a new speaker")
        return EnrolledRecording.of(opened.recording(id))


def remove_recording(id: int, *, store: PathLike | None = None) -> EnrolledRecording:
    """Erase a recording's audio and voiceprint, and all that was learned from them.

    The same sound also goes from the calibration corpus. A speaker goes with their last recording.
    """
    with open_store(store_path(store), "erase") as opened:
        removed = opened.recording(id)
        _settle(opened, opened.remove_recording(id), removed.speaker)
    return EnrolledRecording.of(removed)


def _settle(store: Store, changed: set[int], loser: str) -> None:
    for speaker in sorted(changed):
        store.refresh(speaker)
    if not store.find(loser):
        note(f"that was the last recording of {loser}, who is no longer enrolled")
    relearn(store)
