"""Revising one section to the user's instruction, and bringing claims up to edited sources."""

import asyncio
from collections.abc import Mapping, Sequence

from sounding.domain.base import digest
from sounding.domain.documents import Document
from sounding.domain.events import RetrievedEvidence
from sounding.domain.mending import remove
from sounding.domain.patches import Directive, Patch, apply, with_sentences
from sounding.domain.report import Block, Section, Sentence
from sounding.domain.revision import Part, fold, printed_words
from sounding.domain.sanitize import sanitize
from sounding.researching.calculation import calculations
from sounding.researching.editing import ask_for_patches, failed_sentences, new_evidence
from sounding.researching.inheritance import Inheritance, carry_verdicts
from sounding.researching.passages import ranked
from sounding.researching.quotations import narrowed
from sounding.researching.verification import verify
from sounding.runtime.step import Step

Pool = dict[str, RetrievedEvidence]

_SUCCESSORS = 2


async def revise_section(
    step: Step, part: Part, draft: Sequence[Section], plan: Sequence[str]
) -> tuple[Section, bool]:
    """The revised and verified section, and whether all of the change stands. Raises CallError.

    A sentence whose replacement fails stays as it was. One that the user dictated and no source
    bears out stands as theirs.
    """
    before = next(section for section in draft if section.id == part.id)
    rest = [section for section in draft if section is not before]
    blank = Block(id="new", rows=((Sentence(id="new", text="", kind="link", checked=True),),))
    section = before.model_copy(update={"blocks": before.blocks or (blank,)})
    directives = [
        Directive(kind="add", section=part.id, instruction=part.instruction, queries=part.queries)
    ]
    pool = await step.pool()
    offered = await new_evidence(step, directives, pool, part.source)
    pool |= {each.evidence.id: each for each in offered}
    in_hand = [*offered, *(pool[id_] for id_ in before.evidence)]
    offered = [*await calculations(step.at("calculate"), part.calculations, in_hand), *offered]
    pool |= {each.evidence.id: each for each in offered}
    mark = f"r{digest([step.session.run.id, step.path])[:5]}"  # unlike any inherited id
    more = {"plan": plan, "words": part.words, "length": printed_words([before])}
    patches = await ask_for_patches(
        step, section, rest, directives, pool, offered, mark, "section_editor", more
    )
    dictated = {fold(sanitize(text)): text for text in step.brief.dictated}
    dictated |= {fold(s.text): s.text for each in draft for s in each.sentences if s.kind == "user"}
    settled: dict[str, Sentence] = {}

    def as_users(sentence: Sentence) -> Sentence:
        text = None if sentence.checked else dictated.get(fold(sanitize(sentence.text)))
        return Sentence(id=sentence.id, text=text, kind="user", checked=True) if text else sentence

    def prepared(sentence: Sentence) -> Sentence:
        is_uncited = sentence.is_claim and not (sentence.evidence or sentence.premises)
        return settled.get(sentence.id) or (as_users(sentence) if is_uncited else sentence)

    async def attempt(name: str, patches: Sequence[Patch]) -> tuple[Section, Section]:
        patched = apply(section, patches)
        patched = patched.model_copy(update={"blocks": with_sentences(patched.blocks, prepared)})
        return patched, *await verify(step.at(name), [patched], pool, offered=offered, rest=rest)  # type: ignore[return-value]

    patched, after = await attempt("verify", patches)
    failed, passed = failed_sentences(patched, after), {s.id: s for s in after.sentences}
    own = {
        s.id: theirs
        for s in patched.sentences
        if (theirs := as_users(s)) is not s and (s.id in failed or passed[s.id].text != s.text)
    }
    lost = failed - own.keys()
    sound = [p for p in patches if not p.sentences or lost.isdisjoint(s.id for s in p.substance)]
    if own or sound != patches:
        settled = {id_: s for id_, s in passed.items() if id_ not in failed} | own
        _, after = await attempt("reverify", sound)
    is_emptied = bool(failed) and not after.has_statements
    return before if is_emptied else after, sound == patches and not is_emptied


async def brought_up_to_date(step: Step, earlier: Inheritance, *, judges: bool) -> list[Section]:
    """The earlier report, in which each claim that cites outdated evidence is verified anew.

    Without a model that `judges`, such a claim stays only if it quotes what the file still says.
    """
    outdated, pool = earlier.outdated(step.brief), await step.pool()
    old = {each.evidence.id: each for each in earlier.evidence}
    draft = _as_verified(earlier.published)
    stale = [c for section in draft for c in section.claims if outdated.intersection(c.evidence)]
    cited = [old[id_] for id_ in dict.fromkeys(i for c in stale for i in c.evidence)]
    current = [each for each in pool.values() if each.source.uri in step.brief.edited]
    sums = [f for f in cited if f.source.kind == "calculation" and f.evidence.id in outdated]
    goals = [f"{each.source.title}, as before:\n{each.evidence.quote}" for each in sums]
    fresh = await calculations(step.at("calculate"), goals if judges else (), current)
    pool |= {each.evidence.id: each for each in fresh}
    results = [each for each in fresh if each.source.kind == "calculation"]

    def successors(claim: Sentence, id_: str) -> list[RetrievedEvidence]:
        if id_ not in outdated:
            return [old[id_]]
        was = old[id_]
        among = results if was in sums else [f for f in current if f.source.uri == was.source.uri]
        return ranked(among, f"{was.evidence.quote} {claim.text}")[:_SUCCESSORS]

    renewed = {}
    for claim in stale:
        near = [f for i in claim.evidence for f in await asyncio.to_thread(successors, claim, i)]
        renewed[claim.id] = await _renewed(step, claim, near, old, pool)
    unjudged = [id_ for id_, claim in renewed.items() if not (judges or claim.checked)]
    for at, section in enumerate(draft):
        if blocks := with_sentences(section.blocks, lambda s: renewed.get(s.id, s)):
            blocks = remove(blocks, unjudged) if unjudged else blocks
            draft[at] = section.model_copy(update={"blocks": blocks})
    carry_verdicts(step, (c for each in draft for c in each.claims if c.checked), earlier.judge)
    pending = [each for each in draft if not each.is_verified]
    rest = [each for each in draft if each.is_verified]
    verified = await verify(step.at("verify"), pending, pool, offered=results + current, rest=rest)
    return list(({each.id: each for each in draft} | {s.id: s for s in verified}).values())


async def _renewed(
    step: Step,
    claim: Sentence,
    near: Sequence[RetrievedEvidence],
    old: Mapping[str, RetrievedEvidence],
    pool: Pool,
) -> Sentence:
    quoted = old[claim.evidence[0]].evidence.quote
    for found in near if claim.kind == "quote" else ():
        if (at := found.evidence.quote.find(quoted)) >= 0:
            start, text = found.evidence.start + at, await step.load(Document, found.document)
            step.found([span := narrowed(found, text, start, start + len(quoted))])
            pool[span.evidence.id] = span
            return claim.model_copy(update={"evidence": (span.evidence.id,)})
    evidence = tuple(dict.fromkeys(each.evidence.id for each in near))
    kind = "fact" if claim.kind == "quote" else claim.kind
    update = {"kind": kind, "evidence": evidence, "premises": (), "checked": False}
    return claim.model_copy(update=update)


def _as_verified(published: Sequence[Section]) -> list[Section]:
    """With short ids for the blocks, and the marks of verification that format 1 did not keep."""
    sections, count = [], 0
    for section in published:
        blocks = with_sentences(section.blocks, lambda s: s.model_copy(update={"checked": True}))
        named = tuple(
            block.model_copy(update={"id": f"B{number}", "checked": True})
            for number, block in enumerate(blocks, count + 1)
        )
        count += len(named)
        sections.append(section.model_copy(update={"blocks": named, "checked": True}))
    return sections
