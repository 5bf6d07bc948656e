"""The one function through which every model is called."""

import asyncio
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic

from langchain_core.runnables import RunnableConfig

from sounding.domain.errors import BudgetError, CallError, SoundingError
from sounding.models.budget import CHECKING, Budget
from sounding.models.client import Client, Completion
from sounding.models.faults import Fault, classify
from sounding.models.schema import Choices, R, parse, strict_schema, with_references
from sounding.models.window import fit, prompt_tokens, tokens
from sounding.prompts import Message
from sounding.storage.record import CallUsage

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


async def call(
    client: Client, budget: Budget, request: Request[R], spent: CallUsage
) -> dict[str, Any]:
    """Ask until the reply is valid. Returns its value, what was shown, and every raw reply.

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
    replies: list[str] = []
    complaint = ""
    for _ in range(REPAIRS + 1):
        completion, shown = await _send(client, budget, request, spent, complaint)
        replies.append(completion.text)
        try:
            value = parse(request.reply, completion.text)
        except ValueError as error:
            if completion.cut_off:
                fault = "it was cut off at the length limit, so make it much shorter"
            else:
                fault = str(error)
                client.saw_reply(was_json=False)
            complaint = f"Your last reply could not be used: {fault}."
            if not completion.cut_off and client.enforces_schema and client.window > 8192:
                complaint += f" Follow this JSON schema: {json.dumps(request.schema)}"
            continue
        client.saw_reply(was_json=True)
        if not (faults := request.check(value) if request.check else []):
            dumped = value.model_dump(mode="json")
            return {"value": dumped, "shown": shown, "replies": replies, "model": client.name}
        fault = "; ".join(faults[:10])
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
            outcome = await _attempt(client, budget, request, spent, messages, wanted)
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
    messages: list[Message],
    wanted: int,
) -> Completion | Fault:
    """Raises BudgetError when the budget has no room for this prompt and a reply."""
    config = RunnableConfig(
        run_name=f"{request.role} {request.path}",
        tags=["nostream"],  # replies are JSON for code, and would clutter a chat client
        metadata={"role": request.role, "task": request.path},
    )
    schema = request.schema
    size = prompt_tokens(messages) + tokens(json.dumps(schema))
    held = round(size * client.density)
    async with client.slots, budget.reserve(request.share, held, wanted, client.cost) as allowed:
        await client.ready()
        if client.refusal:
            raise SoundingError(client.refusal)
        if allowed < min(wanted, _SHORT_REPLY):
            messages = _adding(messages, f"Keep your whole reply under {allowed // 3} words.")
        try:
            async with asyncio.timeout(client.timeout):
                completion = await client.complete(
                    messages, request.reply.__name__, schema, allowed, config
                )
        except asyncio.CancelledError:
            budget.charge(spent, _spent(client, size, 0))  # the server has read the prompt
            raise
        except TimeoutError:
            budget.charge(spent, _spent(client, size, 0))
            return Fault("transient", f"no reply came within {client.timeout:g} seconds")
        except Exception as error:  # noqa: BLE001 - any provider's; each kind is acted on
            fault = classify(error, client.secret)
            if fault.kind in ("key", "quota", "model"):  # before the next in line gets the slot
                client.refusal = _STOPS[fault.kind].format(fault.message)
            return fault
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
