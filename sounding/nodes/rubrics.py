"""Rubrics: persistent ones made once, and ephemeral ones rebuilt while a Planner is left."""

import asyncio

from sounding.domain.errors import CallError, InputError
from sounding.domain.events import RubricsWritten
from sounding.domain.rubric import Rubrics
from sounding.domain.spec import Spec
from sounding.researching.conflicts import suspected
from sounding.runtime.state import State, read_rubrics, read_spec
from sounding.runtime.step import Step, Update
from sounding.strategies import strategy_of


async def rubrics(state: State, step: Step) -> Update:
    """Fix what the report must achieve, and name what the research lacks so far."""
    step, spec = step.at("rubrics", cause="spec"), read_spec(state)
    if faults := spec.faults(len(spec.units)):  # it was edited in a fork
        raise InputError(f"The outline in the state is invalid: {'; '.join(faults)}.")
    persistent, current = await asyncio.gather(
        _persistent(step.at("persistent"), spec), _ephemeral(step.at("ephemeral"), spec)
    )
    return await _update(step, current.model_copy(update={"persistent": persistent}))


async def rubric_refresh(state: State, step: Step) -> Update:
    """Rebuild the ephemeral rubrics from the outline and the newest evidence."""
    step = step.at(f"rubrics/cycle{state['cycle']}", cause="rubrics")
    current = await _ephemeral(step, read_spec(state))
    persistent = read_rubrics(state).persistent
    return await _update(step, current.model_copy(update={"persistent": persistent}))


async def _update(step: Step, current: Rubrics) -> Update:
    step.emit(RubricsWritten(rubrics=await step.save(current)))
    summary = f"Set {len(current.persistent)} criteria, and named {len(current.ephemeral)} gaps."
    return {"rubrics": current, "phase": "fine", "objections": {}, "summary": summary}


async def _persistent(step: Step, spec: Spec) -> tuple[str, ...]:
    try:
        return (
            () if step.ablates("no_rubrics") else await strategy_of(step).write_criteria(step, spec)
        )
    except CallError as error:
        step.record_failure(step.translate("stage_rubrics"), error)
        return ()


async def _ephemeral(step: Step, spec: Spec) -> Rubrics:
    if step.state["cycle"] >= step.limits.planner_iterations:
        return Rubrics()  # no Planner is left to read them
    suspects, stock = await suspected(step, await step.pool()), Rubrics()
    try:
        if not step.ablates("no_rubrics"):
            stock = await strategy_of(step).take_stock(step, spec)
    except CallError as error:
        step.record_failure(step.translate("stage_rubrics"), error)
    conflicts = (*stock.conflicts, *suspects)
    return stock.model_copy(
        update={"conflicts": conflicts, "settled": stock.settled and not conflicts}
    )
