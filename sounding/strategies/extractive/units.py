"""A unit made of quotations, in the order of their source and under its headings."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import groupby, takewhile

from sounding.domain.documents import Document
from sounding.domain.events import RetrievedEvidence
from sounding.domain.patches import renumbered
from sounding.domain.report import Block, Section, Sentence
from sounding.domain.sanitize import sanitize
from sounding.domain.spec import Spec, Unit
from sounding.domain.text import count_words
from sounding.researching.inheritance import inherited
from sounding.researching.quotations import narrowed, quote
from sounding.runtime.step import Step
from sounding.strategies.extractive.outline import digest_words
from sounding.strategies.extractive.question import in_source_language
from sounding.strategies.extractive.reading import is_digest, quotations

_PARAGRAPH = 4
_VERSION = re.compile(r"(?:(?:\w+[- ])?version|superseded[- ]by): \S.{0,24}", re.IGNORECASE)


async def write_unit(
    step: Step, spec: Spec, unit: Unit, evidence: Sequence[RetrievedEvidence]
) -> Section:
    """What the outline chose for the unit; for a unit that is new to it, a choice of its own."""
    pool = await step.pool()
    selections = step.state.get("quotations", [])
    wanted = [list(unit.leads), list(unit.questions)]
    mine = [s["evidence"] for s in selections if [list(s["leads"]), list(s["questions"])] == wanted]
    if mine:
        chosen = [pool[id_] for id_ in mine[-1]]
    else:
        text = in_source_language(step.brief) if unit.scope == step.brief.query else unit.query
        said = [pool[id_].evidence.quote for each in selections for id_ in each["evidence"]]
        if earlier := await inherited(step):
            said += [claim.text for each in earlier.sections.values() for claim in each.claims]
        words = max(digest_words(step) // len(spec.units), 200)
        among = pool.values() if is_digest(step) else evidence
        groups = await quotations(step, text, among, words, sources=2, said=said)
        if earlier and not groups:  # the first report may hold the answer: that is no gap
            groups = await quotations(step, text, among, words, sources=2)
        chosen = [each for group in groups for each in group]
    openings = [pool[each["evidence"][0]] for each in selections]
    standing = await _versions(step, chosen, [*takewhile(lambda f: f not in chosen, openings)])
    step.found([*standing, *chosen])
    documents = {each.document: await step.load(Document, each.document) for each in chosen}
    blocks = [_paragraph([quote("", each) for each in standing])] * bool(standing)
    blocks += _arranged(step, chosen, lambda f: _is_listed(documents[f.document], f))
    title = sanitize(spec.headings[unit.id], step.grounds(chosen))
    return Section(id=unit.id, title=title, blocks=renumbered(blocks, unit.id, "q"), checked=True)


async def _versions(
    step: Step, chosen: Sequence[RetrievedEvidence], earlier: Sequence[RetrievedEvidence]
) -> list[RetrievedEvidence]:
    """What the source's header says of its version and successor, unless an earlier one said it."""

    async def stated(found: RetrievedEvidence) -> list[RetrievedEvidence]:
        document = await step.load(Document, found.document)
        fields = (s for s in document.segments if s.kind == "meta")
        spans = [s for s in fields if _VERSION.fullmatch(document.text[s.start : s.end])]
        return [narrowed(found, document, s.start, s.end) for s in spans[:2]]

    if len({each.source.id for each in chosen}) != 1:
        return []
    said = {each.evidence.quote for found in earlier for each in await stated(found)}
    return [each for each in await stated(chosen[0]) if each.evidence.quote not in said]


def _arranged(
    step: Step, chosen: Sequence[RetrievedEvidence], is_listed: Callable[[RetrievedEvidence], bool]
) -> list[Block]:
    """Grouped by main heading, or by subheading where that would grow long. Lists stay lists."""

    def path(found: RetrievedEvidence, depth: int) -> tuple[str, ...]:
        return (found.source.id, *found.evidence.heading.split(" > ")[:depth])

    sizes = Counter(path(each, 1) for each in chosen)
    blocks = []
    for (*_, heading), group in groupby(
        chosen, lambda f: path(f, 1 + (sizes[path(f, 1)] > _PARAGRAPH))
    ):
        label = sanitize(re.sub(r"^[\dA-Z]?[\d.]*[.)\d]\s+", "", heading)).rstrip(":：")
        label = "" if count_words(label) > 8 or step.brief.translation else label
        for as_list, run in groupby(group, is_listed):
            quotes = [quote("", each) for each in run]
            if as_list and len(quotes) > 1:
                rows = tuple((each,) for each in quotes)
                blocks.append(Block(id="", kind="list", caption=label, rows=rows))
            else:
                if label:
                    text = label + ":" * (label[-1] not in "?.!？。")
                    quotes.insert(0, Sentence(id="", text=text, kind="link", checked=True))
                size = math.ceil(len(quotes) / math.ceil(len(quotes) / (_PARAGRAPH + 2)))
                blocks += [_paragraph(quotes[at : at + size]) for at in range(0, len(quotes), size)]
            label = ""
    return blocks


def _paragraph(sentences: Sequence[Sentence]) -> Block:
    return Block(id="", rows=(tuple(sentences),))


def _is_listed(document: Document, found: RetrievedEvidence) -> bool:
    start = found.evidence.start
    return any(s.kind in ("item", "row") and s.start <= start < s.end for s in document.segments)
