"""Parsing HTML, and pruning what its reader does not see."""

import re
from collections.abc import Iterable

from lxml import etree, html
from lxml.html import HtmlElement

from sounding.tools.reading.html import symbols

_UNSEEN_TAGS = (
    *("script", "style", "template", "svg", "iframe", "select", "textarea", "button", "rt", "rp"),
    *("del", "s", "strike", "annotation", "annotation-xml", "video", "audio"),
)
_HIDDEN = "descendant-or-self::*[@hidden][@hidden!='until-found']"
_STYLED = "descendant-or-self::*[@style]"
_HIDING_STYLE = re.compile(
    r"display\s*:\s*none|visibility\s*:\s*hidden|text-decoration[\w-]*\s*:[^;]*line-through",
    re.IGNORECASE,
)
_MARK = re.compile(r"\s*(?:[¶§#↑↩^🔗]\ufe0e?|\[[\d*]{1,3}\])\s*")
_SELF_CLOSED = re.compile(r"<(title|script|style|textarea|iframe|a)\b([^<>]*+)(?<=/)>", re.I)
_PAGE_END = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)
_CLASSES = etree.ElementDefaultClassLookup(
    HtmlElement, html.HtmlComment, html.HtmlProcessingInstruction, html.HtmlEntity
)
"""lxml.html's own look-up calls Python for every element that is touched."""


def parse(markup: str) -> HtmlElement:
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, huge_tree=True)
    parser.set_element_class_lookup(_CLASSES)
    markup = _PAGE_END.sub("", _SELF_CLOSED.sub(_open_and_close, markup))
    try:
        return html.document_fromstring(markup.encode(), parser)
    except etree.ParserError:
        return html.document_fromstring("<p></p>")


def _open_and_close(tag: re.Match[str]) -> str:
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

    symbols.spell_out(root)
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
