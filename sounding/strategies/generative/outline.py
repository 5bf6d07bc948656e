"""A model writes, merges, criticises and revises the outline."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Annotated, Literal, TypeVar

from sounding.domain.events import SpecCriticised
from sounding.domain.settings import Role
from sounding.domain.spec import Presentation, Spec, Unit
from sounding.models.budget import OUTLINING
from sounding.models.schema import Reply, one_of
from sounding.models.window import TruncatableList
from sounding.researching import views
from sounding.researching.browsing import Action, perform_all
from sounding.researching.passages import interleave, ranked, spread, unlabelled
from sounding.runtime.state import read_roadmap
from sounding.runtime.step import Step

_SURVEY = 12
"""How many passages a spec writer sees, beside the summaries of the searches."""
_LEADS = 6
_MOST_FINDINGS = 12
_MOST_SYNTHESES = 4


class DraftUnit(Reply):
    title: str
    role: Literal["research", "synthesis"] = "research"
    scope: str
    questions: list[str]
    entities: list[str]
    leads: list[str]
    presentation: list[Presentation] = []  # noqa: RUF012 - pydantic copies defaults
    words: int = 0


class DraftSection(Reply):
    title: str
    units: list[DraftUnit]


class Outline(Reply):
    design: str = ""
    sections: list[DraftSection]

    def spec(self, max_units: int) -> Spec:
        groups = [(s.title, [Unit(**unit.model_dump()) for unit in s.units]) for s in self.sections]
        return Spec.numbered(groups, self.design).folded(max_units)


class Critique(Reply):
    findings: list[str]


class Ruling(Reply):
    reason: str
    decision: Literal["absorb", "reject"]


class Revision(Reply):
    findings: Annotated[dict[str, Ruling], one_of("findings")]
    outline: Outline


Proposal = TypeVar("Proposal", Outline, Revision)


async def write_outline(step: Step, perspective: str) -> Spec:
    pool = await asyncio.to_thread(ranked, (await step.pool()).values(), step.brief.query)
    variables = {
        "perspective": perspective,
        "tasks": views.tasks(read_roadmap(step.state)),
        "passages": unlabelled(spread(pool)[:_SURVEY], step.brief.query),
    }
    return (await _ask(step, "spec_writer", Outline, variables)).spec(step.limits.max_units)


async def merge_outlines(step: Step, specs: Sequence[Spec]) -> Spec:
    candidates = TruncatableList(("".join(views.outline(each)) for each in specs), least=1)
    merged = await _ask(step, "spec_judge", Outline, {"candidates": candidates})
    return merged.spec(step.limits.max_units)


async def criticise_outline(step: Step, spec: Spec) -> list[str]:
    """The Critic first searches for each unit's main lead, to see what the sources bear out."""
    leads = [unit.leads[0] for unit in spec.researched.values() if unit.leads][:_LEADS]
    sources = step.brief.main_sources
    actions = [Action(do="search", target=name, words=lead) for lead in leads for name in sources]
    found = await perform_all(step, actions, {}, "", step.translate("stage_outline"))
    variables = {
        "outline": views.outline(spec),
        "sources": views.sources((await step.pool()).values()),
        "passages": unlabelled(interleave(found)[: 2 * len(leads)], " ".join(leads)),
    }
    critique = await step.ask("spec_critic", "spec_critic", Critique, variables)
    return [finding for finding in critique.findings if finding.strip()][:_MOST_FINDINGS]


async def revise_outline(
    step: Step, spec: Spec, findings: Sequence[str], *, from_user: bool
) -> Spec:
    numbered = {f"F{number}": text for number, text in enumerate(findings, 1)}
    variables = {"outline": "".join(views.outline(spec)), "findings": numbered, "user": from_user}
    revision = await _ask(step, "spec_reviser", Revision, variables, list(numbered))
    step.emit(SpecCriticised(rulings=revision.model_dump()["findings"]))
    return revision.outline.spec(step.limits.max_units)


def estimate_tokens(step: Step, spec: Spec) -> tuple[int, int]:
    """Each unit's evidence is read about three times: to choose it, to write and to verify."""
    limits, units = step.limits, len(spec.researched)
    searches = (limits.planner_iterations - step.state["cycle"]) * limits.tasks_per_iteration // 2
    words = len(spec.units) * limits.words_per_unit
    reading = units * (2 * limits.evidence_tokens + 4000 * (limits.researcher_rounds + 1))
    return searches * 5000 + reading + words * 15, searches * 400 + words * 8


async def _ask(
    step: Step,
    role: Role,
    reply: type[Proposal],
    variables: Mapping[str, object],
    findings: Sequence[str] = (),
) -> Proposal:
    """Ask for an outline, and send back whatever the validators find for repair."""

    def faults(value: Proposal) -> list[str]:
        outline = value.outline if isinstance(value, Revision) else value
        spec = outline.spec(step.limits.max_units)
        too_many = len(spec.units) - len(spec.researched) > _MOST_SYNTHESES
        surplus = [f"at most {_MOST_SYNTHESES} units may be syntheses"] * too_many
        return spec.faults(step.limits.max_units) + surplus

    variables = {**variables, "limits": step.limits}
    choices = {"findings": findings}
    return await step.ask(
        role, role, reply, variables, choices=choices, check=faults, share=OUTLINING
    )
