"""Carrying out directives on one section, by patches that go down to the sentence or cell."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from sounding.domain.events import RetrievedEvidence
from sounding.domain.mending import RUNNING_TEXT
from sounding.domain.patches import (
    Directive,
    Patch,
    apply,
    refusal,
    releasable,
    text_of,
    with_sentences,
)
from sounding.domain.report import Block, Section, Sentence
from sounding.domain.spec import Spec
from sounding.models.budget import WRITING
from sounding.models.schema import Reply
from sounding.models.window import TruncatableList
from sounding.prompts.markup import tag
from sounding.researching import views
from sounding.researching.browsing import Action, perform_all
from sounding.researching.drafts import Citable, DraftBlock, Line, label_findings
from sounding.researching.passages import LabelledPassages, distinct, interleave, within
from sounding.researching.retrieval import retrieve
from sounding.researching.rows import standalone_texts
from sounding.researching.verification import verify
from sounding.runtime.step import Step
from sounding.tools.ranking import Bm25

_QUERIES = 3
_NEW_TOKENS = 2500
"""The allowance for evidence that an addition or a correction needs."""
_RELATED_FINDINGS = 10


class SentencePatch(Reply):
    sentence: str
    content: list[Line]


class BlockPatch(Reply):
    block: str
    place: Literal["instead", "after"]
    content: list[DraftBlock]


class Edit(Reply):
    sentences: list[SentencePatch]
    blocks: list[BlockPatch]


async def edit_section(
    step: Step, spec: Spec, draft: Sequence[Section], directives: Sequence[Directive], mark: str
) -> tuple[Section, str]:
    """The edited and verified section, and why it must be refused, if so. Raises CallError.

    A patch with a claim that fails verification is left out whole, so the text it replaced stays.
    """
    before = next(section for section in draft if section.id == directives[0].section)
    rest = [section for section in draft if section is not before]
    pool = await step.pool()
    offered = await new_evidence(step, directives, pool)
    pool |= {each.evidence.id: each for each in offered}
    patches = await ask_for_patches(step, before, rest, directives, pool, offered, mark)
    after = before
    for attempt in ("verify", "reverify"):
        # The Verifier's narrowed evidence is not in this pool, so each attempt starts afresh.
        patched = _renamed(apply(before, patches), before, mark)
        if why := _refusal(spec, before, patched, rest, directives, pool):
            return patched, why
        (after,) = await verify(step.at(attempt), [patched], pool, offered=offered, rest=rest)
        failed = failed_sentences(patched, after)
        sound = [p for p in patches if p.inserts or failed.isdisjoint(s.id for s in p.substance)]
        if sound == patches:
            break
        patches = sound
    return after, refusal(before, after, ())


def _renamed(patched: Section, before: Section, mark: str) -> Section:
    """A sentence that is judged again gets a new id, so its verdict holds if the edit is undone."""
    old = {s.id for block in before.blocks for s in block.sentences}

    def rename(sentence: Sentence) -> Sentence:
        is_reopened = sentence.id in old and not sentence.checked
        return sentence.model_copy(update={"id": f"{sentence.id}.{mark}"} if is_reopened else {})

    return patched.model_copy(update={"blocks": with_sentences(patched.blocks, rename)})


def failed_sentences(patched: Section, verified: Section) -> set[str]:
    """The sentences that verification removed, or replaced with a quotation."""
    passed = {
        s.id
        for block in verified.blocks
        for s in block.sentences
        if s.text and (s.kind != "quote" or block.kind == "code")
    }
    return {s.id for block in patched.blocks for s in block.sentences if not s.checked} - passed


def _refusal(
    spec: Spec,
    before: Section,
    after: Section,
    rest: Sequence[Section],
    directives: Sequence[Directive],
    pool: Mapping[str, RetrievedEvidence],
) -> str:
    """A required entity or a source may go only if another section has it, or for a new source."""
    elsewhere = " ".join(map(text_of, rest))
    entities = spec.units[before.id].entities if before.id in spec.units else ()
    kept = [
        *after.evidence,
        *releasable(before, directives),
        *(i for s in rest for i in s.evidence),
    ]
    sources = {pool[id_].source.id for id_ in kept}
    had = {pool[id_].source.id: pool[id_].source.title for id_ in before.evidence}
    gained = {pool[id_].source.id for id_ in after.evidence} - had.keys()
    lost = [title for id_, title in had.items() if id_ not in sources][len(gained) :]
    return refusal(before, after, [e for e in entities if e.casefold() not in elsewhere], lost)


async def new_evidence(
    step: Step,
    directives: Sequence[Directive],
    pool: Mapping[str, RetrievedEvidence],
    source: str = "",
) -> list[RetrievedEvidence]:
    """For additions and corrections: a bounded search, and the best of the whole pool."""
    needy = [each for each in directives if each.kind in ("add", "correct") and each.queries]
    queries = [query for each in needy for query in each.queries if query.strip()][:_QUERIES]
    if not queries:
        return []
    sources = [source] if source in step.brief.sources else step.brief.main_sources
    actions = [Action(do="search", target=name, words=q) for q in queries for name in sources]
    searched = await perform_all(step, actions, pool, "", step.translate("stage_editing"))
    found = within(interleave([await retrieve(step, pool, queries, 3), *searched]), _NEW_TOKENS)
    step.found(found)
    return found


async def ask_for_patches(
    step: Step,
    section: Section,
    rest: Sequence[Section],
    directives: Sequence[Directive],
    pool: Mapping[str, RetrievedEvidence],
    offered: Sequence[RetrievedEvidence],
    mark: str,
    template: str = "local_editor",
    more: Mapping[str, object] | None = None,
) -> list[Patch]:
    """An editor's patches, unverified. The ids of their sentences hold `mark`."""
    named = {name for directive in directives for name in directive.blocks}
    directed = [block for block in section.blocks if block.id in named]
    if not directed or not all(directive.blocks for directive in directives):
        directed = list(section.blocks)
    claims = [s for block in directed for s in block.sentences if s.is_claim]
    known = {claim.id: claim for other in rest for claim in other.claims}
    resting = {c.id for c in claims if c.premises and known.keys() >= {*c.premises}}
    cited = [pool[id_] for claim in claims if claim.id not in resting for id_ in claim.evidence]
    premises = [known[id_] for claim in claims if claim.id in resting for id_ in claim.premises]
    related = await asyncio.to_thread(_related, list(known.values()), directives)
    findings = label_findings(dict.fromkeys([*premises, *related]))
    citable = Citable(
        step, LabelledPassages.of(distinct([*cited, *offered]), least=0), findings, pool
    )
    labels = {claim.id: label for label, claim in findings.items()}
    standalone = standalone_texts(rest)
    names = {
        s.id: f"s{n}" for n, s in enumerate((s for b in section.blocks for s in b.sentences), 1)
    }

    def shown(sentence: Sentence) -> str:
        if sentence.id in resting:
            cites = [labels[id_] for id_ in sentence.premises]
        else:
            cites = [citable.passages.label(id_) for id_ in sentence.evidence]
        marks = " ".join([names[sentence.id], sentence.kind, *filter(None, cites)])
        return f"[{marks}] {views.sentence(sentence)}" + "".join(
            f" {{={x}}}" for x in sentence.arithmetic
        )

    blocks = (
        tag(
            "block",
            views.block(b, shown if b in directed else views.sentence),
            id=b.id,
            kind=b.kind,
        )
        for b in section.blocks
    )
    variables = {
        "headings": [other.title for other in rest],
        "section": section,
        "blocks": TruncatableList(blocks, least=1),
        "directives": directives,
        "passages": citable.passages.items,
        "findings": TruncatableList(
            tag("finding", standalone[claim.id], label=label) for label, claim in findings.items()
        ),
        **(more or {}),
    }
    reply = await step.ask(
        "local_editor", template, Edit, variables, choices=citable.choices, share=WRITING
    )
    return await asyncio.to_thread(_patches, reply, section, citable, names, f"{section.id}-{mark}")


def _related(known: Sequence[Sentence], directives: Sequence[Directive]) -> list[Sentence]:
    """The claims of other sections that are nearest to each directive."""
    index, related = Bm25([claim.text for claim in known]), []
    for directive in directives:
        scores = index.scores(directive.instruction)
        nearest = sorted(range(len(known)), key=lambda at: -scores[at])[:_RELATED_FINDINGS]
        related += [known[at] for at in nearest if scores[at]]
    return related


def _patches(
    reply: Edit, section: Section, citable: Citable, names: Mapping[str, str], prefix: str
) -> list[Patch]:
    ids = {name: id_ for id_, name in names.items()}
    blocks = {s.id: block for block in section.blocks for s in block.sentences}
    patches = []
    for number, each in enumerate(reply.sentences, 1):
        if target := ids.get(each.sentence.strip()):
            kind = blocks[target].kind
            lines = [line for line in each.content if line.text.strip()]
            if kind == "subheading":
                lines = [Line(cites=[], kind="link", text=line.text) for line in lines]
            sentences = (
                citable.sentence(f"{prefix}.s{number}c{n}", line, is_code=kind == "code")
                for n, line in enumerate(lines[: None if kind in RUNNING_TEXT else 1], 1)
            )
            patches.append(Patch(target=target, sentences=tuple(sentences)))
    old = {block.id: block for block in section.blocks}
    for number, patch in enumerate(reply.blocks, 1):
        content = citable.blocks(patch.content, f"{prefix}.{number}")
        if patch.block in old and patch.place == "instead":
            content = _with_verdicts(content, old[patch.block])
        patches.append(Patch(target=patch.block, blocks=content, inserts=patch.place == "after"))
    return patches


def _with_verdicts(new: Sequence[Block], old: Block) -> tuple[Block, ...]:
    """A retyped sentence keeps its id and verdict, once. A cell does so under the same labels."""

    def keys(block: Block) -> Iterator[tuple[tuple[str, ...], Sentence]]:
        for row in block.rows:
            for at, s in enumerate(row):
                if block.is_grid:
                    yield (s.text, row[0].text, block.header[at], block.caption), s
                else:
                    yield (s.text, "" if block.kind in RUNNING_TEXT else block.kind), s

    kept = {key: sentence for key, sentence in keys(old) if sentence.text}
    same = {
        sentence.id: kept.pop(key).model_copy(update={"styles": sentence.styles})
        for block in new
        for key, sentence in keys(block)
        if key in kept
    }
    return with_sentences(new, lambda sentence: same.get(sentence.id, sentence))
