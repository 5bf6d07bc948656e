"""report.md. It holds nothing that differs between a run and its replay."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from sounding.domain.report import Report
from sounding.domain.text import IDEOGRAPHS
from sounding.publish.layout import Layout
from sounding.publish.page import Body, Entry, Marker, Page, Run, Span
from sounding.publish.typography import space_between

_MAX_LIMITS = 12
_ADDRESS = re.compile(
    rf"((?:(?:https?|ftp)://|www\.|mailto:|(?<![\w.+-])[\w.+-]+@(?=[\w-]+\.\w))"
    rf"[^\s`|<>\[\]\"“”„«»{IDEOGRAPHS}\u3000-\u303f\uff01-\uff60]+(?<![.,;:!?)]))",
    re.IGNORECASE | re.ASCII,
)
_WORD = re.compile(rf"[^\W{IDEOGRAPHS}]+(?:\.[^\W{IDEOGRAPHS}]+)*")
_INLINE = re.compile(r"[\\`*~]|&(?=#?\w+;)|\$(?![\d ])|(?<![^\W_])_|_(?![^\W_])|(?<=\])\(|^\(")
_TAG = re.compile(r"<(?!=? )")  # not every renderer honours a backslash before it
_LIKE_A_MARKER = re.compile(r"\[\s*[\d^!]|\]\(")
_BLOCK_START = re.compile(r"^(?:\d{1,9}(?=[.)](?: |$))|(?=[#>+=\[-]))")


def to_markdown(report: Report) -> str:
    return "\n\n".join(_write_page(Layout(report))) + "\n"


def escape(text: str, *, names: bool = True) -> str:
    """One line as Markdown that reads the same.

    An address is set as code, so that it is no link. So is a name such as __init__, which would
    otherwise need backslashes.
    """
    pieces: list[str] = []
    reached = 0
    for start, end in _find_code(text) if names else map(re.Match.span, _ADDRESS.finditer(text)):
        if pieces and start == reached:  # two spans that touch would not close
            pieces[-1] += text[start:end]
        else:
            pieces += [text[reached:start], text[start:end]]
        reached = end
    pieces.append(text[reached:])
    brackets = _LIKE_A_MARKER.search(text)
    for at in range(0, len(pieces), 2):
        pieces[at] = _INLINE.sub(r"\\\g<0>", pieces[at])
        pieces[at] = _TAG.sub("&lt;", pieces[at])
        if brackets:
            pieces[at] = pieces[at].replace("[", r"\[").replace("]", r"\]")
    return "`".join(pieces)


def _find_code(text: str) -> Iterator[tuple[int, int]]:
    reached = 0
    for address in _ADDRESS.finditer(text):
        yield from _find_names(text, reached, address.start())
        yield address.span()
        reached = address.end()
    yield from _find_names(text, reached, len(text))


def _find_names(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    for word in _WORD.finditer(text, start, end):
        if word[0].strip("_.") and re.search(r"\b_|_\b", word[0]):
            yield word.span()


def _write_page(layout: Layout) -> Iterator[str]:
    page = layout.page()
    yield _write_heading(0, page.title)
    for notice in page.notices:
        yield f"> {_escape_start(escape(notice))}"
    if page.earlier or page.differences:
        yield "\n".join(f"> {line}".rstrip() for line in _write_changes(layout, page))
    for part in page.parts:
        yield _write_heading(part.level, part.title)
        for body in part.bodies:
            yield from _write_body(body, part.level)
    if page.limits:
        yield _write_heading(1, page.limits_title)
        yield "\n".join(f"- {_escape_start(escape(item))}" for item in page.limits[:_MAX_LIMITS])
    if rest := page.limits[_MAX_LIMITS:]:
        yield _escape_start(escape(layout.translate("more", count=len(rest))))
    if page.entries:
        yield _write_heading(1, page.sources_title)
        yield from map(_write_entry, page.entries)


def _write_changes(layout: Layout, page: Page) -> Iterator[str]:
    """The sections that changed, with the sentences too if they are few."""
    yield f"**{escape(layout.translate('changes'))}**"
    if page.earlier:
        yield from ("", _escape_start(escape(page.earlier)))
    yield ""
    for difference in page.differences:
        yield f"- {_escape_start(escape(difference.summary))}"
        for edit in difference.edits if page.has_few_edits else ():
            for key, text in (("before", edit.before), ("now", edit.after)):
                if text:
                    yield f"  - {_escape_start(escape(f'{layout.translate(key)} {text}'))}"


def _escape_start(line: str) -> str:
    """Keep the start of a line from being read as a heading, list, quotation or definition."""
    return _BLOCK_START.sub(r"\g<0>\\", line)


def _write_heading(level: int, title: str) -> str:
    return _write_escaped_heading(level, escape(title))


def _write_escaped_heading(level: int, title: str) -> str:
    return f"{'#' * (level + 1)} " + re.sub(r"(?<!\S)(?=#+$)", r"\\", title)


def _write_body(body: Body, level: int) -> Iterator[str]:
    if caption := body.caption:
        title = Run(caption.label + caption.text, bold=True)
        yield _write_spans([Span((title,), caption.markers)])
    lines = (_escape_start(_write_spans(row)) for row in body.rows)
    if body.kind == "paragraph":
        yield from lines
    elif body.kind == "subheading":
        yield from (_write_escaped_heading(level + 1, _write_spans(row)) for row in body.rows)
    elif body.kind == "list":
        yield "\n".join(f"- {line}" for line in lines)
    elif body.kind == "steps":
        yield "\n".join(f"{number}. {line}" for number, line in enumerate(lines, body.start))
    elif body.kind == "code":
        code = "\n".join(row[0].text for row in body.rows)
        fence = _make_fence(code, 3)
        yield f"{fence}{body.language}\n{code}\n{fence}"
    else:
        header, *rows = ([_write_spans([cell]) for cell in r] for r in (body.header, *body.rows))
        rule = ["---:" if numeric else "---" for numeric in body.numeric]
        yield "\n".join(map(_write_table_row, [header, rule, *rows]))
    if body.note:
        yield _write_spans([body.note])


def _write_table_row(cells: Iterable[str]) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def _make_fence(code: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(ticks) + 1 for ticks in re.findall("`+", code))])


def _write_spans(spans: Iterable[Span]) -> str:
    pieces: list[tuple[str, str]] = []
    for span in spans:
        label = span.label.rstrip()
        pieces += [(span.lead, ""), (escape(label), "*"), (span.label[len(label) :], "")]
        for run in span.runs:
            pieces.append((_write_run(run), "**" if run.bold else "*" if run.italic else ""))
        if span.markers:
            markers = "".join(map(_write_marker, span.markers))
            pieces.append((space_between(span.text, "") + markers, ""))
    line = ""
    for stars, group in groupby((piece for piece in pieces if piece[0]), lambda piece: piece[1]):
        inner = ""
        for text, _ in group:
            inner = _append(inner, text)
        line = _append(line, f"{stars}{inner}{stars}")
    return line


def _append(line: str, piece: str) -> str:
    """Join two pieces, with a space where CommonMark would not see a delimiter without one."""
    closing = re.search(r"[\W_](?<!\\)\*+$", line[-3:].replace("**", "*")) and piece[0].isalnum()
    opening = re.match(r"\*+(?!\*)[\W_]", piece) and line[-1:].isalnum()
    touching = piece[0] in "`*" and line.endswith(piece[0])
    return f"{line} {piece}" if closing or opening or touching else line + piece


def _write_run(run: Run) -> str:
    if run.link:
        return f"<{run.link}>"
    if not run.code:
        return escape(run.text)
    fence, pad = _make_fence(run.text, 1), " " if "`" in run.text else ""
    return f"{fence}{pad}{run.text}{pad}{fence}"


def _write_marker(marker: Marker) -> str:
    """A marker that held code would not be read as one."""
    place = escape(marker.place.replace("[", "(").replace("]", ")"), names=False)
    return f"[{marker.number}, {place}]" if place else f"[{marker.number}]"


def _write_entry(entry: Entry) -> str:
    pieces = [escape(entry.title), *map(_write_spans, entry.details)]
    return f"[{entry.number}] " + " · ".join(filter(None, pieces))
