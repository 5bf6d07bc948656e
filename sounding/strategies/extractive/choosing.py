"""Which of the ranked excerpts fit in a digest, and the spans that are quoted from them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from sounding.domain.text import squeeze
from sounding.strategies.extractive.excerpts import Excerpt, Piece
from sounding.strategies.extractive.ranking import Scores
from sounding.tools.terms import distinct_terms

_MARGIN = 6.5
"""How far, in logits, an excerpt may be behind its part's best."""
_STEP = 0.7
"""What each excerpt before it adds to that distance, in a digest of `_USUAL_WORDS`."""
_USUAL_WORDS = 800
_ALIKE = 0.8
_LONGEST_QUOTATION = 110

Span = tuple[str, int, int]
"""A stored document's key, and the start and end in its text."""


def choose(answers: Sequence[Scores], words: int, said: Sequence[str] = ()) -> list[list[Excerpt]]:
    """For each part, the excerpts that are near its best. Room that is left stays empty."""
    step = _STEP * min(_USUAL_WORDS / words, 1)
    offers = [
        (behind + step * place, part, each)
        for part, scores in enumerate(answers)
        for place, (each, behind) in enumerate(scores.items())
    ]
    near = sorted((offer for offer in offers if offer[0] <= _MARGIN), key=lambda o: o[:2])
    kept = fit((each for *_, each in near), words, said)
    owners = {each: part for _, part, each in reversed(near)}
    return [[each for each in kept if owners[each] == part] for part in range(len(answers))]


def fit(excerpts: Iterable[Excerpt], words: int, said: Sequence[str] = ()) -> list[Excerpt]:
    """Those that there is room for, in turn, without any that repeats another or what is said."""
    kept: list[Excerpt] = []
    for each in excerpts:
        terms, size = distinct_terms(each.body), sum(piece.words for piece in each.pieces)
        others = (distinct_terms(other.body) for other in kept if other.section != each.section)
        is_repeat = each in kept or any(len(terms & o) > _ALIKE * len(terms | o) for o in others)
        is_said = any(squeeze(each.body) in text for text in said)
        if (size <= words or not kept) and not is_repeat and not is_said:
            kept.append(each)
            words -= size
    return kept


def arrange(excerpts: Sequence[Excerpt]) -> list[Span]:
    """The best section first, each in its own order. Sentences that follow each other are one."""
    spans = []
    for section in dict.fromkeys(each.section for each in excerpts):
        members = [each for each in excerpts if each.section == section]
        text, joined = members[0].document.text, list[Piece]()
        for piece in sorted({p for each in members for p in each.pieces}, key=lambda p: p.start):
            last = joined[-1] if joined else None
            if (
                last
                and text[last.end : piece.start] in ("", " ")
                and last.words + piece.words <= _LONGEST_QUOTATION
            ):
                joined[-1] = replace(last, end=piece.end, words=last.words + piece.words)
            else:
                joined.append(piece)
        spans += [(section[0], each.start, each.end) for each in joined]
    return spans
