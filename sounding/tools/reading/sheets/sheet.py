"""A grid of cells, and where in it the table is."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise, zip_longest
from statistics import median_high

from sounding.domain.text import squeeze
from sounding.tools.reading.draft import clean
from sounding.tools.reading.sheets.layout import Row, split_tables

UNSAVED = "formula with no saved value"

_PREAMBLE_ROWS = 30
_TOP_ROWS, _TOP_CELLS = 2000, 250_000
_MOST_PADDED = 500_000
_NUMBER = re.compile(r"[-+]?\d[\d.,]*%?")
_BRACKETED = re.compile(r"\(\D.{0,15}\)|\[\D.{0,15}\]|[-–]")
_UNIT = re.compile(r"\D{1,7}[23]?")
_YEAR = re.compile(r"(?:19|20)\d\d")
_PERIOD = re.compile(
    r"(?:[^\W\d]{1,9}\d?[ -]?)?(?:19|20)\d\d(?:[-/]\d\d| ?[^\W\d]{1,9}\d?)?|FY ?\d\d|[QH][1-4]"
)
_YEAR_LABEL = re.compile(r"(?:fiscal )?years?|fy|period|jahr|année|año|年[份度]?", re.IGNORECASE)


class Stored(str):
    """A number that the file stores as one, so that its point is surely a decimal point."""

    __slots__ = ()


class Struck(Stored):
    """A cell that is struck out. It is no data, though the sheet's own total may count it."""

    __slots__ = ()


@dataclass(frozen=True)
class Sheet:
    name: str
    preamble: list[Row]
    """Titles and notes above the header."""
    header: Row | None
    body: Iterator[Row]
    separator: str = ""
    hidden_rows: frozenset[int] = frozenset()
    """The numbers of those that were hidden by hand, as opposed to filtered or folded away."""
    has_hidden_columns: bool = False


def find_sheets(name: str, grid: Iterable[Sequence[str]], separator: str = "") -> Iterator[Sheet]:
    """Each table of a grid. A long grid is taken as one table, and its rows are streamed."""
    filled = _filled_rows(grid)
    top, width = [], 0
    for row in filled:
        top.append(row)
        width = max(width, len(row[1]))
        if is_long := len(top) >= _TOP_ROWS and width * len(top) > _TOP_CELLS:
            break
    if not top:
        return
    parts = [top] if is_long else _split(top)
    for count, rows in enumerate(parts, 1):
        yield _locate(name if count == 1 else f"{name} ({count})", rows, filled, separator)


def _split(rows: list[Row]) -> list[list[Row]]:
    """A part that only repeats the header, as on a new page, continues the table above it."""
    width = max(len(cells) for _, cells in rows)
    if width * len(rows) > _MOST_PADDED:
        return [rows]
    padded: list[Row] = []
    for number, cells in rows:
        if padded and padded[-1][0] < number - 1:
            padded.append((number - 1, [""] * width))
        padded.append((number, cells + [""] * (width - len(cells))))
    parts: list[list[Row]] = []
    for table in split_tables(padded):
        part = [(number, _trim(cells)) for number, cells in table if any(cells)]
        is_below = bool(parts and part) and part[0][0] > parts[-1][-1][0]
        if is_below and part[0][1] == parts[-1][_start(parts[-1])][1]:
            parts[-1] += part
        elif part:
            parts.append(part)
    return parts


def _locate(name: str, rows: list[Row], filled: Iterator[Row], separator: str) -> Sheet:
    """Tells titles and headers from the body. `filled` holds the rows below `rows`."""
    start = _start(rows)
    preamble, table = rows[:start], rows[start:]
    used = sorted({at for _, cells in table for at, cell in enumerate(cells) if cell})
    table, rest = list(_only_columns(used, iter(table))), _only_columns(used, filled)
    first = names = table[0][1]
    if any(_NUMBER.fullmatch(cell) and not _YEAR.fullmatch(cell) for cell in names) and not (
        len(table) > 1 and _is_name_above_number(names, table[1][1])
    ):
        return Sheet(name, preamble, None, chain(table, rest), separator)
    headers = [names]
    body = [row for row in table[1:] if row[1] != names]
    if len(body) > 1 and _holds_periods(names, body[0][1], [cells for _, cells in body[1:]]):
        headers.append(body.pop(0)[1])
        spanned: Iterator[str] = accumulate(
            names + [""] * len(headers[-1]), lambda left, cell: cell or left
        )
        lower = headers[-1] + [""] * (len(first) - len(headers[-1]))
        names = [f"{a} {b}".strip() if a != b else a for b, a in zip(lower, spanned, strict=False)]
    if len(body) > 1 and _holds_units(body[0][1], body[1][1]):
        headers.append(body.pop(0)[1])
        pairs = zip_longest(names, headers[-1], fillvalue="")
        names = [f"{a} ({unit})" if (unit := b.strip("()[]-–")) else a for a, b in pairs]
    records = (row for row in chain(body, rest) if row[1] not in headers)
    return Sheet(name, preamble, (table[0][0], names), records, separator)


def _start(rows: list[Row]) -> int:
    """The first row about as full as the table's. A header's first cell may be blank."""
    filled = [sum(map(bool, cells)) for _, cells in rows]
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


def _holds_periods(names: list[str], cells: list[str], below: list[list[str]]) -> bool:
    """Whether a row is a second header, of years or other periods, and not a row of data.

    Amounts can look like years, so the header above or the row's own label must bear it out.
    """
    periods = [at for at, cell in enumerate(cells) if _PERIOD.fullmatch(cell)]
    if not periods or periods != list(range(periods[0], len(cells))):
        return False
    under = [row[at] for row in below[:20] for at in periods if at < len(row) and row[at]]
    if not any(map(str.isdigit, cells[periods[0] :])):
        return not any(map(_PERIOD.fullmatch, under))
    above = [names[at] if at < len(names) else "" for at in periods]
    is_spanned = not all(above) or len(set(above)) < len(above)
    labels = cells[: periods[0]]
    is_unlabelled = bool(labels) and all(
        not cell or cell in names or _YEAR_LABEL.fullmatch(cell) for cell in labels
    )
    years = [int(cell) for cell in cells[periods[0] :] if cell.isdigit()]
    is_series = len(years) > 2 and {b - a for a, b in pairwise(years)} in ({1}, {-1})
    is_usual = all(map(_PERIOD.fullmatch, under))
    return is_spanned or ((is_unlabelled or is_series) and not is_usual)


def _filled_rows(grid: Iterable[Sequence[str]]) -> Iterator[Row]:
    for number, row in enumerate(grid, 1):
        joined = "".join(row)
        if not (joined.isascii() and joined.isprintable() and "  " not in joined):
            row = [cell if isinstance(cell, Stored) else squeeze(clean(cell)) for cell in row]
        elif " " in joined:
            row = [cell if isinstance(cell, Stored) else cell.strip() for cell in row]
        if cells := _trim(list(row)):
            yield number, cells


def _trim(cells: list[str]) -> list[str]:
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _only_columns(used: list[int], rows: Iterator[Row]) -> Iterator[Row]:
    """Drops empty columns. A value that turns up in one further down goes to the row's end."""
    if len(used) == used[-1] + 1:
        return rows
    kept = set(used)

    def narrow(cells: list[str]) -> list[str]:
        stray = [cell for at, cell in enumerate(cells) if cell and at not in kept]
        own = [cells[at] for at in used if at < len(cells)]
        return own + [""] * (len(used) - len(own)) + stray if stray else own

    return ((number, narrow(cells)) for number, cells in rows)
