"""An in-memory DuckDB database of a query's tables, with no access to files or the network."""

from collections.abc import Mapping
from typing import Literal

import duckdb

from sounding.domain.documents import Table
from sounding.tools.calculation.query import MEGABYTES, ORIGIN, Query

Variation = Literal["none", "values", "odd rows", "even rows", "first row"]

_TYPES = {"text": "VARCHAR", "integer": "BIGINT", "number": "DOUBLE", "date": "DATE"}
_IS_TOTAL = "is  total"
"""No column is called so, since their names have single spaces."""
_ROWS = {"odd rows": "rowid % 2 = 1", "even rows": "rowid % 2 = 0", "first row": "rowid = 0"}


class Database:
    """Rows are kept in the schema `stored`. A query sees them through views, which can vary."""

    def __init__(self) -> None:
        self.connection = duckdb.connect(
            config={
                "threads": 1,  # so that sums and row order repeat exactly
                "memory_limit": f"{MEGABYTES // 2}MB",
                "temp_directory": "",
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "python_enable_replacements": False,
            }
        )
        self.connection.execute("SET enable_progress_bar = false")
        self.tables: dict[str, Table] = {}
        self._unions: Mapping[str, tuple[str, ...]] = {}

    def load(self, query: Query, names: set[str]) -> None:
        """Load the tables behind some names, then shut off all outside access."""
        self._unions = {name: parts for name, parts in query.unions.items() if name in names}
        names = names.union(*self._unions.values())
        self.tables = {name: table for name, table in query.tables.items() if name in names}
        self.connection.execute("CREATE SCHEMA stored")
        for name, table in self.tables.items():
            types = {column.name: _TYPES[column.kind] for column in table.columns}
            self.connection.execute(
                f"CREATE TABLE stored.{_quote(name)} AS FROM read_csv(?, columns = ?,"
                " header = false, auto_detect = false, delim = ',', quote = '\"', escape = '\"')"
                f" WHERE ? OR NOT {_quote(_IS_TOTAL)}",
                [table.path, {**types, _IS_TOTAL: "BOOLEAN"}, table.with_totals],
            )
        self.connection.execute("SET enable_external_access = false; SET lock_configuration = true")

    def vary(self, variation: Variation) -> None:
        for name, table in self.tables.items():
            columns = [
                f"{_quote(column.name)} * (2 + rowid % 5) + rowid + 1 AS {_quote(column.name)}"
                if variation == "values" and column.is_measure
                else _quote(column.name)
                for column in table.columns
            ]
            self.connection.execute(
                f"CREATE OR REPLACE VIEW main.{_quote(name)} AS SELECT {', '.join(columns)}"
                f" FROM stored.{_quote(name)} WHERE {_ROWS.get(variation, 'true')}"
            )
        for name, parts in self._unions.items():
            stacked = " UNION ALL BY NAME ".join(
                f"SELECT *, '{part}' AS {ORIGIN} FROM main.{_quote(part)}" for part in parts
            )
            self.connection.execute(f"CREATE OR REPLACE VIEW main.{_quote(name)} AS {stacked}")

    def holds(self, value: float | str, *, whole: bool = False) -> bool:
        """Whether some cell is this number, or contains this text, or with `whole` is this text."""
        test = "{}::VARCHAR = $1" if whole else "contains(lower({}::VARCHAR), lower($1))"
        test = test if isinstance(value, str) else "abs({}) = $1"
        for name, table in self.tables.items():
            columns = [c for c in table.columns if c.is_numeric != isinstance(value, str)]
            tests = " OR ".join(test.format(_quote(column.name)) for column in columns)
            sql = f"SELECT 1 FROM stored.{_quote(name)} WHERE {tests} LIMIT 1"
            if tests and self.connection.execute(sql, [value]).fetchall():
                return True
        return False


def _quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
