"""A sheet as a typed table in a CSV file. Rows are streamed, so that millions fit in memory."""

import csv
import pickle
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress, islice, pairwise, repeat, starmap, zip_longest
from tempfile import NamedTemporaryFile, TemporaryFile
from typing import IO, Literal

import numpy as np

from sounding.domain.documents import Column, Table
from sounding.domain.errors import UnreadableError
from sounding.tools.reading.limits import MAX_TABLE_CELLS
from sounding.tools.reading.secrets import redact, redact_beside, redact_cells, redact_row
from sounding.tools.reading.sheets.columns import ColumnScan, read_numbers
from sounding.tools.reading.sheets.layout import Row
from sounding.tools.reading.sheets.sheet import Sheet, Struck
from sounding.tools.reading.sheets.totals import TOTAL, Values, counts_rows, find_totals

_CHUNK_CELLS = 100_000
_LONGEST_VALUE = 60
_LONGEST_CAPTION = 500
_MOST_NAMED = 5

Mask = np.typing.NDArray[np.bool_]
Chunk = tuple[Sequence[int], list[Sequence[str]]]
"""Some rows' numbers in the file, and their cells by column."""


def tables(sheets: Iterable[Sheet], uri: str, folder: str) -> list[Table]:
    found = []
    for sheet in sheets:
        with TemporaryFile(dir=folder) as spool:
            reader = _Reader(sheet, uri, spool)
            if reader.scan(sheet.body):
                found.append(reader.write(folder))
    if not found:
        raise UnreadableError(uri, "it holds no table")
    return [t for t in found if len(t.columns) > 1 or t.columns[0].is_numeric] or found


class _Reader:
    """One pass types the columns and spools the rows. Later passes convert and write them."""

    def __init__(self, sheet: Sheet, uri: str, spool: IO[bytes]) -> None:
        self._sheet, self._uri, self._spool = sheet, uri, spool
        self._header = redact_row(sheet.header[1]) if sheet.header else []
        self._scans: list[ColumnScan] = []
        self._notes = [cell for _, cells in sheet.preamble for cell in redact_row(cells) if cell]
        self._left_out: list[str] = []
        self._count = self._chunk_count = 0
        self._hidden: list[int] = []
        self._struck: list[tuple[int, int]] = []
        """The row and column of each such cell, counted from the body's first."""
        self._struck_rows: list[int] = []

    def scan(self, rows: Iterator[Row]) -> int:
        """Returns the number of rows."""
        rows = self._without_notes(rows)
        wide: list[int] = []
        while chunk := list(islice(rows, _CHUNK_CELLS // max(len(self._header), 5) + 1)):
            numbers, cells = zip(*chunk, strict=True)
            width = max(len(self._header), len(self._scans), *map(len, cells))
            if not self._sheet.separator:
                self._note_unseen(chunk)
            self._count += len(chunk)
            if self._count * width > MAX_TABLE_CELLS:
                raise UnreadableError(self._uri, f"it has over {MAX_TABLE_CELLS:,} cells")
            self._scans += [ColumnScan() for _ in range(width - len(self._scans))]
            named = zip(
                chain(self._header, repeat("")), zip_longest(*cells, fillvalue=""), strict=False
            )
            columns = [redact_cells(name, column) for name, column in named]
            columns[1:] = starmap(redact_beside, pairwise(columns))
            for scan, column in zip(self._scans, columns, strict=False):
                scan.add(numbers, column)
            wide += [number for number, row in chunk if len(row) > len(self._header)]
            pickle.dump((numbers, columns), self._spool)
            self._chunk_count += 1
        if self._sheet.separator and self._header and 0 < len(wide) < self._count:
            raise UnreadableError(  # these rows have slipped, and would fill the wrong columns
                self._uri,
                f"row {wide[0]} has more values than the header has names; name the column,"
                f" or put quotes around values that hold {self._sheet.separator!r}",
            )
        return self._count

    def write(self, folder: str) -> Table:
        names = self._names()
        numbers = self._numbers(names)
        kept, shown = self._choose_rows(numbers)
        dates = {at: self._dates(at, name) for at, name in enumerate(names) if at not in numbers}
        respelled = {at: days or self._scans[at].spellings() for at, days in dates.items()}
        ends: dict[int, set[str]] = {at: set() for at in dates}
        start = 0
        with NamedTemporaryFile("w", dir=folder, delete=False, encoding="utf-8", newline="") as out:
            for rows, chunk in self._chunks():
                span = slice(start, start := start + len(rows))
                keep = kept[span].tolist()
                for at, cells in enumerate(chunk):
                    if at in numbers:
                        chunk[at] = [
                            f"{v:.15g}" if v == v else "" for v in numbers[at][span].tolist()
                        ]
                    else:
                        if self._struck:
                            chunk[at] = ["" if isinstance(c, Struck) else c for c in cells]
                        if spelling := respelled[at]:
                            chunk[at] = [spelling.get(cell, "") for cell in chunk[at]]
                        ends[at] = _extremes(ends[at].union(compress(chunk[at], keep)) - {""})
                columns = [*chunk, ["0" if is_data else "1" for is_data in keep]]
                csv.writer(out).writerows(compress(zip(*columns, strict=True), shown[span]))
        return Table(
            uri=self._uri,
            name=self._sheet.name,
            columns=tuple(
                _numeric_column(name, numbers[at][kept])
                if at in numbers
                else _text_column(name, "date" if dates[at] else "text", ends[at])
                for at, name in enumerate(names)
            ),
            rows=int(kept.sum()),
            totals=int((shown & ~kept).sum()),
            caption=redact(" ".join(self._notes))[:_LONGEST_CAPTION],
            left_out=tuple(self._left_out),
            path=out.name,
        )

    def _note_unseen(self, chunk: Sequence[Row]) -> None:
        for row, (number, cells) in enumerate(chunk, self._count):
            struck = [(row, at) for at, cell in enumerate(cells) if isinstance(cell, Struck)]
            self._struck += struck
            if len(struck) == sum(map(bool, cells)):
                self._struck_rows.append(row)
            if number in self._sheet.hidden_rows:
                self._hidden.append(row)

    def _without_notes(self, rows: Iterator[Row]) -> Iterator[Row]:
        """Lone phrases below the last row are notes."""
        lone: list[Row] = []
        for row in rows:
            if len(row[1]) == 1 < len(self._header) and re.search(r"[ :]", row[1][0]):
                lone.append(row)
                continue
            if lone:
                yield from lone
                lone = []
            yield row
        self._notes += [cells[0] for _, cells in lone]

    def _chunks(self) -> Iterator[Chunk]:
        self._spool.seek(0)
        for _ in range(self._chunk_count):
            rows, columns = pickle.load(self._spool)
            yield rows, columns + [("",) * len(rows)] * (len(self._scans) - len(columns))

    def _names(self) -> list[str]:
        names: dict[str, str] = {}
        for at, (scan, name) in enumerate(zip_longest(self._scans, self._header)):
            name = redact(name or "") or f"Column {at + 1}"
            if scan.is_numeric and (unit := "".join(scan.units)) not in name:
                name = f"{name} ({unit})"
            while name.casefold() in names:
                name = f"{name} ({at + 1})"
            names[name.casefold()] = name
        return list(names.values())

    def _numbers(self, names: Sequence[str]) -> dict[int, Values]:
        """The values of each numeric column."""
        scans = {
            at: scan
            for at, scan in enumerate(self._scans)
            if scan.is_numeric and not scan.serial_dates(names[at])
        }
        proven = {mark for scan in scans.values() for mark in scan.marks}
        marks = {at: scan.decimal_mark(proven, self._sheet.separator) for at, scan in scans.items()}
        for at, scan in scans.items():
            if scan.ambiguous and not marks[at]:
                raise UnreadableError(
                    self._uri,
                    f'"{scan.ambiguous[1]}" in row {scan.ambiguous[0]} of column "{names[at]}" may'
                    " have a decimal mark or a thousands separator; write it without the"
                    " separator, or with another number of decimals",
                )
        numbers = {at: np.empty(self._count) for at in scans}
        words: list[str] = []
        start = 0
        for rows, chunk in self._chunks():
            span = slice(start, start := start + len(rows))
            for at in scans:
                numbers[at][span], odd = read_numbers(chunk[at], marks[at])
                words += [f"{names[at]}: {w}" for w in sorted(odd) if not TOTAL.search(w)]
        self._left_out += _name_some(words)
        return numbers

    def _choose_rows(self, numbers: dict[int, Values]) -> tuple[Mask, Mask]:
        """The rows of data, and the same with the totals. Struck-out numbers are erased.

        Hidden rows are data only if the sheet's own total counts them.
        """
        amounts = [at for at, values in numbers.items() if _numeric_column("", values).is_measure]
        labels = self._label_rows(amounts)

        def stack() -> Values:
            columns = [numbers[at] for at in amounts or numbers]
            return np.column_stack(columns) if columns else np.empty((self._count, 0))

        readings = [stack()]
        totals, doubtful = find_totals(readings[0], labels)
        shown = np.ones(self._count, dtype=bool)
        shown[self._struck_rows] = False
        if self._struck or self._hidden:
            for row, at in self._struck:
                if at in numbers:
                    numbers[at][row] = np.nan
            readings.append(stack())
            visible = stack()
            visible[self._hidden] = np.nan
            totals = totals.union(*(find_totals(v, labels)[0] for v in (readings[1], visible)))
            if not any(counts_rows(each, totals, self._hidden) for each in readings):
                shown[self._hidden] = False
        unseen = {
            "struck-out cells": self._struck,
            "hidden rows": not shown[self._hidden].all(),
            "hidden columns": self._sheet.has_hidden_columns,
        }
        self._left_out += [name for name, is_there in unseen.items() if is_there]
        self._left_out += _name_some(labels[row] or "Σ" for row in sorted(totals) if shown[row])
        kept_rows = [labels[row] for row in sorted(doubtful - totals) if shown[row]]
        if names := ", ".join(_name_some(filter(TOTAL.search, kept_rows))):
            self._notes.insert(0, f"Kept as data, since they are no sum of rows: {names}.")
        if names := ", ".join(_name_some(n for n in kept_rows if n and not TOTAL.search(n))):
            self._notes.insert(0, f"Kept as data, but equal to the sum of the other rows: {names}.")
        kept = shown.copy()
        kept[list(totals)] = False
        return kept, shown

    def _label_rows(self, amounts: Sequence[int]) -> dict[int, str]:
        """The rows that may be totals, with their labels."""
        labelling = [at for at in range(len(self._scans)) if at not in amounts] or [0]
        labels: dict[int, str] = {}
        start = 0
        for rows, chunk in self._chunks():
            for column in (chunk[at] for at in sorted({0, *labelling})):
                if named := set(filter(TOTAL.search, set(column))):
                    labels |= {start + n: c for n, c in enumerate(column) if c in named}
            texts = [
                " ".join(row).strip() for row in zip(*(chunk[at] for at in labelling), strict=True)
            ]
            for row, text in enumerate(texts, start):
                if not text or row in (0, self._count - 1):
                    labels.setdefault(row, text)
            start += len(rows)
        return labels

    def _dates(self, at: int, name: str) -> dict[str, str]:
        """The column's ISO dates if it reads in only one way. Otherwise it stays as typed."""
        readings = self._scans[at].date_readings() or [self._scans[at].serial_dates(name)]
        if len(readings) > 1:
            self._notes.insert(0, f'The dates in "{name}" may have the day or the month first.')
        return readings[0] if len(readings) == 1 else {}


def _name_some(names: Iterable[str]) -> list[str]:
    distinct = [
        redact(name)[:_LONGEST_VALUE] for name in islice(dict.fromkeys(names), _MOST_NAMED + 1)
    ]
    return [*distinct[:_MOST_NAMED], *["…"] * (len(distinct) > _MOST_NAMED)]


def _extremes(values: set[str]) -> set[str]:
    """Enough of some values to list them if they are few, and else to give their range."""
    if len(values) <= Column.MOST_LISTED + 3:
        return values
    return {min(values), max(values), *islice(values, Column.MOST_LISTED + 1)}


def _text_column(name: str, kind: Literal["text", "date"], values: set[str]) -> Column:
    is_listed = len(values) <= Column.MOST_LISTED
    shown = sorted(values) if is_listed else (min(values), max(values))
    return Column(
        name=name,
        kind=kind,
        values=tuple(redact(v)[:_LONGEST_VALUE] for v in shown),
        is_listed=is_listed,
    )


def _numeric_column(name: str, values: Values) -> Column:
    values = values[~np.isnan(values)]
    is_whole = bool(((values % 1 == 0) & (np.abs(values) < 1e15)).all())
    ends = (f"{values.min():.15g}", f"{values.max():.15g}") if len(values) else ()
    return Column(
        name=name, kind="integer" if is_whole else "number", values=ends, is_listed=not ends
    )
