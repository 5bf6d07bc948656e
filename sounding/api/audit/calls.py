"""What the models were sent and what they answered, and which files they were shown."""

from pathlib import PurePath
from typing import Any

from sounding.api.audit.record import RunRecord
from sounding.domain.documents import Document
from sounding.domain.errors import InputError
from sounding.domain.evidence import Source
from sounding.storage.record import Attempt, Call

_SHORT_KEY = 12


def list_calls(record: RunRecord) -> list[dict[str, Any]]:
    """Every call in the order in which they ended, with the attempts that failed."""
    return [
        {
            **_heading(key, call),
            "failed_attempts": [_outcome(record, each) for each in call.attempts if each.error],
        }
        for key, call in sorted(record.calls.items(), key=lambda item: item[1].elapsed)
    ]


def transcripts_of(record: RunRecord, name: str) -> dict[str, Any]:
    """The calls that a key or a path names, with each prompt as it was sent."""
    calls = [
        {
            **_heading(key, call),
            "request": record.payloads[call.request],
            "reply": record.payloads.get(call.reply),
            "attempts": [
                {"messages": _as_sent(record, call, each), **_outcome(record, each)}
                for each in call.attempts
            ],
        }
        for key, call in sorted(record.calls.items(), key=lambda item: item[1].elapsed)
        if name in (key, key[:_SHORT_KEY], call.path)
    ]
    if not calls:
        run_id = record.run.id
        raise InputError(
            f"Run {run_id} has no call {name!r}. List them: sounding audit {run_id} --json"
        )
    return {"run_id": record.run.id, "damage": record.damage, "calls": calls}


def _heading(key: str, call: Call) -> dict[str, str]:
    return {"key": key[:_SHORT_KEY], "path": call.path, "actor": call.actor, "error": call.error}


def _outcome(record: RunRecord, attempt: Attempt) -> dict[str, Any]:
    reply = record.payloads.get(attempt.reply)
    return {"appended": attempt.appended, "reply": reply, "error": attempt.error}


def _as_sent(record: RunRecord, call: Call, attempt: Attempt) -> list[list[str]]:
    asked = record.payloads[call.request]["messages"]
    *earlier, (role, text) = record.payloads[attempt.prompt] if attempt.prompt else asked
    return [*earlier, [role, "\n\n".join(filter(None, [text, attempt.appended]))]]


def list_files(record: RunRecord) -> list[dict[str, Any]]:
    """Every local file of which a model may have seen anything, and what it was offered."""
    shown: dict[str, set[str]] = {}
    for key, payload in record.payloads.items():
        if isinstance(payload, dict) and "segments" in payload:
            source = Source.of(record.load(Document, key))
            if source.kind == "file":
                shown.setdefault(source.uri, set()).add("passages")
    brief = record.state.get("brief", {})
    unread = (gap["what"] for gap in record.state.get("gaps", ()))
    unnamed = {*brief.get("tables", ()), *(uri for uri in unread if PurePath(uri).is_absolute())}
    for call in record.calls.values():
        request, reply = record.payloads.get(call.request), record.reply_to(call)
        if isinstance(request, dict) and "messages" in request:
            prompt = "\n".join(text for _, text in request["messages"])
            for uri in [uri for uri in unnamed if PurePath(uri).name in prompt]:
                unnamed.remove(uri)
                shown.setdefault(uri, set()).add("name")
        elif call.actor == "tables":
            for table in reply.get("shown", ()):
                shown.setdefault(table["uri"], set()).add("table values")
        elif call.actor == "sources":
            for uri, title in reply.get("titles", ()):
                if title in brief.get("subject", ""):
                    shown.setdefault(uri, set()).add("title")
    return [{"uri": uri, "shown": sorted(what)} for uri, what in sorted(shown.items())]
