"""Looking after the enrolled speakers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from stentor.backend.voiceprint import Condition, Voiceprint
from stentor.base.errors import StentorError
from stentor.base.files import PathLike
from stentor.corpus.names import clean_name
from stentor.effort.estimate import LEVELS
from stentor.recognition.binding import model_of, refit_site
from stentor.store.connection import store_path
from stentor.store.store import open_store

ENOUGH_CALM_SECONDS, ENOUGH_LOUD_SECONDS = 10, 4


@dataclass(frozen=True)
class Speaker:
    speaker: str
    recordings: int
    speech_seconds: float
    efforts: tuple[str, ...]


@dataclass(frozen=True)
class EnrolledRecording:
    file: str
    effort: str
    speech_seconds: float
    notes: tuple[str, ...]


@dataclass(frozen=True)
class SpeakerDetails:
    """`advice` says what would help recognition, the most helpful first."""

    speaker: str
    recordings: tuple[EnrolledRecording, ...]
    advice: tuple[str, ...]


def list_speakers(*, store: PathLike | None = None) -> list[Speaker]:
    with open_store(store_path(store)) as opened:
        return [
            Speaker(
                name, count, round(seconds, 2), tuple(e for e in LEVELS if e in efforts.split(","))
            )
            for name, count, seconds, efforts in opened.summaries()
        ]


def show_speaker(name: str, *, store: PathLike | None = None) -> SpeakerDetails:
    name = clean_name(name)
    with open_store(store_path(store)) as opened:
        found = sorted(opened.recordings(opened.speaker_id(name)), key=lambda pair: pair[0])
    voiceprints = [known.voiceprint for _, known in found]
    recordings = tuple(
        EnrolledRecording(file, v.effort.label, v.seconds, v.notes)
        for (file, _), v in zip(found, voiceprints, strict=True)
    )
    return SpeakerDetails(name, recordings, tuple(_advice(name, voiceprints)))


def _advice(name: str, voiceprints: Sequence[Voiceprint]) -> Iterator[str]:
    calm = sum(v.seconds for v in voiceprints if not v.effort.loud)
    loud = sum(v.seconds for v in voiceprints) - calm
    if not calm:
        yield f"{ENOUGH_CALM_SECONDS} seconds of {name} speaking normally"
    if loud < ENOUGH_LOUD_SECONDS:
        amount = "a few more seconds" if loud else "a few seconds"
        yield f"{amount} of {name} shouting, enrolled with `effort=` shouted"
    if 0 < calm < ENOUGH_CALM_SECONDS:
        yield f"more normal speech: {ENOUGH_CALM_SECONDS} seconds, where there are {calm:.0f}"
    if all(v.condition != Condition.CLEAN for v in voiceprints):
        yield "a recording made in a quiet place, and not over a telephone"
    if len(voiceprints) == 1:
        yield "a recording from another day or another microphone"


def rename_speaker(name: str, new_name: str, *, store: PathLike | None = None) -> None:
    """Raises `StentorError` if the new name is taken: two people are never merged."""
    name, new_name = clean_name(name), clean_name(new_name)
    with open_store(store_path(store), "write") as opened:
        speaker, taken = opened.speaker_id(name), opened.find(new_name)
        if taken and taken[0] != speaker:
            raise StentorError(f"{taken[1]} is already enrolled; choose another name")
        opened.rename(speaker, new_name)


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
        if opened.setting("site"):
            try:
                model = model_of(opened)
            except StentorError:  # erasure must not wait for a model, so the next use refits
                opened.put("site", None)
            else:
                refit_site(opened, model)
