"""The citation marks in a block's text: markers, links, addresses, and authors with years."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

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
_LONGEST_RANGE = 50


class Citation(NamedTuple):
    """A marker's label, an entry's anchor or an inline address."""

    label: str = ""
    anchor: str = ""
    address: str = ""
    locator: str = ""
    entry: int | None = None
    """The position of the entry that an author and a year name."""


class _Mark(NamedTuple):
    start: int
    end: int
    citations: Sequence[Citation]
    kept: bool = False
    """Its text is part of the sentence."""


class CitationStyle(NamedTuple):
    """Which forms of citation the entries make possible."""

    has_numbers: bool
    bibliography: Bibliography


def find_mentions(entry: Entry) -> list[Citation]:
    """The markers inside an entry, such as the inputs of a calculation."""
    return [citation for mark in _find_typed(entry.text) for citation in mark.citations]


def strip_marks(
    block: Block, style: CitationStyle
) -> tuple[str, list[tuple[int, Sequence[Citation]]]]:
    """The text without its marks, and where in it each citation ends."""
    source = re.sub(r"\s", " ", block.text)
    pieces: list[str] = []
    cited = []
    reached = length = 0
    for mark in _group_marks(source, find_marks(block, source, style)):
        piece = source[reached : mark.end] if mark.kept else source[reached : mark.start].rstrip()
        if mark.kept or (source[mark.end : mark.end + 1].isalnum() and piece[-1:].isascii()):
            piece += "" if mark.kept else " "
        pieces.append(piece)
        reached, length = mark.end, length + len(piece)
        cited.append((length, mark.citations))
    return "".join(pieces) + source[reached:], cited


def _group_marks(text: str, marks: list[_Mark]) -> Iterator[_Mark]:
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


def find_marks(block: Block, text: str, style: CitationStyle) -> list[_Mark]:
    """Where two overlap, the one found first wins: code, then links, then what is typed."""
    taken = bytearray(len(text))
    marks = []
    code = [_Mark(span.start, span.end, ()) for span in block.spans if span.tag == "code"]
    raised = _find_superscripts(block, text) if style.has_numbers else []
    for mark in (
        *_find_links(block, text),
        *code,
        *_find_typed(text),
        *raised,
        *_find_author_years(text, style),
    ):
        if not any(taken[mark.start : mark.end]):
            taken[mark.start : mark.end] = b"\1" * (mark.end - mark.start)
            marks.append(mark)
    return sorted((mark for mark in marks if mark.citations), key=lambda mark: mark[:2])


def _find_links(block: Block, text: str) -> Iterator[_Mark]:
    for start, end, _, href in block.spans:
        numeral = NUMERAL.fullmatch(text, start, end)
        label = numeral[1] if numeral else ""
        if href.startswith("#"):
            if numeral:
                inner = _parse_list(text[start:end].strip(" []()【】^"))
                locator = inner[0].locator if inner else ""
                yield _Mark(start, end, [Citation(label, href[1:], locator=locator)])
        elif href and not href.lower().startswith(("mailto:", "tel:", "javascript:")):
            bare = numeral or text[start:end].strip() == href or start == end
            yield _Mark(start, end, [Citation(label, address=href)], kept=not bare)


def _find_typed(text: str) -> Iterator[_Mark]:
    for match in _BRACKETED.finditer(text):
        citations = [Citation(match["note"])] if match["note"] else _parse_list(match["list"])
        if citations:
            yield _Mark(*match.span(), citations)
    for start, end, url in urls(text):
        yield _Mark(start, end, [Citation(address=url)])
    for match in _NAMED_FILE.finditer(text):
        if format_of_name(match["name"]):
            named = Citation(address=match["name"], locator=match["place"] or "")
            yield _Mark(*match.span(), [named])


def _find_author_years(text: str, style: CitationStyle) -> Iterator[_Mark]:
    for start, end, mentions in style.bibliography.find(text):
        citations = [
            Citation(each.label, locator=each.locator, entry=each.entry) for each in mentions
        ]
        yield _Mark(start, end, citations)


def _find_superscripts(block: Block, text: str) -> list[_Mark]:
    """Superscript numbers, other than powers such as m² and 10⁶."""
    spans = [span[:2] for span in block.spans if span.tag == "sup"]
    return [
        _Mark(start, end, _parse_list(text[start:end].translate(_LOWERED)))
        for start, end in (*spans, *(match.span() for match in _RAISED.finditer(text)))
        if not _BASE.search(text, max(start - 3, 0), start)
    ]


def _parse_list(inside: str) -> list[Citation]:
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
