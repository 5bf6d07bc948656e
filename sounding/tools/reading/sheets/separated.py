"""CSV and its kin, with commas, semicolons, tabs or bars between the values."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from io import StringIO
from itertools import chain, islice

from sounding.domain.documents import Document
from sounding.domain.errors import UnreadableError
from sounding.domain.text import squeeze
from sounding.tools.reading.draft import Draft, name_of
from sounding.tools.reading.limits import MAX_SHEET_ROWS
from sounding.tools.reading.sheets.layout import write_sheet
from sounding.tools.reading.sheets.sheet import Sheet, find_sheets

_SEPARATORS = "\t;,|"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*(?=\n)', re.IGNORECASE)
_FENCE = re.compile(r"^```\w*$", re.MULTILINE)
_LINE = re.compile(r".*\n|.+")
_SAMPLE = 60_000
_END = "\ufffe"


def read(text: str, uri: str) -> Document:
    draft = Draft(uri)
    numbered = enumerate(_split(text, uri)[1], 1)
    rows = [(n, [squeeze(cell) for cell in row]) for n, row in islice(numbered, MAX_SHEET_ROWS)]
    write_sheet(draft, rows, last_row=max((n for n, row in numbered if any(row)), default=0))
    return draft.finish()


def sheets(text: str, uri: str) -> Iterator[Sheet]:
    separator, rows = _split(text, uri)
    return find_sheets(name_of(uri), rows, separator)


def _split(text: str, uri: str) -> tuple[str, Iterator[list[str]]]:
    """The separator, and the rows."""
    if text.startswith("```"):
        text = _FENCE.sub("", text)
    if hint := _EXCEL_HINT.match(text):
        separator, text = hint[1], text[hint.end() + 1 :]
    else:
        separator = max(_SEPARATORS, key=lambda each: _fit(text[:_SAMPLE], each))
    return separator, _rows(text, separator, uri)


def _fit(sample: str, separator: str) -> tuple[int, int]:
    """How many rows the separator splits, and how many of them alike."""
    rows = csv.reader(StringIO(sample), delimiter=separator, skipinitialspace=True)
    widths = Counter(len(row) for row in rows if len(row) > 1)
    alike = max(widths.values(), default=0)
    return widths.total() + alike, alike


def _rows(text: str, separator: str, uri: str) -> Iterator[list[str]]:
    """A last line is added, which only a quote that is never closed can swallow."""
    lines = chain((line[0] for line in _LINE.finditer(text)), [_END])
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            if row == [_END]:
                return
            if row and row[-1].endswith(_END):
                break
            yield row
            line = reader.line_num + 1
    except csv.Error as error:
        cause = f"a value on line {line} is too long, or its quote is never closed"
        raise UnreadableError(uri, cause) from error
    raise UnreadableError(uri, f"a quote opened on line {line} is never closed")
