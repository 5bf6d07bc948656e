"""Every payload that some part of a record names."""

from collections.abc import Iterator

from sounding.api.audit.record import RunRecord
from sounding.domain import events


def references(record: RunRecord) -> Iterator[tuple[str, str]]:
    """Pairs of a hash and what it stands for."""
    return ((key, name) for key, name in _named(record) if key)


def _named(record: RunRecord) -> Iterator[tuple[str, str]]:
    yield record.run.inheritance, f"what was inherited from run {record.run.parent}"
    yield record.run.final_state, "the copy of the last state"
    yield from record.named.items()
    for entry in record.journal:
        yield entry["events"], "a batch of events"
    for event in record.events:
        match event:
            case events.NestedSteps():
                yield from ((key, f"a batch of events under {event.path}") for key in event.batches)
            case events.EvidenceFound():
                yield event.found.document, f"the text of {event.found.source.uri}"
            case (
                events.BriefWritten(brief=key)
                | events.RoadmapChanged(roadmap=key)
                | events.SpecWritten(spec=key)
                | events.RubricsWritten(rubrics=key)
                | events.SectionWritten(section=key)
                | events.SectionEdited(section=key)
            ):
                yield key, f"the {event.kind} at {event.path}"
    for call in record.calls.values():
        name = f"the {call.actor} call at {call.path}"
        yield call.request, f"the request of {name}"
        yield call.reply, f"the reply to {name}"
        for attempt in call.attempts:
            yield attempt.prompt, f"a prompt sent by {name}"
            yield attempt.reply, f"a raw reply to {name}"
        if isinstance(reply := record.reply_to(call), dict):
            keys = [match["document"] for match in reply.get("matches", ())]
            keys += reply.get("documents", ())
            yield from ((key, f"a document returned by {name}") for key in keys)
