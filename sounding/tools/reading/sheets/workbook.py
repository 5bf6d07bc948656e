"""XLSX: the visible sheets, with the values that formulas had when the file was saved."""

import re
from collections.abc import Iterator
from datetime import datetime, time
from io import BytesIO
from typing import Any
from zipfile import ZipFile

from openpyxl import load_workbook
from openpyxl.utils import range_boundaries

from sounding.tools.reading.sheets.sheet import Sheet, Stored, find_sheets

_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_LITERALS = re.compile(r'"[^"]*"|\\.')


def sheets(data: bytes) -> Iterator[Sheet]:
    book = load_workbook(BytesIO(data), read_only=True, data_only=True, keep_links=False)
    sheet: Any
    for sheet in book.worksheets:
        if sheet.sheet_state == "visible":
            # A streamed sheet does not tell its merged cells.
            source = ZipFile(BytesIO(data)).read(sheet._worksheet_path)
            yield from find_sheets(sheet.title, _grid(sheet, _MERGED.findall(source)))


def _grid(sheet: Any, merged: list[bytes]) -> Iterator[list[str]]:
    """The rows as text. A cell merged downwards is repeated in each of its rows."""
    ends: dict[int, list[tuple[int, int]]] = {}
    for area in merged:
        left, top, _, bottom = (edge or 1 for edge in range_boundaries(area.decode()))
        ends.setdefault(top, []).append((left - 1, bottom))
    hanging: list[tuple[int, int, str]] = []
    sheet.reset_dimensions()
    for number, cells in enumerate(sheet.iter_rows(), 1):
        row = [_text(cell) for cell in cells]
        hanging = [entry for entry in hanging if number <= entry[1]]
        for at, _, text in hanging if any(row) else ():
            row += [""] * (at + 1 - len(row))
            row[at] = text
        hanging += [(at, end, row[at]) for at, end in ends.get(number, ()) if at < len(row)]
        yield row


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
