"""The search providers. A new one is a module with a PROVIDER, and its name in NAMES."""

import os
from collections.abc import Sequence
from importlib import import_module

from sounding.domain.errors import InputError
from sounding.tools.providers.base import Provider

NAMES = ("ddgs", "searxng", "tavily", "brave", "exa", "arxiv", "openalex", "pubmed", "wikipedia")
_BY_DEFAULT = {
    "SEARXNG_URL": "searxng",
    "TAVILY_API_KEY": "tavily",
    "BRAVE_API_KEY": "brave",
    "EXA_API_KEY": "exa",
}


def chosen(names: Sequence[str] | None) -> list[Provider]:
    """The named providers; for None, those that the environment names or has keys for."""
    if names is None:
        keyed = [name for variable, name in _BY_DEFAULT.items() if setting(variable)]
        names = _split(setting("SOUNDING_SEARCH")) or keyed or ["ddgs"]
    listed = names if isinstance(names, str) else ",".join(names)
    return [_load(name) for name in dict.fromkeys(_split(listed))]


def setting(variable: str) -> str:
    return os.environ.get(variable, "").strip()


def address(provider: Provider) -> str:
    """The service's base address: its usual one, unless the environment gives another."""
    variable = f"SOUNDING_{provider.name.upper()}_URL" if provider.url else provider.needs
    url = setting(variable) or provider.url
    if url and "://" not in url:
        url = f"http://{url}"
    if url and not url.lower().startswith(("http://", "https://")):
        raise InputError(f"{variable} must be an http or https address.")
    return url.rstrip("/").removesuffix("/search")


def _split(listed: str) -> list[str]:
    return listed.lower().replace(",", " ").replace(";", " ").split()


def import_provider(name: str) -> Provider:
    provider: Provider = import_module(f"{__name__}.{name}").PROVIDER
    return provider


def _load(name: str) -> Provider:
    if name not in NAMES:
        raise InputError(f"There is no search provider {name!r}. Choose from {', '.join(NAMES)}.")
    provider = import_provider(name)
    if provider.needs and not setting(provider.needs):
        raise InputError(f"The search provider {name} needs {provider.needs} to be set.")
    key = setting(provider.key)
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{provider.key} holds characters that cannot be part of a key.")
    return provider
