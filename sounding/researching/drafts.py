"""Prose as a model writes it, and its conversion to blocks with ids and evidence."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count
from typing import Literal

from sounding.domain.report import Block, Sentence
from sounding.models.schema import Label, Reply

Cite = Callable[[Sequence[str], str], tuple[str, ...]]


class Line(Reply):
    cites: list[Label]
    kind: Literal["fact", "analysis", "link"]
    text: str


class DraftBlock(Reply):
    kind: Literal["paragraph", "list", "table", "chart"]
    caption: str
    header: list[str]
    rows: list[list[Line]]


def sentence_of(id_: str, line: Line, cite: Cite) -> Sentence:
    evidence = cite(line.cites, line.text) if line.text.strip() else ()
    kind = "link" if not line.text.strip() else line.kind
    if kind == "link" and evidence:
        kind = "fact"  # what cites is judged as a claim
    return Sentence(id=id_, text=line.text, kind=kind, evidence=evidence)


def blocks(drafts: Iterable[DraftBlock], prefix: str, cite: Cite) -> tuple[Block, ...]:
    """Unverified blocks. Ids are the prefix with b1, b2… for blocks and c1, c2… for sentences."""
    sentence_ids = (f"{prefix}c{number}" for number in count(1))

    made = []
    for number, draft in enumerate((part for each in drafts for part in _parts(each)), 1):
        rows = [[sentence_of(next(sentence_ids), line, cite) for line in row] for row in draft.rows]
        is_grid = draft.kind in ("table", "chart")
        width = max(len(draft.header), *map(len, rows)) if is_grid else 0
        for row in rows:
            row += [
                Sentence(id=next(sentence_ids), text="", kind="link")
                for _ in range(width - len(row))
            ]
        made.append(
            Block(
                id=f"{prefix}b{number}",
                kind=draft.kind,
                rows=tuple(map(tuple, rows)),
                caption=draft.caption if is_grid else "",
                header=(*draft.header, *[""] * width)[:width],
            )
        )
    return tuple(made)


def _parts(draft: DraftBlock) -> Iterator[DraftBlock]:
    """Each row of a paragraph is a paragraph of its own."""
    rows = [row for row in draft.rows if any(line.text.strip() for line in row)]
    if draft.kind in ("paragraph", "list"):
        rows = [[line for line in row if line.text.strip()] for row in rows]
    if draft.kind == "paragraph" and any(len(row) > 1 for row in rows):
        yield from (draft.model_copy(update={"rows": [row]}) for row in rows)
    elif draft.kind == "paragraph" and rows:
        yield draft.model_copy(update={"rows": [[row[0] for row in rows]]})
    elif rows:
        yield draft.model_copy(update={"rows": rows})
