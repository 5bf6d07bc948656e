"""Ranking of texts that are already in memory."""

import math
from collections import Counter
from collections.abc import Sequence

from sounding.tools.terms import query_terms, terms

_SATURATION = 1.2
_LENGTH_WEIGHT = 0.75


class Bm25:
    """An in-memory BM25 index, for texts that several queries are run against."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._counts = [Counter(terms(text)) for text in texts]
        self._lengths = [count.total() for count in self._counts]

    def scores(self, query: str) -> list[float]:
        """Each text's score for the query; 0 where they share no term."""
        counts, lengths = self._counts, self._lengths
        scores = [0.0] * len(counts)
        mean_length = sum(lengths) / max(1, len(counts))
        for term in query_terms(query):
            holders = [at for at, count in enumerate(counts) if term in count]
            rarity = math.log(1 + (len(counts) - len(holders) + 0.5) / (len(holders) + 0.5))
            for at in holders:
                found = counts[at][term]
                damping = 1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * lengths[at] / mean_length
                scores[at] += rarity * found * (_SATURATION + 1) / (found + _SATURATION * damping)
        return scores


def bm25(query: str, texts: Sequence[str]) -> list[float]:
    return Bm25(texts).scores(query)
