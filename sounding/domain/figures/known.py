"""The figures that sources hold, each with the scale and unit that its header gives it."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import lru_cache

from sounding.domain.figures.figure import Amount, Figure
from sounding.domain.figures.scan import scan
from sounding.domain.figures.units import Header, read_header

_LABELLED_CELL = re.compile(r"(?:^|(?<=[;；\n]))([^;；\n]{1,120}?)(?<!单位)[:：]([^;；\n]*)")
_CAPTION_LENGTH = 400


def read_sources(sources: Sequence[str]) -> list[Figure]:
    """A short source with no quantity, such as a heading or title, is a caption to the others."""
    captions = [
        _blank_figures(source)
        for source in sources
        if len(source) <= _CAPTION_LENGTH and not any(map(_is_cell_value, scan(source)))
    ]
    scales = frozenset(scale for caption in captions for scale in read_header(caption).scales)
    return [figure for source in sources for figure in _read_source(source, scales)]


def _is_cell_value(figure: Figure) -> bool:
    """As against a year, or the number of a table or section."""
    return figure.is_quantity and not figure.label and (figure.value or 0) not in range(20)


def _blank_figures(source: str) -> str:
    """The source with each figure's own "%" or "million" hidden, as no header's."""
    chars = list(source)
    for figure in scan(source):
        has_digits = any(map(str.isdigit, figure.text))
        if figure.is_quantity and ((figure.scaled and has_digits) or figure.amounts[0].percent):
            chars[figure.start : figure.end] = "9" * (figure.end - figure.start)
    return "".join(chars)


@lru_cache(maxsize=512)
def _read_source(source: str, captioned: frozenset[Decimal]) -> tuple[Figure, ...]:
    blanked = _blank_figures(source)
    cells = [(cell.span(2), read_header(cell[1])) for cell in _LABELLED_CELL.finditer(blanked)]
    starts = [start for (start, _), _ in cells]
    stated = read_header(blanked)
    of_columns = {scale for _, header in cells for scale in header.scales}
    general = Header((stated.scales | captioned) - of_columns, stated.percent)
    found = []
    for whole in scan(source):
        at = bisect_right(starts, whole.start) - 1
        own = cells[at][1] if at >= 0 and whole.end <= cells[at][0][1] else Header()
        found += [_apply_headers(figure, own, general) for figure in (whole, *whole.parts)]
    return tuple(found)


def _apply_headers(figure: Figure, own: Header, general: Header) -> Figure:
    years = [Amount(Decimal(day.year)) for day in figure.days if day.year]
    if figure.casual or figure.scaled or not figure.amounts:
        return replace(figure, amounts=(*figure.amounts, *years))
    header = own if own.scales or own.percent else general._replace(unit=own.unit)
    return replace(
        figure,
        amounts=(*figure.amounts, *years, *_read_under(header, figure)),
        unit=figure.unit or own.unit,
        scaled=bool(own.scales),
    )


def _read_under(header: Header, figure: Figure) -> Iterator[Amount]:
    for amount in figure.amounts:
        if amount.percent:
            continue
        for scale in sorted(header.scales):
            yield Amount(amount.value * scale, (amount.step or 1) * scale)
        if header.percent and not figure.unit:
            yield amount._replace(percent=True)
        if abs(amount.value) < 1 and not (figure.unit or figure.counts or header.unit):
            yield Amount(amount.value * 100, amount.step * 100, percent=True)
