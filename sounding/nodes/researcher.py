"""A Researcher: it searches further for one unit, then writes it from the passages themselves."""

from collections.abc import Sequence

from langgraph.types import Command

from sounding.domain.errors import CallError
from sounding.domain.events import RetrievedEvidence
from sounding.domain.report import Section
from sounding.domain.rubric import Rubrics
from sounding.domain.spec import Spec, Unit
from sounding.models.budget import WRITING
from sounding.models.schema import Reply
from sounding.nodes.verifier import verify
from sounding.researching import views
from sounding.researching.conflicts import Disagreement, note_reported
from sounding.researching.drafts import DraftBlock, blocks
from sounding.researching.gathering import gather
from sounding.researching.inheritance import kept
from sounding.researching.passages import LabelledPassages
from sounding.runtime.state import Assignment
from sounding.runtime.step import Next, Step
from sounding.strategies.extractive.units import quoted_unit


class UnitDraft(Reply):
    blocks: list[DraftBlock]
    unanswered: list[str]
    conflicts: list[Disagreement]


async def researcher(state: Assignment, step: Step) -> Next:
    """Research, write and verify one unit. It never sees another unit's text."""
    spec = await step.load(Spec, state["spec"])
    unit = spec.units[state["part"]]
    step = step.at(f"unit/{unit.id}", cause="spec")
    step.progress(task=unit.id, goal=unit.title, state="running")
    section, has_nothing = Section(id=unit.id, title=unit.title), False
    if earlier := await kept(step, unit):
        section = earlier
    elif step.writes:
        rubrics = await step.load(Rubrics, state["rubrics"])
        unit, evidence = await gather(step, spec, unit, rubrics)
        try:
            section = await _write(step, spec, unit, rubrics.persistent, evidence)
            has_nothing = not section.blocks
            section = await verify(step.at("verify"), section, {f.evidence.id: f for f in evidence})
        except CallError as error:
            step.record_failure(step.printable(unit.title), error)
        if not section.claims and not has_nothing:
            quotes = await quoted_unit(step.at("quote"), spec, unit, evidence)
            if not quotes:  # the unit's own words match nothing, so the user's are tried
                whole = unit.model_copy(update={"scope": step.brief.query})
                quotes = await quoted_unit(step.at("quote"), spec, whole, evidence)
            section = section.model_copy(update={"blocks": quotes})
    else:
        section = section.model_copy(update={"blocks": await quoted_unit(step, spec, unit)})
    if not section.claims:
        step.gap(step.printable(unit.title), step.translate("why_unanswered"))
    step.emit("section", id=unit.id, section=(key := await step.save(section)))
    text = "\n\n".join(map(views.block, section.blocks))
    step.progress(task=unit.id, goal=unit.title, state="done", text=text)
    return Command(update={"sections": {unit.id: key}})


def words_for(step: Step, units: int) -> int:
    """A unit's length. A fifth of a limit is left for the summary and the conclusion."""
    limit, limits = step.brief.max_words, step.limits
    if limit:
        return max(limit * 4 // 5 // units, 20)
    stands_for = (limits.min_units + limits.max_units) // 2 if step.ablates("one_researcher") else 1
    return limits.words_per_unit * stands_for


async def _write(
    step: Step,
    spec: Spec,
    unit: Unit,
    rubrics: Sequence[str],
    evidence: Sequence[RetrievedEvidence],
) -> Section:
    shelf = LabelledPassages.of(evidence, join=True)
    variables = {
        "outline": views.outline(spec),
        "rubrics": views.lines(rubrics),
        "assignment": views.unit(unit),
        "words": words_for(step, len(spec.units)),
        "passages": shelf.items,
    }
    draft = await step.ask(
        "researcher", "researcher", UnitDraft, variables, choices=shelf.choices, share=WRITING
    )
    written = blocks(draft.blocks, f"{unit.id}-", shelf.cited)
    section = Section(id=unit.id, title=unit.title, blocks=written)
    conflicts = note_reported(step, shelf, draft.conflicts)
    used = {*section.evidence, *(id_ for c in conflicts for side in c.sides for id_ in side)}
    used |= {id_ for f in evidence if f.evidence.id in used for id_ in f.evidence.inputs}
    step.found([each for each in evidence if each.evidence.id in used])
    for question in draft.unanswered[: len(unit.questions)] if section.claims else ():
        if text := step.printable(question):
            step.gap(text, step.translate("why_unanswered"))
    return section
