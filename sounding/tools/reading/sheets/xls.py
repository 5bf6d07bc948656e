"""An XLS workbook as XLSX, with all that decides what its reader sees."""

from io import BytesIO, StringIO
from itertools import pairwise
from typing import Any

import xlrd
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter
from openpyxl.utils.datetime import CALENDAR_MAC_1904
from openpyxl.worksheet.cell_range import CellRange

from sounding.tools.reading.runs import mark_raised

_STRUCK = Font(strike=True)


def convert(data: bytes) -> bytes:
    old = xlrd.open_workbook(file_contents=data, formatting_info=True, logfile=StringIO())
    book = Workbook(write_only=True)
    if old.datemode:
        book.epoch = CALENDAR_MAC_1904
    filtered = {name.scope for name in old.name_map.get("_filterdatabase", ())}
    for each in old.sheets():
        if each.visibility:
            continue
        sheet = book.create_sheet(each.name)
        lines = [(sheet.row_dimensions, at + 1, row) for at, row in each.rowinfo_map.items()]
        for at, column in each.colinfo_map.items():
            lines.append((sheet.column_dimensions, get_column_letter(at + 1), column))
        for dimensions, key, line in lines:
            if line.hidden:
                dimensions[key].hidden, dimensions[key].outlineLevel = True, line.outline_level
        if each.number in filtered:
            sheet.auto_filter.ref = "A1"
            sheet.auto_filter.add_filter_column(0, [])
        for top, bottom, left, right in each.merged_cells:
            sheet.merged_cells.add(CellRange(None, left + 1, top + 1, right, bottom))
        for row in range(each.nrows):
            sheet.append([_cell(sheet, each, row, at) for at in range(each.ncols)])
    book.save(saved := BytesIO())
    return saved.getvalue()


def _cell(sheet: Any, old: Any, row: int, column: int) -> Any:
    kind, value = old.cell_type(row, column), old.cell_value(row, column)
    if value == "":
        return None
    style = old.book.xf_list[old.cell_xf_index(row, column)]
    runs = old.rich_text_runlist_map.get((row, column))
    if kind == xlrd.XL_CELL_ERROR:
        value = xlrd.error_text_from_code.get(value, "#N/A")
    elif kind == xlrd.XL_CELL_BOOLEAN:
        value = bool(value)
    elif runs:
        parts = []
        for (start, index), (end, _) in pairwise([(0, style.font_index), *runs, (None, 0)]):
            if not (font := old.book.font_list[index]).struck_out:
                part = value[start:end]
                parts.append(mark_raised(part) if font.escapement == 1 else part)
        value = "".join(parts)
    is_text = isinstance(value, str)
    cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("", value) if is_text else value)
    if is_text:
        cell.data_type = "s"  # text that starts with "=" is no formula
    elif (shown := old.book.format_map.get(style.format_key)) and shown.format_str:
        cell.number_format = shown.format_str
    if old.book.font_list[style.font_index].struck_out and not runs:
        cell.font = _STRUCK
    return cell
