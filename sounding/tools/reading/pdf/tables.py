"""Tables in a PDF, which are only lines with gaps in them. They keep their grid, unlabelled."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise

from sounding.domain.text import count_words
from sounding.tools.reading.pdf.glyphs import BREAK
from sounding.tools.reading.pdf.lines import BULLET, Cell, Line, group_by_height, is_running_text

_HEADER_LINES = 6
_WRAPPED_LINES = 4
_LONGEST_CELL = 7
_NUMBER = re.compile(r"\W{0,2}(?!(?:19|20)\d\d\Z)\d[\d.,/%)^ ]*")
CAPTION = re.compile(r"(?:Fig\w*\.?|Abb\w*\.?|Table|Tabelle|Tableau|Tabla|[图表]) ?\d")


def join_rows(lines: Sequence[Line]) -> list[Line]:
    """Rebuild the rows of tables whose cells are drawn by column, or in no order at all."""
    order = {id(line): at for at, line in enumerate(lines)}
    taken: dict[int, list[Line]] = {}
    for run in _find_scattered(lines):
        places = [order[id(piece)] for pieces in run for piece in pieces]
        taken |= {at: [] for at in places}
        taken[min(places)] = [_join(pieces) for pieces in run]
    return [each for at, line in enumerate(lines) for each in taken.get(at, [line])]


def _find_scattered(lines: Sequence[Line]) -> Iterator[list[list[Line]]]:
    """Runs of printed rows, many of which are drawn in pieces that are too short to be prose."""
    printed = [
        [line for line in row if line.cells] for row in group_by_height(list(_drop_prose(lines)))
    ]
    for is_row, same in groupby(printed, bool):
        for run in _split_at_gaps(list(same)) if is_row else ():
            split = [at for at, row in enumerate(run) if sum(len(p.cells) for p in row) > 1]
            run = run[split[0] : split[-1] + 1] if split else []
            if len(split) >= 3 and _is_scattered_table(run):
                yield run


def _is_scattered_table(run: list[list[Line]]) -> bool:
    """Tables side by side are drawn in whole rows, and a figure's labels fill no grid."""
    widths = [sum(len(piece.cells) for piece in row) for row in run]
    loose = sum(len(piece.cells) < 3 for row in run if len(row) > 1 for piece in row)
    is_dense = sum(widths) >= 0.6 * len(run) * max(widths)
    return is_dense and loose >= 0.75 * len(run)


def _drop_prose(lines: Sequence[Line]) -> Iterator[Line]:
    """Empty the lines of running text and of bulleted lists, which may stand beside a table."""
    flows: list[list[Line]] = []
    for line in lines:
        last = flows[-1][-1] if flows else line
        is_below = 0 < last.bottom - line.bottom < 2.5 * line.size
        if (
            is_below
            and len(line.cells) == len(last.cells) == 1
            and abs(line.left - last.left) < 3 * line.size
        ):
            flows[-1].append(line)
        else:
            flows.append([line])
    for flow in flows:
        is_long = [len(line.cells) == 1 and count_words(line.text) > _LONGEST_CELL for line in flow]
        is_prose = is_running_text(flow, 3) or sum(is_long) >= len(flow) / 2
        yield from (
            replace(line, cells=[]) if is_prose or BULLET.match(line.text) else line
            for line in flow
        )


def _split_at_gaps(rows: list[list[Line]]) -> Iterator[list[list[Line]]]:
    start = 0
    for at, (upper, lower) in enumerate(pairwise(rows), 1):
        if upper[0].bottom - lower[0].bottom > 3 * upper[0].size:
            yield rows[start:at]
            start = at
    yield rows[start:]


def _join(pieces: Sequence[Line]) -> Line:
    cells = sorted((cell for piece in pieces for cell in piece.cells), key=lambda cell: cell.left)
    return replace(pieces[0], cells=cells) if len(pieces) > 1 else pieces[0]


def membership(lines: Sequence[Line]) -> list[bool]:
    """Which lines are in a table: those with cells, and the scraps of wrapped cells among them."""
    inside = [False] * len(lines)
    split = [at for at, line in enumerate(lines) if len(line.cells) > 1]
    for first, last in pairwise(split):
        between = lines[first + 1 : last]
        if len(between) <= _WRAPPED_LINES and all(_is_scrap(x, lines[first]) for x in between):
            inside[first : last + 1] = [True] * (last + 1 - first)
    for at in split:
        if inside[at] and not (at and inside[at - 1]):
            start = at
            while start and at - start < 20 and _is_scrap(lines[start - 1], lines[at]):
                start -= 1
            if at - start > 1 and not any(inside[max(0, start - 1) : at]):
                inside[start:at] = [True] * (at - start)
    return inside


def split_tables(lines: Sequence[Line]) -> Iterator[list[Line]]:
    """Lines that follow each other are one table, unless they move to another part of the page."""
    table: list[Line] = []
    right = 0.0
    for line in lines:
        if table and len(table) > 2 and len(line.cells) > 1:
            is_beside = line.left > right and line.bottom > table[-1].bottom
            if is_beside or table[-1].bottom - line.bottom > 5 * line.size:
                yield table
                table = []
        right = max(right, line.right) if table else line.right
        table.append(line)
    yield table


def read_grid(lines: Sequence[Line]) -> list[list[str]]:
    """Each cell in the column that it stands in. The wrapped lines of a header make one row."""
    printed = [_join(pieces).cells for pieces in group_by_height(lines)]
    columns = _find_columns(printed)
    grid = []
    for cells in printed:
        row = [""] * len(columns)
        for cell, at in zip(cells, _place(cells, columns), strict=True):
            row[at] = f"{row[at]} {cell.text.replace(BREAK, '-')}".lstrip()
        grid.append(row)
    depth = next((at for at, row in enumerate(grid) if any(map(_NUMBER.fullmatch, row))), 1)
    if 1 < depth <= _HEADER_LINES and sum(all(row[1:]) for row in grid[:depth]) < 2:
        grid[:depth] = [
            [" ".join(filter(None, names)) for names in zip(*grid[:depth], strict=True)]
        ]
    return grid


def _find_columns(rows: Sequence[Sequence[Cell]]) -> list[Cell]:
    """The fullest rows set the columns, so that a cell that spans two does not join them."""
    columns: list[Cell] = []
    for cells in sorted(rows, key=len, reverse=True):
        if columns and _is_full(cells, columns):
            touched = [[column] for column in columns]
        else:
            touched = [[c for c in columns if _overlap(cell, c) > 0] for cell in cells]
        for cell, under in zip(cells, touched, strict=True):
            if not under:
                columns.append(replace(cell))
            elif len(under) == 1 and not any(
                _overlap(cell, c) > 0 for c in columns if c is not under[0]
            ):
                under[0].left, under[0].right = (
                    min(under[0].left, cell.left),
                    max(under[0].right, cell.right),
                )
        columns.sort(key=lambda column: column.left)
    return columns


def _is_full(cells: Sequence[Cell], columns: Sequence[Cell]) -> bool:
    """Whether there is a cell for each column, and none stands in another's."""
    return len(cells) == len(columns) and all(
        _overlap(cell, own) > 0 or all(_overlap(cell, other) <= 0 for other in columns)
        for cell, own in zip(cells, columns, strict=True)
    )


def _place(cells: Sequence[Cell], columns: Sequence[Cell]) -> list[int]:
    places = range(len(columns))
    if _is_full(cells, columns) and cells[0].left <= cells[-1].left:
        return list(places)
    return [max(places, key=lambda at: _overlap(cell, columns[at])) for cell in cells]


def _overlap(one: Cell, other: Cell) -> float:
    return min(one.right, other.right) - max(one.left, other.left)


def _is_scrap(line: Line, row: Line) -> bool:
    is_text = line.text.endswith((".", "。", ":")) or ": " in line.text or CAPTION.match(line.text)
    is_small = count_words(line.text) <= 6 and line.size < 1.15 * row.size
    return len(line.cells) == 1 and is_small and not is_text
