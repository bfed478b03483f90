"""One recording in, one answer out."""

from collections.abc import AsyncIterator, Sequence
from typing import Annotated

from fastapi import APIRouter
from pydantic import Field
from starlette.exceptions import HTTPException
from starlette.responses import StreamingResponse

import stentor
from stentor.audio.decode import decode_windows
from stentor.audio.encode import as_pcm
from stentor.base.batch import INLINE
from stentor.base.messages import Message
from stentor.corpus.recording import Recording
from stentor.effort.detection import Detection
from stentor.recognition.gallery import Identification
from stentor.server.errors import accepted
from stentor.server.forms import AudioForm, Choosing, Deciding, SpeechForm, multipart
from stentor.server.service import Served, Service

router = APIRouter(tags=["recognition"])

DECODED_SECONDS = 30  # at a time
PCM = "application/octet-stream"


class IdentifyForm(SpeechForm, Choosing):
    top: Annotated[int, Field(ge=0, lt=2**31, description="Candidates to list; 0 is all")] = 3


class VerifyForm(SpeechForm, Deciding):
    pass


@router.post("/identify")
async def identify(form: Annotated[IdentifyForm, multipart()], service: Served) -> Identification:
    """Say which of the enrolled people is speaking, if any."""
    recording = await form.read(form.audio)
    return await service.audio_workers.run(_judge, service, recording, form, form.among, form.top)


@router.post("/speakers/{name:path}/verify")
async def verify(
    name: str, form: Annotated[VerifyForm, multipart()], service: Served
) -> Identification:
    """Say whether one enrolled person is speaking."""
    recording = await form.read(form.audio)
    return await service.audio_workers.run(_judge, service, recording, form, [name], 1)


def _judge(
    service: Service,
    recording: Recording,
    form: IdentifyForm | VerifyForm,
    among: Sequence[str],
    top: int,
) -> Identification:
    names = tuple(map(service.enrolled, among)) or None
    if not (recognizer := service.store.recognizer(names, form.via, form.rule)):
        raise HTTPException(409, Message("nobody is enrolled yet", "nobody-enrolled"))
    (result,) = recognizer.identify(recording, top=top, one_talker=form.one_talker)
    service.metrics.decisions.labels("upload", (answer := accepted(result)).decision).inc()
    return answer


@router.post("/detect")
async def detect(form: Annotated[AudioForm, multipart()], service: Served) -> Detection:
    """Measure a recording's effort, its speech and its faults. Nothing is kept."""
    results = stentor.detect(await form.read(form.audio), executor=INLINE)
    return accepted(await service.audio_workers.run(lambda: next(results)))


@router.post("/decode", response_class=StreamingResponse, responses={200: {"content": {PCM: {}}}})
async def decode(form: Annotated[AudioForm, multipart()], service: Served) -> StreamingResponse:
    """Give a recording as Stentor hears it: mono 16-bit little-endian PCM at 16 kHz."""
    windows = decode_windows(await form.read(form.audio), seconds=DECODED_SECONDS)

    def more() -> bytes:
        return b"" if (window := next(windows, None)) is None else as_pcm(window.samples)

    async def parts(part: bytes) -> AsyncIterator[bytes]:
        while part:
            yield part
            part = await service.audio_workers.resume(more)

    return StreamingResponse(parts(await service.audio_workers.run(more)), media_type=PCM)
