"""A run as one JSON file, for someone else to import, verify and replay."""

import asyncio
import hashlib
import json
import re
import unicodedata
from pathlib import Path
from typing import Any, Literal
from uuid import uuid4

from langgraph.checkpoint.base import empty_checkpoint
from langgraph.store.base import PutOp
from pydantic import Field, ValidationError

from sounding.api import stored
from sounding.api.audit.integrity import verification_of
from sounding.api.audit.record import MALFORMED, RunRecord, read, readable
from sounding.atomic import write_atomically
from sounding.domain.base import FORMAT, Data
from sounding.domain.errors import InputError, SoundingError
from sounding.domain.report import Status
from sounding.domain.run import ExportOptions, Run, checked_run_id
from sounding.domain.settings import explain
from sounding.home import home
from sounding.runtime.state import JournalEntry, Json
from sounding.storage.database import Storage
from sounding.storage.record import RUNS, Call, items, namespace, save_run, wrap

KIND = "sounding-run"
MAX_BYTES = 256 * 2**20
MAX_DEPTH = 64
_OPENING = f'{{"kind": "{KIND}"'.encode()
_BATCH = 200


class _State(Data):
    """The channels that an audit reads. None of them can set a node going."""

    run_id: str
    status: Status | Literal["running"] = "running"
    markdown: str = ""
    question: str = ""
    journal: list[JournalEntry] = Field(default=[])
    brief: Json = Field(default={})
    roadmap: Json = Field(default={})
    spec: Json = Field(default={})
    rubrics: Json = Field(default={})
    report: Json = Field(default={})
    sections: dict[str, Json] = Field(default={})


class _Contents(Data):
    run: Run
    state: Json
    calls: dict[str, Call]
    payloads: dict[str, Any]


async def export_run(storage: Storage, run_id: str, file: Path) -> None:
    """Write a run to a file. An altered run is refused, since the file gets fresh checksums."""
    with readable(run_id):
        record = await read(storage, run_id)
    await asyncio.to_thread(_export, record, file)


async def import_run(storage: Storage, file: Path) -> Run:
    """Verify a file, then store its run. Raises InputError for a file that is not sound."""
    record = await asyncio.to_thread(_verified, file)
    run = record.run
    with stored.lock_run(run.id):
        if _folded(run.id) in [_folded(item.key) async for item in items(storage.store, RUNS)]:
            raise InputError(
                f"The run id {run.id} is in use. Delete that run, or use another SOUNDING_HOME."
            )
        await save_run(storage.store, run)  # first, so that a killed import can be deleted
        try:
            await _store(storage, record)
        except BaseException:
            await stored.delete(storage, run)
            raise
    return run


def _export(record: RunRecord, file: Path) -> None:
    run = record.run
    if faults := verification_of(record).faults:
        raise SoundingError(f"Run {run.id} was altered, and is not exported: {faults[0]}.")
    state = {**record.state, "run_id": run.id, "journal": record.journal}
    if state.get("status") not in stored.FINAL:
        state["status"] = "running"
    contents = {
        "run": _detached(run, "documents", run.id).model_dump(mode="json"),
        "state": _State.model_validate(state).model_dump(),
        "calls": {key: call.model_dump() for key, call in sorted(record.calls.items())},
        "payloads": {k: v for k, v in sorted(record.payloads.items()) if k != run.final_state},
    }
    whole = {"kind": KIND, "format": FORMAT, "sha256": _checksum(contents), "contents": contents}
    data = json.dumps(whole, ensure_ascii=False).encode("utf-8", "backslashreplace")
    if len(data) > MAX_BYTES:
        raise SoundingError(f"Run {run.id} is over the limit of {MAX_BYTES >> 20} MB for a file.")
    _write(file, data)


def _write(file: Path, data: bytes) -> None:
    try:
        if file.exists() and not _is_replaceable(file):
            raise InputError(f"{file} exists and is not an exported run. Choose another name.")
        write_atomically(file, data)
    except OSError as error:
        raise InputError(f"Cannot write {file}: {error.strerror}.") from None


def _is_replaceable(file: Path) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as stream:
        return stream.read(len(_OPENING)) in (b"", _OPENING)


def _verified(file: Path) -> RunRecord:
    try:
        contents = _Contents.model_validate(_contents(file))
        contents.run.ceilings()
        record = RunRecord(contents.run, contents.state, contents.calls, contents.payloads)
        record.upgrade_states()
        record.state = _State.model_validate(record.state).model_dump()
    except ValidationError as error:
        raise InputError(f"{file} is not a valid exported run: {explain(error)}") from None
    except InputError:
        raise
    except MALFORMED:
        raise InputError(f"{file} is not a valid exported run: its state is damaged.") from None
    if contents.run.format > FORMAT:
        raise InputError(f"{file} was written by a newer Sounding. Upgrade to import it.")
    checked_run_id(contents.run.id)
    if not re.fullmatch(r"\d{4}-\d\d-\d\dT[\d:.+-]{5,30}", contents.run.started, re.ASCII):
        raise InputError(f"{file} is not a valid exported run: its date is not a timestamp.")
    record.run = _detached(contents.run, str(home() / "no-documents"), f"imported-{uuid4().hex}")
    if faults := verification_of(record).faults:
        raise InputError(f"{file} was altered, and is not imported: {faults[0]}.")
    return record


def _contents(file: Path) -> Any:
    try:
        if file.exists() and not file.is_file():
            raise InputError(f"{file} is not a file.")
        if file.stat().st_size > MAX_BYTES:
            raise InputError(f"{file} is over the limit of {MAX_BYTES >> 20} MB.")
        data = file.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from None
    try:
        whole = json.loads(data)
        is_export, is_newer = whole["kind"] == KIND, whole["format"] > FORMAT
    except MALFORMED:
        is_export = is_newer = False
    if not is_export:
        raise InputError(f"{file} is not an exported run, or it was cut short.")
    if is_newer:
        raise InputError(f"{file} was written by a newer Sounding. Upgrade to import it.")
    if _is_too_deep(whole):
        raise InputError(f"{file} is nested more than {MAX_DEPTH} levels deep.")
    if _checksum(whole.get("contents")) != whole.get("sha256"):
        raise InputError(f"{file} was altered, and is not imported: its checksum does not match.")
    return whole.get("contents")


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH):
        inside = (each.values() if isinstance(each, dict) else each for each in level)
        level = [child for each in inside for child in each if isinstance(child, dict | list)]
    return bool(level)


def _checksum(contents: object) -> str:
    """Unlike `digest`, it covers the order of keys, on which a replay depends."""
    return hashlib.sha256(json.dumps(contents).encode("ascii")).hexdigest()


def _detached(run: Run, docs: str, thread: str) -> Run:
    """The run without anything that names a file, a program, a model or a thread.

    A replay depends on whether there were documents, so a stand-in takes their place.
    """
    settings = run.settings.model_copy(
        update={
            "docs": (docs,) if run.settings.docs else (),
            **{"mcp_file": None, "model": None, "models": {}},
        }
    )
    cleared = {"out": "", "formats": (), "export": ExportOptions(), "supplied": (stored.IMPORTED,)}
    return run.model_copy(
        update={**cleared, "final_state": "", "settings": settings, "thread": thread}
    )


def _folded(run_id: str) -> str:
    """Ids that some file systems take for one, so that their reports would share a folder."""
    return unicodedata.normalize("NFKC", run_id).casefold().rstrip(".")


async def _store(storage: Storage, record: RunRecord) -> None:
    run = record.run
    payloads, calls = namespace(run.id, "payloads"), namespace(run.id, "calls")
    entries = [(payloads, key, value) for key, value in record.payloads.items()]
    entries += [(calls, key, call.model_dump()) for key, call in record.calls.items()]
    for at in range(0, len(entries), _BATCH):
        batch = entries[at : at + _BATCH]
        await storage.store.abatch([PutOp(n, key, wrap(v), index=False) for n, key, v in batch])
    saver, checkpoint = storage.checkpointer, empty_checkpoint()
    versions = dict.fromkeys(record.state, saver.get_next_version(None, None))
    checkpoint["channel_values"], checkpoint["channel_versions"] = record.state, versions
    top: Any = {"configurable": {"thread_id": run.thread, "checkpoint_ns": ""}}
    await saver.aput(top, checkpoint, {"source": "update", "step": 0, "parents": {}}, versions)
