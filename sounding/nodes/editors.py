"""The Global Editor's directives, and the Local Editors' patches."""

from typing import Annotated

from sounding.domain.base import Data
from sounding.domain.errors import CallError
from sounding.domain.events import DirectiveGiven, SectionEdited
from sounding.domain.length import words
from sounding.domain.patches import Directive, DirectiveKind, move, refusal
from sounding.domain.report import Section
from sounding.domain.spec import Spec
from sounding.models.budget import WRITING
from sounding.models.schema import Reply, one_of
from sounding.researching import views
from sounding.researching.assembly import in_order
from sounding.researching.conflicts import without_spare_defaults
from sounding.researching.editing import edit_section
from sounding.researching.inheritance import frozen
from sounding.runtime.state import Assignment, State, read_rubrics, read_sections, read_spec
from sounding.runtime.step import Step, Update

UnitId = Annotated[str, one_of("units")]

_MOST_DIRECTIVES = 12


class Order(Reply):
    kind: DirectiveKind
    section: UnitId
    blocks: list[str]
    target: UnitId
    instruction: str
    queries: list[str] = []  # noqa: RUF012 - pydantic copies defaults


class Orders(Reply):
    assessment: str
    directives: list[Order]


class Draft(Data):
    sections: tuple[Section, ...]


async def global_editor(state: State, step: Step) -> Update:
    """Read the whole draft against the request and the rubrics, and issue directives."""
    edits, spec = state["edits"] + 1, read_spec(state)
    step, draft = step.at(f"edit{edits}", cause="assemble"), in_order(spec, read_sections(state))
    shown = [without_spare_defaults(section) for section in draft]
    fixed = {*await frozen(step, spec), "conflicts"}
    sections = {section.id: section for section in draft if section.id not in fixed}
    variables = {
        "rubrics": views.lines(read_rubrics(state).persistent),
        "draft": views.draft(shown, ids=True, least=1),
        "words": sum(map(words, draft)),
        "fixed": sorted(fixed.intersection(each.id for each in draft)),
        "gaps": views.lines(gap["what"] for gap in state["gaps"] if gap["about"] == "question"),
        "most": 2 if step.session.settings.depth == "quick" else max(len(draft) * 2 // 3, 4),
    }
    orders: list[Order] = []
    try:
        if sections:
            choices = {"units": [section.id for section in draft]}
            reply = await step.ask(
                "global_editor", "global_editor", Orders, variables, choices=choices, share=WRITING
            )
            orders = reply.directives[: max(_MOST_DIRECTIVES, 2 * len(draft))]
    except CallError as error:
        step.record_failure(step.translate("stage_editing"), error)
    directives = []
    for order in orders:
        directive = Directive(**order.model_dump())
        step.emit(DirectiveGiven(directive=directive))
        if directive.kind in ("move", "merge") and directive.target != directive.section:
            directives += _carry_over(step, spec, sections, directive)
        elif directive.section in sections:
            directives.append(directive)
    moved = {each.id: sections[each.id] for each in draft if sections.get(each.id, each) != each}
    return {
        "edits": edits,
        "sections": moved,
        "directives": directives,
        "draft": await step.save(Draft(sections=tuple(moved.get(each.id, each) for each in draft))),
        "summary": f"Gave {len(directives)} directives.",
    }


def _carry_over(
    step: Step, spec: Spec, sections: dict[str, Section], directive: Directive
) -> list[Directive]:
    """Code moves the blocks. Returns the directive that has them worked in, if they could move."""
    if directive.section not in sections or directive.target not in sections:
        return []
    before = sections[directive.section]
    origin, target = move(before, sections[directive.target], directive.blocks)
    entities = spec.units[before.id].entities if before.id in spec.units else ()
    if why := "its blocks cannot move" if origin == before else refusal(before, origin, entities):
        step.emit(SectionEdited(id=before.id, refused=why))
        return []
    sections[origin.id], sections[target.id] = origin, target
    instruction = f"These blocks were moved here; work them in. {directive.instruction}"
    return [
        Directive(kind="merge", section=target.id, blocks=directive.blocks, instruction=instruction)
    ]


async def local_editor(state: Assignment, step: Step) -> Update:
    """Patch one section, and verify what changed. An edit that loses too much is refused."""
    id_, round_ = state["part"], state["edits"]
    step = step.at(f"edit{round_}/{id_}", cause=f"edit{round_}")
    draft = (await step.load(Draft, state["draft"])).sections
    directives = [Directive.model_validate(d) for d in state["directives"] if d["section"] == id_]
    try:
        after, why = await edit_section(step, read_spec(state), draft, directives, f"e{round_}")
    except CallError as error:
        step.record_failure(step.translate("stage_editing"), error)
        return {"summary": "Failed."}
    step.emit(SectionEdited(id=id_, refused=why, section=await step.save(after)))
    summary = f"The edit of {id_} was refused: {why}." if why else f"Edited {id_}."
    return {"sections": {} if why else {id_: after}, "summary": summary}
