"""Finding the header of a grid of cells. In doubt there is none: a wrong label misleads."""

import re
from collections.abc import Sequence
from itertools import pairwise, zip_longest

_FIGURE = re.compile(r"(?:[A-Z]{3} ?)?\W{0,3}\d[\d\W]*(?:[eE][-+]?\d+|[kmKM]|bn| ?[A-Z]{3})?")
_YEAR = re.compile(r"(?:19|20)\d\d")
_PERIOD = re.compile(r"(?:19|20)\d\d(?:[-/–]\d\d){0,2}")
_MISSING = re.compile(r"\W*|n/?a|n\.a\.|nan|null|none|#[A-Z/0]+[!?]?", re.IGNORECASE)
_UNIT = re.compile(r"\(\D.{0,15}\)|\[\D.{0,15}\]|[-–]")
_SAMPLE = 200
_DEEPEST = 3
_LONGEST_NAME = 80
_MOST_FIELDS = 20
"""Two columns of no more rows may be a form: "Company, Acme" looks just like "Town, Sales"."""


def is_figure(cell: str) -> bool:
    """Whether a cell is a number, an amount, a date or a time."""
    return bool(_FIGURE.fullmatch(cell))


def holds_names(row: Sequence[str]) -> bool:
    """Whether a row could be a header: it has no figure but years."""
    return not any(is_figure(cell) and not _YEAR.fullmatch(cell) for cell in row)


def find_figure_columns(rows: Sequence[Sequence[str]], share: float = 0.7) -> set[int]:
    found = set()
    for at, column in enumerate(zip_longest(*rows[:_SAMPLE], fillvalue="")):
        cells = [cell for cell in column if not _MISSING.fullmatch(cell)]
        if cells and sum(map(is_figure, cells)) >= share * len(cells):
            found.add(at)
    return found


def label_columns(rows: Sequence[Sequence[str]]) -> tuple[list[str], int]:
    """The columns' names, and how many rows they were made from: none if there is no header."""
    if len(rows) < 2 or not _is_header(rows[0], rows[1:]):
        return [], 0
    depth = 1
    while depth < min(_DEEPEST, len(rows) - 1) and _continues_header(rows, depth):
        depth += 1
    levels = [list(row) for row in rows[:depth]]
    for upper, lower in pairwise(levels):
        upper += [""] * (len(lower) - len(upper))
        for at in range(1, len(lower)):  # a group's name stands above its first column only
            if not upper[at] and lower[at] and lower[at - 1]:
                upper[at] = upper[at - 1]
    columns = zip_longest(*levels, fillvalue="")
    return [" ".join(dict.fromkeys(n for n in names if n.strip("-–"))) for names in columns], depth


def _is_header(first: Sequence[str], body: Sequence[Sequence[str]]) -> bool:
    names = [cell for cell in first if cell]
    width = max(map(len, (first, *body[:_SAMPLE])))
    if not names or any(len(name) > _LONGEST_NAME for name in names[1:]):
        return False
    if any(name.endswith(":") for name in names) and "".join(body[0][:1]).endswith(":"):
        return False  # a form's labels, each beside its value
    if width == 1:
        return not is_figure(names[0]) and bool(find_figure_columns(body))
    if width == 2:  # it may be a list of labels and values
        figures = find_figure_columns(body if any(body[0][:1]) else body[1:], 0.9)
        values = [row[-1] for row in body[:_SAMPLE] if row and is_figure(row[-1])]
        is_alike = len({_find_kind(value) for value in values}) < 2
        is_series = 0 in figures or len(body) > _MOST_FIELDS or not first[0]
        has_unit = bool(re.search(r"[(\[]\D.{0,15}[)\]]$", names[-1])) or not any(body[0][:1])
        is_named = not any(map(is_figure, names)) and len(first) == 2
        return is_named and bool(figures) and is_alike and (is_series or has_unit)
    if not all(_PERIOD.fullmatch(name) for name in names if is_figure(name)):
        return False
    below = [(a, b) for a, b in zip(first, body[0], strict=False) if is_figure(a)]
    if any(_PERIOD.fullmatch(b) for _, b in below) and not _continues_header([first, *body], 1):
        return False  # a column of years or dates
    return len(names) > 1 or _continues_header([first, *body], 1)


def _find_kind(figure: str) -> tuple[bool, ...]:
    """Whether it is money, a share or a date. A column of data holds one kind."""
    return tuple(bool(re.search(sign, figure)) for sign in ("[$€£¥]", "%", r"\d[-/]\d"))


def _continues_header(rows: Sequence[Sequence[str]], at: int) -> bool:
    """A row of subheadings, years or units, with figures below it."""
    above, row, body = rows[at - 1], rows[at], rows[at + 1 :]
    cells = [(column, cell) for column, cell in enumerate(row) if cell]
    if not cells or not body or not holds_names(row):
        return False
    if all(_UNIT.fullmatch(cell) for _, cell in cells):
        return True
    names = [cell for cell in above[1:] if cell]
    has_groups = len(names) < len(row) - 1 or len(set(names)) < len(names)
    if row[0] not in ("", above[0]) and not (has_groups and len(cells) == len(row) > 2):
        return False
    figures = find_figure_columns(body)
    over = [(column, cell) for column, cell in cells if column in figures]
    years = [column for column, cell in over if _YEAR.fullmatch(cell)]
    if any(column < len(body[0]) and _YEAR.fullmatch(body[0][column]) for column in years):
        return False
    return (
        any(not _MISSING.fullmatch(cell) or cell in "%$€£" for _, cell in over) and len(years) != 1
    )
