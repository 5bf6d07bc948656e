"""A page's characters, gathered into lines and into the cells that wide gaps part them in."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import pypdfium2

from sounding.domain.text import count_words
from sounding.tools.reading.draft import TICK_BOXES
from sounding.tools.reading.pdf.annotations import Box, read_form
from sounding.tools.reading.pdf.glyphs import STRUCK, find_turn, read_font, read_glyphs, rotate

BULLET = re.compile(r"(?:[•◦▪●○■\ue000-\uf8ff] ?|[-–*] )(?=\S)")
_LINE_NUMBERS = (re.compile(r"\d{1,5}(?: |\Z)"), re.compile(r"\d{1,5}\Z"))
_NUMBERED_LINES = 4
_MARGIN = 0.12
_CELL_GAP = 0.9
_LABEL = re.compile(r"[-–•◦▪●○■*\ue000-\uf8ff]|\(?\w{1,3}[.)]|\[\d+\]|\d{1,2}(?:\.\d+)*")
_NUMERATOR = re.compile(r"(?<![^\W\d])\^(\d{1,3})[/⁄]?\Z")
_BOLD = re.compile(r"bold|black|-medi|cmbx|sfbx", re.IGNORECASE)
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})
_MARK_AFTER_WORD = re.compile(r"(?<=[^\W\d]{3}|..[.,;:”’])\^\d{1,3}(?:,\d{1,3})*(?!\w)")


@dataclass
class Cell:
    text: str
    left: float
    right: float


@dataclass
class Line:
    cells: list[Cell]
    bottom: float
    size: float
    is_bold: bool = False
    is_in_margin: bool = False
    sizes: list[float] = field(default_factory=list, repr=False)

    @property
    def text(self) -> str:
        return " ".join(cell.text for cell in self.cells)

    @property
    def left(self) -> float:
        return min(cell.left for cell in self.cells)

    @property
    def right(self) -> float:
        return max(cell.right for cell in self.cells)


def read_lines(page: pypdfium2.PdfPage) -> list[Line]:
    """The lines in the order they are drawn, which is mostly the order they are read in."""
    text = page.get_textpage()
    turn = find_turn(text)
    lines = [_finish(line) for line in _gather(page, text, turn)]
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


def group_by_height(lines: Sequence[Line]) -> list[list[Line]]:
    """The lines that are printed side by side, from the top of the page down."""
    rows: list[list[Line]] = []
    for line in sorted(lines, key=lambda line: -line.bottom):
        if rows and rows[-1][0].bottom - line.bottom < 0.35 * min(line.size, rows[-1][0].size):
            rows[-1].append(line)
        else:
            rows.append([line])
    return rows


def is_running_text(column: Sequence[Line], words: int = 4) -> bool:
    """Unlike a table's column, most of its lines are full and go on from the line above."""
    if len(column) < 3:
        return False
    left, right = min(line.left for line in column), max(line.right for line in column)
    full = sum(
        line.right - line.left > 0.7 * (right - left) and count_words(line.text) >= words
        for line in column
    )
    going_on = sum(line.text[0].isalpha() and not line.text[0].isupper() for line in column)
    return full >= 0.6 * len(column) and going_on >= 0.3 * len(column)


def _gather(page: pypdfium2.PdfPage, text: pypdfium2.PdfTextPage, turn: int) -> list[Line]:
    lines: list[Line] = []
    was_raised = False
    last = (0.0, 0.0)
    for index, space, character, left, bottom, right, size in read_glyphs(page, text, turn):
        line = lines[-1] if lines else None
        (last_bottom, last_size), last = last, (bottom, size)
        if line is None or abs(bottom + size / 2 - line.bottom - line.size / 2) > 0.6 * max(
            size, line.size
        ):
            if line:
                line.is_bold &= _is_bold(text, index - 1 - len(space))
            cell = Cell(character, left, right)
            lines.append(Line([cell], bottom, size, _is_bold(text, index), sizes=[size]))
            was_raised = False
            continue
        cell = line.cells[-1]
        is_small = size < 0.85 * line.size
        is_raised = is_small and bottom > line.bottom + 0.2 * line.size
        follows_mark = size > line.size * 1.15 and len(line.sizes) < 3 and cell.text.isdigit()
        gap = _CELL_GAP * line.size
        if (left - cell.right > gap or cell.left - right > gap) and STRUCK not in space:
            line.cells.append(Cell(character, left, right))
        else:
            steps_up = not was_raised or (size < 0.85 * last_size and bottom > last_bottom)
            if is_raised and steps_up and " " not in space and character in "0123456789-−":
                cell.text += "^"
            elif (
                was_raised
                and is_small
                and not is_raised
                and character.isdigit()
                and (part := _NUMERATOR.search(cell.text))
            ):
                cell.text = f"{cell.text[: part.start()]} {part[1]}/".lstrip()
            elif (
                " " in space
                or (space.strip(STRUCK) and left - cell.right > 0.15 * size)
                or follows_mark
            ):
                cell.text += " "
            cell.text += character
            cell.left, cell.right = min(left, cell.left), max(right, cell.right)
        line.sizes.append(size)
        if size > line.size * 1.15 and len(line.sizes) < 5:
            line.bottom, line.size = bottom, size
        was_raised = is_raised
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
    going_on = sum(not text[0].isupper() for text in prose)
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


def _finish(line: Line) -> Line:
    line.size = sorted(line.sizes)[len(line.sizes) // 2]
    line.sizes = []
    cells = line.cells[:1]
    for cell in line.cells[1:]:  # where the direction of writing changes, a gap closes later
        last = cells[-1]
        if max(cell.left - last.right, last.left - cell.right) < 0.5 * line.size:
            edges = min(last.left, cell.left), max(last.right, cell.right)
            cells[-1] = Cell(f"{last.text} {cell.text}", *edges)
        else:
            cells.append(cell)
    line.cells = cells
    for cell in line.cells:
        text = cell.text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        cell.text = _MARK_AFTER_WORD.sub("", text.translate(_LIGATURES))
    return line


def _is_one_text(line: Line) -> bool:
    """Whether the gap only follows a bullet, a section's number or a sentence."""
    first, second = line.cells
    if _LABEL.fullmatch(first.text):
        return len(second.text) > 20 or (line.is_bold and second.text[:1].isalpha())
    return first.text.endswith((".", ":")) and second.left - first.right < 2 * line.size


def _is_bold(text: pypdfium2.PdfTextPage, index: int) -> bool:
    return bool(_BOLD.search(read_font(text, index)))
