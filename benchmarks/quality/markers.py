"""Citation markers and source lists in any system's Markdown: stripping them, and reading them."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from sounding.domain.text import sentence_spans

_FENCE = re.compile(r"^[ \t>]*(`{3,}|~{3,}).*?^[ \t>]*\1[ \t]*$", re.MULTILINE | re.DOTALL)
_ENTRY = re.compile(r"\s*(?:[-*]\s+)?(?:\[\^?(\d+)\]|(\d+)\.\s)")
_URL = re.compile(r"https?://[^\s<>()\[\]]+")
_HEADING = re.compile(r"#+ |\*\*[^*]+\*\*:?\s*$")
_CITATION = re.compile(
    r"(?P<code>(?P<ticks>`+).+?(?P=ticks))"
    r"|[ \t]*\[?[\[【]\^?(?P<numbers>\d+(?:\s*[,，;–-][^\]】\n]*)?)[\]】]"
    r"(?:\]?\((?P<at>http\S+?)\))?"
    r"|\[(?P<label>[^\[\]\n]+)\]\((?P<url>http\S+?)\)"
)


@dataclass(frozen=True)
class Statement:
    """A sentence or table cell that cites pages."""

    text: str
    context: str
    urls: tuple[str, ...]


def strip_citations(report: str) -> str:
    """The report without markers, link addresses and its source list. Code is left alone."""
    lines, sources = _split_sources(report)
    kept = (line if is_code else _unmark(line, sources)[0] for line, is_code in lines)
    return "\n".join(kept).strip() + "\n"


def find_statements(report: str) -> Iterator[Statement]:
    lines, sources = _split_sources(report)
    heading = header = ""
    for line in (line for line, is_code in lines if not is_code):
        plain, is_row = _unmark(line, sources)[0].strip(), line.lstrip().startswith("|")
        heading = plain if line.startswith("#") else heading
        header = (header or plain) if is_row else ""
        context = "\n".join(filter(None, [heading, header, plain]))
        for piece in re.split(r"(?<!\\)\|", line) if is_row else [line]:
            text, cited = _unmark(piece.replace("**", ""), sources)  # bold hides a full stop
            spans = [(0, len(text))] if is_row else sentence_spans(text)
            urls: dict[tuple[int, int], list[str]] = {}
            for offset, url in cited if spans else ():
                span = max((each for each in spans if each[0] < offset), default=spans[0])
                urls.setdefault(span, []).append(url.partition("#")[0])
            for (start, end), found in urls.items():
                if said := text[start:end].strip():
                    yield Statement(said, context, tuple(dict.fromkeys(found)))


def _split_sources(report: str) -> tuple[list[tuple[str, bool]], dict[int, str]]:
    """The lines outside the source list, each with whether it is code; and the list's addresses.

    The source list is the numbered lines with an address, in the last section that has any.
    """
    fences = [match.span() for match in _FENCE.finditer(report)]
    sections: list[list[tuple[str, bool]]] = [[]]
    for line in re.finditer(r"^.*$", report, re.MULTILINE):
        is_code = any(start <= line.start() < end for start, end in fences)
        if not is_code and _HEADING.match(line[0]):
            sections.append([])
        sections[-1].append((line[0], is_code))
    sources: dict[int, str] = {}
    for section in reversed(sections):
        entries = {
            line: (int(entry[1] or entry[2]), url[0])
            for line, is_code in section
            if not is_code and (entry := _ENTRY.match(line)) and (url := _URL.search(line))
        }
        if entries:
            sources = dict(entries.values())
            section[:] = [each for each in section if each[0] not in entries]
            if not any(line.strip() and not _HEADING.match(line) for line, _ in section):
                section.clear()
            break
    return [line for section in sections for line in section], sources


def _unmark(line: str, sources: Mapping[int, str]) -> tuple[str, list[tuple[int, str]]]:
    """The line without citations, and each cited address with its offset in that text."""
    text, cited, reached = "", [], 0
    for match in _CITATION.finditer(line):
        text += line[reached : match.start()]
        reached = match.end()
        numbers = _expand(match["numbers"] or "")
        if url := match["url"] or match["at"]:
            text += match["label"] or ""
            cited.append((len(text), url))
        elif numbers and all(number in sources for number in numbers):
            cited += [(len(text), sources[number]) for number in numbers]
        else:
            text += match[0]
    return text + line[reached:], cited


def _expand(marker: str) -> list[int]:
    """The sources of "1, 3-5". Whatever follows the numbers is a locator, as in "2, p. 7"."""
    numbers: list[int] = []
    for part in re.split(r"[,，;]", marker):
        if not (span := re.fullmatch(r"\s*(\d{1,3})(?:\s*[–-]\s*(\d{1,3}))?\s*", part)):
            break
        numbers += range(int(span[1]), int(span[2] or span[1]) + 1)
    return numbers
