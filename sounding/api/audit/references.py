"""Every payload that some part of a record names."""

from collections.abc import Iterator

from sounding.api.audit.record import RunRecord

_IN_STATE = ("brief", "roadmap", "spec", "rubrics", "report")
_IN_EVENTS = ("brief", "roadmap", "spec", "rubrics", "section")


def references(record: RunRecord) -> Iterator[tuple[str, str]]:
    """Pairs of a hash and what it stands for."""
    return ((key, name) for key, name in _named(record) if key)


def _named(record: RunRecord) -> Iterator[tuple[str, str]]:
    yield record.run.inheritance, f"what was inherited from run {record.run.parent}"
    for state in (record.state, *record.earlier):
        yield from ((state.get(name, ""), f"the {name}") for name in _IN_STATE)
        yield from ((key, "a batch of events") for key in state.get("journal", ()))
        yield from ((key, f"section {id_}") for id_, key in state.get("sections", {}).items())
        yield from ((key, "a spec candidate") for key in state.get("candidates", {}).values())
    yield from ((key, "a batch of events") for key in record.pending)
    for event in record.events:
        data = event.data
        if event.kind == "steps":
            yield from ((key, f"a batch of events under {event.path}") for key in data["journal"])
        elif event.kind == "evidence":
            yield data["document"], f"the text of {data['source']['uri']}"
        elif event.kind == "edit":
            yield data.get("section", ""), f"the edit at {event.path}"
        elif event.kind in _IN_EVENTS:
            yield data[event.kind], f"the {event.kind} at {event.path}"
    for call in record.calls.values():
        name = f"the {call.actor} call at {call.path}"
        yield call.request, f"the request of {name}"
        yield call.reply, f"the reply to {name}"
        for attempt in call.attempts:
            yield attempt.prompt, f"a prompt sent by {name}"
            yield attempt.reply, f"a raw reply to {name}"
        if isinstance(reply := record.payloads.get(call.reply), dict):
            if call.actor == "tables":
                keys = [reply.get("document", ""), *reply.get("tables", ())]
            else:
                keys = [match["document"] for match in reply.get("matches", ())]
            yield from ((key, f"a document returned by {name}") for key in keys)
