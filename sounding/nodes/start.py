"""The first node: it fixes the question, the date and the settings of a run."""

import asyncio
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.config import get_store
from langgraph.runtime import get_runtime
from langgraph.types import Overwrite

from sounding.domain.brief import Brief
from sounding.domain.errors import InputError
from sounding.domain.run import Run
from sounding.domain.settings import Settings
from sounding.researching.handover import hand_over, inheritance_of
from sounding.researching.inheritance import Inheritance
from sounding.runtime.runs import confine, in_use, new_run, with_sources_of
from sounding.runtime.session import RunDeps
from sounding.runtime.state import State
from sounding.storage.record import Record, find_run, save_run
from sounding.storage.upgrade import load_state, upgrade_state


async def start(state: State, config: RunnableConfig) -> dict[str, Any]:
    """Check the input, store what is fixed for the run, and clear what an earlier run left."""
    supplied = RunDeps.of(config)
    if not (run := supplied.run):
        context: object = get_runtime().context
        values = context.model_dump(exclude_unset=True) if isinstance(context, Settings) else {}
        values |= config.get("configurable", {})
        before, inheritance = await _turn_before(state, str(values.get("thread_id")))
        values = await asyncio.to_thread(confine, with_sources_of(before, values))
        run = await asyncio.to_thread(new_run, _question(state), values, supplied)
        earlier = await find_run(get_store(), run.id)
        is_retry = earlier and earlier.thread == run.thread and state.get("run_id") != run.id
        if earlier and not is_retry:
            raise InputError(in_use(run.id))
        if before and inheritance:
            run = await hand_over(get_store(), before, run, inheritance)
            run = run.model_copy(update={"kind": "chat"})
        await save_run(get_store(), run)
    return initial_state(run)


async def start_over(state: State) -> dict[str, Any]:
    """Go through the run again on files that were edited. Unchanged calls are not repeated."""
    run = await find_run(get_store(), state["run_id"])
    assert run
    return {**initial_state(run), "retrace": state["retrace"]}


async def _turn_before(state: State, thread: str) -> tuple[Run | None, Inheritance | None]:
    """The thread's last run, and the report that it leaves to talk about.

    Inside another graph only the messages are kept, and the last report's id names the run.
    """
    replies = (str(each.id) for each in reversed(state.get("messages", [])) if each.type == "ai")
    named = next((id_.removeprefix("report-") for id_ in replies if id_.startswith("report-")), "")
    store, run_id = get_store(), state.get("run_id") or named
    if not (run := await find_run(store, run_id) if run_id else None) or run.thread != thread:
        return None, None
    record = Record(store, run.id)
    last = dict(state) if state.get("run_id") else {}
    last = last or (await record.get(run.final_state) if run.final_state else {})
    return run, await inheritance_of(store, run, await load_state(last, record.get))


def initial_state(run: Run) -> dict[str, Any]:
    lists = ("journal", "pool", "gaps", "conflicts", "queries", "quotations", "amendments")
    return {
        "run_id": run.id,
        "question": run.question,
        "status": "running",
        "kind": run.kind,
        "brief": Brief(question=run.question, language="en").model_dump(mode="json"),
        "ceilings": run.ceilings().model_dump(),
        "phase": "coarse",
        "has_evidence": False,
        **dict.fromkeys(("markdown", "problem", "draft"), ""),
        **dict.fromkeys(("cycle", "revision", "critiques", "reviews", "edits"), 0),
        **{key: {} for key in ("roadmap", "spec", "rubrics", "report", "request", "objections")},
        "retrace": {},
        **{key: [] for key in ("findings", "directives", "limits", "parts")},
        **{key: Overwrite([]) for key in (*lists, "undone")},
        **{key: Overwrite({}) for key in ("candidates", "sections", "verdicts")},
    }


def _question(state: State) -> str:
    """The input's question or, in a chat, the newest message: the state keeps the last run's."""
    question, messages = state.get("question", ""), state.get("messages", [])
    asked = [str(message.text) for message in messages if message.type == "human"]
    is_old = question == upgrade_state(dict(state), {}).get("brief", {}).get("question")
    if asked and (not question or (is_old and messages[-1].type == "human")):
        return asked[-1]
    return question
