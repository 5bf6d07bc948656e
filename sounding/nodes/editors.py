"""Assembly, the Global Editor's directives, and the Local Editors' patches."""

from collections.abc import Sequence
from typing import Annotated

from langgraph.types import Command, Send

from sounding.domain.errors import CallError
from sounding.domain.mending import remove
from sounding.domain.patches import (
    Directive,
    DirectiveKind,
    Patch,
    apply,
    move,
    refusal,
    releasable,
    remaining,
)
from sounding.domain.report import Block, Section, Sentence
from sounding.domain.rubric import Rubrics
from sounding.domain.spec import Spec, Unit
from sounding.models.budget import WRITING
from sounding.models.schema import Reply, one_of
from sounding.models.window import TruncatableList
from sounding.nodes.verifier import verify
from sounding.prompts.markup import tag
from sounding.researching import views
from sounding.researching.drafts import DraftBlock, blocks
from sounding.researching.inheritance import frozen
from sounding.researching.passages import LabelledPassages
from sounding.runtime.state import Assignment, State, assignment
from sounding.runtime.step import Next, Step

UnitId = Annotated[str, one_of("units")]
BlockId = Annotated[str, one_of("blocks")]


class Order(Reply):
    kind: DirectiveKind
    section: UnitId
    blocks: list[str]
    target: UnitId
    instruction: str


class Orders(Reply):
    assessment: str
    directives: list[Order]


class Replacement(Reply):
    block: BlockId
    content: list[DraftBlock]


class Edit(Reply):
    patches: list[Replacement]


async def draft_of(state: State, step: Step) -> list[Section]:
    """The units that have something to say, in the spec's order."""
    units = (await step.load(Spec, state["spec"])).units
    sections = [await step.load(Section, state["sections"][id_]) for id_ in units]
    return [section for section in sections if section.claims]


async def assemble(state: State, step: Step) -> Next:
    """Put the units in order, and drop what an earlier unit already says in the same words."""
    step = step.at("assemble", cause="spec")
    said: set[str] = set()
    changed = {}
    draft, spec = await draft_of(state, step), await step.load(Spec, state["spec"])
    fixed = await frozen(step, spec)
    for event in await step.history("amendment"):
        if not event.data["refused"]:
            spec = spec.replacing(Unit.model_validate(event.data["unit"]))
    for section in sorted(draft, key=lambda section: section.id not in fixed):
        repeats = set()
        for block in section.blocks:
            for claim in block.sentences if block.kind in ("paragraph", "list") else ():
                if claim.is_claim and (text := claim.text.casefold()) in said:
                    repeats.add(claim.id)
                elif claim.is_claim:
                    said.add(text)
        kept = tuple(filter(None, (remove(block, repeats) for block in section.blocks)))
        trimmed = section.model_copy(update={"blocks": kept})
        may_go = all(claim.kind == "quote" for claim in section.claims)
        if repeats and section.id not in fixed and (trimmed.claims or may_go):
            step.emit("edit", id=section.id, repeats=sorted(repeats))
            changed[section.id] = await step.save(trimmed)
    update = {"sections": changed, "spec": await step.save(spec)}
    return Command(update=update, goto="global_editor" if draft else "publish")


async def global_editor(state: State, step: Step) -> Next:
    """Read the whole draft, give each repeated topic one owner, and issue directives."""
    edits = state["edits"] + 1
    if not step.writes or edits > step.limits.editor_rounds:
        return Command(goto="writer")
    step = step.at(f"edit{edits}", cause="assemble")
    spec, draft = await step.load(Spec, state["spec"]), await draft_of(state, step)
    variables = {
        "rubrics": views.lines((await step.load(Rubrics, state["rubrics"])).persistent),
        "outline": views.outline(spec),
        "draft": views.draft(draft, least=1),
    }
    fixed = await frozen(step, spec)
    sections = {section.id: section for section in draft if section.id not in fixed}
    if not sections:
        return Command(goto="writer")
    choices = {"units": [section.id for section in draft]}
    try:
        reply = await step.ask(
            "global_editor", "global_editor", Orders, variables, choices=choices, share=WRITING
        )
    except CallError as error:
        step.record_failure(step.translate("stage_editing"), error)
        return Command(goto="writer")
    local: dict[str, list[Directive]] = {}
    for order in reply.directives:
        directive = Directive(**order.model_dump())
        step.emit("directive", **directive.model_dump(mode="json"))
        if directive.kind in ("move", "merge") and directive.target != directive.section:
            follow_up = _moved(step, spec, sections, directive)
        else:
            follow_up = directive if directive.section in sections else None
        if follow_up:
            local.setdefault(follow_up.section, []).append(follow_up)
    saved = {id_: await step.save(section) for id_, section in sections.items()}
    journal = await step.folded(state["journal"])
    sends = [
        Send(
            "local_editor",
            assignment(
                state,
                id_,
                journal=journal,
                edits=edits,
                sections=state["sections"] | saved,
                directives=[each.model_dump(mode="json") for each in local[id_]],
            ),
        )
        for id_ in sections
        if id_ in local
    ]
    if sends and _beside_writer(step, edits):
        lasting = {id_: await step.save(remaining(sections[id_], local[id_])) for id_ in local}
        shown = state["sections"] | saved | lasting
        sends.append(Send("writer", assignment(state, "", journal=journal, sections=shown)))
    return Command(update={"edits": edits, "sections": saved}, goto=sends or "writer")


def _beside_writer(step: Step, round_: int) -> bool:
    """The last round's directives say which evidence may go, so the Writer need not wait."""
    return step.session.run.is_lean and round_ == step.limits.editor_rounds


def _moved(
    step: Step, spec: Spec, sections: dict[str, Section], directive: Directive
) -> Directive | None:
    """Code carries the blocks over. Returns the directive that has them worked in."""
    if directive.section not in sections or directive.target not in sections:
        return None
    before = sections[directive.section]
    origin, target = move(before, sections[directive.target], directive.blocks)
    entities = spec.units[before.id].entities
    if why := refusal(before, origin, entities, before.evidence):
        step.emit("edit", id=before.id, refused=why)
        return None
    if origin == before:
        return None
    sections[origin.id], sections[target.id] = origin, target
    instruction = f"These blocks were moved here; work them in. {directive.instruction}"
    return Directive(
        kind="merge", section=target.id, blocks=directive.blocks, instruction=instruction
    )


async def local_editor(state: Assignment, step: Step) -> Next:
    """Patch one section. A patch that loses an entity or evidence is refused."""
    id_, round_ = state["part"], state["edits"]
    onward = () if _beside_writer(step, round_) else "global_editor"
    step = step.at(f"edit{round_}/{id_}", cause=f"edit{round_}")
    spec, draft = await step.load(Spec, state["spec"]), await draft_of(state, step)
    before = await step.load(Section, state["sections"][id_])
    directives = [Directive.model_validate(each) for each in state["directives"]]
    pool = await step.pool()
    named = {name for directive in directives for name in directive.blocks}
    directed = [block for block in before.blocks if block.id in named]
    if not directed or not all(directive.blocks for directive in directives):
        directed = list(before.blocks)
    needed = dict.fromkeys(name for b in directed for s in b.sentences for name in s.evidence)
    shelf = LabelledPassages.of(
        [pool[n] for n in dict.fromkeys([*needed, *before.evidence])], least=0
    )

    def cited(sentence: Sentence) -> str:
        names = " ".join(filter(None, map(shelf.label, sentence.evidence)))
        return f"[{sentence.kind} {names}".strip() + f"] {sentence.text}"

    variables = {
        "rubrics": views.lines((await step.load(Rubrics, state["rubrics"])).persistent),
        "draft": views.draft([section for section in draft if section.id != id_]),
        "assignment": views.unit(spec.units[id_]),
        "blocks": TruncatableList(
            (tag("block", views.block(b, cited), id=b.id, kind=b.kind) for b in before.blocks),
            least=1,
        ),
        "directives": directives,
        "passages": TruncatableList(shelf.items[: len(needed)]),
    }
    choices = {**shelf.choices, "blocks": [block.id for block in before.blocks]}
    try:
        reply = await step.ask(
            "local_editor", "local_editor", Edit, variables, choices=choices, share=WRITING
        )
    except CallError as error:
        step.record_failure(step.translate("stage_editing"), error)
        return Command(goto=onward)
    shelf.items.shown = len(shelf.items)  # the section's own sentences show every label
    replaced = [b for b in before.blocks if b.id in {patch.block for patch in reply.patches}]
    unchanged = {
        (s.text, frozenset(s.evidence)): s for b in replaced if not b.header for s in b.sentences
    }
    patches = [
        Patch(
            block=patch.block,
            content=_reusing(blocks(patch.content, f"{id_}-e{round_}.{n}", shelf.cited), unchanged),
        )
        for n, patch in enumerate(reply.patches, 1)
    ]
    entities, released = spec.units[id_].entities, releasable(before, directives)
    after = apply(before, patches)
    if not (why := refusal(before, after, entities, released)):
        after = await verify(step.at("verify"), after, pool)
        why = refusal(before, after, entities, released)
    step.emit("edit", id=id_, refused=why, section=(key := await step.save(after)))
    return Command(update={"sections": {} if why else {id_: key}}, goto=onward)


def _reusing(
    content: Sequence[Block], unchanged: dict[tuple[str, frozenset[str]], Sentence]
) -> tuple[Block, ...]:
    """A sentence of running text that an edit left alone keeps its id and its verdict."""
    return tuple(
        block
        if block.header
        else block.model_copy(
            update={
                "rows": tuple(
                    tuple(unchanged.pop((s.text, frozenset(s.evidence)), s) for s in row)
                    for row in block.rows
                )
            }
        )
        for block in content
    )
