"""XLSX: the visible sheets, with the values that formulas had when the file was saved."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, time
from io import BytesIO
from typing import Any

from lxml import etree
from openpyxl import load_workbook
from openpyxl.utils import range_boundaries

from sounding.tools.reading.package import Package
from sounding.tools.reading.sheets.cells import clear_uncalculated, is_stale, rewrite_rich_text
from sounding.tools.reading.sheets.sheet import UNSAVED, Sheet, Stored, Struck, find_sheets

_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_HIDDEN = re.compile(rb'<(?:\w+:)?(row|col)( [^>]*?\bhidden="(?:1|true)"[^>]*)>')
_TEXT_PART = re.compile(r"xl/(?:sharedStrings|worksheets/[^/]+)\.xml")
_NO_RESULT = re.compile(rb"</f>(?:</c>|<v ?/>|<v>(0?)</v>)")
_LITERALS = re.compile(r'"[^"]*"|\\.')


def sheets(data: bytes) -> Iterator[Sheet]:
    package = Package(data)
    data = _prepare(package) or data
    book = load_workbook(BytesIO(data), read_only=True, data_only=True, keep_links=False)
    sheet: Any
    for sheet in book.worksheets:
        if sheet.sheet_state == "visible":
            # A streamed sheet does not tell its merged and hidden cells.
            source = package.read(sheet._worksheet_path)
            rows, columns = _find_hidden(source)
            if rows and _is_filtered(package, source):
                rows = frozenset()
            for each in find_sheets(sheet.title, _grid(sheet, _MERGED.findall(source), columns)):
                preamble = [row for row in each.preamble if row[0] not in rows]
                yield replace(
                    each, preamble=preamble, hidden_rows=rows, has_hidden_columns=bool(columns)
                )


def _prepare(package: Package) -> bytes:
    """The file with its rich text as it reads and unsaved results named, if it has either."""
    stale, is_changed = is_stale(package.parse("xl/workbook.xml")), False
    for name in filter(_TEXT_PART.fullmatch, package.names):
        source = package.read(name)
        if b"rPr>" in source or any(stale or not zero for zero in _NO_RESULT.findall(source)):
            root, is_changed = package.edit(name, source), True
            rewrite_rich_text(root)
            for rows in root.iterfind("{*}sheetData"):
                for cell in clear_uncalculated(rows, stale):
                    cell.set("t", "str")
                    value = etree.QName(etree.QName(cell).namespace, "v")
                    etree.SubElement(cell, value).text = UNSAVED
    return package.save() if is_changed else b""


def _find_hidden(source: bytes) -> tuple[frozenset[int], set[int]]:
    """The numbers of the hidden rows and columns, but for those of a folded group."""
    rows: set[int] = set()
    columns: set[int] = set()
    for line, attributes in _HIDDEN.findall(source) if b" hidden=" in source else ():
        numbers = {name: int(n) for name, n in re.findall(rb' (\w+)="(\d+)"', attributes)}
        if numbers.get(b"outlineLevel"):
            continue
        if line == b"row":
            rows.add(numbers.get(b"r", 0))
        else:
            columns.update(range(numbers.get(b"min", 1), min(numbers.get(b"max", 0), 16_384) + 1))
    return frozenset(rows), columns


def _is_filtered(package: Package, source: bytes) -> bool:
    tables = (name for name in package.names if name.startswith("xl/tables/"))
    parts = [source, *(map(package.read, tables) if b"tablePart " in source else ())]
    return any(b"filterColumn" in part for part in parts)


def _grid(sheet: Any, merged: list[bytes], hidden: set[int]) -> Iterator[list[str]]:
    """The rows as text. A cell merged downwards is repeated in each of its rows."""
    ends: dict[int, list[tuple[int, int]]] = {}
    for area in merged:
        left, top, _, bottom = (edge or 1 for edge in range_boundaries(area.decode()))
        ends.setdefault(top, []).append((left - 1, bottom))
    hanging: list[tuple[int, int, str]] = []
    has_strikes = any(font.strike for font in sheet.parent._fonts)
    sheet.reset_dimensions()
    for number, cells in enumerate(sheet.iter_rows(), 1):
        row = [_text(cell) for cell in cells]
        if has_strikes:
            pairs = zip(row, cells, strict=True)
            row = [Struck(text) if text and cell.font.strike else text for text, cell in pairs]
        hanging = [entry for entry in hanging if number <= entry[1]]
        for at, _, text in hanging if any(row) else ():
            row += [""] * (at + 1 - len(row))
            row[at] = text
        hanging += [(at, end, row[at]) for at, end in ends.get(number, ()) if at < len(row)]
        yield [text for at, text in enumerate(row, 1) if at not in hidden] if hidden else row


def _text(cell: Any) -> str:
    match value := cell.value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case int() | float():
            shown = _LITERALS.sub("", cell.number_format or "")
            if re.fullmatch("00+", shown):
                return f"{value:0{len(shown)}.0f}"
            return Stored(f"{value * 100:.13g}%" if "%" in shown else f"{value:.15g}")
        case datetime() if value.time() == time():
            return value.date().isoformat()
    return str(value)
