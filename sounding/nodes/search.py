"""Running the roadmap's ready tasks, each as soon as its own dependencies are done."""

import asyncio
from collections.abc import Awaitable, Sequence
from typing import Any

from langgraph.func import task as durable

from sounding.domain.errors import CallError
from sounding.domain.events import TaskEnded
from sounding.domain.roadmap import REASON, Task
from sounding.models.schema import Reply
from sounding.researching import search as agent
from sounding.researching.passages import LabelledPassages, ranked, within
from sounding.runtime.state import State, plan_path, read_roadmap, read_rubrics
from sounding.runtime.step import Step, Update
from sounding.strategies import strategy_of
from sounding.tools.library import LINKS

Result = dict[str, Any]


class Reasoning(Reply):
    conclusion: str


async def search(state: State, step: Step) -> Update:
    """Run the approved tasks concurrently, each through the Search subgraph."""
    roadmap = read_roadmap(state)
    own = [task.id for task in roadmap.having("approved") if task.own]
    running: dict[str, Awaitable[Result]] = {}

    def launch(task: Task) -> Awaitable[Result]:
        async def run() -> Result:
            if step.session.settings.max_searches and not task.own:
                for name in own:  # the user's own words have the first claim on few searches
                    await running[name]
            pool, parents = [*state["pool"]], []
            for name in task.after:
                result = await running[name] if name in running else {}
                parents.append(Task.model_validate(result.get("task", roadmap.tasks[name])))
                pool += result.get("pool", [])
            view = {**state, "pool": pool}
            own_step = Step(step.session, step.brief, view, f"task/{task.id}", plan_path(state))
            step.progress(task=task.id, goal=task.goal, state="running", after=task.after)
            ended = await _carry_out(own_step, task, parents)
            own_step.emit(TaskEnded(task=ended))
            step.progress(task=task.id, goal=task.goal, state=ended.state, after=task.after)
            return {"task": ended.model_dump(mode="json"), **await own_step.close()}

        named: Any = durable(name=f"search {task.id}")
        started: Awaitable[Result] = named(run)()
        return started

    # LangGraph numbers tasks in the order of their creation, so all are created here, up front.
    for task in roadmap.frontier(max(step.limits.tasks_per_iteration, len(own) + 1)):
        running[task.id] = launch(task)
    results = await asyncio.gather(*running.values())
    for result in results:
        roadmap = roadmap.change(result["task"]["id"], **dict(Task.model_validate(result["task"])))
        step.absorb(result)
    pool = await step.pool(*(key for result in results for key in result.get("pool", ())))
    has_evidence = state["phase"] == "fine" or await strategy_of(step).has_evidence(
        step, list(pool.values()), roadmap
    )
    return {
        "roadmap": roadmap.without_stranded(),
        "cycle": state["cycle"] + 1,
        "objections": {},
        "has_evidence": has_evidence,
        "summary": f"Ran {len(results)} tasks. The pool holds {len(pool)} passages.",
    }


async def _carry_out(step: Step, task: Task, parents: Sequence[Task]) -> Task:
    if broken := [parent for parent in parents if parent.state != "done"]:
        why = f"it needed {broken[0].id}, which was {broken[0].state}"
        return task.model_copy(update={"state": "pruned", "outcome": why})
    strategy = strategy_of(step)
    queries = task.queries[: None if task.own else step.limits.queries_per_round]
    job = agent.SearchJob(
        goal=task.goal,
        rounds=step.limits.search_rounds,
        queries=tuple((task.tool, query) for query in queries),
        background=tuple(f"{parent.goal}: {parent.outcome}" for parent in parents),
        rubrics=read_rubrics(step.state),
        selects=not strategy.IS_DIGEST,
        breadth=strategy.BREADTH,
    )
    count, summary, failure = 0, "", None
    if task.tool == REASON:
        try:
            summary = await _reason(step, job)
        except CallError as error:
            failure = error
    else:
        outcome = await agent.search(step, job)
        count, summary, failure = len(outcome.evidence), outcome.summary, outcome.failure
    if failure:
        subject = step.printable(task.goal) or step.translate("stage_planning")
        step.record_failure(subject, failure, "other" if task.tool == LINKS else "search")
    if failure and not count:
        return task.model_copy(update={"state": "failed", "outcome": str(failure)})
    return task.model_copy(update={"state": "done", "outcome": summary, "evidence": count})


async def _reason(step: Step, job: agent.SearchJob) -> str:
    best = await asyncio.to_thread(ranked, (await step.pool()).values(), job.goal)
    passages = LabelledPassages.of(within(best, step.limits.evidence_tokens // 2))
    reply = await step.ask("planner", "reason", Reasoning, {"job": job, "passages": passages.items})
    return reply.conclusion
