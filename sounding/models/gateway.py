"""The one way to call a model, for runs, eval, check and doctor."""

import asyncio
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Generic

from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import RunnableConfig

from sounding import prompts
from sounding.domain.errors import BudgetError, CallError, SoundingError
from sounding.domain.settings import Settings
from sounding.models.budget import CHECKING, Budget
from sounding.models.client import Client, Completion, schema_demand
from sounding.models.faults import Fault, classify
from sounding.models.profiles import profile_of
from sounding.models.schema import Choices, R, parse, strict_schema, with_references
from sounding.models.window import TruncatableList, fit, prompt_tokens, tokens
from sounding.prompts import Message
from sounding.storage.record import CallUsage, Exchange, Record

REPAIRS = 2
RETRIES = 4
THROTTLED_RETRIES = 10
FIRST_WAIT = 0.5
LONGEST_WAIT = 300.0
_SHORT_REPLY = 3000

_STOPS = {
    "key": "The model server refused the key ({}). Check OPENAI_API_KEY.",
    "quota": "The model account's quota is spent ({}).",
    "model": "The server has no such model ({}). Check --model and OPENAI_BASE_URL.",
    "unreachable": "The model server cannot be reached ({}). Check OPENAI_BASE_URL.",
    "throttled": "The model server keeps refusing requests as too frequent ({}).",
}


@dataclass(frozen=True)
class Request(Generic[R]):
    role: str
    path: str
    template: str
    variables: Mapping[str, object]
    reply: type[R]
    choices: Choices = field(default_factory=dict)
    check: Callable[[R], list[str]] | None = None
    """Finds faults in a reply that parsed. Any fault is sent back for repair."""
    share: float = CHECKING

    @cached_property
    def schema(self) -> dict[str, Any]:
        return strict_schema(self.reply, self.choices)

    def as_recorded(self) -> dict[str, object]:
        """What identifies the call in a record: the whole prompt and the schema."""
        return {"messages": prompts.render(self.template, self.variables), "schema": self.schema}

    def read(self, result: Mapping[str, Any]) -> R:
        """The reply in a call's result. Each truncatable variable learns how much was shown."""
        for name, value in self.variables.items():
            if isinstance(value, TruncatableList):
                value.shown = result["shown"][name]
        return self.reply.model_validate(result["value"])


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
        self._by_role: dict[str, str | BaseChatModel] = {**settings.models, **(models or {})}  # type: ignore[dict-item]
        self._progress = progress
        self._clients: dict[str | int, asyncio.Future[Client]] = {}

    async def client(self, role: str) -> Client:
        model = self._by_role.get(role) or self._default
        key = model if isinstance(model, str) else id(model)
        if key not in self._clients:
            self._progress(loading=role)
            self._clients[key] = asyncio.ensure_future(asyncio.to_thread(self._connect, model))
        return await asyncio.shield(self._clients[key])

    def _connect(self, model: str | BaseChatModel) -> Client:
        prompts.load()
        settings = self.settings
        return Client(
            model,
            profile_of(settings),
            window=settings.context_window,
            concurrency=settings.concurrency,
            price=settings.price,
            timeout=settings.call_timeout,
        )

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
    client: Client, budget: Budget, request: Request[R], spent: CallUsage
) -> dict[str, Any]:
    """Ask until the reply is valid. Returns its `value`, what was `shown`, and the `model`.

    Raises CallError when only this call is lost, and SoundingError when no call can succeed.
    """
    try:
        async with asyncio.timeout(budget.seconds_left(request.share)):
            return await _valid(client, budget, request, spent)
    except TimeoutError:
        raise budget.out_of_time() from None


async def _valid(
    client: Client, budget: Budget, request: Request[R], spent: CallUsage
) -> dict[str, Any]:
    complaint = ""
    for _ in range(REPAIRS + 1):
        completion, shown = await _send(client, budget, request, spent, complaint)
        try:
            value = parse(request.reply, completion.text)
        except ValueError as error:
            if completion.cut_off:
                fault = "it was cut off at the length limit, so make it much shorter"
            else:
                fault = str(error)
                client.saw_reply(was_json=False)
            spent.exchanges[-1].error = fault
            complaint = f"Your last reply could not be used: {fault}."
            if not completion.cut_off and client.enforces_schema and client.window > 8192:
                complaint += f" Follow this JSON schema: {json.dumps(request.schema)}"
            continue
        client.saw_reply(was_json=True)
        if not (faults := request.check(value) if request.check else []):
            dumped = value.model_dump(mode="json")
            return {"value": dumped, "shown": shown, "model": client.name}
        fault = spent.exchanges[-1].error = "; ".join(faults[:10])
        complaint = f"Your last reply could not be used: {fault}. Send it again, corrected."
        if tokens(completion.text) < client.window // 8:
            complaint += f"\nIt was:\n{completion.text}"
    raise CallError(f"the model gave no usable reply in {REPAIRS + 1} tries ({fault})")


async def _send(
    client: Client, budget: Budget, request: Request[R], spent: CallUsage, complaint: str
) -> tuple[Completion, dict[str, int]]:
    """One reply, through whatever retries and adjustments the server asks for."""
    schema = request.schema
    failures = adjustments = 0
    affordable, shortage = client.window, None
    while True:
        wanted = min(client.max_output, client.window // 4)
        extra = tokens(complaint) + (0 if client.enforces_schema else tokens(json.dumps(schema)))
        room = min(client.window - wanted - extra, affordable)
        try:
            fitted, shown = fit(request.template, request.variables, room)
        except CallError as error:
            raise shortage or error from None
        messages = _adding(fitted, complaint)
        refers = client.enforces_schema and client.takes_references
        try:
            outcome = await _attempt(client, budget, request, spent, fitted, complaint, wanted)
        except BudgetError as error:  # fewer passages are better than no reply
            affordable, shortage = prompt_tokens(fitted) * 4 // 5, error
            continue
        if isinstance(outcome, Completion):
            return outcome, shown
        suspect = outcome.kind == "parameter" and refers and with_references(schema) != schema
        blamed = suspect and any(word in outcome.message for word in ("$ref", "$defs"))
        sent = prompt_tokens(messages) + extra
        if not blamed and adjustments < 8 and _adjust(client, outcome, sent, wanted):
            adjustments += 1
            continue
        if suspect:  # also when the refusal names no cause
            client.takes_references = False
            continue
        failures += 1
        if outcome.kind == "transient" and failures == RETRIES:
            client.takes_references = False  # a server may crash on them, so the last try has none
        allowed = {"throttled": THROTTLED_RETRIES, "transient": RETRIES, "unreachable": RETRIES - 1}
        if failures > allowed.get(outcome.kind, 0) or outcome.wait > LONGEST_WAIT:
            if outcome.kind in _STOPS:
                client.refusal = _STOPS[outcome.kind].format(outcome.message)
                raise SoundingError(client.refusal)
            raise CallError(outcome.message)
        wait = max(outcome.wait, min(FIRST_WAIT * 2 ** (failures - 1), 60.0))
        if outcome.kind == "throttled":
            client.pause(wait)
        else:
            await asyncio.sleep(wait)


def _adjust(client: Client, fault: Fault, prompt: int, reply: int) -> bool:
    """Learn from a refusal. True when the same call is worth sending in its new form."""
    if fault.kind == "parameter":
        return client.adapt(fault, reply)
    if fault.kind != "context":
        return False
    sent = prompt + reply
    smaller = fault.window if 0 < fault.window < sent else sent * (3 if fault.window else 2) // 4
    client.window = min(client.window, max(smaller, 1024))
    return True


async def _attempt(
    client: Client,
    budget: Budget,
    request: Request[R],
    spent: CallUsage,
    fitted: list[Message],
    complaint: str,
    wanted: int,
) -> Completion | Fault:
    """Raises BudgetError when the budget has no room for this prompt and a reply."""
    config = RunnableConfig(
        run_name=f"{request.role} {request.path}",
        tags=["nostream"],  # replies are JSON for code, and would clutter a chat client
        metadata={"role": request.role, "task": request.path},
    )
    schema = request.schema
    size = prompt_tokens(_adding(fitted, complaint)) + tokens(json.dumps(schema))
    held = round(size * client.density)
    async with client.slots, budget.reserve(request.share, held, wanted, client.cost) as allowed:
        await client.ready()
        if client.refusal:
            raise SoundingError(client.refusal)
        added = [complaint]
        if allowed < min(wanted, _SHORT_REPLY):
            added.append(f"Keep your whole reply under {allowed // 3} words.")
        if not client.enforces_schema:
            added.append(schema_demand(schema))
        exchange = Exchange(fitted, "\n\n".join(filter(None, added)))
        spent.exchanges.append(exchange)
        messages = _adding(fitted, exchange.appended)
        try:
            async with asyncio.timeout(client.timeout):
                completion = await client.complete(
                    messages, request.reply.__name__, schema, allowed, config
                )
        except asyncio.CancelledError:
            budget.charge(spent, _spent(client, size, 0))  # the server has read the prompt
            exchange.error = "the call was stopped before its reply came"
            raise
        except TimeoutError:
            budget.charge(spent, _spent(client, size, 0))
            exchange.error = f"no reply came within {client.timeout:g} seconds"
            return Fault("transient", exchange.error)
        except Exception as error:  # noqa: BLE001 - any provider's; each kind is acted on
            fault = classify(error, client.secret)
            exchange.error = fault.message
            if fault.kind in ("key", "quota", "model"):  # before the next in line gets the slot
                client.refusal = _STOPS[fault.kind].format(fault.message)
            return fault
        exchange.reply = completion.text
        read = completion.input_tokens or size
        client.density = max(client.density, read / size)
        budget.charge(
            spent, _spent(client, read, completion.output_tokens or tokens(completion.text))
        )
        return completion


def _adding(messages: list[Message], words: str) -> list[Message]:
    return [*messages[:-1], ("user", f"{messages[-1][1]}\n\n{words}")] if words else messages


def _spent(client: Client, read: int, written: int) -> CallUsage:
    cost = client.cost(read, written)
    return CallUsage(
        calls=1, input_tokens=read, output_tokens=written, cost=cost or 0.0, unpriced=cost is None
    )
