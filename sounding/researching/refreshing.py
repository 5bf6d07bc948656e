"""Before a run resumes: forgetting what it read of files that have been edited since."""

import asyncio
from collections.abc import Iterable
from pathlib import Path

from langgraph.store.base import BaseStore

from sounding.domain.documents import Document
from sounding.domain.errors import UnreadableError
from sounding.domain.evidence import Source
from sounding.domain.run import Run
from sounding.researching.freshness import differs, was_touched
from sounding.runtime.pool import load_pool
from sounding.storage.record import Record, save_run
from sounding.tools.library import DOCS
from sounding.tools.reading import read_file

_READERS = (DOCS, "sources", "tables", "calculation")
"""The tools that read the user's files. Calling them again costs nothing."""


async def forget_edited(store: BaseStore, run: Run, pool: Iterable[str]) -> Run | None:
    """The run with its edited files named, or None if there are none.

    Gone through from the top, it then reads the files again, and repeats only the model calls
    whose prompts they change.
    """
    record = Record(store, run.id)
    calls = {key: call for key, call in (await record.open()).items() if call.actor in _READERS}
    keys = {found.document for found in (await load_pool(pool, record.load)).values()}
    for call in calls.values() if run.settings.docs else ():
        reply = await record.get(call.reply) if call.reply else {}
        keys |= {*reply.get("documents", ()), *(m["document"] for m in reply.get("matches", ()))}
    edited = set()
    for key in keys if run.settings.docs else ():
        source = Source.of(await record.load(Document, key))
        if await asyncio.to_thread(_is_edited, source, run):
            edited.add(source.uri)
    if not edited:
        return None
    run = run.model_copy(update={"edited": tuple(sorted({*run.edited, *edited}))})
    await save_run(store, run)
    await record.forget(calls=calls)
    return run


def _is_edited(source: Source, run: Run) -> bool:
    is_ours = source.kind == "file" and any(map(Path(source.uri).is_relative_to, run.settings.docs))
    try:
        return (
            is_ours
            and was_touched(source.uri, run.started)
            and differs(source, read_file(Path(source.uri)))
        )
    except UnreadableError:
        return True
