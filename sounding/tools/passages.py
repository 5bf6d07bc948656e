"""Splitting a document into the passages that are ranked and cited."""

import math
from bisect import bisect_right
from collections.abc import Iterator
from itertools import groupby

from sounding.domain.documents import Document, Passage, Segment
from sounding.domain.text import sentence_spans, trimmed
from sounding.tools.reading.draft import UNREAD

LONGEST = 1000
LONGEST_WITH_CODE = 4000
_LONGEST_LISTING = LONGEST_WITH_CODE - LONGEST - 200
_MENU_ITEMS = 5
_ENOUGH = 500
_SCRAP = 150
"""A passage may pass LONGEST by this much, so that no scrap of text is left on its own."""


def passages(document: Document) -> list[Passage]:
    """Consecutive spans that cover the source's own words. A heading opens the passage below it."""
    found = []
    for section in _sections(document):
        pieces = [piece for segment in section for piece in _pieces(document.text, segment)]
        for group in _groups(document.text, pieces):
            body = next((piece for piece in group if piece.kind != "heading"), group[-1])
            start, end = group[0].start, group[-1].end
            locator = body.locator
            if "row " in locator:
                at = bisect_right(document.segments, body.start, key=lambda each: each.start) - 1
                locator = document.locate(at, end)
            found.append(Passage(start=start, end=end, heading=body.heading, locator=locator))
    return found


def _sections(document: Document) -> Iterator[list[Segment]]:
    """Runs of segments on one page and under one heading."""
    section: list[Segment] = []
    for segment in _drop_navigation(document):
        is_note = segment.locator == UNREAD
        if section and (is_note or _are_apart(section[-1], segment)):
            yield section
            section = []
        if not is_note:
            section.append(segment)
    yield section


def _are_apart(before: Segment, after: Segment) -> bool:
    if before.locator != after.locator and after.locator.startswith(("p. ", "slide ")):
        return True
    return before.kind != "heading" and (after.kind == "heading" or before.heading != after.heading)


def _drop_navigation(document: Document) -> list[Segment]:
    """The segments, without runs of list items that are nothing but links: menus and contents."""
    labels = {(link.start, link.end) for link in document.links}
    segments = document.segments or (Segment(start=0, end=len(document.text)),)
    kept: list[Segment] = []
    for is_link, run in groupby(
        segments, lambda s: s.kind == "item" and (s.start, s.end) in labels
    ):
        found = list(run)
        # A short list, or one that a sentence introduces, says something.
        is_introduced = bool(kept) and _ends_with_colon(document.text, kept[-1])
        if is_link and len(found) >= _MENU_ITEMS and not is_introduced:
            found = [found[0].model_copy(update={"locator": UNREAD})]
        kept += found
    return kept


def _ends_with_colon(text: str, piece: Segment) -> bool:
    return text.endswith((":", "："), piece.start, piece.end)


def _belongs_with(text: str, before: Segment, after: Segment) -> bool:
    """Code with its introduction, a term with its definition, a table with caption and header."""
    if before.kind == "heading" or (after.kind == "code" and before.kind != "code"):
        return True
    if before.kind in ("code", "meta"):
        return False
    is_short = before.end - before.start < _SCRAP
    if before.kind == "row":
        is_header = " | " in text[before.start : before.end]
        return after.kind == "row" and is_header and " | " not in text[after.start : after.end]
    if after.kind == "row" and is_short:
        return True
    is_term = before.kind == "item" and after.kind == "prose" and text[before.end - 1] not in ".。"
    return (is_term and is_short) or _ends_with_colon(text, before)


def _join_blocks(text: str, pieces: list[Segment]) -> Iterator[list[Segment]]:
    """Runs of pieces that no passage boundary may part."""
    block: list[Segment] = []
    for piece in pieces:
        limit = LONGEST_WITH_CODE if piece.kind == "code" else LONGEST + _SCRAP
        if block and not (
            _belongs_with(text, block[-1], piece) and piece.end - block[0].start <= limit
        ):
            yield block
            block = []
        block.append(piece)
    if block:
        yield block


def _groups(text: str, pieces: list[Segment]) -> Iterator[list[Segment]]:
    group: list[Segment] = []
    for block in _join_blocks(text, pieces):
        if group:
            start = group[0].start
            held = group[-1].end - start
            has_scrap = held < _SCRAP or pieces[-1].end - block[0].start < _SCRAP
            too_long = block[-1].end - start > LONGEST + _SCRAP * has_scrap
            enough = held >= _ENOUGH and pieces[-1].end - start > LONGEST and not has_scrap
            if too_long or (enough and "prose" in (block[0].kind, block[-1].kind)):
                yield group
                group = []
        group += block
    if group:
        yield group


def _pieces(text: str, segment: Segment) -> Iterator[Segment]:
    """The segment or, if it is too long, parts of it of about equal length."""
    start, end = trimmed(text, segment.start, segment.end)
    if start == end:
        return
    if end - start <= (_LONGEST_LISTING if segment.kind == "code" else LONGEST):
        is_trimmed = (start, end) == (segment.start, segment.end)
        yield segment if is_trimmed else segment.model_copy(update={"start": start, "end": end})
        return
    share = (end - start) / math.ceil((end - start) / (LONGEST - _SCRAP))
    reached = start
    for first, last in _units(text, start, end):
        if reached > start and (last - start > LONGEST or reached - start >= share):
            yield segment.model_copy(update={"start": start, "end": reached})
            start = first
        reached = last
    yield segment.model_copy(update={"start": start, "end": reached})


def _units(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Sentences. One that is too long is cut at a line end, a clause or a space if it can be."""
    for first, last in sentence_spans(text[start:end]):
        first, last = first + start, last + start
        while last - first > LONGEST:
            window = (first + _ENOUGH, first + LONGEST - _SCRAP)
            marks = (text.rfind(mark, *window) for mark in ("\n", "; ", "；", ", ", "，", " "))
            cut = next((at + 1 for at in marks if at >= 0), window[1])
            yield trimmed(text, first, cut)
            first = cut
            while text[first].isspace():
                first += 1
        yield first, last
