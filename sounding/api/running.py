"""Starting a run, resuming it and replaying it."""

import asyncio
import sqlite3
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

from anyio.from_thread import start_blocking_portal
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.store.base import BaseStore
from langgraph.types import Command
from pydantic import BaseModel

from sounding import publish
from sounding.api import audit, stored
from sounding.api.audit.record import MALFORMED
from sounding.api.structured import Citation, check_schema, fill_schema
from sounding.domain.base import digest
from sounding.domain.errors import InputError, SoundingError
from sounding.domain.report import Report
from sounding.domain.run import ExportOptions, Run
from sounding.domain.settings import Settings
from sounding.graph.builder import Graph, compile_graph
from sounding.graph.runnable import ResearchGraph
from sounding.researching.refreshing import forget_edited
from sounding.runtime.runs import amended, in_use, new_run
from sounding.runtime.session import RunDeps, close_sessions
from sounding.storage.database import Storage, open_storage
from sounding.storage.record import Record, find_run, save_run
from sounding.storage.upgrade import began_in_format_1

T = TypeVar("T")
StrPath = str | PathLike[str]
Progress = Callable[[dict[str, Any]], None]

_NOT_RETRACED = (
    "This run's steps cannot be gone through again: another release made it, or it was forked. "
    "Its record is intact, and this is the report that it holds."
)
_NOT_RETRIED = f"{_NOT_RETRACED} Nothing was retried. To fill its gaps, ask a follow-up."


@dataclass(frozen=True)
class Result:
    run_id: str
    status: str
    """complete, partial, no_evidence, needs_input or failed."""
    markdown: str = ""
    report: Report | None = field(default=None, repr=False)
    request: Mapping[str, Any] = field(default_factory=dict)
    """With needs_input: the Router's question, or the plan to review."""
    error: str = ""
    """With failed: the cause, and how to resume. With a report: why there is no `data`."""
    files: Sequence[Path] = ()
    notice: str = ""
    """Why a replay or a retry gave the stored report instead."""
    data: Any = None
    """An instance of `output_schema`."""
    citations: Mapping[str, tuple[Citation, ...]] = field(default_factory=dict, repr=False)
    """The claims behind each value of `data`, by JSON Pointer."""


def build_graph(
    *, checkpointer: BaseCheckpointSaver[Any] | None = None, store: BaseStore | None = None
) -> Graph:
    """The compiled graph. By default it keeps runs where the command line finds them."""
    if checkpointer is None or store is None:
        storage = open_storage()
        checkpointer, store = checkpointer or storage.checkpointer, store or storage.store
    return ResearchGraph.of(
        compile_graph(publish.to_markdown, checkpointer=checkpointer, store=store)
    )


async def aresearch(
    question: str,
    *,
    docs: StrPath | Sequence[StrPath] = (),
    out: StrPath | None = None,
    formats: Sequence[str] = (),
    export: ExportOptions | None = None,
    run_id: str | None = None,
    output_schema: type[BaseModel] | None = None,
    on_progress: Progress | None = None,
    **settings: Any,
) -> Result:
    """Research a question. Raises InputError for bad input; any other failure is a status."""
    check_schema(output_schema)
    supplied = take_supplied(settings)
    run = await asyncio.to_thread(
        new_run, question, {**settings, "docs": docs, "run_id": run_id}, supplied
    )
    run = await asyncio.to_thread(check_output_folder, run, out, formats, export)
    async with stored.opened() as storage:
        result = await launch(storage, replace(supplied, run=run), on_progress)
        return await add_data(storage, result, output_schema, supplied)


async def add_data(
    storage: Storage,
    result: Result,
    schema: type[BaseModel] | None,
    supplied: RunDeps,
    **changes: Any,
) -> Result:
    """The result with the caller's type filled in. A failure here costs no report."""
    if not (schema and result.report and result.report.sections):
        return result
    run = await stored.require_run(storage, result.run_id)
    stored.require_own(run)
    models = tuple(name for name in run.supplied if name in ("model", "models"))
    run = await asyncio.to_thread(
        amended, run.model_copy(update={"supplied": models}), changes, supplied
    )
    record = Record(storage.store, run.id)
    try:
        data, citations = await fill_schema(schema, result.report, run, record, supplied)
    except SoundingError as error:
        return replace(result, error=f"{schema.__name__} could not be filled: {error}")
    return replace(result, data=data, citations=citations)


async def launch(
    storage: Storage,
    supplied: RunDeps,
    on_progress: Progress | None,
    prepare: Callable[[], Awaitable[Run]] | None = None,
) -> Result:
    """Store a new run and drive it. `prepare` completes it once its id is known to be free."""
    run = supplied.run
    assert run is not None
    with stored.lock_run(run.id):
        if await find_run(storage.store, run.id):
            raise InputError(in_use(run.id))
        run = await prepare() if prepare else run
        await save_run(storage.store, run)
        try:
            return await drive(storage, replace(supplied, run=run), {"question": ""}, on_progress)
        except InputError:
            if not (await stored.state_of(storage, run)).get("journal"):
                await stored.delete(storage, run)  # nothing was done that is worth resuming
            raise


async def aresume(
    run_id: str,
    answer: Any = None,
    *,
    out: StrPath | None = None,
    formats: Sequence[str] = (),
    export: ExportOptions | None = None,
    output_schema: type[BaseModel] | None = None,
    on_progress: Progress | None = None,
    **settings: Any,
) -> Result:
    """Go on with a run: answer its request, finish it, or retry the parts that it lost.

    The model and the limits on spending may be changed. Python objects must be given again.
    """
    check_schema(output_schema)
    supplied = take_supplied(settings)
    async with stored.opened() as storage:
        with stored.lock_run(run_id):
            run = await stored.require_run(storage, run_id)
            run = await asyncio.to_thread(check_output_folder, run, out, formats, export)
            result = await _resume(storage, run, answer, settings, supplied, on_progress)
            return await add_data(storage, result, output_schema, supplied, **settings)


async def _resume(
    storage: Storage,
    run: Run,
    answer: Any,
    settings: Mapping[str, Any],
    supplied: RunDeps,
    on_progress: Progress | None,
) -> Result:
    state = await stored.state_of(storage, run)
    status = state.get("status")
    if status in ("complete", "no_evidence"):
        return await _result(storage, run, state)
    stored.require_own(run)
    if status == "partial" and not await _retrace(storage, run, state):
        return await _stored_result(storage, run, state, _NOT_RETRIED, on_progress)
    run = await asyncio.to_thread(amended, run, settings, supplied)
    if run != await find_run(storage.store, run.id):
        await save_run(storage.store, run)
    graph = build_graph(checkpointer=storage.checkpointer, store=storage.store)
    snapshot = await graph.aget_state(stored.thread_of(run))
    calls = (await Record(storage.store, run.id).open()).values()
    has_losses = any(call.error_kind in ("call", "budget") for call in calls)
    start: Any = {"question": ""}  # from the top: whatever succeeded is not done again
    is_latest = snapshot.values.get("run_id") == run.id and status != "partial"
    is_waiting = is_latest and status == "needs_input"
    if is_waiting and answer is None:
        return await _result(storage, run, state)
    reply: Any = Command(resume={"answer": ""} if answer == {} else answer)
    if refreshed := await forget_edited(storage.store, run, state.get("pool", ())):
        supplied = replace(supplied, run=refreshed)
        result = await drive(storage, supplied, start, on_progress)
        asked = (state.get("request", {}), result.request)
        is_same = len({digest([each.get("spec"), each.get("question")]) for each in asked}) == 1
        is_own_plan = isinstance(answer, dict) and bool(answer.keys() & {"spec", "sections"})
        if is_waiting and result.status == "needs_input" and (is_same or is_own_plan):
            return await drive(storage, supplied, reply, on_progress)
        return result  # a plan that the edit has changed is put to the user again
    if is_waiting:
        start = reply
    elif is_latest and (began_in_format_1(state) or (snapshot.next and not has_losses)):
        start = None
    return await drive(storage, replace(supplied, run=run), start, on_progress)


async def areplay(
    run_id: str,
    *,
    out: StrPath | None = None,
    formats: Sequence[str] = (),
    export: ExportOptions | None = None,
    on_progress: Progress | None = None,
) -> Result:
    """Run the graph again on the recorded replies alone.

    A run that cannot be retraced is verified, and gives the report that it stored.
    """
    async with stored.opened() as storage:
        run = await stored.require_run(storage, run_id)
        stored.require_finished(run, state := await stored.state_of(storage, run))
        run = await asyncio.to_thread(
            check_output_folder, run.model_copy(update={"out": ""}), out, formats, export
        )
        if not (result := await _retrace(storage, run, state)):
            return await _stored_result(storage, run, state, _NOT_RETRACED, on_progress)
        assert result.report
        return replace(result, files=await asyncio.to_thread(_write, result.report, run))


async def _retrace(storage: Storage, run: Run, state: Mapping[str, Any]) -> Result | None:
    """The run made again from its recorded calls, or None if they lead to another report."""
    if began_in_format_1(state):
        return None
    graph = compile_graph(publish.to_markdown, checkpointer=InMemorySaver(), store=storage.store)
    values = {"thread_id": run.thread, "supplied": RunDeps(run=run, replay=True)}
    try:
        output = await graph.ainvoke({"question": ""}, {"configurable": values})
    except (SoundingError, *MALFORMED):
        return None
    finally:
        await close_sessions(run.id)
    report, published = (Report.model_validate(each["report"]) for each in (output, state))
    unrepeatable = {"usage": published.usage, "seconds": published.seconds}
    if report.model_copy(update=unrepeatable) != published:
        return None
    return Result(run.id, published.status, output["markdown"], published)


async def _stored_result(
    storage: Storage, run: Run, state: Mapping[str, Any], notice: str, on_progress: Progress | None
) -> Result:
    if faults := (await audit.verify(storage, run.id)).faults:
        raise SoundingError(f"The record of run {run.id} is not intact: {faults[0]}.")
    if on_progress:
        on_progress({"warning": notice})
    return replace(await _result(storage, run, state), notice=notice)


def research(question: str, **options: Any) -> Result:
    """`aresearch` as a blocking call. It also works inside a running event loop."""
    return blocking(partial(aresearch, question, **options))


def resume(run_id: str, answer: Any = None, **options: Any) -> Result:
    """`aresume` as a blocking call."""
    return blocking(partial(aresume, run_id, answer, **options))


def blocking(work: Callable[[], Awaitable[T]]) -> T:
    with start_blocking_portal() as portal:
        return portal.call(work)


async def drive(
    storage: Storage, supplied: RunDeps, start: Any, on_progress: Progress | None
) -> Result:
    run = supplied.run
    assert run is not None
    graph = build_graph(checkpointer=storage.checkpointer, store=storage.store)
    config: Any = {
        "configurable": {"thread_id": run.thread, "supplied": supplied},
        "metadata": {"sounding_run": run.id},
    }
    report = on_progress or (lambda _: None)
    report({"run_id": run.id, "profile": run.settings.profile})
    if run.lowered:
        ceilings = ", ".join(f"{name}={value}" for name, value in run.lowered.items())
        report({"warning": f"To fit the budget, this run is smaller than its depth: {ceilings}"})
    try:
        async for news in graph.astream(start, config, stream_mode="custom"):
            report(news)
        return await _result(storage, run, await stored.state_of(storage, run))
    except InputError:
        raise
    except (SoundingError, OSError, sqlite3.Error) as error:
        cause = str(error) if isinstance(error, SoundingError) else f"Cannot write: {error}"
        advice = f"Nothing is lost. To go on: sounding resume {run.id}"
        return Result(run.id, "failed", error=f"{cause.rstrip('.')}. {advice}")
    finally:
        await close_sessions(run.id)


async def _result(storage: Storage, run: Run, state: Mapping[str, Any]) -> Result:
    if state["status"] == "needs_input":
        return Result(run.id, "needs_input", request=state["request"])
    report = Report.model_validate(state["report"])
    files = await asyncio.to_thread(_write, report, run)
    return Result(run.id, report.status, state["markdown"], report, files=files)


def _write(report: Report, run: Run) -> list[Path]:
    return publish.write(report, Path(run.out), run.formats, run.export) if run.out else []


def check_output_folder(
    run: Run, out: StrPath | None, formats: Sequence[str], export: ExportOptions | None = None
) -> Run:
    """The run with where its files go and how they look, checked before anything is spent."""
    formats = tuple(formats.split(",") if isinstance(formats, str) else formats) or run.formats
    folder = str(Path(out).expanduser().absolute()) if out else run.out
    export = export or (run.export if formats == run.formats else ExportOptions())
    publish.require(formats, export)
    if folder:
        publish.check_folder(Path(folder), formats, run.settings.docs)
    return run.model_copy(
        update={"out": folder, "formats": formats, "export": export.resolve_paths()}
    )


def take_supplied(settings: dict[str, Any]) -> RunDeps:
    """Take the Python objects out of the settings, and refuse a name that is neither."""
    supplied = RunDeps.of({"configurable": settings})
    if settings.get("supplied") is supplied:
        del settings["supplied"]
    settings.pop("sources", None)
    mcp = settings.pop("mcp", None)
    if unknown := sorted(set(settings) - set(Settings.model_fields)):
        raise InputError(f"There is no setting named {unknown[0]}.")
    return replace(supplied, mcp=mcp)
