"""Checks the figures, dates and quoted phrases of a text against its sources."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from sounding.domain.figures.figure import Day, Figure, Support
from sounding.domain.figures.known import read_sources
from sounding.domain.figures.labels import counts_list
from sounding.domain.figures.matching import compare, rounds_result
from sounding.domain.figures.quotes import check_quotes
from sounding.domain.figures.scan import figures, scan

_RESULT = re.compile(r"-?[0-9]{1,40}(?:\.[0-9]{1,50})?")
"""A source that is one plain number, as `evaluate` returns it."""


@dataclass(frozen=True)
class FigureCheck:
    """The figures, dates and quoted phrases that the sources do not confirm, as spelled."""

    missing: list[str]
    """Not in the sources."""
    doubtful: list[str]
    """For a judge: the scale or unit is unconfirmed, or it may count the report's items."""


def check_figures(text: str, sources: Sequence[str], *, items: int = 0) -> FigureCheck:
    """Compares `text` with `sources`. A number word up to `items` may count the report's items."""
    found = _check_all(text, sources, items)
    missing = [spelled for spelled, support in found.items() if support is Support.MISSING]
    return FigureCheck(missing, [spelled for spelled in found if spelled not in missing])


def ungrounded(text: str, sources: Sequence[str]) -> list[str]:
    """What is missing or doubtful, in the text's order: the strict check, for want of a judge."""
    return list(_check_all(text, sources, 0))


def occurs(value: float, sources: Sequence[str]) -> bool:
    """Whether a source states this very value. 15% gives 15 and 0.15; 2 million gives 2 as well."""
    wanted = Decimal(repr(value))
    for known in read_sources(sources):
        values = [amount.value for amount in known.amounts]
        values += [amount.value / 100 for amount in known.amounts if amount.percent]
        if known.amounts and (number := re.match(r"[-−]?\d[\d.,]*", known.text)):
            values += [amount.value for f in scan(number[0]) for amount in f.amounts]
        if wanted in values or (known.falling and -wanted in values):
            return True
    return False


def _check_all(text: str, sources: Sequence[str], items: int) -> dict[str, Support]:
    found: dict[str, Support] = {}
    spans = [*_check_numbers(text, sources, items), *check_quotes(text, sources)]
    for start, end, support in sorted(spans):
        spelled = text[start:end].strip()
        found[spelled] = min(support, found.get(spelled, support))
    return found


def _check_numbers(
    text: str, sources: Sequence[str], items: int
) -> Iterator[tuple[int, int, Support]]:
    """The spans of the figures that the sources do not confirm."""
    stated = figures(text)
    if not stated:
        return
    known = list({replace(f, start=0, end=0): None for f in read_sources(sources)})
    spelled = {(figure.text, figure.unit) for figure in known}
    names = {re.sub("[-_]", "", figure.text).lower() for figure in known if figure.name}
    results = [Decimal(source) for source in sources if _RESULT.fullmatch(source)]
    verdicts: dict[Figure, Support] = {}
    for figure in stated:
        word = re.search(r"[A-Za-z]+(?= $)", text[max(figure.start - 20, 0) : figure.start])
        if (figure.text, figure.unit) in spelled or (
            word and word[0].lower() + figure.text in names
        ):
            continue
        is_cell = figure.text == text.strip()
        if is_cell:  # its unit is in the table's header
            shares = tuple(amount._replace(percent=True) for amount in figure.amounts)
            figure = replace(figure, amounts=figure.amounts + shares)
        key = replace(figure, start=0, end=0)
        if key not in verdicts:
            verdicts[key] = _find_support(figure, known)
        support = verdicts[key]
        if support is Support.HELD or (_is_count(figure) and counts_list(text, figure)):
            continue
        may_count = _is_count(figure) and (is_cell or figure.text.replace("-", "").isalpha())
        if may_count and (1 if is_cell else 2) <= (figure.value or 0) <= items:
            support = Support.DOUBTFUL
        if figure.is_quantity and any(rounds_result(figure, result) for result in results):
            support = Support.DOUBTFUL
        yield figure.start, figure.end, support


def _is_count(figure: Figure) -> bool:
    if not figure.is_quantity or figure.unit or figure.hedged or figure.scaled:
        return False
    return not figure.amounts[0].percent and figure.amounts[0].step >= 1


def _find_support(figure: Figure, known: list[Figure]) -> Support:
    if any(_has_day(day, known) for day in figure.days):
        return Support.HELD
    best = Support.MISSING
    for source in () if figure.days else known:
        if (best := max(best, compare(figure, source))) is Support.HELD:
            return best
    return max(best, min((_find_support(part, known) for part in figure.parts), default=best))


def _has_day(day: Day, known: list[Figure]) -> bool:
    """A source may give the year apart from the day: "In 2024 ... on 17 May"."""
    year_given = any(amount.value == day.year for other in known for amount in other.amounts)
    return any(
        day.month == other.month
        and day.day in (0, other.day)
        and (day.year in (0, other.year) or (year_given and not other.year))
        for figure in known
        for other in figure.days
    )
