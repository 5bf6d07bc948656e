"""A draft cut into rows, the units in which it is judged and repaired.

A row is a paragraph, a list item, a table row, a listing or a heading. Titles, captions and column
headers become sentences here, so that one mechanism verifies everything that is printed.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from sounding.domain.figures import figures
from sounding.domain.mending import announces, antecedents, remove
from sounding.domain.report import Block, Section, Sentence

_UNDER_A_TITLE = 12
"""How many claims show the judge what a heading stands over, when they lie in other sections."""


@dataclass(frozen=True)
class Row:
    kind: Literal["prose", "cells", "code", "heading", "header"]
    sentences: tuple[Sentence, ...]
    section: Section
    block: Block | None = None
    follows: str = ""
    """The id of the sentence that leads up to its block."""
    covers: tuple[Sentence, ...] = ()
    """For a heading, the claims under it."""

    @property
    def ids(self) -> list[str]:
        return [sentence.id for sentence in self.sentences]

    @property
    def caption(self) -> str:
        """The id of the caption over a table's row."""
        return f"{self.block.id}-caption" if self.block else ""

    @property
    def columns(self) -> list[str]:
        """The id of the column header over each of its sentences."""
        return [f"{self.block.id}-h{n}" if self.block else "" for n in range(len(self.sentences))]


def rows_of(section: Section, draft: Sequence[Section]) -> Iterator[Row]:
    title = _label(f"{section.id}-title", section.title, section.checked)
    yield Row("heading", (title,), section, covers=tuple(section.claims or _under(section, draft)))
    follows = ""
    for at, block in enumerate(section.blocks):
        claims = tuple(s for s in block.sentences if s.is_claim)
        if block.is_grid:
            caption = _label(f"{block.id}-caption", block.caption, block.checked)
            header = (
                _label(f"{block.id}-h{n}", x, block.checked) for n, x in enumerate(block.header)
            )
            yield Row("heading", (caption,), section, covers=claims)
            yield Row("header", tuple(header), section)
        for row in block.rows:
            if block.kind == "subheading":
                below = tuple(s for b in section.blocks[at:] for s in b.sentences if s.is_claim)
                yield Row("heading", row, section, block, covers=below)
            elif block.kind == "code":
                yield Row("code", row, section, block, follows)
            else:
                yield Row("cells" if block.is_grid else "prose", row, section, block, follows)
        follows = block.sentences[-1].id if block.kind in ("paragraph", "subheading") else ""


def standalone_texts(sections: Sequence[Section]) -> dict[str, str]:
    """Each claim as it can be read out of place: a cell under its labels, and a sentence after
    the one that it leans on or that announces its list.
    """
    texts: dict[str, str] = {}
    for section in sections:
        leaning, lead_in = antecedents(section.blocks), ""
        for block in section.blocks:
            for row in block.rows:
                for at, claim in enumerate(row):
                    setting = [lead_in, *(s.text for s in leaning.get(claim.id, ())[-1:])]
                    if block.is_grid and at:
                        setting = [lead_in, block.caption, row[0].text, *block.header[at : at + 1]]
                    around = "; ".join(filter(None, dict.fromkeys(setting)))
                    texts[claim.id] = f"({around}) {claim.text}" if around else claim.text
            lead_in = "".join(s.text for s in block.sentences[-1:] if announces(s))
    return texts


def _label(id_: str, text: str, checked: bool) -> Sentence:
    return Sentence(id=id_, text=text, kind="link", checked=checked or not text)


def _under(section: Section, draft: Sequence[Section]) -> list[Sentence]:
    """The opening claims of a section's subsections, or of the whole report for its title."""
    parts = [s for s in draft if s.id.startswith(f"{section.id}.")]
    if section.id == "title":
        parts = [s for s in draft if s.id == "summary" and s.claims] or list(draft)
    share = max(_UNDER_A_TITLE // max(len(parts), 1), 1)
    return [claim for part in parts for claim in part.claims[:share]]


def rebuild(section: Section, current: Mapping[str, Sentence], gone: set[str]) -> Section:
    """The section with each sentence as it was verified. A label that failed is left empty."""

    def label(id_: str) -> str:
        return "" if id_ in gone else current[id_].text

    blocks = []
    for block in section.blocks:
        update: dict[str, object] = {"checked": True}
        update["rows"] = tuple(tuple(current[s.id] for s in row) for row in block.rows)
        if block.is_grid:
            update["caption"] = label(f"{block.id}-caption")
            update["header"] = tuple(label(f"{block.id}-h{n}") for n in range(len(block.header)))
        blocks.append(block.model_copy(update=update))
    empty = {s.id for b in blocks if not b.is_grid for s in b.sentences if not s.text}
    kept = tuple(
        _with_values(block)
        for block in remove(blocks, gone | empty)
        if not block.is_grid or any(cell.kind != "link" for cell in block.sentences)
    )
    title = label(f"{section.id}-title")
    return section.model_copy(update={"title": title, "blocks": kept, "checked": True})


def _with_values(block: Block) -> Block:
    """A chart draws only numbers that code read from verified cells. Otherwise it is a table."""
    if block.kind != "chart":
        return block
    stated = [figures(cell.text) if cell.is_claim else [] for row in block.rows for cell in row[1:]]
    values = [each[0].value for each in stated if len(each) == 1 and each[0].value is not None]
    if len(values) < max(len(stated), 2):
        return block.model_copy(update={"kind": "table", "values": ()})
    return block.model_copy(update={"values": tuple(values)})
