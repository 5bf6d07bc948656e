"""The routes under /runs."""

import asyncio
import json
import re
from collections.abc import AsyncIterator
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Depends, Form, Query, Request, Response, UploadFile
from pydantic import BaseModel, ConfigDict, Field, Json
from sse_starlette import EventSourceResponse

from sounding import publish
from sounding.server import uploads
from sounding.server.errors import NotFoundError
from sounding.server.jobs import Job
from sounding.server.service import RunService
from sounding.server.views import Summary, View

_MEDIA_TYPES = {
    "html": "text/html",
    "md": "text/markdown",
    "json": "application/json",
    "csl": "application/json",
    "bib": "text/plain",
    "pdf": "application/pdf",
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
}
_LONGEST_NAME = 60

router = APIRouter(prefix="/runs", tags=["runs"])


class Changes(BaseModel):
    model_config = ConfigDict(extra="forbid")

    settings: dict[str, Any] = Field(default={}, description="As in `config.configurable`.")


class Question(Changes):
    question: str


class Instruction(Changes):
    instruction: str = Field(description="What should change, in words.")


class Answer(BaseModel):
    model_config = ConfigDict(extra="forbid")

    answer: str | dict[str, Any] = Field(
        description='Words, "approve", or {"spec": …} with the edited plan.'
    )
    request_id: str | None = Field(
        default=None, description="The run's `request_id`. An answer to an earlier one is refused."
    )


async def _service(request: Request) -> RunService:
    service: RunService = request.app.state.service
    return service


Service = Annotated[RunService, Depends(_service)]


@router.get("")
async def list_runs(
    service: Service,
    q: Annotated[str, Query(max_length=500)] = "",
    offset: Annotated[int, Query(ge=0)] = 0,
    limit: Annotated[int | None, Query(ge=1)] = None,
) -> list[Summary]:
    """Runs, newest first. `q` keeps those whose question holds all of its words."""
    return await service.listing(q, offset, limit)


@router.post("", status_code=202)
async def start(service: Service, body: Question) -> View:
    """Start a run, and return at once."""
    return await _accepted(service, await service.start(body.question, body.settings))


@router.post("/upload", status_code=202)
async def start_with_files(
    service: Service,
    question: Annotated[str, Form()],
    files: list[UploadFile],
    settings: Annotated[Json[dict[str, Any]] | None, Form()] = None,
) -> View:
    """Start a run on uploaded documents, which no other run can read."""
    uploads = [(file.filename or "", file.file) for file in files]
    return await _accepted(service, await service.start(question, settings or {}, uploads))


@router.post("/upload/check")
async def check_file(file: UploadFile) -> uploads.Check:
    """Whether a document can be read, before any run is started on it."""
    return await asyncio.to_thread(uploads.check, (file.filename or "", file.file))


@router.get("/{run_id}")
async def view(service: Service, run_id: str) -> View:
    return await service.view(run_id)


@router.get("/{run_id}/events")
async def follow(service: Service, run_id: str) -> EventSourceResponse:
    """A `progress` event for all news since work last began, then `end` with the run."""
    await service.view(run_id)

    async def events() -> AsyncIterator[dict[str, str]]:
        while job := service.jobs.active.get(run_id):
            async for news in job.news():
                yield {"event": "progress", "data": json.dumps(news)}
            await asyncio.sleep(0)
        yield {"event": "end", "data": (await service.view(run_id)).model_dump_json()}

    return EventSourceResponse(events())


@router.post("/{run_id}/answer", status_code=202)
async def answer(service: Service, run_id: str, body: Answer) -> View:
    """Answer a run that needs input."""
    return await _accepted(service, await service.answer(run_id, body.answer, body.request_id))


@router.post("/{run_id}/cancel")
async def cancel(service: Service, run_id: str) -> View:
    """Stop a run. What it has done is kept."""
    await service.cancel(run_id)
    return await service.view(run_id)


@router.post("/{run_id}/resume", status_code=202)
async def resume(service: Service, run_id: str, body: Changes | None = None) -> View:
    """Finish a stopped run, or retry what a partial one lost."""
    return await _accepted(service, await service.resume(run_id, body.settings if body else {}))


@router.post("/{run_id}/follow-up", status_code=202)
async def follow_up(service: Service, run_id: str, body: Question) -> View:
    """Start a run that builds on a finished one."""
    return await _accepted(service, await service.follow_up(run_id, body.question, body.settings))


@router.post("/{run_id}/revise", status_code=202)
async def revise(service: Service, run_id: str, body: Instruction) -> View:
    """Start a run that changes a finished report as instructed, and keeps the rest."""
    return await _accepted(service, await service.revise(run_id, body.instruction, body.settings))


@router.delete("/{run_id}", status_code=204)
async def delete(service: Service, run_id: str) -> None:
    """Remove a run and its uploads."""
    await service.delete(run_id)


@router.get("/{run_id}/{file}")
async def download(service: Service, run_id: str, file: str, context: bool = False) -> Response:
    """One export of the report, such as report.html or report.pdf, fit to hand on.

    With `context`, report.html is the owner's page, which holds the text of private sources.
    """
    formats = {name: format_ for format_, name in publish.FILE_NAMES.items()}
    if file not in formats:
        raise NotFoundError(f"A run has these files: {', '.join(formats)}.")
    report = await service.report(run_id)
    if context and formats[file] == "html":
        earlier = f"../../#/runs/{quote(report.parent.run_id, safe='')}" if report.parent else ""
        texts = await service.read_private_sources(run_id, report)
        content = await asyncio.to_thread(publish.render_for_owner, report, texts, earlier)
    else:
        content = await asyncio.to_thread(publish.render, report, formats[file])
    name = quote(_download_name(report.title or run_id, file), safe="")
    headers = {
        "Content-Disposition": f"inline; filename*=UTF-8''{name}",
        "X-Content-Type-Options": "nosniff",
        "Content-Security-Policy": "frame-ancestors 'self'",
    }
    return Response(content, headers=headers, media_type=_MEDIA_TYPES.get(formats[file]))


def _download_name(title: str, file: str) -> str:
    """The title's words, with the suffix of a file such as report.csl.json."""
    stem = re.sub(r"[\W_]+", "-", title)[:_LONGEST_NAME].strip("-")
    return file.replace("report", stem or "report", 1)


async def _accepted(service: RunService, job: Job) -> View:
    return await service.view(job.ticket.run_id)
