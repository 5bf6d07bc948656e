"""The Router: from a question to a brief, asking the user only when the answer matters."""

import asyncio
import re
from typing import Annotated, Any

from langgraph.types import Command

from sounding.domain.brief import Brief, Constraint, ConstraintKind, genuine
from sounding.domain.constraints import policy_of, stated
from sounding.domain.errors import CallError, InputError
from sounding.domain.figures import mask
from sounding.domain.labels import ENGLISH, labels
from sounding.domain.policy import urls_in
from sounding.domain.sanitize import sanitize
from sounding.models.schema import Reply, one_of
from sounding.researching.inheritance import inherit, inherited
from sounding.runtime.state import State
from sounding.runtime.step import Next, Step
from sounding.storage.record import CallUsage
from sounding.tools.language import by_script, language_of
from sounding.tools.library import Holdings

MAX_LINKS = 20
_TAG = re.compile(r"[a-z]{2}(?:-[A-Za-z]{2,4})?")


class StatedConstraint(Reply):
    kind: ConstraintKind
    quote: str
    value: str


class Reading(Reply):
    topic: str
    language: str
    audience: str
    time_scope: str
    constraints: list[StatedConstraint]
    translation: str
    needs_clarification: bool
    clarification: str
    assumption: str


class Translation(Reply):
    translation: str


class Wording(Reply):
    wording: Annotated[dict[str, str], one_of("keys")]


async def router(state: State, step: Step) -> Next:
    """Turn the question into a brief, and take stock of the sources."""
    await inherit(step.at("inherit"))
    step = step.at("router")
    holdings = await _holdings(step)
    question = step.brief.question
    language = await asyncio.to_thread(language_of, question)
    step.brief = step.brief.model_copy(
        update={
            "follow_up": step.session.run.follow_up,
            "language": language,
            "labels": labels(language) or {},
            "sources": holdings.sources,
            "source_language": holdings.language,
        }
    )
    try:
        await (_read(step) if step.writes else _translate(step))
    except CallError as error:
        step.record_failure(step.translate("stage_brief"), error)
    if earlier := await inherited(step):  # most of the report is already written
        step.brief = step.brief.model_copy(update={"language": earlier.language})
    step.brief = step.brief.model_copy(update={"labels": await _wording(step)})
    brief = _constrained(step, step.brief)
    tables = tuple(uri for uri in holdings.tables if not brief.policy.refusal(uri))
    brief = brief.model_copy(update={"tables": tables})
    if not brief.sources and not brief.links:
        raise InputError("There is nothing to research in. Give --docs, or allow the web.")
    if brief.asks_for_summary:
        brief = await _with_subject(step, brief, holdings)
    for problem in holdings.problems:
        step.gap(problem.subject, step.translate("why_unreadable", cause=problem.cause))
    step.emit("brief", brief=(key := await step.save(brief)))
    if brief.clarification and step.session.settings.interactive:
        request = {"kind": "question", "question": brief.clarification, "default": brief.assumption}
        update = {"brief": key, "status": "needs_input", "request": request}
        return Command(update=update, goto="clarify")
    return Command(update={"brief": key}, goto="planner")


async def clarify(state: State, step: Step) -> Next:
    """Put the Router's question to the user. An empty answer leaves its assumption standing."""
    step = step.at("clarify", cause="router")
    answer = await step.ask_user(state["request"], subject=step.brief.clarification)
    if isinstance(answer, dict):
        answer = answer.get("answer")
    brief = step.brief
    if isinstance(answer, str) and answer.strip():
        answered = brief.model_copy(update={"answer": answer.strip(), "assumption": ""})
        brief = _constrained(step, answered)
    step.emit("brief", brief=(key := await step.save(brief)))
    return Command(update={"brief": key, "status": "running", "request": {}}, goto="planner")


async def _holdings(step: Step) -> Holdings:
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


async def _read(step: Step) -> None:
    reading = await step.ask("router", "router", Reading, {})
    question, language = step.brief.question, step.brief.language
    constraints = genuine((Constraint(**c.model_dump()) for c in reading.constraints), question)
    is_demanded = any(constraint.kind == "language" for constraint in constraints)
    script = by_script(question)
    if _TAG.fullmatch(tag := reading.language.strip()):
        agrees = tag[:2] == script if script else tag != "en" and tag[:2] not in ("zh", "ja", "ko")
        is_all_kanji = (script, tag) == ("zh", "ja")
        language = tag if is_demanded or agrees or is_all_kanji else language
    differs = step.brief.source_language not in ("", script or step.brief.language)
    update: dict[str, Any] = {
        **reading.model_dump(include={"topic", "audience", "time_scope"}),
        "language": language,
        "constraints": constraints,
        "translation": reading.translation if differs else "",
    }
    if reading.needs_clarification:
        for name in ("clarification", "assumption"):
            update[name] = step.printable(getattr(reading, name))
    step.brief = step.brief.model_copy(update=update)


async def _translate(step: Step) -> None:
    if step.brief.source_language not in ("", step.brief.language):
        reply = await step.ask("router", "cautious_translate", Translation, {})
        step.brief = step.brief.model_copy(update={"translation": sanitize(reply.translation)})


async def _wording(step: Step) -> dict[str, str]:
    """The report's fixed wording: built in where it can be, and otherwise translated."""
    if (built_in := labels(step.brief.language)) or not step.writes:
        return built_in or {}
    try:
        reply = await step.ask(
            "router", "wording", Wording, {"english": ENGLISH}, choices={"keys": list(ENGLISH)}
        )
    except CallError as error:
        step.record_failure(step.translate("stage_brief"), error)
        return {}
    return {key: mask(sanitize(text), []) for key, text in reply.wording.items() if key in ENGLISH}


def _constrained(step: Step, brief: Brief) -> Brief:
    """The brief with the policy and the links that the user's own words give."""
    settings = step.session.settings
    constraints = tuple(dict.fromkeys([*brief.constraints, *stated(brief.own_words)]))
    policy = policy_of(settings, constraints)
    excluded = policy.model_copy(update={"allow": ()})
    links = [url for url in urls_in(brief.own_words) if not excluded.refusal(url)]
    is_offline = bool(settings.docs) and not settings.uses_web
    for url in links if is_offline else links[MAX_LINKS:]:
        cause = "the web is off (--web)" if is_offline else f"over {MAX_LINKS} addresses were given"
        step.gap(url, step.translate("why_unreadable", cause=cause))
    read = () if is_offline else tuple(links[:MAX_LINKS])
    return brief.model_copy(update={"constraints": constraints, "policy": policy, "links": read})
