"""Plain text, which keeps its characters and lines. LaTeX loses what it would not print."""

import re
from collections.abc import Iterator

from sounding.domain.documents import Document, Segment
from sounding.domain.errors import UnreadableError
from sounding.domain.text import squeeze, trimmed
from sounding.tools.reading.draft import name_of

_PARAGRAPH = re.compile(r"\S.*+(?:\n[^\S\n]*+\S.*+)*+")
_LINE_THAT_ENDS_A_SENTENCE = re.compile(r"[.!?。！？][\"”’)]?[^\S\n]*+\n")
_UNPRINTED_TEX = re.compile(
    r"\\iffalse\b.*?(?:\\(?:fi|else)\b|\Z)|\\begin\{comment\}.*?(?:\\end\{comment\}|\Z)"
    r"|\\(?:sout|st)\{[^{}]*\}"
    r"|(\\begin\{verbatim\}.*?(?:\\end\{verbatim\}|\Z)|\\(?:url|href)\{[^{}]*\}|\\.)|%[^\n]*",
    re.DOTALL,
)
"""LaTeX's comments and struck text. The group is what only looks like a comment, and stays."""
_LONG_PARAGRAPH = 1000
_LONGEST_TITLE = 120


def read(text: str, uri: str, title: str = "") -> Document:
    if uri.lower().endswith(".tex"):
        text = _UNPRINTED_TEX.sub(lambda each: each[1] or "\n" * each[0].count("\n"), text)
    segments = []
    line, counted = 1, 0
    for start, end in _paragraphs(text):
        line += text.count("\n", counted, start)
        counted = start
        segments.append(Segment(start=start, end=end, locator=f"line {line}"))
    if not segments:
        raise UnreadableError(uri, "it holds no text")
    first = text[segments[0].start : segments[0].end]
    if not title and len(segments) > 1 and _looks_like_title(first):
        title = squeeze(first)
        segments[0] = segments[0].model_copy(update={"kind": "heading"})
    return Document(uri=uri, title=title or name_of(uri), text=text, segments=tuple(segments))


def _looks_like_title(paragraph: str) -> bool:
    short = len(paragraph) <= _LONGEST_TITLE and "\n" not in paragraph
    return short and paragraph[0].isalnum() and paragraph[-1] not in ".,:;!。，：！"


def _paragraphs(text: str) -> Iterator[tuple[int, int]]:
    """Runs of lines. A long run is split where a line ends a sentence, to keep locators close."""
    for paragraph in _PARAGRAPH.finditer(text):
        start, end = paragraph.span()
        if end - start > _LONG_PARAGRAPH:
            for stop in _LINE_THAT_ENDS_A_SENTENCE.finditer(text, start, end):
                yield trimmed(text, start, stop.end())
                start = stop.end()
        yield trimmed(text, start, end)
