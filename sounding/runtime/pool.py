"""Reading the evidence pool back from the store."""

from collections.abc import Awaitable, Callable, Iterable

from sounding.domain.events import Batch, EvidenceFound, RetrievedEvidence

Load = Callable[[type[Batch], str], Awaitable[Batch]]


async def load_pool(keys: Iterable[str], load: Load) -> dict[str, RetrievedEvidence]:
    """The evidence by id, oldest first. It counts as selected if any search selected it."""
    pool: dict[str, RetrievedEvidence] = {}
    for key in keys:
        for event in (await load(Batch, key)).events:
            if isinstance(event, EvidenceFound):
                first = pool.setdefault(event.found.evidence.id, event.found)
                if event.found.selected and not first.selected:
                    pool[first.evidence.id] = first.model_copy(update={"selected": True})
    return pool
