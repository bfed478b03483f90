"""The multipart forms. Audio arrives only as content: nothing here is ever opened as a path."""

import re
from dataclasses import replace
from typing import Annotated, Any

from fastapi import Form, Request, UploadFile
from pydantic import BaseModel, ConfigDict, Field
from starlette.exceptions import HTTPException

from stentor.backend.decision import Rule
from stentor.base.filetypes import RAW_ENCODINGS
from stentor.corpus.recording import Encoded, Recording
from stentor.corpus.selection import parse_times
from stentor.effort.estimate import LEVELS

MAX_FILE_NAME = 200
MAX_TIMES = 50_000  # characters
LISTS = ("known", "questioned", "among")  # the only fields that may be given twice

Count = Annotated[int, Field(ge=1, lt=2**31)]


def multipart() -> Any:
    return Form(media_type="multipart/form-data")


class Strict(BaseModel):
    """A misspelt option is refused, and never ignored."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Reading(Strict):
    """How to read a file, as the command line's options of the same names say."""

    channel: Count | None = None
    track: Count | None = None
    raw_rate: Count | None = None
    raw_encoding: Annotated[str | None, Field(description=", ".join(RAW_ENCODINGS))] = None

    async def read(self, upload: UploadFile) -> Recording:
        name = re.split(r"[/\\]", upload.filename or "")[-1][-MAX_FILE_NAME:]
        name = "".join(filter(str.isprintable, name))
        source = Encoded(await upload.read(), name if name.strip(". ") else Encoded.name)
        return Recording(source, **self.model_dump(include=set(Reading.model_fields)))


class Selection(Reading):
    time: Annotated[
        str | None, Field(max_length=MAX_TIMES, description="Ranges, such as 10-25.5,1:10-1:30")
    ] = None
    effort: Annotated[
        str | None, Field(description=f"{', '.join(LEVELS)}. The default is to detect it.")
    ] = None

    async def read(self, upload: UploadFile) -> Recording:
        spans = parse_times(self.time) if self.time else ()
        return replace(await super().read(upload), spans=spans, effort=self.effort)


class Deciding(Strict):
    prior: Annotated[float, Field(gt=0, le=1)] = 0.5
    confidence: Annotated[float, Field(gt=0.5, lt=1)] = 0.9
    via: Annotated[
        str | None, Field(description="A sound check's name, or none. The default is to detect it.")
    ] = None

    @property
    def rule(self) -> Rule:
        return Rule(self.prior, self.confidence)


class Choosing(Deciding):
    among: Annotated[list[str], Field(description="Only these candidates")] = []


class AudioForm(Reading):
    audio: UploadFile


class SpeechForm(Selection):
    audio: UploadFile
    one_talker: bool = False


async def plain_form(request: Request) -> None:
    """Refuse what would be ignored: options in the address, and all but the last of a field."""
    if request.method != "POST":
        return
    if request.query_params:
        raise HTTPException(422, "options go in the body, and not in the address")
    form = await request.form()
    if repeated := [name for name in form if name not in LISTS and len(form.getlist(name)) > 1]:
        raise HTTPException(422, f"{repeated[0]} is given twice; a request takes one")
