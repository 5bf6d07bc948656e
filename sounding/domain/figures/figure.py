"""A figure and the ways it can be read."""

from dataclasses import dataclass
from decimal import Decimal
from enum import IntEnum
from typing import NamedTuple


class Support(IntEnum):
    """How far sources bear out a figure or a quoted phrase."""

    MISSING = 0
    DOUBTFUL = 1
    HELD = 2


class Unit(NamedTuple):
    dimension: str
    size: Decimal
    """In the dimension's base unit."""


class Amount(NamedTuple):
    value: Decimal
    step: Decimal = Decimal(0)
    """The place it may have been rounded to; zero when it must match exactly."""
    percent: bool = False


class Day(NamedTuple):
    """A date; a field that was not given is zero."""

    year: int
    month: int
    day: int


@dataclass(frozen=True, slots=True)
class Figure:
    """A number or date at `start:end`. An ambiguous one has several readings, likeliest first."""

    text: str
    start: int
    end: int
    amounts: tuple[Amount, ...] = ()
    days: tuple[Day, ...] = ()
    label: str = ""
    """The digits of a version or section number, which are compared as spelled."""
    parts: tuple["Figure", ...] = ()
    """The separate figures that it may be instead: "12 345" in a table row."""
    casual: bool = False
    """Ordinary prose ("one of", "a third party"): it can ground a figure, and needs no ground."""
    name: bool = False
    """A name with digits in it, such as FTS5. It is casual too."""
    unit: Unit | None = None
    scaled: bool = False
    """Its scale is stated: "5 million", "5×10⁶", or "5" under "($m)"."""
    counts: bool = False
    """A noun follows it, so it is no bare ratio: "0.5 acres"."""
    hedged: bool = False
    bound: int = 0
    """1 after "more than", -1 after "under"."""
    falling: bool = False
    """Words near it stand for a minus sign: "fell by 5%"."""

    @property
    def is_quantity(self) -> bool:
        """As against a year, a date, a name or ordinary prose."""
        if not self.amounts or self.casual or self.days:
            return False
        return bool(self.amounts[0].step) or abs(self.amounts[0].value) < 1800

    @property
    def value(self) -> float | None:
        """The likeliest value, with 15% as 15. None for a date or for a version like 3.11.4."""
        return float(self.amounts[0].value) if self.amounts else None
