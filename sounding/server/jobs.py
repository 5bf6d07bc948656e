"""Runs at work in the background: a few at once, the next in order, and their news."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextvars import Context
from typing import Any

from sounding.api import stored
from sounding.api.following import build_on
from sounding.api.running import Result, aresearch, aresume
from sounding.domain.base import digest
from sounding.domain.errors import SoundingError
from sounding.runtime.session import RunDeps
from sounding.server.errors import BusyError
from sounding.server.queue import Ticket, Tickets
from sounding.storage.database import Storage
from sounding.storage.record import find_run

News = dict[str, Any]

_log = logging.getLogger(__name__)


class Job:
    task: asyncio.Task[None]

    def __init__(self, ticket: Ticket) -> None:
        self.ticket = ticket
        self.status = "queued"
        self.stage = ""
        self.tokens = 0
        self.error: SoundingError | None = None
        """Why it could not be done at all."""
        self._news: list[News] = []
        self._changed = asyncio.Event()

    def hear(self, news: News) -> None:
        self.stage = news.get("stage", self.stage)
        self.tokens = news.get("tokens", self.tokens)
        self._news.append(news)
        self.wake()

    def wake(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()

    async def news(self) -> AsyncIterator[News]:
        """Everything so far, then the rest as it comes."""
        told = 0
        while told < len(self._news) or not self.task.done():
            if told == len(self._news):
                await self._changed.wait()
            else:
                told += 1
                yield self._news[told - 1]

    async def ended(self) -> None:
        """Wait for the end. A caller that gives up does not stop the run."""
        await asyncio.wait([self.task])


class Jobs:
    def __init__(self, storage: Storage, tickets: Tickets, running: int, waiting: int) -> None:
        self.active: dict[str, Job] = {}
        self._storage, self._tickets = storage, tickets
        self._slots = asyncio.Semaphore(running)
        self._room = running + waiting

    def require_room(self, count: int = 1) -> None:
        if len(self.active) + count > self._room:
            raise BusyError(
                f"The server holds at most {self._room} runs, and has {len(self.active)}. "
                "Try again when one has finished."
            )

    def begin(self, ticket: Ticket) -> Job:
        def leave(_: object) -> None:
            del self.active[ticket.run_id]
            job.wake()

        job = self.active[ticket.run_id] = Job(ticket)
        # An empty context keeps the run out of the request's callbacks and trace.
        job.task = asyncio.create_task(self._work(job), context=Context())
        job.task.add_done_callback(leave)
        return job

    async def cancel(self, job: Job) -> None:
        job.task.cancel()
        await job.ended()
        if job.task.cancelled():
            await self._tickets.save(job.ticket.model_copy(update={"status": "cancelled"}))

    async def aclose(self) -> None:
        """Stop working. The tickets stay open."""
        tasks = [job.task for job in self.active.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _work(self, job: Job) -> None:
        ticket = job.ticket
        try:
            async with self._slots:
                job.status = "running"
                error = (await self._carry_out(job)).error
        except SoundingError as refusal:
            job.error, error = refusal, str(refusal)
        except Exception as fault:  # noqa: BLE001 - one run's fault is that run's status
            _log.exception("Run %s failed", ticket.run_id)
            error = f"Unexpected {type(fault).__name__}. The server's log shows where."
        if error:
            await self._tickets.save(ticket.model_copy(update={"status": "failed", "error": error}))
        else:
            await self._tickets.drop(ticket.run_id)

    async def _carry_out(self, job: Job) -> Result:
        ticket = job.ticket
        run_id, question = ticket.run_id, ticket.question
        if run := await find_run(self._storage.store, run_id):
            request = (await stored.state_of(self._storage, run)).get("request")
            answer = ticket.answer if digest(request) == ticket.answers else None
            return await aresume(run_id, answer, on_progress=job.hear, **ticket.changes)
        options = {"on_progress": job.hear, **ticket.settings, **ticket.changes}
        options["supplied"] = RunDeps(started=ticket.started)
        if ticket.parent:
            return await build_on(
                ticket.parent, question, ticket.kind, new_run_id=run_id, **options
            )
        return await aresearch(question, run_id=run_id, **options)
