"""The Verifier: checks by code, a model's judgement, one repair, then quotation or removal."""

import asyncio
from collections.abc import Collection, Mapping, Sequence

from sounding.domain.events import ClaimJudged, RetrievedEvidence
from sounding.domain.figures import figures
from sounding.domain.mending import antecedents, dependants
from sounding.domain.patches import with_sentences
from sounding.domain.report import Block, Section, Sentence
from sounding.researching.checks import Checks
from sounding.researching.judging import Item, Judge, Ruling
from sounding.researching.quotations import (
    closest_private,
    join_spans,
    quotation_for,
    quote,
    span_of,
    split_sentences,
)
from sounding.researching.relevance import echoes
from sounding.researching.rows import Row, rebuild, rows_of, standalone_texts
from sounding.runtime.step import Step

_UNJUDGED = "no model could judge it"
_ORPHANED = "it leaned on a sentence that was removed"
_ROUNDS = 3
"""A sentence is repaired once. The extra round serves those that leaned on one that then failed."""


async def verify(
    step: Step,
    sections: Sequence[Section],
    pool: Mapping[str, RetrievedEvidence],
    *,
    offered: Sequence[RetrievedEvidence] = (),
    rest: Sequence[Section] = (),
) -> list[Section]:
    """The sections with only verified sentences. One that was verified before keeps its verdict.

    A repair may cite the `offered` passages, and the claims in the `rest` of the report.
    """
    return await _Verification(step, sections, pool, offered, rest).run()


class _Verification:
    def __init__(
        self,
        step: Step,
        sections: Sequence[Section],
        pool: Mapping[str, RetrievedEvidence],
        offered: Sequence[RetrievedEvidence],
        rest: Sequence[Section],
    ) -> None:
        self.step, self.sections = step, sections
        self.rows = [row for section in sections for row in rows_of(section, [*sections, *rest])]
        self.row_of = {id_: row for row in self.rows for id_ in row.ids}
        self.first = {s.id: _with_basis(s, row) for row in self.rows for s in row.sentences}
        self.current = dict(self.first)
        findings = {claim.id: claim for section in rest for claim in section.claims}
        self.checks = Checks(step, dict(pool), findings, standalone_texts(rest))
        self.judge = Judge(step, self.checks, self.current, offered)
        self.faults: dict[str, str] = {}
        """Each sentence's first fault."""
        self.judged_over: dict[str, list[str]] = {}
        """For each heading that has passed, the claims that then stood under it."""

    async def run(self) -> list[Section]:
        pending = asked = [id_ for id_, sentence in self.first.items() if not sentence.checked]
        tried: set[str] = set()
        orphans: set[str] = set()
        for round_ in range(1, _ROUNDS + 1):
            faults = await self._check(pending, f"judge{round_}")
            spent = {id_ for id_, fault in faults.items() if id_ in tried or fault == _UNJUDGED}
            orphans |= await self._give_up(set(faults) if round_ == _ROUNDS else spent, faults)
            faults = {id_: faults[id_] for id_ in faults.keys() - spent}
            faults = dict.fromkeys(orphans, _ORPHANED) | faults
            if round_ == _ROUNDS or not faults:
                break
            self.faults = faults | self.faults
            repaired = await self.judge.repair(self._items(faults), faults, f"repair{round_}")
            mended = self._mended(repaired, orphans)
            changed = {id_ for id_, s in mended.items() if s.text != self.current[id_].text}
            self.current |= mended
            tried |= faults.keys()
            orphans = await self._give_up(faults.keys() - mended.keys(), faults) - mended.keys()
            pending = list({*mended, *self._stale(changed)} & self.current.keys() - orphans)
            pending += self._unfounded_headings() - mended.keys() if pending else ()
        while orphans:
            self.faults = dict.fromkeys(orphans, _ORPHANED) | self.faults
            orphans = await self._give_up(orphans, {})
        await self._give_up(await self._check(self._unfounded_headings(), "headings"), {})
        gone = self.first.keys() - self.current.keys()
        verified = [rebuild(each, self.first | self.current, gone) for each in self.sections]
        published = {
            s.id: s for each in verified for b in each.blocks for s in b.sentences if s.text
        }
        for id_, first in self.first.items():
            is_label = not self.row_of[id_].block
            now = self.current.get(id_) if is_label else published.get(id_)
            if (first.kind != "link" or id_ in self.faults) and (id_ in asked or now != first):
                self._record(first, now)
        return verified

    def _items(self, ids: Collection[str]) -> list[Item]:
        items = ((row, [self.current[i] for i in row.ids if i in ids]) for row in self.rows)
        return [item for item in items if item[1]]

    def _blocks(self) -> list[tuple[Block, ...]]:
        """Each section's blocks as they now stand, with the removed sentences still in place."""
        return [
            with_sentences(section.blocks, lambda s: self.current.get(s.id, s))
            for section in self.sections
        ]

    def _mended(self, repaired: Sequence[Sentence], orphans: set[str]) -> dict[str, Sentence]:
        """The repairs that count. An orphan must be reworded, unless what it leans on was."""
        leaning = {id_: on for blocks in self._blocks() for id_, on in antecedents(blocks).items()}
        mended: dict[str, Sentence] = {}
        for sentence in repaired:
            id_ = sentence.id
            is_stranded = id_ in orphans and not any(s.id in mended for s in leaning.get(id_, ()))
            if not is_stranded or sentence.text != self.current[id_].text:
                mended[id_] = _with_basis(sentence, self.row_of[id_])
        return mended

    def _dependants(self, changed: Collection[str]) -> set[str]:
        found = (id_ for blocks in self._blocks() for id_ in dependants(blocks, changed))
        return self.current.keys() & found

    def _stale(self, changed: Collection[str]) -> set[str]:
        """What was judged in the light of these: prose that leans on them, and cells they label."""
        found = self._dependants(changed)
        for row in self.rows:
            if row.kind == "cells":
                is_relabelled = row.ids[0] in changed or row.caption in changed
                cells = zip(row.ids, row.columns, strict=True)
                found.update(id_ for id_, column in cells if is_relabelled or column in changed)
        standing = found & self.current.keys()
        return {id_ for id_ in standing if self.current[id_].kind not in ("quote", "user")}

    def _under(self, heading: str) -> list[str]:
        return [self.judge.text_of(claim.id) for claim in self.row_of[heading].covers]

    def _unfounded_headings(self) -> set[str]:
        """Those that may have passed on the strength of a claim that has since changed or gone."""
        standing = self.judged_over.keys() & self.current.keys()
        return {id_ for id_ in standing if self.judged_over[id_] != self._under(id_)}

    async def _check(self, ids: Collection[str], name: str) -> dict[str, str]:
        """Mark the sentences that pass as verified, and return why the others fail."""
        faults, doubts = await asyncio.to_thread(self._check_by_code, ids)
        self.judged_over = {id_: over for id_, over in self.judged_over.items() if id_ not in ids}
        passing = [id_ for id_ in self.first if id_ in ids and id_ not in faults]
        for id_ in passing:
            await self._quote_listing(id_)
        judged = {id_ for id_ in passing if self._needs_judge(self.current[id_])}
        rulings: dict[str, Ruling] = {}
        if judged and self.step.ablates("no_verifier"):
            self.step.gap(self.step.translate("stage_verification"), self.step.translate("why_off"))
            judged = set()
        elif judged:
            rulings = await self.judge.judge(self._items(judged), doubts, name)
        for id_ in passing:
            ruling = rulings.get(id_)
            if id_ in judged and not ruling and not self._is_harmless_heading(id_):
                faults[id_] = (
                    _UNJUDGED if id_ in self.judge.unjudged else "the judge passed over it"
                )
            elif ruling and ruling.judgement.verdict != "supported":
                faults[id_] = f"{ruling.judgement.verdict}: {ruling.judgement.reason}"
            else:
                self.current[id_] = await self._accept(self.current[id_], ruling)
                if ruling and self.row_of[id_].kind == "heading":
                    self.judged_over[id_] = self._under(id_)
        self.faults = faults | self.faults
        return faults

    def _check_by_code(self, ids: Collection[str]) -> tuple[dict[str, str], dict[str, str]]:
        faults, doubts = {}, {}
        for id_ in ids:
            sentence, row = self.current[id_], self.row_of[id_]
            if fault := self.checks.fault(sentence, row):
                faults[id_] = fault
            elif row.kind != "code":
                doubts[id_] = ", ".join(self.checks.figure_faults(sentence, row).doubtful)
        return faults, doubts

    def _needs_judge(self, sentence: Sentence) -> bool:
        """A table's labels are not judged: its cells are, and under those labels."""
        row = self.row_of[sentence.id]
        is_row_label = row.kind == "cells" and row.ids[0] == sentence.id and sentence.kind == "link"
        return (
            bool(sentence.text)
            and sentence.kind != "quote"
            and not is_row_label
            and row.kind != "header"
        )

    def _is_harmless_heading(self, id_: str) -> bool:
        """When no model can be asked, a heading stands if it is in the words of its evidence."""
        row, brief = self.row_of[id_], self.step.brief
        if row.kind != "heading" or id_ not in self.judge.unjudged:
            return False
        evidence = self.checks.evidence(*row.covers)
        return echoes(self.current[id_].text, brief.language, evidence, [brief.own_words])

    async def _quote_listing(self, id_: str) -> None:
        """Code that a cited passage holds exactly is a quotation, and needs no judge."""
        listing = self.current[id_]
        for found in self.checks.evidence(listing) if self.row_of[id_].kind == "code" else ():
            if span := await span_of(self.step, found, listing.text):
                self._keep([span])
                self.current[id_] = quote(id_, span).model_copy(update={"text": listing.text})
                return

    async def _accept(self, sentence: Sentence, ruling: Ruling | None) -> Sentence:
        """The sentence as published: its evidence is what the judge named, own or inherited."""
        row = self.row_of[sentence.id]
        update: dict[str, object] = {"checked": True}
        if ruling:
            update["refers_back"] = ruling.judgement.refers_back and row.ids[0] != sentence.id
        if row.kind == "code" and sentence.kind != "quote":
            missing = self.checks.figure_faults(sentence, row).missing
            if any(map(figures, missing)):  # its values are the writer's own
                sentence = sentence.model_copy(update={"kind": "illustration"})
        if not sentence.is_claim:
            return sentence.model_copy(update={**update, "evidence": (), "premises": ()})
        if ruling and (ruling.spans or ruling.premises):
            update["is_evidence_borrowed"] = False
        elif ruling:
            spans = await closest_private(self.step, sentence, self.checks.passages(sentence))
            ruling = Ruling(ruling.judgement, spans, list(sentence.premises) if spans else [])
        if ruling and (ruling.spans or ruling.premises):
            sentence = await self._narrow(sentence, ruling)
        premises = self.checks.premises(sentence)
        update["evidence"] = tuple(each.evidence.id for each in self.checks.evidence(sentence))
        update["premises"] = tuple(premise.id for premise in premises)
        if sentence.kind == "fact" and any(each.kind == "analysis" for each in premises):
            update["kind"] = "analysis"  # restating an inference does not make it a fact
        return sentence.model_copy(update=update)

    async def _narrow(self, cited: Sentence, ruling: Ruling) -> Sentence:
        """Keep what the judge named, and whatever more of the citation holds a figure of it."""
        row = self.row_of[cited.id]
        spans, premises = list(ruling.spans), list(ruling.premises)

        def resting_on(spans: Sequence[RetrievedEvidence], premises: Sequence[str]) -> Sentence:
            self.checks.pool |= {
                s.evidence.id: s for s in spans if s.evidence.id not in self.checks.pool
            }
            evidence = tuple(span.evidence.id for span in spans)
            return cited.model_copy(update={"evidence": evidence, "premises": tuple(premises)})

        def faults(spans: Sequence[RetrievedEvidence], premises: Sequence[str]) -> int:
            return len(self.checks.figure_faults(resting_on(spans, premises), row))

        allowed = len(self.checks.figure_faults(cited, row))
        if (left := faults(spans, premises)) > allowed:
            passages = self.checks.passages(cited)
            parts = [part for each in passages for part in await split_sentences(self.step, each)]
            options: list[tuple[list[RetrievedEvidence], list[str]]]
            options = [([part], []) for part in parts] + [([], [id_]) for id_ in cited.premises]
            for more_spans, more_premises in options:
                if (fewer := faults(spans + more_spans, premises + more_premises)) < left:
                    spans, premises, left = spans + more_spans, premises + more_premises, fewer
        if left > allowed or self.checks.fault(resting_on(spans, premises), row):
            return cited
        spans = await join_spans(self.step, spans)
        self._keep(spans)
        return resting_on(spans, premises)

    def _keep(self, evidence: Sequence[RetrievedEvidence]) -> None:
        self.checks.pool |= {each.evidence.id: each for each in evidence}
        self.step.found(evidence)

    async def _give_up(self, ids: Collection[str], faults: Mapping[str, str]) -> set[str]:
        """Put the source's own sentence in a failed fact's place, or else remove it.

        Returns the sentences of prose that leaned on these.
        """
        orphans = self._dependants(ids)
        failed = [self.current.pop(id_) for id_ in self.first if id_ in ids and id_ in self.current]
        for sentence in failed:
            if sentence.kind == "fact" and self.row_of[sentence.id].kind == "prose":
                said = [each.text for each in self.current.values() if each.is_claim]
                cited = self.checks.evidence(sentence, self.first[sentence.id])
                if faults.get(sentence.id, _ORPHANED) != _ORPHANED and (
                    found := await quotation_for(self.step, sentence.text, cited, said)
                ):
                    self._keep([found])
                    self.current[sentence.id] = quote(sentence.id, found)
        return orphans - set(ids)

    def _record(self, first: Sentence, published: Sentence | None) -> None:
        fault = self.faults.get(first.id, "" if published else _ORPHANED)
        self.step.emit(
            ClaimJudged(
                claim=first.id,
                is_claim=(published or first).is_claim,
                verdict=published.verdict if published else "removed",
                text=(published or first).text,
                evidence=(published or first).evidence,
                fault=fault,
                first_text=first.text if fault else "",
                first_evidence=tuple(f.evidence.id for f in self.checks.evidence(first) if fault),
                judge=self.judge.model,
            )
        )


def _with_basis(sentence: Sentence, row: Row) -> Sentence:
    """An inference that cites nothing rests on what its row cites, or else its block or section."""
    if sentence.kind != "analysis" or sentence.evidence or sentence.premises:
        return sentence
    for around in (row.sentences, row.block.sentences if row.block else (), row.section.claims):
        evidence = dict.fromkeys(id_ for each in around for id_ in each.evidence)
        premises = dict.fromkeys(id_ for each in around for id_ in each.premises)
        if evidence or premises:
            basis = {"evidence": (*evidence,), "premises": (*premises,)}
            return sentence.model_copy(update={**basis, "is_evidence_borrowed": True})
    return sentence
