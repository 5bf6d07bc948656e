"""An HTML tree as the headings, paragraphs, list items, listings and tables a reader sees."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from lxml import etree, html
from lxml.html import HtmlElement

from sounding.tools.reading.draft import Draft, Kind
from sounding.tools.reading.html import tables

_UNSEEN_TAGS = (
    *("script", "style", "template", "svg", "iframe", "select", "textarea", "button", "rt", "rp"),
    *("del", "annotation", "annotation-xml", "video", "audio"),
)
_HIDDEN = "descendant-or-self::*[@hidden][@hidden!='until-found']"
_STYLED = "descendant-or-self::*[@style]"
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_MARK = re.compile(r"\s*(?:[¶§#↑↩^🔗]\ufe0e?|\[[\d*]{1,3}\])\s*")
_SELF_CLOSED = re.compile(r"<(title|script|style|textarea|iframe|a)\b([^<>]*+)(?<=/)>", re.I)
_PAGE_END = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCK_TAGS = {
    *("address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details"),
    *("div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hr"),
    *("legend", "li", "main", "nav", "noscript", "ol", "p", "pre", "section", "summary", "table"),
    *("td", "th", "tr", "ul", *_HEADINGS),
}
_KINDS: dict[str, Kind] = {"pre": "code", "li": "item", "dt": "item"}
_CLASSES = etree.ElementDefaultClassLookup(
    HtmlElement, html.HtmlComment, html.HtmlProcessingInstruction, html.HtmlEntity
)
"""lxml.html's own look-up calls Python for every element that is touched."""
_CHROME = {"nav", "footer", "navigation", "contentinfo", "banner", "search", "noscript"}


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


def parse(markup: str) -> HtmlElement:
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, huge_tree=True)
    parser.set_element_class_lookup(_CLASSES)
    markup = _PAGE_END.sub("", _SELF_CLOSED.sub(_opened_and_closed, markup))
    try:
        return html.document_fromstring(markup.encode(), parser)
    except etree.ParserError:
        return html.document_fromstring("<p></p>")


def _opened_and_closed(tag: re.Match[str]) -> str:
    """XHTML's <title/> would swallow the page. In <a href=/x/>, the slash closes nothing."""
    name, attributes = tag[1], tag[2][:-1]
    return f"<{name}{attributes}></{name}>" if attributes[-1:] in " \"'" else tag[0]


def prune(root: HtmlElement) -> None:
    """Remove what is not shown, and footnote marks and permalinks, which are not text."""
    size = len(root.text_content())

    def is_most(element: HtmlElement) -> bool:
        """Then it stays: a script would have revealed it."""
        return element.find(".//p") is not None and len(element.text_content()) > size / 2

    def drop(elements: Iterable[HtmlElement]) -> None:
        for element in [each for each in elements if not is_most(each)]:
            if element.getparent() is not None:
                element.drop_tree()

    marks = filter(_is_mark, root.iter("a", "sup"))
    drop([*root.iter(*_UNSEEN_TAGS), *root.xpath(_HIDDEN), *marks])
    drop(each for each in root.xpath(_STYLED) if _HIDING_STYLE.search(each.get("style")))


def _is_mark(element: HtmlElement) -> bool:
    if element.tag == "sup":
        return any("#" in link.get("href", "") for link in element.iter("a"))
    if element.get("role") == "doc-noteref" or "footnote-ref" in element.get("class", ""):
        return True
    if (target := element.get("href")) is None:
        return False
    if not len(element):
        return bool(_MARK.fullmatch(element.text or ""))
    is_raised = target.startswith("#") and element.xpath("sup and not(text())")
    return bool(is_raised or _MARK.fullmatch(element.text_content()))


def blocks(root: HtmlElement) -> list[Block]:
    prune(root)
    walk = _Walk()
    walk.element(root, Block("prose"))
    walk.flush(Block("prose"))
    return walk.found


def write(draft: Draft, found: Iterable[Block]) -> None:
    for block in found:
        if block.rows:
            draft.table(((row, "") for row in block.rows), block.has_header)
        elif block.kind == "heading":
            draft.heading(block.level, block.text)
        else:
            draft.add(block.text, block.kind)


class _Walk:
    def __init__(self) -> None:
        self.found: list[Block] = []
        self._parts: list[str] = []
        self._linked = 0
        self._open_links = 0

    def element(self, element: HtmlElement, outer: Block) -> None:
        tag = element.tag
        if not isinstance(tag, str) or tag == "title":
            return
        if tag == "br":
            self._line_break(outer)
        elif tag == "table" and tables.holds_data(element):
            self._table(element, outer)
        elif tag in _BLOCK_TAGS:
            if outer.kind == "code":
                self._contents(element, outer)
                self._parts.append("\n")
                return
            self.flush(outer)
            inner = _inside(element, outer)
            self._contents(element, inner)
            self.flush(inner)
        else:
            if tag == "sup" and (element.text or "").lstrip("-−+")[:1].isdigit():
                self._parts.append("^")
            is_link = tag == "a" and "href" in element.attrib
            self._open_links += is_link
            self._contents(element, outer)
            self._open_links -= is_link

    def flush(self, like: Block) -> None:
        if not self._parts:
            return
        text = "".join(self._parts)
        if text.strip():
            self.found.append(Block(like.kind, text, like.level, self._linked, like.is_chrome))
        self._parts, self._linked = [], 0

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
            self.found.append(Block("row", text, 0, linked, outer.is_chrome, rows, has_header))


def _cell_text(cell: HtmlElement) -> str:
    walk = _Walk()
    walk.element(cell, Block("item"))
    return " ".join(word for block in walk.found for word in block.text.split())


def _inside(element: HtmlElement, outer: Block) -> Block:
    """What the text in a block element is."""
    tag = str(element.tag)
    is_chrome = outer.is_chrome or tag in _CHROME or element.get("role") in _CHROME
    if tag in _HEADINGS:
        return Block("heading", level=_HEADINGS[tag], is_chrome=is_chrome)
    if is_chrome == outer.is_chrome and tag not in _KINDS:
        return outer
    return Block(_KINDS.get(tag, outer.kind), level=outer.level, is_chrome=is_chrome)
