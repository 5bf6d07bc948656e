"""From a model's name to a LangChain chat model, with the provider's own retries turned off."""

import math
import os
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from langchain_core.language_models import BaseChatModel

from sounding.domain.errors import InputError
from sounding.domain.settings import Settings
from sounding.models import providers
from sounding.models.choice import LOCAL, is_hosted
from sounding.models.faults import redact
from sounding.models.providers import Provider, split_name
from sounding.models.proxies import bypass_proxy

LONGEST_REPLY = 64_000
"""Thinking included. Anthropic's package would hold a model that it does not know to far less."""
OLLAMA_WINDOW = 32_768
"""Ollama's own default can be as small as 4,096 tokens, and it cuts longer prompts in silence."""
_AZURE_VERSION = "2025-04-01-preview"
_GRACE = 5
"""Seconds by which a package's time-out follows the gateway's, so that the latter comes first."""


@dataclass(frozen=True)
class Connection:
    model: BaseChatModel
    provider: Provider | None = None
    """None for a caller's own model, which is the caller's to configure and close."""
    close: Callable[[], Awaitable[object]] | None = None
    key: str = ""
    embedded_window: int = 0


def connect(name: str, settings: Settings) -> Connection:
    """Blocks: it may download and start the embedded model. Raises InputError."""
    timeout = math.ceil(settings.call_timeout) + _GRACE
    provider, model = split_name(name)
    address, key, window = provider.address, provider.key, 0
    if not is_hosted(name):
        from sounding.models.embedded import serve

        endpoint = serve(None if name == LOCAL else Path(name))
        address, key, window = endpoint.base_url, endpoint.api_key, endpoint.window
    bypass_proxy(address)
    from langchain.chat_models import init_chat_model

    try:
        options = _options(provider, model, address, key or "none", timeout)
        if provider is providers.OLLAMA:
            options["num_ctx"] = settings.context_window or OLLAMA_WINDOW
        chat = init_chat_model(
            model, model_provider=provider.prefix, disable_streaming=True, **options
        )
    except Exception as error:  # noqa: BLE001 - each package has its own for a wrong set-up
        causes = [each["msg"] for each in error.errors()] if hasattr(error, "errors") else [error]
        cause = redact(" ".join(" ".join(map(str, causes)).split()), [key])[:300]
        raise InputError(f"Cannot set up the model {name}: {cause}") from None
    return Connection(chat, provider, _closer(provider, chat), key, window)


def _options(
    provider: Provider, model: str, address: str, key: str, timeout: int
) -> dict[str, Any]:
    import httpx2

    common = {"api_key": key, "base_url": address or None, "timeout": timeout, "max_retries": 0}
    match provider:
        case providers.OPENAI:

            async def bearer() -> str:  # being async, it spares building a blocking client too
                return key

            address = address or "https://api.openai.com/v1"
            # LangChain knows which of OpenAI's own models exist only on the Responses API.
            responses = None if urlsplit(address).hostname == "api.openai.com" else False
            return common | {"api_key": bearer, "base_url": address, "use_responses_api": responses}
        case providers.AZURE:
            version = os.environ.get("OPENAI_API_VERSION") or _AZURE_VERSION
            return common | {"base_url": None, "azure_deployment": model, "api_version": version}
        case providers.ANTHROPIC:  # the package's shared client would outlive the event loop
            http = httpx2.AsyncClient(timeout=timeout)
            return common | {"http_async_client": http, "max_tokens": LONGEST_REPLY}
        case providers.GOOGLE:  # it counts attempts, and uses httpx or aiohttp
            trust = dict.fromkeys(("verify", "ssl"), httpx2.create_ssl_context())
            return common | {"max_retries": 1, "client_args": trust}
        case providers.OPENROUTER:
            import httpx
            from openrouter import OpenRouter

            sdk = OpenRouter(
                key,
                server_url=address or None,
                async_client=httpx.AsyncClient(verify=httpx2.create_ssl_context()),
                retry_config=None,  # left unset, it retries for an hour
                timeout_ms=timeout * 1000,
            )
            return {"api_key": key, "client": sdk}
        case providers.BEDROCK:
            return {"timeout": timeout, "max_retries": 0}
        case providers.OLLAMA:
            return {"client_kwargs": {"verify": httpx2.create_ssl_context()}}
    return {}


def _closer(provider: Provider, chat: Any) -> Callable[[], Awaitable[object]] | None:
    closers: dict[Provider, Callable[[], Awaitable[object]]] = {
        providers.OPENAI: lambda: chat.root_async_client.close(),
        providers.AZURE: lambda: chat.root_async_client.close(),
        providers.ANTHROPIC: lambda: chat.http_async_client.aclose(),
        providers.GOOGLE: lambda: chat.client.aio.aclose(),
        providers.OPENROUTER: lambda: chat.client.sdk_configuration.async_client.aclose(),
        providers.OLLAMA: lambda: chat._async_client.close(),
    }
    return closers.get(provider)
