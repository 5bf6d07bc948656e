"""Asking more of a finished run."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from pydantic import BaseModel

from sounding.api import stored
from sounding.api.running import (
    Progress,
    Result,
    StrPath,
    add_data,
    blocking,
    check_output_folder,
    launch,
    take_supplied,
)
from sounding.api.structured import check_schema
from sounding.domain.errors import InputError
from sounding.domain.report import Parent, Report
from sounding.domain.run import ExportOptions, Run, checked_question
from sounding.domain.spec import Spec
from sounding.researching.inheritance import Inheritance
from sounding.runtime.pool import load_pool
from sounding.runtime.runs import new_run, require_objects
from sounding.storage.database import Storage
from sounding.storage.record import Record

NEW_UNITS = 4


async def afollow_up(
    run_id: str,
    question: str,
    *,
    new_run_id: str | None = None,
    out: StrPath | None = None,
    formats: Sequence[str] = (),
    export: ExportOptions | None = None,
    output_schema: type[BaseModel] | None = None,
    on_progress: Progress | None = None,
    **settings: Any,
) -> Result:
    """A new run that reuses a finished one, and researches only new or changed units.

    It has the first run's settings unless others are given. The first run stays as it is.
    """
    check_schema(output_schema)
    supplied, question = take_supplied(settings), checked_question(question)
    async with stored.opened() as storage:
        parent = await stored.require_run(storage, run_id)
        stored.require_own(parent)
        inheritance = await _inheritance(storage, parent)
        given = {name: value for name, value in settings.items() if value is not None}
        require_objects(parent, given, supplied)
        values = {**parent.settings.model_dump(), "interactive": False, **given}
        if given.keys() & {"model", "models"} and "profile" not in given:
            values["profile"] = None
        room = min(len(inheritance.spec.units) + NEW_UNITS, 60)
        values |= {"limits": {**values["limits"], "max_units": room}, "run_id": new_run_id}
        run = await asyncio.to_thread(new_run, f"{parent.question}\n\n{question}", values, supplied)
        run = await asyncio.to_thread(check_output_folder, run, out, formats, export)

        async def prepare() -> Run:
            source, record = Record(storage.store, parent.id), Record(storage.store, run.id)
            for key in dict.fromkeys(found.document for found in inheritance.evidence):
                await record.put(await source.get(key))
            key = await record.save(inheritance)
            update = {"parent": parent.id, "follow_up": question, "inheritance": key}
            return run.model_copy(update=update)

        result = await launch(storage, replace(supplied, run=run), on_progress, prepare)
        return await add_data(storage, result, output_schema, supplied)


def follow_up(run_id: str, question: str, **options: Any) -> Result:
    """`afollow_up` as a blocking call."""
    return blocking(partial(afollow_up, run_id, question, **options))


async def _inheritance(storage: Storage, parent: Run) -> Inheritance:
    state = await stored.state_of(storage, parent)
    if state.get("status") == "no_evidence" or (state.get("report") and not state["spec"]):
        raise InputError(f"Run {parent.id} found nothing to build on. Start a new one.")
    stored.require_finished(parent, state)
    record = Record(storage.store, parent.id)
    spec, report = Spec.model_validate(state["spec"]), Report.model_validate(state["report"])
    published = {section.id: section for section in report.sections}
    sections = {
        unit.id: published[id_]
        for section in spec.sections
        for unit in section.units
        if (id_ := unit.id if len(section.units) > 1 else section.id) in published
    }
    evidence = await load_pool(state["pool"], record.load)
    return Inheritance(
        spec=spec,
        sections=sections,
        summary=published.get("summary"),
        evidence=tuple(evidence.values()),
        judge=report.judge,
        language=report.language,
        parent=Parent(run_id=parent.id, title=report.title, folder=parent.out),
    )
