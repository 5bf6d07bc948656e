"""A document's sentences, with what each needs around it to be understood."""

import re
from dataclasses import dataclass
from functools import cached_property

from sounding.domain.documents import Document, Segment
from sounding.domain.mending import points_back
from sounding.domain.text import count_words
from sounding.researching.quotations import quotable
from sounding.tools.terms import content_terms

_END = re.compile(r"[.!。！:：][\"”’)）]*$")
SELF_REFERENCE = re.compile(
    r"[Tt]his (?=[A-Z]{2}|document|proposal|paper|article|report|page|study)"
)
_LEANS = re.compile(
    r"(?:so|then|here|otherwise|also|instead|another|others?|each of|as such|as a consequence"
    r"|(?:first|second|third|fourth|next|last)(?:ly)?(?=,)|if (?:true|false|not|so)|note that"
    r"|the (?:former|latter|other|second|last|same|problem is|goal is|idea|result)"
    r"|for (?:example|instance)|in (?:such|both|other|particular|either)|doing so"
    r"|(?:\S+ ){1,3}(?:this|these|that(?=,)))\b"
    r"|.*\b(?:(?:this|that|them)\.$|those two|these two|the above\b|aforementioned)",
    re.IGNORECASE,
)
_POINTS_AWAY = re.compile(
    r"^[(（]|^(?:see|consider|let's|suppose|I)\b|\bplaced in the public domain"
    r"|\b(?:see|described|listed|shown|discussed) [^.]{0,60}(?:above|below|section|details)\b"
    r"|\bthe (?:example|table|code|figure) (?:above|below)|\b(?:is|are) documented in\b"
    r"|^(?:this|the (?:next|following)) (?:section|table|example)\b",
    re.IGNORECASE,
)
_APPARATUS = re.compile(
    r"(?:^|> )[\d. ]*(?:copyright|acknowledge?ments?|references|footnotes|bibliography|see also"
    r"|change ?(?:log|history)|(?:table of )?contents|参考文献|致谢)(?: >|$)",
    re.IGNORECASE,
)


@dataclass(frozen=True, eq=False)
class Line:
    start: int
    end: int
    text: str
    segment: Segment
    place: int
    """How many sentences of the document come before it."""
    depth: int
    """How many come before it under its heading."""

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(content_terms(self.text))

    @cached_property
    def words(self) -> int:
        return count_words(self.text)

    @property
    def introduces(self) -> bool:
        return self.text.endswith((":", "："))

    @property
    def states_purpose(self) -> bool:
        """Whether the document speaks of itself: "This paper proposes…"."""
        return bool(SELF_REFERENCE.search(self.text))

    def follows(self, other: "Line") -> bool:
        return 0 <= self.start - other.end < 6 and self.segment.heading == other.segment.heading


Excerpt = tuple[Line, ...]


def excerpts(document: Document, *, strict: bool = True) -> list[Excerpt]:
    """Each sentence that can be quoted: with those that it leans on, or that it introduces.

    Without `strict`, for notes and tables, any sentence may stand alone.
    """
    lines: list[Line] = []
    for start, end, segment in quotable(document, 0, len(document.text)):
        is_same = lines and lines[-1].segment.heading == segment.heading
        depth = lines[-1].depth + 1 if is_same else 0
        if not _APPARATUS.search(segment.heading):
            lines.append(Line(start, end, document.text[start:end], segment, len(lines), depth))
    if not strict:
        return [(line,) for line in lines]
    found = []
    for at, line in enumerate(lines):
        first = last = at
        while (
            leans(lines[first].text)
            and at - first < 2
            and first
            and lines[first].follows(lines[first - 1])
        ):
            first -= 1
        if line.introduces and at + 1 < len(lines) and lines[at + 1].segment.kind == "item":
            last += lines[at + 1].follows(line)
        span = tuple(lines[first : last + 1])
        is_whole = not span[-1].introduces and (not leans(span[0].text) or not span[0].place)
        if is_whole and all(map(_reads_well, span)):
            found.append(span)
    return found


def leans(text: str) -> bool:
    """Whether a sentence needs the one before it."""
    text = SELF_REFERENCE.sub("the ", text)
    return points_back(text) or bool(_LEANS.match(text))


def _reads_well(line: Line) -> bool:
    if line.segment.kind == "row":
        return True
    opens = not re.match(r"(?:and|or|the|a|an|to|if|it|in|of|for|is|with|which|that) ", line.text)
    is_unpunctuated_script = bool(re.search("[\u0e01-\u0ece]$", line.text))
    is_note = line.segment.kind == "item" and line.text[-1] not in ",;?"
    ends = _END.search(line.text) or is_unpunctuated_script or is_note
    return bool(opens and ends and line.words >= 5 and not _POINTS_AWAY.search(line.text))
