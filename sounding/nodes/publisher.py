"""The last node: it gathers the report as data, and gives the run its status."""

from collections.abc import Callable, Mapping, Sequence

from langchain_core.messages import AIMessage
from langgraph.types import Command

from sounding.domain.documents import Document
from sounding.domain.errors import SoundingError
from sounding.domain.events import RetrievedEvidence
from sounding.domain.length import shortened, words
from sounding.domain.report import Context, Gap, Report, Section, TaskTrace
from sounding.domain.roadmap import Roadmap
from sounding.domain.spec import Spec
from sounding.researching.conflicts import without_spare_defaults
from sounding.researching.inheritance import changes
from sounding.runtime.state import State
from sounding.runtime.step import Next, Step
from sounding.strategies.extractive.outline import digest_length

Render = Callable[[Report], str]

_CONTEXT = 400
_TITLE = 200


async def publish(state: State, step: Step, render: Render) -> Next:
    """With no evidence there is no report, and lost work changes the status."""
    pool = await step.pool()
    spec = await step.load(Spec, state["spec"]) if state["spec"] else Spec(sections=())
    written = await _written(state, step, spec, pool)
    report = await _report(state, step, spec, written, pool)
    if report.digest and not step.brief.follow_up:  # its limit counts markers and sources too
        excess = len(render(report.model_copy(update={"gaps": ()})).split()) - digest_length(step)
        if excess > 0:
            cut = shortened(list(written.values()), sum(map(words, written.values())) - excess)
            report = await _report(state, step, spec, {each.id: each for each in cut}, pool)
    markdown = render(report)
    step.session.finished = True
    message = AIMessage(markdown, id=f"report-{report.run_id}")
    update = {"status": report.status, "markdown": markdown, "report": await step.save(report)}
    return Command(update={**update, "messages": [message]})


async def _report(
    state: State,
    step: Step,
    spec: Spec,
    written: Mapping[str, Section],
    pool: Mapping[str, RetrievedEvidence],
) -> Report:
    session, brief = step.session, step.brief
    sections = _in_order(step, spec, written, pool)
    noted = [event.data for event in await step.history("gap")]
    gaps = list(dict.fromkeys(map(Gap.model_validate, noted)))
    lost = [gap for gap in gaps if gap.lost]
    is_spent = any(each.get("over_budget") for each in noted)
    if not sections and lost and not is_spent:
        raise SoundingError(f"No evidence could be gathered. {lost[0].why}")
    if not sections and not lost:
        gaps = [*await _tried(step), *gaps]
    cited = _cited(sections, pool)
    verdicts = [event.data for event in await step.history("verdict")]
    assumed = step.translate("assumed", question=brief.clarification, assumption=brief.assumption)
    asked = brief.question if brief.follow_up else brief.query or brief.question
    return Report(
        run_id=session.run.id,
        status="partial" if lost else "complete" if sections else "no_evidence",
        question=brief.question,
        language=brief.language,
        date=session.run.date,
        title=step.printable(state["title"], cited) or _shortened(asked),
        sections=tuple(sections),
        evidence=tuple(each.evidence for each in cited),
        sources=tuple({each.source.id: each.source for each in reversed(cited)}.values())[::-1],
        context={each.evidence.id: await _context(step, each) for each in cited},
        gaps=tuple(gaps),
        assumptions=(assumed,) if brief.assumption else (),
        changes=await changes(step, spec, written),
        removed=sum(v["verdict"] == "removed" and v["is_claim"] for v in verdicts),
        digest=not step.writes,
        judge=", ".join(dict.fromkeys(v["judge"] for v in verdicts if v["judge"])),
        tasks=await _tasks(state, step),
        usage=session.budget.usage,
        labels=brief.labels,
    )


async def _tried(step: Step) -> list[Gap]:
    """The queries of a run that found nothing, and what the source policy kept out of it."""
    searches = [event.data for event in await step.history("query")]
    queries = list(dict.fromkeys(each["query"] for each in searches))[:12]
    tried = "; ".join(filter(None, map(step.printable, queries)))
    why = (
        step.translate("why_nothing", queries=tried) if tried else step.translate("why_unanswered")
    )
    refused = {problem["subject"]: problem["cause"] for s in searches for problem in s["refused"]}
    return [
        Gap(what=step.brief.question, why=why),
        *(
            Gap(what=uri, why=step.translate("why_refused", cause=refused[uri]))
            for uri in [*refused][:5]
        ),
    ]


async def _written(
    state: State, step: Step, spec: Spec, pool: Mapping[str, RetrievedEvidence]
) -> dict[str, Section]:
    """Everything that has a claim, within the limit on length, under a title fit to print."""
    titles = {
        unit.id: unit.title if len(section.units) > 1 else section.title
        for section in spec.sections
        for unit in section.units
    }
    sections = [await step.load(Section, key) for _, key in sorted(state["sections"].items())]
    sections = [without_spare_defaults(section) for section in sections if section.claims]
    if (limit := step.brief.max_words) and not step.brief.follow_up:
        sections = shortened(sections, limit)
    return {
        each.id: each.model_copy(update={"title": _title(step, titles[each.id], [each], pool)})
        if each.id in titles
        else each
        for each in sections
    }


def _in_order(
    step: Step, spec: Spec, written: Mapping[str, Section], pool: Mapping[str, RetrievedEvidence]
) -> list[Section]:
    """A section of one unit is shown without a subheading."""
    body: list[Section] = []
    for planned in spec.sections:
        units = [written[unit.id] for unit in planned.units if unit.id in written]
        if len(planned.units) == 1:
            body += [unit.model_copy(update={"id": planned.id}) for unit in units]
        elif units:
            body += [Section(id=planned.id, title=_title(step, planned.title, units, pool)), *units]
    opening = [written[id_] for id_ in ("summary",) if id_ in written]
    closing = [written[id_] for id_ in ("comparison", "conflicts", "conclusion") if id_ in written]
    return [*opening, *body, *closing]


def _title(
    step: Step, title: str, under: Sequence[Section], pool: Mapping[str, RetrievedEvidence]
) -> str:
    evidence = [pool[id_] for section in under for id_ in section.evidence]
    return step.printable(title, evidence) or step.translate("findings")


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


async def _tasks(state: State, step: Step) -> tuple[TaskTrace, ...]:
    typed = (step.brief.query, *step.brief.links)
    return tuple(
        TaskTrace(
            id=task.id,
            goal=step.printable(task.goal),
            state=task.state,
            after=task.after,
            queries=tuple(q if q in typed else step.printable(q) for q in task.queries),
            evidence=task.evidence,
        )
        for task in (await step.load(Roadmap, state["roadmap"])).tasks.values()
    )


def _shortened(question: str) -> str:
    return question if len(question) <= _TITLE else f"{question[:_TITLE].rstrip()}…"
