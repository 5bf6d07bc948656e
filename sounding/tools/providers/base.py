"""What a search provider is asked, and what it answers."""

import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from sounding.domain.text import squeeze
from sounding.tools.terms import content_terms


@dataclass(frozen=True)
class Query:
    """`sites` and the dates are hints that save wasted results. The caller enforces the policy."""

    text: str
    limit: int
    sites: tuple[str, ...] = ()
    since: str = ""
    """A whole ISO date, like `until`."""
    until: str = ""

    @property
    def span(self) -> tuple[str, str] | None:
        """Both ends of the date range, for a service that does not take one alone."""
        dated = self.since or self.until
        return (self.since or "1900-01-01", self.until or "2099-12-31") if dated else None

    @property
    def scoped(self) -> str:
        """The text for an engine that takes `site:` operators."""
        return " ".join([self.text, " OR ".join(f"site:{site}" for site in self.sites)]).strip()


@dataclass(frozen=True)
class Record:
    """One result. With neither `text` nor `copy`, the page at `uri` is fetched."""

    uri: str
    title: str = ""
    published: str = ""
    authors: tuple[str, ...] = ()
    doi: str = ""
    text: str = ""
    """Markdown that the provider itself holds, such as an abstract."""
    locator: str = ""
    """Where in the work `text` stands."""
    copy: str = ""
    """The address of the whole work. `text` stands in when it cannot be read."""
    cut: str = ""
    """What was left out of `text`, if anything."""


class ProviderError(Exception):
    """A search that failed, as opposed to one that found nothing."""


class BusyError(ProviderError):
    """Throttled, timed out or down: worth asking again, after `wait` seconds if it said so."""

    def __init__(self, cause: str, wait: float = 0.0) -> None:
        super().__init__(cause)
        self.wait = wait


class DeniedError(ProviderError):
    """A wrong key or a spent quota: not worth asking again in this run."""


class Api(Protocol):
    """A provider's service. Calls are paced, capped and timed, and raise ProviderError."""

    url: str
    key: str

    async def acquire(self) -> None:
        """Wait for the next turn. Only for requests that are not made through `call`."""

    async def call(
        self,
        path: str,
        params: Mapping[str, Any] | None = None,
        *,
        headers: Mapping[str, str] | None = None,
        body: Mapping[str, Any] | None = None,
    ) -> bytes:
        """GET a path under `url`, or POST `body` to it as JSON. Empty values are left out."""


@dataclass(frozen=True)
class Provider:
    name: str
    search: Callable[[Api, Query], Awaitable[list[Record]]]
    url: str = ""
    description: str = ""
    """One line for the Planner. A general web engine has none."""
    key: str = ""
    """The environment variable that holds its key."""
    needs: str = ""
    """The environment variable without which it cannot work."""
    interval: float = 0.0
    """Seconds between requests, as the service asks."""
    hint: str = ""
    """What to tell a user whom it denies."""


def clipped(text: str, characters: int) -> str:
    """The text's start, ending at a word's end where it has words."""
    if len(text) <= characters:
        return text
    return text[: characters + 1].rpartition(" ")[0] or text[:characters]


def keywords(text: str) -> list[str]:
    """The words with content, free of any service's operators."""
    words = re.findall(r"\w+(?:[.-]\w+)*", text)
    return list(dict.fromkeys(word for word in words if content_terms(word)))[:20]


def literal(text: str) -> str:
    """One paragraph of Markdown that reads as exactly this text."""
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", squeeze(text))


def iso_date(value: object) -> str:
    """The date that an ISO timestamp starts with, or ""."""
    found = re.match(r"[12]\d{3}(?:-[01]\d(?:-[0-3]\d)?)?(?![\d/.-])", str(value or ""))
    return found[0] if found else ""


def bare_doi(value: object) -> str:
    found = re.search(r"10\.\d{4,9}/\S+", str(value or ""))
    return found[0] if found else ""
