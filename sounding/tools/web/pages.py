"""From an address to a document. A page is fetched once, however many addresses lead to it."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import httpx

from sounding.domain.documents import Document
from sounding.domain.errors import UnreadableError
from sounding.domain.policy import canonical_url
from sounding.tools.reading import read_bytes
from sounding.tools.web.arxiv import ArxivExport, is_full_text
from sounding.tools.web.cache import Cache
from sounding.tools.web.fetcher import Fetcher, web_address
from sounding.tools.web.junk import is_dead_end, junk
from sounding.tools.web.network import Network
from sounding.tools.web.pacing import SingleFlight
from sounding.tools.web.transfer import FetchError

_READERS = 3
"""Leaves threads for name look-ups, which share the loop's pool."""


@dataclass(frozen=True)
class _Failure:
    url: httpx.URL
    cause: str


_Step = Document | httpx.URL | _Failure
"""What is at an address: the page, a redirect to another page, or nothing usable."""


def _key(url: httpx.URL) -> str:
    """An arXiv paper is one source, but its abstract page cannot stand in for its text."""
    return canonical_url(str(url)) + (" abstract" if url.path.startswith("/abs/") else "")


class Pages:
    def __init__(self, network: Network, cache: Cache) -> None:
        self._network, self._cache = network, cache
        self._fetcher = Fetcher(network)
        self._arxiv = ArxivExport(network)
        self._steps: SingleFlight[_Step] = SingleFlight()
        self._readers = asyncio.Semaphore(_READERS)
        self._redirects = network.limits.redirects

    async def read(self, address: str, admit: Callable[[str], None]) -> Document:
        """`admit` sees each address before it is fetched, and raises to stop there."""
        url = asked = web_address(address)
        for _ in range(self._redirects + 1):
            admit(str(url))
            step = await self._shared_step(url)
            if isinstance(step, _Failure):
                raise FetchError(step.cause)
            if isinstance(step, Document):
                return step
            if is_dead_end(asked, url := step):
                raise FetchError(f"it is gone or closed: it redirects to {url.path}")
        raise FetchError(f"it redirects more than {self._redirects} times")

    async def _shared_step(self, url: httpx.URL) -> _Step:
        step = await self._steps.get(_key(url), partial(self._step, url))
        if isinstance(step, _Failure) and step.url != url:
            # One spelling can be dead while another works.
            return await self._steps.get(f"exactly {url}", partial(self._step, url))
        return step

    async def _step(self, first: httpx.URL) -> _Step:
        url = first
        try:
            for _ in range(self._redirects + 1):
                found = await self._fetch(url)
                if isinstance(found, Document):
                    return found
                if _key(url := found) != _key(first):
                    return url
        except FetchError as error:
            return _Failure(first, str(error))
        except UnreadableError as error:
            return _Failure(first, error.cause)
        return _Failure(first, f"it redirects more than {self._redirects} times")

    async def _fetch(self, url: httpx.URL) -> Document | httpx.URL:
        if not (is_paper := is_full_text(url)):
            await self._network.check(url)
        if kept := await asyncio.to_thread(self._cache.get, str(url)):
            return await self._document(url, *kept)
        reply = await (self._arxiv if is_paper else self._fetcher).get(url)
        if reply.location:
            return web_address(reply.location, url)
        if "cf-mitigated" in reply.headers or "x-amzn-waf-action" in reply.headers:
            raise FetchError("it is a bot challenge, not the page")
        if reply.status not in (200, 203):
            raise FetchError(reply.status_line)
        media_type = reply.headers.get("content-type", "")
        document = await self._document(url, reply.body, media_type)
        if "no-store" not in reply.headers.get("cache-control", "").lower():
            await asyncio.to_thread(self._cache.put, str(url), reply.body, media_type)
        return document

    async def _document(self, url: httpx.URL, body: bytes, media_type: str) -> Document:
        async with self._readers:
            document = await asyncio.to_thread(read_bytes, body, str(url), media_type)
        if "html" in media_type.lower() and (kind := junk(document)):
            raise FetchError(f"it is {kind}, not the page")
        return document

    async def aclose(self) -> None:
        await self._steps.aclose()
        await self._fetcher.aclose()
