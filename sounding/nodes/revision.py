"""A revision: a plan for the whole report, an editor for each section that changes, a check."""

from collections.abc import Mapping, Sequence

from sounding.domain.brief import Brief, Constraint
from sounding.domain.errors import CallError
from sounding.domain.events import BriefWritten, DirectiveGiven, SectionEdited, SpecWritten
from sounding.domain.figures import check_figures
from sounding.domain.labels import is_language_tag
from sounding.domain.patches import Directive, with_sentences
from sounding.domain.report import Gap, Section, Sentence
from sounding.domain.revision import Part, cut_to, is_users_words, limit_to_cut_to, printed_words
from sounding.domain.sanitize import sanitize
from sounding.domain.text import count_words
from sounding.models.budget import WRITING
from sounding.nodes.editors import Draft
from sounding.nodes.router import read_wording
from sounding.researching import rearranging, views
from sounding.researching.assembly import in_order
from sounding.researching.browsing import Action, perform_all
from sounding.researching.inheritance import Inheritance, required
from sounding.researching.rearranging import Plan
from sounding.researching.revising import brought_up_to_date, revise_section
from sounding.researching.verification import verify
from sounding.runtime.state import Assignment, State, read_sections, read_spec
from sounding.runtime.step import Step, Update
from sounding.strategies import strategy_of
from sounding.tools.language import is_written_in

_ROUNDS = 3
_TOLERANCE = 1.15
"""How far over a length to aim for a text may be before it is sent back."""
_MOST_NOTES = 5


async def recheck(state: State, step: Step) -> Update:
    """Take over the earlier text. What cites an edited or excluded source is verified anew."""
    step = step.at("recheck", cause="inherit")
    judges = not strategy_of(step).IS_DIGEST
    links = [Action(do="follow", target=url) for url in step.brief.links if judges]
    subject = step.translate("stage_editing")
    await perform_all(step.at("links"), links, {}, step.brief.revision, subject)
    draft = await brought_up_to_date(step, await required(step), judges=judges)
    summary = f"Took over {sum(len(each.claims) for each in draft)} claims."
    return {"draft": await step.save(Draft(sections=tuple(draft))), "summary": summary}


async def revision_planner(state: State, step: Step) -> Update:
    """Read the instruction against the whole report, and say what each section is to become."""
    draft, earlier = (await step.load(Draft, state["draft"])).sections, await required(step)
    root, step = step, step.at("revision", cause="recheck")
    limits = {f"L{number}": gap for number, gap in enumerate(earlier.limits, 1)}
    if strategy_of(step).IS_DIGEST:
        most = limit_to_cut_to(step.brief.revision, step.session.settings.words)
        update = {"max_words": most, "cannot": [step.translate("why_only_cut")]}
        plan = rearranging.unchanged(draft).model_copy(update=update)
    else:
        plan = await _ask_for_plan(step, draft, earlier, limits)
    step.brief = _with_orders(step, plan, draft)
    if step.brief.language != earlier.language:
        step.brief = step.brief.model_copy(update={"labels": await read_wording(step)})
    made = rearranging.arrange(root, plan, draft, earlier)
    step.emit(BriefWritten(brief=await step.save(step.brief)))
    step.emit(SpecWritten(spec=await step.save(made.spec)))
    grounds = [step.brief.revision, *(s.text for each in draft for s in each.sentences)]
    return {
        "brief": step.brief,
        "spec": made.spec,
        "sections": made.sections,
        "limits": _limits(step, plan, limits, draft),
        "undone": [sanitize(text, grounds) for text in plan.cannot[:_MOST_NOTES] if text.strip()],
        **await _orders(step, made.parts, made.sections, made.dropped),
    }


async def _ask_for_plan(
    step: Step, draft: Sequence[Section], earlier: Inheritance, limits: Mapping[str, Gap]
) -> Plan:
    variables = {
        "earlier": earlier,
        "asked": step.session.settings,
        "outline": [
            (each, rearranging.heading_over(each, draft), printed_words([each]))
            for each in draft
            if each.blocks
        ],
        "draft": views.draft(draft, ids=True, least=1),
        "limits": limits,
        "words": printed_words(draft, limits.values()),
    }
    pieces = [id_ for each in draft for id_ in (each.id, *(block.id for block in each.blocks))]
    return await step.ask(
        "global_editor",
        "revision_planner",
        Plan,
        variables,
        choices={"pieces": pieces, "limits": list(limits), "sources": list(step.brief.sources)},
        check=lambda plan: rearranging.faults(plan, draft),
        share=WRITING,
    )


def _with_orders(step: Step, plan: Plan, draft: Sequence[Section]) -> Brief:
    """The brief with the new language and length, and the sentences that really are the user's."""
    brief, settings = step.brief, step.session.settings
    said = [sentence.text for section in draft for sentence in section.sentences]
    dictated = (sanitize(text, [brief.revision, *said]) for text in plan.dictated)
    limit = Constraint(kind="max_words", quote=brief.revision, value=str(plan.max_words))
    language = settings.language or plan.language.strip()
    can_translate = is_language_tag(language) and not strategy_of(step).IS_DIGEST
    update = {
        "language": language if can_translate else brief.language,
        "constraints": (*brief.constraints, *[limit] * (plan.max_words > 0)),
        "words": settings.words or max(plan.about_words, 0) or None,
        "dictated": tuple(text for text in dictated if is_users_words(text, brief.revision, said)),
    }
    return brief.model_copy(update=update)


def _limits(
    step: Step, plan: Plan, earlier: Mapping[str, Gap], draft: Sequence[Section]
) -> list[Gap]:
    """A limit may be reworded with no new figure, and dropped unless it names lost work."""
    limits = dict(earlier)
    grounds = [*step.grounds(()), *(s.text for each in draft for s in each.sentences)]
    grounds += [f"{gap.what} {gap.why}" for gap in earlier.values()]
    for patch in plan.limits:
        if not (gap := limits.get(patch.limit)):
            continue
        if not (text := sanitize(patch.text, grounds)):
            limits = {name: each for name, each in limits.items() if each is not gap or gap.lost}
        elif not check_figures(text, grounds, items=len(earlier)).missing:
            limits[patch.limit] = Gap(what=text, why="", lost=gap.lost)
    return list(limits.values())


async def _orders(
    step: Step, parts: Sequence[Part], sections: Mapping[str, Section], *spare: Section
) -> Update:
    """What the section editors are to do, and the draft that they see."""
    ordered = [part for part in parts if part.instruction]
    for part in ordered:
        directive = Directive(kind="correct", section=part.id, instruction=part.instruction)
        step.emit(DirectiveGiven(directive=directive.model_copy(update={"queries": part.queries})))
    draft = Draft(sections=(*(sections[part.id] for part in parts), *spare))
    summary = f"{len(ordered)} of {len(parts)} sections are to change."
    return {"parts": parts, "draft": await step.save(draft), "summary": summary}


async def section_editor(state: Assignment, step: Step) -> Update:
    """Revise one section, and verify what changed."""
    round_, parts = state["edits"] + 1, [Part.model_validate(each) for each in state["parts"]]
    step = step.at(f"revision{round_}/{state['part']}", cause="revision")
    draft = (await step.load(Draft, state["draft"])).sections
    part, before = next(p for p in zip(parts, draft, strict=False) if p[0].id == state["part"])
    plan = [
        f"{section.title}: {'yours' if each is part else each.instruction or 'stays as it is'}"
        for each, section in zip(parts, draft, strict=False)
    ]
    try:
        after, is_whole = await revise_section(step, part, draft, plan)
    except CallError as error:
        step.record_failure(step.translate("stage_editing"), error)
        after, is_whole = before, False
    step.emit(SectionEdited(id=part.id, section=await step.save(after)))
    is_done = round_ > 1 or (is_whole and after.blocks != before.blocks)
    undone = [] if is_done else [step.translate("why_undone", title=before.title)]
    return {"sections": {part.id: after}, "undone": undone, "summary": f"Revised {part.id}."}


async def revision_check(state: State, step: Step) -> Update:
    """Verify new headings and moved sentences, and hold the report to the length asked for."""
    round_, brief, earlier = state["edits"] + 1, step.brief, await required(step)
    step = step.at(f"revision{round_}/check", cause="revision")
    parts = [Part.model_validate(each) for each in state["parts"]]
    sections = await _verified(step, read_sections(state), parts, earlier)
    inherited = {gap for gaps in earlier.gaps.values() for gap in gaps}
    lost = [gap for gap in step.gaps if gap.lost and gap not in inherited]
    limits = [*map(Gap.model_validate, state["limits"])]
    limits += [Gap(what=gap.what, why=gap.why, lost=True) for gap in lost]
    limits = list(dict.fromkeys(limits))
    body = in_order(read_spec(state), sections)
    headings = [each for each in sections.values() if not each.blocks]
    while brief.max_words and printed_words((), limits) > brief.max_words // 3:
        if not (spare := [gap for gap in limits if not gap.lost]):
            break
        limits.remove(spare[-1])
    frame = printed_words(headings, limits) + count_words(step.translate("gaps")) * bool(limits)
    may_ask = round_ < _ROUNDS and not lost and not strategy_of(step).IS_DIGEST
    parts = [_shorter(part, sections, body, frame, brief) for part in parts]
    update: Update = {"edits": round_, "limits": limits}
    if may_ask and any(part.instruction for part in parts):
        return {**update, "sections": sections, **await _orders(step, parts, sections)}
    if brief.max_words:
        sections |= {each.id: each.model_copy(update={"blocks": ()}) for each in body}
        sections |= {each.id: each for each in cut_to(body, brief.max_words - frame)}
    length = frame + printed_words(in_order(read_spec(state), sections))
    update["undone"] = _missed(step, length, sections)
    parts = [part.model_copy(update={"instruction": ""}) for part in parts]
    return {**update, "sections": sections, "parts": parts, "summary": f"It has {length} words."}


async def _verified(
    step: Step, sections: Mapping[str, Section], parts: Sequence[Part], earlier: Inheritance
) -> dict[str, Section]:
    """A sentence that a translation passed over is repaired. A failed heading keeps the old one."""
    language = step.brief.language

    def reopened(sentence: Sentence) -> Sentence:
        is_left = sentence.kind not in ("quote", "user") and sentence.text in untranslated
        return sentence.model_copy(update={"checked": False}) if is_left else sentence

    prose = (b for s in earlier.published for b in s.blocks if not b.is_grid and b.kind != "code")
    texts = (s.text for block in prose for s in block.sentences if language != earlier.language)
    untranslated = {text for text in texts if not is_written_in(text, language)}
    draft = [
        each.model_copy(update={"blocks": with_sentences(each.blocks, reopened)})
        for each in sections.values()
    ]
    pending, rest = ([s for s in draft if s.is_verified == done] for done in (False, True))
    verified = await verify(step.at("verify"), pending, await step.pool(), rest=rest)
    old = {each.id: each.title for each in earlier.published}
    titles = {part.id: old.get(part.origin, "") for part in parts}
    titles["title"] = earlier.parent.title if earlier.parent else ""
    return {
        each.id: each.model_copy(update={"title": each.title or titles.get(each.id, "")})
        for each in (*rest, *verified)
    }


def _shorter(
    part: Part, sections: Mapping[str, Section], body: Sequence[Section], frame: int, brief: Brief
) -> Part:
    """The part with an order to cut if it, or the whole report, is longer than was asked."""
    length, whole, words = printed_words([sections[part.id]]), printed_words(body), part.words
    if target := brief.target_words:
        most = min(brief.max_words or target * 2, (brief.asked_words or target * 2) * _TOLERANCE)
        is_long, words = frame + whole > most, max(length * (target - frame) // max(whole, 1), 10)
    else:
        is_long = length > words * _TOLERANCE > 0
    instruction = "It is revised, but too long. Cut what matters least, and change nothing else."
    is_cut = is_long and words < length
    order = {"instruction": instruction * is_cut, "words": words, "queries": (), "calculations": ()}
    return part.model_copy(update=order)


def _missed(step: Step, length: int, sections: Mapping[str, Section]) -> list[str]:
    """A length that was not met, and what the user dictated and the report does not say."""
    brief, missed = step.brief, []
    asked = brief.max_words if length > (brief.max_words or length) else None
    if brief.asked_words and abs(length - brief.asked_words) > brief.asked_words / 4:
        asked = asked or brief.asked_words
    if asked:
        missed.append(step.translate("why_length", words=length, asked=asked))
    said = " ".join(
        text for s in sections.values() for text in (s.title, *(x.text for x in s.sentences))
    )
    return missed + [f"“{text}”" for text in brief.dictated if not is_users_words(text, said)]
