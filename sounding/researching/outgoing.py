"""The check that every query and address passes before it is sent, whoever wrote it."""

import asyncio
from collections.abc import Callable, Iterable

from sounding.domain.brief import Brief
from sounding.domain.documents import Document
from sounding.domain.events import QueryHeld, RetrievedEvidence
from sounding.runtime.step import Step
from sounding.storage.record import CallUsage
from sounding.tools.library import DOCS, LINKS
from sounding.tools.privacy import Clearance, Screen, released_by

PRIVACY = "privacy"
"""The actor under which the check is recorded, since a replay has no documents to look in."""


def objection(brief: Brief, tool: str, text: str, *, may_be_own: bool = True) -> str:
    """Why the source policy forbids an action, or "". The user's own words may name any source."""
    if tool == LINKS:
        return "" if text in brief.links else brief.policy.refusal(text)
    if tool not in brief.sources:
        return f"there is no tool {tool}"
    is_own = may_be_own and text in (brief.query, brief.translation)
    if not is_own and brief.policy.names_excluded(text):
        return "a query asks for a source that the user excluded"
    return ""


def released_words(step: Step, brief: Brief) -> str:
    """What the user wrote. A question that a model drew from the documents is not theirs."""
    settings = step.session.settings
    if settings.released is None or not settings.docs:
        return brief.own_words
    return "\n".join([settings.released, brief.follow_up, brief.answer, *brief.feedback])


async def cleared(step: Step, tool: str, text: str) -> str:
    """What may be sent in the place of a query or address: all of it, a part, or ""."""
    if tool == DOCS:
        return text
    if why := objection(step.brief, tool, text):
        step.emit(QueryHeld(tool=tool, query=text, why=why))
        return ""
    if not step.session.settings.docs:
        return text
    if tool == LINKS:
        if text in step.brief.links or await _is_public_link(step, text):
            return text
        step.emit(QueryHeld(tool=tool, query=text, why="no web page links to it"))
        return ""
    clearance = await _screened(step, {"to": tool, "text": text}, lambda screen: screen.query(text))
    if clearance.held:
        why = "private to the user's documents"
        step.emit(QueryHeld(tool=tool, query=text, why=why, **clearance.model_dump()))
    return clearance.sent


async def private_words(step: Step, texts: Iterable[str]) -> tuple[str, ...]:
    """The words in some texts that could not leave just now."""
    if not step.session.settings.docs or set(step.brief.sources) <= {DOCS}:
        return ()
    text = "; ".join(texts)
    found = await _screened(step, {"text": text}, lambda s: Clearance(sent="", held=s.held(text)))
    return found.held


async def _screened(
    step: Step, request: dict[str, str], check: Callable[[Screen], Clearance]
) -> Clearance:
    """It goes by the step's own pool, and so by nothing that a concurrent branch has found."""
    brief = step.brief

    async def make(_: CallUsage) -> object:
        library, pool = await step.session.library(), await _in_hand(step)
        web = [each for each in pool if each.source.kind == "web"]
        screen = Screen(
            library.mentions,
            known=[
                released_by("\n".join([released_words(step, brief), *brief.typed])),
                *dict.fromkeys(text for each in web for text in (*each.grounds, each.source.uri)),
            ],
            languages=(brief.source_language, brief.language),
            derived=[f.evidence.quote for f in pool if f.source.kind in ("file", "calculation")],
            titles="" if brief.links else brief.subject,
        )
        return (await asyncio.to_thread(check, screen)).model_dump(mode="json")

    return Clearance.model_validate(await step.tool(PRIVACY, request, make))


async def _is_public_link(step: Step, url: str) -> bool:
    pages = {each.document for each in await _in_hand(step) if each.source.kind == "web"}
    documents = [await step.load(Document, key) for key in pages]
    return any(url == link.url.partition("#")[0] for each in documents for link in each.links)


async def _in_hand(step: Step) -> list[RetrievedEvidence]:
    return list((await step.pool(*step.state.get("earlier_pool", ()))).values())
