"""Everything outside the user's folders: search providers, their own sources, and pages."""

import asyncio
import calendar
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from sounding.domain.base import Data
from sounding.domain.documents import Document, Problem
from sounding.domain.errors import CallError, UnreadableError
from sounding.domain.policy import Policy, urls_in
from sounding.domain.text import squeeze
from sounding.home import home
from sounding.tools.providers import setting
from sounding.tools.providers.base import Query, Record
from sounding.tools.web.cache import Cache
from sounding.tools.web.fallback import ask
from sounding.tools.web.guard import Guard, Resolver, system_resolver
from sounding.tools.web.limits import Limits
from sounding.tools.web.network import Network
from sounding.tools.web.pages import Pages
from sounding.tools.web.resolver import RefusedError, ResultResolver
from sounding.tools.web.sources import WEB, Sources

__all__ = ["Findings", "Web"]

Study = Callable[[Document], object]

_WEB = "A general web search engine: news, documentation, official sites. Any language."
_SPARES = 3
"""Results tried for each one wanted, since some are refused, unreadable or copies."""


class Findings(Data):
    documents: tuple[Document, ...] = ()
    problems: tuple[Problem, ...] = ()
    refused: tuple[Problem, ...] = ()
    provider: str = ""


class Web:
    """One run's access to the outside. Making it blocks; use it on one event loop."""

    def __init__(
        self,
        providers: Sequence[str] | None,
        *,
        own: Sequence[object] = (),
        mcp: Mapping[str, Any] | None = None,
        policy: Policy = Policy(),  # noqa: B008
        today: str,
        limits: Limits = Limits(),  # noqa: B008
        resolver: Resolver = system_resolver,
    ) -> None:
        self.policy = policy
        self._limits = limits
        self._network = Network(Guard(setting("SOUNDING_ALLOW_HOSTS"), resolver), limits)
        self._pages = Pages(self._network, Cache(home() / "pages", setting("SOUNDING_CACHE_HOURS")))
        self._resolver = ResultResolver(self._pages, today)
        self._sources = Sources(providers, own, mcp, self._network)

    async def catalogue(self) -> dict[str, str]:
        """Each source's name, and a line that tells the Planner what it is good for."""
        named = await self._sources.named()
        return {name: first.description or _WEB for name, (first, *_) in named.items()}

    async def search(
        self, source: str, query: str, limit: int, study: Study = lambda _: None
    ) -> Findings:
        """Up to `limit` whole documents, best first. Raises CallError if no provider answered.

        `study` is called in a thread with each document, while the others are still being read.
        """
        if not (searchers := (await self._sources.named()).get(source)):
            raise CallError(f"There is no source named {source!r}.")
        policy, text = self.policy, squeeze(query.encode(errors="ignore").decode())
        if not text or limit < 1:
            return Findings(provider=source)
        sites = policy.sites if source == WEB else ()
        asked = Query(text, max(limit * _SPARES, 10), sites, *_days(policy))
        answer = await ask(searchers, asked, self._limits)
        chunks = source in self._sources.own
        found = await self._collect(iter(answer.records), policy, limit, chunks, study)
        problems = (*answer.problems, *found.problems)
        return found.model_copy(update={"provider": answer.provider, "problems": problems})

    async def read(self, url: str) -> Document:
        """Raises UnreadableError, also for a page that the policy forbids."""
        document = await self._resolver.read(Record(url), self.policy, [])
        return self._resolver.first_copy(document, self.policy)

    async def aclose(self) -> None:
        await self._sources.aclose()
        await self._pages.aclose()
        await self._network.aclose()

    async def _collect(
        self, records: Iterator[Record], policy: Policy, limit: int, chunks: bool, study: Study
    ) -> Findings:
        """Reads in waves, so that the choice does not depend on which page came first.

        `chunks` that share an address or a DOI are parts of a work, not copies of it.
        """
        documents: dict[str, Document] = {}
        problems: list[Problem] = []
        refused: list[Problem] = []
        failures = 0
        while failures < limit * _SPARES:
            wave = list(zip(range(limit - len(documents)), records, strict=False))
            if not wave:
                break
            for outcome, notes in await asyncio.gather(
                *(self._try(r, policy, study) for _, r in wave)
            ):
                problems += notes
                if isinstance(outcome, Document):
                    document = outcome if chunks else self._resolver.first_copy(outcome, policy)
                    documents.setdefault(document.sha256, document)
                elif isinstance(outcome, RefusedError):
                    refused.append(Problem(subject=outcome.uri, cause=outcome.cause))
                else:
                    problems.append(Problem(subject=outcome.uri, cause=outcome.cause))
                    failures += 1
        return Findings(
            documents=tuple(documents.values()),
            problems=tuple(dict.fromkeys(problems)),
            refused=tuple(dict.fromkeys(refused)),
        )

    async def _try(
        self, record: Record, policy: Policy, study: Study
    ) -> tuple[Document | UnreadableError, list[Problem]]:
        notes: list[Problem] = []
        if record.text and self._sources.has_providers and not urls_in(record.uri):
            # Beside the web, an allow list names sites, and the user's own records are on none.
            policy = policy.model_copy(update={"allow": ()})
        try:
            document = await self._resolver.read(record, policy, notes)
        except UnreadableError as error:
            return error, notes
        await asyncio.to_thread(study, document)
        return document, notes


def _days(policy: Policy) -> tuple[str, str]:
    """The first and last day of the policy's range."""
    since = policy.since and f"{policy.since}-01-01"[:10]
    until = policy.until and f"{policy.until}-12"[:7]
    if until:
        last = calendar.monthrange(int(until[:4]), int(until[5:]))[1]
        until = f"{until}-{policy.until[8:] or last}"
    return since, until
