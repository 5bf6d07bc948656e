"""A run's share of the LangGraph store: payloads by hash, and every call with its outcome."""

import hashlib
import json
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from langgraph.store.base import BaseStore, Item, PutOp
from pydantic import BaseModel, Field

from sounding.domain.base import FORMAT, Data, digest
from sounding.domain.errors import BudgetError, CallError, InputError, SoundingError
from sounding.domain.run import Run
from sounding.storage.upgrade import upgrade_payload

T = TypeVar("T", bound=BaseModel)

RUNS = ("sounding", "runs")
AFTER_REPORT = "output"
"""The path of calls that read the finished report, whose usage therefore leaves them out."""
_ALL = 2**31 - 1
"""A search is not paged: stores order by time of writing, and ties may change places."""


@dataclass
class Exchange:
    """One request to a model as it was sent, and what came back."""

    messages: list[tuple[str, str]]
    """The prompt after fitting it to the window."""
    appended: str = ""
    reply: str | None = None
    error: str = ""


class Attempt(Data):
    """The stored form of an Exchange."""

    prompt: str = ""
    """The hash of the messages. Empty when they are those of the call's request."""
    appended: str = ""
    """Added to the last message after a blank line: a repair request, length limit or schema."""
    reply: str = ""
    """The hash of the reply's raw text. Empty when none came."""
    error: str = ""
    """Why the request failed, or why its reply could not be used."""


class CallUsage(BaseModel):
    """What one call has used, over all its attempts."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    searches: int = 0
    cost: float = 0.0
    unpriced: bool = False
    exchanges: list[Exchange] = Field(default=[], exclude=True, repr=False)
    """Filled by the gateway. `Record.once` stores them as the call's attempts."""


class Call(Data):
    """A model call, a tool call or a question to the user."""

    path: str
    actor: str
    request: str
    reply: str = ""
    error: str = ""
    error_kind: Literal["", "call", "budget", "stop"] = ""
    spent: CallUsage = CallUsage()
    attempts: tuple[Attempt, ...] = ()
    """Every request that a model call sent, including those from before a resume."""
    elapsed: float = 0.0
    """The run's working time in seconds when the call ended."""


def namespace(run_id: str, part: Literal["calls", "payloads"]) -> tuple[str, ...]:
    return ("sounding", "run", digest(run_id)[:24], part)  # a label may not hold "."


async def items(store: BaseStore, prefix: tuple[str, ...]) -> AsyncIterator[Item]:
    for item in await store.asearch(prefix, limit=_ALL):
        yield item


def wrap(value: object) -> dict[str, Any]:
    """A value as JSON text, which no store reorders, rounds or refuses, with its checksum."""
    data = json.dumps(value, ensure_ascii=False).encode("utf-8", "backslashreplace")
    return {"json": data.decode("utf-8"), "sha256": hashlib.sha256(data).hexdigest()}


def unwrap(item: Item) -> Any:
    try:
        return json.loads(item.value["json"])
    except (KeyError, TypeError, ValueError):
        raise SoundingError(f"The stored entry {item.key[:12]} is damaged.") from None


async def find_run(store: BaseStore, run_id: str) -> Run | None:
    if not (item := await store.aget(RUNS, run_id)):
        return None
    header = unwrap(item)
    try:
        if header["format"] <= FORMAT:
            return Run.model_validate(header)
    except (KeyError, TypeError, ValueError):
        raise SoundingError(f"The header of run {run_id} is damaged.") from None
    raise InputError(f"Run {run_id} was stored by a newer Sounding. Upgrade to open it.")


async def save_run(store: BaseStore, run: Run) -> None:
    await store.aput(RUNS, run.id, wrap(run.model_dump(mode="json")), index=False)


class Record:
    """Resume, retry and replay all rest on `once`."""

    def __init__(self, store: BaseStore, run_id: str, *, replay: bool = False) -> None:
        self.store = store
        self.replay = replay
        self._payloads = namespace(run_id, "payloads")
        self._calls = namespace(run_id, "calls")
        self._began = time.monotonic()
        self._scratch: dict[str, object] = {}  # a replay leaves the store as it is

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._began

    async def open(self) -> dict[str, Call]:
        """Every call so far, by key. The run's clock goes on from the last of them."""
        stored = items(self.store, self._calls)
        calls = {item.key: Call.model_validate(unwrap(item)) async for item in stored}
        self._began = time.monotonic() - max((c.elapsed for c in calls.values()), default=0.0)
        return calls

    async def put(self, value: object) -> str:
        key = digest(value)
        if self.replay:
            self._scratch[key] = value
        else:
            await self.store.abatch([self._payload(key, value)])
        return key

    async def get(self, key: str) -> Any:
        if key in self._scratch:
            return self._scratch[key]
        if not (item := await self.store.aget(self._payloads, key)):
            raise SoundingError(f"The run's record is incomplete: payload {key[:12]} is missing.")
        return unwrap(item)

    async def forget(self, payloads: Iterable[str] = (), calls: Iterable[str] = ()) -> None:
        gone = [PutOp(self._payloads, key, None) for key in payloads]
        await self.store.abatch([*gone, *(PutOp(self._calls, key, None) for key in calls)])

    async def save(self, value: BaseModel) -> str:
        return await self.put(value.model_dump(mode="json"))

    async def load(self, kind: type[T], key: str) -> T:
        return kind.model_validate(upgrade_payload(await self.get(key)))

    async def once(
        self,
        path: str,
        actor: str,
        request: object,
        make: Callable[[CallUsage], Awaitable[object]],
        *,
        afresh: bool = False,
    ) -> tuple[str, Call]:
        """The recorded outcome of a call, which is made only if it has not yet succeeded.

        A replay makes no call, and so meets each recorded failure again.
        """
        request_key = digest(request)
        key = digest([path, request_key])
        item = await self.store.aget(self._calls, key)
        earlier = Call.model_validate(unwrap(item)) if item else None
        if earlier and ((earlier.reply and not afresh) or self.replay):
            return key, earlier
        if self.replay:
            raise SoundingError(
                f"The record holds no reply for the {actor} call at {path}. "
                "A run replays under the release of Sounding that made it."
            )
        spent = earlier.spent.model_copy(deep=True) if earlier else CallUsage()
        payloads = {request_key: request}
        outcome: dict[str, Any]
        stop = None
        try:
            reply = await make(spent)
        except CallError as error:
            kind = "budget" if isinstance(error, BudgetError) else "call"
            outcome = {"error": str(error), "error_kind": kind}
        except SoundingError as error:
            outcome, stop = {"error": str(error), "error_kind": "stop"}, error
        else:
            outcome = {"reply": digest(reply)}
            payloads[outcome["reply"]] = reply
        attempts = [_to_attempt(exchange, request, payloads) for exchange in spent.exchanges]
        call = Call(
            path=path,
            actor=actor,
            request=request_key,
            spent=spent.model_copy(update={"exchanges": []}),
            attempts=(*(earlier.attempts if earlier else ()), *attempts),
            elapsed=self.elapsed,
            **outcome,
        )
        writes = [self._payload(*entry) for entry in payloads.items()]
        writes.append(PutOp(self._calls, key, wrap(call.model_dump()), index=False))
        await self.store.abatch(writes)
        if stop:
            raise stop
        return key, call

    async def reply(self, call: Call) -> Any:
        """What a call returned, or its failure raised."""
        if call.error_kind:
            errors = {"call": CallError, "budget": BudgetError, "stop": SoundingError}
            raise errors[call.error_kind](call.error)
        return await self.get(call.reply)

    def _payload(self, key: str, value: object) -> PutOp:
        return PutOp(self._payloads, key, wrap(value), index=False)


def _to_attempt(exchange: Exchange, request: object, payloads: dict[str, object]) -> Attempt:
    """Add the exchange's texts to `payloads`, except a prompt that the request already holds."""

    def add(value: object) -> str:
        payloads[key := digest(value)] = value
        return key

    is_known = isinstance(request, dict) and request.get("messages") == exchange.messages
    return Attempt(
        prompt="" if is_known else add(exchange.messages),
        appended=exchange.appended,
        reply="" if exchange.reply is None else add(exchange.reply),
        error=exchange.error,
    )
