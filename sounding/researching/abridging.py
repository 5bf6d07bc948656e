"""A passage cut to its most telling sentences, for a role that plans or selects but never cites."""

from sounding.domain.text import sentence_spans
from sounding.models.window import tokens
from sounding.tools.terms import query_terms, terms

OMISSION = "[…]"
_KEPT = 70
"""Tokens kept of a passage. A long sentence may pass this, rather than leave just a heading."""
_NOT_WORTH_CUTTING = 25


def abridged(text: str, topic: str, length: int = _KEPT) -> str:
    """Whole sentences in their order: those with most of the topic's terms, else the first."""
    if tokens(text) <= length + _NOT_WORTH_CUTTING:
        return text
    spans, wanted = sentence_spans(text), set(query_terms(topic))
    sentences = [text[start:end] for start, end in spans]
    room, kept = length, list[int]()
    for at in sorted(range(len(spans)), key=lambda at: -_worth(sentences[at], wanted)):
        if tokens(sentences[at]) > room and room < length / 2:
            break
        room -= tokens(sentences[at])
        kept.append(at)
    parts, last = [], -1
    for at in sorted(kept):
        parts += [OMISSION, sentences[at]] if at > last + 1 else [sentences[at]]
        last = at
    return " ".join([*parts, OMISSION] if last + 1 < len(spans) else parts)


def _worth(sentence: str, wanted: set[str]) -> float:
    held = set(terms(sentence))
    return len(held & wanted) + 0.5 * any(term[0].isdigit() for term in held)
