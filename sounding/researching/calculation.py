"""Calculations over cited figures and the user's tables, recorded as evidence."""

import ast
import asyncio
from collections.abc import Sequence
from pathlib import PurePath
from typing import Annotated

from sounding.domain.base import digest
from sounding.domain.documents import Document, Table
from sounding.domain.errors import CallError, UnreadableError
from sounding.domain.events import RetrievedEvidence
from sounding.domain.evidence import Evidence, Source
from sounding.domain.figures import occurs
from sounding.domain.sanitize import sanitize
from sounding.domain.text import squeeze
from sounding.models.budget import WRITING
from sounding.models.schema import Label, Reply, one_of
from sounding.models.window import TruncatableList
from sounding.prompts.markup import tag
from sounding.researching.passages import LabelledPassages
from sounding.researching.queries import candidates
from sounding.runtime.step import Step
from sounding.storage.record import CallUsage
from sounding.tools.calculation import GUIDE, calculate
from sounding.tools.passages import passages

_MOST = 4
_FILES = 12
_SAMPLE_ROWS = 5


class Operand(Reply):
    name: str
    value: float
    cites: Label


class Program(Reply):
    title: str
    inputs: list[Operand]
    files: list[Annotated[str, one_of("files")]]
    code: str


async def calculations(
    step: Step, goals: Sequence[str], evidence: Sequence[RetrievedEvidence]
) -> list[RetrievedEvidence]:
    """A result for each goal that could be computed, and the evidence that it drew on."""
    goals = [goal for goal in goals if goal.strip()][:_MOST]
    if not goals:
        return []
    files = await _files(step, evidence)
    jobs = (_calculated(step.at(str(n)), goal, evidence, files) for n, goal in enumerate(goals, 1))
    found = [each for results in await asyncio.gather(*jobs) for each in results]
    step.found(found)
    return found


async def _files(
    step: Step, evidence: Sequence[RetrievedEvidence]
) -> dict[str, tuple[RetrievedEvidence, list[Table]]]:
    """The user's tables by label, those that the evidence came from first."""
    cited = {each.source.uri for each in evidence}
    files: dict[str, tuple[RetrievedEvidence, list[Table]]] = {}
    for uri in sorted(step.brief.tables, key=lambda uri: uri not in cited)[:_FILES]:

        async def read(_: CallUsage, uri: str = uri) -> object:
            try:
                document, tables = await (await step.session.library()).table(uri)
            except UnreadableError as error:
                return {"error": error.cause}
            keys = [await step.save(table) for table in tables]
            return {"document": await step.session.keep(document), "tables": keys}

        reply = await step.tool("tables", uri, read)
        if "error" in reply:
            step.gap(uri, step.translate("why_unreadable", cause=reply["error"]))
            continue
        document = await step.load(Document, reply["document"])
        opening = (await asyncio.to_thread(passages, document))[:1]
        for found in candidates(document, reply["document"], opening):
            files[f"F{len(files) + 1}"] = (
                found,
                [await step.load(Table, k) for k in reply["tables"]],
            )
    return files


async def _calculated(
    step: Step,
    goal: str,
    evidence: Sequence[RetrievedEvidence],
    files: dict[str, tuple[RetrievedEvidence, list[Table]]],
) -> list[RetrievedEvidence]:
    shelf = LabelledPassages.of(evidence)
    previews = TruncatableList(
        _preview(label, found.source.uri, table)
        for label, (found, tables) in files.items()
        for table in tables
    )
    variables = {"goal": goal, "guide": GUIDE, "tables": previews, "passages": shelf.items}
    choices = {**shelf.choices, "files": list(files)}
    failure = ""
    for _ in range(2):
        try:
            program = await step.ask(
                "researcher",
                "calculator",
                Program,
                {**variables, "failure": failure},
                choices=choices,
                share=WRITING,
            )
        except CallError as error:
            step.record_failure(step.printable(goal, evidence), error)
            return []
        try:
            return await _run(step, program, shelf, files)
        except _Refused as refusal:
            failure = f"{program.model_dump_json()}\nIt failed: {refusal}"
    step.gap(step.printable(goal, evidence), step.translate("why_unverified"))
    return []


class _Refused(Exception):
    """A program that the model may correct."""


async def _run(
    step: Step,
    program: Program,
    shelf: LabelledPassages,
    files: dict[str, tuple[RetrievedEvidence, list[Table]]],
) -> list[RetrievedEvidence]:
    used = [files[label] for label in dict.fromkeys(program.files) if label in files]
    drawn = {found.evidence.id: found for found, _ in used}
    for operand in program.inputs:
        cited = shelf.chosen([operand.cites])
        if not occurs(operand.value, step.grounds(cited)):
            raise _Refused(f"{operand.cites} does not state {operand.value:g}")
        drawn |= {each.evidence.id: each for each in cited}
    grounds = step.grounds(drawn.values())
    inputs = {operand.name: operand.value for operand in program.inputs}
    tables = [table for _, sheets in used for table in sheets]

    async def run(_: CallUsage) -> object:
        try:
            return {
                "result": await asyncio.to_thread(calculate, program.code, inputs, tables, grounds)
            }
        except CallError as error:
            return {"error": str(error)}

    reply = await step.tool("calculation", {**program.model_dump(), "from": list(drawn)}, run)
    if "error" in reply:
        raise _Refused(reply["error"])
    result = reply["result"]
    tree = ast.parse(program.code)
    strings = {n.value for n in ast.walk(tree) if isinstance(n, ast.Constant)}
    strings -= {name for table in tables for name in (table.name, *table.columns)}
    if any(isinstance(s, str) and sanitize(s, grounds) != squeeze(s) for s in (result, *strings)):
        raise _Refused("the code and its labels may hold no address and no markup")
    if not drawn:
        raise _Refused("it draws on no passage and no table")
    given = [f"{name} = {value:.15g}" for name, value in inputs.items()]
    text = "\n".join([*given, ast.unparse(tree), "", result])  # no comment: it could say anything
    title = step.printable(program.title, drawn.values())
    document = Document(uri=f"calculation:{digest(text)[:12]}", title=title, text=text)
    source = Source.of(document)
    whole = Evidence.of(source, document, 0, len(text)).model_copy(update={"inputs": tuple(drawn)})
    key = await step.session.keep(document)
    return [RetrievedEvidence(evidence=whole, source=source, document=key), *drawn.values()]


def _preview(label: str, uri: str, table: Table) -> str:
    rows = [table.columns, *table.rows[:_SAMPLE_ROWS]]
    text = "\n".join(repr(list(row))[:1500] for row in rows)
    file = PurePath(uri).name
    return tag("table", text, file=label, origin=file, title=table.name, rows=str(len(table.rows)))
