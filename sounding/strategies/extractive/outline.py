"""An outline made by code: a section for each part of the question that the sources answer."""

from collections.abc import Sequence

from sounding.domain.errors import CallError
from sounding.domain.events import QuotationsChosen, RetrievedEvidence
from sounding.domain.spec import Spec, Unit
from sounding.domain.text import count_words
from sounding.researching.queries import run_query
from sounding.runtime.step import Step
from sounding.strategies.extractive.question import split_question
from sounding.strategies.extractive.reading import find_answers
from sounding.tools.library import DOCS

BREADTH = 3
"""A digest reranks what a search finds, so it takes this many times the results."""
_WORDS = {"quick": 900, "standard": 1500, "deep": 2500}
_QUOTED_SHARE = 0.75
"""The rest is left for the summary, the headings, the markers and the sources."""


def digest_length(step: Step) -> int:
    """The limit on the whole report, apart from its gaps."""
    return step.brief.max_words or step.brief.target_words or _WORDS[step.session.settings.depth]


def digest_words(step: Step) -> int:
    return max(round(digest_length(step) * _QUOTED_SHARE) - count_words(step.brief.query), 80)


async def write_outline(step: Step, perspective: str) -> Spec:
    """A spec with no sections if no source is on the question's subject."""
    question, most = step.brief.query, step.limits.max_units
    parts = [question] if step.brief.asks_for_summary else split_question(question, most)
    names = [_capitalise(each) for each in parts]
    evidence = list((await step.pool()).values())
    if step.brief.asks_for_summary and DOCS in step.brief.sources:
        evidence += await _search_titles(step.at("titles"))
    answers = await find_answers(step.at("choose"), question, parts, evidence, digest_words(step))
    units = []
    for numbers, chosen in (answer for answer in answers if answer[1]):
        is_whole = len(numbers) == len(parts)
        title = step.translate("findings") if is_whole else " ".join(names[n] for n in numbers)
        leads = tuple(dict.fromkeys(each.source.uri for each in chosen))
        questions = tuple(parts[n] or step.brief.question for n in numbers)
        units.append(Unit(title=title, scope=title, questions=questions, leads=leads))
        step.found(chosen)
        ids = tuple(each.evidence.id for each in chosen)
        step.emit(QuotationsChosen(leads=leads, questions=questions, evidence=ids))
    for number, name in enumerate(names if units else ()):
        if not any(number in numbers for numbers, _ in answers):
            step.gap(name, step.translate("why_unmatched"))
    return Spec.numbered((unit.title, [unit]) for unit in units)


async def revise_outline(
    step: Step, spec: Spec, findings: Sequence[str], *, from_user: bool
) -> Spec:
    """The spec with a unit for a follow-up or for feedback: all that code can make of it."""
    words = " ".join(findings)
    unit = Unit(title=words[:200], scope=words, questions=(words,))
    groups = [(section.title, section.units) for section in spec.sections]
    return Spec.numbered([*groups, (unit.title, [unit])])


async def _search_titles(step: Step) -> list[RetrievedEvidence]:
    """The documents to be summarised. One search for all of their titles misses the short ones."""
    found: list[RetrievedEvidence] = []
    try:
        for number, title in enumerate(filter(None, step.brief.subject.split("; ")), 1):
            found += await run_query(step.at(f"q{number}"), DOCS, title)
    except CallError as error:
        step.record_failure(step.translate("stage_outline"), error)
    step.found(found)
    return found


def _capitalise(part: str) -> str:
    return part[:1].upper() + part[1:] if part.partition(" ")[0].islower() else part
