"""Proxy settings, made fit for the HTTP stacks that provider and MCP packages bring along."""

import os
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit
from urllib.request import getproxies

_LOOPBACK = ("localhost", "127.0.0.1", "::1", "0.0.0.0")


def read_proxies() -> dict[str, str]:
    """The proxy of each scheme. Desktops write `socks://` for what httpx calls `socks5://`."""
    return {scheme: url.replace("socks://", "socks5://") for scheme, url in getproxies().items()}


def bypass_proxy(address: str = "") -> None:
    """Add loopback, and the address if it is a private one, to this process's `no_proxy`.

    The packages build their own HTTP clients, and that variable is all that they have in common.
    """
    proxies = read_proxies()
    listed = [host for host in proxies.pop("no", "").replace(" ", "").split(",") if host]
    if "*" in listed or not proxies.keys() & {"http", "https", "all"}:
        return
    with suppress(ValueError):
        host = urlsplit(address if "://" in address else f"//{address}").hostname or ""
        if host.endswith(".localhost") or not ip_address(host).is_global:
            listed.append(host)
    proxies["no"] = ",".join(dict.fromkeys([*listed, *_LOOPBACK]))
    # All are written, since any such variable hides the operating system's proxy settings.
    os.environ.update({f"{scheme}_proxy": value for scheme, value in proxies.items()})
