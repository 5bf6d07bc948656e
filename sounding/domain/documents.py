"""A source as Sounding sees it: one stored text, and spans into that text."""

import hashlib
from bisect import bisect_left
from pathlib import PurePath
from typing import ClassVar, Literal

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
    """Its standing, where it states that it is a draft, rejected, withdrawn or superseded.
    Also "abstract only", when no more of the work could be read."""
    links: tuple[Link, ...] = ()

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.text.encode("utf-8")).hexdigest()

    def locate(self, first: int, end: int) -> str:
        """The locator of segment `first`. Rows up to character `end` give a range: "row 2–5"."""
        locator = self.segments[first].locator
        place, _, number = locator.rpartition(" ")
        if not (place.endswith("row") and number.isdecimal()):
            return locator
        after = bisect_left(self.segments, end, key=lambda segment: segment.start)
        places = (each.locator.rpartition(" ") for each in self.segments[first:after])
        rows = {int(number), *(int(row) for name, _, row in places if name == place)}
        return f"{place} {min(rows)}–{max(rows)}" if len(rows) > 1 else locator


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


class Column(Data):
    """A table's column, with enough of its values to write a query."""

    MOST_LISTED: ClassVar[int] = 24

    name: str
    kind: Literal["text", "integer", "number", "date"]
    values: tuple[str, ...] = ()
    """Its distinct values if `is_listed`, and else the least and the greatest."""
    is_listed: bool = False

    @property
    def is_numeric(self) -> bool:
        return self.kind in ("integer", "number")

    @property
    def is_measure(self) -> bool:
        """Whether it holds amounts, as opposed to words, dates or years."""
        is_years = self.kind == "integer" and all(1900 <= int(v) <= 2100 for v in self.values)
        return self.is_numeric and not is_years


class Table(Data):
    """A sheet of a user's CSV or XLSX file, typed for calculation."""

    uri: str
    name: str
    columns: tuple[Column, ...]
    rows: int
    totals: int = 0
    """How many more rows add up others. They are left out unless `with_totals` is set."""
    with_totals: bool = False
    caption: str = ""
    """The titles above it and the notes below, which often give its unit."""
    left_out: tuple[str, ...] = ()
    """Rows of totals, and words in columns of numbers."""
    path: str = ""
    """A temporary CSV file of its typed rows. A last column marks the totals."""
    folder: str = ""
    """What tells its file from others of the same name, such as "2024"."""

    def including_totals(self) -> "Table":
        """The same with every row, as a financial statement needs."""
        rows = self.rows + self.totals
        return self.model_copy(update={"with_totals": True, "rows": rows, "left_out": ()})

    @property
    def label(self) -> str:
        """The file's name, and the sheet's if it has one of its own."""
        file = PurePath(self.uri)
        name = PurePath(self.folder, file.name).as_posix()
        return name if self.name == file.stem else f"{name}, {self.name}"
