"""What the SQL engine is given, what it returns, and its limits."""

from sounding.domain.base import Data
from sounding.domain.documents import Table

SECONDS = 60
MEGABYTES = 2000
MAX_SQL = 8000
MAX_ROWS = 200
MAX_CELLS = 1000
MAX_CELL = 200

ORIGIN = "source_table"
"""The column of a union that names the table which each row came from."""


class Query(Data):
    sql: str
    inputs: dict[str, float] = {}  # noqa: RUF012
    tables: dict[str, Table] = {}  # noqa: RUF012
    """By their names in SQL."""
    unions: dict[str, tuple[str, ...]] = {}  # noqa: RUF012
    """Views that stack tables with the same columns."""
    grounds: tuple[str, ...] = ()
    """The texts that inputs and other figures in the query may come from."""


class Result(Data):
    sql: str = ""
    """The query as it was run, without comments."""
    columns: tuple[str, ...] = ()
    rows: tuple[tuple[str, ...], ...] = ()
    tables: tuple[str, ...] = ()
    """The tables that it read."""
    inputs: tuple[str, ...] = ()
    """The inputs that it used."""
    error: str = ""

    @property
    def text(self) -> str:
        """A Markdown table."""
        rows = [self.columns, ["---"] * len(self.columns), *self.rows]
        return "\n".join(f"| {' | '.join(c.replace('|', '/') for c in row)} |" for row in rows)
