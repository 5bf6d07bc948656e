"""The one way to call a model, for runs, eval, check and doctor."""

import asyncio
import json
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from langchain_core.language_models import BaseChatModel

from sounding import prompts
from sounding.domain.errors import CallError
from sounding.domain.settings import Settings
from sounding.models.budget import Budget
from sounding.models.client import Client
from sounding.models.request import Request
from sounding.models.retries import Sender
from sounding.models.schema import R, parse
from sounding.models.window import tokens
from sounding.storage.record import CallUsage, Record

__all__ = ["Gateway", "Request", "call"]

REPAIRS = 2


class Gateway:
    """The models that some settings name, each connected on first use, under one budget.

    `model` and `models` are a caller's own LangChain models, which take the place of names.
    """

    def __init__(
        self,
        settings: Settings,
        budget: Budget | None = None,
        *,
        model: BaseChatModel | None = None,
        models: Mapping[str, BaseChatModel] | None = None,
        progress: Callable[..., None] = lambda **_: None,
    ) -> None:
        self.settings = settings
        self.budget = budget or Budget(settings, (), lambda: 0.0)
        self._default = model or settings.model or ""
        self._by_role: dict[str, str | BaseChatModel] = {
            role: chosen
            for each in (settings.models, models or {})
            for role, chosen in each.items()
        }
        self._progress = progress
        self._clients: dict[str | int, asyncio.Future[Client]] = {}

    async def client(self, role: str) -> Client:
        model = self._by_role.get(role) or self._default
        key = model if isinstance(model, str) else id(model)
        if key not in self._clients:
            self._progress(loading=role)
            self._clients[key] = asyncio.ensure_future(self._connect(model))
        return await asyncio.shield(self._clients[key])

    async def _connect(self, model: str | BaseChatModel) -> Client:
        def warn(text: str) -> None:
            self._progress(warning=text)

        await asyncio.to_thread(prompts.load)
        client = await asyncio.to_thread(Client, model, self.settings, warn)
        await client.prepare()
        self._progress(model=client.name)
        return client

    async def call(self, request: Request[R], usage: CallUsage) -> dict[str, Any]:
        """`call` with the model of the request's role. This is what `Record.once` records."""
        return await call(await self.client(request.role), self.budget, request, usage)

    async def ask(self, request: Request[R], record: Record | None = None) -> R:
        """A valid reply. With a record, a call that has succeeded before is not made again."""
        if not record:
            return request.read(await self.call(request, CallUsage()))
        asked = {"model": self.settings.model, **request.as_recorded()}
        _, made = await record.once(request.path, request.role, asked, partial(self.call, request))
        return request.read(await record.reply(made))

    async def aclose(self) -> None:
        for each in self._clients.values():
            if each.done() and not each.cancelled() and not each.exception():
                await each.result().aclose()


async def call(
    client: Client, budget: Budget, request: Request[R], usage: CallUsage
) -> dict[str, Any]:
    """Ask until the reply is valid. Returns its `value`, what was `shown`, and the `model`.

    Raises CallError when only this call is lost, and SoundingError when no call can succeed.
    """
    try:
        async with asyncio.timeout(budget.seconds_left(request.share)):
            return await _ask_until_valid(Sender(client, budget, request, usage))
    except TimeoutError:
        raise budget.out_of_time() from None


async def _ask_until_valid(sender: Sender) -> dict[str, Any]:
    client, request = sender.client, sender.request
    complaint, was_refused = "", False
    for _ in range(REPAIRS + 1):
        completion, shown = await sender.send(complaint)
        exchange = sender.answered
        if completion.refusal:  # a filter on replies may pass the next one
            fault = exchange.error = f"the model declined to answer: {completion.refusal}"
            if was_refused:
                raise CallError(fault)
            was_refused = True
            continue
        try:
            value = parse(request.reply, completion.text)
        except ValueError as error:
            if completion.cut_off:
                fault = "it was cut off at the length limit, so make it much shorter"
            elif not completion.text.strip():
                fault = "it was empty"
            else:
                fault = str(error)
                client.record_reply(followed_schema=False)
            exchange.error = fault
            complaint = f"Your last reply could not be used: {fault}."
            is_in_prompt = client.needs_schema_in_prompt(request.reply.__name__)
            if not (completion.cut_off or is_in_prompt) and client.window > 8192:
                complaint += f" Follow this JSON schema: {json.dumps(request.schema)}"
            continue
        client.record_reply(followed_schema=True)
        if not (faults := request.check(value) if request.check else []):
            return {"value": value.model_dump(mode="json"), "shown": shown, "model": client.name}
        fault = exchange.error = "; ".join(faults[:10])
        complaint = f"Your last reply could not be used: {fault}. Send it again, corrected."
        if tokens(completion.text) < client.window // 8:
            complaint += f"\nIt was:\n{completion.text}"
    raise CallError(f"the model gave no usable reply in {REPAIRS + 1} tries ({fault})")
