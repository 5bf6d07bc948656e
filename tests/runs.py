"""Making runs in tests, and reading what they stored."""

import asyncio
import subprocess
import sys
from itertools import count

from sounding import research
from sounding.api import stored
from sounding.api.running import areplay
from sounding.domain.events import Batch
from sounding.storage.record import Record
from tests.corpus import QUESTION
from tests.scripted import line, outline, paragraph, plan

COMMAND = [sys.executable, "-m", "sounding"]


def run(docs, question=QUESTION, **options):
    return research(question, docs=docs, **{"depth": "quick", **options})


def replay(result):
    replayed = asyncio.run(areplay(result.run_id))
    assert not replayed.notice, "the run was not retraced"
    return replayed


def events(result, kind):
    async def read():
        async with stored.opened() as storage:
            state = await stored.state_of(storage, await stored.require_run(storage, result.run_id))
            load = Record(storage.store, result.run_id).load
            return await nested([entry["events"] for entry in state["journal"]], load)

    async def nested(keys, load):
        found = []
        for key in keys:
            for event in (await load(Batch, key)).events:
                found += await nested(event.batches, load) if event.kind == "steps" else [event]
        return found

    return [event for event in asyncio.run(read()) if event.kind == kind]


def statuses():
    async def read():
        async with stored.opened() as storage:
            return {entry.run.id: entry.status for entry in await stored.listing(storage)}

    return asyncio.run(read())


def spawn(*arguments, **options):
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*COMMAND, *map(str, arguments)], text=True, **pipes | options)


def in_turn(*replies, then=None):
    """A script that gives each reply once. A reply may be a function of the call."""
    turns = count()

    def script(call):
        reply = replies[turn] if (turn := next(turns)) < len(replies) else then
        return reply(call) if callable(reply) else reply

    return script


def plans(*replies):
    """A Planner that stops after these replies."""
    return in_turn(*replies, then=plan(stop=True))


def draft(*blocks, conflicts=()):
    return {"blocks": list(blocks), "unanswered": [], "conflicts": list(conflicts)}


def prose(*lines):
    return draft(paragraph(*lines))


def label(call, words):
    """The label of the first passage that holds these words."""
    return next(name for name, text in call.passages.items() if words in " ".join(text.split()))


def texts(result):
    return [claim.text for _, claim in result.report.claims()]


def lost(result):
    return [gap for gap in result.report.gaps if gap.lost]


def cited(call, text, words="", **fields):
    """A line that cites the passage that holds its text, or else these words."""
    return line(text, label(call, words or text), **fields)


def write_units(model, syntheses=(), **units):
    """Script an outline with these titles, and each unit's blocks as a function of the call."""
    model.script["spec_writer"] = lambda call: outline(*units, syntheses=syntheses)
    model.script["researcher"] = lambda call: draft(*units[call.assignment[1]](call))


def section(result, title):
    return next(each for each in result.report.sections if each.title == title)


def said(result, title):
    """Every sentence and cell of a section."""
    return [s.text for each in section(result, title).blocks for s in each.sentences]


def quotes(result, claim):
    evidence = {each.id: each.quote for each in result.report.evidence}
    return [" ".join(evidence[id_].split()) for id_ in claim.evidence]
