"""Showing evidence to a model under labels, and reading its choice back."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import PurePath
from urllib.parse import urlsplit

from sounding.domain.events import RetrievedEvidence
from sounding.domain.evidence import Source
from sounding.models.schema import MAX_LABELS, labels
from sounding.models.window import Placed, TruncatableList, tokens
from sounding.prompts.markup import tag
from sounding.researching.abridging import abridged
from sounding.tools.ranking import bm25

_TAG_TOKENS = 30


class LabelledPassages:
    """Evidence as P1, P2…, most important first, so that a small window loses the least."""

    def __init__(
        self, evidence: Sequence[RetrievedEvidence], texts: Sequence[str], *, least: int = 1
    ) -> None:
        self._evidence = {f"P{n}": each for n, each in enumerate(evidence[:MAX_LABELS], 1)}
        self._labels = {each.evidence.id: label for label, each in self._evidence.items()}
        sources = {each.source.id: None for each in evidence}
        rank = {id_: place for place, id_ in enumerate(sources)}
        order = sorted(self._evidence.values(), key=lambda f: (rank[f.source.id], f.evidence.start))
        items = (
            Placed.at(order.index(each), show(each, label, text))
            for (label, each), text in zip(self._evidence.items(), texts, strict=False)
        )
        self.items = TruncatableList(items, least=least)
        """Sorted by `place`, they follow their sources."""
        self.choices = {"labels": labels(len(self._evidence))}

    @classmethod
    def of(
        cls, evidence: Sequence[RetrievedEvidence], *, least: int = 1, skim: str = ""
    ) -> "LabelledPassages":
        """With `skim`, each passage is abridged to what it says of that topic."""
        texts = [
            abridged(each.evidence.quote, f"{skim} {each.query}") if skim else each.evidence.quote
            for each in evidence
        ]
        return cls(evidence, texts, least=least)

    @property
    def names(self) -> list[str]:
        return list(self._evidence)

    def chosen(self, names: Iterable[str]) -> list[RetrievedEvidence]:
        """The evidence behind labels. A label that was not shown is dropped."""
        shown = self.names[: self.items.shown]
        return [self._evidence[name] for name in dict.fromkeys(names) if name in shown]

    def label(self, evidence_id: str) -> str:
        return self._labels.get(evidence_id, "")


def unlabelled(evidence: Iterable[RetrievedEvidence], skim: str) -> TruncatableList:
    """Abridged passages for a model that reads them and cites none."""
    return TruncatableList(
        show(each, "", abridged(each.evidence.quote, f"{skim} {each.query}")) for each in evidence
    )


def show(found: RetrievedEvidence, label: str, text: str) -> str:
    source, headings = found.source, found.evidence.heading.split(" > ")
    if found.evidence.quote.startswith(f"{headings[-1]}\n") and text.startswith(headings[-1]):
        headings.pop()
    if headings and source.title.startswith(headings[0]):
        headings.pop(0)
    return tag(
        "passage",
        text,
        label=label,
        source=source.title,
        origin=origin(source),
        status=source.status,
        published=source.published,
        heading=" > ".join(headings[-2:]),
    )


def origin(source: Source) -> str:
    """The site, product or file that a source belongs to."""
    if source.kind == "web":
        return source.site or urlsplit(source.uri).netloc
    return "calculation" if source.kind == "calculation" else PurePath(source.uri).name


def searchable(found: RetrievedEvidence) -> str:
    source = found.source
    return f"{source.site} {source.title} {found.evidence.heading} {found.evidence.quote}"


def ranked(
    evidence: Iterable[RetrievedEvidence], query: str, *, matching: bool = False
) -> list[RetrievedEvidence]:
    """Best for the query first, and one of each text. `matching` drops what shares no term."""
    unique = distinct(evidence)
    scores = bm25(query, [searchable(each) for each in unique])
    order = sorted(range(len(unique)), key=lambda at: -scores[at])
    return [unique[at] for at in order if scores[at] > 0 or not matching]


def distinct(evidence: Iterable[RetrievedEvidence]) -> list[RetrievedEvidence]:
    """Copies of one text count once."""
    unique: dict[str, RetrievedEvidence] = {}
    for each in evidence:
        unique.setdefault("".join(each.evidence.quote.casefold().split()), each)
    return list(unique.values())


def interleave(lists: Iterable[Sequence[RetrievedEvidence]]) -> list[RetrievedEvidence]:
    """Round robin: the best of each list, then the second best of each, and so on."""
    turns = [(turn, each) for evidence in lists for turn, each in enumerate(evidence)]
    return distinct(each for _, each in sorted(turns, key=lambda pair: pair[0]))


def spread(evidence: Iterable[RetrievedEvidence]) -> list[RetrievedEvidence]:
    """Reordered so that the start of the list shows as many sources as it can."""
    seen: Counter[str] = Counter()
    turns = []
    for each in distinct(evidence):
        seen[each.source.id] += 1
        turns.append((seen[each.source.id], each))
    return [each for _, each in sorted(turns, key=lambda turn: turn[0])]


def within(evidence: Iterable[RetrievedEvidence], allowance: int) -> list[RetrievedEvidence]:
    """The leading items that fit in so many tokens."""
    kept: list[RetrievedEvidence] = []
    for each in evidence:
        allowance -= tokens(each.evidence.quote) + _TAG_TOKENS
        if allowance < 0 and kept:
            break
        kept.append(each)
    return kept
