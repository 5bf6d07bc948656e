"""One query to one source, recorded, with its results as candidate evidence."""

import asyncio
from collections.abc import Sequence

from sounding.domain.documents import Document, Passage, Problem
from sounding.domain.events import QueryRun, RetrievedEvidence
from sounding.domain.evidence import Evidence, Source
from sounding.models.budget import RESEARCH, WRITING
from sounding.researching.outgoing import cleared
from sounding.researching.passages import searchable
from sounding.runtime.step import Step
from sounding.storage.record import CallUsage
from sounding.tools.language import language_of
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


def fingerprint(tool: str, query: str) -> str:
    """The same for queries that differ only in order, case or filler words."""
    return query if tool == LINKS else " ".join([tool, *(sorted(query_terms(query)) or [query])])


def is_across_languages(step: Step) -> bool:
    """Whether a digest, which has no model to translate, must match its question by meaning."""
    brief = step.brief
    if step.session.settings.profile != "cautious" or brief.asks_for_summary:
        return False
    return brief.source_language not in ("", language_of(brief.question))


async def run_query(
    step: Step, tool: str, query: str, *, breadth: int = 1, topic: str = ""
) -> list[RetrievedEvidence]:
    """Raises CallError when the source fails. Unreadable results become gaps.

    Every query and address of a run passes through here, and is first cleared to be sent.
    A query that any branch has asked is not asked again. `breadth` multiplies the results taken
    from the user's documents. With LINKS the query is an address, which is read for the `topic`.
    """
    session, policy, is_users = step.session, step.brief.policy, query in step.brief.links
    share = WRITING if is_users or query == step.brief.query else RESEARCH
    if not (query := await cleared(step, tool, query)):
        return []
    limit = step.limits.results_per_query * (breadth if tool == DOCS else 1)

    is_foreign = tool == DOCS and is_across_languages(step)

    async def reuse(usage: CallUsage) -> object:
        key = ("query", fingerprint(tool, query), limit, topic)
        return await session.shared(key, lambda: search(usage))

    async def search(spent: CallUsage) -> object:
        library = await session.library()
        # The user's own files cost nothing, so even a spent budget leaves something to report.
        left = None if tool == DOCS else session.budget.seconds_left(share)
        session.budget.take_search(spent)
        try:
            async with asyncio.timeout(left):
                if tool == LINKS:
                    own = policy.model_copy(update={"allow": session.settings.allow})
                    results = await library.read(
                        query, topic or step.brief.query, own if is_users else policy
                    )
                else:
                    results = await library.search(tool, query, limit, policy, is_foreign)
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

    reply = await step.tool(tool, {"query": query}, reuse)
    found = []
    for match in reply["matches"]:
        document = await step.load(Document, match["document"])
        spans = [Passage.model_validate(span) for span in match["spans"]]
        found += candidates(document, match["document"], spans, query=query)
    if tool == DOCS and not is_foreign:
        found = [each for each in found if _matches(query, each)]
    for problem in map(Problem.model_validate, reply["problems"]):
        why = step.translate("why_unreadable", cause=problem.cause)
        step.gap(problem.subject, why, "other" if is_users or tool == DOCS else "search")
    uris = tuple(dict.fromkeys(each.source.uri for each in found))
    provider, refused = reply["provider"], reply["refused"]
    step.emit(QueryRun(tool=tool, query=query, provider=provider, results=uris, refused=refused))
    return found


def _matches(query: str, found: RetrievedEvidence) -> bool:
    """An index returns whatever shares one word with a query. One word of many is chance."""
    wanted = set(query_terms(query))
    return len(wanted.intersection(content_terms(searchable(found)))) >= (
        2 if len(wanted) > 3 else 1
    )
