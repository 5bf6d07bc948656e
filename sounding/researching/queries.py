"""One query to one source, recorded, with its results as candidate evidence."""

import asyncio
from collections.abc import Sequence

from sounding.domain.documents import Document, Passage, Problem
from sounding.domain.events import RetrievedEvidence
from sounding.domain.evidence import Evidence, Source
from sounding.models.budget import RESEARCH, WRITING
from sounding.runtime.step import Step
from sounding.storage.record import CallUsage
from sounding.tools.library import DOCS, LINKS
from sounding.tools.terms import content_terms, query_terms


def candidates(
    document: Document, key: str, spans: Sequence[Passage], *, query: str = "", beside: str = ""
) -> list[RetrievedEvidence]:
    source = Source.of(document)
    return [
        RetrievedEvidence(
            evidence=Evidence.of(source, document, span.start, span.end),
            source=source,
            document=key,
            query=query,
            beside=beside,
        )
        for span in spans
    ]


async def run_query(step: Step, tool: str, query: str) -> list[RetrievedEvidence]:
    """Raises CallError when the source fails. Unreadable results become gaps."""
    session, policy = step.session, step.brief.policy
    limit = step.limits.results_per_query * (1 if step.writes or tool != DOCS else 3)

    async def search(spent: CallUsage) -> object:
        library = await session.library()
        # The user's own files cost nothing, so even a spent budget leaves something to report.
        share = WRITING if tool == LINKS or query == step.brief.query else RESEARCH
        left = None if tool == DOCS else session.budget.seconds_left(share)
        session.budget.take_search(spent)
        try:
            async with asyncio.timeout(left):
                if tool == LINKS:
                    own = policy.model_copy(update={"allow": session.settings.allow})
                    results = await library.read(query, step.brief.query, own)
                else:
                    results = await library.search(tool, query, limit, policy)
        except TimeoutError:
            raise session.budget.out_of_time() from None
        return {
            "provider": results.provider,
            "matches": [
                {"document": await session.keep(document), "spans": [s.model_dump() for s in spans]}
                for document, spans in results.matches
            ],
            "problems": [problem.model_dump() for problem in results.problems],
            "refused": [problem.model_dump() for problem in results.refused],
        }

    reply = await step.tool(tool, {"query": query}, search)
    found = []
    for match in reply["matches"]:
        document = await step.load(Document, match["document"])
        spans = [Passage.model_validate(span) for span in match["spans"]]
        found += candidates(document, match["document"], spans, query=query)
    if tool == DOCS:
        found = [each for each in found if _matches(query, each)]
    for problem in map(Problem.model_validate, reply["problems"]):
        step.gap(problem.subject, step.translate("why_unreadable", cause=problem.cause))
    uris = list(dict.fromkeys(each.source.uri for each in found))
    step.emit(
        "query",
        tool=tool,
        query=query,
        provider=reply["provider"],
        results=uris,
        refused=reply["refused"],
    )
    return found


def _matches(query: str, found: RetrievedEvidence) -> bool:
    """An index returns whatever shares one word with a query. One word of many is chance."""
    wanted = set(query_terms(query))
    text = f"{found.source.title} {found.evidence.heading} {found.evidence.quote}"
    return len(wanted.intersection(content_terms(text))) >= (2 if len(wanted) > 3 else 1)
