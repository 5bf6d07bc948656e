"""A report in Markdown, HTML or DOCX, as one HTML tree."""

import io
import re
import zipfile
import zlib
from pathlib import Path
from urllib.parse import quote
from xml.parsers.expat import ExpatError

import lxml.etree
import lxml.html
from markdown_it import MarkdownIt
from mdit_py_plugins.front_matter import front_matter_plugin

from sounding.domain.errors import UnreadableError
from sounding.tools.reading.decoding import decode
from sounding.tools.reading.draft import clean
from sounding.tools.reading.formats import format_of_name

MAX_CHARACTERS = 5_000_000
MAX_BYTES = 50_000_000

_DEFINITION = re.compile(r"^ {0,3}\[(\^[^\[\]\s]{1,40}|\d{1,3})\]:\s*", re.MULTILINE)
_ADDRESS = re.compile(r"(?i)(?:https?://|www\.|\b10\.\d{4,9}/)[^\s<>]*[^\W_]")
_UNDERSCORE = "\ufdd0"
"""Stands in for an address's underscores, which Markdown would take for emphasis."""
_NAMED_LINK = re.compile(r"^(?= {0,3}\[[^\[\]\n]{1,200}\]:)", re.MULTILINE)


def read_tree(path: Path) -> lxml.html.HtmlElement:
    kind = format_of_name(path.name)
    try:
        if path.is_dir() or (path.suffix and kind not in ("markdown", "plain", "html", "docx")):
            raise UnreadableError(str(path), "a report must be a Markdown, HTML or DOCX file")
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UnreadableError(str(path), error.strerror or str(error)) from error
    if len(data) > MAX_BYTES:
        raise UnreadableError(str(path), f"it is larger than {MAX_BYTES // 10**6} MB")
    text = clean(_docx(data, path) if kind == "docx" else decode(data, str(path)))
    if len(text) > MAX_CHARACTERS:
        raise UnreadableError(str(path), f"it is longer than {MAX_CHARACTERS:,} characters")
    html = text if kind in ("html", "docx") else _markdown(text)
    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True)
    try:
        tree = lxml.html.document_fromstring(html.encode("utf-8"), parser)
    except lxml.etree.ParserError as error:
        raise UnreadableError(str(path), "it holds no text") from error
    if parser.error_log.filter_from_fatals():
        raise UnreadableError(str(path), "its markup is nested too deeply")
    return tree


def _markdown(text: str) -> str:
    """Footnote definitions stay text, since a parser would drop the unused and the repeated."""
    parser = MarkdownIt("commonmark").enable("table").use(front_matter_plugin)
    parser.validateLink = lambda url: True  # type: ignore[method-assign]
    text = _DEFINITION.sub(r"\n\\[\1]: ", re.sub("\r\n?", "\n", text))
    text = _ADDRESS.sub(lambda url: re.sub(r"\\?_", _UNDERSCORE, url[0]), text)
    tokens = parser.parse(_NAMED_LINK.sub("\n", text))  # it cannot interrupt a paragraph
    lists: list[set[str]] = []
    for token in tokens:
        if token.type == "ordered_list_open":
            lists.append(set())
        elif token.type == "ordered_list_close":
            lists.pop()
        elif token.type == "list_item_open" and token.info:
            lists[-1].add(token.info)
            if len(lists[-1]) > 1:  # the numbers as typed, unless they are all "1."
                token.attrSet("value", token.info)
    html = str(parser.renderer.render(tokens, parser.options, {}))
    return html.replace(_UNDERSCORE, "_").replace(quote(_UNDERSCORE), "_")


def _docx(data: bytes, path: Path) -> str:
    import mammoth  # type: ignore[import-untyped, unused-ignore]

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            parts = (part for part in archive.infolist() if "/media/" not in part.filename)
            if sum(part.file_size for part in parts) > MAX_BYTES:
                raise UnreadableError(str(path), f"it unpacks to over {MAX_BYTES // 10**6} MB")
        html = mammoth.convert_to_html(
            io.BytesIO(data), convert_image=lambda image: [], include_embedded_style_map=False
        )
    except UnreadableError:
        raise
    except (
        zipfile.BadZipFile,
        zlib.error,
        ExpatError,
        OSError,
        LookupError,
        ValueError,
        RuntimeError,
    ) as error:
        raise UnreadableError(str(path), "it is damaged, encrypted or not a DOCX file") from error
    return str(html.value)
