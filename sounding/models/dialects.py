"""How each provider's API is asked for a JSON schema, a length limit, effort and caching."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import httpx2
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import ContextThreadPoolExecutor, run_in_executor

from sounding.prompts import Message

_CAPS = ("max_tokens", "max_completion_tokens", "max_output_tokens", "num_predict")
_REASONING = (
    *("reasoning_effort", "reasoning", "thinking", "thinking_budget", "thinking_config"),
    *("output_config", "additional_model_request_fields", "extra_body", "model_kwargs"),
)
"""The fields in which a caller may have set how a model reasons."""
_OPENAI_REASONER = re.compile(r"(?:openai/)?(?:o\d|gpt-(?:[5-9]|oss))(?!.*-(?:chat|pro))")
_FIRST_PARTY = re.compile(r"api\.openai\.com|.+\.azure\.com")
_EPHEMERAL = {"type": "ephemeral"}
_CLOSE: dict[str, Any] = {"extra_headers": {"Connection": "close"}}
"""A caller's model outlives this event loop, and pooled connections do not."""


@dataclass(frozen=True)
class Options:
    """One request's parameters, in no provider's words."""

    reply_tokens: int
    name: str = ""
    schema: dict[str, Any] | None = None
    effort: str = ""

    @property
    def response_format(self) -> dict[str, Any]:
        format_ = {"name": self.name, "schema": self.schema, "strict": True}
        return {"response_format": {"type": "json_schema", "json_schema": format_}}


class Dialect:
    """Any LangChain chat model. The schema goes into the prompt."""

    takes_schema = False
    may_cut_prompts = True
    is_ollama = False

    def __init__(self, model: BaseChatModel, *, is_callers: bool) -> None:
        self.model: Any = model
        self.profile: Mapping[str, Any] = model.profile or {}
        self.is_callers = is_callers
        self.caches = True
        self.sampling: dict[str, float] = {}
        self.window = self.profile.get("max_input_tokens") or 0
        caps = [getattr(model, name, None) for name in _CAPS]
        caps.append(self.profile.get("max_output_tokens"))
        self.reply_ceiling = min((n for n in caps if isinstance(n, int) and n > 0), default=0)
        configured = {name: getattr(model, name, None) for name in _REASONING}
        self.thinking_budget = _find_thinking_budget(configured)
        self.has_own_effort = any(configured.values())

    @property
    def takes_low_effort(self) -> bool:
        """Whether the model is known to reason less when it is asked for low effort."""
        is_lower = self.profile.get("reasoning_effort_default") not in ("none", "minimal")
        return is_lower and "low" in (self.profile.get("reasoning_effort_levels") or ())

    async def send(
        self, messages: list[Message], options: Options, config: RunnableConfig
    ) -> AIMessage:
        model = self.capped(options.reply_tokens)
        reply: AIMessage = await model.ainvoke(
            self.mark_for_cache(messages), config, **self.arguments(options)
        )
        return reply

    def arguments(self, options: Options) -> dict[str, Any]:
        takes_effort = options.effort and "reasoning_effort" in type(self.model).model_fields
        return {"reasoning_effort": options.effort} if takes_effort else {}

    def capped(self, reply_tokens: int) -> Any:
        """The model, held to the reply that the budget has reserved."""
        names = [name for name in _CAPS if name in type(self.model).model_fields]
        names = [name for name in names if getattr(self.model, name)] or names[:1]
        return self.model.model_copy(update=dict.fromkeys(names, reply_tokens))

    def mark_for_cache(self, messages: list[Message]) -> list[Any]:
        """Only the system message repeats from call to call, so only it is worth caching."""
        if not self.caches:
            return messages
        return [(who, self.cached(text) if who == "system" else text) for who, text in messages]

    def cached(self, text: str) -> object:
        return text

    def adapt(self, refusal: str) -> bool:
        """Give up the parameter that a refusal names. False if it names none."""
        if "temperature" in refusal:
            self.sampling = {}
            self.model = self.model.model_copy(update={"temperature": None})
        elif "cach" in refusal and self.cached(""):
            self.caches = False
        else:
            return False
        return True

    async def learn_server(self, reply: AIMessage | None = None) -> None:
        """Find out what the server is, before the first call and from each reply."""


class OpenAI(Dialect):
    """Chat Completions, at OpenAI or any compatible server, and the Responses API."""

    takes_schema = True

    def __init__(self, model: BaseChatModel, *, is_callers: bool) -> None:
        super().__init__(model, is_callers=is_callers)
        self._address = str(self.model.root_async_client.base_url)
        is_azure = hasattr(model, "azure_endpoint")
        is_first_party = is_azure or _FIRST_PARTY.fullmatch(urlsplit(self._address).hostname or "")
        self.may_cut_prompts = not is_first_party
        self._cap = "max_completion_tokens" if is_first_party else "max_tokens"
        self._responses = self.model._use_responses_api({})

    @property
    def takes_low_effort(self) -> bool:
        if "reasoning_effort_levels" in self.profile:
            return super().takes_low_effort
        return bool(_OPENAI_REASONER.match(self.model.model_name or ""))

    def capped(self, reply_tokens: int) -> Any:
        is_in_body = not (self._responses or self.model.max_tokens)
        return self.model if is_in_body else super().capped(reply_tokens)

    def arguments(self, options: Options) -> dict[str, Any]:
        asked = options.response_format if options.schema else {}
        headers = _CLOSE if self.is_callers else {}
        if self._responses:
            if options.effort:
                asked["reasoning"] = {**(self.model.reasoning or {}), "effort": options.effort}
            return {**asked, **(headers or {"store": False})}
        # As `extra_body`, so that the SDK hands back a cut-off reply instead of raising.
        body = {**(self.model.extra_body or {}), **asked, **super().arguments(options)}
        if not self.model.max_tokens:
            body[self._cap] = options.reply_tokens
        return {"extra_body": body | self.sampling, **headers}

    def adapt(self, refusal: str) -> bool:
        if re.search(
            r"/responses|responses api|not a chat model|chatcompletion operation", refusal
        ):
            self._responses = True
            self.model = self.model.model_copy(update={"use_responses_api": True})
        elif all(word in refusal for word in ("max_tokens", "max_completion_tokens", "instead")):
            self._cap = "max_completion_tokens"
        else:
            return super().adapt(refusal)
        return True

    async def learn_server(self, reply: AIMessage | None = None) -> None:
        """Ollama sets temperature and top_p to 1 unless they are sent, so send the model's own."""
        fingerprint = reply and reply.response_metadata.get("system_fingerprint")
        if self.is_ollama or not (fingerprint == "fp_ollama" or ":11434/" in self._address):
            return
        self.is_ollama = True
        own = {"temperature": 0.8, "top_p": 0.9}  # Ollama's defaults
        with suppress(httpx2.HTTPError, ValueError, LookupError, TypeError):
            async with await run_in_executor(None, httpx2.AsyncClient) as http:
                url = self._address.rstrip("/").removesuffix("/v1") + "/api/show"
                shown = (await http.post(url, json={"model": self.model.model_name})).json()
            stated = dict(re.findall(r"(?m)^(\w+) +([\d.]+)$", shown["parameters"]))
            own = {name: float(stated.get(name, value)) for name, value in own.items()}
        unset = {name: v for name, v in own.items() if getattr(self.model, name) is None}
        self.sampling = unset | self.sampling


class Anthropic(Dialect):
    takes_schema = True
    may_cut_prompts = False

    def __init__(self, model: BaseChatModel, *, is_callers: bool) -> None:
        super().__init__(model, is_callers=is_callers)
        getattr(model, "_async_client", None)  # built here once, and shared by the capped copies

    def arguments(self, options: Options) -> dict[str, Any]:
        headers = _CLOSE if self.is_callers else {}
        schema = options.response_format if options.schema else {}
        return {**super().arguments(options), **schema, **headers}

    def cached(self, text: str) -> object:
        return [{"type": "text", "text": text, "cache_control": _EPHEMERAL}]


class Google(Dialect):
    takes_schema = True
    may_cut_prompts = False

    def arguments(self, options: Options) -> dict[str, Any]:
        effort = {"none": "minimal", "xhigh": "high", "max": "high"}.get(options.effort)
        asked: dict[str, Any] = {"automatic_function_calling": {"disable": True}}
        if options.effort:
            asked["thinking_level"] = effort or options.effort
        if options.schema:
            asked["response_mime_type"] = "application/json"
            asked["response_json_schema"] = options.schema
        return asked


class OpenRouter(Dialect):
    takes_schema = True

    @property
    def takes_low_effort(self) -> bool:
        """An effort turns reasoning on where it is off by default, so only these are given one."""
        name = self.model.model_name
        return bool(_OPENAI_REASONER.match(name)) or name.startswith("google/gemini-3")

    def arguments(self, options: Options) -> dict[str, Any]:
        effort = {"reasoning": {"effort": options.effort}} if options.effort else {}
        return {**effort, **(options.response_format if options.schema else {})}

    def cached(self, text: str) -> object:
        is_explicit = "anthropic/" in self.model.model_name
        return (
            [{"type": "text", "text": text, "cache_control": _EPHEMERAL}] if is_explicit else text
        )


class Bedrock(Dialect):
    may_cut_prompts = False
    _threads = ContextThreadPoolExecutor(256)
    """boto3 blocks, and calls that take minutes must not fill the event loop's own pool."""

    def __init__(self, model: BaseChatModel, *, is_callers: bool) -> None:
        super().__init__(model, is_callers=is_callers)
        self.takes_schema = self.profile.get("structured_output") is not False
        self.caches = bool((self.profile.get("cache") or {}).get("explicit"))

    async def send(
        self, messages: list[Message], options: Options, config: RunnableConfig
    ) -> AIMessage:
        arguments = options.response_format if options.schema else {}
        if options.effort in (self.profile.get("reasoning_effort_levels") or ()):
            arguments["reasoning_effort"] = options.effort
        invoke = self.capped(options.reply_tokens).invoke
        marked = self.mark_for_cache(messages)
        reply: AIMessage = await run_in_executor(self._threads, invoke, marked, config, **arguments)
        return reply

    def cached(self, text: str) -> object:
        return [{"type": "text", "text": text}, {"cachePoint": {"type": "default"}}]


class Ollama(Dialect):
    takes_schema = True
    is_ollama = True

    def __init__(self, model: BaseChatModel, *, is_callers: bool) -> None:
        super().__init__(model, is_callers=is_callers)
        self.window = self.model.num_ctx or 0

    def capped(self, reply_tokens: int) -> Any:
        return super().capped(reply_tokens).model_copy(update=self.sampling)

    def arguments(self, options: Options) -> dict[str, Any]:
        levels = {"none": False, "minimal": "low", "xhigh": "high", "max": "high"}
        effort = {"reasoning": levels.get(options.effort, options.effort)} if options.effort else {}
        return {**effort, **({"format": options.schema} if options.schema else {})}


_BY_CLASS: dict[str, type[Dialect]] = {
    "BaseChatOpenAI": OpenAI,
    "ChatAnthropic": Anthropic,
    "ChatGoogleGenerativeAI": Google,
    "ChatOpenRouter": OpenRouter,
    "ChatBedrockConverse": Bedrock,
    "ChatOllama": Ollama,
}


def dialect_of(model: BaseChatModel, *, is_callers: bool) -> Dialect:
    """Classes are matched by name, since their packages need not be installed."""
    known = (_BY_CLASS.get(base.__name__) for base in type(model).__mro__)
    return next(filter(None, known), Dialect)(model, is_callers=is_callers)


def _find_thinking_budget(fields: Mapping[str, Any], parent: str = "") -> int:
    """The tokens that a caller has set aside for thinking, wherever the provider nests them."""
    names = ("budget_tokens", "thinking_budget", *(["max_tokens"] if parent == "reasoning" else []))
    found = [fields[name] for name in names if isinstance(fields.get(name), int)]
    nested = [_find_thinking_budget(v, name) for name, v in fields.items() if isinstance(v, dict)]
    return int(max([0, *found, *nested]))
