"""Showing evidence to a model under labels, and reading its choice back."""

from collections.abc import Iterable, Sequence
from pathlib import PurePath
from urllib.parse import urlsplit

from sounding.domain.events import RetrievedEvidence
from sounding.domain.figures import ungrounded
from sounding.models.schema import MAX_LABELS, labels
from sounding.models.window import TruncatableList, tokens
from sounding.prompts.markup import tag
from sounding.researching.abridging import abridged
from sounding.tools.ranking import bm25
from sounding.tools.terms import content_terms, distinct_terms

_EXCERPT = 5
"""The most neighbouring passages that are shown under one label."""
_MOST_CITED = 4


class LabelledPassages:
    """Labelled items, most important first, each standing for some evidence."""

    def __init__(
        self, items: Iterable[tuple[str, Sequence[RetrievedEvidence]]], *, least: int = 1
    ) -> None:
        self._groups: dict[str, Sequence[RetrievedEvidence]] = {}
        texts: list[str] = []
        for text, group in items:
            self._groups[f"P{len(texts) + 1}"] = group
            texts.append(text)
        self.items = TruncatableList(texts, least=least)
        self.choices = {"labels": labels(len(texts))}

    @classmethod
    def of(
        cls,
        evidence: Sequence[RetrievedEvidence],
        *,
        join: bool = False,
        least: int = 1,
        skim: str = "",
    ) -> "LabelledPassages":
        """With `join`, passages that follow each other in a source are shown as one.

        With `skim`, each is abridged to what it says of that topic.
        """
        groups = (_excerpts(evidence) if join else [[each] for each in evidence])[:MAX_LABELS]
        known: dict[str, str] = {}
        items = ((show(group, f"P{n}", known, skim), group) for n, group in enumerate(groups, 1))
        return cls(items, least=least)

    def chosen(self, names: Iterable[str]) -> list[RetrievedEvidence]:
        """The evidence behind labels. A label that was not shown is dropped."""
        shown = list(self._groups)[: self.items.shown]
        groups = (self._groups[name] for name in dict.fromkeys(names) if name in shown)
        return list({each.evidence.id: each for group in groups for each in group}.values())

    def cited(self, names: Iterable[str], text: str) -> tuple[str, ...]:
        """The evidence that a sentence rests on: of each label, only the passages it needs."""
        groups = filter(None, (self.chosen([name]) for name in names))
        needed = (each.evidence.id for group in groups for each in _needed(group, text))
        return tuple(dict.fromkeys(needed))

    def label(self, evidence_id: str) -> str:
        holders = (
            n for n, g in self._groups.items() if any(f.evidence.id == evidence_id for f in g)
        )
        return next(holders, "")


def unlabelled(evidence: Iterable[RetrievedEvidence], skim: str = "") -> TruncatableList:
    """Passages for a model that reads them and cites none."""
    known: dict[str, str] = {}
    return TruncatableList(show([each], "", known, skim) for each in evidence)


def show(
    group: Sequence[RetrievedEvidence], label: str, known: dict[str, str], skim: str = ""
) -> str:
    """`known` collects the prompt's sources by title, so that each one's site is named once."""
    source, first = group[0].source, group[0].evidence
    is_known = bool(source.title) and known.get(source.title) == source.id
    known[source.title] = source.id
    site = urlsplit(source.uri).netloc if source.kind == "web" else PurePath(source.uri).name
    headings = first.heading.split(" > ")
    if first.quote.startswith(f"{headings[-1]}\n"):
        headings.pop()
    if headings and source.title.startswith(headings[0]):
        headings.pop(0)
    text = "\n\n".join(each.evidence.quote for each in group)
    return tag(
        "passage",
        abridged(text, f"{skim} {group[0].query}") if skim else text,
        label=label,
        source=source.title,
        origin="calculation" if source.kind == "calculation" else "" if is_known else site,
        published=source.published,
        heading=" > ".join(headings),
    )


def ranked(
    evidence: Iterable[RetrievedEvidence], query: str, *, matching: bool = False
) -> list[RetrievedEvidence]:
    """Best for the query first, and one of each text. `matching` drops what shares no term."""
    unique = distinct(evidence)
    texts = [f"{f.source.title} {f.evidence.heading} {f.evidence.quote}" for f in unique]
    scores = bm25(query, texts)
    order = sorted(range(len(unique)), key=lambda at: -scores[at])
    return [unique[at] for at in order if scores[at] > 0 or not matching]


def distinct(evidence: Iterable[RetrievedEvidence]) -> list[RetrievedEvidence]:
    """Copies of one text count once."""
    unique: dict[str, RetrievedEvidence] = {}
    for each in evidence:
        unique.setdefault("".join(each.evidence.quote.casefold().split()), each)
    return list(unique.values())


def spread(evidence: Iterable[RetrievedEvidence]) -> list[RetrievedEvidence]:
    """Reordered so that the start of the list shows as many sources as it can."""
    seen: dict[str, int] = {}
    turns = []
    for each in distinct(evidence):
        seen[each.source.id] = seen.get(each.source.id, 0) + 1
        turns.append((seen[each.source.id], each))
    return [each for _, each in sorted(turns, key=lambda turn: turn[0])]


def within(evidence: Iterable[RetrievedEvidence], allowance: int) -> list[RetrievedEvidence]:
    """The leading items that fit in so many tokens."""
    kept: list[RetrievedEvidence] = []
    for each in evidence:
        allowance -= tokens(each.evidence.quote) + 30
        if allowance < 0 and kept:
            break
        kept.append(each)
    return kept


def _excerpts(evidence: Sequence[RetrievedEvidence]) -> list[list[RetrievedEvidence]]:
    rank = {each.evidence.id: place for place, each in enumerate(evidence)}
    groups: list[list[RetrievedEvidence]] = []
    for each in sorted(evidence, key=lambda f: (f.source.id, f.evidence.start)):
        last = groups[-1][-1].evidence if groups else None
        follows = last and last.source == each.source.id and 0 <= each.evidence.start - last.end < 4
        if follows and len(groups[-1]) < _EXCERPT:
            groups[-1].append(each)
        else:
            groups.append([each])
    return sorted(groups, key=lambda group: min(rank[each.evidence.id] for each in group))


def _needed(group: Sequence[RetrievedEvidence], text: str) -> list[RetrievedEvidence]:
    """The fewest passages that hold the sentence's figures and most of its terms."""
    if len(group) == 1:
        return list(group)
    terms, figures = set(content_terms(text)), set(ungrounded(text, []))
    holds = [
        (figures - set(ungrounded(text, f.grounds)), terms & distinct_terms(f.evidence.quote))
        for f in group
    ]
    if max(len(held) for _, held in holds) < len(terms) / 3:
        return list(group)  # a translation or a loose paraphrase: words cannot tell
    needed: list[int] = []
    while len(needed) < _MOST_CITED:
        gains = [3 * len(figures & mine) + len(terms & held) for mine, held in holds]
        best = max(range(len(group)), key=gains.__getitem__)
        if needed and gains[best] < 2:
            break
        needed.append(best)
        figures, terms = figures - holds[best][0], terms - holds[best][1]
    return [group[at] for at in sorted(set(needed))]
