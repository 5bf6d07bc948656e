"""The Verifier's false alarms: how many of the sentences that it rejected in a run were true."""

import asyncio
import os
import threading
from collections.abc import Iterator
from typing import Any
from unittest.mock import patch

from pydantic import BaseModel, Field

from benchmarks.quality.asking import ask_each
from benchmarks.quality.proxy import Endpoint
from benchmarks.quality.results import Run
from benchmarks.quality.systems import RUN_ID
from sounding.api import audit, stored
from sounding.domain.events import ClaimJudged

_TASK = """You check sentences from a draft report against the passages that their writer cited. \
A sentence is true if the passages, with the request, state or plainly entail its facts; advice \
or an inference, if a careful expert could draw it from them; a sentence that states no fact is \
true. The context is there only to make its meaning clear. Do not use your own knowledge."""
_ENVIRONMENT = threading.Lock()


class Truth(BaseModel):
    reason: str = Field(description="The deciding point, in a few words.")
    true: bool


def check_rejections(run: Run, judge: Endpoint) -> None:
    """The judge is told neither that a sentence was rejected nor why."""
    home = {"SOUNDING_HOME": str(run.folder / "home"), "SOUNDING_DATABASE_URL": ""}
    with _ENVIRONMENT, patch.dict(os.environ, home):
        record = asyncio.run(_read_record())
    rejected = {item["sentence"]: (item, fault) for item, fault in find_rejections(record)}
    task = f"{_TASK}\n\nThe request: {run.question.prompt}\n\n"
    answers = ask_each(judge, task, [item for item, _ in rejected.values()], Truth, batch=12)
    rows = [
        {"text": text, "fault": fault, **answer.model_dump()}
        for (text, (_, fault)), answer in zip(rejected.items(), answers, strict=True)
    ]
    run.save("rejections", rows)


def find_rejections(record: audit.RunRecord) -> Iterator[tuple[dict[str, Any], str]]:
    """Each rejected sentence as first written, with the passages cited then; and its fault."""
    before: list[str] = []
    cells = {
        cell.id: [f"Table columns: {' | '.join(block.header)}", f"Row: {row[0].text}"]
        for section in (record.report.sections if record.report else ())
        for block in section.blocks
        for row in (block.rows if block.header else ())
        for cell in row
    }
    for verdict in (event.model_dump() for event in record.of(ClaimJudged)):
        text = verdict["first_text"] or verdict["text"]
        if verdict["fault"]:
            cited = verdict["first_evidence"] or verdict["evidence"]
            passages = ["\n".join(record.pool[id_].grounds) for id_ in cited if id_ in record.pool]
            context = cells.get(verdict["claim"], before[-2:])
            yield {"sentence": text, "context": context, "passages": passages}, verdict["fault"]
        before.append(text)


async def _read_record() -> audit.RunRecord:
    async with stored.opened() as storage:
        return await audit.read(storage, RUN_ID)
