"""The Verifier's checks by code, which no model can overrule."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from sounding.domain.events import RetrievedEvidence
from sounding.domain.figures import check_figures, evaluate, figures
from sounding.domain.report import Sentence
from sounding.domain.sanitize import invented_addresses
from sounding.researching.relevance import echoes
from sounding.researching.rows import Row
from sounding.runtime.step import Step
from sounding.tools.language import is_written_in

_UNRELATED = "it has no word in common with the passages that it cites"


@dataclass
class FigureFaults:
    missing: list[str] = field(default_factory=list)
    doubtful: list[str] = field(default_factory=list)
    arithmetic: str = ""

    def __len__(self) -> int:
        return 2 * (len(self.missing) + bool(self.arithmetic)) + len(self.doubtful)


@dataclass
class Checks:
    step: Step
    pool: dict[str, RetrievedEvidence]
    findings: Mapping[str, Sentence]
    """The report's verified claims by id, on which others may rest."""
    standalone: Mapping[str, str]
    """The text of each of those, with what it needs to be understood."""

    def passages(self, *sentences: Sentence) -> list[RetrievedEvidence]:
        ids = dict.fromkeys(id_ for sentence in sentences for id_ in sentence.evidence)
        return [self.pool[id_] for id_ in ids if id_ in self.pool]

    def premises(self, *sentences: Sentence) -> list[Sentence]:
        ids = dict.fromkeys(id_ for sentence in sentences for id_ in sentence.premises)
        return [self.findings[id_] for id_ in ids if id_ in self.findings]

    def evidence(self, *sentences: Sentence) -> list[RetrievedEvidence]:
        """What the sentences cite, and what they inherit from their premises."""
        return self.passages(*sentences, *self.premises(*sentences))

    def figure_faults(self, sentence: Sentence, row: Row) -> FigureFaults:
        """A claim's figures come from what it cites, and a label's from the text around it."""
        basis = [sentence] if sentence.is_claim else [*row.section.claims, *row.covers]
        grounds = self.step.grounds(self.evidence(*basis))
        grounds += [self.standalone[each.id] for each in self.premises(*basis)]
        is_assumed = sentence.kind == "illustration"
        try:
            for expression in sentence.arithmetic:
                grounds.append(evaluate(expression, None if is_assumed else grounds))
        except ValueError as error:
            return FigureFaults(arithmetic=f"its arithmetic is refused: {error}")
        if is_assumed:
            results = grounds[len(grounds) - len(sentence.arithmetic) :]
            return FigureFaults(arithmetic=_unstated(sentence, results))
        found = check_figures(_unquoted_code(sentence), grounds, items=_items(sentence, row))
        return FigureFaults(list(found.missing), list(found.doubtful))

    def fault(self, sentence: Sentence, row: Row) -> str:
        """Why code refuses a sentence, or ""."""
        evidence, brief = self.evidence(sentence), self.step.brief
        if sentence.is_claim and not any(char.isalnum() for char in sentence.text):
            return "it says nothing"
        if sentence.is_claim and not evidence:
            return "it cites no passage"
        if row.kind == "code":
            if invented_addresses(f"{sentence.text}\n", self.step.grounds(evidence)):
                return "it holds an address that no passage gives"
            return "" if self._echoes(sentence, row) else _UNRELATED
        faults = self.figure_faults(sentence, row)
        if faults.missing:
            return f"no passage that it cites holds {', '.join(faults.missing[:5])}"
        if faults.arithmetic:
            return faults.arithmetic
        if row.kind in ("prose", "heading") and not is_written_in(_prose(sentence), brief.language):
            return f"it is not in the report's language, {brief.language}"
        if sentence.is_claim and not figures(sentence.text) and not self._echoes(sentence, row):
            return _UNRELATED
        return ""

    def _echoes(self, sentence: Sentence, row: Row) -> bool:
        brief, text = self.step.brief, sentence.text
        others = [each.text for each in self.premises(sentence)]
        if row.kind == "cells" and row.block:
            text = " ".join([text, row.block.caption, *row.block.header, row.sentences[0].text])
        if (
            row.kind == "code"
        ):  # the words within its names count, as does all of its section's evidence
            text += " " + re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", text)
            others += [text for f in self.evidence(*row.section.claims) for text in f.grounds]
        if sentence.kind == "analysis":  # advice need share no word, if its paragraph does
            text = " ".join([text, *(each.text for each in row.sentences)])
            others.append(brief.own_words)
        return echoes(text, brief.language, self.evidence(sentence), others)


def _prose(sentence: Sentence) -> str:
    """The text without what is set as code."""
    chars = list(sentence.text)
    for style in sentence.styles:
        if style.kind == "code":
            chars[style.start : style.end] = " " * (style.end - style.start)
    return "".join(chars)


def _unquoted_code(sentence: Sentence) -> str:
    """The text without the quotation marks within code, where they quote nobody."""
    pairs = zip(sentence.text, _prose(sentence), strict=True)
    return "".join(blanked if char in "\"'" else char for char, blanked in pairs)


def _items(sentence: Sentence, row: Row) -> int:
    """The most that a sentence could be counting of the report's own items."""
    blocks = row.section.blocks
    at = blocks.index(row.block) if row.block else 0
    near = blocks[max(at - 1, 0) : at + 2] if row.block else blocks
    counts = [len(block.rows) for block in near] + [len(block.header) for block in near]
    clauses = 2 + sum(map(sentence.text.count, ",;，；、"))
    return max(*counts, len(row.sentences), len(blocks) - at, clauses)


def _unstated(sentence: Sentence, results: Sequence[str]) -> str:
    """A worked example may assume any figure, but must give the results of its own arithmetic."""
    stated = [figure.text for figure in figures(sentence.text)]
    for result in results:
        if not _any_rounds(stated, result):
            return f"its arithmetic gives {result}, which it does not state"
    return ""


def _any_rounds(stated: Iterable[str], result: str) -> bool:
    return any(not check_figures(text, [result]).missing for text in stated)
