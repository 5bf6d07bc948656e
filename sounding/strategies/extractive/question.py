"""The question as the ranking code reads it: its parts, its terms and what it means."""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from sounding.domain.brief import Brief
from sounding.domain.text import IDEOGRAPHS
from sounding.tools.terms import content_terms

_MOST_PARTS = 5
_BREAK = re.compile(
    r"[?？;；:：。，]|\.\s+(?=[A-Z])"
    r"|(?:,\s*(?:and\s+)?|\s+and\s+)(?=(?i:how|what|why|when|which|who|where)\b)"
)
_PAST = re.compile(
    r"\b(?:fail|drop|abandon|reject|withdraw|supersed|turned down|attempt|histor|proposals)",
    re.IGNORECASE,
)
_ASPECTS = {
    r"\b(?:costs?|drawbacks?|downsides?|trade-?offs?|poor|limits?|risks?|break|wrong)\b": (
        "overhead slower performance disadvantage drawback limitation restriction incompatible"
    ),
    r"\b(?:why|problems?|solves?|purpose)\b": "motivation problem reason",
    r"\b(?:fail|failed|dropped|abandoned|rejected|turned down)\b": "rejected rejection superseded",
    r"\b(?:gains?|benefits?|advantages?)\b": "advantage benefit faster speedup improvement",
    r"\bhow (?:often|long)\b": "months years",
}
"""What a source says where a question asks about an aspect in general words."""


@dataclass(frozen=True)
class Question:
    text: str
    share: Callable[[str], float]
    """The share of all passages that hold a term."""
    by_meaning: bool = False
    """Whether sentence vectors may be used. Their model knows only English."""

    @property
    def parts(self) -> list[str]:
        return parts_of(self.text)

    @property
    def looks_back(self) -> bool:
        """Whether it asks about what was given up, so that a rejected source is wanted."""
        return bool(_PAST.search(self.text))

    def nearness(self, text: str) -> list[float]:
        """How near a text is to the whole question, then to each part, from about 0 to 1."""
        asked = (self.text, *self.parts)
        if self.by_meaning:
            return [float(_vector(each) @ _vector(text)) for each in asked]
        held = set(content_terms(text))
        wanted = (set(content_terms(each)) for each in asked)
        return [0.7 * len(held & terms) / max(len(terms), 3) for terms in wanted]


def parts_of(question: str) -> list[str]:
    """The separate things that a question asks."""
    parts = [part.strip() for part in _BREAK.split(question) if content_terms(part)]
    return parts[:_MOST_PARTS] or [question]


def aspect_of(part: str) -> set[str]:
    """The terms that a source would use for the aspect that a part asks about, if any."""
    asked = (words for pattern, words in _ASPECTS.items() if re.search(pattern, part.lower()))
    return set(content_terms(" ".join(asked)))


def in_source_language(brief: Brief) -> str:
    """A small model's translation drops terms, so those that need none are put back."""
    if not brief.translation:
        return brief.query
    lost = [
        term
        for term in re.findall(r"[A-Za-z][\w.+#-]*", brief.query, re.ASCII)
        if term.lower() not in brief.translation.lower()
    ]
    is_other_script = re.search(f"[{IDEOGRAPHS}\u0370-\u0e7f\uac00-\ud7a3]", brief.query)
    return " ".join([*(dict.fromkeys(lost) if is_other_script else ()), brief.translation])


@lru_cache(maxsize=4096)
def _vector(text: str) -> Any:
    from sounding.tools.index.embedding import embed

    return embed([text])[0]


def rarity(question: Question, terms: Iterable[str]) -> dict[str, float]:
    return {term: math.log(1 + 1 / max(question.share(term), 1e-4)) for term in terms}
