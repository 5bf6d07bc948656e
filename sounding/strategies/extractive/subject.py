"""Whether sources are on a question's subject at all. An index returns something for anything."""

import re
from collections.abc import Sequence

from sounding.domain.text import IDEOGRAPHS, UNSPACED_ALPHABETS
from sounding.strategies.extractive.question import Question, rarity
from sounding.strategies.extractive.sources import Profile
from sounding.tools.library import best_passages
from sounding.tools.terms import content_terms, query_terms

_LARGE = 0.01
"""A collection is large if a term can be as rare as this in it."""


def is_answerable(question: Question, profiles: Sequence[Profile]) -> bool:
    """Judged on the best single passage: its share of the question's words, and its meaning."""
    if not profiles:
        return False
    texts = [each.opening for each in profiles[:4]]
    for each in profiles[:4]:
        texts += map(each.passage, best_passages(each.document, question.text)[:3])
    held = [set(content_terms(text)) for text in texts]
    is_large = any(0 < question.share(term) < _LARGE for term in profiles[0].counts)
    words = max(
        _covered(question, asked, held, is_large) for asked in (question.text, question.parts[0])
    )
    if question.by_meaning:
        meaning = max(question.nearness(text)[0] for text in texts)
        return meaning + 0.4 * words >= (0.63 if is_large else 0.55)
    is_named = any(each.title.intersection(query_terms(question.text)) for each in profiles[:3])
    return words >= (0.47 if is_named else 0.6)


def _covered(question: Question, asked: str, held: Sequence[set[str]], is_large: bool) -> float:
    """A word that a large collection never uses counts heavily against it.

    In a small one it may be a synonym, and a bigram may merely straddle two words.
    """
    terms = query_terms(asked)
    known = rarity(question, filter(question.share, terms))
    if len(known) < 1 + (len(terms) > 2):
        return 0.0
    mean = sum(known.values()) / len(known)
    missing = sum(
        mean
        * (
            0.3
            if re.match(f"[{IDEOGRAPHS}{UNSPACED_ALPHABETS}]", term)
            else 1.5
            if is_large
            else 0.6
        )
        for term in terms
        if term not in known
    )
    best = max(sum(weight for term, weight in known.items() if term in each) for each in held)
    return best / (sum(known.values()) + missing)
