"""Ranking and choosing, as recorded calls: they read the index, and may use sentence vectors."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any

from sounding.domain.documents import Document, Passage
from sounding.domain.events import RetrievedEvidence
from sounding.models.choice import LOCAL
from sounding.researching.quotations import narrowed
from sounding.runtime.step import Step
from sounding.storage.record import CallUsage
from sounding.strategies.extractive.choosing import choose
from sounding.strategies.extractive.question import Question
from sounding.strategies.extractive.sentences import Line
from sounding.strategies.extractive.sources import MOST_SOURCES, Profile, ranked_sources, shortlist
from sounding.strategies.extractive.subject import is_answerable
from sounding.tools.passages import passages
from sounding.tools.terms import content_terms

_MOST_DOCUMENTS = 80
_LONGEST_QUOTATION = 70


def by_document(evidence: Iterable[RetrievedEvidence]) -> dict[str, list[RetrievedEvidence]]:
    """Evidence under its stored document. Copies of one text count once."""
    keys: dict[str, str] = {}
    grouped: dict[str, list[RetrievedEvidence]] = {}
    for each in evidence:
        if each.source.kind != "calculation":
            grouped.setdefault(keys.setdefault(each.source.id, each.document), []).append(each)
    return dict(sorted(grouped.items(), key=lambda item: -len(item[1]))[:_MOST_DOCUMENTS])


def is_digest(step: Step) -> bool:
    """False when quotations only stand in for what a strong model failed to write."""
    return step.session.settings.profile == "cautious"


def by_meaning(step: Step) -> bool:
    """The vector model is fetched along with the embedded model, and only then."""
    brief = step.brief
    is_english = (brief.source_language or brief.language) == "en"
    return is_digest(step) and step.session.settings.model == LOCAL and is_english


async def best_sources(
    step: Step, text: str, evidence: Iterable[RetrievedEvidence], words: int
) -> list[str]:
    """The documents worth quoting, best first."""

    def work(question: Question, profiles: Sequence[Profile]) -> list[str]:
        best = [profile for _, profile in shortlist(ranked_sources(question, profiles), words, 4)]
        return [profile.key for profile in best] if is_answerable(question, best) else []

    keys: list[str] = await _recorded(step, "rank", text, by_document(evidence), work, words)
    return keys


async def quotations(
    step: Step,
    text: str,
    evidence: Iterable[RetrievedEvidence],
    words: int,
    *,
    sources: int,
    said: Sequence[str] = (),
) -> list[list[RetrievedEvidence]]:
    """For each source, best first, the sentences to quote. None if no source is on the subject.

    After a strong model has failed, only the passages that it was given are drawn on.
    """
    grouped = by_document(evidence)

    def work(question: Question, profiles: Sequence[Profile]) -> list[Any]:
        ranking = ranked_sources(question, profiles)
        best = shortlist(ranking, words, sources)
        if step.brief.asks_for_summary:
            best = [(1.0, profile) for _, profile in ranking[:MOST_SOURCES]]
        elif is_digest(step) and not is_answerable(question, [profile for _, profile in best]):
            return []
        chosen = choose(question, best, words, said, only_found=not is_digest(step))
        return [[profile.key, _joined(lines)] for profile, lines in chosen.items()]

    chosen = []
    for key, pairs in await _recorded(step, "quote", text, grouped, work, [words, sources, said]):
        document = await step.load(Document, key)
        chosen.append([narrowed(_nearest(grouped[key], a), document, a, b) for a, b in pairs])
    return chosen


def _nearest(evidence: Sequence[RetrievedEvidence], start: int) -> RetrievedEvidence:
    return min(
        evidence, key=lambda each: max(each.evidence.start - start, start - each.evidence.end)
    )


def _joined(lines: Sequence[Line]) -> list[list[int]]:
    """Sentences that follow each other in a paragraph become one quotation."""
    spans, words = [[lines[0].start, lines[0].end]], lines[0].words
    for before, line in pairwise(lines):
        words += line.words
        if line.segment is before.segment and line.follows(before) and words <= _LONGEST_QUOTATION:
            spans[-1][1] = line.end
        else:
            spans.append([line.start, line.end])
            words = line.words
    return spans


async def _recorded(
    step: Step,
    name: str,
    text: str,
    grouped: Mapping[str, Sequence[RetrievedEvidence]],
    work: Callable[[Question, Sequence[Profile]], object],
    details: object,
) -> Any:
    async def make(_: CallUsage) -> object:
        profiles = [
            Profile(key, await step.load(Document, key), _spans(found))
            for key, found in grouped.items()
        ]
        library = await step.session.library()
        is_indexed = all(found[0].source.kind == "file" for found in grouped.values())

        def run() -> object:
            share = library.share if is_indexed and library.has_index else _shares(profiles)
            return work(Question(text, lru_cache(None)(share), by_meaning(step)), profiles)

        return await asyncio.to_thread(run) if profiles else []

    return await step.tool(name, {"text": text, "documents": list(grouped), "with": details}, make)


def _spans(evidence: Iterable[RetrievedEvidence]) -> tuple[Passage, ...]:
    cited = dict.fromkeys(each.evidence for each in evidence)
    return tuple(Passage(start=e.start, end=e.end, heading=e.heading) for e in cited)


def _shares(profiles: Sequence[Profile]) -> Callable[[str], float]:
    """With no index to ask, the documents in hand stand for the whole."""
    texts = [
        f"{p.document.title} {p.document.text[span.start : span.end]}"
        for p in profiles
        for span in passages(p.document)
    ]
    holders = Counter(term for text in texts for term in set(content_terms(text)))
    return lambda term: holders[term] / max(len(texts), 1)
