"""Rubrics: persistent ones made once, and ephemeral ones rebuilt after every cycle."""

import asyncio

from langgraph.types import Command

from sounding.domain.errors import CallError
from sounding.domain.roadmap import Roadmap
from sounding.domain.rubric import Rubrics
from sounding.domain.spec import Spec
from sounding.models.schema import Reply
from sounding.nodes.planner import after_phase
from sounding.researching import views
from sounding.researching.conflicts import Disagreement, note_reported, suspected
from sounding.researching.passages import LabelledPassages, spread, within
from sounding.runtime.state import State
from sounding.runtime.step import Next, Step

_MOST = 12


class Criteria(Reply):
    criteria: list[str]


class Shortfalls(Reply):
    gaps: list[str]
    conflicts: list[Disagreement]


async def rubrics(state: State, step: Step) -> Next:
    """Fix what the report must achieve, and name what the research lacks so far."""
    step = step.at("rubrics", cause="spec")
    spec = await step.load(Spec, state["spec"])
    persistent, current = await asyncio.gather(
        _persistent(step.at("persistent"), spec), _current(step.at("ephemeral"), state, spec)
    )
    return await _onward(state, step, current.model_copy(update={"persistent": persistent}))


async def rubric_refresh(state: State, step: Step) -> Next:
    """Rebuild the ephemeral rubrics from the spec and the newest evidence."""
    step = step.at(f"rubrics/cycle{state['cycle']}", cause="rubrics")
    persistent = (await step.load(Rubrics, state["rubrics"])).persistent
    current = await _current(step, state, await step.load(Spec, state["spec"]))
    return await _onward(state, step, current.model_copy(update={"persistent": persistent}))


async def _onward(state: State, step: Step, current: Rubrics) -> Next:
    key = await step.save(current)
    step.emit("rubrics", rubrics=key)
    update: dict[str, object] = {"rubrics": key, "phase": "fine"}
    if state["cycle"] < step.limits.planner_iterations:
        return Command(update=update, goto="planner")
    return await after_phase({**state, "rubrics": key, "phase": "fine"}, step, update)


async def _persistent(step: Step, spec: Spec) -> tuple[str, ...]:
    if step.ablates("no_rubrics"):
        return ()
    if not step.writes:
        return tuple(question for unit in spec.units.values() for question in unit.questions)
    try:
        reply = await step.ask("rubrics", "rubrics", Criteria, {"outline": views.outline(spec)})
    except CallError as error:
        step.record_failure(step.translate("stage_rubrics"), error)
        return ()
    return tuple(reply.criteria[:_MOST])


async def _current(step: Step, state: State, spec: Spec) -> Rubrics:
    if state["cycle"] >= step.limits.planner_iterations:
        return Rubrics()  # no Planner is left to read them
    pool = await step.pool()
    suspects = await suspected(step, pool)
    if not step.writes or step.ablates("no_rubrics"):
        return Rubrics(conflicts=tuple(suspects))
    doubted = [pool[id_] for each in suspects for side in each.sides for id_ in side if id_ in pool]
    newest = spread(reversed(pool.values()))
    thirds = 1 if step.session.settings.depth == "quick" else 2
    shelf = LabelledPassages.of(
        within([*doubted, *newest], step.limits.evidence_tokens * thirds // 3)
    )
    variables = {
        "outline": views.outline(spec),
        "tasks": views.tasks(await step.load(Roadmap, state["roadmap"])),
        "passages": shelf.items,
    }
    try:
        reply = await step.ask(
            "rubrics", "rubric_refresh", Shortfalls, variables, choices=shelf.choices
        )
    except CallError as error:
        step.record_failure(step.translate("stage_rubrics"), error)
        return Rubrics(conflicts=tuple(suspects))
    conflicts = (*note_reported(step, shelf, reply.conflicts), *suspects)
    return Rubrics(ephemeral=tuple(reply.gaps[:_MOST]), conflicts=conflicts)
