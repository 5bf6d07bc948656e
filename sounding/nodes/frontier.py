"""Running the roadmap's ready tasks, each as soon as its own dependencies are done."""

import asyncio
from collections.abc import Awaitable, Sequence
from typing import Any

from langgraph.func import task as durable
from langgraph.types import Command

from sounding.domain.errors import CallError
from sounding.domain.roadmap import REASON, Roadmap, Task
from sounding.domain.rubric import Rubrics
from sounding.models.schema import Reply
from sounding.nodes.planner import after_phase, plan_path
from sounding.researching.passages import LabelledPassages, ranked, within
from sounding.researching.relevance import has_evidence
from sounding.researching.search import Job, search
from sounding.runtime.state import State
from sounding.runtime.step import Next, Step

Result = dict[str, Any]


class Reasoning(Reply):
    conclusion: str


async def search_frontier(state: State, step: Step) -> Next:
    """Run the approved tasks concurrently."""
    roadmap = await step.load(Roadmap, state["roadmap"])
    rubrics = await step.load(Rubrics, state["rubrics"]) if state["rubrics"] else Rubrics()
    own = [task.id for task in roadmap.having("approved") if task.own]
    frontier = roadmap.frontier(max(step.limits.tasks_per_iteration, len(own) + 1))
    running: dict[str, Awaitable[Result]] = {}

    async def run(id_: str) -> Result:
        task, journal, parents = roadmap.tasks[id_], [*step.journal], []
        if step.session.settings.max_searches and not task.own:
            for name in own:  # the user's own words have the first claim on few searches
                await running[name]
        for name in task.after:
            result = await running[name] if name in running else {}
            parents.append(Task.model_validate(result.get("task", roadmap.tasks[name])))
            journal += result.get("journal", [])
        own_step = Step(step.session, step.brief, journal, f"task/{id_}", plan_path(state))
        step.progress(task=id_, goal=task.goal, state="running", after=task.after)
        task = await _carry_out(own_step, task, parents, rubrics)
        own_step.emit("task", **task.model_dump(mode="json"))
        step.progress(task=id_, goal=task.goal, state=task.state, after=task.after)
        return {"task": task.model_dump(mode="json"), "journal": await own_step.close()}

    # LangGraph numbers tasks in the order of their creation, so all are created here, up front.
    for task in frontier:
        start: Any = durable(name=f"search {task.id}")
        running[task.id] = start(run)(task.id)
    results = await asyncio.gather(*running.values())
    for result in results:
        task = Task.model_validate(result["task"])
        roadmap = roadmap.change(task.id, **dict(task))
    journal = [key for result in results for key in result["journal"]]
    step.emit("steps", journal=journal)
    cycle = state["cycle"] + 1
    key = await step.save(roadmap.without_stranded())
    update: dict[str, object] = {"roadmap": key, "cycle": cycle, "revision": 0}
    if state["phase"] == "fine":
        return Command(update=update, goto="rubric_refresh")
    step.journal = journal = [*step.journal, *journal]
    coarse = 1 if step.brief.follow_up else max(step.limits.planner_iterations // 3, 1)
    if cycle < (coarse if await has_evidence(step) else _tries(step)):
        return Command(update=update, goto="planner")
    return await after_phase({**state, "journal": journal}, step, update)


def _tries(step: Step) -> int:
    """How many cycles may find nothing before the run ends without a report."""
    return min(step.limits.planner_iterations, 3)


async def _carry_out(step: Step, task: Task, parents: Sequence[Task], rubrics: Rubrics) -> Task:
    if broken := [parent for parent in parents if parent.state != "done"]:
        why = f"it needed {broken[0].id}, which was {broken[0].state}"
        return task.model_copy(update={"state": "pruned", "outcome": why})
    background = tuple(f"{parent.goal}: {parent.outcome}" for parent in parents)
    job = Job(
        goal=task.goal,
        rounds=step.limits.search_rounds,
        queries=tuple((task.tool, query) for query in task.queries),
        background=background,
        rubrics=rubrics,
    )
    count, summary, failure = 0, "", None
    if task.tool == REASON:
        try:
            summary = await _reason(step, job)
        except CallError as error:
            failure = error
    else:
        outcome = await search(step, job)
        count, summary, failure = len(outcome.evidence), outcome.summary, outcome.failure
    if failure:
        step.record_failure(step.printable(task.goal), failure)
    if failure and not count:
        return task.model_copy(update={"state": "failed", "outcome": str(failure)})
    return task.model_copy(update={"state": "done", "outcome": summary, "evidence": count})


async def _reason(step: Step, job: Job) -> str:
    best = await asyncio.to_thread(ranked, (await step.pool()).values(), job.goal)
    shelf = LabelledPassages.of(within(best, step.limits.evidence_tokens // 2))
    reply = await step.ask("planner", "reason", Reasoning, {"job": job, "passages": shelf.items})
    return reply.conclusion
