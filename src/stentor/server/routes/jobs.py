"""Scans and comparisons, which run in the background, and the jobs that follow them."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import astuple, fields, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Response, UploadFile
from pydantic import Field, Json
from starlette.exceptions import HTTPException

import stentor
from stentor.base.errors import OptionError, Refusal
from stentor.base.tables import write_rows
from stentor.corpus.names import clean_name
from stentor.diarization.annotations import segment_row
from stentor.diarization.results import Scan, Segment
from stentor.forensics.case import Case
from stentor.server.errors import Failure
from stentor.server.forms import AudioForm, Choosing, Count, Selection, Strict, multipart
from stentor.server.jobs import JobStatus, Names, Outcome, written
from stentor.server.service import Served

router = APIRouter(tags=["jobs"])

FILE = "application/octet-stream"


class ScanForm(AudioForm, Choosing):
    anonymous: Annotated[bool, Field(description="Only tell the voices apart")] = False
    speakers: Annotated[Count | None, Field(description="Their number, if it is known")] = None


class Selections(Strict):
    """One for each file of that side, in order."""

    known: tuple[Selection, ...] = ()
    questioned: tuple[Selection, ...] = ()


class CaseDetails(Case):
    __pydantic_config__ = Strict.model_config


class CompareForm(Strict):
    known: list[UploadFile]
    questioned: list[UploadFile]
    selections: Json[Selections] | None = None
    case: Json[CaseDetails] | None = None
    sex: Literal["f", "m"] | None = None
    one_talker: bool = False


class Renaming(Strict):
    names: dict[str, str] = Field(default={}, description="By voice, such as voice-1")


@router.post("/scan", status_code=202)
async def scan(form: Annotated[ScanForm, multipart()], service: Served) -> JobStatus:
    """Start to find who speaks when. The result has `segments`, and their `evidence` in words."""
    recording, store = await service.playable(await form.read(form.audio)), service.store

    def work(executor: Executor) -> Outcome:
        anonymous = form.anonymous or not (form.among or form.via or store.has_speakers())
        result = stentor.scan(
            recording,
            store=None if anonymous else store.path,
            among=form.among or None,
            via=form.via,
            anonymous=anonymous,
            speakers=form.speakers,
            model=store.model(),
            executor=executor,
            **vars(form.rule),
        )
        evidence = [segment_row(turn).get("Evidence") for turn in result.segments]
        shown = vars(result) | {"model": Path(result.model).name, "evidence": evidence}
        return Outcome(shown, {name: partial(_export, result, name) for name in _EXPORTS})

    return service.jobs.start("scan", work)


def _write_csv(result: Scan, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        write_rows(file, [[each.name for each in fields(Segment)], *map(astuple, result.segments)])


_EXPORTS: dict[str, Callable[[Scan, Path], None]] = {
    "turns.csv": _write_csv,
    "turns.rttm": stentor.write_rttm,
    "turns.TextGrid": stentor.write_textgrid,
    "timeline.html": stentor.write_timeline,
}


def _export(result: Scan, file: str, names: Names) -> bytes:
    def named(voice: str) -> str:
        return names.get(voice, voice)

    segments = tuple(
        replace(each, voice=named(each.voice), overlap=tuple(map(named, each.overlap)))
        for each in result.segments
    )
    overlaps = tuple(replace(each, voice=named(each.voice)) for each in result.overlaps)
    renamed = replace(result, segments=segments, overlaps=overlaps)
    return written(partial(_EXPORTS[file], renamed), file)[file]


@router.post("/compare", status_code=202)
async def compare(form: Annotated[CompareForm, multipart()], service: Served) -> JobStatus:
    """Start to weigh questioned recordings against a known voice. The result lists its lines."""
    chosen = form.selections or Selections()
    known, questioned = [
        [await service.playable(await way.read(upload)) for upload, way in _paired(uploads, ways)]
        for uploads, ways in ((form.known, chosen.known), (form.questioned, chosen.questioned))
    ]

    def work(executor: Executor) -> Outcome:
        comparison = stentor.compare(
            known,
            questioned,
            case=form.case,
            population=service.population,
            sex=form.sex,
            model=service.store.model(),
            one_talker=form.one_talker,
            executor=executor,
        )
        said = [
            Failure.of(each) if isinstance(each, Refusal) else stentor.state(comparison, each)
            for each in (*comparison.findings, *comparison.unused)
        ]
        if not comparison.questioned:
            return Outcome(said)
        files = written(partial(stentor.write_comparison_report, comparison), "report.html")
        return Outcome(said, {name: partial(_as_written, each) for name, each in files.items()})

    return service.jobs.start("compare", work)


def _paired(
    uploads: list[UploadFile], ways: Sequence[Selection]
) -> list[tuple[UploadFile, Selection]]:
    if len(ways) not in (0, len(uploads)):
        raise OptionError("selections must have one entry for each file of a side, or none")
    return list(zip(uploads, ways or [Selection()] * len(uploads), strict=True))


def _as_written(content: bytes, _: Names) -> bytes:
    return content


@router.get("/jobs/{id}")
async def show_job(id: str, service: Served) -> JobStatus:
    """Give a job's progress, or its result."""
    return service.jobs.get(id).status


@router.delete("/jobs/{id}", status_code=204)
async def cancel_job(id: str, service: Served) -> None:
    """Stop a job, or forget its result."""
    service.jobs.cancel(id)


@router.get("/jobs/{id}/{file}", response_class=Response, responses={200: {"content": {FILE: {}}}})
async def job_file(id: str, file: str, service: Served) -> Response:
    """Give one of a finished job's `files`."""
    return await renamed_job_file(id, file, Renaming(), service)


@router.post("/jobs/{id}/{file}", response_class=Response, responses={200: {"content": {FILE: {}}}})
async def renamed_job_file(id: str, file: str, renaming: Renaming, service: Served) -> Response:
    """Give one of a scan's `files`, with your own names in place of its voices' labels."""
    outcome = service.jobs.get(id).outcome
    if outcome is None or file not in outcome.files:
        raise HTTPException(409, "the job is not done, or does not have that file")
    names = {voice: clean_name(name) for voice, name in renaming.names.items()}
    content = await service.store_workers.run(outcome.files[file], names)
    headers = {"Content-Disposition": f'attachment; filename="{file}"'}
    return Response(content, headers=headers, media_type=FILE)
