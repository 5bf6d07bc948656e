"""Rewriting a chart's saved data into what its labels show."""

import re
from collections.abc import Sequence
from io import BytesIO

from lxml.etree import _Element as Element

from sounding.tools.reading.office.blocks import convert, read_grid
from sounding.tools.reading.package import Package

_CHART = re.compile(r"(?:ppt|word)/charts/chart(?!Ex)[^/]*\.xml")
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:[eE][-+]?\d{1,2})?")


def rewrite_charts(package: Package) -> None:
    charts = [package.edit(name) for name in package.names if _CHART.fullmatch(name)]
    series = [each for chart in charts for each in chart.iter("{*}ser")]
    formatted = [
        (value, code)
        for each in series
        for cache in each.iter("{*}numCache")
        if (code := _find_format(each, cache)) != "General"
        for value in cache.iter("{*}v")
        if _NUMBER.fullmatch(value.text or "")
    ]
    shown = _format_numbers([(float(value.text or 0), code) for value, code in formatted])
    for (value, _), text in zip(formatted, shown, strict=True):
        value.text = text
    for each in series:
        _pair_points(each)


def _find_format(series: Element, cache: Element) -> str:
    """The format of the series' data labels, or else that of the cells it was drawn from."""
    is_value = next(cache.iterancestors("{*}val", "{*}yVal"), None) is not None
    for owner in (series, series.getparent()) if is_value else ():
        stated = None if owner is None else owner.find("{*}dLbls/{*}numFmt")
        if stated is not None and stated.get("sourceLinked") != "1":
            return stated.get("formatCode") or "General"
    return cache.findtext("{*}formatCode") or "General"


def _format_numbers(numbers: Sequence[tuple[float, str]]) -> list[str]:
    """Anydoc applies number formats only in a workbook, so the numbers pass through one."""
    if not numbers:
        return []
    from openpyxl import Workbook

    book, saved = Workbook(), BytesIO()
    for row, (value, code) in enumerate(numbers, 1):
        book.worksheets[0].cell(row, 1, row)
        book.worksheets[0].cell(row, 2, value).number_format = code
    book.save(saved)
    tables = (each.table for each in convert(saved.getvalue(), "chart", "xlsx").blocks)
    return ["".join(row[1:]) for table in tables if table for row in read_grid(table)]


def _pair_points(series: Element) -> None:
    """A scatter chart's series have no common categories, so each point carries its own x."""
    across, up = series.find("{*}xVal"), series.find("{*}yVal")
    if across is not None and up is not None:
        places = {point.get("idx"): point.findtext("{*}v") for point in across.iter("{*}pt")}
        for point in up.iterfind(".//{*}pt[{*}v]"):
            point[0].text = f"x = {places.get(point.get('idx'), '?')}, y = {point[0].text}"
        for point in across.iterfind(".//{*}pt[{*}v]"):
            point[0].text = f"Point {int(point.get('idx', 0)) + 1}"
        across.tag = str(across.tag).replace("}xVal", "}cat")
        up.tag = str(up.tag).replace("}yVal", "}val")
