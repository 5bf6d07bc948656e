"""The Router: from a question to a brief, asking the user only when the answer matters."""

import asyncio

from sounding.domain.brief import Brief
from sounding.domain.constraints import policy_of, stated
from sounding.domain.errors import CallError, InputError
from sounding.domain.events import BriefWritten
from sounding.domain.labels import labels
from sounding.domain.policy import urls_in
from sounding.researching.inheritance import inherit, inherited
from sounding.researching.outgoing import released_words
from sounding.runtime.state import State
from sounding.runtime.step import Step, Update
from sounding.storage.record import CallUsage
from sounding.strategies import strategy_of
from sounding.tools.language import language_of
from sounding.tools.library import Holdings

MAX_LINKS = 20


async def router(state: State, step: Step) -> Update:
    """Turn the question into a brief, and take stock of the sources."""
    root = step
    step, settings = step.at("router"), step.session.settings
    holdings = await read_holdings(step)
    language = await asyncio.to_thread(language_of, step.brief.question)
    step.brief = step.brief.model_copy(
        update={
            "follow_up": step.session.run.follow_up,
            "language": language,
            "labels": labels(language) or {},
            "sources": holdings.sources,
            "source_language": holdings.language,
            "instructions": settings.instructions,
            "words": settings.words,
        }
    )
    try:
        step.brief = await strategy_of(step).read_question(step)
    except CallError as error:
        step.record_failure(step.translate("stage_brief"), error)
    earlier = await inherited(step)  # most of whose report is kept, in its language
    language = earlier.language if earlier else settings.language or step.brief.language
    step.brief = step.brief.model_copy(update={"language": language})
    step.brief = step.brief.model_copy(update={"labels": await read_wording(step)})
    if earlier and earlier.brief:  # a revision may have excluded a source
        standing = (c for c in earlier.brief.constraints if c.kind == "exclude_source")
        constraints = (*step.brief.constraints, *standing)
        step.brief = step.brief.model_copy(update={"constraints": constraints})
    brief = constrained(step, step.brief)
    exclusions = brief.policy.model_copy(update={"allow": ()})
    for_files = exclusions if settings.uses_web else brief.policy  # on the web, `allow` lists sites
    tables = tuple(uri for uri in holdings.tables if not for_files.refusal(uri))
    brief = brief.model_copy(update={"tables": tables})
    brief, has_evidence = await inherit(root.at("inherit"), brief)
    if not brief.sources and not brief.links:
        raise InputError("There is nothing to research in. Give --docs, or allow the web.")
    if brief.asks_for_summary:
        brief = await _with_subject(step, brief, holdings)
    for problem in holdings.problems:
        if not exclusions.refusal(problem.subject):
            why = step.translate("why_unreadable", cause=problem.cause)
            step.gap(problem.subject, why, "search")
    step.emit(BriefWritten(brief=await step.save(brief)))
    summary = f"Read the question. Sources: {', '.join([*brief.sources, *brief.links])}."
    update: Update = {"brief": brief, "has_evidence": has_evidence, "summary": summary}
    if brief.clarification and settings.interactive:
        request = {"kind": "question", "question": brief.clarification, "default": brief.assumption}
        update |= {"status": "needs_input", "request": request}
    return update


async def clarify(state: State, step: Step) -> Update:
    """Put the Router's question to the user. An empty answer leaves its assumption standing."""
    step = step.at("clarify", cause="router")
    answer = await step.ask_user(state["request"], subject=step.brief.clarification)
    if isinstance(answer, dict):
        answer = answer.get("answer")
    brief, summary = step.brief, "The assumption stands."
    if isinstance(answer, str) and answer.strip():
        answered = brief.model_copy(update={"answer": answer.strip(), "assumption": ""})
        brief, summary = constrained(step, answered), "The user answered."
    step.emit(BriefWritten(brief=await step.save(brief)))
    return {"brief": brief, "status": "running", "request": {}, "summary": summary}


async def read_holdings(step: Step) -> Holdings:
    async def survey(_: CallUsage) -> object:
        return (await (await step.session.library()).holdings()).model_dump(mode="json")

    return Holdings.model_validate(await step.tool("sources", "holdings", survey))


async def _with_subject(step: Step, brief: Brief, holdings: Holdings) -> Brief:
    """A bare request for a summary is about the linked pages, or else the user's documents."""

    async def read(_: CallUsage) -> object:
        library = await step.session.library()
        policy = brief.policy.model_copy(update={"allow": step.session.settings.allow})
        pages = await asyncio.gather(*(library.read(url, "", policy) for url in brief.links))
        return [document.title for page in pages for document, _ in page.matches]

    if brief.links:
        titles = await step.tool("titles", {"links": list(brief.links)}, read)
        brief = brief.model_copy(update={"sources": {}})
    elif urls_in(brief.own_words):
        titles = []
    else:
        titles = [title for uri, title in holdings.titles if not brief.policy.refusal(uri, title)]
    update = {"subject": "; ".join(dict.fromkeys(titles)), "translation": ""}
    return brief.model_copy(update=update) if titles else brief


async def read_wording(step: Step) -> dict[str, str]:
    """The report's fixed wording: built in where it can be, and otherwise translated."""
    try:
        return labels(step.brief.language) or await strategy_of(step).translate_wording(step)
    except CallError as error:
        step.record_failure(step.translate("stage_brief"), error)
        return {}


def constrained(step: Step, brief: Brief) -> Brief:
    """The brief with the policy and the links that the user's own words give."""
    settings, said = step.session.settings, brief.revision or brief.own_words
    constraints = tuple(dict.fromkeys([*brief.constraints, *stated(said)]))
    policy = policy_of(settings, constraints)
    excluded = policy.model_copy(update={"allow": ()})
    typed = brief.revision or released_words(step, brief)
    links = [url for url in urls_in(typed) if not excluded.refusal(url)]
    is_offline = bool(settings.docs) and not settings.uses_web
    for url in links if is_offline else links[MAX_LINKS:]:
        cause = "the web is off (--web)" if is_offline else f"over {MAX_LINKS} addresses were given"
        step.gap(url, step.translate("why_unreadable", cause=cause))
    read = () if is_offline else tuple(links[:MAX_LINKS])
    return brief.model_copy(update={"constraints": constraints, "policy": policy, "links": read})
