"""Choosing sentences within a length: theses, answers to each part, then what covers the rest."""

import math
import re
from collections.abc import Iterable, Sequence
from functools import partial

from sounding.domain.text import count_words
from sounding.researching.quotations import overlap
from sounding.strategies.extractive.options import Option, key_terms, options_in
from sounding.strategies.extractive.question import Question
from sounding.strategies.extractive.sentences import Line
from sounding.strategies.extractive.sources import Profile
from sounding.tools.terms import content_terms

_NOTICE = re.compile(r"reject|withdraw|supersed|replaced|retract|obsolete", re.IGNORECASE)
"""How a source says why it no longer holds."""
_MARKER_WORDS = 4
_SOURCE_WORDS = 17
"""What a source's heading, standing and entry take, besides its title."""
_SCRAP = 12
_SHORTLIST = 200
_SHORT_SOURCE = 300
_WORTH_INTRODUCING = 0.75
_OPENING = 5
_NEARNESS = 2.5
_LENGTH = 0.6
_RUNS_ON = 1.3
_ONCE_SAID = 0.15
"""What is left of a term's worth after a chosen sentence has used it."""


def choose(
    question: Question,
    sources: Sequence[tuple[float, Profile]],
    words: int,
    said: Sequence[str] = (),
    *,
    only_found: bool = False,
) -> dict[Profile, list[Line]]:
    """Each source's sentences in order. A long source that would get just one makes way."""
    options = [
        option
        for score, profile in sources
        for option in options_in(question, score, profile)
        if not only_found or any(s.start <= option.lines[-1].start < s.end for s in profile.found)
    ]
    chosen = _Selection(question, sources, words, said).fill(options)
    lone = {p for p, held in chosen.items() if len(held) == 1 and p.counts.total() > _SHORT_SOURCE}
    if lone and lone != set(chosen):
        options = [o for o in options if o.profile in chosen and o.profile not in lone]
        chosen = _Selection(question, sources, words, said).fill(options)
    return {p: sorted(chosen[p], key=lambda line: line.start) for _, p in sources if p in chosen}


class _Selection:
    def __init__(
        self,
        question: Question,
        sources: Sequence[tuple[float, Profile]],
        words: int,
        said: Iterable[str],
    ) -> None:
        self._introduced = [profile for score, profile in sources if score >= _WORTH_INTRODUCING]
        self._question, self._worth, self._words = question, key_terms(question, sources), words
        self._said = [frozenset(content_terms(text)) for text in said]
        self._chosen: dict[Profile, list[Line]] = {}

    def fill(self, options: Sequence[Option]) -> dict[Profile, list[Line]]:
        for profile in self._introduced:
            opening = [o for o in options if o.profile is profile and self._fits(o)][:_OPENING]
            if opening:
                self._take(max(opening, key=self._thesis))
            notices = [o for o in opening if _NOTICE.search(o.text) and self._fits(o)]
            if notices and profile.is_retired:
                self._take(notices[0])
        for part in range(len(self._question.parts)):
            likely = sorted(options, key=lambda option: -option.answers[part])[:25]
            if answers := [each for each in likely if each.answers[part] and self._fits(each)]:
                self._take(max(answers, key=partial(self._answer, part)))
        rest = sorted(options, key=lambda option: -self._cover(option))
        rest = rest[: max(_SHORTLIST, self._words // 4)]
        boost = {o: math.exp(_NEARNESS * max(self._question.nearness(o.text))) for o in rest}
        while self._words > _SCRAP and (rest := list(filter(self._fits, rest))):
            self._take(max(rest, key=lambda option: self._cover(option) * boost[option]))
        return self._chosen

    def _thesis(self, option: Option) -> float:
        """How well an opening sentence says what its source is about."""
        line = option.lines[-1]
        named = len(line.terms & option.profile.title) / (len(option.profile.title) + 1)
        return (
            named + line.states_purpose + self._question.nearness(option.text)[0] - line.place / 10
        )

    def _answer(self, part: int, option: Option) -> float:
        nearness = self._question.nearness(option.text)
        return option.answers[part] * math.exp(_NEARNESS * (nearness[0] + nearness[part + 1]) / 2)

    def _cover(self, option: Option) -> float:
        """The worth of the key terms that it adds, for its length."""
        fresh = self._fresh(option)
        terms = sorted({term for line in fresh for term in line.terms})
        added = 0.5 + sum(self._worth.get(term, 0.0) for term in terms)
        size = _MARKER_WORDS + sum(line.words for line in fresh)
        return option.prior * added / math.pow(size, _LENGTH) * _RUNS_ON ** self._runs_on(option)

    def _fresh(self, option: Option) -> list[Line]:
        return [line for line in option.lines if line not in self._chosen.get(option.profile, ())]

    def _runs_on(self, option: Option) -> bool:
        held = self._chosen.get(option.profile, ())
        return any(line.follows(other) for line in self._fresh(option)[:1] for other in held)

    def _size(self, option: Option) -> int:
        """The words that it would add to the report."""
        held, fresh = self._chosen.get(option.profile, []), self._fresh(option)
        paragraphs = {line.segment for line in fresh}
        if self._runs_on(option):
            paragraphs -= {line.segment for line in held}
        is_new_heading = all(line.segment.heading != fresh[0].segment.heading for line in held)
        bullets = sum(paragraph.kind != "prose" for paragraph in paragraphs)
        entry = 0 if held else _SOURCE_WORDS + 2 * count_words(option.profile.document.title)
        return (
            entry
            + 2 * is_new_heading
            + 3 * len(paragraphs)
            + bullets
            + sum(line.words for line in fresh)
        )

    def _fits(self, option: Option) -> bool:
        fresh = self._fresh(option)
        is_new = not any(_repeats(line, terms) for line in fresh for terms in self._said)
        return bool(fresh) and is_new and self._size(option) <= self._words

    def _take(self, option: Option) -> None:
        self._words -= self._size(option)
        for line in self._fresh(option):
            self._chosen.setdefault(option.profile, []).append(line)
            self._said.append(line.terms)
            for term in line.terms & self._worth.keys():
                self._worth[term] *= _ONCE_SAID


def _repeats(line: Line, terms: frozenset[str]) -> bool:
    """Nearly the same words, and no figure of its own."""
    if len(terms) <= 3 or terms.isdisjoint(line.terms):
        return terms == line.terms
    return overlap(line.terms, terms) >= 0.7 and not any(t[0].isdigit() for t in line.terms - terms)
