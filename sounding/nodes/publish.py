"""The last node: it gathers the report as data, and gives the run its status."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence

from langchain_core.messages import AIMessage

from sounding.domain.documents import Document
from sounding.domain.errors import SoundingError
from sounding.domain.events import RetrievedEvidence
from sounding.domain.length import shortened, words
from sounding.domain.report import Context, Gap, Report, Section, TaskTrace
from sounding.domain.sanitize import sanitize
from sounding.domain.spec import Spec
from sounding.researching.assembly import finished, nested
from sounding.researching.differences import list_changes
from sounding.researching.inheritance import inherited
from sounding.runtime.state import State, read_roadmap, read_spec
from sounding.runtime.step import Step, Update
from sounding.strategies import strategy_of
from sounding.strategies.extractive.outline import digest_length

Render = Callable[[Report], str]

_CONTEXT = 400
_TITLE = 200


def publisher(render: Render) -> Callable[[State, Step], Awaitable[Update]]:
    """The node, given the function that writes Markdown, which lies in a higher layer."""

    async def publish(state: State, step: Step) -> Update:
        """Gather the report. With no evidence there is none, and lost work changes the status."""
        spec = read_spec(state)
        written = finished(step, spec)
        report = await _report(state, step, spec, written)
        if report.digest and not report.parent:  # its limit counts markers and sources too
            length = len(render(report.model_copy(update={"gaps": ()})).split())
            if (excess := length - digest_length(step)) > 0:
                cut = shortened(list(written.values()), sum(map(words, written.values())) - excess)
                report = await _report(state, step, spec, {each.id: each for each in cut})
        markdown = render(report)
        await step.save(report)  # stored by hash, so that the audit can tell if either was altered
        await step.session.record.put(markdown)
        step.session.finished = True
        return {
            "status": report.status,
            "markdown": markdown,
            "report": report,
            "messages": [AIMessage(markdown, id=f"report-{report.run_id}")],
            "summary": f"Published {len([*report.claims()])} claims: {report.status}.",
        }

    return publish


async def _report(state: State, step: Step, spec: Spec, written: Mapping[str, Section]) -> Report:
    session, brief = step.session, step.brief
    sections = nested(step, spec, written)
    gaps = [*dict.fromkeys(map(Gap.model_validate, state["limits"] if sections else state["gaps"]))]
    over_budget = [gap for gap in state["gaps"] if gap["over_budget"]]
    if not sections:  # research that ended early is a loss if it found nothing
        early = set(map(Gap.model_validate, over_budget))
        gaps = [gap.model_copy(update={"lost": gap.lost or gap in early}) for gap in gaps]
    lost = [gap for gap in gaps if gap.lost]
    if not sections and lost and not over_budget:
        raise SoundingError(f"No evidence could be gathered. {lost[0].why}")
    if not sections and not lost:
        gaps = [*_tried(state, step), *gaps]
    cited = _cited(sections, await step.pool())
    verdicts = state["verdicts"].values()
    assumed = step.translate("assumed", question=brief.clarification, assumption=brief.assumption)
    asked = brief.question if brief.follow_up else brief.query or brief.question
    inheritance, calls = await inherited(step), await session.record.open()
    searches = (_clean_query(step, each["query"]) for each in state["queries"])
    is_digest = strategy_of(step).IS_DIGEST
    if inheritance and brief.revision:
        is_digest = inheritance.digest and all(
            c.kind == "quote" for s in sections for c in s.claims
        )
    report = Report(
        run_id=session.run.id,
        status="partial" if lost else "complete" if sections else "no_evidence",
        question=brief.question,
        language=brief.language,
        date=session.run.date,
        title=state["sections"].get("title", {}).get("title") or _shortened(asked),
        sections=tuple(sections),
        evidence=tuple(each.evidence for each in cited),
        sources=tuple({each.source.id: each.source for each in reversed(cited)}.values())[::-1],
        context={each.evidence.id: await _context(step, each) for each in cited},
        gaps=tuple(gaps),
        assumptions=(assumed,) if brief.assumption else (),
        parent=inheritance.parent if inheritance and session.run.kind != "answer" else None,
        removed=sum(each["verdict"] == "removed" for each in verdicts),
        digest=is_digest,
        judge=", ".join(sorted({each["judge"] for each in verdicts if "judge" in each})),
        tasks=await asyncio.to_thread(_tasks, state, step, await step.pool()),
        searches=tuple(filter(None, dict.fromkeys(searches))),
        usage=session.budget.usage,
        seconds=round(max((call.elapsed for call in calls.values()), default=0), 1),
        roots=session.settings.docs,
        labels=brief.labels,
    )
    return report.model_copy(update={"changes": await list_changes(step, spec, written, report)})


def _tried(state: State, step: Step) -> list[Gap]:
    """The queries of a run that found nothing, and what the source policy kept out of it."""
    queries = list(dict.fromkeys(each["query"] for each in state["queries"]))[:12]
    tried = "; ".join(filter(None, map(step.printable, queries)))
    why = (
        step.translate("why_nothing", queries=tried) if tried else step.translate("why_unanswered")
    )
    refused = {each["subject"]: each["cause"] for q in state["queries"] for each in q["refused"]}
    return [
        Gap(what=step.brief.question, why=why),
        *(
            Gap(what=uri, why=step.translate("why_refused", cause=refused[uri]))
            for uri in [*refused][:5]
        ),
    ]


def _cited(
    sections: Sequence[Section], pool: Mapping[str, RetrievedEvidence]
) -> list[RetrievedEvidence]:
    ids = [id_ for section in sections for id_ in section.evidence]
    ids += [name for id_ in ids for name in pool[id_].evidence.inputs]
    return [pool[id_] for id_ in dict.fromkeys(ids)]


async def _context(step: Step, found: RetrievedEvidence) -> Context:
    text, cited = (await step.load(Document, found.document)).text, found.evidence
    return Context(
        before=text[max(cited.start - _CONTEXT, 0) : cited.start],
        after=text[cited.end : cited.end + _CONTEXT],
    )


def _tasks(
    state: State, step: Step, pool: Mapping[str, RetrievedEvidence]
) -> tuple[TaskTrace, ...]:
    """No judge reads a task's finding, so it is left out if it holds a figure of its own."""
    grounds = step.grounds(())
    ran = {each["query"] for each in state["queries"]}
    return tuple(
        TaskTrace(
            id=task.id,
            goal=sanitize(task.goal, grounds),
            state=task.state,
            after=task.after,
            queries=tuple(_clean_query(step, query) for query in task.queries if query in ran),
            evidence=task.evidence,
            finding=step.printable(task.outcome, pool.values()) if task.state == "done" else "",
        )
        for task in read_roadmap(state).tasks.values()
    )


def _clean_query(step: Step, query: str) -> str:
    """The user's own words and links stay as typed."""
    is_typed = query in (step.brief.query, *step.brief.links)
    return query if is_typed else sanitize(query, step.grounds(()))


def _shortened(question: str) -> str:
    return question if len(question) <= _TITLE else f"{question[:_TITLE].rstrip()}…"
