"""The sentences and table cells of a report's body, each with what it cites."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sounding.domain.figures import figures
from sounding.domain.text import sentence_spans, squeeze
from sounding.evaluation.check.author_year import Bibliography
from sounding.evaluation.check.blocks import Block
from sounding.evaluation.check.marks import Citation, CitationStyle, find_marks, strip_marks
from sounding.evaluation.check.references import Entry

_ATTRIBUTION = re.compile(
    r"(?i)\W*(?:(?:data )?(?:sources?|quellen?|(?:数据|资料)?来源)\s*[:：][^.。]{0,80}\W*"
    r"|(?:evidence|references?|citations?|refs?|see(?: also)?|example, based on"
    r"|证据|参见|参考)(?:\W|and)*)"
)
_SENTENCE_END = re.compile(r"[.!?。！？]\W?$")
_LONGEST_ATTRIBUTION = 600
_LONGEST_QUOTATION = 1200


class Statement(NamedTuple):
    text: str
    citations: tuple[Citation, ...]


def statements(body: Sequence[Block], entries: Sequence[Entry]) -> list[Statement]:
    """A line that only cites lends its citations to the sentence, list or table above it."""
    style = CitationStyle(any(e.label for e in entries), Bibliography([e.text for e in entries]))
    found: list[Statement] = []
    kind, opened = "", 0
    captioned: tuple[Citation, ...] = ()
    for block, rows in _group_rows(body):
        if kind and (lent := _read_attribution(block, style)):
            is_for_all = kind == "row" or (kind == "item" and block.kind == "prose")
            above = range(opened if is_for_all else max(opened, len(found) - 1), len(found))
            for at in [at for at in above if not found[at].citations] or above:
                both = tuple(dict.fromkeys((*found[at].citations, *lent)))
                found[at] = found[at]._replace(citations=both)
            if above:
                opened = len(found) - 1  # a later line speaks for what follows this one
                continue
        if block.header:
            captioned = _take_caption(found, opened) if kind == "prose" else ()
        if block.kind != kind or block.header:
            kind, opened = block.kind, len(found)
        if block.kind == "row":
            for cell in _read_table(rows, style):
                found.append(cell._replace(citations=cell.citations or captioned))
        elif block.kind == "heading":
            if (heading := _whole(block, style)).citations:
                found.append(heading)
        else:
            found += _sentences(block, style)
    return found


def _group_rows(body: Sequence[Block]) -> list[tuple[Block, list[Block]]]:
    """Each block, with a table's rows gathered under its first."""
    groups: list[tuple[Block, list[Block]]] = []
    for block in body:
        if groups and groups[-1][0].kind == block.kind == "row" and not block.header:
            groups[-1][1].append(block)
        else:
            groups.append((block, [block]))
    return groups


def _read_table(rows: Sequence[Block], style: CitationStyle) -> Iterator[Statement]:
    """A cell with no marker takes that of its column's heading, or else of its row's label."""
    grid = [
        [_whole(row.part(*span[:2]), style) for span in row.spans if span.tag == "td"]
        for row in rows
    ]
    cited = [at for at, cell in enumerate(grid[0]) if cell.citations]
    is_data = cited and (
        not grid[1:] or any(row[at].citations for row in grid[1:] for at in cited if row[at:])
    )
    header = grid.pop(0) if rows[0].header and not is_data else []
    for cells in grid:
        of_row: tuple[Citation, ...] = ()
        if any(c.text for c in cells[1:]) and not any(c.citations for c in cells[1:]):
            of_row = cells[0].citations
            if not _SENTENCE_END.search(cells[0].text):
                cells[0] = cells[0]._replace(citations=())
        for at, cell in enumerate(cells):
            if at and cell.text and not cell.citations:
                of_column = header[at].citations if header[at:] else ()
                cells[at] = cell._replace(citations=of_column or of_row)
        yield from _row(cells, [cell.text for cell in header])


def _take_caption(found: list[Statement], opened: int) -> tuple[Citation, ...]:
    """The citations of a title above a table, which are the table's. A title claims nothing."""
    for at in range(len(found) - 1, max(opened, len(found) - 2) - 1, -1):
        if _SENTENCE_END.search(found[at].text):
            break
        if found[at].citations:
            return found[at].citations if figures(found[at].text) else found.pop(at).citations
    return ()


def _read_attribution(block: Block, style: CitationStyle) -> list[Citation]:
    """The citations of a line such as "[1][2]", "Evidence: [1]" or "Source: Lind's book [1]"."""
    if block.kind in ("row", "heading") or len(block.text) > _LONGEST_ATTRIBUTION:
        return []
    text = rest = re.sub(r"\s", " ", block.text)
    marks = find_marks(block, text, style)
    for mark in reversed(marks):
        rest = rest[: mark.start] + rest[mark.end :]
    is_bare = (
        not _tidy(rest)
        and not any(mark.kept for mark in marks)
        and not (block.kind == "item" and any(c.address for mark in marks for c in mark.citations))
    )
    if is_bare or _ATTRIBUTION.fullmatch(rest):
        return [citation for mark in marks for citation in mark.citations]
    return []


def _row(cells: list[Statement], columns: list[str]) -> Iterator[Statement]:
    """Each cited cell or, where the citations have a column of their own, the whole row."""
    if len(cells) > len(columns) > 0:  # a heading spans a chart's bar and its figure
        cells = [cell for cell in cells if cell.text or cell.citations]
    names = [f"{name}: " if name else "" for name in columns] + [""] * len(cells)
    apart = [
        cell.citations and (not cell.text or re.match("(?i)source|ref|link|来源|quelle", name))
        for cell, name in zip(cells, names, strict=False)
    ]
    if any(apart):
        told = (names[at] + cell.text for at, cell in enumerate(cells) if not apart[at])
        yield Statement("; ".join(told), tuple(c for cell in cells for c in cell.citations))
        return
    for at, cell in enumerate(cells):
        if cell.citations or (at and columns and cell.text):
            subject = f"{cells[0].text}, " if at and cells[0].text else ""
            yield Statement(subject + names[at] + cell.text, cell.citations)


def _sentences(block: Block, style: CitationStyle) -> Iterator[Statement]:
    text, cited = strip_marks(block, style)
    spans = _quotations_whole(text) or [(0, 0)]
    starts = [start for start, _ in spans]
    citations: list[list[Citation]] = [[] for _ in spans]
    for at, more in cited:
        citations[max(bisect_left(starts, at) - 1, 0)] += more
    for (start, end), found in zip(spans, citations, strict=True):
        yield Statement(_tidy(text[start:end]), tuple(dict.fromkeys(found)))


def _quotations_whole(text: str) -> list[tuple[int, int]]:
    """The sentences, with those inside one pair of quotation marks joined."""
    spans: list[tuple[int, int]] = []
    for start, end in sentence_spans(text):
        first = spans[-1][0] if spans else start
        short = end - first < _LONGEST_QUOTATION
        if short and re.search(
            r"(?:(?<![^\s：])“[^”]*|„[^“]*|«[^»]*|「[^」]*)$", text[first:start]
        ):
            spans[-1] = (first, end)
        else:
            spans.append((start, end))
    return spans


def _whole(block: Block, style: CitationStyle) -> Statement:
    text, cited = strip_marks(block, style)
    return Statement(_tidy(text), tuple(each for _, more in cited for each in more))


def _tidy(text: str) -> str:
    return squeeze(text) if any(map(str.isalnum, text)) else ""
