"""The multipart forms. Audio arrives only as content: nothing here is ever opened as a path."""

import re
from dataclasses import replace
from typing import Annotated, Any, cast

from fastapi import Form, Request, UploadFile
from pydantic import BaseModel, ConfigDict, Field, create_model
from starlette.exceptions import HTTPException

from stentor.backend.decision import Rule
from stentor.base import options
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


def _form_of(group: type) -> Any:
    """The form with a field for each option of one of the library's groups."""
    fields: dict[str, Any] = {
        name: (kind, Field(about.default, description=about.help, **cast(Any, about.limits)))
        for name, (kind, about) in options.declared(group).items()
        if about
    }
    return create_model(group.__name__, __base__=Strict, **fields)


class Reading(_form_of(options.Reading)):  # type: ignore[misc]
    async def read(self, upload: UploadFile) -> Recording:
        name = re.split(r"[/\\]", upload.filename or "")[-1][-MAX_FILE_NAME:]
        name = "".join(filter(str.isprintable, name))
        source = Encoded(await upload.read(), name if name.strip(". ") else Encoded.name)
        return Recording(source, **options.only(options.Reading, dict(self)))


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


class Deciding(_form_of(options.Deciding)):  # type: ignore[misc]
    via: Annotated[
        str | None, Field(description="A sound check's name, or none. The default is to detect it.")
    ] = None

    @property
    def rule(self) -> Rule:
        return Rule(self.prior, self.confidence)


class Choosing(Deciding):
    among: Annotated[list[str], Field(default_factory=list, description="Only these candidates")]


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
