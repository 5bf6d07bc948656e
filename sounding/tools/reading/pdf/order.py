"""Putting lines in reading order, and leaving out running headers and page numbers."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from sounding.tools.reading.pdf.lines import Cell, Line, is_running_text
from sounding.tools.reading.pdf.paragraphs import body_size
from sounding.tools.reading.pdf.tables import join_rows

_COLUMN_LINES = 4
_COLUMN_STEP = 140
_PAGE_NUMBER = re.compile(r"\W*(?:page )?(\d{1,4})(?: ?(?:/|of) ?\d{1,4})?\W*", re.IGNORECASE)
_RIGHT_TO_LEFT = re.compile("[\u0590-\u06ff]")


def without_furniture(pages: Sequence[list[Line]]) -> list[list[Line]]:
    """Drop page numbers, and lines in a margin where many pages repeat each other's words."""
    margins = [[line for line in _edges(lines) if _stands_apart(line, lines)] for lines in pages]
    seen = Counter(key for lines in margins for key in {_key(line) for line in lines})
    repeats: Counter[int] = Counter()
    for (_, height), count in seen.items():
        repeats[height] += count if count > 1 else 0
    kept = []
    size = body_size(pages)
    for lines, margin, numbers in zip(pages, margins, _find_page_numbers(pages), strict=True):
        running = [
            line
            for line in margin
            if repeats[_key(line)[1]] >= max(3, 0.3 * len(pages))
            and line.size < 1.25 * size
            and (seen[_key(line)] > 2 or _key(line)[0] != line.text)
        ]
        dropped = {id(line) for line in (*numbers, *running)}
        kept.append([line for line in lines if id(line) not in dropped] or lines)
    return kept


def _find_page_numbers(pages: Sequence[list[Line]]) -> list[list[Line]]:
    """A lone number at a page's edge is its number if it counts up with others, or is far out."""
    found = [
        [
            (line, int(number[1]) - at)
            for line in _edges(lines)
            if (number := _PAGE_NUMBER.fullmatch(line.text))
        ]
        for at, lines in enumerate(pages, 1)
    ]
    offsets = Counter(offset for page in found for offset in {offset for _, offset in page})
    return [
        [
            line
            for line, offset in page
            if offsets[offset] > 1 or (line.is_in_margin and _stands_apart(line, lines))
        ]
        for page, lines in zip(found, pages, strict=True)
    ]


def _edges(lines: Sequence[Line]) -> list[Line]:
    heights = [line.bottom for line in lines]
    extremes = (min(heights), max(heights)) if lines else ()
    return [line for line in lines if any(abs(line.bottom - edge) < 2 for edge in extremes)]


def _key(line: Line) -> tuple[str, int]:
    """A line without the page number at its start or end."""
    return re.sub(r"^\d+\b|\b\d+(?: ?(?:/|of) ?\d+)?$", "", line.text), round(line.bottom / 10)


def _stands_apart(line: Line, lines: Sequence[Line]) -> bool:
    return not any(2 < abs(other.bottom - line.bottom) < 1.8 * line.size for other in lines)


def in_reading_order(lines: Sequence[Line]) -> list[Line]:
    """Mends the two common faults: columns drawn line by line across, or the right one first."""
    flows: list[list[Line]] = []
    for line in _untangled(join_rows(lines)):
        last = flows[-1][-1] if flows else None
        if last and line.bottom < last.bottom + line.size and line.left < last.left + _COLUMN_STEP:
            flows[-1].append(line)
        else:
            flows.append([line])
    for at in range(1, len(flows)):
        while at and _comes_before(flows[at], flows[at - 1]):
            flows[at - 1 : at + 1] = flows[at], flows[at - 1]
            at -= 1
    return [line for flow in flows for line in flow]


def _comes_before(flow: list[Line], other: list[Line]) -> bool:
    if min(len(flow), len(other)) < _COLUMN_LINES or _RIGHT_TO_LEFT.search(flow[0].text):
        return False
    side_by_side = flow[0].bottom > other[-1].bottom and other[0].bottom > flow[-1].bottom
    return side_by_side and max(line.right for line in flow) <= min(line.left for line in other)


def _untangled(lines: Sequence[Line]) -> Iterator[Line]:
    at = 0
    while at < len(lines):
        end = at + 1
        if len(lines[at].cells) > 1:
            gutters = [cell.left - lines[at].size * 1.5 for cell in lines[at].cells[1:]]
            starts = [cell.left for cell in lines[at].cells[1:]]
            while end < len(lines) and not _crosses(lines[end], starts):
                end += 1
            columns: list[list[Line]] = [[] for _ in lines[at].cells]
            for line in lines[at:end]:
                for cell in line.cells:
                    place = sum(cell.left > gutter for gutter in gutters)
                    columns[place].append(replace(line, cells=[cell]))
            if all(map(is_running_text, columns)):
                yield from (line for column in columns for line in column)
                at = end
                continue
            end = next((i for i in range(at + 1, end) if len(lines[i].cells) == 1), end)
        yield from lines[at:end]
        at = end


def _crosses(line: Line, starts: Sequence[float]) -> bool:
    def spans(cell: Cell, start: float) -> bool:
        return cell.left < start - 2 * line.size and cell.right > start

    return any(spans(cell, start) for cell in line.cells for start in starts)
