"""A unit made of quotations: those that the outline chose for it, or else a choice of its own."""

from collections.abc import Sequence

from sounding.domain.documents import Document
from sounding.domain.events import RetrievedEvidence
from sounding.domain.patches import renumbered
from sounding.domain.report import Section
from sounding.domain.sanitize import sanitize
from sounding.domain.spec import Spec, Unit
from sounding.domain.text import squeeze
from sounding.researching.inheritance import inherited
from sounding.runtime.step import Step
from sounding.strategies.extractive.blocks import make_blocks
from sounding.strategies.extractive.outline import digest_words
from sounding.strategies.extractive.question import split_question
from sounding.strategies.extractive.reading import find_answers, is_digest

_LEAST_WORDS = 200


async def write_unit(
    step: Step, spec: Spec, unit: Unit, evidence: Sequence[RetrievedEvidence]
) -> Section:
    pool = await step.pool()
    selections = step.state.get("quotations", [])
    wanted = [list(unit.leads), list(unit.questions)]
    mine = [s["evidence"] for s in selections if [list(s["leads"]), list(s["questions"])] == wanted]
    if mine:
        chosen = [pool[id_] for id_ in mine[-1]]
    else:
        said = [squeeze(pool[id_].evidence.quote) for s in selections for id_ in s["evidence"]]
        among = list(pool.values()) if is_digest(step) else evidence
        chosen = await _choose(step, spec, unit, among, said)
    step.found(chosen)
    documents = {each.document: await step.load(Document, each.document) for each in chosen}
    blocks = renumbered(make_blocks(chosen, documents, step.translate), unit.id, "q")
    title = sanitize(spec.headings[unit.id], step.grounds(chosen))
    return Section(id=unit.id, title=title, blocks=blocks, checked=True)


async def _choose(
    step: Step, spec: Spec, unit: Unit, among: Sequence[RetrievedEvidence], said: list[str]
) -> list[RetrievedEvidence]:
    question = step.brief.query if unit.scope == step.brief.query else unit.query
    parts = split_question(question, step.limits.max_units)
    if earlier := await inherited(step):
        said += [claim.text for each in earlier.sections.values() for claim in each.claims]
    words = max(digest_words(step) // len(spec.units), _LEAST_WORDS)
    answers = await find_answers(step, question, parts, among, words, said)
    if answers and not any(chosen for _, chosen in answers):  # said already, which is no gap
        answers = await find_answers(step, question, parts, among, words)
    return [each for _, chosen in answers for each in chosen]
