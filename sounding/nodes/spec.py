"""From evidence to an outline: independent spec writers, a Judge, a Critic and a Reviser."""

from sounding.domain.errors import BudgetError, CallError, SoundingError
from sounding.domain.events import SpecCriticised, SpecWritten
from sounding.domain.spec import Spec
from sounding.researching.inheritance import inherited
from sounding.runtime.state import Assignment, State, read_spec
from sounding.runtime.step import Step, Update
from sounding.strategies import Strategy, extractive, strategy_of
from sounding.strategies.generative.outline import criticise_outline, merge_outlines

PERSPECTIVES = (
    "the reader's: what they must know to decide or to act, in the order in which they need it",
    "a specialist's: the mechanisms, measurements and recent changes that explain the facts",
    "a sceptical practitioner's: what fails in use, what it costs, and the best alternative",
    "a comparer's: the alternatives, and the dimensions on which they really differ",
    "a historian's: how things came to be so, what is disputed, and what is about to change",
)


async def spec_writer(state: Assignment, step: Step) -> Update:
    """Propose an outline from one perspective. A follow-up revises the earlier run's."""
    number = int(state["part"])
    step = step.at(f"spec/writer{number + 1}", cause="plan")
    perspective, earlier = PERSPECTIVES[number], await inherited(step)

    async def propose(strategy: Strategy) -> Spec:
        if earlier:
            asked = [step.brief.follow_up]
            return await strategy.revise_outline(step, earlier.spec, asked, from_user=True)
        return await strategy.write_outline(step, perspective)

    try:
        spec = await propose(strategy_of(step))
    except CallError as error:
        step.record_failure(step.translate("stage_outline"), error)
        if not isinstance(error, BudgetError):
            step.emit(SpecWritten(spec="", error=str(error)))
            return {"candidates": {state["part"]: {"error": str(error)}}, "summary": "Failed."}
        spec = await propose(extractive)  # it costs no tokens
    step.emit(SpecWritten(spec=await step.save(spec), perspective=perspective))
    return {"candidates": {state["part"]: spec}, "summary": _described(spec)}


async def spec_judge(state: State, step: Step) -> Update:
    """Merge the candidates into one outline. If that fails, the last valid candidate stands."""
    step = step.at("spec/judge", cause="spec")
    candidates = [each for _, each in sorted(state["candidates"].items())]
    specs = [Spec.model_validate(each) for each in candidates if "error" not in each]
    if not specs:
        raise SoundingError(f"No valid outline could be made: {candidates[-1]['error']}.")
    spec = specs[-1]
    if spec.sections and len(set(specs)) > 1:
        try:
            spec = await merge_outlines(step, specs)
        except CallError as error:
            step.record_failure(step.translate("stage_outline"), error)
    step.emit(SpecWritten(spec=await step.save(spec)))
    return {"spec": spec, "summary": _described(spec)}


async def spec_critic(state: State, step: Step) -> Update:
    """Search for what the outline leaves out, and list the findings."""
    critiques = state["critiques"] + 1
    step = step.at(f"spec/critic{critiques}", cause="spec/judge")
    try:
        findings = await criticise_outline(step, read_spec(state))
    except CallError as error:
        step.record_failure(step.translate("stage_outline"), error)
        findings = []
    step.emit(SpecCriticised(findings=tuple(findings)))
    summary = f"Found {len(findings)} faults in the outline."
    return {"findings": findings, "critiques": critiques, "summary": summary}


async def spec_reviser(state: State, step: Step) -> Update:
    """Absorb or reject each finding. The user's feedback comes here too."""
    from_user = bool(state["reviews"])
    cause = f"review{state['reviews']}" if from_user else f"critic{state['critiques']}"
    step = step.at(f"spec/{cause}/reviser", cause=f"spec/{cause}")
    revise = strategy_of(step).revise_outline
    try:
        spec = await revise(step, read_spec(state), state["findings"], from_user=from_user)
    except CallError as error:
        step.record_failure(step.translate("stage_outline"), error)
        problem = f"The plan could not be revised: {error}"
        return {"findings": [], "problem": problem, "summary": "Failed."}
    step.emit(SpecWritten(spec=await step.save(spec)))
    return {"spec": spec, "findings": [], "summary": _described(spec)}


def _described(spec: Spec) -> str:
    return f"Outlined {len(spec.units)} units in {len(spec.sections)} sections."
