"""Polite fetching: robots.txt, a few requests at a time per host, and a pause between them."""

import asyncio
from dataclasses import dataclass

import httpx
from protego import Protego

from sounding.tools.web.network import Network, port_of
from sounding.tools.web.pacing import RateLimiter, SingleFlight
from sounding.tools.web.transfer import ROBOT, FetchError, Reply

_AT_ONCE = 16
_ROBOTS_BYTES = 512_000
_BUSY = (429, 502, 503, 504)


def web_address(text: str, base: httpx.URL | None = None) -> httpx.URL:
    """The address without credentials or fragment, if it is one that may be fetched."""
    try:
        url = base.join(text.strip()) if base else httpx.URL(text.strip())
        if url.scheme not in ("http", "https"):
            raise FetchError("only http and https addresses are read")
        if not url.host or "%" in url.host or not 0 < port_of(url) < 65536:
            raise FetchError("it is not a valid address")
        return url.copy_with(userinfo=b"", fragment=None)
    except (httpx.InvalidURL, ValueError):
        raise FetchError("it is not a valid address") from None


@dataclass
class _Host:
    slots: asyncio.Semaphore
    limiter: RateLimiter
    slowed: bool = False
    """Whether the site itself asked for a slower pace, which may be too slow to wait for."""


class Fetcher:
    def __init__(self, network: Network) -> None:
        self._network, self._limits = network, network.limits
        self._slots = asyncio.Semaphore(_AT_ONCE)
        self._hosts: dict[bytes, _Host] = {}
        self._robots: SingleFlight[Protego] = SingleFlight()

    async def get(self, url: httpx.URL) -> Reply:
        """One page, or its redirect."""
        robots = url.copy_with(raw_path=b"/robots.txt")
        try:
            rules = await self._robots.get(str(robots), lambda: self._rules(robots))
        except FetchError:
            self._robots.forget(str(robots))
            raise
        if not rules.can_fetch(str(url), ROBOT):
            raise FetchError("the site's robots.txt forbids it")
        return await self._get_with_retry(url)

    async def _rules(self, robots: httpx.URL) -> Protego:
        """As in RFC 9309: a missing file allows everything, and a failing one nothing."""
        reply, url = await self._get_with_retry(robots, paced=False), robots
        for _ in range(self._limits.redirects):
            if not reply.location:
                break
            url = web_address(reply.location, url)
            reply = await self._get_with_retry(url, paced=False)
        if reply.status >= 500 or reply.status == 429:
            raise FetchError(f"the site's robots.txt answered {reply.status_line}")
        body = reply.body[:_ROBOTS_BYTES] if reply.status == 200 else b""
        rules = await asyncio.to_thread(Protego.parse, body.decode("utf-8-sig", "replace"))
        host = self._host(robots)
        if (delay := rules.crawl_delay(ROBOT) or 0) > host.limiter.interval:
            host.limiter.interval, host.slowed = delay, True
        return rules

    async def _get_with_retry(self, url: httpx.URL, *, paced: bool = True) -> Reply:
        host = self._host(url)
        reply = await self._request(url, host, paced)
        if reply.status in _BUSY:
            host.slowed = True
            host.limiter.pause(reply.retry_after or self._limits.backoff)
            if host.limiter.wait <= self._limits.longest_wait:
                reply = await self._request(url, host, paced=True)
        return reply

    async def _request(self, url: httpx.URL, host: _Host, paced: bool) -> Reply:
        if host.slowed and host.limiter.wait > self._limits.longest_wait:
            raise FetchError(f"the site asks for no more requests for {host.limiter.wait:.0f} s")
        if paced:
            await host.limiter.acquire()
        async with host.slots, self._slots:
            return await self._network.page(url)

    def _host(self, url: httpx.URL) -> _Host:
        if url.netloc not in self._hosts:
            own = self._network.guard.names(url.host, port_of(url))
            self._hosts[url.netloc] = _Host(
                asyncio.Semaphore(8 if own else 2),
                RateLimiter(0 if own else self._limits.host_interval),
            )
        return self._hosts[url.netloc]

    async def aclose(self) -> None:
        await self._robots.aclose()
