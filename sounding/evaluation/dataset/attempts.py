"""Running a dataset's accepted tasks, and exporting every attempt stage by stage."""

import asyncio
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, get_args

from sounding.api import stored
from sounding.domain.base import Data
from sounding.domain.errors import InputError
from sounding.evaluation.allowance import Allowance
from sounding.evaluation.dataset.manifest import MANIFEST, TASKS, Manifest
from sounding.evaluation.dataset.trajectories import Stage, chat, faults, turns_of
from sounding.evaluation.folder import json_line, load, occupied, replacing, write_jsonl
from sounding.evaluation.runner import Job, Pace, Say, run_jobs
from sounding.evaluation.tasks import Task, chosen, read_tasks
from sounding.storage.record import Record, find_run

FILTERED = "filtered"


class Attempt(Data):
    task: str
    run_id: str
    attempt: str
    """complete, partial, or failed if there is no report with claims."""
    status: str
    error: str
    chats: dict[str, int]
    """How many went to each file."""


async def attempt(
    folder: Path,
    values: Mapping[str, Any],
    pace: Pace,
    only: Sequence[str] = (),
    first: int | None = None,
    say: Say = lambda _: None,
) -> tuple[list[Attempt], int]:
    """Every attempt so far, and how many of the chosen tasks were not started."""
    folder = folder.expanduser().absolute()
    if not (folder / MANIFEST).is_file():
        raise InputError(f"There is no dataset in {folder}. Make one with: sounding dataset build")
    manifest, every = load(Manifest, folder / MANIFEST), read_tasks(folder / TASKS)
    settings = await asyncio.to_thread(manifest.settings, values)
    allowance = Allowance(pace.total_tokens, pace.total_cost, settings)
    jobs = [Job.of(task, settings, folder) for task in chosen(every, only, first)]
    async with occupied(folder):
        await run_jobs(jobs, folder, pace, allowance, say)
        attempts = await _export([(t, Job.of(t, settings, folder)) for t in every], folder)
    return attempts, sum(job.outcome().status == "pending" for job in jobs)


async def _export(pairs: Sequence[tuple[Task, Job]], folder: Path) -> list[Attempt]:
    attempts = []
    async with stored.opened() as storage:
        with ExitStack() as stack:
            files = {
                name: stack.enter_context(replacing(folder / "trajectories" / f"{name}.jsonl"))
                for name in (*get_args(Stage), FILTERED)
            }
            for task, job in pairs:
                if (outcome := job.outcome()).status == "pending":
                    continue
                status, run_id = outcome.status, outcome.run_id
                if status in stored.FINAL and not await find_run(storage.store, run_id):
                    raise InputError(
                        f"The record of run {run_id} is gone. Set SOUNDING_HOME as it was, "
                        f"or delete {job.folder} to run the task again."
                    )
                label = status if status in ("complete", "partial") else "failed"
                about = {"task": task.name, "run_id": run_id, "attempt": label}
                record, counts = Record(storage.store, run_id), Counter[str]()
                for turn in await turns_of(record):
                    reply, reasons = turn.reply or {}, faults(turn)
                    row = {
                        **about,
                        "stage": turn.stage,
                        "role": turn.call.actor,
                        "path": turn.call.path,
                        "model": reply.get("model", ""),
                        "messages": await chat(turn, record),
                        "schema": turn.request["schema"],
                        "shown": reply.get("shown", {}),
                    }
                    name = FILTERED if reasons else turn.stage
                    print(
                        json_line(row | ({"reasons": reasons} if reasons else {})), file=files[name]
                    )
                    counts[name] += 1
                attempts.append(Attempt(**about, status=status, error=outcome.error, chats=counts))
    write_jsonl(folder / "attempts.jsonl", (each.model_dump() for each in attempts))
    return attempts
