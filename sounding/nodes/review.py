"""Plan review: the user approves the spec, gives feedback on it, or edits it."""

import asyncio
from typing import Any

from langgraph.types import Command
from pydantic import ValidationError

from sounding.domain.settings import explain
from sounding.domain.spec import Spec
from sounding.models import prices
from sounding.runtime.state import State
from sounding.runtime.step import Next, Step

MAX_EDITED_UNITS = 60
_APPROVALS = ("", "approve", "approved", "accept", "y", "yes", "ok", "okay", "true")
_HOW = 'Answer "approve", or feedback in words, or {"spec": …} with the plan as you want it.'


async def to_review(step: Step, spec: Spec, problem: str = "") -> Next:
    if step.ablates("one_researcher"):
        spec = spec.folded(1)
    key = await step.save(spec)
    if not step.session.settings.interactive:
        return Command(update={"spec": key}, goto="rubrics")
    request = {
        "kind": "plan",
        "spec": spec.model_dump(mode="json"),
        "estimate": await asyncio.to_thread(_estimate, step, len(spec.units)),
        "problem": problem,
        "how": _HOW,
    }
    update = {"spec": key, "status": "needs_input", "request": request}
    return Command(update=update, goto="review")


async def review(state: State, step: Step) -> Next:
    """Wait for the user's word on the plan. An edited spec passes the same validators."""
    reviews = state["reviews"] + 1
    step = step.at(f"spec/review{reviews}", cause="spec/judge")
    answer = await step.ask_user(state["request"], subject=state["spec"])
    step.emit("review", answer=answer)
    update: dict[str, Any] = {"reviews": reviews, "status": "running", "request": {}}
    spec = await step.load(Spec, state["spec"])
    if isinstance(answer, dict) and ("spec" in answer or "sections" in answer):
        try:
            edited = Spec.model_validate(answer.get("spec", answer))
            problem = "; ".join(edited.faults(MAX_EDITED_UNITS))
        except ValidationError as error:
            problem = explain(error)
        if problem:
            request = {**state["request"], "problem": f"The edited plan is invalid: {problem}."}
            request["edited"] = answer.get("spec", answer)
            return Command(update={"reviews": reviews, "request": request}, goto="review")
        step.emit("spec", spec=(key := await step.save(edited)))
        typed = [title for title in _titles(edited) if title not in _titles(spec)]
        words = str(answer.get("feedback") or "").strip()
        update |= {"spec": key, "brief": await _said(step, [*typed, *filter(None, [words])])}
        if words:
            return Command(update={**update, "findings": [words]}, goto="spec_reviser")
        return Command(update=update, goto="rubrics")
    if isinstance(answer, dict):
        answer = (
            answer.get("feedback")
            or answer.get("answer")
            or answer.get("action", answer.get("approve"))
        )
    words = answer.strip() if isinstance(answer, str) else ""
    if answer is True or (isinstance(answer, str) and words.lower().rstrip(".!") in _APPROVALS):
        return Command(update=update, goto="rubrics")
    if not words:
        request = {**state["request"], "problem": f"That answer was not understood. {_HOW}"}
        return Command(update={"reviews": reviews, "request": request}, goto="review")
    update |= {"findings": [words], "brief": await _said(step, [words])}
    return Command(update=update, goto="spec_reviser")


async def _said(step: Step, words: list[str]) -> str:
    return await step.save(
        step.brief.model_copy(update={"feedback": (*step.brief.feedback, *words)})
    )


def _titles(spec: Spec) -> list[str]:
    return [*(s.title for s in spec.sections), *(unit.title for unit in spec.units.values())]


def _estimate(step: Step, units: int) -> dict[str, Any]:
    """What the rest of the run may use if it reaches half of its ceilings."""
    limits, settings = step.limits, step.session.settings
    if not step.writes:
        return {"units": units, "tokens": 600 * units + 1500, "cost": None}
    rounds = limits.planner_iterations * limits.tasks_per_iteration * limits.search_rounds // 4
    rounds += units * limits.researcher_rounds // 2
    read = rounds * limits.queries_per_round * 3000 + units * (limits.evidence_tokens + 6000)
    written = rounds * 400 + units * limits.words_per_unit * 6
    scale = min(1.0, limits.max_tokens / (read + written))
    read, written = int(read * scale), int(written * scale)
    cost = prices.cost(settings.model or "", read, written, settings.price)
    return {"units": units, "tokens": round(read + written, -3), "cost": cost and round(cost, 2)}
