"""Quotations as the source has them: paragraphs, lists, tables and code, under its headings."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby, pairwise

from sounding.domain.documents import Document
from sounding.domain.events import RetrievedEvidence
from sounding.domain.report import Block, Sentence
from sounding.domain.sanitize import sanitize
from sounding.researching.quotations import quote

_NUMBERING = re.compile(r"^(?:[\dA-Z]{1,2}\.)+\d*\s+")
_COLUMN = re.compile(r"(?:^|; )([^;:]{1,80}): ")


def make_blocks(
    chosen: Sequence[RetrievedEvidence],
    documents: Mapping[str, Document],
    translate: Callable[..., str],
) -> Iterator[Block]:
    def find_kind(found: RetrievedEvidence) -> str:
        document = documents[found.document]
        return document.segments[_locate(document, found)].kind if document.segments else "prose"

    for (key, heading), group in groupby(chosen, lambda f: (f.document, f.evidence.heading)):
        document = documents[key]
        names = [_NUMBERING.sub("", name) for name in heading.split(" > ") if " | " not in name]
        is_unnamed = not any(names) and heading != chosen[0].evidence.heading
        title = document.title if len(documents) > 1 or document.status or is_unnamed else ""
        if document.status:  # lest a rejected plan pass for current
            title += f" ({translate('status', status=document.status)})"
        label = sanitize(" › ".join(filter(None, [title, *names]))).rstrip(":：")
        for kind, run in groupby(group, find_kind):
            for block in _set(kind, list(run), document):
                yield block.model_copy(update={"caption": label, "checked": True})
                label = ""


def _set(kind: str, run: Sequence[RetrievedEvidence], document: Document) -> list[Block]:
    if kind == "item":
        return [Block(id="", kind="list", rows=tuple((quote("", each),) for each in run))]
    if kind == "code":
        listings = (quote("", f).model_copy(update={"text": f.evidence.quote}) for f in run)
        return [Block(id="", kind="code", rows=((each,),)) for each in listings]
    if kind == "row":
        return [_make_table(run, document)]
    return [Block(id="", rows=((quote("", each),),)) for each in run]


def _make_table(run: Sequence[RetrievedEvidence], document: Document) -> Block:
    """Each cell cites its whole row."""
    cells = [_split_row(each, document) for each in run]
    columns = list(dict.fromkeys(column for row in cells for column in row))
    blank = Sentence(id="", text="", kind="link", checked=True)
    rows = tuple(
        tuple(
            quote("", found).model_copy(update={"text": row[column]}) if row.get(column) else blank
            for column in columns
        )
        for found, row in zip(run, cells, strict=True)
    )
    return Block(id="", kind="table", rows=rows, header=tuple(name for name, _ in columns))


def _split_row(found: RetrievedEvidence, document: Document) -> dict[tuple[str, int], str]:
    """Cells by their column's name and number. Readers write "Exit: 3; Status: partial", or a grid.

    A cell may hold such marks itself, so a name counts only if a row beside this one has it too.
    """
    text, at = found.evidence.quote, _locate(document, found)
    near = [*document.segments[max(at - 3, 0) : at], *document.segments[at + 1 : at + 4]]
    beside = " ".join(document.text[s.start : s.end] for s in near if s.kind == "row")
    marks = [mark for mark in _COLUMN.finditer(text) if not beside or mark[1] in beside]
    if not marks or " | " in text[: marks[-1].end()] or (len(marks) == 1 and " | " in text):
        values, names = re.split(r"(?:^| )\|(?= |$)", text), found.evidence.heading.split(" > ")[-1]
        header = names.split(" | ") if names.count(" | ") == len(values) - 1 > 0 else []
        return {(header[n] if header else "", n): v.strip() for n, v in enumerate(values)}
    cells = {("", 0): text[: marks[0].start()]} if marks[0].start() else {}
    ends = pairwise([*(mark.start() for mark in marks), len(text)])
    for mark, (_, end) in zip(marks, ends, strict=True):
        cells[mark[1], sum(name == mark[1] for name, _ in cells)] = text[mark.end() : end]
    return cells


def _locate(document: Document, found: RetrievedEvidence) -> int:
    return bisect_right(document.segments, found.evidence.start, key=lambda each: each.end)
