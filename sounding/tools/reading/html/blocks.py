"""An HTML tree as the headings, paragraphs, list items, listings and tables a reader sees."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import accumulate

from lxml.html import HtmlElement

from sounding.tools.reading.draft import Draft, Kind, RawLink, resolve_link
from sounding.tools.reading.fields import spell_number
from sounding.tools.reading.html import tables
from sounding.tools.reading.html.tree import prune

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCK_TAGS = {
    *("address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details"),
    *("div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hr"),
    *("legend", "li", "main", "nav", "noscript", "ol", "p", "pre", "section", "summary", "table"),
    *("td", "th", "tr", "ul", *_HEADINGS),
}
_KINDS: dict[str, Kind] = {"pre": "code", "li": "item", "dt": "item"}
_CHROME = {"nav", "footer", "navigation", "contentinfo", "banner", "search", "noscript"}
_CHROME_CLASSES = {"navheader", "navfooter", "toc", "toctree-wrapper", "fancy_toc", "breadcrumb"}
_RUNNING = ("prose", "item")
_NOTE_CLASSES = {"note", "tip", "warning", "caution", "important", "admonition"}
_TERM_LEVEL = 7
_SHORT_DEFINITION = 200
_FIELD_BLOCKS = 20


@dataclass
class Block:
    kind: Kind
    text: str = ""
    level: int = 0
    linked: int = 0
    """How many of its characters are in links."""
    is_chrome: bool = False
    rows: list[list[str]] = field(default_factory=list)
    has_header: bool = False
    links: list[RawLink] = field(default_factory=list)
    number: str = ""
    """What a numbered list prints before it."""
    term: str = ""
    """What it defines, if it is a short definition."""


def blocks(root: HtmlElement) -> list[Block]:
    prune(root)
    walk = _Walk()
    walk.element(root, Block("prose"))
    walk.flush(Block("prose"))
    return walk.found


def write(draft: Draft, found: Iterable[Block], base: str = "", locator: str = "") -> None:
    """Append the blocks. Relative links start from `base`, or from the draft's address."""
    for number, block in enumerate(found):
        if block.term and number < _FIELD_BLOCKS and not draft.has_sections:
            draft.take_field(block.term, block.text[len(block.term) + 2 :])
        shift = len(block.number)
        links = [
            (start + shift, end + shift, url)
            for start, end, target in block.links
            if (url := resolve_link(target, base or draft.uri))
        ]
        if block.rows:
            first = draft.size
            draft.table(((row, locator) for row in block.rows), block.has_header)
            draft.link_labels(first, ((block.text[start:end], url) for start, end, url in links))
        elif block.kind == "heading" and not block.text:
            draft.close(block.level)
        elif block.kind == "heading":
            draft.heading(block.level, block.text, locator)
        else:
            draft.add(block.number + block.text, block.kind, locator, links)


class _Walk:
    def __init__(self) -> None:
        self.found: list[Block] = []
        self._parts: list[str] = []
        self._linked = 0
        self._open_links = 0
        self._links: list[tuple[int, int, str]] = []
        self._open_terms = 0
        self._counts: dict[HtmlElement, str] = {}

    def element(self, element: HtmlElement, outer: Block) -> None:
        tag = element.tag
        if not isinstance(tag, str) or tag == "title":
            return
        if tag == "br":
            self._line_break(outer)
        elif tag == "table" and tables.holds_data(element):
            self._table(element, outer)
        elif tag == "dl" and outer.kind != "code":
            self.flush(outer)
            self._definitions(element, _inside(element, outer))
        elif tag in _BLOCK_TAGS:
            if outer.kind == "code":
                self._contents(element, outer)
                self._parts.append("\n")
                return
            self.flush(outer)
            inner = _inside(element, outer)
            first = len(self.found)
            self._contents(element, inner)
            self.flush(inner)
            if tag == "li" and first < len(self.found) and not self.found[first].rows:
                self.found[first].number = self._number(element) + self.found[first].number
        else:
            is_fraction = (
                tag == "sup"
                and (element.tail or "").startswith(("/", "⁄"))
                and element.xpath("following-sibling::*[1][self::sub]")
            )
            if is_fraction:
                self._parts.append(" ")
            elif tag == "sup" and element.text_content().lstrip("-−–+")[:1].isdigit():
                self._parts.append("^")
            is_link = tag == "a" and "href" in element.attrib
            self._open_links += is_link
            parts, first = self._parts, len(self._parts)
            self._contents(element, outer)
            self._open_links -= is_link
            if is_link:
                first = first if parts is self._parts else 0
                self._links.append((first, len(self._parts), element.get("href", "")))

    def flush(self, like: Block) -> None:
        if not self._parts:
            self._links = []
            return
        text = "".join(self._parts)
        if text.strip():
            block = Block(like.kind, text, like.level, self._linked, like.is_chrome)
            if self._links:
                at = [0, *accumulate(map(len, self._parts))]
                block.links = [(at[first], at[last], url) for first, last, url in self._links]
            self.found.append(block)
        self._parts, self._linked, self._links = [], 0, []

    def _number(self, item: HtmlElement) -> str:
        listing = item.getparent()
        if listing is None or listing.tag != "ol" or "reversed" in listing.attrib:
            return ""
        stated = item.get("value") or self._counts.get(listing) or listing.get("start") or "1"
        count = int(stated) if stated.isdecimal() and len(stated) < 9 else 1
        self._counts[listing] = str(count + 1)
        return spell_number(count, listing.get("type", "1"))

    def _definitions(self, listing: HtmlElement, outer: Block) -> None:
        """A term joins a short definition, and is the heading of a long one."""
        self._text(listing.text)
        terms = len(self.found)
        for child in listing.xpath("*[not(self::div[dt])] | div[dt]/*"):
            self.flush(outer)
            body = len(self.found)
            self._open_terms += 1
            self.element(child, outer)
            self._open_terms -= 1
            if child.tag == "dd" and terms < body < len(self.found):
                level = _TERM_LEVEL + self._open_terms
                self.found[terms:] = _define(self.found[terms:body], self.found[body:], level)
            if child.tag != "dt":
                terms = len(self.found)
            self._text(child.tail)
        self.flush(outer)

    def _contents(self, element: HtmlElement, inner: Block) -> None:
        self._text(element.text)
        for child in element:
            self.element(child, inner)
            self._text(child.tail)

    def _text(self, text: str | None) -> None:
        if text:
            self._parts.append(text)
            self._linked += len(text.strip()) if self._open_links else 0

    def _line_break(self, outer: Block) -> None:
        """Two in a row, or one after a full stop, end a paragraph."""
        before = next((part.rstrip(" \n") for part in self._parts[:-5:-1] if part != "\n"), "")
        if outer.kind == "prose" and before.endswith(("\t", ".", "。", "!", "?")):
            self.flush(outer)
        else:
            self._parts.append("\n" if outer.kind == "code" else "\t")

    def _table(self, table: HtmlElement, outer: Block) -> None:
        self.flush(outer)
        for caption in table.findall("caption"):
            self.element(caption, outer)
        rows, has_header = tables.rows(table, _cell_text)
        text = " ".join(cell for row in rows for cell in row)
        linked = sum(len(link.text_content().strip()) for link in table.iter("a"))
        if text.strip():
            links, at = [], 0
            for link in table.iterfind(".//a[@href]"):
                label = " ".join(link.text_content().split())
                if label and (start := text.find(label, at)) >= 0:
                    at = start + len(label)
                    links.append((start, at, link.get("href", "")))
            self.found.append(
                Block("row", text, 0, linked, outer.is_chrome, rows, has_header, links)
            )


def _define(terms: list[Block], body: list[Block], level: int) -> list[Block]:
    term = "; ".join(" ".join(each.text.split()).rstrip(":") for each in terms)
    first = body[0]
    if sum(len(each.text) for each in body) > _SHORT_DEFINITION or first.kind not in _RUNNING:
        opening = Block("heading", term, level, is_chrome=first.is_chrome)
        return [opening, *body, replace(opening, text="")]
    shift = len(term) + 2
    links = [(start + shift, end + shift, url) for start, end, url in first.links]
    linked = first.linked + sum(each.linked for each in terms)
    text = f"{term}: {first.text}"
    if len(terms) == 1 and terms[0].links:
        links.insert(0, (0, len(term), terms[0].links[0][2]))
    return [
        replace(first, kind="item", text=text, linked=linked, links=links, term=term),
        *body[1:],
    ]


def _cell_text(cell: HtmlElement) -> str:
    walk = _Walk()
    walk.element(cell, Block("item"))
    return " ".join(word for block in walk.found for word in block.text.split())


def _labels_a_box(heading: HtmlElement) -> bool:
    """The title of a note or a warning opens no section."""
    box = heading.getparent()
    return box is not None and not _NOTE_CLASSES.isdisjoint(box.get("class", "").split())


def _inside(element: HtmlElement, outer: Block) -> Block:
    """What the text in a block element is."""
    tag = str(element.tag)
    is_chrome = outer.is_chrome or tag in _CHROME or element.get("role") in _CHROME
    if tag == "div" and not _CHROME_CLASSES.isdisjoint(element.get("class", "").split()):
        is_chrome = True
    if tag in _HEADINGS and not _labels_a_box(element):
        return Block("heading", level=_HEADINGS[tag], is_chrome=is_chrome)
    if is_chrome == outer.is_chrome and tag not in _KINDS:
        return outer
    return Block(_KINDS.get(tag, outer.kind), level=outer.level, is_chrome=is_chrome)
