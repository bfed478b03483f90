"""The sound check: a script to play over a link, and the far end's recording of it."""

from concurrent.futures import Executor
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Response
from pydantic import Field

import stentor
from stentor.base.messages import Message
from stentor.corpus.names import clean_name
from stentor.recognition.soundcheck import SoundCheck
from stentor.server.forms import AudioForm, Strict, multipart
from stentor.server.jobs import JobStatus, Outcome, written
from stentor.server.service import Served
from stentor.store.connection import is_created

router = APIRouter(tags=["sound checks"])

WAV, SCRIPT = "audio/wav", "script.wav"


class ScriptOptions(Strict):
    minutes: float = 6


class SoundCheckForm(AudioForm):
    force: Annotated[bool, Field(description="Replace a link of this name")] = False


@router.post("/soundcheck-script", response_class=Response, responses={200: {"content": {WAV: {}}}})
async def soundcheck_script(options: ScriptOptions, service: Served) -> Response:
    """Make the file to play over a link. It holds the enrolled people's voices."""
    write = partial(stentor.write_soundcheck_script, store=service.store.path, **dict(options))
    files = await service.audio_workers.run(written, write, SCRIPT)
    return Response(files[SCRIPT], media_type=WAV)


@router.get("/soundchecks")
async def list_soundchecks(service: Served) -> list[SoundCheck]:
    """List the links that the store knows, with what each is expected to give."""
    store = service.store

    def links() -> list[SoundCheck]:
        return list(stentor.list_soundchecks(store=store.path, model=store.model()))

    return await service.store_workers.run(lambda: links() if is_created(store.path) else [])


@router.post("/soundchecks/{name:path}", status_code=202)
async def add_soundcheck(
    name: str, form: Annotated[SoundCheckForm, multipart()], service: Served
) -> JobStatus:
    """Start to learn a link from the far end's recording of the script."""
    name, store = clean_name(name), service.store
    recording = await service.playable(await form.read(form.audio))

    def work(executor: Executor) -> Outcome:
        add = partial(stentor.add_soundcheck, store=store.path, model=store.model())
        return Outcome(add(name, recording, force=form.force, executor=executor))

    return service.jobs.start("soundcheck", work)


@router.delete("/soundchecks/{name:path}", status_code=204)
async def remove_soundcheck(name: str, service: Served) -> None:
    """Erase a link's audio, and all that was learned from it."""
    name = clean_name(name)
    missing = Message(f"there is no sound check called {name}", "no-such-link", name=name)
    await service.store_workers.run(service.found, lambda store: store.links.named(name), missing)
    await service.in_store(stentor.remove_soundcheck, name)
    service.store.forget()
