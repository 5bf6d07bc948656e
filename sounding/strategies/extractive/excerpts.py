"""A document as excerpts: the runs of sentences, list items and table rows that are ranked."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, groupby

from sounding.domain.documents import Document, Segment
from sounding.domain.mending import points_back
from sounding.domain.text import count_words
from sounding.researching.quotations import quotable

_WORDS = 60
"""The usual size of an excerpt. One is longer if its last sentence needs those before it."""
_LISTING_LINES = 12
_CAPTION_WORDS = 20
"""A paragraph this short before a table is its caption, which often gives its unit."""


@dataclass(frozen=True)
class Piece:
    """A span that is quoted as one."""

    start: int
    end: int
    kind: str
    words: int


@dataclass(frozen=True, eq=False)
class Excerpt:
    key: str
    """The stored document's."""
    document: Document
    heading: str
    pieces: tuple[Piece, ...]

    @property
    def section(self) -> tuple[str, str]:
        return self.key, self.heading

    @property
    def body(self) -> str:
        return " ".join(self.document.text[each.start : each.end] for each in self.pieces)

    @cached_property
    def text(self) -> str:
        """What a ranker reads. The title and heading say what "it" is."""
        place = [self.document.title, *self.heading.split(" > ")[-2:]]
        return ". ".join([*filter(None, place), self.body])


def split_excerpts(key: str, document: Document) -> list[Excerpt]:
    """In order. Code, lists and tables come with the text that introduces them."""
    found = []
    segments = document.segments or (Segment(start=0, end=len(document.text)),)
    lead: tuple[Piece, ...] = ()
    caption: tuple[Piece, ...] = ()
    for (heading, kind, _), run in groupby(segments, _identify_run):
        members = list(run)
        if kind == "row":
            members, lead = members[_has_header(document, members) :], lead or caption
        before, lead = lead, ()
        pieces = [list(_split(document, each)) for each in members]
        is_short = kind == "prose" and sum(each.words for each in pieces[0]) <= _CAPTION_WORDS
        caption = tuple(pieces[0]) if is_short else ()
        runs = [list(chain(*pieces))] if before else pieces  # bare items may be unrelated
        for group in (group for each in runs for group in _group(document, each)):
            if document.text.endswith((":", "："), 0, group[-1].end) and kind != "code":
                group, lead = group[:-1], group
                if kind == "prose" and len(group) < 2:
                    continue
            if group and (before or kind != "code"):
                found.append(Excerpt(key, document, heading, (*before, *group)))
            before = before if kind in ("item", "row") else ()
    return found


def _has_header(document: Document, rows: Sequence[Segment]) -> bool:
    """Whether the first row only names the columns, as the other rows or their heading do too."""
    first, *rest = (document.text[each.start : each.end] for each in rows[:2])
    is_repeated = any(f"{name}: " in row for name in first.split(" | ") for row in rest)
    return is_repeated or rows[0].heading.endswith(first)


def _identify_run(segment: Segment) -> tuple[str, str, int]:
    """The same for the items of one list and the rows of one table."""
    is_alone = segment.kind in ("prose", "code")
    return segment.heading, segment.kind, segment.start if is_alone else 0


def _split(document: Document, segment: Segment) -> Iterator[Piece]:
    text = document.text[segment.start : segment.end]
    if segment.kind == "code":
        spans = [(segment.start, segment.end)] * (text.count("\n") < _LISTING_LINES)
    else:
        spans = [(start, end) for start, end, _ in quotable(document, segment.start, segment.end)]
    for start, end in spans:
        words = len(document.text[start:end].split()) if segment.kind == "code" else 0
        yield Piece(start, end, segment.kind, words or count_words(document.text[start:end]))


def _group(document: Document, pieces: Iterable[Piece]) -> Iterator[tuple[Piece, ...]]:
    group: tuple[Piece, ...] = ()
    for piece in pieces:
        most = _WORDS * (1.6 if points_back(document.text[piece.start : piece.end]) else 1)
        if group and piece.words + sum(each.words for each in group) > most:
            yield group
            group = ()
        group += (piece,)
    if group:
        yield group
