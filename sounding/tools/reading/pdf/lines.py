"""A page's characters, gathered into lines and into the cells that wide gaps part them in."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import pypdfium2

from sounding.domain.text import count_words
from sounding.tools.reading.pdf.glyphs import STRUCK, read_font, read_glyphs

BULLET = re.compile(r"(?:[•◦▪●○■\ue000-\uf8ff] ?|[-–*] )(?=\S)")
_CELL_GAP = 0.9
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


def gather_lines(page: pypdfium2.PdfPage, text: pypdfium2.PdfTextPage, turn: int) -> list[Line]:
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
    return [_finish(line) for line in lines]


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


def _is_bold(text: pypdfium2.PdfTextPage, index: int) -> bool:
    return bool(_BOLD.search(read_font(text, index)))
