"""Editing: directives, patches to a section's blocks, and what an edit may not lose."""

from collections.abc import Collection, Iterable, Sequence
from itertools import count
from typing import Literal

from sounding.domain.base import Data
from sounding.domain.report import Block, Section

DirectiveKind = Literal["tighten", "delete", "merge", "move", "cross_reference"]


class Directive(Data):
    kind: DirectiveKind
    section: str
    blocks: tuple[str, ...] = ()
    target: str = ""
    instruction: str


class Patch(Data):
    """Put `content` in the place of a block. No content deletes it."""

    block: str
    content: tuple[Block, ...]


def apply(section: Section, patches: Iterable[Patch]) -> Section:
    """The patched section. Unknown blocks are ignored, and a block's first patch wins."""
    content: dict[str, tuple[Block, ...]] = {}
    for patch in patches:
        content.setdefault(patch.block, patch.content)
    blocks = [new for old in section.blocks for new in content.get(old.id, (old,))]
    return section.model_copy(update={"blocks": tuple(blocks)})


def move(origin: Section, target: Section, blocks: Collection[str]) -> tuple[Section, Section]:
    """Carry blocks to the end of another section, citations and all."""
    moved = tuple(block for block in origin.blocks if block.id in blocks)
    return (
        apply(origin, [Patch(block=block.id, content=()) for block in moved]),
        target.model_copy(update={"blocks": target.blocks + moved}),
    )


def renumbered(blocks: Iterable[Block], unit: str, mark: str) -> tuple[Block, ...]:
    """The blocks under a unit's ids: S1.2-b1 for the first, and S1.2-c1 on for the mark "c"."""
    ids = (f"{unit}-{mark}{number}" for number in count(1))
    return tuple(
        block.model_copy(
            update={
                "id": f"{unit}-b{number}",
                "rows": tuple(
                    tuple(s.model_copy(update={"id": next(ids)}) for s in row) for row in block.rows
                ),
            }
        )
        for number, block in enumerate(blocks, 1)
    )


def releasable(section: Section, directives: Iterable[Directive]) -> set[str]:
    """The evidence of the blocks that a directive tells this section to give up."""
    blocks = _given_up(directives)
    return {
        id_
        for block in section.blocks
        if block.id in blocks
        for sentence in block.sentences
        for id_ in sentence.evidence
    }


def remaining(section: Section, directives: Iterable[Directive]) -> Section:
    """The section without the blocks that it is to give up. It stays whole if no claim is left."""
    rest = apply(section, (Patch(block=id_, content=()) for id_ in _given_up(directives)))
    return rest if rest.claims else section


def _given_up(directives: Iterable[Directive]) -> set[str]:
    return {id_ for d in directives if d.kind in ("delete", "cross_reference") for id_ in d.blocks}


def refusal(
    before: Section, after: Section, entities: Sequence[str], released: Collection[str]
) -> str:
    """Why an edit must be refused, or "" when it may stand."""
    if before.claims and not after.claims:
        return "it leaves the section without a claim"
    had, has = _text(before), _text(after)
    if lost := [name for name in entities if name.casefold() in had and name.casefold() not in has]:
        return f"it loses the required entity {lost[0]}"
    if lost := [id_ for id_ in before.evidence if id_ not in {*after.evidence, *released}]:
        return f"it drops evidence {lost[0]} without a directive"
    return ""


def _text(section: Section) -> str:
    return " ".join(
        text
        for block in section.blocks
        for text in (*block.header, *(s.text for s in block.sentences))
    ).casefold()
