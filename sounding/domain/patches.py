"""Editing: directives, patches to a section, and what an edit may not lose."""

from collections.abc import Collection, Iterable, Sequence
from itertools import count
from typing import Literal

from sounding.domain.base import Data
from sounding.domain.mending import dependants, remove
from sounding.domain.report import Block, Section, Sentence

DirectiveKind = Literal["tighten", "delete", "merge", "move", "cross_reference", "add", "correct"]


class Directive(Data):
    kind: DirectiveKind
    section: str
    blocks: tuple[str, ...] = ()
    target: str = ""
    instruction: str
    queries: tuple[str, ...] = ()
    """What to search for, when an addition or a correction needs evidence."""


class Patch(Data):
    """Put blocks in the place of a block or after it, or sentences in the place of a sentence."""

    target: str
    blocks: tuple[Block, ...] = ()
    sentences: tuple[Sentence, ...] = ()
    inserts: bool = False

    @property
    def claims(self) -> list[Sentence]:
        added = (*self.sentences, *(s for block in self.blocks for s in block.sentences))
        return [sentence for sentence in added if sentence.is_claim]


def apply(section: Section, patches: Iterable[Patch]) -> Section:
    """The patched section. Unknown targets are ignored, and a target's first replacement wins.

    A sentence that leans on a changed one loses its verdict, as do the cells of a relabelled row.
    """
    replacing: dict[str, Patch] = {}
    inserted: dict[str, list[Block]] = {}
    for patch in patches:
        if patch.inserts:
            inserted.setdefault(patch.target, []).extend(patch.blocks)
        else:
            replacing.setdefault(patch.target, patch)
    blocks: list[Block] = []
    for block in section.blocks:
        if block.id in replacing:
            blocks += replacing[block.id].blocks
        elif rows := tuple(filter(None, (_row(block, row, replacing) for row in block.rows))):
            blocks.append(block.model_copy(update={"rows": rows}))
        blocks += inserted.get(block.id, ())
    return section.model_copy(update={"blocks": remove(blocks, ())})


def _row(block: Block, row: Sequence[Sentence], patches: dict[str, Patch]) -> tuple[Sentence, ...]:
    if block.is_grid and row[0].id in patches and not patches[row[0].id].sentences:
        return ()
    stale = (
        {s.id for s in row if row[0].id in patches} if block.is_grid else dependants(row, patches)
    )
    patched: list[Sentence] = []
    for sentence in row:
        if sentence.id not in patches:
            is_stale = sentence.id in stale and sentence.kind != "quote"
            patched.append(sentence.model_copy(update={"checked": False}) if is_stale else sentence)
        elif block.is_grid:
            blank = Sentence(id=sentence.id, text="", kind="link")
            patched.append((*patches[sentence.id].sentences, blank)[0])
        else:
            patched += patches[sentence.id].sentences
    return tuple(patched)


def move(origin: Section, target: Section, blocks: Collection[str]) -> tuple[Section, Section]:
    """Carry blocks to the end of another section, citations and all."""
    moved = tuple(block for block in origin.blocks if block.id in blocks)
    return (
        apply(origin, [Patch(target=block.id) for block in moved]),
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
    """The evidence of the blocks that a directive lets this section give up."""
    giving_up = [d for d in directives if d.kind in ("delete", "cross_reference", "correct")]
    return {
        id_
        for block in section.blocks
        if any(block.id in d.blocks or not d.blocks for d in giving_up)
        for sentence in block.sentences
        for id_ in sentence.evidence
    }


def refusal(
    before: Section, after: Section, entities: Sequence[str], lost_sources: Sequence[str] = ()
) -> str:
    """Why an edit must be refused, or "" when it may stand."""
    if before.claims and not after.claims:
        return "it leaves the section without a claim"
    had, has = text_of(before), text_of(after)
    if lost := [name for name in entities if name.casefold() in had and name.casefold() not in has]:
        return f"it loses the required entity {lost[0]}"
    return f"it drops the source {lost_sources[0]} without a directive" if lost_sources else ""


def text_of(section: Section) -> str:
    return " ".join(
        text
        for block in section.blocks
        for text in (*block.header, *(s.text for s in block.sentences))
    ).casefold()
