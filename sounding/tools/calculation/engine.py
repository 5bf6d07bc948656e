"""The calculation process: runs one query, and refuses figures that were typed and not computed."""

import math
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, time
from decimal import Decimal

import duckdb

from sounding.domain.errors import CallError
from sounding.domain.figures import figures, occurs, ungrounded
from sounding.domain.sanitize import sanitize
from sounding.domain.text import squeeze
from sounding.tools.calculation.database import Database, Variation
from sounding.tools.calculation.query import (
    MAX_CELL,
    MAX_CELLS,
    MAX_ROWS,
    MEGABYTES,
    SECONDS,
    Query,
    Result,
)
from sounding.tools.calculation.syntax import Parsed, parse
from sounding.tools.reading.secrets import redact
from sounding.tools.reading.worker import end_in, limit_memory

_CONSTANTS = {
    *range(13),
    *(24, 30, 36, 52, 60, 365, 365.25, 3600, 1024),
    *(0.25, 0.5, 0.75, 0.9, 0.95, 0.99),
    *(float(f"1e{power}") for power in range(-9, 13)),
}
_IDENTITIES = {"0", "1", "100"}
"""What a difference, a rank or the sum of shares comes to, whatever the data."""
_PERIOD = re.compile(
    r"(?<![\d.,])(?:(?:19|20)\d\d(?:[-–/]\d\d){0,2}(?![.,]?\d| ?%)"
    r"|(?:1[0-2]|[1-9]|24|36)[- ](?:day|week|month|quarter|year)s?\b)|\b(?:FY ?\d\d|[QH][1-4])\b",
    re.IGNORECASE,
)
_DATE_PART = re.compile(r"[-/]?(?:[0-2]\d|3[01])(?:[-/]\d\d)?")
_VARIATIONS: tuple[Variation, ...] = ("values", "odd rows", "even rows", "first row")

Rows = list[tuple[str, ...]]


def main() -> None:
    limit_memory(MEGABYTES * 10**6)
    end_in(SECONDS + 5)
    try:
        result = run(Query.model_validate_json(sys.stdin.buffer.read()))
    except CallError as error:
        result = Result(error=str(error))
    sys.stdout.buffer.write(result.model_dump_json().encode())


def run(query: Query) -> Result:
    database = Database()
    try:
        parsed = parse(database.connection, query.sql)
        inputs = _check_inputs(query, parsed)
        database.load(query, parsed.tables)
        database.vary("none")
        columns, rows = _fetch(database, parsed.sql, inputs)
        if not (database.tables or inputs):
            raise CallError("The query uses no input and no table. Pass cited figures as inputs.")
        _check_size(columns, rows)
        _check_literals(database, parsed, query)
        _check_dependence(database, parsed, inputs, rows)
    except (duckdb.OutOfMemoryException, MemoryError) as error:
        raise CallError(f"The query needs more than {MEGABYTES} MB.") from error
    except duckdb.Error as error:
        cause = squeeze(redact(str(error).partition("\nLINE ")[0]))[:400]
        raise CallError(f"The query failed: {cause}") from error
    return Result(
        sql=parsed.sql,
        columns=columns,
        rows=tuple(rows),
        tables=tuple(database.tables),
        inputs=tuple(inputs),
    )


def _check_inputs(query: Query, parsed: Parsed) -> dict[str, float]:
    """The inputs that the query uses."""
    if missing := parsed.inputs - query.inputs.keys():
        raise CallError(f"${min(missing)} is not among the inputs.")
    used = {name: value for name, value in query.inputs.items() if name in parsed.inputs}
    for name, value in used.items():
        if not math.isfinite(value) or not occurs(value, query.grounds):
            raise CallError(
                f"The input {name} = {value:.15g} is not in the cited passages or the question. "
                "Cite the passage that states it, and give the figure as it is stated."
            )
    return used


def _fetch(
    database: Database, sql: str, inputs: Mapping[str, float]
) -> tuple[tuple[str, ...], Rows]:
    cursor = database.connection.execute(sql, dict(inputs))
    rows = [tuple(map(_format, row)) for row in cursor.fetchmany(MAX_ROWS + 1)]
    return tuple(squeeze(column[0]) for column in cursor.description), rows


def _format(value: object) -> str:
    """Numbers get six significant digits or two decimals, whichever is finer, and no exponent."""
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case float() | Decimal():
            size = abs(float(value))
            if not size < 1e30:
                raise CallError("A result is not a finite number. Guard divisions with nullif.")
            rounded = Decimal(f"{value:.2f}" if size >= 10_000 else f"{value:.6g}")
            return f"{rounded.normalize() + 0:f}"
        case datetime() if value.time() == time():
            return value.date().isoformat()
        case str() if not value.isalpha() and len(value) > 12:
            value = redact(value)
    return squeeze(str(value))


def _check_size(columns: tuple[str, ...], rows: Rows) -> None:
    if not any(map(any, rows)):
        raise CallError("The result is empty. Check the filters against the columns' values.")
    longest = max(len(cell) for row in (columns, *rows) for cell in row)
    if len(rows) > MAX_ROWS or len(rows) * len(columns) > MAX_CELLS or longest > MAX_CELL:
        raise CallError(
            f"The result passes {MAX_ROWS} rows, {MAX_CELLS} cells or {MAX_CELL} characters "
            "in a cell or label. Aggregate it, and label each column."
        )


def _check_literals(database: Database, parsed: Parsed, query: Query) -> None:
    """Each figure that the query spells is a common factor, a period, or in the sources."""
    headers = (
        text
        for name, table in database.tables.items()
        for text in (name, table.name, table.caption, *(c.name for c in table.columns))
    )
    known = [*query.grounds, *headers]
    typed = [
        f"{number:.15g}"
        for number in parsed.numbers - _CONSTANTS
        if not _PERIOD.fullmatch(f"{number:.15g}")
        and not (occurs(number, known) or occurs(-number, known) or database.holds(number))
    ]
    for text in parsed.texts:
        is_plain = sanitize(text, known) == squeeze(text) or not re.search(r"[^\W\d_]{2}", text)
        if not is_plain and not any(text in each for each in known) and not database.holds(text):
            raise CallError(f"The text {text[:60]!r} holds an address or markup. Use plain words.")
        words = "" if _DATE_PART.fullmatch(text.strip("%")) else _PERIOD.sub("…", text)
        spelled = {f.text for f in figures(words) if f.value not in _CONSTANTS or "%" in f.text}
        unknown = [figure for figure in spelled if ungrounded(figure, known)]
        if unknown and not database.holds(text.strip("%")):
            typed += unknown
    if typed:
        raise CallError(
            f"The query holds the figure {min(typed)}, which is in no cited passage or table. "
            "Pass it as an input from the passage that states it, or compute it."
        )


def _check_dependence(
    database: Database, parsed: Parsed, inputs: Mapping[str, float], rows: Rows
) -> None:
    """A metamorphic test: a figure that survives every change to the data did not come from it."""
    fixed = _figures(rows)
    spelled = {f"{number:.15g}" for number in parsed.numbers - {0, 1}}
    if {cell for row in rows for cell in row} <= spelled and not fixed:
        raise CallError("The result holds no figure that was computed.")
    moved = {name: value * (2 + at) + 1 for at, (name, value) in enumerate(inputs.items())}
    tried = set()
    for variation in _VARIATIONS:
        if not fixed:
            return
        with suppress(duckdb.Error, CallError):  # a failure or no rows shows nothing either way
            database.vary(variation)
            if other := _fetch(database, parsed.sql, moved if variation == "values" else inputs)[1]:
                fixed &= _figures(other)
                tried.add(variation)

    def is_data(cell: str) -> bool:
        """A label from a table, or a number that a filter picked, which other values then miss."""
        if "values" in tried or not re.fullmatch(r"-?\d+(\.\d+)?", cell):
            return database.holds(cell, whole=True)
        return float(cell) in inputs.values() or database.holds(abs(float(cell)))

    cells = dict.fromkeys(cell for row in rows for cell in row if _figures([(cell,)]) & fixed)
    if typed := next((cell for cell in cells if not is_data(cell)), ""):
        raise CallError(
            f"The result {typed} stays the same whatever the inputs and tables hold. "
            "Compute it from them. If it is a label, write it in words or as a period, such as Q3."
        )


def _figures(rows: Rows) -> set[str]:
    """The figures in a result, but for periods and identities."""
    cells = {_PERIOD.sub("…", cell) for row in rows for cell in row}
    return {figure.text for cell in cells for figure in figures(cell)} - _IDENTITIES
