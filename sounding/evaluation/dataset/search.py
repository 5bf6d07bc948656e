"""The bounded search that asks whether an agent could find a fact without the excluded source."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

from sounding.domain.documents import Document
from sounding.domain.events import RetrievedEvidence
from sounding.domain.policy import Policy
from sounding.evaluation.asking import Asker, together
from sounding.evaluation.dataset.checks import gives_away
from sounding.researching.passages import distinct
from sounding.researching.queries import candidates
from sounding.storage.record import CallUsage
from sounding.tools.library import DOCS, Library
from sounding.tools.privacy import Screen
from sounding.tools.terms import terms

ROUNDS, QUERIES, RESULTS = 2, 3, 3
_SHINGLE = 8
_COPY = 0.5


@dataclass(frozen=True)
class Searcher:
    asker: Asker
    library: Library
    sources: dict[str, str]
    policy: Policy
    article: Document | None
    stamp: str
    """Names the state of the user's documents, so that no result outlives it."""
    screen: Screen | None = None
    """Keeps the private words of those documents out of other sources' queries."""

    def fair(self, queries: Sequence[tuple[str, str]], answer: str) -> list[tuple[str, str]]:
        """The (source, query) pairs that someone who lacks the answer could have written."""
        return [
            (source, text)
            for source, text in dict.fromkeys(queries)
            if source in self.sources
            and text.strip()
            and not gives_away(text, answer)
            and not self.policy.names_excluded(text)
        ][:QUERIES]

    async def find(self, queries: Sequence[tuple[str, str]]) -> list[RetrievedEvidence]:
        lists = await together(self._results(*query) for query in queries)
        return distinct(filter(None, chain.from_iterable(zip_longest(*lists))))

    async def _results(self, source: str, query: str) -> list[RetrievedEvidence]:
        async def search(spent: CallUsage) -> object:
            sent = query
            if self.screen and source != DOCS:
                sent = (await asyncio.to_thread(self.screen.query, query)).sent
            if not sent:
                return []
            self.asker.budget.take_search(spent)
            results = await self.library.search(source, sent, RESULTS, self.policy)
            return [
                each.model_dump(mode="json")
                for document, spans in results.matches
                if not (self.article and is_copy(document, self.article))
                for each in candidates(document, document.uri, spans, query=query)
            ]

        request = [query, self.policy.model_dump(mode="json"), self.stamp]
        found = await self.asker.tool(f"search/{source}", source, request, search)
        return [RetrievedEvidence.model_validate(each) for each in found]


def is_copy(document: Document, article: Document) -> bool:
    """Whether most of the shorter text is in the other: a mirror, a preprint or an extract."""
    first, second = _shingles(document.text), _shingles(article.text)
    return len(first & second) > _COPY * min(len(first), len(second))


def _shingles(text: str) -> set[int]:
    words = terms(text)
    return {hash(tuple(words[at : at + _SHINGLE])) for at in range(len(words) - _SHINGLE + 1)}
