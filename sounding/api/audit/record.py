"""A run's whole record in memory, from the database or from an exported file."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any, TypeVar

from langgraph.checkpoint.base import CheckpointTuple
from langgraph.store.base import Item
from pydantic import BaseModel

from sounding.api import stored
from sounding.domain.errors import InputError, SoundingError
from sounding.domain.events import (
    BaseEvent,
    Batch,
    Event,
    EvidenceFound,
    NestedSteps,
    RetrievedEvidence,
)
from sounding.domain.report import Report
from sounding.domain.run import Run
from sounding.runtime.state import JournalEntry
from sounding.storage import upgrade
from sounding.storage.database import Storage
from sounding.storage.record import RUNS, Call, items, namespace, unwrap, wrap

T = TypeVar("T", bound=BaseModel)
E = TypeVar("E", bound=BaseEvent)

MALFORMED = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RuntimeError)
"""What reading data of the wrong shape or depth raises."""


@dataclass
class RunRecord:
    run: Run
    state: dict[str, Any] = field(default_factory=dict)
    calls: dict[str, Call] = field(default_factory=dict)
    payloads: dict[str, Any] = field(default_factory=dict)
    pending: list[JournalEntry] = field(default_factory=list)
    """Journal entries of the branches that finished after the last checkpoint."""
    earlier: list[dict[str, Any]] = field(default_factory=list)
    """The states that led to `state`, newest first."""
    named: dict[str, str] = field(default_factory=dict)
    """The payloads that the stored states name, and what each stands for."""
    damage: list[str] = field(default_factory=list)
    """What was found altered while reading."""

    @property
    def journal(self) -> list[JournalEntry]:
        return [*self.state.get("journal", []), *self.pending]

    @cached_property
    def events(self) -> list[Event]:
        """Every event in order. A batch is read once, however often it is listed."""
        events: list[Event] = []
        seen: set[str] = set()
        stack: list[str | Event] = [entry["events"] for entry in reversed(self.journal)]
        while stack:
            if not isinstance(entry := stack.pop(), str):
                events.append(entry)
                stack += reversed(entry.batches) if isinstance(entry, NestedSteps) else ()
            elif entry not in seen and entry in self.payloads:
                seen.add(entry)
                stack += reversed(self.load(Batch, entry).events)
        return events

    def of(self, kind: type[E]) -> list[E]:
        return [event for event in self.events if isinstance(event, kind)]

    @cached_property
    def pool(self) -> dict[str, RetrievedEvidence]:
        """Each piece of evidence as it was first found."""
        pool: dict[str, RetrievedEvidence] = {}
        for event in self.of(EvidenceFound):
            pool.setdefault(event.found.evidence.id, event.found)
        return pool

    @cached_property
    def report(self) -> Report | None:
        return Report.model_validate(self.state["report"]) if self.state.get("report") else None

    def load(self, kind: type[T], key: str) -> T:
        return kind.model_validate(upgrade.upgrade_payload(self.payloads[key]))

    def reply_to(self, call: Call) -> Any:
        request, reply = self.payloads.get(call.request), self.payloads.get(call.reply, {})
        return upgrade.upgrade_reply(call.actor, request, reply)

    def upgrade_states(self) -> None:
        states = [self.state, *self.earlier]
        self.named = dict(pair for state in states for pair in upgrade.state_references(state))
        for state, before in pairwise(states):  # a thread's earlier turn may have left a draft
            if (draft := state.get("draft")) != before.get("draft") and isinstance(draft, str):
                self.named[draft] = "the draft that the editors saw"
        self.state, *self.earlier = (upgrade.upgrade_state(s, self.payloads) for s in states)
        self.pending = upgrade.upgrade_journal(self.pending)


@contextmanager
def readable(run_id: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except MALFORMED as error:
        raise SoundingError(
            f"The record of run {run_id} is damaged. See: sounding audit {run_id} --verify"
        ) from error


async def read(storage: Storage, run_id: str) -> RunRecord:
    """Checkpoints first, then calls, then payloads: a live run writes them the other way round."""
    record = RunRecord(await stored.require_run(storage, run_id))
    if header := await storage.store.aget(RUNS, run_id):
        _opened(record, header, "the run's header")
    if record.run.id != run_id:
        record.damage.append(f"the run's header is that of another run, {record.run.id}")
    try:
        await _read_checkpoints(storage, record)
    except MALFORMED:
        record.damage.append("a checkpoint cannot be decoded")
    for key, value in (await _entries(storage, record, run_id, "calls")).items():
        try:
            record.calls[key] = Call.model_validate(value)
        except ValueError:
            record.damage.append(f"call {key[:12]} is not a call record")
    record.payloads = await _entries(storage, record, run_id, "payloads")
    record.state = record.state or record.payloads.get(record.run.final_state, {})
    try:
        record.upgrade_states()
    except MALFORMED:
        record.state, record.earlier = {}, []
        record.damage.append("a checkpoint cannot be decoded")
    return record


async def _read_checkpoints(storage: Storage, record: RunRecord) -> None:
    if not (at := await stored.checkpoint_of(storage, record.run)):
        return
    record.state = at.checkpoint["channel_values"]
    if record.state.get("status") not in stored.FINAL:
        record.pending = _pending(at)
    seen: set[str] = set()
    while at.parent_config and at.checkpoint["channel_values"].get("journal"):
        seen.add(at.checkpoint["id"])
        parent = await storage.checkpointer.aget_tuple(at.parent_config)
        if not parent or parent.checkpoint["id"] in seen:
            record.damage.append(f"the checkpoint before {at.checkpoint['id']} is missing")
            return
        states = (each.checkpoint["channel_values"] for each in (at, parent))
        if len(set(map(upgrade.is_format_1, states))) > 1:
            return  # an upgrade began the journal anew
        if not _is_as_written(at.checkpoint["channel_values"], parent):
            record.damage.append("the report that the last step wrote differs from the state's")
        at = parent
        record.earlier.append(at.checkpoint["channel_values"])


def _is_as_written(state: dict[str, Any], parent: CheckpointTuple) -> bool:
    """A step's writes are stored beside the checkpoint that they lead to."""
    if not state.get("report") or parent.checkpoint["channel_values"].get("report"):
        return True
    writes = {channel: value for _, channel, value in parent.pending_writes or ()}
    said = all(message.content == state["markdown"] for message in writes.get("messages", ()))
    return said and all(writes.get(n, state[n]) == state[n] for n in ("markdown", "report"))


def _pending(latest: CheckpointTuple) -> list[JournalEntry]:
    """A node writes to the journal. A roadmap task returns its share of it."""
    entries: list[JournalEntry] = []
    for _, channel, value in latest.pending_writes or ():
        journal: Sequence[JournalEntry] = value if channel == "journal" else ()
        if channel == "__return__" and isinstance(value, dict):
            journal = value.get("journal", ())
        entries += journal if isinstance(journal, list) else ()
    return entries


async def _entries(storage: Storage, record: RunRecord, run_id: str, part: Any) -> dict[str, Any]:
    entries: dict[str, Any] = {}
    try:
        async for item in items(storage.store, namespace(run_id, part)):
            entries |= _opened(record, item, f"{part[:-1]} {item.key[:12]}")
    except MALFORMED:
        record.damage.append(f"one of the run's {part} is not JSON")
    return entries


def _opened(record: RunRecord, item: Item, name: str) -> dict[str, Any]:
    try:
        value = unwrap(item)
    except SoundingError:
        record.damage.append(f"{name} cannot be decoded")
        return {}
    if wrap(value) != item.value:
        record.damage.append(f"{name} does not match its checksum")
    return {item.key: value}
