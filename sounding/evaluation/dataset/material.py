"""What tasks are drawn from: one review article, or a frozen set of sources."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sounding.domain.documents import Document, Passage, Problem
from sounding.domain.errors import InputError, UnreadableError
from sounding.domain.events import RetrievedEvidence
from sounding.domain.policy import Policy
from sounding.domain.text import sentence_spans, squeeze
from sounding.evaluation.asking import Asker
from sounding.researching.queries import candidates
from sounding.tools.index import Index
from sounding.tools.index.files import roots_of, survey
from sounding.tools.library import best_passages
from sounding.tools.reading import read_file

_PASSAGES = 400
_LICENCE = re.compile(
    r"(?i)^\W*licen[cs]e\s*[:|]|\ball rights reserved\b|版权所有|本(?:文|作品).{0,40}许可"
    r"|(?:\bthis (?:[\w-]+ ){0,4}?(?:document|article|work|paper|page|review)\b|©|\bcopyright\b)"
    r".{0,120}?(?:public domain|creative commons|\bCC[ -]?(?:BY|0)|\blicen[cs]ed? )"
)


@dataclass(frozen=True)
class Material:
    article: Document | None
    """The review article, which no search and no run may use."""
    index: Index | None
    policy: Policy

    def passages(self, query: str) -> list[RetrievedEvidence]:
        """The best for the query first."""
        if article := self.article:
            return candidates(article, article.uri, best_passages(article, query))
        assert self.index
        hits = self.index.search(query, _PASSAGES)
        spans: dict[str, list[Passage]] = {}
        for hit in hits:
            spans.setdefault(hit.uri, []).append(hit.passage)
        found = {
            (uri, each.evidence.start): each
            for uri, chosen in spans.items()
            for each in candidates(self.index.document(uri), uri, chosen)
            if not self.policy.refusal(uri, each.source.title, each.source.published)
        }
        return [found[key] for hit in hits if (key := (hit.uri, hit.passage.start)) in found]

    def documents(self, query: str) -> list[Document]:
        if self.article:
            return [self.article]
        assert self.index
        uris = dict.fromkeys(each.source.uri for each in self.passages(query))
        return [self.index.document(uri) for uri in uris]


def names_of(article: Document) -> tuple[str, ...]:
    """The entries of a policy that exclude the article and its copies."""
    return tuple(filter(None, (article.uri, article.title, article.doi)))


def licence_of(document: Document) -> str:
    """The document's last statement of its terms of use, in its own words, or its licence link."""
    links = [link.url for link in document.links if "creativecommons.org/" in link.url]
    stated = [
        squeeze(line[start:end])
        for line in document.text.splitlines()
        if _LICENCE.search(line)
        for start, end in sentence_spans(line)
        if _LICENCE.search(line[start:end])
    ]
    return " ".join([*stated[-1:], *links[-1:]]) or "not stated"


async def read_article(where: str, asker: Asker, today: str) -> Document:
    """A page is fetched once and recorded, so that the dataset resumes from the same text."""
    if not where.lower().startswith(("http://", "https://")):
        return await asyncio.to_thread(read_file, Path(where).expanduser().resolve())

    async def fetch(_: object) -> object:
        from sounding.tools.web import Web

        web = Web((), today=today)
        try:
            return (await web.read(where)).model_dump(mode="json")
        finally:
            await web.aclose()

    return Document.model_validate(await asker.tool("article", "read", where, fetch))


def frozen(docs: Sequence[str]) -> tuple[dict[str, str], Sequence[Problem]]:
    """The hash of each readable document's text, and the files that cannot be read."""
    if not docs:
        return {}, ()
    paths = [Path(path) for path in docs]
    index = Index(paths)
    problems = index.update().problems
    unreadable = {problem.subject for problem in problems}
    uris = sorted(set(survey(roots_of(paths))[0]) - unreadable)
    try:
        return {uri: index.document(uri).sha256 for uri in uris}, problems
    except UnreadableError as error:
        raise InputError(f"{error.uri} changed while it was being read.") from None
