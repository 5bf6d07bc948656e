"""Retrieve and rerank: first the documents that a question is about, then each part's answers.

Scores are a ranker's logits. A later part, such as "what does that cost", means little alone, so
an excerpt is held against its part, against the whole question, and by its document's standing.
"""

from collections.abc import Iterable, Mapping, Sequence
from statistics import mean

from sounding.strategies.extractive.excerpts import Excerpt
from sounding.tools.ranking import Bm25
from sounding.tools.reranking import Meanings, Ranker
from sounding.tools.terms import content_terms

Scores = dict[Excerpt, float]

# How much the ranker reads.
_HITS = 70
_DOCUMENTS = 5
_MATCHES = 25
_OPENING = 3
_FINALISTS = 12
_TOP = 3

# In logits.
WHOLE_WEIGHT = 0.5
_DOCUMENT_MARGIN = 8.0
"""A document is read if its best excerpt is this near the best of all."""
_CLOSE = 1.0
"""A document leads if its standing, the mean of its best scores, is this near the highest."""
_FRAGMENT = -5.0
"""Lower scores do not lower a standing: a part may be low for want of a subject."""
_THESIS = 3.0
"""What a leading document's opening gains for the first part, which names the subject."""
_RETIRED = 4.0
_ON_THE_SUBJECT = 2.0
_WITH_EVERY_WORD = -2.0
_OWN_SUBJECT = 4.0
_BETTER = 4.0
_IN_CONTEXT = 6.0
_NO_ANSWER = -10.0
_UNREAD = 12.0
"""How far behind an answer its neighbour is taken to be, if it is no answer itself."""


def best_first(scores: Scores) -> list[Excerpt]:
    return sorted(scores, key=lambda each: -scores[each])


class Ranking:
    """`documents` holds the excerpts of each document, and `hits` those that a search found."""

    def __init__(
        self,
        rank: Ranker,
        question: str,
        parts: Sequence[str],
        documents: Mapping[str, Sequence[Excerpt]],
        hits: Sequence[Excerpt],
        is_foreign: bool = False,
    ) -> None:
        self._index, self._is_foreign = Meanings if is_foreign else Bm25, is_foreign
        self._rank, self._question, self._parts, self._documents = rank, question, parts, documents
        self._known: dict[str, Scores] = {query: {} for query in (question, *parts)}
        index = self._index([each.text for each in hits])
        self._score(question, _match(index, hits, question)[:_HITS])
        own = []
        for part in parts:
            matches = _match(index, hits, part)[:_FINALISTS]
            self._score(question, matches)
            self._score(part, matches)
            leader = max(matches, key=self._known[part].__getitem__)
            own += [leader.key] * (self._known[part][leader] > _OWN_SUBJECT)
        found = best_first(self._known[question])
        best = {e.key: self._known[question][e] - self._penalty(e.key) for e in reversed(found)}
        least = max(best.values(), default=0) - _DOCUMENT_MARGIN
        keys = [key for key in sorted(best, key=lambda k: -best[k]) if best[key] >= least]
        self._standing: dict[str, float] = {}
        self._read(list(dict.fromkeys([*keys[:_DOCUMENTS], *own])), found)

    def is_on_the_subject(self) -> bool:
        """An index returns something for anything, and look-alikes lack a word of the question."""
        asked = set(content_terms(self._question))
        for key in self._standing:
            part = max(self._find_best(part, key) for part in self._parts)
            score = (self._find_best(self._question, key) + part) / 2
            held = {term for each in self._documents[key] for term in content_terms(each.text)}
            if score >= (_WITH_EVERY_WORD if asked <= held else _ON_THE_SUBJECT):
                return True
        return False

    def find_answers(self, part: str) -> Scores:
        """Best first, each with how far it is behind the best. An answer lifts its neighbours."""
        own, whole = self._known[part], self._known[self._question]
        top = max(self._standing.values(), default=0)
        leading = [key for key, each in self._standing.items() if each >= top - _CLOSE]
        to_beat = max((self._find_best(part, key) for key in leading), default=0)
        in_context = max(whole.values(), default=0) - _IN_CONTEXT

        def is_offered(each: Excerpt) -> bool:
            """Another document must answer better, and about the same thing or the part's own."""
            score = own[each] - self._penalty(each.key)
            is_better = score > to_beat + _BETTER
            is_relevant = whole[each] > in_context or score > _OWN_SUBJECT
            return each.key in leading or (is_better and is_relevant)

        merit = {
            each: score + WHOLE_WEIGHT * whole[each] - self._penalty(each.key)
            for each, score in own.items()
            if score > _NO_ANSWER and each in whole and is_offered(each)
        }
        for each in (self._documents[key][0] for key in leading if part == self._parts[0]):
            if each in merit:
                merit[each] += _THESIS
        for each, score in list(merit.items()):
            for near in self._find_neighbours(each, 1):
                alone = merit.get(near, score - _UNREAD)
                merit[near] = max(alone, (alone + score) / 2)
        return {each: max(merit.values()) - merit[each] for each in best_first(merit)}

    def _read(self, keys: Sequence[str], found: Sequence[Excerpt]) -> None:
        """Score, for each part, what matches its words and what lies around the best of that."""
        every = [each for key in keys for each in self._documents[key]]
        index = self._index([each.text for each in every])
        likely = [each for each in found if each.key in keys][:_FINALISTS]
        likely += [each for key in keys for each in self._documents[key][:_OPENING]]
        for part in self._parts:
            matches = _match(index, every, part)
            leading = [each for each in matches if each.key == keys[0]]
            self._score(part, [*likely, *matches[:_MATCHES], *leading[:_MATCHES]])
        for key in keys:
            scores = (max(self._find_best(query, key, _TOP), _FRAGMENT) for query in self._known)
            self._standing[key] = mean(scores) - self._penalty(key)
        for part in self._parts:
            best = self._find_leaders(part)[:4]
            self._score(part, (near for each in best for near in self._find_neighbours(each, 2)))
            self._score(self._question, self._find_leaders(part)[:_FINALISTS])
        self._score(self._question, (self._documents[key][0] for key in keys))

    def _find_leaders(self, part: str) -> list[Excerpt]:
        scores, standing = self._known[part].items(), self._standing
        return best_first({e: score + standing[e.key] for e, score in scores if e.key in standing})

    def _find_neighbours(self, excerpt: Excerpt, reach: int) -> list[Excerpt]:
        every = self._documents[excerpt.key]
        at = every.index(excerpt)
        near = every[max(at - reach, 0) : at + reach + 1]
        return [each for each in near if each.heading == excerpt.heading and each is not excerpt]

    def _find_best(self, query: str, key: str, count: int = 1) -> float:
        scores = (score for each, score in self._known[query].items() if each.key == key)
        return mean(sorted(scores)[-count:])

    def _penalty(self, key: str) -> float:
        """What is rejected or superseded gives way to what holds, unless that is asked about."""
        status = self._documents[key][0].document.status
        is_asked = set(content_terms(status)) <= set(content_terms(self._question))
        return _RETIRED * (status not in ("", "draft", "abstract only") and not is_asked)

    def _score(self, query: str, excerpts: Iterable[Excerpt]) -> None:
        known = self._known[query]
        new = [each for each in dict.fromkeys(excerpts) if each not in known]
        known.update(zip(new, self._rank(query, [each.text for each in new]), strict=True))


def _match(index: Bm25 | Meanings, excerpts: Sequence[Excerpt], query: str) -> list[Excerpt]:
    return best_first(dict(zip(excerpts, index.scores(query), strict=True)))
