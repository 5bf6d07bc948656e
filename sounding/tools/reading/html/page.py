"""A web page's main text.

Trafilatura decides which text is the article. The blocks themselves come from the page's own
tree, because its output loses headings, merged table cells and the spacing of short pages.
Trafilatura is slow on long pages, so one that marks its own main part is taken at its word.
"""

import re
from contextlib import suppress
from copy import deepcopy
from itertools import groupby, takewhile
from urllib.parse import urljoin

import trafilatura
from lxml import etree
from lxml.html import HtmlElement

from sounding.domain.documents import Document
from sounding.domain.text import squeeze
from sounding.tools.reading.draft import Draft
from sounding.tools.reading.fields import author_names
from sounding.tools.reading.html.blocks import Block, blocks, write
from sounding.tools.reading.html.metadata import describe, read_meta_tags
from sounding.tools.reading.html.tree import parse

_MAY_HIDE = "descendant::span[@style or @hidden]"
_LEFT_OUT = "sounding-left-out"
_PROBE = 16
_SURE = 48
"""A block of this many letters does not match the article by chance."""
_SHORTEST_ARTICLE = 250
_SHORTEST_MENU = 6
"""In a manual, a shorter run of links is part of the text."""
_BUILT = re.compile(r"Last updated on ([^.]{6,30})")
_FEW_LINKS = 0.02
_MAIN = "descendant::*[self::main or @role='main']"
_MENUS = "descendant::ul[ancestor::*[self::nav or @role='navigation']]"
_BYLINE = (
    "descendant-or-self::*[self::time or self::h1 or @rel='author' or @itemprop"
    " or contains(@class, 'author') or contains(@class, 'byline') or contains(@class, 'date')]"
)
_LINKED = "descendant::a[@href]/descendant::text()"
_LONG = 12_000
"""Characters in a main part beside which the odd caption or notice no longer matters."""
_PROSE_LINKS = 0.15
_ENDS = 20
"""How many paragraphs at each end of a long main part are searched for its byline and date."""
_BOXES = ("div", "section", "aside", "article", "ol", "ul")
_ASIDES = re.compile(r"comment|disqus|repl(?:y|ies)|related|sponsor|promo|advert", re.IGNORECASE)
_MANUAL_TOOLS = re.compile(r"docutils|sphinx|docbook|mkdocs|asciidoc|makeinfo|texi2", re.IGNORECASE)
"""Their pages hold only the document and its navigation."""
_NOT_LETTERS = re.compile(r"[\W_]+")


def read(markup: str, uri: str) -> Document:
    root = parse(markup)
    _drop_highlighting(root)
    draft = Draft(uri)
    tags = read_meta_tags(root)
    describe(draft, root, tags)
    base = _base_address(root, uri)
    draft.authors = tuple(tags.get("citation_author", ()))
    if _MANUAL_TOOLS.search(" ".join(tags.get("generator", ()))):
        draft.authors = draft.authors or author_names("; ".join(tags.get("author", ())))
        found = _without_navigation(blocks(next(iter(root.xpath(_MAIN)), root)), _SHORTEST_MENU)
        # A date that is stamped on the whole manual when it is built is not the page's.
        stamps = {f"Date: {day}" for day in _BUILT.findall(markup[-5000:])}
        found = [each for each in found if not (each.term and squeeze(each.text) in stamps)]
    elif (main := _long_main(root)) is not None:
        draft.authors = draft.authors or _find_authors(_abridged(root))
        found = _without_navigation(blocks(main))
    else:
        draft.authors = draft.authors or _find_authors(deepcopy(root))
        is_plain = _is_plain(root)
        found = _main(blocks(root), root, is_plain)
    write(draft, found, base)
    return draft.finish()


def _base_address(root: HtmlElement, uri: str) -> str:
    with suppress(ValueError):
        if "://" in uri:
            return urljoin(uri, "".join(root.xpath("(//base/@href)[1]")))
    return uri


def _without_navigation(found: list[Block], shortest_menu: int = 1) -> list[Block]:
    content = [block for block in found if not block.is_chrome] or found
    runs = ((is_link, list(run)) for is_link, run in groupby(content, _is_link))
    kept = [b for is_link, run in runs if not is_link or len(run) < shortest_menu for b in run]
    return kept or content


def _is_plain(root: HtmlElement) -> bool:
    """Whether nothing on the page suggests advertisements, teasers or comments."""
    names = " ".join(f"{e.get('class')} {e.get('id')}" for e in root.iter(*_BOXES))
    return not _ASIDES.search(names) and not root.xpath("//script[@src] | //iframe | //aside")


def _drop_highlighting(root: HtmlElement) -> None:
    """It can be most of a page's elements. A listing that may hide a part is left as it is."""
    careful = {each for span in root.xpath(_MAY_HIDE) for each in span.iterancestors()}
    for listing in list(root.iter("pre", "code")):
        if listing not in careful:
            etree.strip_tags(listing, "span")


def _long_main(root: HtmlElement) -> HtmlElement | None:
    """The part that the page calls main, if it is long prose with no one else's words in it."""
    marked = root.xpath(_MAIN)
    if len(marked) != 1 or next(marked[0].iter("form", "script"), None) is not None:
        return None
    main: HtmlElement = marked[0]
    size = len(main.text_content())
    if size < max(_LONG, len(root.text_content()) / 2) or len(main.findall(".//article")) > 1:
        return None
    names = " ".join(f"{e.get('class')} {e.get('id')}" for e in main.iter(*_BOXES))
    linked = sum(map(len, main.xpath(_LINKED, smart_strings=False)))
    return None if _ASIDES.search(names) or linked > _PROSE_LINKS * size else main


def _abridged(root: HtmlElement) -> HtmlElement:
    """A copy of the page without its menus and the middle of its main part."""
    copy = deepcopy(root)
    (main,) = copy.xpath(_MAIN)
    middle = list(main.iter("p", "pre", "dl", "table"))[_ENDS:-_ENDS]
    own = {*main.iterancestors(), *main.iter("ul")}  # a menu that was left open holds the page
    menus = [menu for menu in copy.xpath(_MENUS) if menu not in own and not menu.xpath(_BYLINE)]
    for element in (*middle, *menus):
        element.tag = _LEFT_OUT
    etree.strip_elements(copy, _LEFT_OUT)
    return copy


def _find_authors(copy: HtmlElement) -> tuple[str, ...]:
    """The byline's names. Trafilatura spoils the tree that it is given."""
    about = trafilatura.extract_metadata(copy, None, {"extensive_search": False})
    return author_names(about.author or "")


def _main(found: list[Block], root: HtmlElement, is_plain: bool) -> list[Block]:
    """The article's blocks. A page with next to no links is a document, and is kept whole."""
    content = [block for block in found if not block.is_chrome] or found
    content = content[_menu_end(content) :]
    if sum(each.linked for each in found) <= _FEW_LINKS * sum(len(each.text) for each in found):
        return content
    extracted = trafilatura.bare_extraction(root, include_comments=False)
    article = _letters("".join(getattr(extracted, "body", root).itertext()))
    kept = _matches(found, article) if len(article) >= _SHORTEST_ARTICLE else []
    if not any(kept):
        return _without_navigation(content)
    if is_plain:
        first, last = kept.index(True), len(kept) - kept[::-1].index(True)
        for at in range(first, last):
            kept[at] = not found[at].is_chrome and not _is_link(found[at])
    for at in range(len(found) - 2, -1, -1):
        block = found[at]
        if kept[at + 1] and not block.is_chrome and not _is_link(block):
            is_inner_data = block.kind in ("row", "code") and kept[at - 1]
            kept[at] |= (block.kind == "heading" and bool(block.text)) or is_inner_data
    return [block for block, keep in zip(found, kept, strict=True) if keep or not block.text]


def _menu_end(found: list[Block]) -> int:
    """Where the text starts, if a menu with at most a motto beside it opens the page."""
    opening = list(takewhile(lambda block: len(block.text) < 60 and block.kind != "heading", found))
    links = [at for at, block in enumerate(opening) if _is_link(block)]
    return links[-1] + 1 if len(links) >= max(3, len(opening) / 2) and found[len(opening) :] else 0


def _matches(found: list[Block], article: str) -> list[bool]:
    """Which blocks are in the article. A short one counts only next to another that is."""
    probes = {hash(article[at : at + _PROBE]) for at in range(len(article))}
    keys = [_letters(block.text) for block in found]

    def occurs(key: str) -> bool:
        if len(key) < _PROBE:
            return key in article
        starts = range(0, len(key) - _PROBE + 1, _PROBE // 2)
        hits = sum(hash(key[at : at + _PROBE]) in probes for at in starts)
        return hits >= len(starts) * (0.6 if len(key) >= _SURE else 1)

    present = [
        occurs(key) or (bool(block.rows) and _most_cells_occur(block, article))
        for key, block in zip(keys, found, strict=True)
    ]
    kept = [is_in and len(key) >= _SURE for is_in, key in zip(present, keys, strict=True)]
    inside = [at for at, keep in enumerate(kept) if keep]
    for at in range(inside[0], inside[-1]) if inside else ():
        kept[at] |= present[at] and len(keys[at]) >= _PROBE
    for step, order in ((-1, range(1, len(found))), (1, range(len(found) - 2, -1, -1))):
        for at in order:
            kept[at] |= kept[at + step] and present[at] and not found[at].is_chrome
    return kept


def _most_cells_occur(table: Block, article: str) -> bool:
    cells = [key for row in table.rows[:20] for cell in row if (key := _letters(cell))]
    return sum(len(cell) for cell in cells if cell in article) > 0.8 * sum(map(len, cells))


def _is_link(block: Block) -> bool:
    if not block.linked or block.kind in ("heading", "code"):
        return False
    return block.linked > 0.8 * len(squeeze(block.text))


def _letters(text: str) -> str:
    return _NOT_LETTERS.sub("", text)
