"""The reflection gate: every action passes free checks, then a critic, before any tool runs."""

from sounding.domain.errors import BudgetError, CallError
from sounding.domain.events import TaskReviewed
from sounding.domain.roadmap import REASON, Roadmap
from sounding.models.budget import RESEARCH
from sounding.researching.queries import fingerprint
from sounding.runtime.state import State, plan_path, read_roadmap
from sounding.runtime.step import Step, Update
from sounding.storage.record import CallUsage
from sounding.strategies import strategy_of


async def gate(state: State, step: Step) -> Update:
    """Approve or reject each proposed task."""
    step = step.at(f"{plan_path(state)}/gate", cause=plan_path(state))
    roadmap = read_roadmap(state)
    proposed = roadmap.having("proposed")
    spent = await _check_budget(step)
    objections, rulings = _free_checks(step, roadmap, spent), dict[str, str]()
    doubtful = [task for task in proposed if task.id not in objections and not task.own]
    if doubtful and not step.ablates("no_gate"):
        try:
            rulings = await strategy_of(step).review_tasks(step, roadmap, doubtful)
        except CallError as error:
            step.record_failure(step.translate("stage_planning"), error)
    objections |= {id_: objection for id_, objection in rulings.items() if objection}
    for task in proposed:
        event = TaskReviewed(
            task=task.id,
            verdict="rejected" if task.id in objections else "approved",
            feedback=objections.get(task.id, ""),
            by="critic" if task.id in rulings else "code",
        )
        roadmap = roadmap.change(task.id, state=event.verdict, outcome=event.feedback)
        step.emit(event)
    summary = f"Approved {len(proposed) - len(objections)} tasks, and rejected {len(objections)}."
    return {"roadmap": roadmap, "objections": {} if spent else objections, "summary": summary}


async def _check_budget(step: Step) -> str:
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
