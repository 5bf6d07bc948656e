"""An outline made by code: a section for each of the best sources, in their order."""

from collections.abc import Sequence

from sounding.domain.documents import Document
from sounding.domain.errors import CallError
from sounding.domain.events import QuotationsChosen, RetrievedEvidence
from sounding.domain.spec import Spec, Unit
from sounding.domain.text import count_words
from sounding.researching.queries import run_query
from sounding.runtime.step import Step
from sounding.strategies.extractive.question import aspect_of, in_source_language, parts_of
from sounding.strategies.extractive.reading import best_sources, is_digest, quotations
from sounding.strategies.extractive.sources import retirement
from sounding.tools.language import by_script
from sounding.tools.library import DOCS
from sounding.tools.terms import content_terms

BREADTH = 3
"""A digest ranks whole sources, so it takes this many times the results of a search."""
_WORDS = {"quick": 900, "standard": 1500, "deep": 2500}
_FIXED_WORDS = 45
"""What the notice, the fixed headings and the account take."""


def digest_length(step: Step) -> int:
    """The limit on the whole report, apart from its gaps."""
    return step.brief.max_words or step.brief.target_words or _WORDS[step.session.settings.depth]


def digest_words(step: Step) -> int:
    return max(digest_length(step) - _FIXED_WORDS - count_words(step.brief.query), 80)


async def write_outline(step: Step, perspective: str) -> Spec:
    """A spec with no sections if no source is on the question's subject."""
    text, words, most = in_source_language(step.brief), digest_words(step), step.limits.max_units
    evidence = list((await step.pool()).values())
    if is_digest(step) and DOCS in step.brief.sources:
        evidence += await _searched(step.at("parts"), [p for p in parts_of(text) if p != text])
        best = await best_sources(step.at("rank"), text, evidence, words)
        titles = [(await step.load(Document, key)).title for key in best[:2]]
        evidence += await _searched(step.at("kin"), titles)
    chosen = await quotations(step.at("choose"), text, evidence, words, sources=most)
    if len(chosen) > most:
        chosen[most - 1 :] = [[each for group in chosen[most - 1 :] for each in group]]
    units = [await _unit(step, group) for group in chosen]
    for unit, group in zip(units, chosen, strict=True):
        step.found(group)
        ids = tuple(each.evidence.id for each in group)
        step.emit(QuotationsChosen(leads=unit.leads, questions=unit.questions, evidence=ids))
    if chosen and not step.brief.translation and not step.brief.asks_for_summary:
        await _note_unanswered(step, [each for group in chosen for each in group])
    return Spec.numbered((unit.title, [unit]) for unit in units)


async def revise_outline(
    step: Step, spec: Spec, findings: Sequence[str], *, from_user: bool
) -> Spec:
    """The spec with a unit for a follow-up or for feedback: all that code can make of it."""
    words = " ".join(findings)
    unit = Unit(title=words[:200], scope=words, questions=(words,))
    groups = [(section.title, section.units) for section in spec.sections]
    return Spec.numbered([*groups, (unit.title, [unit])])


async def _searched(step: Step, queries: Sequence[str]) -> list[RetrievedEvidence]:
    found: list[RetrievedEvidence] = []
    try:
        for number, query in enumerate(queries, 1):
            found += await run_query(step.at(f"q{number}"), DOCS, query, breadth=BREADTH)
    except CallError as error:
        step.record_failure(step.translate("stage_outline"), error)
    step.found(found)
    return found


async def _unit(step: Step, group: Sequence[RetrievedEvidence]) -> Unit:
    sources = list({each.source.id: each.source for each in group}.values())
    title, brief = sources[0].title, step.brief
    if len(sources) > 1 or not title:
        title = step.translate("findings")
    elif brief.translation or by_script(title) != by_script(brief.question):
        title = step.translate("from_source", title=title)
    status = retirement(await step.load(Document, group[0].document)) if len(sources) == 1 else ""
    title = f"{title} ({status})" if status else title  # lest a rejected plan pass for current
    leads = tuple(source.uri for source in sources)
    return Unit(title=title, scope=title, questions=(brief.query or brief.question,), leads=leads)


async def _note_unanswered(step: Step, chosen: Sequence[RetrievedEvidence]) -> None:
    """A part of the question is a gap if the quoted sources use none of its own words."""
    parts = parts_of(step.brief.query)
    texts = [(await step.load(Document, key)).text for key in {each.document for each in chosen}]
    known = {term for text in texts for term in content_terms(text)}
    for part in parts[1:]:
        own = set(content_terms(part)) - set(content_terms(parts[0]))
        if own and not (own | aspect_of(part)) & known:
            step.gap(part, step.translate("why_unanswered"))
