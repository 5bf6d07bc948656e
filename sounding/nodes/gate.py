"""The reflection gate: every action passes free checks, then a critic, before any tool runs."""

from typing import Annotated, Literal

from langgraph.types import Command

from sounding.domain.errors import BudgetError, CallError
from sounding.domain.roadmap import REASON, Roadmap, Task
from sounding.models.budget import RESEARCH
from sounding.models.schema import Reply, one_of
from sounding.nodes.planner import after_phase, plan_path
from sounding.researching import views
from sounding.runtime.state import State
from sounding.runtime.step import Next, Step
from sounding.storage.record import CallUsage
from sounding.tools.terms import query_terms


class Review(Reply):
    feedback: str
    verdict: Literal["approve", "reject"]


class Reviews(Reply):
    tasks: Annotated[dict[str, Review], one_of("tasks")]


def fingerprint(tool: str, query: str) -> str:
    """The same for queries that differ only in order, case or filler words."""
    return " ".join([tool, *sorted(query_terms(query))])


async def gate(state: State, step: Step) -> Next:
    """Approve or reject each proposed task. Rejections go back to the Planner, a few times."""
    step = step.at(f"{plan_path(state)}/gate", cause=plan_path(state))
    roadmap = await step.load(Roadmap, state["roadmap"])
    proposed = roadmap.having("proposed")
    spent = await _spent(step)
    objections = _free_checks(step, roadmap, spent)
    by_code = set(objections)
    doubtful = [task for task in proposed if task.id not in objections and not task.own]
    if step.ablates("no_gate"):
        doubtful = []
    if doubtful and step.writes:
        objections |= await _criticised(step, roadmap, doubtful)
    for task in proposed:
        objection = objections.get(task.id, "")
        verdict = "rejected" if objection else "approved"
        roadmap = roadmap.change(task.id, state=verdict, outcome=objection)
        by = "critic" if step.writes and task in doubtful and task.id not in by_code else "code"
        step.emit("gate", task=task.id, verdict=verdict, feedback=objection, by=by)
    if objections and step.writes and not spent and state["revision"] < step.limits.gate_revisions:
        update = {"roadmap": await step.save(roadmap), "revision": state["revision"] + 1}
        return Command(update=update, goto="planner")
    roadmap = roadmap.without_stranded()
    key = await step.save(roadmap)
    if roadmap.having("approved"):
        return Command(update={"roadmap": key}, goto="search")
    return await after_phase(state, step, {"roadmap": key, "revision": 0})


async def _spent(step: Step) -> str:
    """Why the budget allows no more research. It is recorded, since it depends on timing."""

    async def check(_: CallUsage) -> object:
        step.session.budget.require(RESEARCH)
        return True

    try:
        await step.tool("budget", "research", check)
    except BudgetError as error:
        step.record_failure(step.translate("stage_planning"), error)
        return f"over budget: {error}"
    return ""


def _free_checks(step: Step, roadmap: Roadmap, spent: str) -> dict[str, str]:
    asked: dict[str, str] = {}
    objections = {}
    for task in roadmap.having("approved", "done", "failed") + roadmap.having("proposed"):
        prints = [fingerprint(task.tool, query) for query in task.queries or [task.goal]]
        if task.state == "proposed" and not task.own:
            if spent:
                objections[task.id] = spent
            elif task.tool not in (*step.brief.sources, REASON):
                objections[task.id] = f"there is no tool {task.tool}"
            elif any(map(step.brief.policy.names_excluded, task.queries)):
                objections[task.id] = "a query asks for a source that the user excluded"
            elif all(each in asked for each in prints):
                objections[task.id] = f"it repeats {asked[prints[0]]}"
        if task.id not in objections:
            asked = dict.fromkeys(prints, task.id) | asked
    return objections


async def _criticised(step: Step, roadmap: Roadmap, tasks: list[Task]) -> dict[str, str]:
    ids = [task.id for task in tasks]
    proposed = [views.task(task) for task in tasks]
    variables = {"tasks": views.tasks(roadmap, without=ids), "proposed": proposed}
    try:
        reply = await step.ask("gate", "gate", Reviews, variables, choices={"tasks": ids})
    except CallError as error:
        step.record_failure(step.translate("stage_planning"), error)
        return {}
    return {
        id_: review.feedback.strip() or "the critic rejected it"
        for id_, review in reply.tasks.items()
        if id_ in ids and review.verdict == "reject"
    }
