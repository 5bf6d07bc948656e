"""Choosing the tables that bear on some goals, and naming them for SQL."""

import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import PurePath

from sounding.domain.documents import Table
from sounding.tools.terms import content_terms

_KEYWORDS = {"all", "check", "default", "end", "group", "order", "summarize", "table", "union"}
"""Words that SQL reserves and a file may be called."""


def select_files(tables: Sequence[Table], goals: str, found: Collection[str]) -> list[str]:
    """The files that a search found or the goals describe, and those with like columns.

    A search returns a few of 24 monthly files, and a total needs them all.
    """
    wanted = _terms(goals)
    chosen = [
        table
        for table in tables
        if table.uri in found
        or PurePath(table.uri).name.casefold() in goals.casefold()
        or len(wanted & _terms(" ".join([table.label, table.caption, *_header(table)]))) > 1
    ]
    headers = {_header(table) for table in chosen}
    alike = (t for t in tables if any(_overlap(_header(t), header) for header in headers))
    return list(dict.fromkeys(table.uri for table in (*chosen, *alike)))


def name_tables(tables: Iterable[Table]) -> tuple[dict[str, Table], dict[str, tuple[str, ...]]]:
    """Each table under a distinct name, and a union for each set with the same columns."""
    named: dict[str, Table] = {}
    groups: dict[frozenset[str], list[str]] = {}
    for table in tables:
        path = PurePath(table.uri)
        name = _identifier(path.stem if table.name == path.stem else f"{path.stem} {table.name}")
        if name in named:
            name = _identifier(f"{path.parent.name} {name}")
        name = _unused(name, named)
        named[name] = table
        groups.setdefault(_header(table), []).append(name)
    unions: dict[str, tuple[str, ...]] = {}
    for names in groups.values():
        if len(names) > 1:
            words = (word for word in names[0].split("_") if not word.isdigit())
            shared = [word for word in words if all(word in name.split("_") for name in names)]
            name = "_".join(["all", *(shared or ["tables"])])
            unions[_unused(name, {*named, *unions})] = tuple(names)
    for name, table in list(named.items()):
        if table.totals:
            named[_unused(f"{name}_with_totals", {*named, *unions})] = table.including_totals()
    return named, unions


def _terms(text: str) -> set[str]:
    return set(content_terms(text.replace("_", " ")))


def _header(table: Table) -> frozenset[str]:
    return frozenset(column.name.casefold() for column in table.columns)


def _overlap(one: frozenset[str], other: frozenset[str]) -> bool:
    return 2 * len(one & other) > max(len(one), len(other))


def _identifier(text: str) -> str:
    name = re.sub(r"\W+", "_", text.lower()).strip("_")
    return name if name[:1].isalpha() and name not in _KEYWORDS else f"t_{name}"


def _unused(name: str, taken: Collection[str]) -> str:
    names = (name if n == 1 else f"{name}_{n}" for n in range(1, len(taken) + 2))
    return next(each for each in names if each not in taken)
