"""Finding the user's files that were edited after a run read them, and their text as it is now."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from sounding.domain.documents import Document
from sounding.domain.errors import UnreadableError
from sounding.domain.events import RetrievedEvidence
from sounding.domain.evidence import Source
from sounding.researching.passages import distinct, searchable
from sounding.researching.queries import candidates
from sounding.runtime.step import Step
from sounding.storage.record import CallUsage
from sounding.tools.passages import passages
from sounding.tools.ranking import Bm25
from sounding.tools.reading.draft import unread_parts


@dataclass
class Edits:
    files: list[str] = field(default_factory=list)
    """The uris of those that were edited or deleted."""
    evidence: list[RetrievedEvidence] = field(default_factory=list)
    """The passages that now stand nearest to what was found in them."""


def was_touched(uri: str, since: str) -> bool:
    """Whether a file may have changed. One that a newer reader reads differently has not."""
    try:
        status = Path(uri).stat()
    except OSError:
        return True
    return max(status.st_mtime, status.st_ctime) >= datetime.fromisoformat(since).timestamp()


def differs(source: Source, now: Document) -> bool:
    """A touched file counts as edited if its text is too long to be compared in full."""
    return now.sha256 != source.sha256 or bool(unread_parts(now))


async def find_edits(step: Step, evidence: Sequence[RetrievedEvidence], since: str) -> Edits:
    """A file outside the run's `docs` cannot be read again, so its stored text stands."""
    files = {each.source.uri: each.source for each in evidence if each.source.kind == "file"}

    async def compare(_: CallUsage) -> object:
        library, roots = await step.session.library(), step.session.settings.docs
        current: dict[str, str] = {}
        for uri, source in files.items():
            is_ours = any(map(Path(uri).is_relative_to, roots))
            if is_ours and await asyncio.to_thread(was_touched, uri, since):
                try:
                    if differs(source, document := await library.document(uri)):
                        current[uri] = await step.session.keep(document)
                except UnreadableError:
                    current[uri] = ""
        return {"edited": current, "documents": [key for key in current.values() if key]}

    if not (files and since):
        return Edits()
    edited = (await step.tool("sources", {"edited_since": since}, compare))["edited"]
    edits = Edits(list(edited))
    for uri, key in edited.items():
        if key:
            old = [each for each in evidence if each.source.uri == uri]
            document = await step.load(Document, key)
            edits.evidence += await asyncio.to_thread(_successors, old, document, key)
    return edits


def _successors(
    old: Sequence[RetrievedEvidence], document: Document, key: str
) -> list[RetrievedEvidence]:
    parts = candidates(document, key, passages(document))
    index, found = Bm25([searchable(part) for part in parts]), []
    for each in old if parts else ():
        scores = index.scores(searchable(each))
        nearest = parts[max(range(len(parts)), key=scores.__getitem__)]
        found.append(nearest.model_copy(update={"query": each.query, "selected": each.selected}))
    return distinct(found)
