"""Holding a report to a limit on its length."""

from collections.abc import Sequence

from sounding.domain.mending import remove
from sounding.domain.report import Section
from sounding.domain.text import count_words


def words(section: Section) -> int:
    return sum(count_words(s.text) for block in section.blocks for s in block.sentences)


def shortened(sections: Sequence[Section], limit: int) -> list[Section]:
    """Cut from the end of the longest section until the whole fits. Each keeps its opening."""
    kept = list(sections)
    sizes = [words(section) for section in kept]
    while sum(sizes) > limit:
        cuttable = [at for at, s in enumerate(kept) if s.id != "conflicts" and _cut(s).claims]
        if not cuttable:
            break
        at = max(cuttable, key=sizes.__getitem__)
        kept[at] = _cut(kept[at])
        sizes[at] = words(kept[at])
    return kept


def _cut(section: Section) -> Section:
    """Without its last sentence, item or table row."""
    if not section.blocks:
        return section
    last = section.blocks[-1]
    cut = last.rows[0][-1:] if last.kind == "paragraph" else last.rows[-1]
    blocks = list(remove(section.blocks, [sentence.id for sentence in cut]))
    if blocks and blocks[-1].values:
        drawn = sum(len(row) - 1 for row in blocks[-1].rows)
        blocks[-1] = blocks[-1].model_copy(update={"values": blocks[-1].values[:drawn]})
    return section.model_copy(update={"blocks": tuple(blocks)})
