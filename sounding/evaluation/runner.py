"""Many tasks as ordinary runs: concurrent, resumable and within one allowance."""

import asyncio
import os
import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from sounding.api import stored
from sounding.api.running import Result, aresearch, aresume
from sounding.domain.base import Data
from sounding.domain.errors import InputError, SoundingError
from sounding.domain.report import Report, Usage
from sounding.domain.run import checked_question
from sounding.domain.settings import Settings
from sounding.evaluation.allowance import Allowance
from sounding.evaluation.asking import together
from sounding.evaluation.folder import load, save
from sounding.evaluation.tasks import Task
from sounding.models.budget import usage_of
from sounding.models.choice import is_hosted
from sounding.storage.database import Storage
from sounding.storage.record import Record, find_run
from sounding.tools.language import by_script

SPENDING = {
    *("context_window", "concurrency", "call_timeout"),
    *("max_tokens", "max_cost", "max_minutes", "max_searches", "price"),
}
"""The settings that may change when an experiment goes on."""
_FAILURES_IN_A_ROW = 3
_OUTCOME, _REPORT = "outcome.json", "data.json"

Say = Callable[[str], None]


class Outcome(Data):
    run_id: str
    question: str
    settings: dict[str, Any]
    status: str = "pending"
    """A run's final status, or failed, pending (never started) or stopped."""
    error: str = ""
    usage: Usage = Usage()
    started: str = ""
    ended: str = ""


@dataclass(frozen=True)
class Job:
    """All that a run learns of its task: no rubric, fact or reference is part of it."""

    name: str
    question: str
    settings: Settings
    folder: Path

    @classmethod
    def of(cls, task: Task, settings: Settings, folder: Path, words: int | None = None) -> "Job":
        question = task.prompt
        if words:
            is_chinese = by_script(question) == "zh"
            question += f"（不超过{words}字）" if is_chinese else f" (At most {words} words.)"
        narrowed = {
            "exclude": (*settings.exclude, *task.exclude),
            "released": settings.released if task.released is None else task.released,
            "since": max(settings.since, task.since),
            "until": min(filter(None, (settings.until, task.until)), default=""),
        }
        settings = settings.model_copy(update=narrowed)
        name = " ".join([task.name, *settings.ablate])
        return cls(name, checked_question(question), settings, folder / "runs" / task.name)

    def outcome(self) -> Outcome:
        """The stored outcome, which must be of this very question and these settings."""
        free = {*SPENDING, "released"}
        fixed = self.settings.model_dump(mode="json", exclude=free, exclude_defaults=True)
        if not (self.folder / _OUTCOME).exists():
            run_id = f"eval-{secrets.token_hex(5)}"
            return Outcome(run_id=run_id, question=self.question, settings=fixed)
        outcome = load(Outcome, self.folder / _OUTCOME)
        before, now = (
            {**outcome.settings, "question": outcome.question},
            {**fixed, "question": self.question},
        )
        if changed := sorted(key for key in before | now if before.get(key) != now.get(key)):
            raise InputError(
                f"{self.folder} was run with another `{changed[0]}`. "
                "Repeat the first command, or choose another folder."
            )
        return outcome

    def report(self) -> Report | None:
        is_final = self.outcome().status in stored.FINAL
        return load(Report, self.folder / _REPORT) if is_final else None


@dataclass(frozen=True)
class Pace:
    jobs: int | None = None
    """Runs at once. Default: four, or one with an embedded model."""
    total_tokens: int | None = None
    total_cost: float | None = None
    retry: bool = False
    """Whether partial runs go on too. Failed and stopped ones always do."""


async def run_jobs(
    jobs: Sequence[Job], root: Path, pace: Pace, allowance: Allowance, say: Say
) -> None:
    """Do what is left of the jobs. All that was ever run under `root` counts as spent."""
    outcomes = [job.outcome() for job in jobs]
    due = ("pending", "stopped", "failed", *(["partial"] if pace.retry else []))
    waiting = [(job, o) for job, o in zip(jobs, outcomes, strict=True) if o.status in due]
    queue, done, failures = iter(waiting), 0, 0

    async def work(storage: Storage) -> None:
        nonlocal done, failures
        for job, outcome in queue:
            spent = await _usage(storage, outcome)
            async with allowance.reserve(spent) as fits:
                if failures >= _FAILURES_IN_A_ROW:
                    return
                if not fits:
                    continue
                outcome = await _run(storage, job, outcome)
                allowance.charge(outcome.usage, less=spent)
            done += 1
            failures = failures + 1 if outcome.status == "failed" else 0
            say(f"[{done}/{len(waiting)}] {job.name}: {outcome.status}. {outcome.error}".strip())

    async with stored.opened() as storage:
        for file in root.glob(f"**/runs/*/{_OUTCOME}"):
            allowance.charge(await _usage(storage, load(Outcome, file)))
        width = pace.jobs or (4 if is_hosted(jobs[0].settings.model) else 1)
        await together(work(storage) for _ in range(min(width, len(waiting))))
    if left := len(waiting) - done:
        why = "runs keep failing" if failures >= _FAILURES_IN_A_ROW else "the total is spent"
        say(f"{left} not started, because {why}. The same command goes on from here.")


async def _run(storage: Storage, job: Job, outcome: Outcome) -> Outcome:
    outcome = outcome.model_copy(update={"status": "stopped", "started": outcome.started or _now()})
    save(job.folder / _OUTCOME, outcome)
    run_id = outcome.run_id
    try:
        if await find_run(storage.store, run_id):
            limits = job.settings.model_dump(include=SPENDING)
            result = await aresume(run_id, out=job.folder, **limits)
        else:
            settings = job.settings.model_dump()
            result = await aresearch(job.question, run_id=run_id, out=job.folder, **settings)
    except SoundingError as error:
        result = Result(run_id, "failed", error=str(error))
    except Exception as error:
        if os.environ.get("SOUNDING_DEBUG"):
            raise
        result = Result(run_id, "failed", error=f"Unexpected {type(error).__name__}: {error}")
    if result.report:
        await asyncio.to_thread(save, job.folder / _REPORT, result.report)
    usage = await _usage(storage, outcome)
    update = {"status": result.status, "error": result.error, "usage": usage, "ended": _now()}
    save(job.folder / _OUTCOME, outcome := outcome.model_copy(update=update))
    return outcome


async def _usage(storage: Storage, outcome: Outcome) -> Usage:
    """What a run has spent. Of one that was stopped, only its record knows."""
    if outcome.status in ("pending", *stored.FINAL):
        return outcome.usage
    calls = await Record(storage.store, outcome.run_id).open()
    return usage_of(call.spent for call in calls.values())


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")
