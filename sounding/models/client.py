"""One chat model, and what the run has learned about the server behind it."""

import asyncio
import json
import os
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableConfig
from pydantic import SecretStr

from sounding.models import prices
from sounding.models.choice import LOCAL, choose, is_hosted
from sounding.models.faults import Fault
from sounding.models.profiles import Profile
from sounding.models.schema import with_references
from sounding.prompts import Message

_CAPS = ("max_tokens", "max_output_tokens", "num_predict")
_CUT_OFF = ("length", "max_tokens", "MAX_TOKENS")


@dataclass(frozen=True)
class Completion:
    text: str
    cut_off: bool
    input_tokens: int | None
    output_tokens: int | None


def name_of(model: BaseChatModel) -> str:
    name = getattr(model, "model_name", None) or getattr(model, "model", None)
    return name if isinstance(name, str) else type(model).__name__


class Client:
    """Construction blocks: it may download and start the embedded model."""

    def __init__(
        self,
        model: str | BaseChatModel,
        profile: Profile,
        *,
        window: int | None = None,
        concurrency: int = 8,
        price: tuple[float, float] | None = None,
        timeout: float = 600.0,
    ) -> None:
        from langchain_openai import ChatOpenAI
        from langchain_openai.chat_models.base import BaseChatOpenAI

        self.name = choose(model) if isinstance(model, str) else name_of(model)
        self.window = window or profile.window
        self.max_output = profile.max_output
        self.timeout = timeout
        self.density = 1.0
        """The most by which the server's count of a prompt has exceeded the estimate."""
        self.refusal = ""
        """Why no further call can succeed."""
        self._price = price
        self._resume_at = 0.0
        self._ignored = 0
        self.takes_references = True
        self._is_own = isinstance(model, str)
        self._temperature = profile.temperature if self._is_own else None
        if isinstance(model, str):
            url, key = os.environ.get("OPENAI_BASE_URL"), os.environ.get("OPENAI_API_KEY")
            if not is_hosted(self.name):
                from sounding.models.embedded import serve

                endpoint = serve(None if self.name == LOCAL else Path(self.name))
                url, key, concurrency = endpoint.base_url, endpoint.api_key, 1
                self.window, self._price = endpoint.window, (0.0, 0.0)

            async def bearer() -> str:  # being async, it spares building a blocking client too
                return (key or "none").strip()

            model = ChatOpenAI(
                model=self.name,
                base_url=url or "https://api.openai.com/v1",
                api_key=bearer,
                timeout=timeout,
                max_retries=0,
                use_responses_api=False,
                disable_streaming=True,
            )
            self.secret = key or ""
        else:
            secret = getattr(model, "openai_api_key", None)
            self.secret = secret.get_secret_value() if isinstance(secret, SecretStr) else ""
        self._model = model
        self._openai = isinstance(model, BaseChatOpenAI) and not model.use_responses_api
        self.enforces_schema = self._openai
        base = getattr(model, "openai_api_base", None) or "api.openai.com"
        self._cap = "max_completion_tokens" if "api.openai.com" in base else "max_tokens"
        self.slots = asyncio.Semaphore(concurrency)
        self.cost(0, 0)  # loads the price list here, off the event loop

    async def aclose(self) -> None:
        if self._is_own:
            await cast(Any, self._model).root_async_client.close()

    def cost(self, input_tokens: int, output_tokens: int) -> float | None:
        return prices.cost(self.name, input_tokens, output_tokens, self._price)

    def pause(self, seconds: float) -> None:
        """Hold back every branch that uses this model."""
        self._resume_at = max(self._resume_at, time.monotonic() + seconds)

    async def ready(self) -> None:
        while (wait := self._resume_at - time.monotonic()) > 0:
            await asyncio.sleep(wait)

    def saw_reply(self, *, was_json: bool) -> None:
        """Stop relying on `json_schema` once the server has ignored it three times running."""
        self._ignored = 0 if was_json else self._ignored + 1
        if self._ignored >= 3:
            self.enforces_schema = False

    def adapt(self, fault: Fault, reply_tokens: int) -> bool:
        """Give up the parameter that the server refused. False if the fault names none."""
        text = fault.message.lower()
        if "temperature" in text:
            self._temperature = None
            self._model = self._model.model_copy(update={"temperature": None})
        elif any(word in text for word in ("response_format", "schema", "structured")):
            self.enforces_schema = False
        elif "max_tokens" in text or "max_completion_tokens" in text:
            if "max_tokens" in text and "max_completion_tokens" in text and "instead" in text:
                self._cap = "max_completion_tokens"
            else:
                self.max_output = min(self.max_output, max(reply_tokens // 2, 256))
        else:
            return False
        return True

    async def complete(
        self,
        messages: list[Message],
        name: str,
        schema: dict[str, Any],
        reply_tokens: int,
        config: RunnableConfig,
    ) -> Completion:
        options: dict[str, Any] = {}
        model = _capped(self._model, reply_tokens, only_if_set=self._openai)
        if self._openai:
            # As `extra_body`, so that the SDK hands back a cut-off reply instead of raising.
            body = {**(getattr(self._model, "extra_body", None) or {})}
            if not getattr(self._model, "max_tokens", None):
                body[self._cap] = reply_tokens
            if self.enforces_schema:
                sent = with_references(schema) if self.takes_references else schema
                format_ = {"name": name, "schema": sent, "strict": True}
                body["response_format"] = {"type": "json_schema", "json_schema": format_}
            if self._temperature is not None:
                body["temperature"] = self._temperature
            options["extra_body"] = body
            if not self._is_own:  # it outlives this event loop, and pooled connections do not
                options["extra_headers"] = {"Connection": "close"}
        reply: AIMessage = await model.ainvoke(messages, config, **options)
        metadata, usage = reply.response_metadata, reply.usage_metadata
        return Completion(
            text=str(reply.text).encode("utf-8", "replace").decode("utf-8"),
            cut_off=(metadata.get("finish_reason") or metadata.get("stop_reason")) in _CUT_OFF,
            input_tokens=usage["input_tokens"] if usage else None,
            output_tokens=usage["output_tokens"] if usage else None,
        )


def _capped(model: BaseChatModel, reply_tokens: int, *, only_if_set: bool) -> BaseChatModel:
    """A caller's own model, held to the reply that the budget has reserved."""
    for name in _CAPS:
        own = getattr(model, name, None)
        if name in type(model).model_fields and (own or not only_if_set):
            limit = min(own, reply_tokens) if isinstance(own, int) and own > 0 else reply_tokens
            return model.model_copy(update={name: limit})
    return model


def schema_demand(schema: dict[str, Any]) -> str:
    """The words that ask for a schema where the server does not enforce one."""
    demand = "Reply with one JSON object and nothing else. It must follow this JSON schema:"
    return f"{demand}\n{json.dumps(schema, ensure_ascii=False)}"
