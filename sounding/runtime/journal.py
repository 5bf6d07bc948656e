"""Reading a journal: a list of event batches, in which a "steps" event nests more."""

from collections.abc import Awaitable, Callable, Sequence

from sounding.domain.events import Batch, Event, EventKind, RetrievedEvidence

Load = Callable[[type[Batch], str], Awaitable[Batch]]


async def events_in(journal: Sequence[str], kind: EventKind, load: Load) -> list[Event]:
    events = []
    for key in journal:
        for event in (await load(Batch, key)).events:
            if event.kind == "steps":
                events += await events_in(event.data["journal"], kind, load)
            elif event.kind == kind:
                events.append(event)
    return events


async def pool_in(journal: Sequence[str], load: Load) -> dict[str, RetrievedEvidence]:
    """The evidence by id, oldest first."""
    pool: dict[str, RetrievedEvidence] = {}
    for event in await events_in(journal, "evidence", load):
        if (id_ := event.data["evidence"]["id"]) not in pool:
            pool[id_] = RetrievedEvidence.model_validate(event.data)
    return pool
