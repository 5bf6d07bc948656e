"""Checks by code that a model's choices have anything to do with the passages it was shown.

They are lenient on purpose. They catch a model that fills in replies without reading.
"""

import asyncio
from collections.abc import Iterable, Sequence

from sounding.domain.documents import Document
from sounding.domain.events import RetrievedEvidence
from sounding.domain.roadmap import Roadmap
from sounding.researching.passages import searchable
from sounding.runtime.step import Step
from sounding.tools.language import language_of
from sounding.tools.library import best_passages
from sounding.tools.terms import content_terms, distinct_terms, query_terms

_TELLING = 3
"""How many shared terms are more than chance."""
_SAMPLE = 20


def echoes(
    text: str, language: str, evidence: Sequence[RetrievedEvidence], others: Iterable[str] = ()
) -> bool:
    """Whether a text shares a term with its evidence. Across languages, words cannot tell."""
    terms = set(content_terms(text))
    if not terms or terms & _terms([*others, *(text for f in evidence for text in f.grounds)]):
        return True
    return _is_foreign(language, evidence)


async def bears_on_question(
    step: Step, pool: Sequence[RetrievedEvidence], roadmap: Roadmap
) -> bool:
    """Whether anything found so far bears on the question."""
    brief, done = step.brief, roadmap.having("done")
    if not pool or brief.links or brief.follow_up:
        return bool(pool)
    asked = _terms([*(q for task in done for q in task.queries), *(each.query for each in pool)])
    documents = [await step.load(Document, key) for key in dict.fromkeys(f.document for f in pool)]

    def decide() -> bool:
        summaries = _terms(task.outcome for task in done) - asked
        if len(summaries & _terms(each.evidence.quote for each in pool)) >= _TELLING:
            return True  # the Search agent read what it kept, so its judgement stands
        queries = list(filter(None, (brief.query, brief.translation)))
        if any(_covers(document, query) for document in documents for query in queries):
            return True
        return not brief.translation and _is_foreign(brief.language, pool)

    return await asyncio.to_thread(decide)


def on_topic(step: Step, evidence: Sequence[RetrievedEvidence]) -> list[RetrievedEvidence]:
    """The results whose words match the question's, for when no model could read them."""
    asked = set(query_terms(f"{step.brief.query} {step.brief.translation}"))
    enough = min(_TELLING, (len(asked) + 1) // 2)
    return [f for f in evidence if len(asked.intersection(content_terms(searchable(f)))) >= enough]


def _covers(document: Document, query: str) -> bool:
    wanted = set(query_terms(query))
    return any(
        len(wanted & _terms([document.title, span.heading, document.text[span.start : span.end]]))
        >= min(len(wanted) // 2 + 1, _TELLING)
        for span in best_passages(document, query)[:_SAMPLE]
    )


def _is_foreign(language: str, evidence: Sequence[RetrievedEvidence]) -> bool:
    return language_of(" ".join(f.evidence.quote for f in evidence[:_SAMPLE])) != language[:2]


def _terms(texts: Iterable[str]) -> set[str]:
    return set[str]().union(*map(distinct_terms, texts))
