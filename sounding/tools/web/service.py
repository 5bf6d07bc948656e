"""A search provider's client: rate-limited, and retired after a refused key or spent quota."""

import base64
import re
import time
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote_plus

import httpx

from sounding.domain.errors import InputError
from sounding.domain.text import squeeze
from sounding.tools.providers import address, setting
from sounding.tools.providers.base import (
    BusyError,
    DeniedError,
    Provider,
    ProviderError,
    Query,
    Record,
)
from sounding.tools.web.fetcher import web_address
from sounding.tools.web.network import Network
from sounding.tools.web.pacing import RateLimiter
from sounding.tools.web.transfer import FetchError, NoAnswerError, Reply

_DENIED = (401, 402, 403, 432, 433)
_BAD_KEY = re.compile(r"(?:token|api.?key)(?: is)?.invalid|invalid.api.?key", re.IGNORECASE)
_QUOTA = re.compile(r"QUOTA_LIMITED|USAGE_LIMIT_EXCEEDED")
"""Brave sends these with status 429, as it does its limit per second."""
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, SyntaxError, RecursionError)
_DETAIL = 200


class Service:
    def __init__(self, provider: Provider, network: Network) -> None:
        self.name, self.description = provider.name, provider.description
        self.url, self.key = address(provider), setting(provider.key)
        self._provider, self._network = provider, network
        self._limiter = RateLimiter(provider.interval if self.url == provider.url else 0)
        self._denial = ""
        self._paused_until = 0.0
        try:
            if self.url:
                web_address(self.url)
        except FetchError:
            raise InputError(f"The address of {self.name} is not valid.") from None

    async def search(self, query: Query) -> list[Record]:
        if self._denial:
            raise DeniedError(self._denial)
        if (wait := self._paused_until - time.monotonic()) > 0:
            raise BusyError("it is throttling requests", wait)
        try:
            return await self._provider.search(self, query)
        except ProviderError as error:
            error.args = (self._without_key(str(error)),)
            if isinstance(error, DeniedError):
                self._denial = str(error)
            if isinstance(error, BusyError):
                self._paused_until = time.monotonic() + error.wait
            raise
        except _MALFORMED as error:
            cause = f"its reply is not in the documented form ({type(error).__name__})"
            raise ProviderError(cause) from None

    async def acquire(self) -> None:
        await self._limiter.acquire()

    async def call(
        self,
        path: str,
        params: Mapping[str, Any] | None = None,
        *,
        headers: Mapping[str, str] | None = None,
        body: Mapping[str, Any] | None = None,
    ) -> bytes:
        request = httpx.Request(
            "POST" if body else "GET",
            path if "://" in path else self.url + path,
            params={name: value for name, value in (params or {}).items() if value},
            headers={**self._network.headers, **(headers or {})},
            json=body and {name: value for name, value in body.items() if value},
        )
        if request.url.userinfo:
            login = f"{request.url.username}:{request.url.password}".encode()
            request.headers["Authorization"] = f"Basic {base64.b64encode(login).decode()}"
        await self.acquire()
        try:
            reply = await self._network.service(request)
        except NoAnswerError as error:
            raise BusyError(str(error)) from None
        except FetchError as error:
            raise ProviderError(str(error)) from None
        if reply.status != 200:
            raise self._failure(reply)
        return reply.body

    def _failure(self, reply: Reply) -> ProviderError:
        said = self._without_key(reply.body[:10_000].decode(errors="replace"))
        is_spent = _QUOTA.search(said)
        said = squeeze(re.sub(r"<[^<>]*>", " ", said))[:_DETAIL]
        cause = f"{reply.status_line}: {said}" if said else reply.status_line
        if is_spent:
            return DeniedError(f"its quota is spent ({cause})")
        if reply.status == 429 or (reply.status == 403 and "rate limit" in said.lower()):
            return BusyError(f"it is throttling requests ({cause})", reply.retry_after)
        if reply.status in _DENIED or (reply.status < 500 and _BAD_KEY.search(said)):
            hint = self._provider.hint or (self._provider.key and f"check {self._provider.key}")
            return DeniedError(f"{cause} ({hint})" if hint else cause)
        if reply.status >= 500:
            return BusyError(cause, reply.retry_after)
        return ProviderError(cause)

    def _without_key(self, text: str) -> str:
        if not self.key:
            return text
        return text.replace(self.key, "***").replace(quote_plus(self.key), "***")
