"""Whether sources hold a figure: the same value, or one that honestly rounds to it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from sounding.domain.figures.chinese import han_value
from sounding.domain.figures.figure import Amount, Day, Figure
from sounding.domain.figures.quotes import unquoted
from sounding.domain.figures.scan import figures, scan
from sounding.domain.figures.words import SCALES

_ERROR = Decimal("0.05")
"""The most that rounding may change a value: what two significant digits can cost."""
_HEDGED_ERROR = Decimal("0.15")
_STATED_PERCENT = (
    r"(?i)(?<![\d ]) ?%|(?:\bin |[_(\[])(?:percent(?:age)?|pct)(?![a-z])"
    r"|\b(?:percent(?:age)?|pct)(?=_|[a-z ]{0,30}[:|)\]])|百分比"
)
_STATED_SCALE = (
    r"(?i)(?:\bin |_|[(\[$€£]|\b(?:USD|EUR|GBP) )(thousand|million|billion|bn|mn)s?(?![a-z])"
    r"|(?:[(（]|单位[:：])(百万|[千万亿])"
)


@dataclass(frozen=True)
class FigureCheck:
    """The figures, dates and quoted phrases that the sources do not confirm, as spelled."""

    missing: list[str]
    """Not in the sources."""
    doubtful: list[str]
    """For a judge: the scale or unit is unconfirmed, or it may count the report's items."""


def check_figures(text: str, sources: Sequence[str], *, items: int = 0) -> FigureCheck:
    """Compares `text` with `sources`. A number word up to `items` may count the report's items."""
    unheld = ungrounded(text, sources)
    counts = {f.text for f in figures(text) if f.text.isalpha() and f.value in range(2, items + 1)}
    return FigureCheck([f for f in unheld if f not in counts], [f for f in unheld if f in counts])


def ungrounded(text: str, sources: Sequence[str]) -> list[str]:
    """The figures, dates and quoted phrases of `text`, as spelled there, that no source holds."""
    spans = sorted([*_unfounded(text, sources), *unquoted(text, sources)])
    return list(dict.fromkeys(text[start:end].strip() for start, end in spans))


def mask(text: str, sources: Sequence[str]) -> str:
    """`text` with "…" for each ungrounded figure, and no marks around ungrounded phrases."""
    while True:
        chars = list(text)
        for start, end in _unfounded(text, sources):
            chars[start:end] = ["…", *[""] * (end - start - 1)]
        for start, end in unquoted(text, sources):
            chars[start - 1] = chars[end] = ""
        masked = "".join(chars)
        if masked == text:  # dropping a mark can join two numbers into a new one
            return text
        text = masked


def occurs(value: float, sources: Sequence[str]) -> bool:
    """Whether a source states this very value. 15% gives 15 and 0.15; 2 million gives 2 as well."""
    wanted = Decimal(repr(value))
    for known in _known(sources):
        values = [amount.value for amount in known.amounts]
        values += [amount.value / 100 for amount in known.amounts if amount.percent]
        if known.amounts and (number := re.match(r"[-−]?\d[\d.,]*", known.text)):
            values += [amount.value for f in scan(number[0]) for amount in f.amounts]
        if wanted in values or (known.falling and -wanted in values):
            return True
    return False


def _unfounded(text: str, sources: Sequence[str]) -> Iterator[tuple[int, int]]:
    stated = figures(text)
    known = list(_known(sources)) if stated else []
    spelled = {figure.text for figure in known}
    verdicts: dict[Figure, bool] = {}
    for figure in stated:
        if figure.text == text.strip():  # a table cell, whose unit is in the header
            shares = tuple(amount._replace(percent=True) for amount in figure.amounts)
            figure = replace(figure, amounts=figure.amounts + shares)
        key = replace(figure, start=0, end=0)
        if key not in verdicts:
            verdicts[key] = figure.text in spelled or _grounded(figure, known)
        if not verdicts[key]:
            yield figure.start, figure.end


def _known(sources: Sequence[str]) -> Iterator[Figure]:
    """The sources' figures, with the years of their dates and the units their headers state."""
    for source in sources:
        ends = {figure.end for figure in scan(source)}
        percent = any(mark.end() not in ends for mark in re.finditer(_STATED_PERCENT, source))
        scales = {
            Decimal(SCALES.get(word.lower(), 1)) if word else han_value(han)[0]
            for word, han in re.findall(_STATED_SCALE, source)
        }
        for whole in scan(source):
            for figure in (whole, *whole.parts):
                bare = [amount for amount in figure.amounts if not amount.percent]
                more = [Amount(Decimal(day.year)) for day in figure.days if day.year]
                more += [Amount(a.value * scale) for a in bare for scale in sorted(scales)]
                more += [a._replace(percent=True) for a in bare if percent and not figure.casual]
                more += [Amount(a.value * 100, percent=True) for a in bare if abs(a.value) < 1]
                yield replace(figure, amounts=(*figure.amounts, *more)) if more else figure


def _grounded(figure: Figure, known: list[Figure]) -> bool:
    if any(_has_day(day, known) for day in figure.days):
        return True
    if not figure.days and any(_same_number(figure, other) for other in known):
        return True
    return bool(figure.parts) and all(_grounded(part, known) for part in figure.parts)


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


def _same_number(figure: Figure, other: Figure) -> bool:
    if other.label and f"{other.label}.".startswith(f"{figure.label or figure.text}."):
        return True
    if figure.label:
        spelled = other.text.replace(",", ".")
        if figure.label == spelled:
            return True
        if other.label or "." not in spelled or spelled.rstrip("0") == figure.label.rstrip("0"):
            return False
    if other.label and not figure.hedged and re.fullmatch(r"\d+\.\d+", figure.text):
        return False
    exact = bool(figure.label or other.days)
    for amount in figure.amounts:
        for source in other.amounts:
            if amount.percent != source.percent:
                continue
            unsigned = figure if source.value < 0 else other
            flipped = unsigned.falling and amount.value * source.value < 0
            value = -source.value if flipped else source.value
            if amount.value == value or (not exact and _rounds(value, amount, figure.hedged)):
                return True
    return False


def _rounds(value: Decimal, to: Amount, hedged: bool) -> bool:
    step = to.step
    if step >= 1 and (hedged or abs(to.value) >= 10_000):  # its trailing zeros may be rounding
        step = max(step, Decimal(10) ** int(to.value.normalize().as_tuple().exponent))
    error = abs(value - to.value)
    return error <= step / 2 and error <= abs(value) * (_HEDGED_ERROR if hedged else _ERROR)
