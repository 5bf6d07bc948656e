"""From evidence to a ResearchSpec: independent writers, a Judge, a Critic and a Reviser."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Annotated, Literal, TypeVar

from langgraph.types import Command

from sounding.domain.errors import BudgetError, CallError, SoundingError
from sounding.domain.events import RetrievedEvidence
from sounding.domain.roadmap import Roadmap
from sounding.domain.settings import Role
from sounding.domain.spec import Spec, Unit
from sounding.models.budget import OUTLINING
from sounding.models.schema import Reply, one_of
from sounding.models.window import TruncatableList
from sounding.nodes.review import to_review
from sounding.researching import views
from sounding.researching.inheritance import inherited
from sounding.researching.passages import ranked, spread, unlabelled, within
from sounding.researching.search import Job, search
from sounding.runtime.state import Assignment, State
from sounding.runtime.step import Next, Step
from sounding.strategies.extractive.outline import extended, outline_by_source

_LEAST_SURVEY = 5000
PERSPECTIVES = (
    "the reader's decision: what they must know, in the order in which they need it",
    "a specialist's: the mechanisms, the measurements and the history that explain the facts",
    "a sceptic's: trade-offs, failures, disputed claims and what the evidence cannot show",
    "a comparer's: the alternatives, and the dimensions on which they really differ",
    "a practitioner's: what happens in use, at what cost, and what is about to change",
)


class DraftUnit(Reply):
    title: str
    scope: str
    questions: list[str]
    entities: list[str]
    leads: list[str]


class DraftSection(Reply):
    title: str
    units: list[DraftUnit]


class Outline(Reply):
    rationale: str
    sections: list[DraftSection]

    def spec(self, max_units: int) -> Spec:
        groups = [(s.title, [Unit(**unit.model_dump()) for unit in s.units]) for s in self.sections]
        return Spec.numbered(groups).folded(max_units)


class Critique(Reply):
    findings: list[str]


class Ruling(Reply):
    reason: str
    decision: Literal["absorb", "reject"]


class Revision(Reply):
    findings: Annotated[dict[str, Ruling], one_of("findings")]
    outline: Outline


Proposal = TypeVar("Proposal", Outline, Revision)


async def spec_writer(state: Assignment, step: Step) -> Next:
    """Search briefly from one perspective, and propose an outline."""
    number = int(state["part"])
    step = step.at(f"spec/writer{number + 1}", cause="plan")
    perspective = PERSPECTIVES[number]
    try:
        if earlier := await inherited(step):
            spec = await _revised(step, earlier.spec, [step.brief.follow_up], from_user=True)
        elif step.writes:
            goal = f"Find what an outline needs from this perspective: {perspective}."
            is_alone = step.limits.spec_writers == 1  # then the coarse survey was its search
            passages = await _evidence(step, "" if is_alone else goal)
            variables = {"perspective": perspective, "passages": passages}
            spec = (await _outline(step, "spec_writer", Outline, variables)).spec(
                step.limits.max_units
            )
        else:
            spec = await outline_by_source(step)
    except CallError as error:
        step.record_failure(step.translate("stage_outline"), error)
        if not isinstance(error, BudgetError):
            step.emit("spec", spec="", error=str(error))
            return Command()
        spec = await (
            extended(step, earlier.spec, step.brief.query) if earlier else outline_by_source(step)
        )
    step.emit("spec", spec=(key := await step.save(spec)), perspective=perspective)
    return Command(update={"candidates": {state["part"]: key}})


async def spec_judge(state: State, step: Step) -> Next:
    """Merge the candidates into one spec. If that fails, the last valid candidate stands."""
    step = step.at("spec/judge", cause="spec")
    specs = [await step.load(Spec, key) for _, key in sorted(state["candidates"].items())]
    if not specs:
        error = (await step.history("spec"))[-1].data["error"]
        raise SoundingError(f"No valid outline could be made: {error}.")
    spec = specs[-1]
    if not spec.sections:
        return Command(goto="publish")
    if len(specs) > 1 and step.writes:
        candidates = TruncatableList(("".join(views.outline(each)) for each in specs), least=1)
        try:
            merged = await _outline(step, "spec_judge", Outline, {"candidates": candidates})
            spec = merged.spec(step.limits.max_units)
        except CallError as error:
            step.record_failure(step.translate("stage_outline"), error)
    return await _onward(state, step, spec)


async def spec_critic(state: State, step: Step) -> Next:
    """Search for what the spec leaves out, and number the findings."""
    step = step.at(f"spec/critic{state['critiques'] + 1}", cause="spec/judge")
    spec = await step.load(Spec, state["spec"])
    titles = "; ".join(unit.title for unit in spec.units.values())
    goal = f"Find important aspects, entities or counter-evidence that these parts miss: {titles}"
    variables = {"outline": views.outline(spec), "passages": await _evidence(step, goal)}
    try:
        critique = await step.ask("spec_critic", "spec_critic", Critique, variables)
    except CallError as error:
        step.record_failure(step.translate("stage_outline"), error)
        critique = Critique(findings=[])
    findings = [finding for finding in critique.findings if finding.strip()][:12]
    step.emit("findings", findings=findings)
    if not findings:
        return await to_review(step, spec)
    update = {"findings": findings, "critiques": state["critiques"] + 1}
    return Command(update=update, goto="spec_reviser")


async def spec_reviser(state: State, step: Step) -> Next:
    """Absorb or reject each finding by its number. The user's feedback comes here too."""
    from_user = bool(state["reviews"])
    cause = f"review{state['reviews']}" if from_user else f"critic{state['critiques']}"
    step = step.at(f"spec/{cause}/reviser", cause=f"spec/{cause}")
    spec = await step.load(Spec, state["spec"])
    try:
        revised = await _revised(step, spec, state["findings"], from_user=from_user)
    except CallError as error:
        step.record_failure(step.translate("stage_outline"), error)
        return await to_review(step, spec, f"The plan could not be revised: {error}")
    return await _onward(state, step, revised)


async def _revised(step: Step, spec: Spec, texts: Sequence[str], *, from_user: bool) -> Spec:
    if not step.writes:
        return await extended(step, spec, " ".join(texts))
    findings = {f"F{number}": text for number, text in enumerate(texts, 1)}
    variables = {"outline": "".join(views.outline(spec)), "findings": findings, "user": from_user}
    revision = await _outline(step, "spec_reviser", Revision, variables, list(findings))
    step.emit("findings", rulings=revision.model_dump()["findings"])
    return revision.outline.spec(step.limits.max_units)


async def _onward(state: State, step: Step, spec: Spec) -> Next:
    step.emit("spec", spec=(key := await step.save(spec)))
    is_users = state["reviews"] or step.brief.follow_up
    if step.writes and not is_users and state["critiques"] < step.limits.critic_cycles:
        return Command(update={"spec": key}, goto="spec_critic")
    return await to_review(step, spec)


async def _outline(
    step: Step,
    role: Role,
    reply: type[Proposal],
    variables: Mapping[str, object],
    findings: list[str] | None = None,
) -> Proposal:
    """Ask for an outline, and send back whatever the validators find for repair."""

    def faults(value: Proposal) -> list[str]:
        outline = value.outline if isinstance(value, Revision) else value
        return outline.spec(step.limits.max_units).faults(step.limits.max_units)

    tasks = (e.data for e in await step.history("task"))
    roadmap = Roadmap.model_validate({"tasks": {task["id"]: task for task in tasks}})
    variables = {**variables, "limits": step.limits, "tasks": views.tasks(roadmap)}
    choices = {"findings": findings or []}
    return await step.ask(
        role, role, reply, variables, choices=choices, check=faults, share=OUTLINING
    )


async def _evidence(step: Step, goal: str) -> TruncatableList:
    """What one round of searching for the goal adds, if there is one, then the pool."""
    added: list[RetrievedEvidence] = []
    if goal and step.brief.sources:
        outcome = await search(step.at("search"), Job(goal=goal, rounds=1))
        if outcome.failure:
            step.record_failure(step.translate("stage_outline"), outcome.failure)
        added += outcome.evidence
    pool = await asyncio.to_thread(ranked, (await step.pool()).values(), step.brief.query)
    allowance = max(step.limits.evidence_tokens // 2, _LEAST_SURVEY)
    return unlabelled(within(spread([*added, *pool]), allowance), step.skim(goal))
