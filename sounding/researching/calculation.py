"""Calculations in SQL over cited figures and the user's tables, recorded as evidence."""

import asyncio
from collections.abc import Sequence
from pathlib import PurePath

from sounding.domain.base import digest
from sounding.domain.documents import Document, Table
from sounding.domain.errors import CallError
from sounding.domain.events import RetrievedEvidence
from sounding.domain.evidence import Evidence, Source
from sounding.domain.figures import occurs, ungrounded
from sounding.domain.sanitize import sanitize
from sounding.models.budget import WRITING
from sounding.models.schema import Label, Reply
from sounding.researching.passages import LabelledPassages
from sounding.researching.queries import candidates
from sounding.researching.tables import OpenTables, open_tables
from sounding.runtime.step import Step
from sounding.storage.record import CallUsage
from sounding.tools.calculation import Query, Result, calculate
from sounding.tools.calculation.query import MAX_ROWS
from sounding.tools.passages import passages

_MOST = 8
_ROUNDS = 3


class Operand(Reply):
    name: str
    value: float
    cites: Label


class Calculation(Reply):
    title: str
    inputs: list[Operand]
    sql: str


class Calculations(Reply):
    calculations: list[Calculation]
    open: list[str] = []  # noqa: RUF012


class _RefusedError(Exception):
    """A calculation that the model may correct."""


async def calculations(
    step: Step, goals: Sequence[str], evidence: Sequence[RetrievedEvidence]
) -> list[RetrievedEvidence]:
    """The results for some goals, then the evidence that they drew on.

    One call serves all goals. Another is made only to correct a query or to open a file.
    """
    if not (goals := [goal for goal in goals if goal.strip()]):
        return []
    uris = {each.source.uri for each in evidence}
    tables = await open_tables(step, goals, uris)
    shelf = LabelledPassages.of(_without_rows(evidence, tables), least=0)
    found: list[RetrievedEvidence] = []
    done: list[str] = []
    failures: list[tuple[str, str]] = []
    for turn in range(_ROUNDS):
        variables = {
            "goals": goals,
            "rows": MAX_ROWS,
            "tables": tables.describe(),
            "unopened": tables.unopened_names,
            "passages": shelf.items,
            "done": done,
            "failures": [failure for _, failure in failures],
        }
        try:
            reply = await step.at(f"ask{turn + 1}").ask(
                "researcher",
                "calculator",
                Calculations,
                variables,
                choices=shelf.choices,
                share=WRITING,
            )
        except CallError as error:
            step.record_failure(_subject(step, "; ".join(goals), evidence), error)
            failures = []
            break
        failures = failures if not reply.calculations else []
        for each in reply.calculations[:_MOST]:
            try:
                found += await _run(step, each, shelf, tables)
                done = [*done, each.title]
            except _RefusedError as refusal:
                failures.append((each.title, f"{each.model_dump_json()}\nIt failed: {refusal}"))
        if more := {uri for uri in tables.unopened if PurePath(uri).name in reply.open}:
            tables = await open_tables(step, goals, uris := uris | more)
        elif not (failures and reply.calculations):
            break
    for title, _ in failures:
        step.gap(_subject(step, title, evidence), step.translate("why_unverified"), "search")
    unique = {each.evidence.id: each for each in found}.values()
    found = sorted(unique, key=lambda each: each.source.kind != "calculation")
    step.found(found)
    return found


def _without_rows(
    evidence: Sequence[RetrievedEvidence], tables: OpenTables
) -> list[RetrievedEvidence]:
    """The passages of an open table would only repeat what a query can read."""
    opened = {(table.uri, table.name) for table in tables.tables.values()}
    return [
        each
        for each in evidence
        if (each.source.uri, each.evidence.heading or each.source.title) not in opened
    ]


def _subject(step: Step, text: str, evidence: Sequence[RetrievedEvidence]) -> str:
    return step.printable(text, evidence) or step.translate("calculation")


async def _run(
    step: Step, calculation: Calculation, shelf: LabelledPassages, tables: OpenTables
) -> list[RetrievedEvidence]:
    drawn: list[RetrievedEvidence] = []
    for operand in calculation.inputs:
        cited = shelf.chosen([operand.cites])
        if not occurs(operand.value, step.grounds(cited)):
            raise _RefusedError(f"{operand.cites} does not state {operand.value:.15g}")
        drawn += cited if not occurs(operand.value, step.grounds([])) else ()
    inputs = {operand.name.lstrip("$"): operand.value for operand in calculation.inputs}
    grounds = step.grounds(drawn)

    async def run(_: CallUsage) -> object:
        library = await step.session.library()
        try:
            current = await tables.current(step)
            query = Query(
                sql=calculation.sql,
                inputs=inputs,
                tables=current,
                unions=tables.unions,
                grounds=tuple(grounds),
            )
            result = await asyncio.to_thread(calculate, query)
            used = [current[name] for name in result.tables]
            documents = [await library.document(uri) for uri in dict.fromkeys(t.uri for t in used)]
        except CallError as error:
            return {"error": str(error)}
        return {
            "result": result.model_dump(mode="json"),
            "read": [_describe_use(step, table) for table in used],
            "documents": [await step.session.keep(document) for document in documents],
        }

    request = {**calculation.model_dump(), "from": [each.evidence.id for each in drawn]}
    reply = await step.tool("calculation", {**request, "tables": list(tables.tables)}, run)
    if "error" in reply:
        raise _RefusedError(reply["error"])
    result = Result.model_validate(reply["result"])
    for key in reply["documents"]:
        file = await step.load(Document, key)
        drawn += candidates(file, key, (await asyncio.to_thread(passages, file))[:1])
    given = [f"${name} = {inputs[name]:.15g}" for name in result.inputs]
    text = "\n\n".join([result.text, "\n".join([*reply["read"], *given]), result.sql])
    title = _title(step, calculation.title, [*step.grounds(drawn), text])
    document = Document(uri=f"calculation:{digest(text)[:12]}", title=title, text=text)
    source = Source.of(document)
    sources = tuple(dict.fromkeys(each.evidence.id for each in drawn))
    whole = Evidence.of(source, document, 0, len(text)).model_copy(update={"inputs": sources})
    key = await step.session.keep(document)
    return [RetrievedEvidence(evidence=whole, source=source, document=key), *drawn]


def _title(step: Step, title: str, grounds: Sequence[str]) -> str:
    """A title is among a claim's grounds, so it may bring no figure of its own."""
    title = sanitize(title, grounds)
    return title if title and not ungrounded(title, grounds) else step.translate("calculation")


def _describe_use(step: Step, table: Table) -> str:
    text = step.translate("rows_read", table=table.label, count=str(table.rows))
    if table.left_out:
        text += f" ({step.translate('left_out', what='; '.join(table.left_out))})"
    return text
