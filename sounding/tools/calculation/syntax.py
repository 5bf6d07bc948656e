"""Static checks on a query's syntax tree, and the tables, inputs and literals that it names."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import duckdb

from sounding.domain.errors import CallError
from sounding.tools.calculation.query import MAX_SQL

_QUOTED_OR_COMMENT = re.compile(r"""('[^']*'|"[^"]*")|--[^\n]*|/\*.*?\*/""", re.DOTALL)
_GENERATORS = {"range", "generate_series", "unnest"}
_UNREPEATABLE = re.compile(
    r"random|uuid.*|gen_random_uuid|now|today|(get_)?current_.*|localtime.*|transaction_timestamp"
)


@dataclass
class Parsed:
    sql: str
    tables: set[str] = field(default_factory=set)
    inputs: set[str] = field(default_factory=set)
    numbers: set[float] = field(default_factory=set)
    texts: set[str] = field(default_factory=set)
    """Its string literals and column labels."""


def parse(connection: duckdb.DuckDBPyConnection, sql: str) -> Parsed:
    """Accepts one repeatable SELECT. Comments are dropped, since they could say anything."""
    if len(sql) > MAX_SQL:
        raise CallError(f"The query is longer than {MAX_SQL} characters. Shorten it.")
    sql = _QUOTED_OR_COMMENT.sub(lambda match: match[1] or " ", sql)
    sql = "\n".join(line.rstrip() for line in sql.strip().rstrip(";").splitlines() if line.strip())
    [(serialised,)] = connection.execute("SELECT json_serialize_sql(?)", [sql]).fetchall()
    tree = json.loads(serialised)
    if tree["error"] and tree["error_type"] == "parser":
        raise CallError(f"The query is not valid SQL: {tree['error_message']}")
    if tree["error"] or len(tree["statements"]) != 1:
        raise CallError("Write one SELECT statement. Use FILTER (WHERE …) in place of PIVOT.")
    parsed = Parsed(sql)
    for node in _nodes(tree):
        parsed.texts.update(filter(None, [node.get("alias")]), node.get("aliases", ()))
        parsed.texts.update(node.get("column_name_alias", ()))
        match node:
            case {"type": "BASE_TABLE", "table_name": name}:
                parsed.tables.add(name.lower())
            case {"type": "TABLE_FUNCTION", "function": {"function_name": name}}:
                if name not in _GENERATORS:
                    raise CallError(f"{name} is not available. Read only the tables shown.")
            case {"function_name": name} if _UNREPEATABLE.fullmatch(name):
                raise CallError(f"{name} is not available: the result must be repeatable.")
            case {"column_names": ["current_date" | "current_timestamp" as name]}:
                raise CallError(f"{name} is not available: the result must be repeatable.")
            case {"class": "PARAMETER", "identifier": name}:
                parsed.inputs.add(name)
            case {"class": "CONSTANT", "literal": {"kind": "INTEGER" | "NUMERIC", "text": text}}:
                parsed.numbers.add(abs(float(text)))
            case {"class": "CONSTANT", "literal": {"text": str(text)}}:
                parsed.texts.add(text)
        if node.get("sample"):
            raise CallError("Sampling is not available: the result must be repeatable.")
    return parsed


def _nodes(tree: Any) -> Iterator[dict[str, Any]]:
    if isinstance(tree, dict):
        yield tree
        tree = list(tree.values())
    if isinstance(tree, list):
        for child in tree:
            yield from _nodes(child)
