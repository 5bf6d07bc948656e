"""Choosing the tables that bear on some goals, and naming them for SQL."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import takewhile
from pathlib import PurePath

from sounding.domain.documents import Table
from sounding.tools.terms import content_terms

_MOST_FOLDERS = 3
_KEYWORDS = {"all", "check", "default", "end", "group", "order", "summarize", "table", "union"}
"""Words that SQL reserves and a file may be called."""


def tell_apart(tables: Sequence[Table]) -> list[Table]:
    """Files of one name get the folders in which their paths differ."""
    folders: dict[str, set[PurePath]] = {}
    for path in (PurePath(table.uri) for table in tables):
        folders.setdefault(path.name, set()).add(path.parent)

    def find_folder(path: PurePath) -> str:
        levels = zip(*(each.parts for each in folders[path.name]), strict=False)
        shared = [*takewhile(lambda names: len(set(names)) == 1, levels)]
        return "/".join(path.parent.parts[len(shared) :][-_MOST_FOLDERS:])

    return [t.model_copy(update={"folder": find_folder(PurePath(t.uri))}) for t in tables]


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
        sheet = "" if table.name == path.stem else table.name
        name = _unused(_identifier(f"{path.stem} {table.folder} {sheet}"), named)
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
