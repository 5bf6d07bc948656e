"""The Verifier: checks by code, a model's judgement, one repair, then quotation or removal."""

import asyncio
from collections.abc import Collection, Mapping, Sequence

from langgraph.types import Command

from sounding.domain.events import RetrievedEvidence
from sounding.domain.figures import figures, ungrounded
from sounding.domain.mending import leans_back, orphans, remove
from sounding.domain.report import Block, Section, Sentence
from sounding.domain.sanitize import sanitize
from sounding.researching.judging import UNJUDGED, Judge
from sounding.researching.quotations import quotation_for, quote
from sounding.researching.relevance import echoes
from sounding.runtime.state import State
from sounding.runtime.step import Next, Step


async def verifier(state: State, step: Step) -> Next:
    """Verify whatever is new or changed since its section was last verified."""
    step, pool = step.at("verifier", cause="writer"), await step.pool()
    sections = [await step.load(Section, key) for _, key in sorted(state["sections"].items())]
    pending = [s for s in sections if any(not x.checked for b in s.blocks for x in b.sentences)]
    verified = await asyncio.gather(*(verify(step.at(s.id), s, pool) for s in pending))
    return Command(update={"sections": {s.id: await step.save(s) for s in verified}})


async def verify(step: Step, section: Section, pool: Mapping[str, RetrievedEvidence]) -> Section:
    """The section with only checked sentences in it."""
    return await _Verification(step, section, pool).run()


class _Verification:
    def __init__(self, step: Step, section: Section, pool: Mapping[str, RetrievedEvidence]) -> None:
        self.step, self.section, self.pool = step, section, dict(pool)
        settings = {id_: text for b in section.blocks for id_, text in _settings(b).items()}
        self.judge = Judge(step, self.pool, settings)
        self.cells = {
            s.id: (b, row) for b in section.blocks if b.header for row in b.rows for s in row
        }

    async def run(self) -> Section:
        blocks = self.section.blocks
        pending = [s for block in blocks for s in block.sentences if not s.checked]
        first = {s.id: self._cleaned(s) for s in pending}
        faults = await self._faults(list(first.values()), "judge")
        repairable = [first[id_] for id_, fault in faults.items() if fault != UNJUDGED]
        repaired = [self._cleaned(s) for s in await self.judge.repairs(repairable, faults)]
        again = await self._faults(repaired, "rejudge")
        mended = {s.id: s for s in repaired if s.id not in again}
        mended |= await self._quoted([first[id_] for id_ in faults if id_ not in mended])
        current, gone = first | mended, faults.keys() - mended.keys()
        kept = tuple(filter(None, (self._finished(block, current, gone) for block in blocks)))
        published = {s.id: s for block in kept for s in block.sentences if s.text}
        for id_, sentence in first.items():
            if sentence.is_claim or id_ in faults:
                self._note(sentence, published.get(id_), faults.get(id_, ""))
        return self.section.model_copy(update={"blocks": kept})

    def _note(self, first: Sentence, published: Sentence | None, fault: str) -> None:
        self.step.emit(
            "verdict",
            claim=first.id,
            is_claim=first.is_claim,
            verdict=published.verdict if published else "removed",
            text=(published or first).text,
            evidence=list((published or first).evidence),
            first_text=first.text if fault else "",
            fault=fault or ("" if published else "it leaned on a sentence that was removed"),
            judge=self.judge.model,
        )

    def _cleaned(self, sentence: Sentence) -> Sentence:
        evidence = self.judge.evidence(sentence)
        text = sanitize(sentence.text, self.step.grounds(evidence))
        ids = tuple(each.evidence.id for each in evidence)
        return sentence.model_copy(update={"text": text, "evidence": ids})

    def _code_fault(self, sentence: Sentence) -> str:
        block, row = self.cells.get(sentence.id, (None, (sentence,)))
        # A row's label, such as a year, cites nothing: it rests on what the row's cells cite.
        evidence = self.judge.evidence(*([sentence] if sentence.is_claim else row))
        if sentence.is_claim and not any(char.isalnum() for char in sentence.text):
            return "it says nothing"
        if sentence.is_claim and not evidence:
            return "it cites no passage"
        if missing := ungrounded(sentence.text, self.step.grounds(evidence)):
            return f"no passage that it cites holds {', '.join(missing[:5])}"
        if sentence.is_claim and not figures(sentence.text):
            setting = (block.caption, *block.header, row[0].text) if block else ()
            brief, text = self.step.brief, " ".join([sentence.text, *setting])
            premises = [brief.own_words] if sentence.kind == "analysis" else []
            if not echoes(text, brief.language, evidence, premises):
                return "it has no word in common with the passages that it cites"
        return ""

    async def _faults(self, sentences: Sequence[Sentence], name: str) -> dict[str, str]:
        """Why each failing sentence fails."""
        faults = await asyncio.to_thread(lambda: {s.id: self._code_fault(s) for s in sentences})
        to_judge = [s for s in sentences if s.text and not faults[s.id]]
        if to_judge and self.step.ablates("no_verifier"):
            self.step.gap(self.step.translate("stage_verification"), self.step.translate("why_off"))
        else:
            faults |= await self.judge.faults(to_judge, name)
        return {id_: fault for id_, fault in faults.items() if fault}

    async def _quoted(self, failed: Sequence[Sentence]) -> dict[str, Sentence]:
        """For failed facts in running text, the source's own sentence on the same point."""
        said = [s.text for s in self.section.claims if s.id not in {f.id for f in failed}]
        quoted = {}
        for sentence in failed:
            if sentence.kind == "fact" and sentence.id not in self.cells:
                cited = self.judge.evidence(sentence)
                if found := await quotation_for(self.step, sentence.text, cited, said):
                    self.pool[found.evidence.id] = found
                    self.step.found([found])
                    said.append(found.evidence.quote)
                    quoted[sentence.id] = quote(sentence.id, found)
        return quoted

    def _finished(
        self, block: Block, current: Mapping[str, Sentence], gone: Collection[str]
    ) -> Block | None:
        if all(sentence.checked for sentence in block.sentences):
            return block
        rows = tuple(
            tuple(current.get(s.id, s).model_copy(update={"checked": True}) for s in row)
            for row in block.rows
        )
        block = block.model_copy(update={"rows": rows})
        if not (mended := remove(block, {*gone, *orphans(block, gone)})):
            return None
        evidence = self.judge.evidence(*mended.sentences)
        if block.header and not evidence:
            return None
        values = _values(mended) if mended.kind == "chart" else ()
        return mended.model_copy(
            update={
                "kind": "table" if mended.kind == "chart" and not values else mended.kind,
                "values": values,
                "caption": self.step.printable(mended.caption, evidence),
                "header": tuple(self.step.printable(text, evidence) for text in mended.header),
            }
        )


def _settings(block: Block) -> dict[str, str]:
    settings = {}
    for row in block.rows:
        for column, sentence in enumerate(row):
            if block.header:
                place = f"row: {row[0].text}; column: {block.header[column]}"
                settings[sentence.id] = f"table cell; {place}; table: {block.caption}"
            elif column and leans_back(sentence.text):
                settings[sentence.id] = f"follows: {row[column - 1].text}"
    return settings


def _values(chart: Block) -> tuple[float, ...]:
    """A chart draws only numbers that were read by code from verified cells."""
    values = []
    for row in chart.rows:
        stated = figures(row[1].text) if len(row) == 2 and row[1].is_claim else []
        if len(stated) != 1 or stated[0].value is None:
            return ()
        values.append(stated[0].value)
    return tuple(values) if len(values) > 1 else ()
