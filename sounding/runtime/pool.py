"""Reading the evidence pool back from the store."""

from collections.abc import Awaitable, Callable, Iterable

from sounding.domain.events import Batch, EvidenceFound, NestedSteps, RetrievedEvidence

Load = Callable[[type[Batch], str], Awaitable[Batch]]


async def load_pool(keys: Iterable[str], load: Load) -> dict[str, RetrievedEvidence]:
    """The evidence of these steps and those within them, by id, oldest first.

    It counts as selected if any search selected it.
    """
    pool: dict[str, RetrievedEvidence] = {}
    seen: set[str] = set()

    async def gather(key: str) -> None:
        seen.add(key)
        events = (await load(Batch, key)).events
        for nested in (k for e in events if isinstance(e, NestedSteps) for k in e.batches):
            if nested not in seen:
                await gather(nested)
        for event in events:
            if isinstance(event, EvidenceFound):
                first = pool.setdefault(event.found.evidence.id, event.found)
                if event.found.selected and not first.selected:
                    pool[first.evidence.id] = first.model_copy(update={"selected": True})

    for key in keys:
        await gather(key)
    return pool
