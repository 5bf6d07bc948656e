"""The brief: what the user asked for, as the other roles see it."""

import re
from collections.abc import Iterable
from typing import Literal

from sounding.domain.base import Data
from sounding.domain.policy import Policy, without_urls

ConstraintKind = Literal[
    "other",
    "format",
    "max_words",
    "about_words",
    "language",
    "exclude_source",
    "only_source",
    "since",
    "until",
]

_NOT_TOPICAL = (
    "max_words",
    "about_words",
    "language",
    "exclude_source",
    "only_source",
    "since",
    "until",
)
_STRAY_MARKS = re.compile(r"(?:^|(?<=[.?!。？！]) )(?:[.,;](?= |$)|[。，；])(?: [.,;](?= |$))*")
"""The punctuation of a sentence that was taken out."""
_NO_SUBJECT = re.compile(
    r"\b(?:summar(?:i[sz]e|y)|overview|digest|tl;?dr|explain|describe|read|give|write|tell|please"
    r"|can|you|me|my|an?|the|th(?:is|ese)|it|of|in|and|all|what['’]s|what|is|are|do|does|says?|about"
    r"|main|key|short|brief(?:ly)?|points|findings|ideas|contents?|attached|following|folder"
    r"|(?:document|doc|file|paper|page|article|report|note|pdf|link)s?"
    r"|fasse?|zusammen(?:fassung)?|bitte|diese[ns]?|das|die|den|dokumente?|seite|artikel|worum"
    r"|geht|es|diesem)\b"
    r"|请|帮我|总结|概括|一下|这[些篇个份]?|文[档件章]|论文|网页|主要|内容|的|讲了?|是?什么"
    r"|こ(?:の|れらの)|文書|資料|論文|記事|ページ|要約|して|ください|[をの]",
    re.IGNORECASE,
)
_POINTS_AT_SOURCES = re.compile(
    r"summar|overview|tl;?dr|th(?:is|ese)|about|points|findings|ideas|zusammen|diese"
    r"|总结|概括|这|主要|要約|こ(?:の|れらの)",
    re.IGNORECASE,
)
_VALUES = {
    "max_words": r"\d.*",
    "about_words": r"\d.*",
    "since": r".*\d.*",
    "until": r".*\d.*",
    "language": r"\S*",
}


class Constraint(Data):
    kind: ConstraintKind
    quote: str
    """The user's own words that impose it."""
    value: str


class Brief(Data):
    question: str
    language: str
    follow_up: str = ""
    """The newest part of the question, when the run follows up another."""
    revision: str = ""
    """The instruction, when the run revises another. Unlike the question, it grounds no claim."""
    dictated: tuple[str, ...] = ()
    """The sentences that it supplies."""
    edited: tuple[str, ...] = ()
    """The source files that were edited or deleted since the earlier run."""
    subject: str = ""
    """The sources' titles, which stand in for a question that only asks for a summary."""
    topic: str = ""
    audience: str = ""
    time_scope: str = ""
    constraints: tuple[Constraint, ...] = ()
    clarification: str = ""
    """What the Router asked."""
    answer: str = ""
    """What the user answered."""
    assumption: str = ""
    """What the Router assumed when nobody answered."""
    translation: str = ""
    """The question in the documents' language, where that differs."""
    feedback: tuple[str, ...] = ()
    """What the user said or typed at plan review."""
    typed: tuple[str, ...] = ()
    """The words that the user added anywhere in the plan, which may then be searched for."""
    headings: tuple[str, ...] = ()
    """The headings that the user approved there, which are printed as they are."""
    instructions: str = ""
    """House style and standing orders, from the settings."""
    words: int | None = None
    """The length that the settings ask for."""
    policy: Policy = Policy()
    links: tuple[str, ...] = ()
    """The addresses in the user's own words that are to be read."""
    source_language: str = ""
    """The language of the user's documents."""
    sources: dict[str, str] = {}  # noqa: RUF012 - pydantic copies defaults
    """The sources that can be searched, with their descriptions."""
    tables: tuple[str, ...] = ()
    labels: dict[str, str] = {}  # noqa: RUF012

    @property
    def own_words(self) -> str:
        return "\n".join([self.question, self.answer, *self.feedback]).strip()

    @property
    def main_sources(self) -> list[str]:
        """Where code searches when no model names a source."""
        return [name for name in ("docs", "web") if name in self.sources] or list(self.sources)[:1]

    @property
    def query(self) -> str:
        """The user's own words as a search query: without addresses and instructions."""
        return self.subject if self.subject and self.asks_for_summary else self._asked

    @property
    def asks_for_summary(self) -> bool:
        """Whether the question names no subject, as "What is this paper about?" does not."""
        if self.follow_up or any(map(str.isalnum, _NO_SUBJECT.sub("", self._asked))):
            return False
        return bool(self.links or _POINTS_AT_SOURCES.search(self._asked))

    @property
    def _asked(self) -> str:
        text = f"{self.follow_up or self.question} {self.answer}"
        for constraint in self.constraints:
            if constraint.kind in _NOT_TOPICAL and len(constraint.quote) < len(text) / 2:
                text = text.replace(constraint.quote, " ")
        text = _STRAY_MARKS.sub("", " ".join(without_urls(text).split()))
        return text.strip()

    @property
    def max_words(self) -> int | None:
        return self._least("max_words")

    @property
    def asked_words(self) -> int | None:
        """The length that the user asked for, as opposed to a limit."""
        return self.words or self._least("about_words")

    @property
    def target_words(self) -> int | None:
        """The length to aim for, if the user gave any. It leaves a margin under a limit."""
        lengths = [self.asked_words, (self.max_words or 0) * 9 // 10]
        return min(filter(None, lengths), default=None)

    def _least(self, kind: ConstraintKind) -> int | None:
        numbers = [value for value in self.values(kind) if re.fullmatch(r"\d{2,6}", value)]
        return min(map(int, numbers), default=None)

    def values(self, kind: ConstraintKind) -> tuple[str, ...]:
        return tuple(c.value for c in self.constraints if c.kind == kind)


def genuine(constraints: Iterable[Constraint], own_words: str) -> tuple[Constraint, ...]:
    """The constraints that quote the user, and whose value is of their kind."""
    text = _fold(own_words)

    def occurs(words: str) -> bool:
        return len(words.strip()) > 1 and _fold(words) in text

    def has_value(c: Constraint) -> bool:
        if c.kind.endswith("_source"):  # a name alone demands nothing
            return occurs(c.value) and _fold(c.value) != _fold(c.quote)
        return bool(re.fullmatch(_VALUES.get(c.kind, "(?s).*"), c.value.strip()))

    return tuple(c for c in constraints if occurs(c.quote) and has_value(c))


def _fold(text: str) -> str:
    return " ".join(text.casefold().split())
