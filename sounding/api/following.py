"""Building on a finished run: a follow-up, a revision, or the next message of a chat."""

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
from sounding.domain.revision import limit_to_cut_to
from sounding.domain.run import ExportOptions, Kind, Run, checked_question
from sounding.researching.handover import continuing, hand_over, inheritance_of
from sounding.researching.inheritance import Inheritance
from sounding.runtime.runs import new_run, require_objects
from sounding.storage.database import Storage


async def afollow_up(run_id: str, question: str, **options: Any) -> Result:
    """A new run that reuses a finished one, and researches only new or changed units.

    It has the first run's settings unless others are given. The first run stays as it is.
    """
    return await build_on(run_id, question, "research", **options)


async def arevise(run_id: str, instruction: str, **options: Any) -> Result:
    """A new run that changes a finished report as instructed, and keeps the rest word for word.

    It searches only for facts that the report lacks, and verifies only what it changes.
    """
    return await build_on(run_id, instruction, "revision", **options)


def follow_up(run_id: str, question: str, **options: Any) -> Result:
    """`afollow_up` as a blocking call."""
    return blocking(partial(afollow_up, run_id, question, **options))


def revise(run_id: str, instruction: str, **options: Any) -> Result:
    """`arevise` as a blocking call."""
    return blocking(partial(arevise, run_id, instruction, **options))


async def build_on(
    run_id: str,
    message: str,
    kind: Kind,
    /,
    *,
    new_run_id: str | None = None,
    out: StrPath | None = None,
    formats: Sequence[str] = (),
    export: ExportOptions | None = None,
    output_schema: type[BaseModel] | None = None,
    on_progress: Progress | None = None,
    **settings: Any,
) -> Result:
    """A run of any kind after another. With "chat", the Router tells what the message asks for."""
    check_schema(output_schema)
    supplied, message = take_supplied(settings), checked_message(message, kind)
    async with stored.opened() as storage:
        parent = await stored.require_run(storage, run_id)
        stored.require_own(parent)
        inheritance = await require_inheritance(storage, parent, kind)
        given = {name: value for name, value in settings.items() if value is not None}
        require_objects(parent, given, supplied)
        values = {} if kind == "chat" else parent.settings.model_dump()  # it may be a new question
        values |= {"interactive": False, "run_id": new_run_id}
        if given.keys() & {"model", "models"}:
            values["profile"] = None
        if kind == "revision":  # the instruction decides these, unless they are given again
            values |= {"words": None, "language": ""}
        run = await asyncio.to_thread(new_run, message, values | given, supplied)
        if kind == "revision":
            if run.settings.profile == "cautious":
                limit_to_cut_to(message, run.settings.words)
            run = run.model_copy(update={"formats": parent.formats, "export": parent.export})
        if kind == "chat":
            run = run.model_copy(update={"kind": kind})
        else:
            run = continuing(run, inheritance, kind)
        run = await asyncio.to_thread(check_output_folder, run, out, formats, export)
        prepare = partial(hand_over, storage.store, parent, run, inheritance)
        result = await launch(storage, replace(supplied, run=run), on_progress, prepare)
        return await add_data(storage, result, output_schema, supplied)


def checked_message(message: object, kind: Kind) -> str:
    if kind == "revision" and not (isinstance(message, str) and any(map(str.isalnum, message))):
        raise InputError("The instruction is empty. Say what should change.")
    return checked_question(message)


async def require_inheritance(storage: Storage, parent: Run, kind: Kind) -> Inheritance:
    """A chat goes on from the last report, even if the message after it came to nothing."""
    state = await stored.state_of(storage, parent)
    if kind != "chat":
        stored.require_finished(parent, state)
    if not (inheritance := await inheritance_of(storage.store, parent, state)):
        raise InputError(f"Run {parent.id} found nothing to build on. Start a new one.")
    return inheritance
