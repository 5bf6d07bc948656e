"""Plan review: the user approves the outline, gives feedback on it, or edits it."""

import asyncio
from collections.abc import Sequence
from typing import Any

from pydantic import ValidationError

from sounding.domain.base import digest
from sounding.domain.events import PlanReviewed, SpecWritten
from sounding.domain.settings import explain
from sounding.domain.spec import Spec
from sounding.models import prices
from sounding.researching.outgoing import private_words
from sounding.researching.refreshing import forget_edited
from sounding.runtime.state import State, read_roadmap, read_spec
from sounding.runtime.step import Step, Update
from sounding.strategies import strategy_of
from sounding.tools.library import DOCS
from sounding.tools.privacy import released_by
from sounding.tools.privacy.words import words as words_of
from sounding.tools.terms import terms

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
        "held": await private_words(step.at(f"spec/held{state['reviews']}"), _sought(state, spec)),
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
    if await _are_sources_edited(state, step):
        retrace = {"reviews": reviews, "plan": _own_plan(state, answer)}
        return {"retrace": retrace, "status": "outdated", "summary": "A source file has changed."}
    spec, answered = read_spec(state), {"reviews": reviews, "status": "running", "request": {}}

    def ask_again(problem: str, **more: object) -> Update:
        request = {**state["request"], "problem": problem, **more}
        return {"reviews": reviews, "request": request, "summary": problem}

    def brief_with(feedback: list[str], headings: list[str], typed: Sequence[str] = ()) -> object:
        update = {"feedback": (*step.brief.feedback, *feedback), "headings": tuple(headings)}
        update["typed"] = (*step.brief.typed, *typed)
        return step.brief.model_copy(update=update)

    if _is_plan(answer):
        try:
            edited = Spec.model_validate(answer.get("spec", answer))
            problem = "; ".join(edited.faults(MAX_EDITED_UNITS))
        except ValidationError as error:
            problem = explain(error)
        if problem:
            return ask_again(
                f"The edited plan is invalid: {problem}.", edited=answer.get("spec", answer)
            )
        if "design" not in edited.model_fields_set:
            edited = edited.model_copy(update={"design": spec.design})
        step.emit(SpecWritten(spec=await step.save(edited)))
        typed = [title for title in _titles(edited) if title not in _titles(spec)]
        findings = [*filter(None, [str(answer.get("feedback") or "").strip()])]
        brief = brief_with([*typed, *findings], _titles(edited), _added(spec, edited))
        answered |= {"spec": edited, "findings": findings}
        return {**answered, "brief": brief, "summary": "The user edited the plan."}
    words, is_approval = _read(answer)
    if is_approval:
        brief = brief_with([], _titles(spec))
        return {**answered, "brief": brief, "summary": "The user approved the plan."}
    if not words:
        return ask_again(f"That answer was not understood. {_HOW}")
    brief = brief_with([words], [])
    return {**answered, "findings": [words], "brief": brief, "summary": "The user gave feedback."}


def _is_plan(answer: object) -> bool:
    return isinstance(answer, dict) and ("spec" in answer or "sections" in answer)


def _read(answer: object) -> tuple[str, bool]:
    """The words of an answer, and whether it approves."""
    if isinstance(answer, dict):
        action = answer.get("action", answer.get("approve"))
        answer = answer.get("feedback") or answer.get("answer") or action
    if not isinstance(answer, str):
        return "", answer is True
    return answer.strip(), answer.strip().lower().rstrip(".!") in _APPROVALS


async def _are_sources_edited(state: State, step: Step) -> bool:
    """Whether a file changed during the wait. If so, what was read of the files is forgotten.

    `resume` sees to that itself. Whoever answers with a Command comes straight to this node.
    """
    session = step.session
    if session.supplied.run or not step.has_waited:
        return False
    if await forget_edited(session.record.store, session.run, state["pool"]):
        session.finished = True  # the next step opens another, on the files as they are now
    return session.finished


def _own_plan(state: State, answer: object) -> object:
    """An answer that holds the plan, if the user sent one or edited it in the state."""
    if _is_plan(answer):
        return answer
    if state["spec"] == state["request"]["spec"]:
        return None
    words, is_approval = _read(answer)
    return {"spec": state["spec"], "feedback": "" if is_approval else words}


def _titles(spec: Spec) -> list[str]:
    return [*(s.title for s in spec.sections), *(unit.title for unit in spec.units.values())]


def _sought(state: State, spec: Spec) -> list[str]:
    """What has been or will be looked for outside the user's documents."""
    tasks = [task for task in read_roadmap(state).tasks.values() if task.tool != DOCS]
    names = [name for unit in spec.researched.values() for name in (*unit.entities, *unit.leads)]
    return [*(query for task in tasks for query in task.queries), *names]


def _added(spec: Spec, edited: Spec) -> list[str]:
    """The entities and leads that the user wrote, and any other word that is new to the plan."""

    def names(plan: Spec) -> list[str]:
        return [name for unit in plan.units.values() for name in (*unit.entities, *unit.leads)]

    def prose(plan: Spec) -> list[str]:
        return [text for unit in plan.units.values() for text in (unit.scope, *unit.questions)]

    before = set(terms(" ".join([*_titles(spec), *prose(spec), *names(spec)])))
    new = [name for name in names(edited) if name not in names(spec)]
    lines = [released_by(text) for text in prose(edited) if text not in prose(spec)]
    written = (word.text for line in lines for word in words_of(line))
    return new + [word for word in written if not before >= set(terms(word))]


def _estimate(step: Step, spec: Spec) -> dict[str, Any]:
    settings = step.session.settings
    read, written = strategy_of(step).estimate_tokens(step, spec)
    scale = min(1.0, step.limits.max_tokens / max(read + written, 1))
    read, written = int(read * scale), int(written * scale)
    cost = prices.cost(settings.model or "", read, written, settings.price)
    tokens = round(read + written, -3)
    return {"units": len(spec.units), "tokens": tokens, "cost": cost and round(cost, 2)}
