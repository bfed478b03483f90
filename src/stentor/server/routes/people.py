"""The enrolled people and their recordings. A change is on the disk before it is acknowledged."""

from typing import Annotated

from fastapi import APIRouter, Depends, Path, Response

import stentor
from stentor.audio.encode import pack_losslessly
from stentor.base.messages import Message
from stentor.recognition.enrolment import Enrolment
from stentor.recognition.speakers import EnrolledRecording, Speaker, SpeakerDetails
from stentor.server.forms import SpeechForm, Strict, multipart
from stentor.server.service import Served

router = APIRouter(tags=["people"])

FLAC = "audio/flac"


class EnrolForm(SpeechForm):
    keep_audio: bool = True


class Named(Strict):
    speaker: str


async def _enrolled(name: str, service: Served) -> str:
    return await service.store_workers.run(service.enrolled, name)


async def _kept(id: Annotated[int, Path(ge=1, lt=2**63)], service: Served) -> int:
    missing = Message(f"there is no recording {id}", "no-such-recording", id=id)
    return await service.store_workers.run(service.found, lambda s: s.recording(id).id, missing)


Enrolled = Annotated[str, Depends(_enrolled)]
Kept = Annotated[int, Depends(_kept)]


@router.get("/speakers")
async def list_speakers(service: Served) -> list[Speaker]:
    """List the enrolled people, and what each lacks."""
    store = service.store
    return await service.store_workers.run(
        lambda: stentor.list_speakers(store=store.path) if store.has_speakers() else []
    )


@router.post("/speakers/{name:path}/recordings")
async def enroll(name: str, form: Annotated[EnrolForm, multipart()], service: Served) -> Enrolment:
    """Enrol a recording, for a new person or a known one. It counts at once."""
    recording = await form.read(form.audio)
    return await service.audio_workers.run(
        service.enroll, name, recording, one_talker=form.one_talker, keep_audio=form.keep_audio
    )


@router.get("/speakers/{name:path}")
async def show_speaker(speaker: Enrolled, service: Served) -> SpeakerDetails:
    """List one person's recordings, and what would help most."""
    return await service.in_store(stentor.show_speaker, speaker)


@router.patch("/speakers/{name:path}", status_code=204)
async def rename_speaker(speaker: Enrolled, new: Named, service: Served) -> None:
    """Change a person's name."""
    await service.in_store(stentor.rename_speaker, speaker, new.speaker)


@router.post("/speakers/{name:path}/merge")
async def merge_speakers(speaker: Enrolled, other: Named, service: Served) -> Speaker:
    """Give this person all the recordings of the one in the body, whose name is erased."""
    merged = await _enrolled(other.speaker, service)
    return await service.in_store(stentor.merge_speakers, speaker, merged)


@router.delete("/speakers/{name:path}", status_code=204)
async def remove_speaker(speaker: Enrolled, service: Served) -> None:
    """Erase a person's name, audio and voiceprints, and their turns in the review list."""
    await service.in_store(stentor.remove_speaker, speaker)
    service.store.forget()
    service.reviews.discard(lambda each: speaker in (each.turn.candidate, each.confirmed))


@router.get(
    "/recordings/{id}/audio", response_class=Response, responses={200: {"content": {FLAC: {}}}}
)
async def recording_audio(recording: Kept, service: Served) -> Response:
    """Give the audio that the store keeps of a recording."""
    audio = await service.in_store(stentor.recording_audio, recording)
    flac = await service.store_workers.run(pack_losslessly, audio.samples, audio.rate)
    return Response(flac, media_type=FLAC)


@router.patch("/recordings/{id}")
async def move_recording(recording: Kept, to: Named, service: Served) -> EnrolledRecording:
    """Give a recording to another person, who may be new."""
    return await service.in_store(stentor.move_recording, recording, to.speaker)


@router.delete("/recordings/{id}", status_code=204)
async def remove_recording(recording: Kept, service: Served) -> None:
    """Erase a recording. A person goes with their last."""
    await service.in_store(stentor.remove_recording, recording)
    service.store.forget()
