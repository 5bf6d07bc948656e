"""One chat model, and what the run has learned about the server behind it."""

import os
import re
from collections.abc import Callable

from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import RunnableConfig
from pydantic import SecretStr

from sounding.domain.settings import Settings
from sounding.models import prices
from sounding.models.choice import choose
from sounding.models.completion import Completion, read_completion
from sounding.models.concurrency import ConcurrencyLimit
from sounding.models.connection import LONGEST_REPLY, Connection, connect
from sounding.models.dialects import Options, dialect_of
from sounding.models.faults import Fault
from sounding.models.profiles import profile_of
from sounding.models.truncation import TruncationDetector
from sounding.prompts import Message

ROUTINE_ROLES = ("router", "gate", "search", "rubrics", "local_editor")
"""They get low reasoning effort unless the user sets another."""

_USUAL_REPLY = {
    **dict.fromkeys(("router", "gate"), 2000),
    **dict.fromkeys(("planner", "search", "rubrics", "spec_critic"), 4000),
}
_OTHER_REPLY = 8000
_LOW_THINKING, _THINKING = 2000, 8000
_SMALLEST_ANSWER = 256
_SMALLEST_WINDOW = 1024

_EFFORT = re.compile(r"effort|reasoning|thinking|\bthink\b")
_SCHEMA = re.compile(
    r"response_format|schema|structured|json mode|[._ ]format|requested parameters"
)
_THIS_SCHEMA = re.compile(r"too (large|complex|many)|invalid schema")
_REPLY_LIMIT = re.compile(r"max_?(completion_?|output_?)?tokens|maximum tokens")


def name_of(model: BaseChatModel) -> str:
    name = getattr(model, "model_name", None) or getattr(model, "model", None)
    return name if isinstance(name, str) else type(model).__name__


class Client:
    """Construction blocks: it may download and start the embedded model."""

    def __init__(
        self,
        model: str | BaseChatModel,
        settings: Settings,
        warn: Callable[[str], None] = lambda _: None,
    ) -> None:
        profile = profile_of(settings)
        is_callers = not isinstance(model, str)
        self.name = choose(model) if isinstance(model, str) else name_of(model)
        connection = connect(self.name, settings) if isinstance(model, str) else Connection(model)
        self._connection, self._settings, self.warn = connection, settings, warn
        self.provider = connection.provider
        self.dialect = dialect = dialect_of(connection.model, is_callers=is_callers)
        if profile.temperature is not None and not is_callers:
            dialect.sampling["temperature"] = profile.temperature
        assumed = min(profile.window, dialect.window or profile.window)
        self.window = connection.embedded_window or settings.context_window or assumed
        if dialect.is_ollama and dialect.window:
            self.window = min(self.window, dialect.window)
        self.largest_window = self.window
        """What the window may really be. It is above `window` only where that is a guess."""
        self.timeout = settings.call_timeout
        self.slots = ConcurrencyLimit(settings.concurrency, self.timeout)
        self._price = settings.price
        if connection.embedded_window:
            self.slots.cap(1)
            self._price, dialect.may_cut_prompts = (0.0, 0.0), False
        self.truncation = TruncationDetector()
        self.density = 1.0
        """The most by which the server's count of a prompt has exceeded the estimate."""
        self.stop_reason = ""
        """Why no further call can succeed."""
        self.takes_schema = dialect.takes_schema
        self.takes_references = True
        self._takes_effort = True
        self._refused_schemas: set[str] = set()
        self._ignored_schemas = 0
        self._longest_answer = profile.max_output
        self._reply_ceiling = dialect.reply_ceiling or LONGEST_REPLY
        self._reply_limits: dict[str, int] = {}
        self._reasons = bool(dialect.profile.get("reasoning_output") or dialect.takes_low_effort)
        held = (v for v in vars(connection.model).values() if isinstance(v, SecretStr))
        self.secrets = [connection.key, *(secret.get_secret_value() for secret in held)]
        self.cost(0, 0)  # loads the price list here, off the event loop

    async def aclose(self) -> None:
        if self._connection.close:
            await self._connection.close()

    def cost(self, read: int, written: int, *, cached: int = 0, stored: int = 0) -> float | None:
        return prices.cost(
            self.name, read, written, self._price, cache_read=cached, cache_write=stored
        )

    def effort(self, role: str) -> str:
        dialect = self.dialect
        is_low = role in ROUTINE_ROLES and dialect.takes_low_effort and not dialect.has_own_effort
        wanted = self._settings.reasoning_effort or ("low" if is_low else "")
        return wanted if self._takes_effort else ""

    @property
    def smallest_reply(self) -> int:
        """Providers refuse a length limit that does not exceed the thinking budget."""
        budget = self.dialect.thinking_budget
        return budget and budget + _SMALLEST_ANSWER

    def reply_limit(self, role: str) -> int:
        """The tokens to allow a role's reply, thinking included."""
        if not (limit := self._reply_limits.get(role, 0)):
            is_low = self.effort(role) in ("none", "minimal", "low")
            thinking = (_LOW_THINKING if is_low else _THINKING) if self._reasons else 0
            answer = min(_USUAL_REPLY.get(role, _OTHER_REPLY), self._longest_answer)
            limit = min(answer + (self.dialect.thinking_budget or thinking), self.window // 4)
        return max(min(limit, self._reply_ceiling, self.window // 2), self.smallest_reply)

    def raise_reply_limit(self, role: str, tried: int, completion: Completion) -> bool:
        """Allow more after a reply was cut off at `tried` tokens. False if no more can be had."""
        self._reasons |= completion.has_reasoned
        most = min(self._longest_answer, self.window // 4)
        if completion.has_reasoned:
            most = LONGEST_REPLY
        self._reply_limits[role] = max(min(tried * 4, most), self.reply_limit(role))
        return self.reply_limit(role) > tried

    def sends_schema(self, name: str) -> bool:
        return self.takes_schema and name not in self._refused_schemas

    def needs_schema_in_prompt(self, name: str) -> bool:
        """Also when the server has taken a schema and ignored it three times running."""
        return not self.sends_schema(name) or self._ignored_schemas >= 3

    def record_reply(self, *, followed_schema: bool) -> None:
        if self._ignored_schemas < 3:
            self._ignored_schemas = 0 if followed_schema else self._ignored_schemas + 1

    def shrink_window(self, stated: int, sent: int) -> None:
        """After `sent` tokens proved too many, take the window that the server stated, if any."""
        smaller = stated if 0 < stated < sent else sent * (3 if stated else 2) // 4
        self.window = min(self.window, max(smaller, _SMALLEST_WINDOW))
        largest = stated if 0 < stated < sent else sent - 1
        self.largest_window = max(min(self.largest_window, largest), self.window)

    def adapt(self, fault: Fault, options: Options) -> bool:
        """Give up the parameter that the server refused. False if the fault names none."""
        text = fault.message.lower()
        if self.dialect.adapt(text):
            return True
        if _REPLY_LIMIT.search(text):
            self._reply_ceiling = min(self._reply_ceiling, max(options.reply_tokens // 2, 256))
        elif options.effort and _EFFORT.search(text):
            if self._takes_effort and self._settings.reasoning_effort:
                self.warn(f"{self.name} takes no such --reasoning-effort ({fault.message}).")
            self._takes_effort = False
        elif options.schema and _THIS_SCHEMA.search(text):
            self._refused_schemas.add(options.name)
        elif options.schema and _SCHEMA.search(text):
            self.takes_schema = False
        else:
            return False
        return True

    async def prepare(self) -> None:
        await self.dialect.learn_server()
        self._respect_ollamas_queue()

    async def complete(
        self, messages: list[Message], options: Options, config: RunnableConfig
    ) -> Completion:
        reply = await self.dialect.send(messages, options, config)
        await self.dialect.learn_server(reply)
        self._respect_ollamas_queue()
        return read_completion(reply)

    def _respect_ollamas_queue(self) -> None:
        """Ollama serves one call at a time unless it was told otherwise."""
        is_default = self._settings.concurrency == Settings().concurrency
        if self.dialect.is_ollama and is_default and not self.name.endswith("cloud"):
            parallel = os.environ.get("OLLAMA_NUM_PARALLEL", "")
            self.slots.cap(max(int(parallel), 1) if parallel.isdecimal() else 1)
