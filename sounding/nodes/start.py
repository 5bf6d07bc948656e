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
from sounding.runtime.runs import confine, in_use, new_run
from sounding.runtime.session import RunDeps
from sounding.runtime.state import State
from sounding.storage.record import find_run, save_run
from sounding.storage.upgrade import upgrade_state


async def start(state: State, config: RunnableConfig) -> dict[str, Any]:
    """Check the input, store what is fixed for the run, and clear what an earlier run left."""
    supplied = RunDeps.of(config)
    if not (run := supplied.run):
        context: object = get_runtime().context
        values = context.model_dump(exclude_unset=True) if isinstance(context, Settings) else {}
        values |= config.get("configurable", {})
        values = await asyncio.to_thread(confine, values)
        run = await asyncio.to_thread(new_run, _question(state), values, supplied)
        earlier = await find_run(get_store(), run.id)
        is_retry = earlier and earlier.thread == run.thread and state.get("run_id") != run.id
        if earlier and not is_retry:
            raise InputError(in_use(run.id))
        await save_run(get_store(), run)
    return initial_state(run)


def initial_state(run: Run) -> dict[str, Any]:
    lists = ("journal", "pool", "gaps", "conflicts", "queries", "quotations", "amendments")
    return {
        "run_id": run.id,
        "question": run.question,
        "status": "running",
        "brief": Brief(question=run.question, language="en").model_dump(mode="json"),
        "ceilings": run.ceilings().model_dump(),
        "phase": "coarse",
        "has_evidence": False,
        **dict.fromkeys(("markdown", "problem", "draft"), ""),
        **dict.fromkeys(("cycle", "revision", "critiques", "reviews", "edits"), 0),
        **{key: {} for key in ("roadmap", "spec", "rubrics", "report", "request", "objections")},
        **{key: [] for key in ("findings", "directives", "limits")},
        **{key: Overwrite([]) for key in lists},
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
