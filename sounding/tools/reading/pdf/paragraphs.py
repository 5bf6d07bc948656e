"""Lines as paragraphs, headings and tables."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from sounding.domain.text import sentence_spans
from sounding.tools.reading.pdf import tables
from sounding.tools.reading.pdf.glyphs import BREAK
from sounding.tools.reading.pdf.lines import BULLET, Line

_NUMBERED = re.compile(r"\(?\d{1,2}[.)] |\[\d+\] ")
_ENDED = re.compile(r"[.!?:。！？：][\"”’)\]]?\Z")
_BROKEN_WORD = re.compile(rf"(?<!\w)(\w++)(?:{BREAK}\n?|-\n)(?=(\w+))")
_RUNNING_TEXT = 60
_WORD = re.compile(r"\w+(?:-\w+)?")


@dataclass
class Paragraph:
    text: str
    size: float
    is_bold: bool = False
    is_item: bool = False
    rows: list[list[str]] = field(default_factory=list)


def body_size(pages: Sequence[Sequence[Line]]) -> float:
    sizes: Counter[float] = Counter()
    for lines in pages:
        for line in lines:
            sizes[round(line.size, 1)] += len(line.text)
    return max(sizes, key=sizes.__getitem__, default=1.0)


def paragraphs(lines: Sequence[Line]) -> Iterator[Paragraph]:
    rows = tables.membership(lines)
    running = [line for line, is_row in zip(lines, rows, strict=True) if not is_row]
    steps = sorted(
        step for a, b in pairwise(running) if 0.7 < (step := (a.bottom - b.bottom) / a.size) < 3
    )
    leading = steps[len(steps) // 3] if len(steps) > 2 else 1.4
    group: list[Line] = []
    right = 0.0
    for at, line in enumerate(lines):
        if group and (
            rows[at] != rows[at - 1]
            or (not rows[at] and _starts_anew(group[-1], line, right, leading))
        ):
            yield from _paragraphs(group, rows[at - 1])
            group = []
        in_same_column = group and line.bottom < group[-1].bottom
        right = max(right, line.right) if in_same_column else line.right
        group.append(line)
    if group:
        yield from _paragraphs(group, rows[-1])


def _starts_anew(last: Line, line: Line, right: float, leading: float) -> bool:
    if abs(line.size - last.size) > 0.15 * last.size or BULLET.match(line.text):
        return True
    goes_on = line.text[0].islower() and not _ENDED.search(last.text)
    step = (last.bottom - line.bottom) / last.size
    if step < 0:
        return not goes_on
    if step > leading * (2 if goes_on else 1.25):
        return True
    if goes_on:
        return False
    first_word = (line.right - line.left) * min(len(line.text.split()[0]), 14) / len(line.text)
    is_short = max(right, line.right) - last.right > first_word + 2 * last.size
    is_indented = line.left - last.left > 0.7 * last.size
    if _ENDED.search(last.text):
        return is_short or is_indented or line.is_bold or bool(_NUMBERED.match(line.text))
    is_wrapped_title = last.is_bold and line.is_bold and is_indented
    was_cut_short = last.right - last.left < 0.6 * (max(right, line.right) - last.left)
    return (is_short and was_cut_short and not is_wrapped_title) or (
        last.is_bold and not line.is_bold and is_short
    )


def _paragraphs(lines: Sequence[Line], is_table: bool) -> list[Paragraph]:
    size = lines[0].size
    if is_table:
        return [
            Paragraph("", size, rows=tables.read_grid(each)) for each in tables.split_tables(lines)
        ]
    text = "\n".join(line.text for line in lines)
    bullet = BULLET.match(text)
    is_bold = all(line.is_bold for line in lines)
    return [Paragraph(text[bullet.end() :] if bullet else text, size, is_bold, bool(bullet))]


def join_sentences(found: Sequence[Paragraph], size: float) -> None:
    """Reunite a sentence that a page's end, a footnote or a figure cut, where it starts."""
    last = None
    for each in found:
        if not each.text or abs(each.size - size) > 0.05 * size or tables.CAPTION.match(each.text):
            continue
        if last and each.text[0].islower() and not each.is_item:
            end = sentence_spans(each.text)[0][1]
            last.text += "\n" + each.text[:end]
            each.text = each.text[end:].lstrip()
            is_open = not _ENDED.search(each.text or last.text)
            last = (each if each.text else last) if is_open else None
        else:
            is_open = len(each.text) > _RUNNING_TEXT and not _ENDED.search(each.text)
            last = each if is_open else None


def mend_hyphens(found: Sequence[Paragraph]) -> None:
    """Join words broken at a line's end. The hyphen stays if the document's other words say so."""
    whole = (_BROKEN_WORD.sub(r"_", each.text).lower() for each in found)
    words = {word for text in whole for word in _WORD.findall(text)}
    prefixes = {word.partition("-")[0] for word in words if "-" in word}

    def mended(broken: re.Match[str]) -> str:
        head, tail = broken[1], broken[2]
        if (head + tail).lower() in words and not tail[0].isdigit():
            return head
        is_compound = f"{head}-{tail}".lower() in words or (
            len(head) > 3
            and (head.lower() in prefixes or head.lower() in words)
            and len(tail) > 3
            and tail in words
        )
        keeps = is_compound or not tail[0].islower() or not head[-1].isalpha()
        return f"{head}-" if keeps else head

    for each in found:
        each.text = _BROKEN_WORD.sub(mended, each.text).replace(BREAK, "-")
