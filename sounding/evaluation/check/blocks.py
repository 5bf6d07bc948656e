"""An HTML tree as a flat list of blocks, each a run of text with its links."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple
from urllib.parse import unquote

from lxml.html import HtmlElement

_SKIPPED = {"head", "script", "style", "template", "nav", "svg", "pre", "button", "del", "rt"}
_BREAKING = re.compile(
    "p|div|li|[oud]l|d[dt]|h[1-6r]|t[dhr]|table|caption|blockquote|section|article|aside|main"
    "|header|footer|figure|figcaption|details|summary|body"
)
_BACK = re.compile(r"[\s↩↑^\ufe0e\ufe0f]*")


class Span(NamedTuple):
    start: int
    end: int
    tag: str
    href: str = ""


@dataclass
class Block:
    kind: Literal["prose", "heading", "item", "row"] = "prose"
    text: str = ""
    spans: list[Span] = field(default_factory=list)
    """Its links, superscripts, code and, in a row, cells."""
    ids: list[str] = field(default_factory=list)
    level: int = 0
    number: str = ""
    """Its number in an ordered list."""
    header: bool = False
    """The first row of a table."""

    def part(self, start: int, end: int) -> "Block":
        spans = [
            span._replace(start=max(span.start, start) - start, end=min(span.end, end) - start)
            for span in self.spans
            if span.start < end and span.end > start
        ]
        return Block(self.kind, self.text[start:end], spans)


def blocks(tree: HtmlElement) -> list[Block]:
    walk = _Walk()
    walk.visit(tree)
    walk.close()
    return walk.blocks


class _Walk:
    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self._block = Block()
        self._pieces: list[str] = []
        self._length = 0
        self._first_row = False

    def close(self) -> None:
        """Ends the block. An empty one hands its kind and ids on: <li id="a"><p>…</p></li>."""
        self._block.text = "".join(self._pieces)
        if self._block.text.strip():
            self.blocks.append(self._block)
            self._block = Block()
        self._block.spans, self._pieces, self._length = [], [], 0

    def visit(self, element: HtmlElement, within: str = "") -> None:
        tag, href = str(element.tag), element.get("href", "").strip()
        back = href.startswith("#") and _BACK.fullmatch(element.text_content())
        if tag in _SKIPPED or back or "hidden" in element.attrib or "download" in element.attrib:
            return
        breaking = _BREAKING.fullmatch(tag) is not None
        joined = within == "tr" or (within == "li" and tag == "p")
        if breaking and not joined:
            self.close()
            self._open(element)
        self._block.ids += filter(None, (element.get("id"), element.get("name")))
        block, start = self._block, self._length
        self._add("\n" if tag == "br" else element.text)
        if not joined and breaking:
            within = tag if tag in ("tr", "li") and not _holds_blocks(element) else ""
        for child, number in _numbered(element):
            if number and within != "tr":
                self.close()
                self._block.number = number
            self.visit(child, within)
            self._add(child.tail)
        if block is self._block and tag in ("a", "sup", "code", "td", "th"):
            href = unquote(href) if href.startswith("#") else href
            block.spans.append(Span(start, self._length, "td" if tag == "th" else tag, href))
        if breaking and joined:
            self._add(" ")
        elif breaking:
            self.close()
            self._block = Block()

    def _open(self, element: HtmlElement) -> None:
        tag = str(element.tag)
        if re.fullmatch(r"h\d", tag):
            self._block.kind, self._block.level = "heading", int(tag[1])
        elif tag == "li":
            self._block.kind = "item"
        elif tag == "table":
            self._first_row = True
        elif tag == "tr" and not _holds_blocks(element):
            self._block.kind, self._block.header = "row", self._first_row
            self._first_row = False

    def _add(self, text: str | None) -> None:
        self._pieces.append(text or "")
        self._length += len(text or "")


def _holds_blocks(element: HtmlElement) -> bool:
    """Whether a row or item only lays out a page."""
    return next(element.iterdescendants("table", "h1", "h2", "h3"), None) is not None


def _numbered(element: HtmlElement) -> Iterator[tuple[HtmlElement, str]]:
    number = _integer(element.get("start"), 1) - 1
    for child in element:
        if element.tag == "ol" and child.tag == "li":
            number = _integer(child.get("value"), number + 1)
            yield child, str(number)
        else:
            yield child, ""


def _integer(text: str | None, default: int) -> int:
    return int(text) if text and re.fullmatch("[0-9]{1,9}", text) else default
