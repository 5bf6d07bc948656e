"""Browsing by label: search, see a source's contents, read a section, find words, follow a link."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from sounding.domain.base import Data
from sounding.domain.documents import Document, Link
from sounding.domain.errors import CallError
from sounding.domain.events import RetrievedEvidence
from sounding.domain.text import count_words, squeeze
from sounding.models.window import TruncatableList
from sounding.prompts.markup import fenced
from sounding.researching import views
from sounding.researching.passages import distinct, ranked, searchable, within
from sounding.researching.queries import run_query
from sounding.researching.retrieval import all_passages, best, by_source
from sounding.researching.search import SearchJob, search
from sounding.runtime.step import Step
from sounding.tools.library import LINKS
from sounding.tools.ranking import bm25

_LISTED = 24
_WITH_CONTENTS = 4
_HEADINGS = 16
_HEADINGS_IF_OPENED = 60
_LINKS = 8
_READ_TOKENS = 1700
"""The most that one read gives. Of a longer text, it gives the passages nearest to the words."""
_HITS = 4


class Action(Data):
    """An action with its label resolved, so that it can stand in the state."""

    do: Literal["search", "read", "find", "follow"]
    target: str
    """For a search the source's name, for a link its address, and otherwise an evidence id."""
    heading: str = ""
    words: str = ""
    shown: str = ""
    """The target as the Researcher knows it."""


@dataclass
class Catalogue:
    """The sources in hand (D1), their sections (D1.1), and the links in the passages shown (L1)."""

    items: TruncatableList
    links: TruncatableList
    targets: dict[str, Action]

    def resolve(self, do: str, target: str, words: str, sources: Sequence[str]) -> Action | None:
        """None for a label that was not offered."""
        if do == "search":
            source = target if target in sources else next(iter(sources), "")
            return Action(do="search", target=source, words=words, shown=source) if source else None
        if not (action := self.targets.get(target.strip())):
            return None
        is_find = do == "find" and action.do == "read"
        return action.model_copy(update={"do": "find" if is_find else action.do, "words": words})


async def catalogue(
    step: Step,
    evidence: Sequence[RetrievedEvidence],
    pool: Mapping[str, RetrievedEvidence],
    topic: str,
    opened: Sequence[str],
) -> Catalogue:
    """The sources of the evidence come first, and the best of them show their contents."""
    related = await asyncio.to_thread(ranked, pool.values(), topic)
    sources = by_source(f for f in [*evidence, *related] if f.source.kind != "calculation")
    items, targets = [], {}
    room = _WITH_CONTENTS
    for number, found in enumerate(list(sources.values())[:_LISTED], 1):
        source, parts = found.source, await all_passages(step, found)
        label = f"D{number}"
        targets[label] = Action(do="read", target=found.evidence.id, shown=source.title)
        words = sum(count_words(part.evidence.quote) for part in parts)
        lines = [f"{label} {views.source(source)}, {words} words"]
        is_opened = source.id in opened
        if (is_opened or room) and len(within(parts, _READ_TOKENS)) < len(parts):
            most = _HEADINGS_IF_OPENED if is_opened else _HEADINGS
            contents = await asyncio.to_thread(_contents, parts, topic, most)
            room -= bool(room and contents)
            for n, heading in enumerate(contents, 1):
                name = heading.rpartition(" > ")[2]
                lines.append(f"  {label}.{n} {squeeze(name)[:70]}")
                update = {"heading": heading, "shown": f"{source.title}: {name}"}
                targets[f"{label}.{n}"] = targets[label].model_copy(update=update)
        items.append(fenced("\n".join(lines)) + "\n")
    known = {found.source.uri for found in pool.values()}
    links = [pair for pair in await _links(step, evidence) if pair[0] not in known][:_LINKS]
    for number, (url, text) in enumerate(links, 1):
        targets[f"L{number}"] = Action(do="follow", target=url, shown=text)
    listed = (fenced(f"L{n} {text}\n") for n, (_, text) in enumerate(links, 1))
    return Catalogue(TruncatableList(items), TruncatableList(listed), targets)


def _contents(parts: Sequence[RetrievedEvidence], topic: str, most: int) -> list[str]:
    """A source's headings in order. Of too many, those whose sections best match the topic."""
    texts: dict[str, str] = {}
    for part in parts:
        if heading := part.evidence.heading:
            texts[heading] = f"{texts.get(heading, heading)} {part.evidence.quote}"
    scores = dict(zip(texts, bm25(topic, list(texts.values())), strict=True))
    kept = set(sorted(texts, key=lambda heading: -scores[heading])[:most])
    return [heading for heading in texts if heading in kept] if len(texts) > 1 else []


async def _links(step: Step, evidence: Sequence[RetrievedEvidence]) -> list[tuple[str, str]]:
    """The address and label of each link that the passages hold and the policy allows."""
    links: dict[str, str] = {}
    for found in evidence if step.session.settings.uses_web else ():
        document, cited = await step.load(Document, found.document), found.evidence
        inside: list[Link] = [x for x in document.links if cited.start <= x.start < cited.end]
        for link in inside:
            url, text = link.url.partition("#")[0], squeeze(document.text[link.start : link.end])
            if any(map(str.isalpha, text)) and not step.brief.policy.refusal(url):
                links.setdefault(url, text[:80])
    return list(links.items())


async def perform(
    step: Step, action: Action, pool: Mapping[str, RetrievedEvidence], topic: str
) -> list[RetrievedEvidence]:
    """The passages that an action brings, best first. Raises CallError if a source fails."""
    words = action.words or topic
    if action.do == "search":
        job = SearchJob(goal=words, queries=((action.target, words),), selects=False)
        outcome = await search(step, job)
        if outcome.failure:
            raise outcome.failure
        return await _hits(outcome.evidence, words, _HITS + 1)
    if action.do == "follow":
        found = await run_query(step, LINKS, action.target, topic=words)
        return found[:_HITS]
    parts = await all_passages(step, pool[action.target])
    if action.heading:
        parts = [p for p in parts if f"{p.evidence.heading} > ".startswith(f"{action.heading} > ")]
    if action.do == "find":
        return await _hits(parts, words, _HITS)
    nearest = await asyncio.to_thread(ranked, parts, words)
    return within(distinct([*nearest[:2], *parts[:1], *nearest]), _READ_TOKENS)


async def _hits(
    evidence: Sequence[RetrievedEvidence], words: str, most: int
) -> list[RetrievedEvidence]:
    scores = await asyncio.to_thread(bm25, words, [searchable(each) for each in evidence])
    return best(evidence, scores, most)


async def perform_all(
    step: Step,
    actions: Sequence[Action],
    pool: Mapping[str, RetrievedEvidence],
    topic: str,
    subject: str,
) -> list[list[RetrievedEvidence]]:
    """Each action's passages. A failure is recorded under `subject`, and brings none."""

    async def attempt(place: Step, action: Action) -> list[RetrievedEvidence]:
        try:
            found = await perform(place, action, pool, topic)
        except CallError as error:
            place.record_failure(subject, error, "search")
            return []
        place.found(found)
        return found

    places = [step.at(f"{action.do}{number}") for number, action in enumerate(actions, 1)]
    return list(await asyncio.gather(*map(attempt, places, actions)))
