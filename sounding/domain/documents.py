"""A source as Sounding sees it: one stored text, and spans into that text."""

import hashlib
from typing import Literal

from sounding.domain.base import Data


class Segment(Data):
    """One paragraph, heading, list item, table row, code listing or metadata field."""

    start: int
    end: int
    kind: Literal["prose", "heading", "item", "row", "code", "meta"] = "prose"
    heading: str = ""
    """The headings above it, outermost first, joined by " > ", without the document's title."""
    locator: str = ""
    """Where it is in the original: "p. 4", "line 12", "slide 3", "Sales, row 7"."""


class Link(Data):
    """A hyperlink, whose label is characters `start:end` of the text."""

    start: int
    end: int
    url: str


class Document(Data):
    """A source's text without markup. Segments are in order and do not overlap."""

    uri: str
    title: str
    text: str
    segments: tuple[Segment, ...] = ()
    published: str = ""
    """An ISO date, or as much of one as is known: "2024", "2024-05", "2024-05-17"."""
    retrieved: str = ""
    authors: tuple[str, ...] = ()
    doi: str = ""
    site: str = ""
    """The site or product that it belongs to, where it names one."""
    status: str = ""
    """Its standing, where it states that it is a draft, rejected, withdrawn or superseded."""
    links: tuple[Link, ...] = ()

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.text.encode("utf-8")).hexdigest()


class Passage(Data):
    """A span of a document that is ranked and cited as a whole."""

    start: int
    end: int
    heading: str = ""
    locator: str = ""


class Hit(Data):
    """A passage that a query found."""

    uri: str
    title: str
    passage: Passage
    quote: str
    score: float


class Problem(Data):
    """A file, page or provider that could not be used, and the cause."""

    subject: str
    cause: str


class Table(Data):
    """A sheet of a user's CSV or XLSX file, typed for calculation."""

    name: str
    columns: tuple[str, ...]
    rows: tuple[tuple[str | float | None, ...], ...]
