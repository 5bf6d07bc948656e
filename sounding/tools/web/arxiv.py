"""arXiv's full texts, from the host that it sets aside for programs.

arxiv.org allows a crawler one page in 15 s. https://info.arxiv.org/help/bulk_data.html sends
programs to export.arxiv.org instead, at up to four requests a second.
"""

import asyncio

import httpx

from sounding.tools.providers import address, import_provider
from sounding.tools.web.network import Network
from sounding.tools.web.pacing import RateLimiter
from sounding.tools.web.transfer import FetchError, Reply

_HOSTS = ("arxiv.org", "www.arxiv.org", "export.arxiv.org")
_INTERVAL = 1.0


def is_full_text(url: httpx.URL) -> bool:
    return url.host in _HOSTS and url.path.startswith(("/pdf/", "/html/"))


class ArxivExport:
    """One request at a time, a second apart."""

    def __init__(self, network: Network) -> None:
        provider = import_provider("arxiv")
        self._network, self._url = network, address(provider)
        self._limiter = RateLimiter(_INTERVAL if self._url == provider.url else 0)
        self._connection = asyncio.Lock()
        self._denial = ""

    async def get(self, url: httpx.URL) -> Reply:
        path = url.raw_path.decode("ascii")
        request = httpx.Request("GET", self._url + path, headers=self._network.headers)
        async with self._connection:
            if self._denial:
                raise FetchError(self._denial)
            await self._limiter.acquire()
            reply = await self._network.service(request)
            if reply.status == 403:  # arXiv takes further requests for an attack
                self._denial = "arXiv has denied this machine access"
            if reply.status in (429, 503):
                self._limiter.pause(min(reply.retry_after or 3, self._network.limits.longest_wait))
            return reply
