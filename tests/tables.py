"""Reading a file's tables back as plain names and values."""

import csv
from collections import namedtuple
from pathlib import Path
from tempfile import TemporaryDirectory

from sounding.tools.reading import read_tables

Typed = namedtuple("Typed", "name columns rows left_out caption")


def read_typed(path):
    with TemporaryDirectory() as folder:
        return [_typed(table) for table in read_tables(path, Path(folder))]


def _typed(table):
    with Path(table.path).open(encoding="utf-8", newline="") as file:
        rows = tuple(
            tuple(
                (float(cell) if column.is_numeric else cell) if cell else None
                for column, cell in zip(table.columns, row[:-1], strict=True)
            )
            for row in csv.reader(file)
            if row[-1] == "0"
        )
    assert len(rows) == table.rows
    names = tuple(column.name for column in table.columns)
    return Typed(table.name, names, rows, table.left_out, table.caption)
