"""A document under construction: readers add blocks, and it keeps the spans and headings."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import PurePath
from typing import Literal
from urllib.parse import unquote, urldefrag, urljoin, urlsplit

from sounding.domain.documents import Document, Link, Problem, Segment
from sounding.domain.errors import UnreadableError
from sounding.domain.text import IDEOGRAPHS, squeeze
from sounding.tools.reading.fields import author_names, iso_date
from sounding.tools.reading.grids import holds_names
from sounding.tools.reading.limits import MAX_CHARACTERS
from sounding.tools.reading.secrets import redact_cells, redact_row

Kind = Literal["prose", "heading", "item", "row", "code", "meta"]
RawLink = tuple[int, int, str]
"""The start and end of a label in a block's text as it was given, and the address."""

TICK_BOXES = ("☐", "☒")
UNREAD = "not read"
"""The locator of a segment that names a part of the file that could not be read."""

_WEB = ("http://", "https://")
_LONGEST_HEADING = 200
_LONGEST_LABEL = 80
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]{0,20}m")
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\xad\u200b\ufeff\ufffe\uffff]")
_WIDE = f"[{IDEOGRAPHS}，。、；：]"
_WRAP_IN_IDEOGRAPHS = re.compile(rf"(?<={_WIDE})\n[ \t]*(?={_WIDE})")
_SURROGATE = re.compile("[\ud800-\udfff]")


def clean(text: str) -> str:
    """Text that can be stored and printed: composed, without controls or lone surrogates."""
    if not text.replace("\n", "").isprintable():
        text = _COLOUR_CODE.sub("", text).replace("\xa0", " ")
        text = _SURROGATE.sub("\ufffd", _INVISIBLE.sub("", text))
    return unicodedata.normalize("NFC", text)


def unwrapped(text: str) -> str:
    """The text on one line. Where words have no spaces, a line break leaves none."""
    may_wrap = "\n" in text and not text.isascii()
    return squeeze(_WRAP_IN_IDEOGRAPHS.sub("", text) if may_wrap else text)


def name_of(uri: str) -> str:
    """The title of a source that has none."""
    if "://" not in uri:
        return clean(PurePath(uri).stem)
    try:
        address = urlsplit(uri)
    except ValueError:
        return clean(uri)
    return clean(unquote(PurePath(address.path).name) or address.netloc)


def resolve_link(target: str, base: str) -> str:
    """The absolute address, if a web page links to another one; otherwise ""."""
    with suppress(ValueError):
        if base.startswith(_WEB) and (url := urljoin(base, target.strip())).startswith(_WEB):
            return url if urldefrag(url).url != urldefrag(base).url else ""
    return ""


def unread_parts(document: Document) -> list[Problem]:
    """What is missing from a document that was read only in part."""
    notes = [document.text[s.start : s.end] for s in document.segments if s.locator == UNREAD]
    cause = f"it was read only in part: {'; '.join(notes)}"
    return [Problem(subject=document.uri, cause=cause)] if notes else []


class Draft:
    def __init__(self, uri: str, title: str = "") -> None:
        self.uri = uri
        self.title = title
        self.published = ""
        self.authors: tuple[str, ...] = ()
        self.doi = ""
        self.site = ""
        self._links: list[Link] = []
        self._blocks: list[str] = []
        self._segments: list[Segment] = []
        self._headings: list[tuple[int, str]] = []
        self._path = ""
        self._has_body = False

    def add(
        self, raw: str, kind: Kind = "prose", locator: str = "", links: Sequence[RawLink] = ()
    ) -> None:
        """Append a block. Only code keeps its line breaks."""
        text = clean(raw)
        text = text.strip("\n").rstrip() if kind == "code" else unwrapped(text)
        if not text:
            return
        start = self._segments[-1].end + 2 if self._segments else 0
        end = start + len(text)
        if end > MAX_CHARACTERS:
            raise UnreadableError(self.uri, f"too large (over {MAX_CHARACTERS:,} characters)")
        indent = len(text) - len(text.lstrip())
        self._blocks.append(text)
        self._segments.append(
            Segment(start=start + indent, end=end, kind=kind, heading=self._path, locator=locator)
        )
        self._has_body |= kind != "meta"
        reached = at = 0
        for first, last, url in links:
            at += len(unwrapped(clean(raw[reached:first])))
            label, reached = unwrapped(clean(raw[first:last])), last
            if label and (found := text.find(label, at)) >= 0:
                at = found + len(label)
                self._links.append(Link(start=start + found, end=start + at, url=url))

    def link_labels(self, start: int, links: Iterable[tuple[str, str]]) -> None:
        """Add links, given as (label, address) in order, to the blocks from number `start` on."""
        offset = self._segments[start].start if start < len(self._segments) else 0
        text, at = "\n\n".join(self._blocks[start:]).lstrip(), 0
        for raw, url in links:
            if (label := squeeze(clean(raw))) and (found := text.find(label, at)) >= 0:
                at = found + len(label)
                self._links.append(Link(start=offset + found, end=offset + at, url=url))

    @property
    def size(self) -> int:
        """How many blocks it has."""
        return len(self._blocks)

    def heading(self, level: int, text: str, locator: str = "") -> None:
        """Open a section. A heading that opens an untitled document is its title."""
        text = squeeze(clean(text))
        if not text or len(text) > _LONGEST_HEADING:
            self.add(text, "prose", locator)
            return
        if not self.title and not self._has_body:
            self.title = text
        self.close(level)
        self.add(text, "heading", locator)
        if text != self.title:
            self._headings.append((level, text))
            self._path = " > ".join(name for _, name in self._headings)

    @property
    def has_sections(self) -> bool:
        return bool(self._headings)

    def close(self, level: int = 0) -> None:
        """End the open sections of this level and below."""
        self._headings = [entry for entry in self._headings if entry[0] < level]
        self._path = " > ".join(name for _, name in self._headings)

    def field(self, name: str, value: str, locator: str = "") -> None:
        """Append a header field, and take the title, date, authors or DOI from it."""
        self.take_field(name, value)
        if value.strip():
            self.add(f"{name}: {value}", "meta", locator)

    def take_field(self, name: str, value: str) -> None:
        value = squeeze(clean(value))
        match name.lower():
            case "title":
                self.title = self.title or value
            case "date" | "created" | "published":
                self.published = self.published or iso_date(value)
            case "author" | "authors":
                self.authors = self.authors or author_names(value)
            case "doi":
                self.doi = value

    def margin(self, place: str, text: str) -> None:
        """Append a page's header or footer, unless it is only a page number."""
        if re.sub(r"(?i)\b(?:page|of)\b|[\W\d]", "", text):
            self.add(f"{place}: {text}", "meta")

    def unread(self, what: str) -> None:
        """Say that a part of the file is missing from the text."""
        self.add(what, "meta", UNREAD)

    def table(self, rows: Iterable[tuple[Sequence[str], str]], has_header: bool = True) -> None:
        """Append rows of (cells, locator), each value labelled with its column's header.

        Without a sure header the rows keep their grid, empty cells included, and a first row
        of names joins their heading.
        """
        header: list[str] = []
        path = self._path
        for row, locator in rows:
            cells = [squeeze(cell) for cell in row]
            if "://" not in self.uri:
                cells = redact_row(cells)
                cells[: len(header)] = (
                    redact_cells(k, [v])[0] for k, v in zip(header, cells, strict=False)
                )
            if header and has_header:
                labels = header + [""] * (len(cells) - len(header))
                pairs = zip(labels, cells, strict=False)
                text = "; ".join(f"{k}: {v}" if k and k != v else v for k, v in pairs if v)
            else:
                is_grid = not has_header and any(cells[1:]) and sum(map(bool, cells)) > (not header)
                text = " | ".join(cells if is_grid else filter(None, cells))
            if text and not header:
                header = [cell[:_LONGEST_LABEL].rstrip(":") for cell in cells]
                if not has_header and holds_names(cells):
                    self._path = " > ".join(
                        filter(None, (path, clean(text)[: 2 * _LONGEST_HEADING]))
                    )
            self.add(text, "row", locator)
        self._path = path

    def finish(self) -> Document:
        if all(segment.locator == UNREAD for segment in self._segments):
            raise UnreadableError(self.uri, "; ".join(self._blocks) or "it holds no text")
        return Document(
            uri=self.uri,
            title=squeeze(clean(self.title))[: 2 * _LONGEST_HEADING] or name_of(self.uri),
            text="\n\n".join(self._blocks),
            segments=tuple(self._segments),
            published=self.published,
            authors=tuple(map(clean, self.authors)),
            doi=self.doi,
            site=squeeze(clean(self.site)),
            links=tuple(self._links),
        )
