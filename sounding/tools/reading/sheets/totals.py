"""Finding the rows that add up other rows, which a sum would count twice.

A label alone does not settle it: Total is also a company, and a total may be called "Group".
"""

import re
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

TOTAL = re.compile(
    r"\b(?:(?:sub-?|sous-)?tota(?:l[es]?|al|ux)|sum|overall)\b|summe\b|\b(?:ins)?gesamt"
    r"|[合总總小][计計]",
    re.IGNORECASE,
)
_BARE = re.compile(rf"(?:grand |zwischen)?(?:{TOTAL.pattern}):?", re.IGNORECASE)
_WHOLE = re.compile(
    r"\b(?:all|both|combined|whole|entire|consolidated|alle|beide|tous|toutes|ensemble|tod[oa]s)\b"
    r"|全部|全体|所有",
    re.IGNORECASE,
)
"""Too common to mark a total, but enough to rule out chance where a row is the exact sum."""
_EARLIER_TOTALS = 50
_ROUNDING = 0.002

Values = NDArray[np.float64]


def find_totals(values: Values, labels: Mapping[int, str]) -> tuple[set[int], set[int]]:
    """The rows that are totals, and those in doubt: with only the label, or only the sum.

    `values` has a row per row and a column per amount. `labels` holds the rows to test: those
    with a word for total, those without a label, and the first and the last.
    """
    last = len(values) - 1
    named = [row for row in sorted(labels) if TOTAL.search(labels[row])]
    bare = [row for row in named if _BARE.fullmatch(labels[row])]
    rest = np.nansum(values, axis=0) - np.nansum(values[named], axis=0)
    totals, possible = set(), set()
    if len(named) <= last and _adds_up(np.nansum(values[bare], axis=0), [rest]):
        totals.update(bare)
    following = dict(zip(named, [*named[1:], last + 1], strict=False))
    running, reached = np.zeros(values.shape[1]), 0
    starts = [(0, running)]
    for row in sorted(labels):
        running, reached = running + np.nansum(values[reached:row], axis=0), row + 1
        sections = [starts[0], *starts[-_EARLIER_TOTALS:]]
        if row in following:
            sums = [running - before for _, before in sections]
            sums += [rest, np.nansum(values[row + 1 : following[row]], axis=0)]
            is_closing = row == last > 0 and bool(_BARE.fullmatch(labels[row]))
            is_total = row in totals or is_closing or _adds_up(values[row], sums)
        elif labels[row] or row == 0:
            others = rest - np.nan_to_num(values[row])
            is_total = last > 2 and _adds_up_exactly(values[row], [others])
            if last > 1 and not is_total and _is_exact_sum(values[row], others):
                is_total = bool(_WHOLE.search(labels[row]))
                possible.add(row)
        else:
            sums = [running - before for start, before in sections if row - start > 1]
            is_total = _adds_up_exactly(values[row], sums)
        if is_total:
            totals.add(row)
            starts.append((row + 1, running))
        else:
            running = running + np.nan_to_num(values[row])
    return totals, (set(named) | possible) - totals


def counts_rows(values: Values, totals: set[int], rows: list[int]) -> bool:
    """Whether some total is the sum of all the data, and would not be without these rows."""
    data = np.delete(values, list(totals), axis=0)
    whole, part = np.nansum(data, axis=0), np.nansum(values[rows], axis=0)
    return any((np.isclose(values[row], whole) & (part != 0)).any() for row in totals)


def _adds_up(row: Values, sums: list[Values]) -> bool:
    """Allows for rounding. Half of the amounts must match, since rates do not add."""
    size = np.abs(np.nan_to_num(row))
    matches = _count_matches(row, sums, size * _ROUNDING + (size >= 50))
    return matches >= max(1, int(np.count_nonzero(size)) // 2)


def _adds_up_exactly(row: Values, sums: list[Values]) -> bool:
    """For a row that no word marks. One small or round amount can match by chance."""
    size = np.abs(np.nan_to_num(row))
    amounts = size[size > 0]
    is_telling = len(amounts) == 1 and len(f"{amounts[0]:.15g}".replace(".", "").strip("0")) > 2
    least = 1 if is_telling else max(2, len(amounts) // 2)
    return _count_matches(row, sums, size * 1e-9) >= least


def _is_exact_sum(row: Values, others: Values) -> bool:
    amounts = int(np.count_nonzero(np.nan_to_num(row)))
    return _count_matches(row, [others], np.abs(row) * 1e-9) >= max(1, amounts // 2)


def _count_matches(row: Values, sums: list[Values], tolerance: Values) -> int:
    """The most amounts of a row that one of the sums matches."""
    return max((int(((np.abs(s - row) <= tolerance) & (row != 0)).sum()) for s in sums), default=0)
