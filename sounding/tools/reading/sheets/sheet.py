"""A grid of cells, and where in it the table is."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from statistics import median_high

from sounding.domain.errors import UnreadableError
from sounding.domain.text import squeeze
from sounding.tools.reading.draft import clean
from sounding.tools.reading.limits import MAX_CELLS

_PREAMBLE_ROWS = 30
_NUMBER = re.compile(r"[-+]?\d[\d.,]*%?")
_BRACKETED = re.compile(r"\(\D.{0,15}\)|\[\D.{0,15}\]|[-–]")
_UNIT = re.compile(r"\D{1,7}[23]?")
_YEAR = re.compile(r"(?:19|20)\d\d")

Row = tuple[int, list[str]]
"""A row's number in the file, and its cells."""


class Stored(str):
    """A number that the file stores as one, so that its point is surely a decimal point."""

    __slots__ = ()


@dataclass(frozen=True)
class Sheet:
    name: str
    preamble: list[Row]
    """Titles and notes above the header."""
    header: Row | None
    body: list[Row]
    separator: str = ""


def sheet_of(name: str, grid: Iterable[Sequence[str]], uri: str, separator: str = "") -> Sheet:
    rows: list[Row] = []
    size = 0
    for number, row in enumerate(grid, 1):
        cells = [cell if isinstance(cell, Stored) else squeeze(clean(cell)) for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append((number, cells))
        if (size := size + len(cells)) > MAX_CELLS:
            raise UnreadableError(uri, f"it is too large (over {MAX_CELLS:,} cells)")
    if not rows:
        return Sheet(name, [], None, [])
    start = _start(rows)
    preamble, table = rows[:start], _without_empty_columns(rows[start:])
    names = table[0][1]
    if any(_NUMBER.fullmatch(cell) and not _YEAR.fullmatch(cell) for cell in names) and not (
        len(table) > 1 and _is_name_above_number(names, table[1][1])
    ):
        return Sheet(name, preamble, None, table, separator)
    body = [row for row in table[1:] if row[1] != names]
    if len(body) > 1 and _holds_units(body[0][1], body[1][1]):
        pairs = zip_longest(names, body.pop(0)[1], fillvalue="")
        names = [f"{a} ({unit})" if (unit := b.strip("()[]-–")) else a for a, b in pairs]
    return Sheet(name, preamble, (table[0][0], names), body, separator)


def _start(rows: list[Row]) -> int:
    """The first row about as full as the table's. A header's first cell may be blank."""
    filled = [sum(map(bool, cells)) for _, cells in rows[:1000]]
    usual = median_high([count for count in filled if count > 1] or [1])
    if usual > 1 and filled.count(1) > 5 * (len(filled) - filled.count(1)) and filled[0] == 1:
        return 0
    for at, count in enumerate(filled[:_PREAMBLE_ROWS]):
        cells = rows[at][1]
        is_as_wide = at + 1 < len(rows) and len(cells) >= len(rows[at + 1][1])
        if count >= usual or (count >= max(2, usual * 0.6) and (is_as_wide or count > 2)):
            return at
        if count == usual - 1 and is_as_wide and not cells[0]:
            return at
    return 0


def _holds_units(cells: list[str], below: list[str]) -> bool:
    """Whether a row has only short words above numbers, or words in brackets."""
    pairs = [(a, b) for a, b in zip_longest(cells, below, fillvalue="") if a]
    return all(
        _BRACKETED.fullmatch(a) or (_UNIT.fullmatch(a) and _NUMBER.fullmatch(b)) for a, b in pairs
    )


def _is_name_above_number(names: list[str], below: list[str]) -> bool:
    pairs = zip(names, below, strict=False)
    return any(a[:1].isalpha() and _NUMBER.fullmatch(b) for a, b in pairs)


def _without_empty_columns(rows: list[Row]) -> list[Row]:
    used = sorted({at for _, cells in rows for at, cell in enumerate(cells) if cell})
    if len(used) == used[-1] + 1:
        return rows
    kept = set(used)
    return [(n, [cell for at, cell in enumerate(cells) if at in kept]) for n, cells in rows]
