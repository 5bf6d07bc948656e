"""Model and tool calls outside a run. They are recorded and budgeted as a run's are."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Mapping
from typing import Any, Self, TypeVar

from sounding.domain.settings import Settings
from sounding.models.budget import Budget
from sounding.models.client import Client
from sounding.models.gateway import Request, call
from sounding.models.profiles import profile_of
from sounding.models.schema import Choices, R
from sounding.models.window import TruncatableList
from sounding.prompts import render
from sounding.storage.record import CallUsage, Record

T = TypeVar("T")


class Asker:
    def __init__(self, record: Record, settings: Settings, budget: Budget) -> None:
        self.model = settings.model or ""
        self.budget = budget
        self._record, self._settings = record, settings
        self._client: asyncio.Future[Client] | None = None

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

        async def make(spent: CallUsage) -> object:
            return await call(await self._connected(), self.budget, request, spent)

        messages = render(template, variables)
        asked = {"model": self.model, "messages": messages, "schema": request.schema}
        outcome = await self.tool(path, template, asked, make)
        for name, value in variables.items():
            if isinstance(value, TruncatableList):
                value.shown = outcome["shown"][name]
        return reply.model_validate(outcome["value"])

    async def tool(
        self, path: str, actor: str, request: object, make: Callable[[CallUsage], Awaitable[object]]
    ) -> Any:
        _, outcome = await self._record.once(path, actor, request, make)
        return await self._record.reply(outcome)

    async def _connected(self) -> Client:
        settings = self._settings
        self._client = self._client or asyncio.ensure_future(
            asyncio.to_thread(
                Client,
                self.model,
                profile_of(settings),
                window=settings.context_window,
                concurrency=settings.concurrency,
                price=settings.price,
                timeout=settings.call_timeout,
            )
        )
        return await asyncio.shield(self._client)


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
