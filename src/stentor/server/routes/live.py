"""Live streams, the board that shows them, and the review of their turns."""

import asyncio
import itertools
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Response, WebSocket, WebSocketDisconnect
from pydantic import Field, TypeAdapter

from stentor.audio.encode import pack_losslessly
from stentor.audio.spectrum import RATE
from stentor.audio.stream import MAX_RATE, MIN_RATE, PcmStream
from stentor.base.errors import OptionError, StentorError
from stentor.corpus.recording import Encoded, Recording
from stentor.diarization.endpointing import Endpointer, Playout, Utterance
from stentor.diarization.live import Candidates, StreamNamer
from stentor.diarization.results import Segment
from stentor.recognition.enrolment import Enrolment
from stentor.server import limits
from stentor.server.access import SUBPROTOCOL
from stentor.server.errors import busy
from stentor.server.forms import Choosing
from stentor.server.review import Review
from stentor.server.routes.people import FLAC, Named
from stentor.server.service import Served, Service

router, sockets = APIRouter(tags=["live"]), APIRouter()

BOARD_TURNS = 100
BOARD_SECONDS = 0.1  # between two messages to a board
CLOSE_REASON_BYTES = 123  # all that a WebSocket's close frame holds

_numbers = itertools.count(1)


class ListenOptions(Choosing):
    rate: Annotated[int, Field(ge=MIN_RATE, le=MAX_RATE)] = RATE
    name: Annotated[str | None, Field(min_length=1, max_length=80)] = None


@dataclass(frozen=True)
class Board:
    """`shown` has the ids of the latest turns, and `changed` those that the client lacks."""

    streams: list[str]
    shown: list[str]
    changed: list[Review]


_TURN, _BOARD = TypeAdapter(Segment), TypeAdapter(Board)


@sockets.websocket("/listen")
async def listen(
    socket: WebSocket, options: Annotated[ListenOptions, Query()], service: Served
) -> None:
    candidates = await service.turn_workers.run(_candidates, service, options)
    if len(service.reviews.streams) >= limits.STREAMS:
        raise busy(f"{limits.STREAMS} streams are connected")
    name = options.name or f"stream-{next(_numbers)}"
    namer = StreamNamer(name, candidates, options.rule)
    with service.reviews.connected(name):
        await _accept(socket)
        code, reason = 1000, ""
        try:
            async for utterance in _utterances(socket, options.rate, service):
                await _announce(socket, namer, utterance, service)
        except StentorError as error:
            code, reason = 1008, str(error).encode()[:CLOSE_REASON_BYTES].decode(errors="ignore")
        with suppress(WebSocketDisconnect, RuntimeError):
            await socket.close(code, reason)


def _candidates(service: Service, options: ListenOptions) -> Candidates:
    """A name or a link that is not there is refused now, and not at the first turn."""
    among = tuple(map(service.enrolled, options.among)) or None
    service.store.candidates(among, options.via)
    return partial(service.store.candidates, among, options.via)


async def _utterances(socket: WebSocket, rate: int, service: Service) -> AsyncIterator[Utterance]:
    """Nothing is read while an utterance is worked on, so a fast sender is slowed, not queued."""
    pcm, endpointer, playout, held = PcmStream(rate, RATE), Endpointer(), Playout(), bytearray()

    def hear(data: bytes, stopped: bool) -> list[Utterance]:
        found = endpointer.push(pcm.samples(data))
        return found + endpointer.flush() if stopped else found

    ended = False
    while not ended:
        data = b""
        with suppress(TimeoutError):
            async with asyncio.timeout(playout.patience(time.monotonic())):
                message = await socket.receive()
            if message.get("text") is not None:
                raise OptionError("send binary messages of mono 16-bit little-endian PCM")
            ended = not (data := message.get("bytes") or b"")
        playout.received(len(data) / 2 / rate, time.monotonic())
        held += data
        if not data or len(held) / 2 / rate >= endpointer.wanted / RATE:
            for utterance in await service.vad_workers.resume(hear, bytes(held), not data):
                yield utterance
            held.clear()


async def _announce(
    socket: WebSocket, namer: StreamNamer, heard: Utterance, service: Service
) -> None:
    """A turn reaches the board even where its sender has gone."""
    with service.metrics.naming.time():
        turns = await service.turn_workers.resume(namer.turns, heard)
    for turn in turns:
        with suppress(WebSocketDisconnect, RuntimeError):
            await socket.send_text(_TURN.dump_json(turn).decode())
        service.metrics.decisions.labels("live", turn.decision).inc()
    for turn in turns:
        samples = heard.between(turn.start, turn.end)[:, 0]
        service.reviews.add(turn, await service.turn_workers.resume(pack_losslessly, samples, RATE))


@sockets.websocket("/board")
async def board(socket: WebSocket, service: Served) -> None:
    reviews, sent = service.reviews, dict[str, Review]()
    if len(reviews.watchers) >= limits.BOARDS:
        raise busy(f"{limits.BOARDS} boards are open")
    with reviews.watching() as changed, suppress(WebSocketDisconnect):
        await _accept(socket)
        leaving = asyncio.ensure_future(socket.receive())
        leaving.add_done_callback(lambda _: changed.set())
        while not leaving.done():
            changed.clear()
            shown = {review.id: review for review in reviews.reviews()[:BOARD_TURNS]}
            fresh = [review for review in shown.values() if sent.get(review.id) is not review]
            message, sent = Board(reviews.streams, list(shown), fresh), shown
            await socket.send_text(_BOARD.dump_json(message).decode())
            await asyncio.gather(changed.wait(), asyncio.sleep(BOARD_SECONDS))


async def _accept(socket: WebSocket) -> None:
    await socket.accept(SUBPROTOCOL if SUBPROTOCOL in socket.scope["subprotocols"] else None)


@router.get("/review")
async def list_turns(service: Served) -> list[Review]:
    """List the recent turns of all live streams, the newest first."""
    return service.reviews.reviews()


@router.get("/review/{id}/audio", response_class=Response, responses={200: {"content": {FLAC: {}}}})
async def turn_audio(id: str, service: Served) -> Response:
    """Give a recent turn's audio."""
    return Response(service.reviews.get(id)[1], media_type=FLAC)


@router.post("/review/{id}/confirm")
async def confirm_turn(id: str, named: Named, service: Served) -> Enrolment:
    """Say who spoke a recent turn, which enrols it."""
    review, flac = service.reviews.get(id)
    name = f"{review.turn.file}, {review.heard.astimezone():%Y-%m-%d %H:%M:%S}"
    recording = Recording(Encoded(flac, name))
    enrolment = await service.audio_workers.run(service.enroll, named.speaker, recording)
    service.reviews.confirm(id, enrolment.speaker)
    return enrolment


@router.delete("/review/{id}", status_code=204)
async def discard_turn(id: str, service: Served) -> None:
    """Forget a recent turn and its audio now."""
    service.reviews.get(id)
    service.reviews.discard(lambda review: review.id == id)
