"""Everything a remote caller can do with runs, whether it comes by HTTP or by MCP."""

import asyncio
import json
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from langchain_core.tracers.langchain import wait_for_all_tracers
from pydantic import ValidationError

from sounding.api import stored
from sounding.api.audit.record import read
from sounding.api.following import checked_message
from sounding.domain.base import digest
from sounding.domain.documents import Document
from sounding.domain.errors import InputError, SoundingError
from sounding.domain.report import Report
from sounding.domain.revision import limit_to_cut_to
from sounding.domain.run import Run, checked_question, checked_run_id, new_run_id
from sounding.domain.settings import Settings
from sounding.researching.handover import inheritance_of
from sounding.runtime.runs import with_sources_of
from sounding.server import uploads
from sounding.server.chats import Chats
from sounding.server.errors import ConflictError, NotFoundError
from sounding.server.jobs import Job, Jobs
from sounding.server.permissions import Permissions
from sounding.server.queue import Ticket, Tickets
from sounding.server.views import Summary, View, tasks_in, units_in
from sounding.storage.database import Storage
from sounding.storage.record import RUNS, find_run, items

_MAX_ANSWER = 200_000


@dataclass(frozen=True)
class _KnownRun:
    """What is known of one run. It has no Run until its job has begun."""

    summary: Summary
    settings: Settings
    run: Run | None
    ticket: Ticket | None


class RunService:
    _storage: Storage
    _tickets: Tickets
    jobs: Jobs
    chats: Chats

    def __init__(self, permissions: Permissions, *, running: int = 4, waiting: int = 64) -> None:
        self.permissions = permissions
        self._limits = (running, waiting)
        self._deciding = asyncio.Lock()

    @asynccontextmanager
    async def opened(self, owner: str) -> AsyncIterator[None]:
        async with stored.opened() as self._storage:
            self._tickets = Tickets(self._storage.store, owner)
            self.chats = Chats(self._storage.store)
            self.jobs = Jobs(self._storage, self._tickets, *self._limits)
            try:
                yield
            finally:
                await self.jobs.aclose()
                await asyncio.to_thread(wait_for_all_tracers)

    async def recover(self) -> None:
        """Go on with what was running or queued when the last server ended."""
        for ticket in await self._tickets.every():
            if ticket.status != "open" or not self.permissions.covers(_settings(ticket)):
                continue
            try:
                if (await self._require(ticket.run_id)).summary.status == "running":
                    continue
                changes = self.permissions.regrant(_settings(ticket), {})
            except SoundingError as error:
                update = {"status": "failed", "error": str(error)}
                await self._tickets.save(ticket.model_copy(update=update))
            else:
                self.jobs.begin(ticket.model_copy(update={"changes": changes}))

    async def check(self, requested: Mapping[str, Any], *, has_uploads: bool = False) -> Settings:
        """The settings that a new run would get."""
        _require_text(requested)
        if (run_id := requested.get("run_id")) is not None:
            await self._require_free(checked_run_id(str(run_id)))
        values = {name: value for name, value in requested.items() if name != "run_id"}
        return await asyncio.to_thread(self.permissions.grant, values, has_uploads=has_uploads)

    async def start(
        self, question: object, requested: Mapping[str, Any], files: Sequence[uploads.Upload] = ()
    ) -> Job:
        asked, run_id = checked_question(question), str(requested.get("run_id") or new_run_id())
        async with self._deciding:
            self.jobs.require_room()
            settings = (await self.check(requested, has_uploads=bool(files))).model_dump()
            if files:
                folder = await asyncio.to_thread(uploads.save, run_id, files)
                settings["docs"] = (*settings["docs"], str(folder))
            return await self._begin(
                Ticket(run_id=run_id, question=asked, started=_now(), settings=settings)
            )

    async def follow_up(self, parent: str, question: object, requested: Mapping[str, Any]) -> Job:
        asked, values = checked_question(question), dict(requested)
        if not isinstance(interactive := values.pop("interactive", False), bool):
            raise InputError("`interactive` must be true or false.")
        async with self._deciding:
            found = await self._require(parent, "followed up", ("complete", "partial"))
            changes = self.permissions.regrant(found.settings, values)
            own = {"interactive": interactive, "profile": self.permissions.defaults.profile}
            settings = found.settings.model_dump() | own
            fields: dict[str, Any] = {"settings": settings, "changes": changes, "parent": parent}
            return await self._begin(
                Ticket(run_id=new_run_id(), question=asked, started=_now(), **fields)
            )

    async def revise(self, parent: str, instruction: object, requested: Mapping[str, Any]) -> Job:
        asked = checked_message(instruction, "revision")
        async with self._deciding:
            found = await self._require(parent, "revised", ("complete", "partial"))
            changes = self.permissions.regrant(found.settings, requested)
            if (profile := self.permissions.defaults.profile) == "cautious":
                limit_to_cut_to(asked, None)
            own = {"interactive": False, "profile": profile, "words": None, "language": ""}
            settings = found.settings.model_dump() | own
            fields: dict[str, Any] = {"settings": settings, "changes": changes, "parent": parent}
            return await self._begin(
                Ticket(
                    run_id=new_run_id(), question=asked, started=_now(), kind="revision", **fields
                )
            )

    async def converse(self, last: str, message: object, requested: Mapping[str, Any]) -> Job:
        """A chat's next message. If the `last` run left no report, it is a new question."""
        found = await self._find(checked_run_id(last)) if last else None
        run = found.run if found else None
        state = await stored.state_of(self._storage, run) if run else {}
        if not run or run.supplied or not await inheritance_of(self._storage.store, run, state):
            return await self.start(message, requested)
        asked, run_id = checked_question(message), str(requested.get("run_id") or new_run_id())
        async with self._deciding:
            self.permissions.regrant(run.settings, {})
            settings = (await self.check(requested)).model_dump()
            if "docs" not in requested:
                settings |= {"docs": (), "web": requested.get("web")}
                settings = with_sources_of(run, settings)
            fields: dict[str, Any] = {"settings": settings, "parent": last, "kind": "chat"}
            return await self._begin(
                Ticket(run_id=run_id, question=asked, started=_now(), **fields)
            )

    async def answer(self, run_id: str, answer: Any, request_id: str | None = None) -> Job:
        _require_text(answer)
        async with self._deciding:
            found = await self._require(run_id, "answered", ("needs_input",))
            answers = digest((await self._state(found)).get("request"))
            if request_id not in (None, answers):
                raise ConflictError(f"Run {run_id} has moved on, and asks something else now.")
            return await self._again(found, {}, answer=answer or "", answers=answers)

    async def resume(self, run_id: str, requested: Mapping[str, Any]) -> Job:
        async with self._deciding:
            statuses = ("partial", "failed", "cancelled", "stopped")
            return await self._again(await self._require(run_id, "resumed", statuses), requested)

    async def cancel(self, run_id: str) -> None:
        if not (job := self.jobs.active.get(run_id)):
            status = (await self._require(run_id)).summary.status
            raise ConflictError(f"Run {run_id} is not at work on this server: it is {status}.")
        await self.jobs.cancel(job)

    async def delete(self, run_id: str) -> None:
        async with self._deciding:
            found = await self._require(run_id)
            if found.summary.status in ("queued", "running"):
                raise ConflictError(f"Run {run_id} is at work. Cancel it first.")
            if found.run:
                await stored.remove(self._storage, run_id)
            else:
                await stored.remove_remains(self._storage, run_id, found.settings.docs)

    async def listing(
        self, query: str = "", offset: int = 0, limit: int | None = None
    ) -> list[Summary]:
        """Newest first: the runs whose question or id holds every word of `query`.

        Only a page's runs are opened, and one that cannot be costs no other its place.
        """
        known = {
            t.run_id: (t.started, t.question, _settings(t)) for t in await self._tickets.every()
        }
        async for item in items(self._storage.store, RUNS):
            if (run := stored.header_of(item)).started:
                known[run.id] = (run.started, run.follow_up or run.question, run.settings)
        words = query.casefold().split()
        matches = [
            (started, run_id)
            for run_id, (started, question, settings) in known.items()
            if all(word in f"{question} {run_id}".casefold() for word in words)
            and self.permissions.covers(settings)
        ]
        summaries = []
        for _, run_id in sorted(matches, reverse=True)[offset:][:limit]:
            with suppress(SoundingError, ValidationError):
                summaries.append((await self._require(run_id)).summary)
        return summaries

    async def view(self, run_id: str) -> View:
        found, job = await self._require(run_id), self.jobs.active.get(run_id)
        status, state = found.summary.status, await self._state(found)
        request = state["request"] if status == "needs_input" else {}
        return View(
            **found.summary.model_dump(),
            stage=job.stage if job else "",
            tokens=job.tokens if job else 0,
            request=_with_unapplied_edits(request, found.ticket),
            request_id=digest(request) if request else "",
            error=found.ticket.error if found.ticket and status == "failed" else "",
            markdown=state["markdown"] if status in stored.FINAL else "",
            tasks=tasks_in(state),
            units=units_in(state),
        )

    async def report(self, run_id: str) -> Report:
        state = await self._state(await self._require(run_id, "read", stored.FINAL))
        return Report.model_validate(state["report"])

    async def read_private_sources(self, run_id: str, report: Report) -> dict[str, str]:
        """The stored text of each cited source that has no web address, by source id."""
        await self._require(run_id, "read", stored.FINAL)
        wanted = {each.id for each in report.sources if each.kind in ("file", "other")}
        if not wanted:
            return {}
        record = await read(self._storage, run_id)
        keys = {found.source.id: found.document for found in record.pool.values()}
        return {id_: record.load(Document, keys[id_]).text for id_ in wanted & keys.keys()}

    async def _again(self, found: _KnownRun, requested: Mapping[str, Any], **fields: Any) -> Job:
        changes = self.permissions.regrant(found.settings, requested)
        known = found.summary.model_dump(exclude={"status"})
        settings = found.settings.model_dump()
        return await self._begin(Ticket(**known, settings=settings, changes=changes, **fields))

    async def _begin(self, ticket: Ticket) -> Job:
        self.jobs.require_room()
        await self._tickets.save(ticket)
        return self.jobs.begin(ticket)

    async def _require_free(self, run_id: str) -> None:
        if await find_run(self._storage.store, run_id) or await self._tickets.find(run_id):
            raise ConflictError(f"The run id {run_id} is in use. Choose another.")

    async def _state(self, found: _KnownRun) -> dict[str, Any]:
        return await stored.state_of(self._storage, found.run) if found.run else {}

    async def _require(
        self, run_id: str, verb: str = "", statuses: Sequence[str] = ()
    ) -> _KnownRun:
        if not (found := await self._find(checked_run_id(run_id))):
            raise NotFoundError(f"There is no run {run_id}.")
        if statuses and (status := found.summary.status) not in statuses:
            raise ConflictError(f"Run {run_id} cannot be {verb}: its status is {status}.")
        return found

    async def _find(self, run_id: str) -> _KnownRun | None:
        """Nothing for a run that read other folders: its report quotes them."""
        job = self.jobs.active.get(run_id)
        ticket = job.ticket if job else await self._tickets.find(run_id)
        status = job.status if job else "stopped"
        if run := await find_run(self._storage.store, run_id):
            settings = run.settings
            known = {"question": run.follow_up or run.question, "started": run.started}
            known["parent"] = run.parent
            status = status if job else await stored.status_of(self._storage, run)
        elif ticket:
            settings = _settings(ticket)
            known = ticket.model_dump(include={"question", "started", "parent"})
        else:
            return None
        if status == "stopped" and ticket and ticket.status != "open":
            status = ticket.status
        summary = Summary.model_validate({**known, "run_id": run_id, "status": status})
        return (
            _KnownRun(summary, settings, run, ticket) if self.permissions.covers(settings) else None
        )


def _settings(ticket: Ticket) -> Settings:
    return Settings.model_validate(ticket.settings | ticket.changes)


def _with_unapplied_edits(request: dict[str, Any], ticket: Ticket | None) -> dict[str, Any]:
    """An edited plan whose job was cancelled in the queue is offered again."""
    answer = ticket.answer if ticket and ticket.answers == digest(request) else None
    has_edits = isinstance(answer, dict) and "spec" in answer
    return {**request, "edited": answer["spec"]} if answer and has_edits else request


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def _require_text(value: object) -> None:
    """Refuse what JSON can spell and the store cannot keep."""
    try:
        size = len(json.dumps(value, ensure_ascii=False, allow_nan=False).encode())
    except ValueError:
        raise InputError("The request holds invalid Unicode or NaN.") from None
    if size > _MAX_ANSWER:
        raise InputError(f"Settings and answers are limited to {_MAX_ANSWER:,} bytes.")
