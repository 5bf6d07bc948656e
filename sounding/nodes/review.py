"""Plan review: the user approves the outline, gives feedback on it, or edits it."""

import asyncio
from typing import Any

from pydantic import ValidationError

from sounding.domain.base import digest
from sounding.domain.events import PlanReviewed, SpecWritten
from sounding.domain.settings import explain
from sounding.domain.spec import Spec
from sounding.models import prices
from sounding.runtime.state import State, read_spec
from sounding.runtime.step import Step, Update
from sounding.strategies import strategy_of

MAX_EDITED_UNITS = 60
_APPROVALS = ("", "approve", "approved", "accept", "y", "yes", "ok", "okay", "true")
_HOW = 'Answer "approve", or feedback in words, or {"spec": …} with the plan as you want it.'


async def spec_ready(state: State, step: Step) -> Update:
    """Settle the outline and, in an interactive run, put it to the user with an estimate."""
    spec = read_spec(state).folded(1) if step.ablates("one_researcher") else read_spec(state)
    if not step.session.settings.interactive:
        return {"spec": spec, "summary": "The outline stands."}
    request = {
        "kind": "plan",
        "spec": spec,
        "estimate": await asyncio.to_thread(_estimate, step, spec),
        "problem": state["problem"],
        "how": _HOW,
    }
    asking = {"status": "needs_input", "request": request, "problem": ""}
    return {"spec": spec, **asking, "summary": "The outline awaits review."}


async def review(state: State, step: Step) -> Update:
    """Wait for the user's word on the plan. An edited outline passes the same validators."""
    reviews = state["reviews"] + 1
    step = step.at(f"spec/review{reviews}", cause="spec/judge")
    answer = await step.ask_user(state["request"], subject=digest(state["spec"]))
    step.emit(PlanReviewed(answer=answer))
    spec, answered = read_spec(state), {"reviews": reviews, "status": "running", "request": {}}

    def ask_again(problem: str, **more: object) -> Update:
        request = {**state["request"], "problem": problem, **more}
        return {"reviews": reviews, "request": request, "summary": problem}

    def brief_with(feedback: list[str], headings: list[str]) -> object:
        update = {"feedback": (*step.brief.feedback, *feedback), "headings": tuple(headings)}
        return step.brief.model_copy(update=update)

    if isinstance(answer, dict) and ("spec" in answer or "sections" in answer):
        try:
            edited = Spec.model_validate(answer.get("spec", answer))
            problem = "; ".join(edited.faults(MAX_EDITED_UNITS))
        except ValidationError as error:
            problem = explain(error)
        if problem:
            return ask_again(
                f"The edited plan is invalid: {problem}.", edited=answer.get("spec", answer)
            )
        step.emit(SpecWritten(spec=await step.save(edited)))
        typed = [title for title in _titles(edited) if title not in _titles(spec)]
        findings = [*filter(None, [str(answer.get("feedback") or "").strip()])]
        brief = brief_with([*typed, *findings], _titles(edited))
        answered |= {"spec": edited, "findings": findings}
        return {**answered, "brief": brief, "summary": "The user edited the plan."}
    if isinstance(answer, dict):
        action = answer.get("action", answer.get("approve"))
        answer = answer.get("feedback") or answer.get("answer") or action
    words = answer.strip() if isinstance(answer, str) else ""
    if answer is True or (isinstance(answer, str) and words.lower().rstrip(".!") in _APPROVALS):
        brief = brief_with([], _titles(spec))
        return {**answered, "brief": brief, "summary": "The user approved the plan."}
    if not words:
        return ask_again(f"That answer was not understood. {_HOW}")
    brief = brief_with([words], [])
    return {**answered, "findings": [words], "brief": brief, "summary": "The user gave feedback."}


def _titles(spec: Spec) -> list[str]:
    return [*(s.title for s in spec.sections), *(unit.title for unit in spec.units.values())]


def _estimate(step: Step, spec: Spec) -> dict[str, Any]:
    settings = step.session.settings
    read, written = strategy_of(step).estimate_tokens(step, spec)
    scale = min(1.0, step.limits.max_tokens / (read + written))
    read, written = int(read * scale), int(written * scale)
    cost = prices.cost(settings.model or "", read, written, settings.price)
    tokens = round(read + written, -3)
    return {"units": len(spec.units), "tokens": tokens, "cost": cost and round(cost, 2)}
