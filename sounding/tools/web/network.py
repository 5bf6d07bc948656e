"""The pooled connections of a run: guarded ones for pages, plain ones for configured services."""

import ssl
from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

import httpcore
import httpx
import httpx2

from sounding.domain.errors import InputError
from sounding.models.proxies import read_proxies
from sounding.tools.providers import setting
from sounding.tools.web.guard import Guard, UnknownHostError, is_public
from sounding.tools.web.limits import Limits
from sounding.tools.web.transfer import Reply, exchange, request_headers

_CONNECT_SECONDS = 6.0


class _GuardedBackend(httpcore.AsyncNetworkBackend):
    """Connects to the very address that was checked, so a name cannot change its answer."""

    def __init__(self, guard: Guard) -> None:
        self._guard = guard
        self._backend = httpcore.AnyIOBackend()

    async def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[httpcore.SOCKET_OPTION] | None = None,
    ) -> httpcore.AsyncNetworkStream:
        *others, last = await self._guard.addresses(host, port)
        for address in others:
            with suppress(httpcore.ConnectError, httpcore.ConnectTimeout):
                return await self._backend.connect_tcp(address, port, _CONNECT_SECONDS)
        return await self._backend.connect_tcp(last, port, timeout)


class _GuardedTransport(httpx.AsyncHTTPTransport):
    """httpx has no argument for a network backend, so its pool is built here."""

    def __init__(self, guard: Guard, context: ssl.SSLContext) -> None:
        self._pool = httpcore.AsyncConnectionPool(
            ssl_context=context,
            max_connections=100,
            max_keepalive_connections=20,
            keepalive_expiry=15,
            network_backend=_GuardedBackend(guard),
        )


class Network:
    """Blocks while it is made, so that nothing blocks later."""

    def __init__(self, guard: Guard, limits: Limits) -> None:
        import_module("anyio._backends._asyncio")
        self.guard, self.limits = guard, limits
        self._settings = read_proxies()
        self.headers = request_headers(setting("SOUNDING_CONTACT"))
        try:
            context = httpx2.create_ssl_context()  # the system's store, as the model clients use
            self._proxies = {
                scheme: httpx.AsyncHTTPTransport(
                    context, proxy=proxy if "://" in proxy else f"http://{proxy}"
                )
                for scheme in ("http", "https")
                if (proxy := self._settings.get(scheme) or self._settings.get("all"))
            }
        except (OSError, ValueError, ImportError, httpx.InvalidURL) as error:
            raise InputError(f"Check the proxy and certificate settings: {error}") from None
        self._guarded = _GuardedTransport(guard, context)
        self._plain = httpx.AsyncHTTPTransport(context)

    async def check(self, url: httpx.URL) -> None:
        """Refuse a private address. A name that only a proxy can resolve is left to the proxy."""
        try:
            await self.guard.addresses(url.raw_host.decode(), port_of(url))
        except UnknownHostError:
            if not self._proxy(url) or "." not in url.host:
                raise

    async def page(self, url: httpx.URL) -> Reply:
        if proxy := self._proxy(url):
            await self.check(url)
        request = httpx.Request("GET", url, headers=self.headers)
        return await exchange(proxy or self._guarded, request, self.limits)

    async def service(self, request: httpx.Request) -> Reply:
        """For an address that the user configured, which may well be a private one."""
        return await exchange(self._proxy(request.url) or self._plain, request, self.limits)

    def _proxy(self, url: httpx.URL) -> httpx.AsyncHTTPTransport | None:
        local = url.host == "localhost"
        with suppress(ValueError):
            local = not is_public(url.host)
        if local or proxy_bypass_environment(url.netloc.decode(), self._settings):
            return None
        return self._proxies.get(url.scheme)

    async def aclose(self) -> None:
        for transport in (self._guarded, self._plain, *self._proxies.values()):
            await transport.aclose()


def port_of(url: httpx.URL) -> int:
    return url.port or (443 if url.scheme == "https" else 80)
