"""A message after a report: what it asks for, taking the report over, and a short answer."""

import re
from typing import Literal

from sounding.domain.brief import Brief
from sounding.domain.events import BriefWritten, SectionWritten
from sounding.domain.labels import is_language_tag
from sounding.domain.report import Gap, Section
from sounding.domain.run import Kind, Run
from sounding.models.budget import WRITING
from sounding.models.schema import Reply
from sounding.nodes.router import constrained, read_holdings, read_wording
from sounding.researching import views
from sounding.researching.drafts import Citable, DraftBlock, label_findings
from sounding.researching.handover import continuing
from sounding.researching.inheritance import Inheritance, inherit, required
from sounding.researching.passages import LabelledPassages, within
from sounding.researching.retrieval import retrieve
from sounding.researching.verification import verify
from sounding.runtime.state import State
from sounding.runtime.step import Step, Update
from sounding.storage.record import save_run
from sounding.strategies import strategy_of

Intent = Literal["new", "follow_up", "revision", "question"]

_KINDS: dict[Intent, Kind] = {"follow_up": "research", "revision": "revision", "question": "answer"}
_ANSWER_TOKENS = 3000
_ABOUT_THE_TEXT = re.compile(
    r"\W*(?:please |can you |could you )?(?:make (?:it|that|this|the report)|shorte[nr]|longer"
    r"|rewrite|rephrase|reword|translate (?:it|that|this|into|to)|at most \d|no more than \d)\b"
    r"|\W*请?(?:缩短|改写|改短|短一点|翻译成)",
    re.IGNORECASE,
)


class Turn(Reply):
    reason: str
    intent: Intent
    language: str = ""


class Answer(Reply):
    blocks: list[DraftBlock]


async def turn(state: State, step: Step) -> Update:
    """Tell a new question from a follow-up, a revision, or a short question about the report."""
    step, session, run = step.at("turn"), step.session, step.session.run
    if run.kind == "chat":  # otherwise this is a fork, and the header is settled
        earlier = await required(step)
        reading = await _read_message(step, earlier)
        if reading.intent == "new":
            unused = [run.inheritance, *earlier.documents]
            run = run.model_copy(update={"kind": "research", "inheritance": "", "parent": ""})
        else:
            run, unused = _as_asked(continuing(run, earlier, _KINDS[reading.intent]), reading), []
        await save_run(session.record.store, run)
        await session.record.forget(unused)
        session.finished = True  # the next node opens it under the new header
    return {
        "kind": run.kind,
        "question": run.question,
        "brief": Brief(question=run.question, language="en"),
        "ceilings": run.ceilings(),
        "summary": f"The message asks for: {run.kind}.",
    }


def _as_asked(run: Run, reading: Turn) -> Run:
    """An instruction overrides the thread's length and language. An answer is in the asker's."""
    update: dict[str, object] = {"words": None, "language": ""} if run.kind == "revision" else {}
    if run.kind == "answer" and is_language_tag(reading.language):
        update["language"] = run.settings.language or reading.language
    return run.model_copy(update={"settings": run.settings.model_copy(update=update)})


async def _read_message(step: Step, earlier: Inheritance) -> Turn:
    """A model that only quotes cannot tell. It gets a new question unless the words are plain."""
    if strategy_of(step).IS_DIGEST:
        is_order = _ABOUT_THE_TEXT.match(step.brief.question)
        return Turn(reason="", intent="revision" if is_order else "new")
    variables = {"earlier": earlier, "draft": views.draft(earlier.published)}
    return await step.ask("router", "turn", Turn, variables, share=WRITING)


async def take_over(state: State, step: Step) -> Update:
    """Take over the earlier brief and evidence, and see whether a source file was edited since."""
    step, run, settings = step.at("inherit"), step.session.run, step.session.settings
    earlier, holdings = await required(step), await read_holdings(step)
    assert earlier.brief
    update: dict[str, object] = {
        "question": run.question,
        "sources": holdings.sources,
        "instructions": settings.instructions,
        **dict.fromkeys(("follow_up", "assumption", "revision"), ""),
        **{"words": None, "dictated": (), "headings": ()},
    }
    if run.kind == "answer":
        update |= {"answer": "", "feedback": (earlier.brief.own_words,)}
        update["language"] = settings.language or earlier.language
    else:
        update["revision"] = run.follow_up
    step.brief = earlier.brief.model_copy(update=update)
    brief = constrained(step, step.brief)
    update = {
        "constraints": tuple(c for c in brief.constraints if not c.kind.endswith("_words")),
        "tables": tuple(uri for uri in holdings.tables if not brief.policy.refusal(uri)),
        "labels": await read_wording(step),
    }
    step.brief = brief.model_copy(update=update)
    brief, _ = await inherit(step, step.brief)
    step.emit(BriefWritten(brief=await step.save(brief)))
    return {"brief": brief, "summary": f"Took over run {run.parent}."}


async def answerer(state: State, step: Step) -> Update:
    """Answer a short question from the report and the evidence in hand, and verify the answer."""
    step, earlier, pool = (
        step.at("answer", cause="inherit"),
        await required(step),
        await step.pool(),
    )
    outdated = earlier.outdated(step.brief)
    claims = (claim for section in earlier.published for claim in section.claims)
    findings = label_findings(claim for claim in claims if outdated.isdisjoint(claim.evidence))
    queries = [step.brief.question, *(each.question for each in earlier.talk[-1:])]
    step.found(offered := within(await retrieve(step, pool, queries, 6), _ANSWER_TOKENS))
    pool |= {each.evidence.id: each for each in offered}
    citable = Citable(step, LabelledPassages.of(offered, least=0), findings, pool)
    variables = {
        "earlier": earlier,
        "draft": citable.draft(earlier.published),
        "passages": citable.passages.items,
    }
    reply = await step.ask(
        "writer", "answerer", Answer, variables, choices=citable.choices, share=WRITING
    )
    blocks = citable.blocks(reply.blocks, f"answer-{len(earlier.talk)}-")
    section = Section(id="summary", title=step.translate("answer"), blocks=blocks, checked=True)
    (section,) = await verify(
        step.at("verify"), [section], pool, offered=offered, rest=earlier.published
    )
    step.emit(SectionWritten(id=section.id, section=await step.save(section)))
    lost = [Gap(what=gap.what, why=gap.why, lost=True) for gap in step.gaps if gap.lost]
    summary = f"Answered with {len(section.claims)} claims."
    return {"sections": {section.id: section}, "limits": lost, "summary": summary}
