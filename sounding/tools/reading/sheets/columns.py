"""Sheets as typed tables. A column is typed as a whole, so that its cells explain each other."""

import csv
import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from tempfile import NamedTemporaryFile

from sounding.domain.documents import Column, Table
from sounding.domain.errors import UnreadableError
from sounding.tools.reading.limits import MAX_CELLS
from sounding.tools.reading.sheets.numbers import Number, number
from sounding.tools.reading.sheets.sheet import Row, Sheet, Stored

Value = str | float | None

_MISSING = re.compile(r"|[-–—?]|--|\.{1,3}|n/?a|n\.a\.|nan|null|none|#[A-Z/0]+[!?]?", re.IGNORECASE)
_TOTAL = re.compile(r"(?:(?:grand |sub-?)?totals?|sum|summe|gesamt|合计|总计|合計):?", re.I)
_DATE_LIKE = re.compile(r"\w{1,9}[-/. ]{1,2}\w{1,9}[-/., ]{1,2}\d{1,4}(?:[ T]00:00(?::00)?)?")
_DATE_FORMATS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")


def tables(sheets: Sequence[Sheet], uri: str, folder: str) -> list[Table]:
    found = [_table(sheet, rows, uri, folder) for sheet in sheets if (rows := _records(sheet))]
    if not found:
        raise UnreadableError(uri, "it holds no table")
    return [table for table in found if not _is_note(table)] or found


def _is_note(table: Table) -> bool:
    return len(table.columns) == 1 and not table.columns[0].is_numeric


def _records(sheet: Sheet) -> list[Row]:
    """The body without totals, which a sum would count twice, and without notes below it."""
    rows = [row for row in sheet.body if not _TOTAL.fullmatch(next(filter(None, row[1])))]
    if sheet.header and len(sheet.header[1]) > 1:
        while rows and len(rows[-1][1]) == 1 and re.search(r"[ :]", rows[-1][1][0]):
            rows.pop()
    return rows


def _table(sheet: Sheet, rows: list[Row], uri: str, folder: str) -> Table:
    header = sheet.header[1] if sheet.header else []
    width = max(len(header), *(len(cells) for _, cells in rows))
    if width * len(rows) > 2 * MAX_CELLS:
        raise UnreadableError(uri, f"it is too large (over {MAX_CELLS:,} cells)")
    if sheet.separator and header:
        _check_widths(rows, len(header), sheet.separator, uri)
    texts = [[cells[at] if at < len(cells) else "" for _, cells in rows] for at in range(width)]
    numbers = [_numbers(column) for column in texts]
    marks = _decimal_marks(each for column in numbers for each in column.values())
    names: list[str] = []
    columns: list[Sequence[Value]] = []
    for at, (cells, parsed) in enumerate(zip(texts, numbers, strict=True)):
        name = header[at] if at < len(header) and header[at] else f"Column {at + 1}"
        if parsed:
            mark = _mark(_decimal_marks(parsed.values()) or marks, parsed, sheet.separator)
            if doubt := not mark and next((t for t, n in parsed.items() if n.is_ambiguous), ""):
                raise UnreadableError(
                    uri,
                    f'"{doubt}" in row {rows[cells.index(doubt)][0]} of column "{name}" may have a'
                    " decimal mark or a thousands separator; write it without the separator,"
                    " or with another number of decimals",
                )
            columns.append([_value(cell, parsed, mark) for cell in cells])
            unit = "".join({each.unit for each in parsed.values()})
            name = f"{name} ({unit})" if unit not in name else name
        else:
            columns.append(_dates(cells) or [cell or None for cell in cells])
        names.append(f"{name} ({at + 1})" if name in names else name)
    typed = [_typed(name, column) for name, column in zip(names, columns, strict=True)]
    with NamedTemporaryFile("w", dir=folder, delete=False, encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(zip(*(cells for _, cells in typed), strict=True))
    return Table(
        uri=uri,
        name=sheet.name,
        columns=tuple(column for column, _ in typed),
        rows=len(rows),
        caption=" ".join(cell for _, cells in sheet.preamble for cell in cells if cell),
        path=file.name,
    )


def _typed(name: str, values: Sequence[Value]) -> tuple[Column, list[str]]:
    numbers = [value for value in values if isinstance(value, float)]
    if numbers:
        cells = [f"{value:.15g}" if isinstance(value, float) else "" for value in values]
        is_whole = all(n.is_integer() and abs(n) < 1e15 for n in numbers)
        ends = (f"{min(numbers):.15g}", f"{max(numbers):.15g}")
        return Column(name=name, kind="integer" if is_whole else "number", values=ends), cells
    cells = [str(value or "") for value in values]
    distinct = sorted(set(cells) - {""})
    is_listed = len(distinct) <= Column.MOST_LISTED
    shown = tuple(cell[:60] for cell in (distinct if is_listed else (distinct[0], distinct[-1])))
    return Column(name=name, kind="text", values=shown, is_listed=is_listed), cells


def _check_widths(rows: list[Row], width: int, separator: str, uri: str) -> None:
    """A few rows wider than the header have slipped, and would put values in wrong columns."""
    wide = [row for row, cells in rows if len(cells) > width]
    if wide and len(wide) < len(rows):
        raise UnreadableError(
            uri,
            f"row {wide[0]} has more values than the header has names;"
            f" name the column, or put quotes around values that hold {separator!r}",
        )


def _numbers(cells: Sequence[str]) -> dict[str, Number]:
    """The numbers in a column, or none unless most of it is numbers in one unit."""
    found = {}
    words = 0
    for cell in dict.fromkeys(cells):
        if parsed := number(cell):
            is_stored = isinstance(cell, Stored)
            found[cell] = Number({"": parsed.readings["."]}, parsed.unit) if is_stored else parsed
        elif cell.isdigit():
            return {}
        else:
            words += not _MISSING.fullmatch(cell)
    units = {each.unit for each in found.values()} - {""}
    return found if len(found) > words and len(units) < 2 else {}


def _decimal_marks(numbers: Iterable[Number]) -> set[str]:
    return {mark for each in numbers if len(each.readings) == 1 for mark in each.readings} - {""}


def _mark(seen: set[str], numbers: dict[str, Number], separator: str) -> str:
    """The decimal mark, or "" if unknown. Semicolons suggest a comma, but do not prove one."""
    if seen:
        return next(iter(seen)) if len(seen) == 1 else ""
    has_commas = any("," in text for text in numbers)
    return "." if separator == "," or (separator != ";" and not has_commas) else ""


def _value(cell: str, numbers: dict[str, Number], mark: str) -> Value:
    if cell not in numbers:
        return None if _MISSING.fullmatch(cell) else cell
    readings = numbers[cell].readings
    return readings.get(mark, next(iter(readings.values())))


def _dates(cells: Sequence[str]) -> list[Value]:
    """The column as ISO dates if it can be read in only one way; otherwise it stays as typed."""
    distinct = [cell for cell in dict.fromkeys(cells) if cell]
    if not all(map(_DATE_LIKE.fullmatch, distinct)):
        return []
    parts = [" ".join(re.split(r"[-/., ]+|T(?=00)", cell)[:3]) for cell in distinct]
    readings = set()
    for spelling in _DATE_FORMATS:
        try:
            readings.add(tuple(datetime.strptime(part, spelling).date() for part in parts))
        except ValueError:
            continue
    if len(readings) != 1:
        return []
    dates = {cell: day.isoformat() for cell, day in zip(distinct, readings.pop(), strict=True)}
    return [dates.get(cell) for cell in cells]
