"""The user's tables that bear on a calculation, and what a model is shown of them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath

from sounding.domain.documents import Column, Table
from sounding.domain.errors import CallError, UnreadableError
from sounding.prompts.markup import tag
from sounding.runtime.step import Step
from sounding.storage.record import CallUsage
from sounding.tools.calculation.catalog import name_tables, select_files, tell_apart
from sounding.tools.calculation.query import ORIGIN

_MOST_NAMED = 100


@dataclass(frozen=True)
class OpenTables:
    tables: dict[str, Table] = field(default_factory=dict)
    unions: dict[str, tuple[str, ...]] = field(default_factory=dict)
    unopened: Sequence[str] = ()
    unreadable: Sequence[str] = ()

    @property
    def unopened_names(self) -> list[str]:
        return [PurePath(uri).name for uri in self.unopened[:_MOST_NAMED]]

    def describe(self) -> list[str]:
        """Each table's columns. Tables with the same columns are described once."""
        stacked = {name for parts in self.unions.values() for name in parts}
        texts = [
            tag("table", _columns([table]), sql_name=name, **_facts(table))
            for name, table in self.tables.items()
            if name not in stacked and not table.with_totals
        ]
        for name, parts in self.unions.items():
            members = [self.tables[part] for part in parts]
            lines = [
                _columns(members),
                f"{ORIGIN} text: which of these tables the row is from. Each can be read alone.",
                *(
                    f"{part}: {'; '.join(filter(None, _facts(table).values()))}"
                    for part, table in zip(parts, members, strict=True)
                ),
            ]
            texts.append(tag("table", "\n".join(lines), sql_name=name))
        if whole := [name for name, table in self.tables.items() if table.with_totals]:
            texts.append(f"The same with their rows of totals, never to sum: {', '.join(whole)}\n")
        if names := [PurePath(uri).name for uri in self.unreadable[:_MOST_NAMED]]:
            texts.append(f"Unreadable, so make no total that needs them: {'; '.join(names)}\n")
        return texts

    async def current(self, step: Step) -> dict[str, Table]:
        """The same tables with their rows, which the run's record does not hold."""
        library = await step.session.library()
        current = {}
        for name, table in self.tables.items():
            try:
                sheets = {each.name: each for each in await library.tables(table.uri)}
                sheet = sheets[table.name].model_copy(update={"folder": table.folder})
                current[name] = sheet.including_totals() if table.with_totals else sheet
            except (UnreadableError, KeyError):
                raise CallError(f"{table.label} can no longer be read.") from None
        return current


async def open_tables(step: Step, goals: Sequence[str], found: Collection[str]) -> OpenTables:
    """Records a "tables" call, whose reply lists every table that the model is then shown."""
    if not (uris := step.brief.tables):
        return OpenTables()
    found = [uri for uri in uris if uri in found]

    async def read(_: CallUsage) -> object:
        library = await step.session.library()
        tables: list[Table] = []
        problems: dict[str, str] = {}
        for uri in uris:
            try:
                tables += await library.tables(uri)
            except UnreadableError as error:
                problems[uri] = error.cause
        tables = tell_apart(tables)
        chosen = select_files(tables, " ".join(goals), found)
        shown = [table for table in tables if table.uri in chosen]
        return {
            "shown": [table.model_dump(mode="json", exclude={"path"}) for table in shown],
            "problems": problems,
        }

    reply = await step.tool("tables", {"goals": list(goals), "found": found}, read)
    for uri, cause in reply["problems"].items():
        step.gap(uri, step.translate("why_unreadable", cause=cause))
    tables = [Table.model_validate(table) for table in reply["shown"]]
    seen = {*reply["problems"], *(table.uri for table in tables)}
    return OpenTables(
        *name_tables(tables), [uri for uri in uris if uri not in seen], list(reply["problems"])
    )


def _facts(table: Table) -> dict[str, str]:
    return {
        "origin": table.label,
        "size": f"{table.rows} rows",
        "caption": table.caption,
        "left_out": "; ".join(table.left_out),
    }


def _columns(tables: Sequence[Table]) -> str:
    columns: dict[str, list[Column]] = {}
    for column in (column for table in tables for column in table.columns):
        columns.setdefault(column.name.casefold(), []).append(column)
    return "\n".join(_column(parts) for parts in columns.values())


def _column(parts: Sequence[Column]) -> str:
    """A column's type, with its values if they are few and else their range."""
    first = parts[0]
    values = {value for part in parts for value in part.values}
    ordered = sorted(values, key=float if all(part.is_numeric for part in parts) else str)
    if all(part.is_listed for part in parts) and len(values) <= Column.MOST_LISTED:
        shown = " | ".join(ordered)
    else:
        shown = f"{ordered[0]} … {ordered[-1]}"
    return f'"{first.name}" {first.kind}: {shown}'
