"""Which documents a question is about, judged on their whole text."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from sounding.domain.documents import Document, Passage
from sounding.strategies.extractive.question import Question, rarity
from sounding.tools.terms import content_terms

_OPENING = 1.5
_KIN = 2.5
_HAS_THE_PASSAGE = 0.8
_OWNS_A_PART = 0.85
MOST_SOURCES = 12
_GOOD, _PASSABLE = 0.6, 0.25
_RETIRED = re.compile(
    r"\b(?:status|state): *(rejected|withdrawn|superseded|deferred|obsolete|retracted)",
    re.IGNORECASE,
)


@dataclass(frozen=True, eq=False)
class Profile:
    """A document's words, counted once."""

    key: str
    document: Document
    found: tuple[Passage, ...]
    """The passages that searches found in it, the earliest found first."""

    def _text(self, *kinds: str, most: int | None = None) -> str:
        text, segments = self.document.text, self.document.segments
        return " ".join([text[s.start : s.end] for s in segments if s.kind in kinds][:most])

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(content_terms(self._text("prose", "item", "row", "heading")))

    @cached_property
    def title(self) -> set[str]:
        return set(content_terms(self.document.title))

    @cached_property
    def headings(self) -> set[str]:
        return set(content_terms(self._text("heading")))

    @cached_property
    def opening(self) -> str:
        return f"{self.document.title}. {self._text('prose', most=3)[:600]}"

    @cached_property
    def is_retired(self) -> bool:
        return bool(retirement(self.document))

    def passage(self, span: Passage) -> str:
        return f"{self.document.title}. {span.heading}. {self.document.text[span.start : span.end]}"

    def mentions(self, other: "Profile") -> float:
        name = other.document.title.partition(":")[0].strip()
        found = re.findall(rf"{re.escape(name)}\b", self.document.text) if len(name) > 5 else []
        return min(len(found), 2) / 2


def retirement(document: Document) -> str:
    """The word by which a document's own header says that it no longer holds, if it does."""
    fields = (document.text[s.start : s.end] for s in document.segments if s.kind == "meta")
    return next((match[1] for match in map(_RETIRED.match, fields) if match), "")


def ranked_sources(question: Question, profiles: Sequence[Profile]) -> list[tuple[float, Profile]]:
    """Best first, the best scoring 1. What resembles or cites the best matches rises with them."""
    weights = term_weights(question, profiles)
    standing = {p: 0.8 if p.is_retired and not question.looks_back else 1.0 for p in profiles}
    nearness = {each: question.nearness(each.opening) for each in profiles}
    matches = {
        each: _match(question, each, weights)
        + _OPENING * (nearness[each][0] + max(nearness[each][1:]) / 3)
        for each in profiles
    }
    matches = _scaled({each: standing[each] * match for each, match in matches.items()})
    leaders = {each: matches[each] ** 4 for each in sorted(matches, key=lambda p: -matches[p])[:3]}
    vectors = {each: _vector(question, each) for each in profiles}

    def kinship(each: Profile, leader: Profile) -> float:
        alike = sum(value * vectors[leader].get(term, 0) for term, value in vectors[each].items())
        cited = 1 if each is leader else (each.mentions(leader) + leader.mentions(each)) / 2
        return _KIN * min(alike, 0.5) + 0.3 * cited

    total = sum(leaders.values()) or 1
    scores = _scaled(
        {
            each: matches[each]
            + standing[each]
            * sum(w * kinship(each, leader) for leader, w in leaders.items())
            / total
            for each in profiles
        }
    )
    likely = sorted(scores, key=lambda each: -scores[each])[:12]
    for part in range(1, len(question.parts) + 1):  # each part of the question gets a source
        best = max(
            likely, key=lambda each: standing[each] * (nearness[each][part] + scores[each] / 4)
        )
        leading = max(nearness[each][part] for each in likely[:3])
        if nearness[best][part] > leading + 0.05:
            scores[best] = max(scores[best], min(_OWNS_A_PART, scores[best] * 1.5))
    closest = max(
        likely, key=lambda p: standing[p] * max(closeness(question, p).values(), default=0)
    )
    scores[closest] = max(scores[closest], _HAS_THE_PASSAGE)  # it may be on much else besides
    return sorted(((score, each) for each, score in scores.items()), key=lambda pair: -pair[0])


def closeness(question: Question, profile: Profile) -> dict[Passage, float]:
    """How near the first few passages that were found in a source are to the question."""
    nearness = {span: question.nearness(profile.passage(span)) for span in profile.found[:4]}
    return {span: (near[0] + max(near[1:])) / 2 for span, near in nearness.items()}


def shortlist(
    ranking: Sequence[tuple[float, Profile]], words: int, most: int
) -> list[tuple[float, Profile]]:
    """The few best sources, and more if they are too short to choose from."""
    chosen: list[tuple[float, Profile]] = []
    for score, profile in ranking[:MOST_SOURCES]:
        is_scarce = sum(each.counts.total() for _, each in chosen) < words
        if (score >= _GOOD and len(chosen) < most) or (score >= _PASSABLE and is_scarce):
            chosen.append((score, profile))
    return chosen


def term_weights(question: Question, profiles: Sequence[Profile]) -> dict[str, float]:
    """A term weighs more if it is rare, repeated, and a subject that headings name."""
    counts = Counter(content_terms(question.text))
    return {
        term: weight * counts[term] * (0.5 + min(_headed(term, profiles) / 3, 1))
        for term, weight in rarity(question, counts).items()
        if question.share(term)
    }


def _headed(term: str, profiles: Sequence[Profile]) -> int:
    return sum(term in each.headings or term in each.title for each in profiles)


def _match(question: Question, profile: Profile, weights: Mapping[str, float]) -> float:
    damping = 3 * (0.2 + 0.8 * profile.counts.total() / 1500)
    opening = set(content_terms(profile.opening))
    in_text = sum(
        weight
        * (
            profile.counts[term] / (profile.counts[term] + damping)
            + 0.1 * (term in profile.title)
            + 0.4 * (term in opening)
            + 0.2 * (term in profile.headings) / (1 + len(profile.headings) / 60)
        )
        for term, weight in weights.items()
    )
    title = rarity(question, (term for term in sorted(profile.title) if not term.isdigit()))
    of_title = sum(title[term] for term in title if term in weights) / (sum(title.values()) or 1)
    return in_text / (sum(weights.values()) or 1) + 0.2 * of_title


def _vector(question: Question, profile: Profile) -> dict[str, float]:
    common = {term: count for term, count in profile.counts.most_common(150) if count > 1}
    vector = {t: (1 + math.log(common[t])) * w for t, w in rarity(question, common).items()}
    length = math.hypot(*vector.values()) or 1
    return {term: value / length for term, value in vector.items()}


def _scaled(scores: Mapping[Profile, float]) -> dict[Profile, float]:
    best = max(max(scores.values(), default=0), 1e-9)
    return {each: max(score, 0) / best for each, score in scores.items()}
