"""Model and tool calls outside a run. They are recorded and budgeted as a run's are."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Mapping
from typing import Any, Self, TypeVar

from sounding.domain.settings import Settings
from sounding.models.budget import Budget
from sounding.models.gateway import Gateway, Request
from sounding.models.schema import Choices, R
from sounding.storage.record import CallUsage, Record

T = TypeVar("T")


class Asker:
    """A gateway bound to a record, so that an interrupted command repeats no call."""

    def __init__(self, record: Record, settings: Settings, budget: Budget) -> None:
        self.model = settings.model or ""
        self.budget = budget
        self._record, self._gateway = record, Gateway(settings, budget)

    @classmethod
    async def open(cls, record: Record, settings: Settings) -> Self:
        """What the record has already spent counts against the settings' limits."""
        earlier = [each.spent for each in (await record.open()).values()]
        return cls(record, settings, Budget(settings, earlier, lambda: record.elapsed))

    async def ask(
        self,
        path: str,
        template: str,
        reply: type[R],
        variables: Mapping[str, object],
        *,
        choices: Choices | None = None,
        check: Callable[[R], list[str]] | None = None,
    ) -> R:
        request = Request(template, path, template, variables, reply, choices or {}, check)
        return await self._gateway.ask(request, self._record)

    async def tool(
        self, path: str, actor: str, request: object, make: Callable[[CallUsage], Awaitable[object]]
    ) -> Any:
        _, outcome = await self._record.once(path, actor, request, make)
        return await self._record.reply(outcome)


async def together(jobs: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """The jobs' results in order. The first failure ends the others and is raised as it is."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(job) for job in jobs]
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    return [task.result() for task in tasks]


def unanswered(keys: Iterable[str], given: Mapping[str, object]) -> list[str]:
    """The faults of a reply that must have an entry under each key."""
    return [f"{key} is missing" for key in keys if key not in given]
