"""The checks that need no model. Each returns what is wrong, or "" if nothing is."""

import re
from collections.abc import Iterable, Sequence
from pathlib import PurePath

from sounding.domain.documents import Document
from sounding.domain.figures import figures, ungrounded
from sounding.domain.figures.units import is_unit, unit_end
from sounding.domain.policy import Policy, urls_in
from sounding.evaluation.dataset.items import Draft, Profile, Rubric
from sounding.evaluation.dataset.material import names_of
from sounding.tools.terms import content_terms, terms

_SAME, _SAME_ANSWER = 0.75, 0.6
_DUPLICATE, _GIVEN_AWAY = "duplicate of: ", "the question gives away the answer"
_NAME = re.compile(r"(?<=[^\s.!?:\"“] )[A-Z][A-Za-z0-9]+|(?<=[\u3400-\u9fff])[A-Z][A-Za-z0-9]+")
_LEAKED = 0.75
_COPIED = 14
"""A run of this many terms is copied, not a coincidence."""
_YEAR = re.compile(r"(?<![\d.,$€£#])(?:19|20)\d\d(?![\d%]|[.,]\d)")
_OF_TIME = re.compile(r"(?i)\b(?:in|since|by|until|during|after|before|early|late|mid)[ -]$")
_NUMBERING = re.compile(r"\b(?:[A-Z]{3,}|[Nn]o\.|[Vv]ersion)[ -]$")
_UNIT = re.compile(
    r"[ -](?!(?:was|has|is|as)\b)(?:[a-z]+s|[kcm]?[mgB]|bit|people)\b|[个人米吨元次]"
)
_POINTS_AT_IT = re.compile(
    r"(?i)\b(?:this|the (?:above|attached|given|provided|source)) (?:review|article|paper|survey)\b"
    r"|according to the (?:review|article|paper|authors?)\b|[该本这]篇?(?:综述|论文|文章)"
)
_NEGATION = re.compile(r"(?i)\b(?:not|no|never|cannot|without)\b|n['’]t\b|[不没未无]")
_FRAME = "states explains notes mentions clearly"


def share(part: str, whole: str) -> float:
    """How much of one text's content is in another."""
    wanted = _content(part)
    return len(wanted & _content(whole)) / len(wanted) if wanted else 0.0


def _content(text: str) -> set[str]:
    """The content terms, with each quantity as one term however it and its unit are spelled."""
    found, rest, at = set(), [], 0
    for figure in filter(lambda each: each.is_quantity, figures(text)):
        amount, unit = figure.amounts[0], figure.unit
        value = (amount.value * (unit.size if unit else 1)).normalize()
        found.add(f"{value:f}{'%' * amount.percent}")
        rest.append(text[at : figure.start])
        at = unit_end(text, figure.end) if unit else figure.end
    return found.union(content_terms(" ".join([*rest, text[at:]])))


def says_the_same(one: str, other: str, least: float = _SAME) -> bool:
    """Nearly the same terms, with no figure or negation to tell them apart."""
    frame = set(content_terms(_FRAME))
    first, second = (_content(text) - frame for text in (one, other))
    if len(first & second) < least * len(first | second):
        return False
    same_figures = not ungrounded(one, [other]) and not ungrounded(other, [one])
    return same_figures and is_negated(one) == is_negated(other)


def is_negated(text: str) -> bool:
    return bool(_NEGATION.search(text))


def duplicate(rubric: Rubric, earlier: Iterable[Rubric]) -> str:
    for each in earlier:
        one_answer = rubric.answer and _content(rubric.answer) == _content(each.answer)
        if says_the_same(rubric.criterion, each.criterion, _SAME_ANSWER if one_answer else _SAME):
            return f"{_DUPLICATE}{each.criterion}"
    return ""


def gives_away(text: str, answer: str) -> bool:
    """Whether a question or a query holds the answer. One with figures needs those too."""
    has_figures = any(not figure.casual for figure in figures(answer))
    numbers = {term for term in _content(answer) if term[0].isdigit()}
    if has_figures and numbers and not numbers <= _content(text):
        return False
    return share(answer, text) >= _LEAKED


def leaked_answer(rubric: Rubric, question: str) -> str:
    if rubric.axis == "factual" and gives_away(question, rubric.answer or rubric.criterion):
        return _GIVEN_AWAY
    return ""


def leaked_source(text: str, article: Document | None) -> str:
    """Whether the text names the excluded article or points at it."""
    if not article:
        return ""
    policy = Policy(exclude=names_of(article))
    folded = " ".join(text.casefold().split())
    people = [name for name in article.authors if len(terms(name)) > 1]
    names = [article.doi, *people]
    if not urls_in(article.uri):
        names.append(PurePath(article.uri).name)
    if (
        any(name and name.casefold() in folded for name in names)
        or any(policy.refusal(url) for url in urls_in(text))
        or policy.refusal("", text)
        or _POINTS_AT_IT.search(text)
    ):
        return "it names the excluded source"
    return ""


def copied(question: str, article: Document | None) -> str:
    if not article:
        return ""
    words, text = terms(question), f" {' '.join(terms(article.text))} "
    runs = (" ".join(words[at : at + _COPIED]) for at in range(len(words) - _COPIED + 1))
    return "it copies from the excluded source" if any(f" {r} " in text for r in runs) else ""


def out_of_time(rubric: Rubric, profile: Profile) -> str:
    """A fact is out if any of its dates is after the scope, or all are before it."""
    if rubric.axis not in ("factual", "analytical"):
        return ""
    dates = _dates(rubric.criterion)
    if late := [date for date in dates if _is_before(profile.until, date)]:
        return f"{late[0]} is after the time scope"
    if dates and all(_is_before(date, profile.since) for date in dates):
        return f"{dates[0]} is before the time scope"
    return ""


def unbacked(rubric: Rubric) -> str:
    if rubric.axis not in ("factual", "analytical"):
        return ""
    if not rubric.passages:
        return "no passage backs it"
    missing = ungrounded(rubric.criterion, [t for each in rubric.passages for t in each.grounds])
    return f"its passages do not hold {missing[0]}" if missing else ""


def unmentioned(rubric: Rubric, question: str, profile: Profile) -> str:
    """A conclusion about something that its passages never name. German capitals mark no name."""
    if rubric.axis != "analytical" or profile.language.startswith("de"):
        return ""
    known = set(terms(" ".join([question, *(t for each in rubric.passages for t in each.grounds)])))
    names = (name for name in _NAME.findall(rubric.criterion) if not known >= set(terms(name)))
    spelled = (name for name in names if not is_unit(name))
    return next((f"its passages do not mention {name}" for name in spelled), "")


def lost_facts(rubrics: Sequence[Rubric]) -> list[Rubric]:
    """The facts that an agent cannot be asked for, and the first wording of those revised."""
    lost = []
    for each in (rubric for rubric in rubrics if rubric.axis == "factual"):
        if each.rejected and not each.rejected.startswith((_DUPLICATE, _GIVEN_AWAY)):
            lost.append(each)
        if each.trials and (first := each.trials[0].criterion) != each.criterion:
            lost.append(Rubric(axis="factual", criterion=first, weight=each.weight))
    return lost


def rests_on(rubric: Rubric, lost: Sequence[Rubric], draft: Draft) -> str:
    """Whether it rewards the answer of a lost fact, which nothing else in the task supplies."""
    if rubric.axis not in ("analytical", "implicit"):
        return ""
    left = [draft.prompt, *(each.criterion for each in draft.retained if each.axis == "factual")]
    for fact in lost:
        if gives_away(rubric.criterion, fact.answer) and not any(
            gives_away(text, fact.answer) for text in left
        ):
            return f"it rests on a lost fact: {fact.criterion}"
    return ""


def sole_source(facts: Sequence[Rubric]) -> str:
    """The title of a source that backs every one of the facts."""
    titles = {passage.uri: passage.title for each in facts for passage in each.passages}
    whole = (uri for uri in titles if all(uri in {p.uri for p in f.passages} for f in facts))
    return next((titles[uri] or uri for uri in whole), "")


def fault(
    rubric: Rubric,
    earlier: Sequence[Rubric],
    question: str,
    profile: Profile,
    article: Document | None,
) -> str:
    """The first check that a criterion fails."""
    if not content_terms(rubric.criterion):
        return "it is empty"
    return (
        unbacked(rubric)
        or unmentioned(rubric, question, profile)
        or duplicate(rubric, earlier)
        or leaked_answer(rubric, question)
        or leaked_source(rubric.criterion, article)
        or out_of_time(rubric, profile)
    )


def _dates(text: str) -> list[str]:
    """Dates in ISO form. A number that counts or numbers something is no year."""
    days = [figure.days[0] for figure in figures(text) if figure.days and figure.days[0].year]
    dated = ["-".join(f"{part:02}" for part in day if part) for day in days if day.month]
    for year in _YEAR.finditer(text):
        before = text[max(0, year.start() - 12) : year.start()]
        is_other = _NUMBERING.search(before) or _UNIT.match(text, year.end())
        if _OF_TIME.search(before) or not is_other:
            dated.append(year[0])
    return dated


def _is_before(earlier: str, later: str) -> bool:
    known = min(len(earlier), len(later))
    return earlier[:known] < later[:known]
