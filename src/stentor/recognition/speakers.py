"""The enrolled speakers and their recordings: listing, mending and erasing them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, Self

from stentor.audio.encode import unpack
from stentor.base.display import Result, Results
from stentor.base.errors import OptionError, StoreError
from stentor.base.files import PathLike
from stentor.base.messages import Message
from stentor.base.progress import note
from stentor.corpus.names import clean_name
from stentor.corpus.recording import Samples
from stentor.effort.estimate import LEVELS
from stentor.recognition.binding import relearn
from stentor.store.connection import store_path
from stentor.store.store import Listed, Store, Summary, open_store

ENOUGH_CALM_SECONDS, ENOUGH_LOUD_SECONDS = 10, 4
Lack = Literal["calm speech", "shouts", "a second day"]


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


@dataclass(frozen=True)
class Speaker(Result):
    """`days` counts the recordings' sessions or dates, and is None where none are known."""

    speaker: str
    recordings: int
    speech_seconds: float
    efforts: tuple[str, ...]
    loud_seconds: float
    days: int | None
    lacks: tuple[Lack, ...]

    @classmethod
    def of(cls, row: Summary) -> Self:
        efforts = tuple(effort for effort in LEVELS if effort in row.efforts.split(","))
        short: dict[Lack, bool] = {
            "calm speech": row.seconds - row.loud_seconds < ENOUGH_CALM_SECONDS,
            "shouts": row.loud_seconds < ENOUGH_LOUD_SECONDS,
            "a second day": row.days == 1,
        }
        lacks = tuple(lack for lack, missing in short.items() if missing)
        seconds, loud = round(row.seconds, 2), round(row.loud_seconds, 2)
        return cls(row.name, row.recordings, seconds, efforts, loud, row.days, lacks)


@dataclass(frozen=True)
class SpeakerDetails(Result):
    """`advice` says what would help recognition, the most helpful first."""

    speaker: str
    recordings: tuple[EnrolledRecording, ...]
    advice: tuple[str, ...]


def list_speakers(*, store: PathLike | None = None) -> Results[Speaker]:
    with open_store(store_path(store)) as opened:
        return Results(map(Speaker.of, opened.summaries()))


def show_speaker(name: str, *, store: PathLike | None = None) -> SpeakerDetails:
    name = clean_name(name)
    with open_store(store_path(store)) as opened:
        speaker = opened.speaker_id(name)
        recordings = tuple(map(EnrolledRecording.of, opened.listed(speaker)))
        summary = Speaker.of(opened.summaries(speaker)[0])
    return SpeakerDetails(name, recordings, tuple(_advice(summary, recordings)))


def _advice(speaker: Speaker, recordings: Sequence[EnrolledRecording]) -> Iterator[str]:
    name, calm = speaker.speaker, speaker.speech_seconds - speaker.loud_seconds
    if not calm:
        yield f"{ENOUGH_CALM_SECONDS} seconds of {name} speaking normally"
    if "shouts" in speaker.lacks:
        amount = "a few more seconds" if speaker.loud_seconds else "a few seconds"
        yield Message(f"{amount} of {name} shouting", "needs-shouts")
    if calm and "calm speech" in speaker.lacks:
        yield f"more normal speech: {ENOUGH_CALM_SECONDS} seconds, where there are {int(calm)}"
    if all({"noisy", "narrowband"} & set(recording.notes) for recording in recordings):
        yield "a recording made in a quiet place, and not over a telephone"
    if "a second day" in speaker.lacks:
        yield "a recording from another day or another microphone"


def rename_speaker(name: str, new_name: str, *, store: PathLike | None = None) -> None:
    """Raises `StentorError` if the new name is taken: only `merge_speakers` joins two."""
    name, new_name = clean_name(name), clean_name(new_name)
    with open_store(store_path(store), "write") as opened:
        speaker, taken = opened.speaker_id(name), opened.find(new_name)
        if taken and taken[0] != speaker:
            raise OptionError(
                f"{taken[1]} is already enrolled; choose another name, "
                "or if they are one person, `stentor speakers merge` joins them",
                "name-taken",
                name=taken[1],
            )
        opened.rename(speaker, new_name)


def merge_speakers(name: str, other: str, *, store: PathLike | None = None) -> Speaker:
    """Give `name` all the recordings of `other`, whose name is erased. Their ids stay."""
    name, other = clean_name(name), clean_name(other)
    with open_store(store_path(store), "erase") as opened:
        kept, merged = opened.speaker_id(name), opened.speaker_id(other)
        if kept == merged:
            raise OptionError(f"{name} is named twice; a merge takes two speakers")
        opened.merge(kept, merged)
        relearn(opened)
        return Speaker.of(opened.summaries(kept)[0])


def remove_speaker(name: str, *, store: PathLike | None = None) -> None:
    """Erase a person's name, audio and voiceprints, and all that was learned from them.

    They also go from the calibration corpus, if it has their name or one of their recordings.
    """
    name = clean_name(name)
    with open_store(store_path(store), "erase") as opened:
        in_site = opened.find(name, enrolled=False)
        only_in_site = in_site and in_site[1] == name and not opened.find(name)
        speaker = in_site[0] if in_site and only_in_site else opened.speaker_id(name)
        for each in {speaker, *opened.site_twins(speaker)}:
            opened.remove(each)
        relearn(opened)
