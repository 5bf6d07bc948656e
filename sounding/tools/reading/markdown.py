"""Markdown, with front matter, tables and footnotes."""

import html
import re
from collections.abc import Iterator, Sequence

import yaml
from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin

from sounding.domain.documents import Document
from sounding.tools.reading.draft import TICK_BOXES, Draft, resolve_link

_HIDDEN = re.compile(
    r"<!--.*?(?:-->|\Z)|<(script|style|del|s|strike)(?=[\s>]).*?(?:</\1>|\Z)", re.DOTALL | re.I
)
_TAG = re.compile(
    r"</?(?:(a|abbr|b|code|del|em|font|i|img|ins|kbd|mark|s|small|span|strong|sub|sup|tt|u)"
    r"|blockquote|br|center|details|div|d[dlt]|figcaption|figure|h[1-6r]|iframe|li|[ou]l|p|picture"
    r"|pre|section|source|summary|table|tbody|t[dhr]|thead|video)(?:[\s/][^<>]*)?>",
    re.IGNORECASE,
)
_MARKER = re.compile(r"\A(?:\[![A-Za-z]+\]\s*|!!! \w+\s*)|\{#[\w-]+\}\Z|(?:\A| ):::+\w*")
_TASK = re.compile(r"\A\[([ xX])\] ")
_STRIKING_TAG = re.compile(r"<(/?)(?:del|s|strike)(?:\s[^<>]*)?>", re.IGNORECASE)
_FOOTNOTE_MARK = re.compile(r"\[\^\w[\w-]{0,60}\]")
_WIKI_LINK = re.compile(r"!?\[\[(?:[^\[\]|]+\|)?([^\W\d][^\[\]|]*)\]\]")


def read(text: str, uri: str, title: str = "") -> Document:
    draft = Draft(uri, title)
    write(draft, text)
    return draft.finish()


def write(draft: Draft, text: str, place: str = "") -> None:
    """Append the blocks. Their locator is `place`, or else their line."""
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"]).use(front_matter_plugin)
    parser.use(footnote_plugin, inline=False, move_to_end=False)
    parser.disable("footnote_ref")  # its search for the closing bracket takes quadratic time
    tokens = iter(parser.parse(text))
    numbers: list[int] = []
    number = ""
    for token in tokens:
        locator = place or _locator(token)
        match token.type:
            case "front_matter":
                _front_matter(draft, token.content)
            case "heading_open":
                draft.heading(int(token.tag[1]), _inline(next(tokens).children or ()), locator)
            case "ordered_list_open" | "bullet_list_open":
                numbers.append(int(token.attrGet("start") or 1))
            case "ordered_list_close" | "bullet_list_close":
                numbers.pop()
            case "list_item_open":
                number = f"{numbers[-1]}{token.markup} " if token.info else ""
                numbers[-1] += 1
            case "inline":
                start, children = draft.size, token.children or ()
                draft.add(number + _inline(children), "item" if numbers else "prose", locator)
                draft.link_labels(start, _find_links(children, draft.uri))
                number = ""
            case "fence" | "code_block":
                draft.add(token.content, "code", locator)
            case "html_block" if "<table" in token.content.lower():
                from sounding.tools.reading.html import blocks, tree

                blocks.write(draft, blocks.blocks(tree.parse(token.content)), locator=locator)
            case "html_block":
                draft.add(_without_tags(token.content), "prose", locator)
            case "table_open":
                draft.table((cells, place or line) for cells, line in _rows(tokens))


def _find_links(tokens: Sequence[Token], base: str) -> Iterator[tuple[str, str]]:
    opened = 0
    for at, token in enumerate(tokens):
        if token.type == "link_open":
            opened = at
        elif token.type == "link_close" and (
            url := resolve_link(str(tokens[opened].attrGet("href")), base)
        ):
            yield _inline(tokens[opened:at]), url


def _locator(token: Token) -> str:
    return f"line {token.map[0] + 1}" if token.map else ""


def _front_matter(draft: Draft, source: str) -> None:
    try:
        fields = yaml.compose(source, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        fields = None
    if not isinstance(fields, yaml.MappingNode):
        draft.add(source, "prose", "line 2")
        return
    for name, node in fields.value:
        values = node.value if isinstance(node, yaml.SequenceNode) else [node]
        if isinstance(name, yaml.ScalarNode):
            text = "; ".join(each.value for each in values if isinstance(each, yaml.ScalarNode))
            draft.field(name.value, text, f"line {name.start_mark.line + 2}")


def _rows(tokens: Iterator[Token]) -> Iterator[tuple[list[str], str]]:
    cells: list[str] = []
    locator = ""
    for token in tokens:
        match token.type:
            case "tr_open":
                cells, locator = [], _locator(token)
            case "inline":
                cells.append(_inline(token.children or ()))
            case "tr_close":
                yield cells, locator
            case "table_close":
                return


def _inline(tokens: Sequence[Token]) -> str:
    parts = []
    struck = 0
    is_closed = any(t.type == "html_inline" and t.content.startswith("</") for t in tokens)
    for token in tokens:
        match token.type:
            case "s_open" | "s_close":
                struck += token.nesting
            case "text" if not struck:
                parts.append(_WIKI_LINK.sub(r"\1", _FOOTNOTE_MARK.sub("", token.content)))
            case "code_inline" if not struck:
                parts.append(token.content)
            case "softbreak" | "hardbreak":
                parts.append("\n")
            case "html_inline" if is_closed and (tag := _STRIKING_TAG.fullmatch(token.content)):
                struck = max(0, struck + (-1 if tag[1] else 1))
            case "html_inline" if not struck:
                parts.append(_without_tags(token.content))
    text = _MARKER.sub("", "".join(parts))
    return _TASK.sub(lambda box: f"{TICK_BOXES[box[1] != ' ']} ", text)


def _without_tags(markup: str) -> str:
    """The text without HTML's own tags. Other words in angle brackets, like List<T>, stay."""
    return html.unescape(
        _TAG.sub(lambda tag: "" if tag[1] else " ", _HIDDEN.sub("", markup).replace("<sup>", "^"))
    )
