"""Keeps fetches off the user's own machine and network."""

import asyncio
import re
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address, ip_network
from urllib.parse import urlsplit

from sounding.domain.errors import InputError
from sounding.tools.web.transfer import FetchError

Resolver = Callable[[str], Awaitable[list[str]]]

_NAT64 = IPv6Network("64:ff9b::/96")


class UnknownHostError(FetchError):
    """The name has no address."""


async def system_resolver(host: str) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


def is_public(address: str) -> bool:
    ip = _unwrap(address)
    site_local = isinstance(ip, IPv6Address) and ip.is_site_local
    return ip.is_global and not (ip.is_multicast or ip.is_reserved or site_local)


def _unwrap(address: str) -> IPv4Address | IPv6Address:
    """An IPv6 address that carries an IPv4 one is judged as that one."""
    ip = ip_address(address)
    if isinstance(ip, IPv4Address):
        return ip
    if ip in _NAT64:
        return IPv4Address(int(ip) & 0xFFFFFFFF)
    return ip.ipv4_mapped or ip.sixtofour or ip


class Guard:
    """`allowed` lists names, `*.suffixes`, addresses and networks; a host may have a port."""

    def __init__(self, allowed: str, resolver: Resolver = system_resolver) -> None:
        self._resolver = resolver
        self._hosts: list[tuple[str, int | None]] = []
        self._networks = []
        for entry in re.findall(r"[^\s,;]+", allowed.lower()):
            try:
                self._networks.append(ip_network(entry, strict=False))
            except ValueError:
                self._hosts.append(_host_and_port(entry))

    def names(self, host: str, port: int) -> bool:
        """Whether the user allowed this very host."""
        host = host.lower().rstrip(".")
        with suppress(ValueError):
            if any(_unwrap(host) in network for network in self._networks):
                return True
        return any(
            (host.endswith(name[1:]) if name.startswith("*.") else host == name)
            and only in (None, port)
            for name, only in self._hosts
        )

    async def addresses(self, host: str, port: int) -> list[str]:
        """Where the host may be reached. One forbidden address among them refuses it."""
        try:
            found = [str(ip_address(host))]
        except ValueError:
            found = await self._resolve(host)
        if not self.names(host, port):
            for address in found:
                if not is_public(address) and not self.names(address, port):
                    raise FetchError(
                        f"{host} is a private or local address; "
                        "add it to SOUNDING_ALLOW_HOSTS to read from it"
                    )
        return found

    async def _resolve(self, host: str) -> list[str]:
        with suppress(OSError, UnicodeError):
            if found := await self._resolver(host):
                return found
        raise UnknownHostError(f"the name {host} does not resolve")


def _host_and_port(entry: str) -> tuple[str, int | None]:
    with suppress(ValueError):
        parts = urlsplit(entry if "://" in entry else f"//{entry}")
        if parts.hostname and re.fullmatch(r"(?:\*\.)?[\w.:-]+", parts.hostname):
            return parts.hostname.rstrip("."), parts.port
    raise InputError(f"SOUNDING_ALLOW_HOSTS holds {entry!r}, which is not a host or a network.")
