"""Workbooks as their reader sees them: visible cells, in their number formats.

Anydoc formats the cells but does not number the rows, so each format finds the numbers its own way.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count, islice

import anydoc
from lxml import etree
from lxml.etree import _Element as Element

from sounding.domain.documents import Document
from sounding.domain.text import squeeze
from sounding.tools.reading.draft import Draft, name_of
from sounding.tools.reading.limits import MAX_SHEET_ROWS
from sounding.tools.reading.office import opendocument
from sounding.tools.reading.office.blocks import MARK, convert, join_inlines, read_grid
from sounding.tools.reading.package import Package, find_relationship
from sounding.tools.reading.sheets.cells import (
    ON,
    clear_uncalculated,
    is_stale,
    is_struck,
    rewrite_rich_text,
)
from sounding.tools.reading.sheets.layout import Row, write_sheet

_ROW_START = re.compile(rb"<(?:\w+:)?row[ >]")
_DATA_END = re.compile(rb"</(?:\w+:)?sheetData>")
_STRINGS = "xl/sharedStrings.xml"
_MOST_XML = 8_000_000


@dataclass
class _Sheet:
    name: str
    hidden_rows: set[int] = field(default_factory=set)
    last_row: int = 0
    """Given if the sheet was cut short."""
    end: int = 0
    """The number of the last row in anydoc's grid."""
    hidden_columns: set[int] = field(default_factory=set)


def read(data: bytes, uri: str, kind: str) -> Document:
    draft = Draft(uri, name_of(uri))
    if kind == "ods":
        data = opendocument.prepare(data, draft)
        sheets = list(_survey_ods(data))
    else:
        data, sheets = _prepare_xlsx(data, draft)
    by_name = {squeeze(sheet.name): sheet for sheet in sheets}
    sheet = sheets[0] if sheets else _Sheet("")
    for block in convert(data, uri, kind).blocks:
        if block.kind == "heading":
            sheet = by_name[squeeze(join_inlines(block.content))]
        elif block.table and (rows := _number_rows(block.table, sheet)):
            draft.close()
            draft.heading(1, sheet.name)
            write_sheet(draft, rows, sheet.name, sheet.last_row)
            if sheet.hidden_rows or sheet.hidden_columns:
                draft.unread(f"hidden rows or columns of sheet {sheet.name} are not searched")
    return draft.finish()


def _number_rows(table: anydoc.Table, sheet: _Sheet) -> list[Row]:
    """A grid that is known by its end lacks the hidden cells. Any other is whole."""
    grid = read_grid(table)
    if sheet.end:
        marked = next((at for at, cells in enumerate(grid) if MARK in cells), None)
        grid = grid if marked is None else [*grid[:marked], []]
        numbers = (n for n in count(sheet.end, -1) if n not in sheet.hidden_rows)
        rows = list(zip(numbers, reversed(grid), strict=False))[::-1]
    else:
        rows = [
            (number, [cell for at, cell in enumerate(cells, 1) if at not in sheet.hidden_columns])
            for number, cells in enumerate(grid, 1)
            if number not in sheet.hidden_rows
        ]
    return rows if any(any(cells) for _, cells in rows) else []


def _prepare_xlsx(data: bytes, draft: Draft) -> tuple[bytes, list[_Sheet]]:
    package = Package(data)
    book, targets = package.parse("xl/workbook.xml"), package.read_relationships("xl/workbook.xml")
    struck = _find_struck_styles(package)
    if _STRINGS in package.names and b"rPr>" in package.read(_STRINGS):
        rewrite_rich_text(package.edit(_STRINGS))
    sheets = []
    for entry in book.iterfind("{*}sheets/{*}sheet"):
        sheet, part = _Sheet(entry.get("name", "")), targets[find_relationship(entry)]
        root = package.edit(part, _cut_short(package.read(part), sheet))
        cells = root.find("{*}sheetData")
        if entry.get("state", "visible") == "visible" and cells is not None:
            if clear_uncalculated(cells, is_stale(book)):
                draft.unread(
                    f"formulas in sheet {sheet.name} have no saved value;"
                    " open the file in a spreadsheet program and save it"
                )
            rewrite_rich_text(cells)
            for cell in cells.iterfind("*/*") if struck else ():
                if cell.get("s") in struck:
                    cell[:] = []
            _mark_end(root, cells, sheet)
            sheets.append(sheet)
    return package.save(), sheets


def _cut_short(source: bytes, sheet: _Sheet) -> bytes:
    """The sheet's XML without the rows that would not be indexed, before any of it is parsed."""
    starts = _ROW_START.finditer(source)
    kept = sum(1 for start in islice(starts, MAX_SHEET_ROWS) if start.start() < _MOST_XML)
    cut = next(islice(_ROW_START.finditer(source), kept, None), None)
    if cut is None or not (end := _DATA_END.search(source, cut.start())):
        return source
    filled = max(source.rfind(b"v>", 0, end.start()), source.rfind(b"is>", 0, end.start()))
    if filled > cut.start():
        last = source[source.rfind(cut[0][:-1], 0, filled) : filled]
        number = re.match(rb'[^>]* r="(\d+)"', last)
        sheet.last_row = int(number[1]) if number else len(_ROW_START.findall(source))
    return source[: cut.start()] + source[end.start() :]


def _find_struck_styles(package: Package) -> set[str]:
    if "xl/styles.xml" not in package.names:
        return set()
    styles = package.parse("xl/styles.xml")
    fonts = enumerate(styles.iterfind("{*}fonts/*"))
    struck = {str(at) for at, font in fonts if is_struck(font)}
    return {
        str(at)
        for at, each in enumerate(styles.iterfind("{*}cellXfs/*"))
        if each.get("fontId") in struck
    }


def _mark_end(root: Element, cells: Element, sheet: _Sheet) -> None:
    """Append a marked row of known number, from which the rows above it can be counted."""
    for column in root.iterfind("{*}cols/{*}col"):
        if column.get("hidden") in ON:
            last = min(int(column.get("max", 0)), 16_384)
            sheet.hidden_columns.update(range(int(column.get("min", 1)), last + 1))
    for row in reversed(cells):
        if any(len(cell) for cell in row):
            break
        cells.remove(row)
    number = 0
    for row in cells:
        number = int(row.get("r", number + 1))
        if row.get("hidden") in ON:
            sheet.hidden_rows.add(number)
    sheet.end = number + 1
    space = f"{{{etree.QName(cells).namespace}}}"
    row = etree.SubElement(cells, f"{space}row", r=str(sheet.end))
    for _ in range(next(at for at in count(1) if at not in sheet.hidden_columns)):
        cell = etree.SubElement(row, f"{space}c", t="inlineStr")
        etree.SubElement(etree.SubElement(cell, f"{space}is"), f"{space}t").text = MARK
    for areas in root.iterfind("{*}mergeCells"):
        areas[:] = [each for each in areas if _find_bottom(each) <= number]


def _find_bottom(area: Element) -> int:
    return max(map(int, re.findall(r"\d+", area.get("ref", ""))), default=0)


def _survey_ods(data: bytes) -> Iterator[_Sheet]:
    for table in Package(data).parse("content.xml").iterfind(".//{*}spreadsheet/{*}table"):
        name = opendocument.read_attributes(table).get("name", "")
        yield _Sheet(name, _find_hidden(table, "row"), hidden_columns=_find_hidden(table, "column"))


def _find_hidden(table: Element, line: str) -> set[int]:
    hidden: set[int] = set()
    number = 1
    for each in map(opendocument.read_attributes, table.iter(f"{{*}}table-{line}")):
        repeats = int(each.get(f"number-{line}s-repeated", 1))
        if each.get("visibility", "visible") != "visible":
            hidden.update(range(number, number + min(repeats, MAX_SHEET_ROWS)))
        number += repeats
    return hidden
