"""Sources that disagree: finding them, and showing both sides with their dates."""

import asyncio
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Literal

from sounding.domain.disagreement import Statement, disagree
from sounding.domain.errors import CallError
from sounding.domain.events import ConflictFound, RetrievedEvidence
from sounding.domain.figures import figures
from sounding.domain.report import Block, Section, Sentence
from sounding.domain.rubric import Conflict
from sounding.models.budget import WRITING
from sounding.models.schema import Label, Reply
from sounding.researching import views
from sounding.researching.drafts import Citable, DraftBlock, Line
from sounding.researching.passages import LabelledPassages, distinct, ranked
from sounding.researching.quotations import overlap, quote, sentences_of
from sounding.researching.relevance import echoes
from sounding.runtime.step import Step
from sounding.tools.terms import content_terms

_SUSPECTS = 3
_SHOWN = 6
_COMPARED = 150
"""How many passages, the best for the question, are compared by code."""


class Disagreement(Reply):
    fact: str
    one_side: list[Label]
    other_side: list[Label]


class Weighing(Reply):
    nature: Literal["disagreement", "different_things", "already_explained"]
    explanation: list[Line]


def record_reported(
    step: Step, shelf: LabelledPassages, reported: Sequence[Disagreement]
) -> list[Conflict]:
    """The disagreements that a model saw, where they are between different sources."""
    conflicts = []
    for each in reported:
        one = shelf.chosen(each.one_side)
        named = distinct([*one, *shelf.chosen(each.other_side)])
        other = [f for f in named if all(_is_other_source(f, own) for own in one)]
        if one and other and all(echoes(each.fact, step.brief.language, s) for s in (one, other)):
            sides = (tuple(f.evidence.id for f in one), tuple(f.evidence.id for f in other))
            conflicts.append(Conflict(fact=each.fact, sides=sides))
            step.emit(ConflictFound(conflict=conflicts[-1]))
    return conflicts


def _is_other_source(one: RetrievedEvidence, other: RetrievedEvidence) -> bool:
    """Two copies of a text are one source, and so are two versions of a file."""
    is_same_file = one.source.kind == "file" and one.source.uri == other.source.uri
    return one.source.id != other.source.id and not is_same_file


async def suspected(step: Step, pool: Mapping[str, RetrievedEvidence]) -> list[Conflict]:
    """Sentences on the question's topic that give different figures in nearly the same words."""
    query = f"{step.brief.query} {step.brief.translation}"
    best = (await asyncio.to_thread(ranked, pool.values(), query, matching=True))[:_COMPARED]
    sentences = distinct(await sentences_of(step, best))
    pairs = await asyncio.to_thread(_disagreeing, sentences, set(content_terms(query)))
    step.found([found for pair in pairs for found in pair])
    return [
        Conflict(
            fact=f"“{one.evidence.quote}” against “{other.evidence.quote}”",
            sides=((one.evidence.id,), (other.evidence.id,)),
        )
        for one, other in pairs
    ]


def _disagreeing(
    sentences: Sequence[RetrievedEvidence], topic: set[str]
) -> list[tuple[RetrievedEvidence, RetrievedEvidence]]:
    statements = []
    for found in sentences:
        text = found.evidence.quote
        terms = {term for term in content_terms(text) if not term[0].isdigit()}
        if len(terms & topic) >= min(2, len(topic)) and figures(text):
            statements.append((found, Statement(text, terms, found.source.title)))
    pairs, taken = list[tuple[RetrievedEvidence, RetrievedEvidence]](), set[str]()
    for (one, first), (other, second) in combinations(statements, 2):
        ids = {one.evidence.id, other.evidence.id}
        if _is_other_source(one, other) and not ids & taken and disagree(first, second):
            pairs.append((one, other))
            taken |= ids
            if len(pairs) == _SUSPECTS:
                break
    return pairs


async def conflicts_section(step: Step, draft: Sequence[Section] | None = None) -> Section:
    """Each disagreement as two dated quotations, and the reason to prefer one of them.

    Given the draft, a model writes that reason, unless the draft already has it.
    """
    pool = await step.pool()
    reported = [Conflict.model_validate(each) for each in step.state["conflicts"]]
    sided: dict[frozenset[str], tuple[Conflict, list[RetrievedEvidence]]] = {}
    suspects = await suspected(step, pool)
    pool |= {f.evidence.id: f for f in await sentences_of(step, pool.values())} if suspects else {}
    for conflict in [*suspects, *reported]:
        sides = [await _statement(step, conflict, [pool[i] for i in ids]) for ids in conflict.sides]
        sided.setdefault(frozenset(side.evidence.id for side in sides), (conflict, sides))
    shown = [
        _shown(step.at(str(n)), f"conflicts-{n}", conflict, sides, pool, draft)
        for n, (conflict, sides) in enumerate(list(sided.values())[:_SHOWN], 1)
    ]
    made = tuple(block for group in await asyncio.gather(*shown) for block in group)
    return Section(id="conflicts", title=step.translate("conflicts"), blocks=made, checked=True)


async def _statement(
    step: Step, conflict: Conflict, side: Sequence[RetrievedEvidence]
) -> RetrievedEvidence:
    """The one sentence in which a side speaks of the disputed fact."""
    terms = content_terms(conflict.fact)

    def fit(found: RetrievedEvidence) -> float:
        text = found.evidence.quote
        return overlap(terms, content_terms(text)) + 0.2 * bool(figures(text))

    return max(await sentences_of(step, side) or side, key=fit)


async def _shown(
    step: Step,
    prefix: str,
    conflict: Conflict,
    sides: list[RetrievedEvidence],
    pool: Mapping[str, RetrievedEvidence],
    draft: Sequence[Section] | None,
) -> list[Block]:
    sides = sorted(sides, key=lambda side: side.source.published)
    older, newer = (side.source.published for side in sides)
    is_dated = bool(older) and older != newer[: len(older)] and newer != older[: len(newer)]
    verdict = step.translate("conflict_newer" if is_dated else "conflict_open")
    reasons: tuple[Block, ...] = ()
    is_quoted = all(side.source.kind != "calculation" for side in sides)  # it has no sentences
    if draft is not None:
        related = await asyncio.to_thread(ranked, pool.values(), conflict.fact, matching=True)
        shelf = LabelledPassages.of(distinct([*sides, *related[:6]]), least=2)
        sources = {side.source.id for side in sides}
        claims = (claim for section in draft for claim in section.claims)
        citing = [c.text for c in claims if any(pool[i].source.id in sources for i in c.evidence)]
        citing.sort(key=lambda text: -overlap(content_terms(text), content_terms(conflict.fact)))
        variables = {
            "fact": conflict.fact,
            "is_quoted": is_quoted,
            "passages": shelf.items,
            "said": views.lines(citing[:6]),
        }
        try:
            reply = await step.ask(
                "writer", "conflict", Weighing, variables, choices=shelf.choices, share=WRITING
            )
        except CallError as error:
            step.record_failure(step.translate("conflicts"), error)
        else:
            if reply.nature != "disagreement":
                return []
            text = DraftBlock(kind="paragraph", caption="", header=[], rows=[reply.explanation])
            reasons = Citable(step, shelf).blocks([text], f"{prefix}why-")
            cited = {id_ for block in reasons for s in block.sentences for id_ in s.evidence}
            step.found([pool[id_] for id_ in sorted(cited) if id_ in pool])
    if not is_quoted:
        return list(reasons)
    step.found(sides)
    rows = tuple(
        (_fixed(f"{prefix}s{n}", _name(side)), quote(f"{prefix}q{n}", side))
        for n, side in enumerate(sides, 1)
    )
    both = Block(id=f"{prefix}b1", kind="list", rows=rows)
    fallback = Block(id=f"{prefix}-default", rows=((_fixed(f"{prefix}d", verdict),),))
    return [both, *reasons, fallback]


def without_spare_defaults(section: Section) -> Section:
    """Code's own verdict on a conflict stands only where no explanation survived verification."""
    explained = {block.id.partition("why-")[0] for block in section.blocks if "why-" in block.id}
    kept = [block for block in section.blocks if block.id.removesuffix("-default") not in explained]
    return section.model_copy(update={"blocks": tuple(kept)})


def _name(side: RetrievedEvidence) -> str:
    source = side.source
    return f"{source.title} ({source.published}):" if source.published else f"{source.title}:"


def _fixed(id_: str, text: str) -> Sentence:
    return Sentence(id=id_, text=text, kind="link", checked=True)
