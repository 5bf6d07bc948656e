"""What a server has promised to do for a run. It is stored, so that a restart keeps the promise."""

from typing import Any, Literal

from langgraph.store.base import BaseStore

from sounding.api.stored import TICKETS
from sounding.domain.base import Data
from sounding.domain.run import Kind
from sounding.storage.record import items, unwrap, wrap


class Ticket(Data):
    run_id: str
    question: str
    started: str
    settings: dict[str, Any]
    """All the settings of the run."""
    changes: dict[str, Any] = {}  # noqa: RUF012 - pydantic copies defaults
    """What a resumed run or a follow-up takes on top of the stored ones."""
    parent: str = ""
    kind: Kind = "research"
    """What is asked of the parent."""
    answer: Any = None
    answers: str = ""
    """The hash of the request that `answer` is for."""
    status: Literal["open", "failed", "cancelled"] = "open"
    error: str = ""


class Tickets:
    def __init__(self, store: BaseStore, owner: str) -> None:
        self._store = store
        self._namespace = (*TICKETS, owner)

    async def find(self, run_id: str) -> Ticket | None:
        item = await self._store.aget(self._namespace, run_id)
        return Ticket.model_validate(unwrap(item)) if item else None

    async def every(self) -> list[Ticket]:
        found = [
            Ticket.model_validate(unwrap(i)) async for i in items(self._store, self._namespace)
        ]
        return sorted(found, key=lambda ticket: ticket.started)

    async def save(self, ticket: Ticket) -> None:
        value = wrap(ticket.model_dump(mode="json"))
        await self._store.aput(self._namespace, ticket.run_id, value, index=False)

    async def drop(self, run_id: str) -> None:
        await self._store.adelete(self._namespace, run_id)
