"""The Verifier's two questions to a model: what bears this out, and how can it be repaired?"""

import asyncio
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated

from sounding.domain.errors import CallError
from sounding.domain.events import RetrievedEvidence
from sounding.domain.report import Sentence
from sounding.models.budget import CHECKING
from sounding.models.judge import Judgement, Judgements, claim_labels, numbered
from sounding.models.schema import Reply, one_of
from sounding.models.window import TruncatableList, tokens
from sounding.prompts.markup import container, fenced, tag
from sounding.researching import views
from sounding.researching.checks import Checks
from sounding.researching.drafts import Citable, Line, label_findings
from sounding.researching.passages import (
    LabelledPassages,
    distinct,
    interleave,
    ranked,
    show,
    within,
)
from sounding.researching.quotations import split_sentences
from sounding.researching.rows import Row
from sounding.runtime.step import Step
from sounding.tools.ranking import bm25

_BATCH_TOKENS = 14_000
_BATCH_CLAIMS = 70
_SPARE_TOKENS = 2_000
"""How much more of the unit's evidence a repair is offered, beyond what its rows cite."""
_SPARE_FINDINGS = 6

Item = tuple[Row, list[Sentence]]
"""A row, and those of its sentences that are in question."""


class Repairs(Reply):
    claims: Annotated[dict[str, Line], one_of("claims")]


@dataclass
class Ruling:
    """The judge's word on one sentence, with the labels that it named resolved."""

    judgement: Judgement
    spans: list[RetrievedEvidence] = field(default_factory=list)
    premises: list[str] = field(default_factory=list)


@dataclass
class Judge:
    step: Step
    checks: Checks
    current: Mapping[str, Sentence]
    """Each sentence as it now stands. Those that were removed are absent."""
    offered: Sequence[RetrievedEvidence]
    """What a repair may cite."""
    model: str = ""
    unjudged: set[str] = field(default_factory=set)
    """The sentences whose call failed."""

    async def judge(
        self, items: Sequence[Item], doubts: Mapping[str, str], name: str
    ) -> dict[str, Ruling]:
        work = (self._judge(step, batch, doubts) for step, batch in self._batches(items, name))
        return {id_: each for ruled in await asyncio.gather(*work) for id_, each in ruled.items()}

    async def repair(
        self, items: Sequence[Item], faults: Mapping[str, str], name: str
    ) -> list[Sentence]:
        """New, unverified versions of those sentences that the model could mend."""
        work = (self._repair(step, batch, faults) for step, batch in self._batches(items, name))
        return [sentence for batch in await asyncio.gather(*work) for sentence in batch]

    def text_of(self, id_: str) -> str:
        """A sentence or a label as it now stands, or "" if it was removed."""
        sentence = self.current.get(id_) or self.checks.findings.get(id_)
        return sentence.text if sentence else ""

    def _finding(self, label: str, claim: Sentence) -> str:
        return tag("finding", self.checks.standalone[claim.id], label=label)

    def _batches(self, items: Sequence[Item], name: str) -> list[tuple[Step, list[Item]]]:
        """As few as hold the rows. A row is split only if its passages would not fit a window."""
        session = self.step.session
        room = min(_BATCH_TOKENS, (session.settings.context_window or session.profile.window) // 3)

        def fits(batch: Sequence[Item]) -> bool:
            claims = [sentence for _, sentences in batch for sentence in sentences]
            texts = [each.text for each in (*claims, *self.checks.premises(*claims))]
            texts += [each.evidence.quote for each in self.checks.passages(*claims)]
            return len(claims) <= _BATCH_CLAIMS and sum(tokens(t) + 25 for t in texts) <= room

        batches: list[list[Item]] = []
        for row, sentences in items:
            for item in (
                [(row, sentences)] if fits([(row, sentences)]) else [(row, [s]) for s in sentences]
            ):
                if batches and fits([*batches[-1], item]):
                    batches[-1].append(item)
                else:
                    batches.append([item])
        return [(self.step.at(f"{name}.{n}"), batch) for n, batch in enumerate(batches, 1)]

    async def _judge(
        self, step: Step, batch: Sequence[Item], doubts: Mapping[str, str]
    ) -> dict[str, Ruling]:
        claims = [sentence for _, sentences in batch for sentence in sentences]
        names = dict(zip((claim.id for claim in claims), claim_labels(len(claims)), strict=True))
        passages = {f"P{n}": each for n, each in enumerate(self.checks.passages(*claims), 1)}
        findings = label_findings(self.checks.premises(*claims))
        spans: dict[str, RetrievedEvidence] = dict(passages)
        texts = {label: self._finding(label, each) for label, each in findings.items()}
        for label, found in passages.items():
            parts = await split_sentences(step, found)
            spans |= {f"{label}.{n}": part for n, part in enumerate(parts, 1)}
            starts = [part.evidence.start - found.evidence.start for part in parts]
            texts[label] = show(found, label, numbered(found.evidence.quote, starts, label))
        labels = {found.evidence.id: label for label, found in passages.items()}
        labels |= {claim.id: label for label, claim in findings.items()}
        rows = self._rows(batch, names, labels, lambda s: {"doubt": doubts.get(s.id, "")})
        items = TruncatableList(_after_their_sources(batch, rows, labels, texts), least=1)
        try:
            reply = await step.ask(
                "verifier",
                "verifier",
                Judgements,
                {"claims": items},
                choices={"claims": list(names.values())},
                share=CHECKING,
            )
        except CallError as error:
            step.record_failure(step.translate("stage_verification"), error)
            self.unjudged.update(names)
            return {}
        self.model = step.last_model
        rulings = {
            claim.id: Ruling(
                judgement,
                [spans[label] for label in dict.fromkeys(judgement.support) if label in spans],
                [findings[label].id for label in judgement.support if label in findings],
            )
            for _, sentences in batch[: items.shown]
            for claim in sentences
            if (judgement := reply.claims.get(names[claim.id]))
        }
        rest = batch[items.shown :]
        return rulings | (await self._judge(step, rest, doubts) if rest else {})

    async def _repair(
        self, step: Step, batch: Sequence[Item], faults: Mapping[str, str]
    ) -> list[Sentence]:
        claims = [sentence for _, sentences in batch for sentence in sentences]
        names = dict(zip((claim.id for claim in claims), claim_labels(len(claims)), strict=True))
        citable = await asyncio.to_thread(self._citable, claims)
        labels = {claim.id: label for label, claim in citable.findings.items()}
        labels |= {id_: citable.passages.label(id_) for claim in claims for id_ in claim.evidence}
        rows = self._rows(batch, names, labels, lambda s: {"fault": faults[s.id]})
        items = TruncatableList(rows, least=1)
        findings = (self._finding(label, each) for label, each in citable.findings.items())
        variables = {
            "claims": items,
            "passages": citable.passages.items,
            "findings": TruncatableList(findings),
        }
        choices = {**citable.choices, "claims": list(names.values())}
        try:
            reply = await step.ask(
                "verifier", "repair", Repairs, variables, choices=choices, share=CHECKING
            )
        except CallError as error:
            step.record_failure(step.translate("stage_verification"), error)
            return []
        mended = []
        for row, sentences in batch[: items.shown]:
            for claim in sentences:
                if (line := reply.claims.get(names[claim.id])) and line.text.strip():
                    if row.kind in ("heading", "header"):
                        line = Line(cites=[], kind="link", text=line.text)
                    mended.append(citable.sentence(claim.id, line, is_code=row.kind == "code"))
        rest = batch[items.shown :]
        return mended + (await self._repair(step, rest, faults) if rest else [])

    def _citable(self, claims: Sequence[Sentence]) -> Citable:
        """What the claims cite, then whatever else in hand is nearest to each of them."""
        cited = self.checks.passages(*claims)
        others = [each for each in self.offered if each not in cited]
        spare = within(interleave(ranked(others, claim.text) for claim in claims), _SPARE_TOKENS)
        findings = {each.id: each for each in self.checks.premises(*claims)}
        known = [each for each in self.checks.findings.values() if each not in claims]
        for claim in claims:
            scores = bm25(claim.text, [each.text for each in known])
            nearest = sorted(range(len(known)), key=lambda at: -scores[at])[:_SPARE_FINDINGS]
            findings |= {known[at].id: known[at] for at in nearest}
        passages = LabelledPassages.of(distinct([*cited, *spare]), least=0)
        return Citable(self.step, passages, label_findings(findings.values()), self.checks.pool)

    def _rows(
        self,
        batch: Sequence[Item],
        names: Mapping[str, str],
        labels: Mapping[str, str],
        notes: Callable[[Sentence], dict[str, str]],
    ) -> Iterator[str]:
        """Each row whole, with the sentences in question marked as claims."""
        before: Row | None = None
        for row, sentences in batch:
            parts = []
            for id_, column in zip(row.ids, map(self.text_of, row.columns), strict=True):
                if not (sentence := self.current.get(id_)):
                    parts.append("[removed]\n")
                elif sentence not in sentences:
                    parts.append(fenced(f"{column}: " * bool(column) + sentence.text) + "\n")
                else:
                    cites = (
                        labels.get(name, "") for name in (*sentence.evidence, *sentence.premises)
                    )
                    attributes = {
                        "kind": row.kind if row.kind in ("heading", "code") else sentence.kind,
                        "cites": " ".join(filter(None, cites)),
                        "column": column,
                        "arithmetic": "; ".join(sentence.arithmetic),
                    }
                    text = views.sentence(sentence)
                    parts.append(
                        tag("claim", text, label=names[id_], **attributes, **notes(sentence))
                    )
            below = (self.text_of(claim.id) for claim in row.covers if claim.id not in names)
            if unseen := " ".join(filter(None, below)):
                parts.append(tag("below", unseen[:2000]))
            is_new = not before or before.section.id != row.section.id
            is_alone = is_new or row.follows not in (before or row).ids
            opens = row.block and (not before or before.block is not row.block)
            yield container(
                "row",
                "".join(parts),
                section=row.section.title if is_new and row.kind != "heading" else "",
                table=self.text_of(row.caption) if opens else "",
                after=self.text_of(row.follows) if is_alone and opens else "",
            )
            before = row


def _after_their_sources(
    batch: Sequence[Item], rows: Iterable[str], labels: Mapping[str, str], texts: dict[str, str]
) -> Iterator[str]:
    """Each row after those of its passages and findings that no earlier row has shown."""
    for (_, sentences), row in zip(batch, rows, strict=True):
        cited = (labels.get(id_, "") for s in sentences for id_ in (*s.evidence, *s.premises))
        yield "".join(texts.pop(label, "") for label in cited) + row
