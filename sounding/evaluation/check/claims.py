"""The sentences and table cells of a report's body, each with what it cites."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sounding.domain.figures import figures
from sounding.domain.text import sentence_spans, squeeze
from sounding.evaluation.check.addresses import urls
from sounding.evaluation.check.author_year import Bibliography
from sounding.evaluation.check.blocks import Block
from sounding.evaluation.check.references import NUMERAL, Entry
from sounding.tools.reading.formats import format_of_name

_BRACKETED = re.compile(
    r"[\[【［](?:\^(?P<note>[^\[\]\s]{1,40})|(?i:(?:sources?|refs?\.?|来源):? ?)?"
    r"(?P<list>[1-9][^\[\]【】［］]{0,200}))[\]】］]"
)
_NAMED_FILE = re.compile(
    r"(?i)[(\[（](?:source|来源|quelle)[:：] ?(?P<name>[^()\[\]（）,;:]{1,200}\.[a-z]{2,8})"
    r"(?:, ?(?P<place>[^()\[\]（）]{1,40}))?[)\]）]"
)
_ITEM = re.compile(r"([1-9]\d{0,2})(?: ?[-–] ?(\d{1,3}))?(?:[†:] ?(.*))?")
_RAISED = re.compile(r"[¹²³⁴-⁹][⁰¹²³⁴-⁹]{0,2}(?:[,˒⁻][⁰¹²³⁴-⁹]{1,3}){0,20}")
_LOWERED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹˒⁻", "0123456789,-")
_BASE = re.compile(r"(?:\b(?:[kcm]?m|ft|[a-zA-Z]|mc|10|\d)|χ)$")
_LEAD = r"(?i:(?:see(?: also)?|sources?|evidence|citations?|via|来源|参见)[:：]? ?)?"
_ASIDE = re.compile(r"[.!?。！？] ?([(（][^\W\d]{1,15}[)）]|(?i:an[aá]l[yi]s(?:is|e))|分析) ?$")
"""A word between a sentence and its marker: "… more. (analysis) [1]"."""
_ATTRIBUTION = re.compile(
    r"(?i)\W*(?:(?:data )?(?:sources?|quellen?|(?:数据|资料)?来源)\s*[:：][^.。]{0,80}\W*"
    r"|(?:evidence|references?|citations?|refs?|see(?: also)?|example, based on"
    r"|证据|参见|参考)(?:\W|and)*)"
)
_SENTENCE_END = re.compile(r"[.!?。！？]\W?$")
_LONGEST_ATTRIBUTION = 600
_LONGEST_RANGE = 50
_LONGEST_QUOTATION = 1200


class Citation(NamedTuple):
    """A marker's label, an entry's anchor or an inline address."""

    label: str = ""
    anchor: str = ""
    address: str = ""
    locator: str = ""
    entry: int | None = None
    """The position of the entry that an author and a year name."""


class Statement(NamedTuple):
    text: str
    citations: tuple[Citation, ...]


class _Mark(NamedTuple):
    start: int
    end: int
    citations: Sequence[Citation]
    kept: bool = False
    """Its text is part of the sentence."""


class _Style(NamedTuple):
    """Which forms of citation the entries make possible."""

    has_numbers: bool
    bibliography: Bibliography


def statements(body: Sequence[Block], entries: Sequence[Entry]) -> list[Statement]:
    """A line that only cites lends its citations to the sentence, list or table above it."""
    style = _Style(any(e.label for e in entries), Bibliography([e.text for e in entries]))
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


def _read_table(rows: Sequence[Block], style: _Style) -> Iterator[Statement]:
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


def _read_attribution(block: Block, style: _Style) -> list[Citation]:
    """The citations of a line such as "[1][2]", "Evidence: [1]" or "Source: Lind's book [1]"."""
    if block.kind in ("row", "heading") or len(block.text) > _LONGEST_ATTRIBUTION:
        return []
    text = rest = re.sub(r"\s", " ", block.text)
    marks = _marks(block, text, style)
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


def _sentences(block: Block, style: _Style) -> Iterator[Statement]:
    text, cited = _unmarked(block, style)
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


def mentioned(entry: Entry) -> list[Citation]:
    """The markers inside an entry, such as the inputs of a calculation."""
    return [citation for mark in _typed(entry.text) for citation in mark.citations]


def _whole(block: Block, style: _Style) -> Statement:
    text, cited = _unmarked(block, style)
    return Statement(_tidy(text), tuple(each for _, more in cited for each in more))


def _tidy(text: str) -> str:
    return squeeze(text) if any(map(str.isalnum, text)) else ""


def _unmarked(block: Block, style: _Style) -> tuple[str, list[tuple[int, Sequence[Citation]]]]:
    """The text without its marks, and where in it each citation ends."""
    source = re.sub(r"\s", " ", block.text)
    pieces: list[str] = []
    cited = []
    reached = length = 0
    for mark in _grouped(source, _marks(block, source, style)):
        piece = source[reached : mark.end] if mark.kept else source[reached : mark.start].rstrip()
        if mark.kept or (source[mark.end : mark.end + 1].isalnum() and piece[-1:].isascii()):
            piece += "" if mark.kept else " "
        pieces.append(piece)
        reached, length = mark.end, length + len(piece)
        cited.append((length, mark.citations))
    return "".join(pieces) + source[reached:], cited


def _grouped(text: str, marks: list[_Mark]) -> Iterator[_Mark]:
    """Neighbouring marks as one, with the brackets around them: "([a](…), [b](…))"."""
    groups: list[list[_Mark]] = []
    for mark in marks:
        if groups and re.fullmatch(r"[ ,;，、]{0,3}", text[groups[-1][-1].end : mark.start]):
            groups[-1].append(mark)
        else:
            groups.append([mark])
    for group in groups:
        start, end = group[0].start, group[-1].end
        citations = [citation for mark in group for citation in mark.citations]
        opening = re.compile(rf"[(\[（]{_LEAD}$").search(text, max(start - 14, 0), start)
        closed = re.compile(rf"[.!?。！？] ?({_LEAD})$").search(text, max(start - 16, 0), start)
        if opening and text[end : end + 1] in (")", "]", "）"):
            yield _Mark(opening.start(), end + 1, citations)
        elif closed and text[end : end + 3].strip() in ("", "."):
            yield _Mark(closed.start(1), end + text.startswith(".", end), citations)
        elif any(mark.kept for mark in group):
            yield from group
        elif aside := _ASIDE.search(text, max(start - 20, 0), start):
            yield _Mark(aside.start(1), end, citations)
        else:
            yield _Mark(start, end, citations)


def _marks(block: Block, text: str, style: _Style) -> list[_Mark]:
    """Where two overlap, the one found first wins: code, then links, then what is typed."""
    taken = bytearray(len(text))
    marks = []
    code = [_Mark(span.start, span.end, ()) for span in block.spans if span.tag == "code"]
    raised = _raised(block, text) if style.has_numbers else []
    for mark in (*_links(block, text), *code, *_typed(text), *raised, *_dated(text, style)):
        if not any(taken[mark.start : mark.end]):
            taken[mark.start : mark.end] = b"\1" * (mark.end - mark.start)
            marks.append(mark)
    return sorted((mark for mark in marks if mark.citations), key=lambda mark: mark[:2])


def _links(block: Block, text: str) -> Iterator[_Mark]:
    for start, end, _, href in block.spans:
        numeral = NUMERAL.fullmatch(text, start, end)
        label = numeral[1] if numeral else ""
        if href.startswith("#"):
            if numeral:
                inner = _citations(text[start:end].strip(" []()【】^"))
                locator = inner[0].locator if inner else ""
                yield _Mark(start, end, [Citation(label, href[1:], locator=locator)])
        elif href and not href.lower().startswith(("mailto:", "tel:", "javascript:")):
            bare = numeral or text[start:end].strip() == href or start == end
            yield _Mark(start, end, [Citation(label, address=href)], kept=not bare)


def _typed(text: str) -> Iterator[_Mark]:
    for match in _BRACKETED.finditer(text):
        citations = [Citation(match["note"])] if match["note"] else _citations(match["list"])
        if citations:
            yield _Mark(*match.span(), citations)
    for start, end, url in urls(text):
        yield _Mark(start, end, [Citation(address=url)])
    for match in _NAMED_FILE.finditer(text):
        if format_of_name(match["name"]):
            named = Citation(address=match["name"], locator=match["place"] or "")
            yield _Mark(*match.span(), [named])


def _dated(text: str, style: _Style) -> Iterator[_Mark]:
    for start, end, mentions in style.bibliography.find(text):
        citations = [
            Citation(each.label, locator=each.locator, entry=each.entry) for each in mentions
        ]
        yield _Mark(start, end, citations)


def _raised(block: Block, text: str) -> list[_Mark]:
    """Superscript numbers, other than powers such as m² and 10⁶."""
    spans = [span[:2] for span in block.spans if span.tag == "sup"]
    return [
        _Mark(start, end, _citations(text[start:end].translate(_LOWERED)))
        for start, end in (*spans, *(match.span() for match in _RAISED.finditer(text)))
        if not _BASE.search(text, max(start - 3, 0), start)
    ]


def _citations(inside: str) -> list[Citation]:
    """What "1, 3-5" or "1, line 12; 2, p. 4" cites. Nothing, if it is not such a list."""
    citations: list[Citation] = []
    for group in re.split("[;；]", inside):
        opened = len(citations)
        for piece in map(str.strip, re.split("[,，、]", group)):
            item = _ITEM.fullmatch(piece)
            first, last = (int(item[1]), int(item[2] or item[1])) if item else (0, -1)
            if item and 0 <= last - first <= _LONGEST_RANGE:
                numbers = range(first, last + 1)
                citations += (Citation(str(n), locator=item[3] or "") for n in numbers)
            elif not citations or piece.isdigit():
                return []
            elif len(citations) > opened:
                locator = ", ".join(filter(None, (citations[-1].locator, piece)))
                citations[-1] = citations[-1]._replace(locator=locator)
    return citations
