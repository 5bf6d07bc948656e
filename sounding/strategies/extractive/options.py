"""What each quotable excerpt is worth. The weights were fitted on benchmarks/questions."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from sounding.strategies.extractive.question import Question, aspect_of, rarity
from sounding.strategies.extractive.sentences import Excerpt, excerpts
from sounding.strategies.extractive.sources import Profile, closeness
from sounding.tools.terms import content_terms, query_terms

_SOURCE_POWER = 4
_ABOUT, _NEAR = 0.45, 0.35
_FIGURE = re.compile(r"(?<![A-Z]{3} )(?<![\w.])\d|\b(?:two|three|four|five|six|ten|twelve)\b")
_NAME = re.compile(r"\w[_.]\w{2}|\w\(\)|--\w|[a-z][A-Z]|\b[A-Z]{3}")
_SLUG = re.compile(r"\b[a-z]+(?:-[a-z]+){3}")
"""A cross-reference whose target the reader of one file cannot know."""
_ASIDE = re.compile(r"rejected|alternative|open (?:issue|question)|appendix|example|related|prior")


@dataclass(frozen=True, eq=False)
class Option:
    profile: Profile
    lines: Excerpt
    text: str
    prior: float
    """From its source, its place there, and the question's words and the specifics in it."""
    answers: tuple[float, ...]
    """How well its words and its heading answer each part of the question."""


def options_in(question: Question, score: float, profile: Profile) -> Iterator[Option]:
    asked = rarity(question, query_terms(question.text))
    parts = [rarity(question, filter(question.share, query_terms(p))) for p in question.parts]
    aspects = list(map(aspect_of, question.parts))
    is_about_it = _is_about(question, profile, asked)
    close = closeness(question, profile)
    sections = {span.heading for span, near in close.items() if near >= 0.85 * max(close.values())}
    for lines in excerpts(profile.document) or excerpts(profile.document, strict=False):
        first, text = lines[0], " ".join(line.text for line in lines)
        terms, heading = set(content_terms(text)), set(content_terms(first.segment.heading))
        in_section = first.segment.heading in sections
        if not is_about_it and not (in_section and heading) and not _is_near(question, text, asked):
            continue
        weight = score**_SOURCE_POWER * _readability(question, lines)
        opening = 2.5 * is_about_it / (1 + first.place / 4) + 0.5 / (1 + first.depth)
        opening += 0.2 * (first.start == first.segment.start)
        specifics = bool(_FIGURE.search(text)) + 0.3 * bool(_NAME.search(text))
        prior = 1 + opening + specifics + 2 * _held(asked, terms) + _held(asked, heading)
        answers = (
            _held(part, terms)
            + _held(part, heading) / 2
            + _met(aspect, terms)
            + _met(aspect, heading)
            for part, aspect in zip(parts, aspects, strict=True)
        )
        scale = weight**0.5 * (1 + (opening + specifics) / 4)
        yield Option(profile, lines, text, weight * prior, tuple(scale * each for each in answers))


def _readability(question: Question, lines: Excerpt) -> float:
    """Less for what is hard to follow away from its place, or is not the source's own view."""
    segment = lines[0].segment
    aside = _ASIDE.search(segment.heading.lower())
    flaws = (
        (bool(aside and aside[0] not in question.text.lower()), 0.3),
        (any(_SLUG.search(line.text) for line in lines), 0.3),
        (segment.kind == "row" or lines[-1].text[-1].isalnum(), 0.4),
        (sum(line.words for line in lines) < 8, 0.6),
        (max(segment.heading.count(" > ") - 1, 0), 0.8),
        (len(lines) - 1, 0.85),
    )
    return math.prod(math.pow(factor, times) for times, factor in flaws)


def _is_about(question: Question, profile: Profile, asked: Mapping[str, float]) -> bool:
    """Whether the whole source is on the subject. If not, only parts of it may be quoted."""
    is_named = _held(asked, profile.title)
    if question.by_meaning:
        return max(question.nearness(profile.opening)) + is_named / 2 >= _ABOUT
    return is_named > 0


def _is_near(question: Question, text: str, asked: Mapping[str, float]) -> bool:
    is_named = _held(asked, content_terms(text)) > 0
    return is_named and (not question.by_meaning or max(question.nearness(text)) >= _NEAR)


def key_terms(question: Question, sources: Sequence[tuple[float, Profile]]) -> dict[str, float]:
    """What a term is worth: more if a good source repeats it, heads with it, and others lack it."""
    worth: dict[str, float] = defaultdict(float)
    for score, profile in sources:
        repeated = [term for term, count in profile.counts.items() if count > 1 and len(term) > 1]
        values = {
            term: math.log(profile.counts[term])
            * rare**0.5
            * (1 + 0.8 * (term in profile.headings))
            for term, rare in rarity(question, repeated).items()
        }
        top = sorted(values.values())[-20:]
        for term, value in values.items():
            relative = value * len(top) / sum(top)
            worth[term] = max(worth[term], score**_SOURCE_POWER * relative**3)
    return worth


def _held(weights: Mapping[str, float], terms: Iterable[str]) -> float:
    held = set(terms)
    return sum(w for term, w in weights.items() if term in held) / (sum(weights.values()) or 1)


def _met(aspect: set[str], terms: set[str]) -> float:
    return 0.3 * min(len(aspect & terms), 2)
