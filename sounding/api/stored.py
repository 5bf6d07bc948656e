"""Stored runs: finding, listing, holding and deleting them."""

import asyncio
import shutil
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import CheckpointTuple
from langgraph.store.base import Item, PutOp

from sounding.domain.base import digest
from sounding.domain.errors import InputError, SoundingError
from sounding.domain.run import Run, checked_run_id
from sounding.domain.settings import Settings
from sounding.home import create_folder, home, reports_folder, uploads_prefix, uploads_root
from sounding.storage.database import Storage, open_storage, postgres
from sounding.storage.record import RUNS, Record, find_run, items, namespace, unwrap
from sounding.storage.upgrade import load_state
from sounding.tools.index import index_folder

TICKETS = ("sounding", "tickets")
"""Where a server keeps its queue."""
FINAL = ("complete", "partial", "no_evidence")
IMPORTED = "imported"
"""Stands in an imported run's `supplied`. No caller can supply it, so the run never resumes."""


@dataclass(frozen=True)
class Listing:
    run: Run
    status: str
    """A final status, or needs_input, running, stopped or damaged."""


@asynccontextmanager
async def opened() -> AsyncIterator[Storage]:
    storage = await asyncio.to_thread(open_storage)
    try:
        with storage.explained():
            yield storage
    finally:
        await asyncio.to_thread(storage.close)


async def require_run(storage: Storage, run_id: str) -> Run:
    if not (run := await find_run(storage.store, checked_run_id(run_id))):
        raise unknown(run_id)
    return run


def unknown(run_id: str) -> InputError:
    return InputError(f"There is no run {run_id}. List the stored ones with: sounding runs")


def require_own(run: Run) -> None:
    """Refuse to do new work on a run that came from a file."""
    if IMPORTED in run.supplied:
        raise InputError(f"Run {run.id} was imported. It can be audited and replayed, not resumed.")


def require_finished(run: Run, state: dict[str, Any]) -> None:
    if state.get("status") not in FINAL:
        raise InputError(f"Run {run.id} is not finished. First run: sounding resume {run.id}")


def thread_of(run: Run) -> RunnableConfig:
    return {"configurable": {"thread_id": run.thread}}


async def checkpoint_of(storage: Storage, run: Run) -> CheckpointTuple | None:
    """The run's latest checkpoint. A chat thread may have gone on to other runs since."""
    latest = await storage.checkpointer.aget_tuple(thread_of(run))
    if not latest or latest.checkpoint["channel_values"].get("run_id") == run.id:
        return latest
    top: RunnableConfig = {"configurable": {"thread_id": run.thread, "checkpoint_ns": ""}}
    async for each in storage.checkpointer.alist(top):
        if each.checkpoint["channel_values"].get("run_id") == run.id:
            return each
    return None


async def state_of(storage: Storage, run: Run) -> dict[str, Any]:
    """The run's latest state, in today's format."""
    return await load_state(await _stored_state(storage, run), Record(storage.store, run.id).get)


async def _stored_state(storage: Storage, run: Run) -> dict[str, Any]:
    if latest := await checkpoint_of(storage, run):
        return latest.checkpoint["channel_values"]
    return await Record(storage.store, run.id).get(run.final_state) if run.final_state else {}


async def status_of(storage: Storage, run: Run) -> str:
    try:
        status = str((await _stored_state(storage, run)).get("status"))
    except SoundingError:
        return "damaged"
    if status in (*FINAL, "needs_input"):
        return status
    return await asyncio.to_thread(_activity, run.id)


def _activity(run_id: str) -> str:
    try:
        with lock_run(run_id, wait=0):
            return "stopped"
    except InputError:
        return "running"


async def listing(storage: Storage) -> list[Listing]:
    """Every run, newest first."""
    runs = [header_of(item) async for item in items(storage.store, RUNS)]
    runs.sort(key=lambda run: run.started, reverse=True)
    return [
        Listing(run, await status_of(storage, run) if run.started else "damaged") for run in runs
    ]


def header_of(item: Item) -> Run:
    """The stored run, or if it is damaged one with no date, so that it can be found and deleted."""
    with suppress(SoundingError, ValueError):
        return Run.model_validate(unwrap(item)).model_copy(update={"id": item.key})
    return Run(id=item.key, thread=item.key, question="", started="", settings=Settings())


@contextmanager
def lock_run(run_id: str, wait: float = 0.2) -> Iterator[None]:
    """Keep other processes off a run, on any machine. The system lets go if this one dies."""
    database, name = postgres(), digest(run_id)[:24]
    lock = FileLock(create_folder(home() / "locks") / name, timeout=wait, thread_local=False)
    with ExitStack() as stack:
        try:
            stack.enter_context(database.locked(name, wait) if database else lock)
        except TimeoutError:
            raise InputError(f"Run {run_id} is in use by another process.") from None
        yield


async def delete(storage: Storage, run: Run) -> None:
    """Remove a run's record and files, and its checkpoints unless another run shares them."""
    store = storage.store
    others = [header_of(i).thread async for i in items(store, RUNS) if i.key != run.id]
    if run.thread not in others:
        await storage.checkpointer.adelete_thread(run.thread)
    for part in (namespace(run.id, "calls"), namespace(run.id, "payloads")):
        await store.abatch([PutOp(part, item.key, None) async for item in items(store, part)])
    with suppress(FileNotFoundError):
        await asyncio.to_thread(shutil.rmtree, reports_folder(checked_run_id(run.id)))
    await store.adelete(RUNS, run.id)


async def remove(storage: Storage, run_id: str) -> None:
    """Delete a run by its id, even a damaged one, unless a process is working on it."""
    with lock_run(checked_run_id(run_id)):
        if not (item := await storage.store.aget(RUNS, run_id)):
            raise unknown(run_id)
        run = header_of(item)
        await delete(storage, run)
        await remove_remains(storage, run_id, run.settings.docs)


async def remove_remains(storage: Storage, run_id: str, docs: Sequence[str]) -> None:
    """Remove a deleted run's ticket, and its uploads unless a follow-up still reads them."""
    store = storage.store
    in_use = [set(header_of(item).settings.docs) async for item in items(store, RUNS)]
    for queue in ((*TICKETS, "http"), (*TICKETS, "mcp")):
        await store.adelete(queue, run_id)
        async for item in items(store, queue):
            with suppress(SoundingError):
                in_use.append(set(unwrap(item)["settings"]["docs"]))
    await asyncio.to_thread(_remove_uploads, run_id, set(docs), in_use)
    await asyncio.to_thread(storage.compact)


def _remove_uploads(run_id: str, docs: set[str], in_use: Sequence[set[str]]) -> None:
    root = uploads_root()
    uploads = {path for path in map(Path, docs) if path.parent == root}
    uploads.update(root.glob(f"{uploads_prefix(run_id)}*"))
    unused = [path for path in uploads if not any(str(path) in others for others in in_use)]
    if uploads and docs not in in_use:
        unused.append(index_folder([Path(path) for path in docs]))
    for folder in unused:
        with suppress(FileNotFoundError):
            shutil.rmtree(folder)
