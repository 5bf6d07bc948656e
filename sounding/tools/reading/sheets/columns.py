"""Type inference for a column. It is typed as a whole, so that its cells explain each other."""

import math
import re
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from itertools import filterfalse
from unicodedata import normalize

from sounding.tools.reading.sheets.numbers import Number, number
from sounding.tools.reading.sheets.sheet import UNSAVED, Stored
from sounding.tools.reading.sheets.totals import TOTAL

_MISSING = re.compile(r"|[-–—?]|--|\.{1,3}|n/?a|n\.a\.|nan|null|none|#[A-Z/0]+[!?]?", re.IGNORECASE)
_PLAIN = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(?:\.(?:[0-9]{1,2}|[0-9]{4,17}))?")
"""Numbers that `float` reads rightly under any convention: the fast path."""
_DATE_LIKE = re.compile(r"\w{1,9}[-/. ]{1,2}\w{1,9}[-/., ]{1,2}\d{1,4}(?:[ T]00:00(?::00)?)?")
_DATE_FORMATS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
_MOST_KEPT = 40_000
"""Distinct values kept of a column: a century of days."""
_MOST_CATEGORIES = 200
_DATE_NAME = re.compile(r"(?i)^(?:day|(?:\w+[ _])?(?:date|datum|fecha))$")
_SERIAL = re.compile(r"[2-5][0-9]{4}")
_DAY_ZERO = date(1899, 12, 30)
_DIGIT = re.compile(r"\d")


class ColumnScan:
    """What a column holds, gathered a chunk of rows at a time."""

    def __init__(self) -> None:
        self.distinct: set[str] = set()
        self.units: set[str] = set()
        self.marks: set[str] = set()
        """The decimal marks that its numbers prove."""
        self.ambiguous: tuple[int, str] | None = None
        """The first row and cell that a decimal mark and a thousands separator both explain."""
        self._numbers = self._words = 0
        self._has_codes = self._has_commas = False

    def add(self, rows: Sequence[int], cells: Sequence[str]) -> None:
        distinct = dict.fromkeys(cells)
        if len(self.distinct) <= _MOST_KEPT:
            self.distinct.update(distinct)
        if self._has_codes or self._words > self._numbers + _MOST_KEPT:
            return
        others = list(filterfalse(_PLAIN.fullmatch, distinct))
        self._numbers += len(distinct) - len(others)
        plain = distinct.keys() - others
        if any("." in cell and not isinstance(cell, Stored) for cell in plain):
            self.marks.add(".")
        for cell in others:
            if parsed := _number(cell):
                self._numbers += 1
                self._has_commas |= "," in cell
                self.units.update(filter(None, [parsed.unit]))
                self.marks.update(
                    filter(None, parsed.readings if len(parsed.readings) == 1 else ())
                )
                if not self.ambiguous and parsed.is_ambiguous:
                    self.ambiguous = (rows[cells.index(cell)], cell)
            elif cell.isdigit():
                self._has_codes = True
            else:
                self._words += not (is_missing(cell) or cell == UNSAVED or TOTAL.search(cell))

    @property
    def is_numeric(self) -> bool:
        """Whether most of it is numbers in one unit."""
        return self._numbers > self._words and len(self.units) < 2 and not self._has_codes

    def decimal_mark(self, elsewhere: set[str], separator: str) -> str:
        """The mark, or "" if unknown. Semicolons suggest a comma, but do not prove one."""
        if seen := self.marks or elsewhere:
            return next(iter(seen)) if len(seen) == 1 else ""
        return "." if separator == "," or (separator != ";" and not self._has_commas) else ""

    def date_readings(self) -> list[dict[str, str]]:
        """Each way in which the whole column reads as dates, from cell to ISO date."""
        cells = [cell for cell in self.distinct if not (is_missing(cell) or TOTAL.search(cell))]
        if len(self.distinct) > _MOST_KEPT or not (cells and all(map(_DATE_LIKE.fullmatch, cells))):
            return []
        parts = {cell: " ".join(re.split(r"[-/., ]+|T(?=00)", cell)[:3]) for cell in cells}
        readings: list[dict[str, str]] = []
        for spelling in _DATE_FORMATS:
            try:
                days = {
                    c: datetime.strptime(p, spelling).date().isoformat() for c, p in parts.items()
                }
            except ValueError:
                continue
            if days not in readings:
                readings.append(days)
        return readings

    def spellings(self) -> dict[str, str]:
        """For a column of a few categories that are typed in several ways, one way for each."""
        if len(self.distinct) > _MOST_CATEGORIES:
            return {}
        usual: dict[str, str] = {}
        cells = {
            cell: usual.setdefault(normalize("NFKC", cell).casefold().rstrip("."), cell)
            if len(cell) > 2
            else cell
            for cell in sorted(self.distinct, key=lambda cell: (not cell.istitle(), cell))
        }
        return cells if len(set(cells.values())) < len(cells) else {}

    def serial_dates(self, name: str) -> dict[str, str]:
        """ISO dates, if the column is called a date and holds a spreadsheet's day numbers."""
        cells = self.distinct - {""}
        if not _DATE_NAME.search(name) or not all(map(_SERIAL.fullmatch, cells)):
            return {}
        return {cell: (_DAY_ZERO + timedelta(int(cell))).isoformat() for cell in cells}


def is_missing(cell: str) -> bool:
    return bool(_MISSING.fullmatch(cell))


def read_numbers(cells: Sequence[str], mark: str) -> tuple[list[float], set[str]]:
    """The cells' values, with NaN for what is no number, and the words among them."""
    values: dict[str, float] = {}
    words = set()
    for cell in filterfalse(_PLAIN.fullmatch, dict.fromkeys(cells)):
        readings = parsed.readings if (parsed := _number(cell)) else {"": math.nan}
        values[cell] = readings.get(mark, next(iter(readings.values())))
        if not parsed and not is_missing(cell):
            words.add(cell)
    return list(map(float, map(values.get, cells, cells))), words


def _number(cell: str) -> Number | None:
    parsed = number(cell) if _DIGIT.search(cell) else None
    if parsed and isinstance(cell, Stored) and "." in parsed.readings:
        return Number({"": parsed.readings["."]}, parsed.unit)
    return parsed
