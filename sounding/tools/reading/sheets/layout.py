"""How a sheet becomes text: its tables are told apart, and each row keeps its own header."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from sounding.tools.reading.draft import Draft
from sounding.tools.reading.grids import (
    find_figure_columns,
    holds_names,
    is_figure,
    label_columns,
)
from sounding.tools.reading.limits import MAX_SHEET_CHARACTERS
from sounding.tools.reading.secrets import redact_row

Row = tuple[int, list[str]]
"""A row's number in the file, and its cells."""

_PREAMBLE_ROWS = 30


def write_sheet(draft: Draft, rows: Sequence[Row], name: str = "", last_row: int = 0) -> None:
    """`rows` includes empty ones. `last_row` is the sheet's last, if they end before it."""
    prefix = f"{name}, " if name else ""
    filled = _take_leading(rows)
    reached = filled[-1][0] if filled else 0
    last_row = max([last_row, *(number for number, cells in rows if any(cells))])
    subject = f"sheet {name}" if name else "the table"
    if last_row > reached:
        draft.add(f"In all, {subject} has {last_row:,} rows. The first {reached:,} follow.", "meta")
    for table in split_tables(filled):
        _write_table(draft, table, prefix)
    if last_row > reached:
        draft.unread(
            f"only the first {reached:,} of the {last_row:,} rows of {subject} can be searched"
            " and quoted; calculations over a CSV or Excel file use them all"
        )


def split_tables(rows: list[Row]) -> Iterator[list[Row]]:
    """The tables that stand beside and below each other in rows of equal width."""
    for side in _split_columns(rows):
        yield from map(_drop_empty_columns, _split_rows(side))


def _take_leading(rows: Sequence[Row]) -> list[Row]:
    """Rows up to the limit, all as wide as the widest. Each value will carry a name as well."""
    width = max((_measure(cells) for _, cells in rows), default=0)
    names = max((sum(map(len, cells)) for _, cells in rows[:3]), default=0)
    size, taken = 0, []
    for number, cells in rows:
        if size > MAX_SHEET_CHARACTERS:
            break
        taken.append((number, cells[:width] + [""] * (width - len(cells))))
        size += width + any(cells) * (sum(map(len, cells)) + min(names, 40 * width) + 3 * width)
    while taken and not any(taken[-1][1]):
        taken.pop()
    return taken


def _measure(cells: list[str]) -> int:
    return next((at for at in range(len(cells), 0, -1) if cells[at - 1]), 0)


def _split_columns(rows: list[Row]) -> Iterator[list[Row]]:
    """An empty column parts two tables if the right one has its own labels or its own rows."""
    used = [any(column) for column in zip(*(cells for _, cells in rows), strict=True)]
    bands = [list(band) for is_used, band in groupby(range(len(used)), used.__getitem__) if is_used]
    start = 0
    for before, band in pairwise(bands):
        left = [(number, cells[start : before[-1] + 1]) for number, cells in rows]
        right = [cells[band[0] : band[-1] + 1] for _, cells in rows]
        filled = [cells for cells in right if any(cells)]
        tops = [_find_top(part) for part in ([cells for _, cells in left], right)]
        has_labels = 0 not in find_figure_columns(filled[1:]) and find_figure_columns(filled[1:])
        if len(before) > 1 and len(band) > 1 and (has_labels or abs(tops[0] - tops[1]) > 1):
            yield left
            start = band[0]
    yield [(number, cells[start:]) for number, cells in rows]


def _find_top(grid: Sequence[Sequence[str]]) -> int:
    return next((at for at, cells in enumerate(grid) if sum(map(bool, cells)) > 1), 0)


def _split_rows(rows: list[Row]) -> Iterator[list[Row]]:
    """Empty rows alone part nothing, since people space their tables. A new header does."""
    spaced = (list(run) for is_used, run in groupby(rows, lambda row: any(row[1])) if is_used)
    runs = [part for run in spaced for part in _split_at_names(run)]
    table: list[Row] = []
    for run in runs:
        if table and _starts_table([cells for _, cells in run], table):
            yield table
            table = []
        table += run
    yield table


def _split_at_names(run: list[Row]) -> Iterator[list[Row]]:
    """Between rows of figures, a row with a different word in each of their columns is a header."""
    figures = find_figure_columns([cells for _, cells in run[1:]], 0.6)
    start = 0
    for at in range(2, len(run) - 1) if len(figures) > 1 else ():
        words = {run[at][1][column] for column in figures}
        if (
            len(words) == len(figures)
            and all(word[:1].isalpha() for word in words)
            and holds_names(run[at][1])
        ):
            around = (run[at + step][1][column] for step in (-1, 1) for column in figures)
            if all(map(is_figure, around)):
                yield run[start:at]
                start = at
    yield run[start:]


def _starts_table(run: list[list[str]], table: list[Row]) -> bool:
    top = _find_top(run)
    above = [cells for _, cells in table[:_PREAMBLE_ROWS] if sum(map(bool, cells)) > 1]
    if len(run) - top < 2 or len(above) < 2:
        return False
    first = run[top]
    if first == above[0]:
        return True
    columns = {at for cells in above for at, cell in enumerate(cells) if cell}
    own = {at for cells in run[top:] for at, cell in enumerate(cells) if cell}
    figures = find_figure_columns(above[1:]) & own
    if not holds_names(first):
        return not own <= columns
    if figures and all(first[at] and not is_figure(first[at]) for at in figures):
        return True
    has_new_figures = bool(find_figure_columns(run[top + 1 :]) - figures)
    return own != columns or has_new_figures or (top > 0 and not figures) or _holds_years(first)


def _holds_years(names: list[str]) -> bool:
    return sum(map(is_figure, names)) > 1


def _drop_empty_columns(rows: list[Row]) -> list[Row]:
    used = [at for at, cells in enumerate(zip(*(c for _, c in rows), strict=True)) if any(cells)]
    return [(number, [cells[at] for at in used]) for number, cells in rows]


def _write_table(draft: Draft, rows: list[Row], prefix: str) -> None:
    start = _find_start([cells for _, cells in rows])
    for number, cells in rows[:start]:
        draft.add(" | ".join(redact_row([*filter(None, cells)])), "prose", f"{prefix}row {number}")
    rows = _drop_empty_columns(rows[start:])
    names, depth = label_columns([cells for _, cells in rows])
    if depth:
        header = rows[0][1]
        rows = [(rows[0][0], names), *(row for row in rows[depth:] if row[1] != header)]
    draft.table(((cells, f"{prefix}row {number}") for number, cells in rows), depth > 0)


def _find_start(grid: list[list[str]]) -> int:
    """The first row below the titles: one about as full as the table's, or its groups' names."""
    counts = [sum(map(bool, cells)) for cells in grid[:1000]]
    wide = sorted(count for count in counts if count > 1)
    if not wide or counts.count(1) > 5 * len(wide):
        return 0
    usual = wide[len(wide) // 2]
    for at, count in enumerate(counts[:_PREAMBLE_ROWS]):
        has_corner = count == usual - 1 and not grid[at][0]
        if count >= usual or has_corner or count >= max(3, 0.6 * usual):
            return at
        if (
            count > 1
            and not grid[at][0].endswith(":")
            and label_columns(grid[at : at + 200])[1] > 1
        ):
            return at
    return 0
