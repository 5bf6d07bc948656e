"""A model writes each researched unit from passages, and the syntheses from verified claims."""

import asyncio
from collections.abc import Sequence
from typing import Annotated

from sounding.domain.errors import CallError
from sounding.domain.events import RetrievedEvidence
from sounding.domain.report import Section
from sounding.domain.sanitize import sanitize
from sounding.domain.spec import Spec, Unit
from sounding.models.budget import WRITING
from sounding.models.schema import Reply, one_of
from sounding.researching import views
from sounding.researching.assembly import titled
from sounding.researching.conflicts import Disagreement, conflicts_section, record_reported
from sounding.researching.drafts import Citable, DraftBlock, label_findings
from sounding.researching.passages import LabelledPassages
from sounding.runtime.state import read_rubrics
from sounding.runtime.step import Step

_SUMMARY_SHARE = 0.2
_SHORTEST = 30
_OPEN_QUESTIONS = 16


class UnitDraft(Reply):
    blocks: list[DraftBlock]
    unanswered: list[str]
    conflicts: list[Disagreement]


class Overview(Reply):
    units: Annotated[dict[str, list[DraftBlock]], one_of("units")]
    title: str
    summary_heading: str
    summary: list[DraftBlock]
    conclusion: list[DraftBlock]


def lengths(step: Step, spec: Spec) -> dict[str, int]:
    """The words for each unit and the summary: the spec's, scaled to the user's length."""
    usual = step.limits.words_per_unit
    most = 2 * usual * (step.limits.min_units if step.ablates("one_researcher") else 1)
    planned = {
        id_: min(max(u.words, _SHORTEST), most) if u.words else usual
        for id_, u in spec.units.items()
    }
    if not (target := step.brief.target_words):
        return {**planned, "summary": min(max(usual * 3 // 5, 120), 350)}
    summary = min(int(target * _SUMMARY_SHARE), 350)
    scale = (target - summary) / sum(planned.values())
    return {**{id_: max(round(n * scale), 20) for id_, n in planned.items()}, "summary": summary}


async def write_unit(
    step: Step, spec: Spec, unit: Unit, evidence: Sequence[RetrievedEvidence]
) -> Section:
    section = titled(step, unit.id, spec.headings[unit.id], evidence)
    if not evidence:
        return section
    citable = Citable(step, LabelledPassages.of(evidence))
    variables = {
        "outline": views.outline(spec, brief=True),
        "rubrics": views.lines(read_rubrics(step.state).persistent),
        "assignment": views.unit(unit.model_copy(update={"words": 0, "leads": ()})),
        "leads": unit.leads,
        "words": lengths(step, spec)[unit.id],
        "passages": citable.passages.items,
    }
    draft = await step.ask(
        "researcher", "researcher", UnitDraft, variables, choices=citable.choices, share=WRITING
    )
    blocks = await asyncio.to_thread(citable.blocks, draft.blocks, f"{unit.id}-")
    record_reported(step, citable.passages, draft.conflicts)
    for question in draft.unanswered[: len(unit.questions) + len(unit.leads)] if blocks else ():
        if text := sanitize(question, step.grounds(evidence)):
            step.gap(text, step.translate("why_unanswered"), "question")
    return section.model_copy(update={"blocks": blocks})


async def write_overview(step: Step, spec: Spec, draft: Sequence[Section]) -> list[Section]:
    sections, conflicts = await asyncio.gather(
        _synthesise(step.at("synthesis"), spec, draft),
        conflicts_section(step.at("conflicts"), draft),
    )
    return [*sections, conflicts]


async def _synthesise(step: Step, spec: Spec, draft: Sequence[Section]) -> list[Section]:
    """One call writes them all, so that there is one table and one recommendation."""
    words, pool = lengths(step, spec), await step.pool()
    units = {id_: unit for id_, unit in spec.units.items() if id_ not in spec.researched}
    findings = label_findings(claim for section in draft for claim in section.claims)
    citable = Citable(step, LabelledPassages.of([]), findings, pool)
    unanswered = [gap["what"] for gap in step.state["gaps"] if gap["about"] == "question"]
    variables = {
        "rubrics": views.lines(read_rubrics(step.state).persistent),
        "order": spec.headings,
        "design": spec.design,
        "draft": citable.draft(draft),
        "assignments": [
            views.unit(u.model_copy(update={"words": words[u.id]})) for u in units.values()
        ],
        "words": words["summary"],
        "gaps": views.lines(unanswered[:_OPEN_QUESTIONS]),
    }
    choices = {**citable.choices, "units": list(units)}
    try:
        reply = await step.ask(
            "writer", "writer", Overview, variables, choices=choices, share=WRITING
        )
    except CallError as error:
        step.record_failure(step.translate("stage_summary"), error)
        return []
    evidence = [pool[id_] for section in draft for id_ in section.evidence]
    parts = [(id_, spec.headings[id_], reply.units.get(id_, [])) for id_ in units]
    parts += [
        ("summary", reply.summary_heading, reply.summary),
        ("conclusion", "", reply.conclusion),
    ]

    def convert() -> list[Section]:
        return [
            titled(step, id_, heading, evidence).model_copy(
                update={"blocks": citable.blocks(blocks, f"{id_}-")}
            )
            for id_, heading, blocks in parts
            if blocks
        ]

    return [titled(step, "title", reply.title, evidence), *await asyncio.to_thread(convert)]
