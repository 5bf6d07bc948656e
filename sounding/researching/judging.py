"""The Verifier's two questions to a model: is this sentence borne out, and can it be repaired?"""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated

from sounding.domain.errors import CallError
from sounding.domain.events import RetrievedEvidence
from sounding.domain.report import Sentence
from sounding.models.budget import CHECKING
from sounding.models.judge import BATCH, Judgements, claim_labels
from sounding.models.schema import MAX_LABELS, Reply, one_of
from sounding.models.window import TruncatableList
from sounding.prompts.markup import tag
from sounding.researching.drafts import Line, sentence_of
from sounding.researching.passages import LabelledPassages, show
from sounding.runtime.step import Step

UNJUDGED = "no model could judge it"


class Repairs(Reply):
    claims: Annotated[dict[str, Line], one_of("claims")]


@dataclass
class Judge:
    step: Step
    pool: Mapping[str, RetrievedEvidence]
    settings: Mapping[str, str]
    """What a model must know to read a sentence: its table's headings, or its predecessor."""
    model: str = ""

    def evidence(self, *sentences: Sentence) -> list[RetrievedEvidence]:
        ids = dict.fromkeys(id_ for sentence in sentences for id_ in sentence.evidence)
        return [self.pool[id_] for id_ in ids if id_ in self.pool]

    async def faults(self, sentences: Sequence[Sentence], name: str) -> dict[str, str]:
        """Why each sentence that was not found supported fails."""
        work = (self._judged(step, batch) for step, batch in self._batches(sentences, name))
        return {id_: why for faults in await asyncio.gather(*work) for id_, why in faults.items()}

    async def repairs(
        self, failing: Sequence[Sentence], faults: Mapping[str, str]
    ) -> list[Sentence]:
        """New, unchecked versions of those sentences that the model could mend."""
        work = (self._repaired(*each, faults) for each in self._batches(failing, "repair"))
        return [sentence for batch in await asyncio.gather(*work) for sentence in batch]

    def _batches(
        self, sentences: Sequence[Sentence], name: str
    ) -> list[tuple[Step, Sequence[Sentence]]]:
        """As few as hold the claims, with a label for every passage that they cite."""
        batches: list[list[Sentence]] = []
        for sentence in sentences:
            joined = [*batches[-1], sentence] if batches else []
            if 0 < len(joined) <= BATCH and len(self.evidence(*joined)) <= MAX_LABELS:
                batches[-1] = joined
            else:
                batches.append([sentence])
        return [(self.step.at(f"{name}{n}"), batch) for n, batch in enumerate(batches, 1)]

    def _items(
        self, batch: Sequence[Sentence], faults: Mapping[str, str]
    ) -> tuple[TruncatableList, LabelledPassages]:
        """Each claim after those of its passages that no earlier claim has shown."""
        shelf = LabelledPassages.of(self.evidence(*batch))
        items, shown, known = [], set[str](), dict[str, str]()
        for name, sentence in zip(claim_labels(len(batch)), batch, strict=True):
            cited = {shelf.label(f.evidence.id): f for f in self.evidence(sentence)}
            passages = "".join(show([f], p, known) for p, f in cited.items() if p not in shown)
            shown.update(cited)
            claim = tag(
                "claim",
                sentence.text,
                label=name,
                kind=sentence.kind,
                cites=" ".join(cited),
                setting=self.settings.get(sentence.id, ""),
                fault=faults.get(sentence.id, ""),
            )
            items.append(passages + claim)
        return TruncatableList(items, least=1), shelf

    async def _judged(self, step: Step, batch: Sequence[Sentence]) -> dict[str, str]:
        items, _ = self._items(batch, {})
        names = claim_labels(len(batch))
        variables, choices = {"claims": items}, {"claims": names}
        try:
            reply = await step.ask(
                "verifier", "verifier", Judgements, variables, choices=choices, share=CHECKING
            )
        except CallError as error:
            step.record_failure(step.translate("stage_verification"), error)
            return {sentence.id: UNJUDGED for sentence in batch}
        self.model = step.last_model
        faults = {}
        for name, sentence in zip(names[: items.shown], batch, strict=False):
            if not (judgement := reply.claims.get(name)):
                faults[sentence.id] = "the judge passed over it"
            elif judgement.verdict != "supported":
                faults[sentence.id] = f"{judgement.verdict}: {judgement.reason}"
        rest = batch[items.shown :]
        return faults | (await self._judged(step, rest) if rest else {})

    async def _repaired(
        self, step: Step, batch: Sequence[Sentence], faults: Mapping[str, str]
    ) -> list[Sentence]:
        items, shelf = self._items(batch, faults)
        names = claim_labels(len(batch))
        variables, choices = {"claims": items}, {**shelf.choices, "claims": names}
        try:
            reply = await step.ask(
                "verifier", "repair", Repairs, variables, choices=choices, share=CHECKING
            )
        except CallError as error:
            step.record_failure(step.translate("stage_verification"), error)
            return []
        mended = [
            sentence_of(sentence.id, line, shelf.cited)
            for name, sentence in zip(names[: items.shown], batch, strict=False)
            if (line := reply.claims.get(name)) and line.text.strip()
        ]
        rest = batch[items.shown :]
        return mended + (await self._repaired(step, rest, faults) if rest else [])
