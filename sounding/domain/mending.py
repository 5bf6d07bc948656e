"""Taking sentences out of a text so that what is left still reads. No sentence is rewritten."""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise, zip_longest

from sounding.domain.report import Block, Sentence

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
    return sentence.kind != "quote" and (sentence.refers_back or points_back(sentence.text))


def dependants(row: Sequence[Sentence], changed: Collection[str]) -> set[str]:
    """The sentences of running text that lean, directly or through others, on a changed one."""
    found: set[str] = set()
    for before, sentence in pairwise(row):
        if (before.id in changed or before.id in found) and leans_back(sentence):
            found.add(sentence.id)
    return found - set(changed)


def remove(blocks: Sequence[Block], ids: Collection[str]) -> tuple[Block, ...]:
    """The blocks without these sentences, and without whatever cannot stand without them."""
    kept: list[Block | None] = [_without(block, ids) for block in blocks]
    for at, block in enumerate(blocks[1:]):
        lead = kept[at]
        if lead and not kept[at + 1] and block.kind != "paragraph" and lead.kind == "paragraph":
            last = lead.sentences[-1]
            kept[at] = _without(lead, [last.id]) if last.text.endswith((":", "：")) else lead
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
            left = _blanked(row, ids) if block.is_grid else _closed_up(row, ids)
            if any(sentence.kind != "link" for sentence in left):
                rows.append(left)
    return block.model_copy(update={"rows": tuple(rows)}) if rows else None


def _blanked(row: Sequence[Sentence], ids: Collection[str]) -> tuple[Sentence, ...]:
    return tuple(
        Sentence(id=s.id, text="", kind="link", checked=True) if s.id in ids else s for s in row
    )


def _closed_up(row: Sequence[Sentence], ids: Collection[str]) -> tuple[Sentence, ...]:
    gone = {*ids, *dependants(row, ids)}
    return tuple(sentence for sentence in row if sentence.id not in gone)
