"""Gets one reply from a server, through the retries and adjustments that its faults call for."""

import asyncio
import json
from dataclasses import dataclass, replace
from typing import Any

from langchain_core.runnables import RunnableConfig

from sounding.domain.errors import BudgetError, CallError, SoundingError
from sounding.models.budget import Budget
from sounding.models.client import Client
from sounding.models.completion import Completion
from sounding.models.dialects import Options
from sounding.models.faults import Fault, classify
from sounding.models.request import Request
from sounding.models.schema import with_references
from sounding.models.truncation import padded
from sounding.models.window import fit, prompt_tokens, tokens
from sounding.prompts import Message
from sounding.storage.record import CallUsage, Exchange

RETRIES = 4
FIRST_WAIT = 0.5
LONGEST_WAIT = 300.0
_RETRIES = {"throttled": 10, "transient": RETRIES, "unreachable": RETRIES - 1}
_ADJUSTMENTS = 10
_SHORT_REPLY = 3000
_PROBE_REPLY = 16
_PROBE = "it only tested whether the server cuts prompts"

_STOPS = {
    "key": "The model server refused the key ({cause}). Check {key}.",
    "quota": "The model account's quota is spent ({cause}).",
    "model": "The server has no such model ({cause}). Check --model and {address}.",
    "unreachable": "The model server cannot be reached ({cause}). Check {address}.",
    "throttled": "The model server keeps refusing requests as too frequent ({cause}).",
}


@dataclass
class Sender:
    """Sends one call's requests. Each is reserved, charged and added to `usage`."""

    client: Client
    budget: Budget
    request: Request[Any]
    usage: CallUsage
    _is_bare: bool = False
    """Whether to leave out every optional parameter, after a refusal that named none."""
    _allowed: int = 0
    """The tokens that the budget allowed the last reply."""

    @property
    def answered(self) -> Exchange:
        """The exchange of the reply that `send` last returned."""
        return next(each for each in reversed(self.usage.exchanges) if each.error != _PROBE)

    async def send(self, complaint: str) -> tuple[Completion, dict[str, int]]:
        """A reply, and how many items of each truncatable variable its prompt showed."""
        client, request = self.client, self.request
        failures = adjustments = 0
        affordable, shortage = client.largest_window, None
        while True:
            options = self._options()
            in_prompt = self._is_bare or client.needs_schema_in_prompt(options.name)
            added = _join(complaint, _demand(request.schema) if in_prompt else "")
            try:
                fitted, shown = self._fit(options.reply_tokens + tokens(added), affordable)
            except CallError as error:
                raise shortage or error from None
            try:
                outcome = await self._attempt(fitted, added, options)
                if isinstance(outcome, Completion):
                    outcome = await self._check_prompt_was_whole(fitted, added, outcome)
            except BudgetError as error:  # fewer passages are better than no reply
                affordable, shortage = prompt_tokens(fitted) * 4 // 5, error
                continue
            sent = prompt_tokens(fitted) + tokens(added) + options.reply_tokens
            if adjustments < _ADJUSTMENTS and self._adjust(outcome, options, sent):
                adjustments += 1
            elif isinstance(outcome, Completion):
                return outcome, shown
            else:
                failures += 1
                await self._wait_or_raise(outcome, failures)

    def _fit(self, reserved: int, affordable: int) -> tuple[list[Message], dict[str, int]]:
        """A guessed window gives way to a prompt that cannot be shorter: the server may take it."""
        request, window, largest = self.request, self.client.window, self.client.largest_window
        while True:
            try:
                return fit(request.template, request.variables, min(window - reserved, affordable))
            except CallError:
                if window >= largest or window - reserved >= affordable:
                    raise
                window = min(window * 9 // 8, largest)

    def _options(self) -> Options:
        client, request = self.client, self.request
        options = Options(client.reply_limit(request.role), request.reply.__name__)
        if self._is_bare:
            return options
        schema = with_references(request.schema) if client.takes_references else request.schema
        return replace(
            options,
            schema=schema if client.sends_schema(options.name) else None,
            effort=client.effort(request.role),
        )

    def _adjust(self, outcome: Completion | Fault, options: Options, sent: int) -> bool:
        """Learn from an outcome. True when the same call is worth sending in its new form."""
        client, role = self.client, self.request.role
        if isinstance(outcome, Completion):
            if not outcome.cut_off or self._allowed < options.reply_tokens:
                return False
            self.answered.error = f"it was cut off at {self._allowed:,} tokens"
            return client.raise_reply_limit(role, self._allowed, outcome)
        if outcome.kind == "context":
            client.shrink_window(outcome.window, sent)
        elif outcome.kind == "queued":
            client.warn(f"{role}: {outcome.message}. Sending {client.slots.limit} at a time.")
        elif outcome.kind == "parameter":
            return self._drop_parameter(outcome, options)
        return outcome.kind in ("context", "queued")

    def _drop_parameter(self, fault: Fault, options: Options) -> bool:
        """What the refusal names goes first, then references, then all that is optional."""
        refers = "$defs" in (options.schema or {})
        blames_references = refers and ("$ref" in fault.message or "$defs" in fault.message)
        if not blames_references and self.client.adapt(fault, options):
            return True
        if refers:
            self.client.takes_references = False
            return True
        self._is_bare = True
        return bool(options.schema or options.effort)

    async def _wait_or_raise(self, fault: Fault, failures: int) -> None:
        client = self.client
        if fault.kind == "transient" and failures == RETRIES:
            client.takes_references = False  # a server may crash on them, so the last try has none
        if failures > _RETRIES.get(fault.kind, 0) or fault.wait > LONGEST_WAIT:
            if fault.kind in _STOPS:
                raise SoundingError(self._stop(fault))
            declined = "the provider declined the request: " if fault.kind == "refused" else ""
            raise CallError(declined + fault.message)
        wait = max(fault.wait, min(FIRST_WAIT * 2 ** (failures - 1), 60.0))
        client.warn(f"{self.request.role}: {fault.message.rstrip('.')}. Retrying in {wait:.1f} s.")
        if fault.kind == "throttled":
            client.slots.pause(wait)
        else:
            await asyncio.sleep(wait)

    def _stop(self, fault: Fault) -> str:
        """End every call to this model, and say why."""
        provider = self.client.provider
        key = provider.keys[0] if provider and provider.keys else "the model's key"
        address = provider.addresses[0] if provider and provider.addresses else "its address"
        reason = _STOPS[fault.kind].format(cause=fault.message, key=key, address=address)
        self.client.stop_reason = reason
        return reason

    async def _check_prompt_was_whole(
        self, fitted: list[Message], added: str, completion: Completion
    ) -> Completion | Fault:
        """The completion, or a context fault if the server read only part of its prompt."""
        client, detector = self.client, self.client.truncation
        messages, counted = _append(fitted, added), completion.input_tokens
        if not (client.dialect.may_cut_prompts and counted):
            return completion
        exchange, allowed = self.answered, self._allowed
        if counted != detector.cut_at:
            if not detector.is_suspect(messages, counted):
                return completion
            options = replace(self._options(), reply_tokens=client.smallest_reply or _PROBE_REPLY)
            probe = await self._attempt(padded(fitted), added, options)
            self._allowed = allowed
            if isinstance(probe, Fault):
                return probe
            self.usage.exchanges[-1].error = _PROBE
            was_known = detector.cut_at
            if not detector.confirm(messages, counted, probe.input_tokens):
                return completion
            if not was_known:
                client.warn(describe_truncation(client))
        exchange.error = f"the server cut the prompt to {counted:,} tokens"
        return Fault("context", exchange.error, window=detector.window)

    async def _attempt(
        self, fitted: list[Message], added: str, options: Options
    ) -> Completion | Fault:
        """Raises BudgetError when the budget has no room for this prompt and a reply."""
        client, request = self.client, self.request
        config = RunnableConfig(
            run_name=f"{request.role} {request.path}",
            tags=["nostream"],  # replies are JSON for code, and would clutter a chat client
            metadata={"role": request.role, "task": request.path},
        )
        size = prompt_tokens(_append(fitted, added)) + tokens(json.dumps(options.schema))
        held, wanted = round(size * client.density), options.reply_tokens
        reserved = self.budget.reserve(
            request.share, held, wanted, client.cost, least=client.smallest_reply
        )
        async with client.slots.acquire(), reserved as self._allowed:
            slot = await client.slots.start()
            if client.stop_reason:
                raise SoundingError(client.stop_reason)
            if self._allowed < min(wanted, _SHORT_REPLY):
                added = _join(f"Keep your whole reply under {self._allowed // 3} words.", added)
            self.usage.exchanges.append(exchange := Exchange(fitted, added))
            options = replace(options, reply_tokens=self._allowed)
            try:
                async with asyncio.timeout(client.timeout):
                    completion = await client.complete(_append(fitted, added), options, config)
            except asyncio.CancelledError:
                self._charge(size, 0)  # the server has read the prompt
                exchange.error = "the call was stopped before its reply came"
                raise
            except TimeoutError:
                self._charge(size, 0)
                exchange.error = f"no reply came within {client.timeout:g} seconds"
                is_queued = client.slots.record_timeout(slot)
                return Fault("queued" if is_queued else "transient", exchange.error)
            except Exception as error:  # noqa: BLE001 - any provider's; each kind is acted on
                fault = classify(error, client.secrets)
                exchange.error = fault.message
                if fault.kind in ("key", "quota", "model"):  # before the next in line gets the slot
                    self._stop(fault)
                return fault
            client.slots.record_answer(slot)
            exchange.reply = completion.text
            read = completion.input_tokens or size
            client.density = max(client.density, read / size)
            written = completion.output_tokens or tokens(completion.text)
            self._charge(read, written, completion.cache_read, completion.cache_write)
            return completion

    def _charge(self, read: int, written: int, cached: int = 0, stored: int = 0) -> None:
        cost = self.client.cost(read, written, cached=cached, stored=stored)
        amount = CallUsage(
            calls=1,
            input_tokens=read,
            output_tokens=written,
            cost=cost or 0.0,
            unpriced=cost is None,
        )
        self.budget.charge(self.usage, amount, self.request.share)


def describe_truncation(client: Client) -> str:
    return (
        f"The server of {client.name} cuts long prompts without saying so. Its window is about "
        f"{client.truncation.window:,} tokens, so each call is shown fewer passages. Raise it on "
        "the server; for Ollama, set OLLAMA_CONTEXT_LENGTH there or use --model ollama:NAME."
    )


def _demand(schema: dict[str, Any]) -> str:
    demand = "Reply with one JSON object and nothing else. It must follow this JSON schema:"
    return f"{demand}\n{json.dumps(schema, ensure_ascii=False)}"


def _join(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def _append(messages: list[Message], words: str) -> list[Message]:
    speaker, text = messages[-1]
    return [*messages[:-1], (speaker, _join(text, words))]
