"""A page's lines as its reader sees them: with its form filled in, and without line numbers."""

import re
from collections import Counter
from itertools import pairwise

import pypdfium2

from sounding.domain.text import count_words
from sounding.tools.reading.draft import TICK_BOXES
from sounding.tools.reading.pdf.annotations import Box, read_form
from sounding.tools.reading.pdf.glyphs import find_turn, rotate
from sounding.tools.reading.pdf.lines import Cell, Line, gather_lines, group_by_height

_LINE_NUMBERS = (re.compile(r"\d{1,5}(?: |\Z)"), re.compile(r"\d{1,5}\Z"))
_NUMBERED_LINES = 4
_MARGIN = 0.12
_LABEL = re.compile(r"[-–•◦▪●○■*\ue000-\uf8ff]|\(?\w{1,3}[.)]|\[\d+\]|\d{1,2}(?:\.\d+)*")


def read_lines(page: pypdfium2.PdfPage) -> list[Line]:
    """The lines in the order they are drawn, which is mostly the order they are read in."""
    text = page.get_textpage()
    turn = find_turn(text)
    lines = gather_lines(page, text, turn)
    lines = _drop_line_numbers(_drop_line_numbers(lines, 0), -1)
    for value, box in read_form(page):
        if value:
            _fill_in(lines, value, rotate(box, turn))
    _, foot, _, head = rotate(page.get_bbox(), turn)
    margin = _MARGIN * (head - foot)
    for line in lines:
        line.is_in_margin = not foot + margin < line.bottom < head - margin
        if len(line.cells) == 2 and _is_one_text(line):
            line.cells = [Cell(line.text, line.left, line.right)]
    return lines


def _drop_line_numbers(lines: list[Line], side: int) -> list[Line]:
    """Numbers that count up evenly in the left (0) or right (-1) margin, beside running text."""
    found = [(line, n) for line in lines if (n := _LINE_NUMBERS[side].match(line.cells[side].text))]
    if len(found) < _NUMBERED_LINES:
        return lines
    edge = sorted(line.cells[side].left for line, _ in found)[side]
    found = [(line, n) for line, n in found if abs(line.cells[side].left - edge) < 1.2 * line.size]
    counts = [int(n[0]) for _, n in sorted(found, key=lambda each: -each[0].bottom)]
    steps = Counter(b - a for a, b in pairwise(counts))
    if len(counts) < _NUMBERED_LINES or max(steps[1], steps[5]) < 0.8 * steps.total():
        return lines
    rest = {id(line.cells[side]): n.string[n.end() :] for line, n in found}
    rows = ([cell for line in row for cell in line.cells] for row in group_by_height(lines))
    beside = [
        texts
        for cells in rows
        if any(id(cell) in rest for cell in cells)
        and (texts := [text for cell in cells if (text := rest.get(id(cell), cell.text))])
    ]
    prose = [texts[0] for texts in beside if len(texts) == 1 and count_words(texts[0]) >= 6]
    going_on = sum(t[0].isalnum() and not t[0].isupper() for t in prose)
    if not beside or len(prose) < 0.5 * len(beside) or going_on < 0.3 * len(prose):
        return lines
    for line, number in found:
        line.cells[side].text = number.string[number.end() :]
        line.cells = [cell for cell in line.cells if cell.text]
    return [line for line in lines if line.cells]


def _fill_in(lines: list[Line], value: str, box: Box) -> None:
    """Put a form's value after the label on its left, and a tick box before that on its right."""
    left, bottom, right, top = box
    level = [line for line in lines if bottom < line.bottom + line.size / 2 < top]
    cells = [cell for line in level for cell in line.cells]
    before = [cell for cell in cells if cell.right <= (left + right) / 2]
    after = [cell for cell in cells if -2 < cell.left - right < 2 * (top - bottom)]
    if value in TICK_BOXES and after:
        after[0].text, after[0].left = f"{value} {after[0].text}", left
    elif before:
        label = max(before, key=lambda cell: cell.right)
        label.text, label.right = (
            f"{label.text} {value}",
            max(label.right, min(right, left + 5 * len(value))),
        )
    else:
        above = [at for at, line in enumerate(lines) if line.bottom > bottom and line.left < right]
        at = min(
            above, key=lambda at: (round(lines[at].bottom), abs(lines[at].left - left)), default=-1
        )
        size = lines[at].size if lines else 10.0
        lines.insert(at + 1, Line([Cell(value, left, right)], top - size, size))


def _is_one_text(line: Line) -> bool:
    """Whether the gap only follows a bullet, a section's number or a sentence."""
    first, second = line.cells
    if _LABEL.fullmatch(first.text):
        return len(second.text) > 20 or (line.is_bold and second.text[:1].isalpha())
    return first.text.endswith((".", ":")) and second.left - first.right < 2 * line.size
