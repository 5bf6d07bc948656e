"""Editing: directives, patches to a section, and what an edit may not lose."""

from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import count
from typing import Literal

from sounding.domain.base import Data
from sounding.domain.mending import antecedents, remove, without_lead_in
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
    def substance(self) -> list[Sentence]:
        """What must pass verification for it to stand: its claims, or else all that it says."""
        added = (*self.sentences, *(s for block in self.blocks for s in block.sentences))
        return [s for s in added if s.is_claim] or [s for s in added if s.text]


def apply(section: Section, patches: Iterable[Patch]) -> Section:
    """The patched section. Unknown targets are ignored, and a target's first replacement wins.

    A sentence loses its verdict if what it leans on changes, as do the cells of a relabelled row.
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
            new = list(replacing[block.id].blocks)
        else:
            rows = tuple(filter(None, (_row(block, row, replacing) for row in block.rows)))
            new = [block.model_copy(update={"rows": rows})] if rows else []
        new += inserted.get(block.id, ())
        if not new and block.kind != "subheading":
            blocks[-1:] = filter(None, map(without_lead_in, blocks[-1:]))
        blocks += new
    return section.model_copy(update={"blocks": reopened(section.blocks, remove(blocks, ()))})


def _row(block: Block, row: Sequence[Sentence], patches: dict[str, Patch]) -> tuple[Sentence, ...]:
    is_relabelled = block.is_grid and any(label.id in patches for label in row[:1])
    if is_relabelled and not patches[row[0].id].sentences:
        return ()
    patched: list[Sentence] = []
    for sentence in row:
        if sentence.id not in patches:
            patched.append(_unchecked(sentence) if is_relabelled else sentence)
        elif block.is_grid:
            blank = Sentence(id=sentence.id, text="", kind="link")
            patched.append((*patches[sentence.id].sentences, blank)[0])
        else:
            patched += patches[sentence.id].sentences
    return tuple(patched)


def reopened(before: Sequence[Block], after: Sequence[Block]) -> tuple[Block, ...]:
    """The blocks after a change, without the verdicts that rested on another antecedent."""
    was = {id_: {s.text for s in on} for id_, on in antecedents(before).items()}
    stale: set[str] = set()
    for id_, on in antecedents(after).items():
        same = [s for s in on if s.text in was.get(id_, ()) and s.id not in stale]
        if id_ in was and not same and (on or was[id_]):
            stale.add(id_)
    return with_sentences(after, lambda s: _unchecked(s) if s.id in stale else s)


def _unchecked(sentence: Sentence) -> Sentence:
    is_verbatim = sentence.kind in ("quote", "user")
    return sentence if is_verbatim else sentence.model_copy(update={"checked": False})


def with_sentences(
    blocks: Iterable[Block], change: Callable[[Sentence], Sentence]
) -> tuple[Block, ...]:
    return tuple(
        block.model_copy(update={"rows": tuple(tuple(map(change, row)) for row in block.rows)})
        for block in blocks
    )


def move(origin: Section, target: Section, blocks: Collection[str]) -> tuple[Section, Section]:
    """Carry blocks to the end of another section, citations and all.

    Nothing moves if that would part a sentence from what it leans on, or a claim from what it
    announces.
    """
    moved = tuple(block for block in origin.blocks if block.id in blocks)
    left = apply(origin, [Patch(target=block.id) for block in moved])
    joined = reopened(origin.blocks, target.blocks + moved)
    standing = {s for block in (*left.blocks, *joined) for s in block.sentences}
    leaning = antecedents(origin.blocks)
    needed = (s for b in origin.blocks for s in b.sentences if s.is_claim or s.id in leaning)
    if not standing.issuperset(needed):
        return origin, target
    return left, target.model_copy(update={"blocks": joined})


def renumbered(blocks: Iterable[Block], unit: str, mark: str) -> tuple[Block, ...]:
    """The blocks under a unit's ids: S1.2-b1 for the first, and S1.2-c1 on for the mark "c"."""
    ids = (f"{unit}-{mark}{number}" for number in count(1))
    named = (b.model_copy(update={"id": f"{unit}-b{n}"}) for n, b in enumerate(blocks, 1))
    return with_sentences(named, lambda sentence: sentence.model_copy(update={"id": next(ids)}))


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
