"""Every source of a run behind one interface: the user's documents, the web and their own."""

import asyncio
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sounding.domain.base import Data
from sounding.domain.documents import Document, Hit, Passage, Problem, Table
from sounding.domain.errors import InputError, UnreadableError
from sounding.domain.policy import Policy
from sounding.domain.settings import Settings
from sounding.tools.calculation.files import TableFiles
from sounding.tools.index import Index
from sounding.tools.language import language_of, release_model
from sounding.tools.passages import passages
from sounding.tools.ranking import bm25
from sounding.tools.reading.draft import unread_parts
from sounding.tools.terms import query_terms

if TYPE_CHECKING:
    from sounding.tools.web import Web

DOCS, LINKS = "docs", "links"
PASSAGES_PER_RESULT = 4
_DEPTH = 200
"""How many passages of the index are looked at to find the best documents."""
_DEPTH_UNDER_POLICY = 5000
"""The same, when the policy may refuse most of them."""
_FOREIGN_DEPTH = 30
"""Across languages, each passage is of another document."""


class Holdings(Data):
    """What a run can draw on."""

    sources: dict[str, str]
    language: str = ""
    tables: tuple[str, ...] = ()
    problems: tuple[Problem, ...] = ()
    titles: tuple[tuple[str, str], ...] = ()
    """The uri and title of a few of the user's documents."""


@dataclass
class Results:
    """Documents in rank order, each with its best passages."""

    matches: list[tuple[Document, list[Passage]]] = field(default_factory=list)
    problems: Sequence[Problem] = ()
    refused: Sequence[Problem] = ()
    provider: str = ""


class Library:
    """Construction blocks: it brings the index up to date."""

    def __init__(
        self,
        settings: Settings,
        today: str,
        progress: Callable[[int, int], None],
        own: Sequence[object] = (),
        mcp: Mapping[str, Any] | None = None,
    ) -> None:
        self._settings = settings
        self._index = Index([Path(path) for path in settings.docs], dense=settings.dense)
        self._inventory = self._index.update(progress) if settings.docs else None
        self._tables = TableFiles()
        self._document = cache(self._index.document)
        if settings.mcp_file:
            mcp = {**_servers(Path(settings.mcp_file)), **(mcp or {})}
        self._web: Web | None = None
        if settings.uses_web or own or mcp or not settings.docs:
            from sounding.tools import web

            self._web = web.Web(None if settings.uses_web else (), own=own, mcp=mcp, today=today)

    async def holdings(self) -> Holdings:
        sources = await self._web.catalogue() if self._web else {}
        if not (inventory := self._inventory):
            return Holdings(sources=sources)
        language = await asyncio.to_thread(language_of, inventory.sample)
        release_model()
        description = f"The user's own documents (language: {language}), searched by keywords."
        return Holdings(
            sources={DOCS: description, **sources},
            language=language,
            tables=inventory.tables,
            problems=inventory.problems,
            titles=inventory.titles,
        )

    async def search(
        self, source: str, query: str, limit: int, policy: Policy, is_foreign: bool = False
    ) -> Results:
        if source == DOCS:
            return await asyncio.to_thread(self._search_documents, query, limit, policy, is_foreign)

        @cache
        def best(document: Document) -> list[Passage]:
            return best_passages(document, query)[:PASSAGES_PER_RESULT]

        findings = await self._online(policy).search(source, query, limit, study=best)
        matches = await asyncio.to_thread(lambda: [(d, best(d)) for d in findings.documents])
        unread = [problem for document, _ in matches for problem in unread_parts(document)]
        return Results(matches, [*findings.problems, *unread], findings.refused, findings.provider)

    async def read(self, url: str, query: str, policy: Policy) -> Results:
        try:
            document = await self._online(policy).read(url)
        except UnreadableError as error:
            return Results(problems=[Problem(subject=url, cause=error.cause)], provider=LINKS)
        best = await asyncio.to_thread(best_passages, document, query)
        matches = [(document, best[: 3 * PASSAGES_PER_RESULT])]
        return Results(matches, unread_parts(document), provider=LINKS)

    async def document(self, uri: str) -> Document:
        return await asyncio.to_thread(self._document, uri)

    async def tables(self, uri: str) -> list[Table]:
        return await asyncio.to_thread(self._tables.read, uri)

    def mentions(self, words: str) -> list[str]:
        """The texts among the user's documents that best match some words. Blocks."""
        return self._index.mentions(words) if self._inventory else []

    async def aclose(self) -> None:
        await asyncio.to_thread(self._tables.close)
        if self._web:
            await self._web.aclose()

    def _online(self, policy: Policy) -> "Web":
        if not self._web:
            raise InputError("This run has no source but its documents.")
        self._web.policy = policy
        return self._web

    def _search_documents(
        self, query: str, limit: int, policy: Policy, is_foreign: bool
    ) -> Results:
        """The best passages of the best documents. Few documents leave more room for each."""
        if self._settings.uses_web:
            policy = policy.model_copy(update={"allow": ()})  # it then lists sites, not files
        chosen: dict[str, list[Passage]] = {}
        refused: dict[str, str] = {}
        room = limit * (1 if is_foreign else PASSAGES_PER_RESULT)
        for hit in self._hits(query, refused, is_foreign):
            if hit.uri in refused:
                continue
            published = self._document(hit.uri).published if policy.since or policy.until else ""
            if why := policy.refusal(hit.uri, hit.title, published):
                refused[hit.uri] = why
            elif len(chosen.setdefault(hit.uri, [])) < 2 * PASSAGES_PER_RESULT:
                chosen[hit.uri].append(hit.passage)
                if not (room := room - 1):
                    break
        return Results(
            [(self._document(uri), found) for uri, found in chosen.items()],
            refused=[Problem(subject=uri, cause=why) for uri, why in refused.items()],
            provider=DOCS,
        )

    def _hits(self, query: str, refused: Mapping[str, str], is_foreign: bool) -> Iterator[Hit]:
        """Goes deeper only if the caller, having refused some, still wants more."""
        search = self._index.search_across_languages if is_foreign else self._index.search
        depth = _FOREIGN_DEPTH if is_foreign else _DEPTH
        yield from (first := search(query, depth))
        if refused and len(first) == depth:
            seen = {(hit.uri, hit.passage.start) for hit in first}
            deeper = search(query, _DEPTH_UNDER_POLICY)
            yield from (hit for hit in deeper if (hit.uri, hit.passage.start) not in seen)


def best_passages(document: Document, query: str) -> list[Passage]:
    """All of a document's passages, the best for the query first and the rest in order."""
    spans = passages(document)
    if not query_terms(query):
        return spans
    scores = bm25(query, [f"{p.heading} {document.text[p.start : p.end]}" for p in spans])
    return [spans[at] for at in sorted(range(len(spans)), key=lambda at: -scores[at])]


def _servers(file: Path) -> dict[str, Any]:
    try:
        servers = json.loads(file.read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read the MCP servers in {file}: {error}") from None
    if not isinstance(servers, dict) or not isinstance(servers.get("mcpServers", {}), dict):
        raise InputError(f'{file} must hold an object such as {{"mcpServers": {{…}}}}.')
    return dict(servers.get("mcpServers", servers))
