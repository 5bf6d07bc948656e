"""Running a dataset's accepted tasks, and exporting every attempt stage by stage."""

import asyncio
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, get_args

from sounding.api import stored
from sounding.domain.base import Data
from sounding.domain.errors import InputError
from sounding.evaluation.allowance import Allowance
from sounding.evaluation.dataset.filters import faults
from sounding.evaluation.dataset.manifest import MANIFEST, TASKS, Manifest
from sounding.evaluation.dataset.trajectories import Chat, Stage, chats_of
from sounding.evaluation.folder import json_line, load, occupied, replacing, write_jsonl
from sounding.evaluation.runner import Job, Pace, Say, run_jobs
from sounding.evaluation.tasks import Task, chosen, read_tasks
from sounding.storage.record import Record, find_run

FILTERED, INDEX = "filtered", "chats"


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
    """trajectories/ holds only what a trainer takes. What is known of each chat lies beside it."""
    attempts, lines = [], Counter[str]()
    paths = {stage: folder / "trajectories" / f"{stage}.jsonl" for stage in get_args(Stage)}
    paths |= {name: folder / f"{name}.jsonl" for name in (FILTERED, INDEX)}
    async with stored.opened() as storage:
        with ExitStack() as stack:
            files = {name: stack.enter_context(replacing(path)) for name, path in paths.items()}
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
                run = {"task": task.name, "run_id": run_id, "attempt": label}
                counts = Counter[str]()
                for chat in await chats_of(Record(storage.store, run_id), task.exclude):
                    about = run | _described(chat)
                    if reasons := faults(chat, task):
                        name, row = FILTERED, {**about, "reasons": reasons, **chat.row()}
                    else:
                        name, row = chat.stage, chat.row()
                        lines[name] += 1
                        print(json_line({**about, "line": lines[name]}), file=files[INDEX])
                    print(json_line(row), file=files[name])
                    counts[name] += 1
                attempts.append(Attempt(**run, status=status, error=outcome.error, chats=counts))
    for stage in set(get_args(Stage)) - set(lines):  # loaders refuse an empty file
        paths[stage].unlink()
    (folder / "trajectories" / f"{FILTERED}.jsonl").unlink(missing_ok=True)  # where 0.1.0 put it
    write_jsonl(folder / "attempts.jsonl", (each.model_dump() for each in attempts))
    return attempts


def _described(chat: Chat) -> dict[str, str]:
    last = chat.turns[-1]
    return {
        "stage": chat.stage,
        "role": last.call.actor,
        "path": chat.path,
        "model": last.model,
        "schema": json.dumps(last.schema, ensure_ascii=False),
    }
