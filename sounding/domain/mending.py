"""Taking sentences out of a text so that what is left still reads. No sentence is rewritten."""

import re
from collections.abc import Collection, Sequence
from itertools import zip_longest

from sounding.domain.report import Block, Sentence

RUNNING_TEXT = ("paragraph", "list", "steps")

_POINTS_BACK = re.compile(
    r"(?:however|moreover|furthermore|in addition|additionally|also|therefore|thus|hence|instead"
    r"|consequently|as a result|by contrast|in contrast|similarly|likewise|meanwhile|even so"
    r"|nevertheless|for example|for instance|in other words|second|third|finally), "
    r"|(?:but|yet|and|this|that|these|those|it|its|they|their|he|she|such|both)\b"
    r"|(?:然而|但是|不过|此外|另外|因此|所以|同时|相反|例如|しかし|また|さらに|したがって|一方)[，、]"
    r"|[这该其它此]|[こそ][のれ]",
    re.IGNORECASE,
)


def points_back(text: str) -> bool:
    """Whether a text opens with a connective or a pronoun."""
    return bool(_POINTS_BACK.match(text))


def leans_back(sentence: Sentence) -> bool:
    """Whether a sentence needs the one before it: by the judge's word, or by how it opens."""
    is_verbatim = sentence.kind in ("quote", "user")
    return not is_verbatim and (sentence.refers_back or points_back(sentence.text))


def antecedents(blocks: Sequence[Block]) -> dict[str, tuple[Sentence, ...]]:
    """What each sentence that leans back leans on, in reading order.

    That is the sentence before it. One that opens a paragraph or an item leans on the end of the
    paragraph or step before, or on the whole of the list, table, listing or subheading before.
    """
    found: dict[str, tuple[Sentence, ...]] = {}
    lead: tuple[Sentence, ...] = ()
    for block in blocks:
        for row in block.rows if block.kind in RUNNING_TEXT else ():
            for at, sentence in enumerate(row):
                if leans_back(sentence):
                    found[sentence.id] = (row[at - 1],) if at else lead
            lead = row[-1:] if block.kind == "steps" else lead
        said = tuple(sentence for sentence in block.sentences if sentence.text)
        lead = said[-1:] if block.kind == "paragraph" else said
    return found


def dependants(blocks: Sequence[Block], changed: Collection[str]) -> set[str]:
    """The sentences that lean, directly or through others, only on what has changed."""
    found = set(changed)
    for id_, leaned_on in antecedents(blocks).items():
        if leaned_on and all(sentence.id in found for sentence in leaned_on):
            found.add(id_)
    return found - set(changed)


def remove(blocks: Sequence[Block], ids: Collection[str]) -> tuple[Block, ...]:
    """The blocks without these sentences, and without whatever cannot stand without them."""
    every, gone = {s.id for block in blocks for s in block.sentences}, set(ids)
    while True:
        left = _closed_up(blocks, gone)
        lost = gone | (every - {s.id for block in left for s in block.sentences})
        if not (orphans := dependants(blocks, lost)):
            return left
        gone |= orphans


def without_lead_in(block: Block) -> Block | None:
    """A block without a last sentence that announces what followed it."""
    is_lead_in = block.kind == "paragraph" and announces(block.sentences[-1])
    return _without(block, [block.sentences[-1].id]) if is_lead_in else block


def announces(sentence: Sentence) -> bool:
    return sentence.text.endswith((":", "："))


def _closed_up(blocks: Sequence[Block], ids: Collection[str]) -> tuple[Block, ...]:
    kept = [_without(block, ids) for block in blocks]
    for at in reversed(range(len(kept) - 1)):
        if (lead := kept[at]) and not kept[at + 1] and blocks[at + 1].kind != "subheading":
            kept[at] = without_lead_in(lead)
    left = [block for block in kept if block]
    return tuple(
        block
        for block, following in zip_longest(left, left[1:])
        if block.kind != "subheading" or (following and following.kind != "subheading")
    )


def _without(block: Block, ids: Collection[str]) -> Block | None:
    rows = []
    for row in block.rows:
        if not any(sentence.id in ids for sentence in row):
            rows.append(row)
        elif not (block.is_grid and row[0].id in ids):  # cells mean nothing without their label
            left = _blanked(row, ids) if block.is_grid else tuple(s for s in row if s.id not in ids)
            if any(sentence.kind != "link" for sentence in left):
                rows.append(left)
    return block.model_copy(update={"rows": tuple(rows)}) if rows else None


def _blanked(row: Sequence[Sentence], ids: Collection[str]) -> tuple[Sentence, ...]:
    return tuple(
        Sentence(id=s.id, text="", kind="link", checked=True) if s.id in ids else s for s in row
    )
