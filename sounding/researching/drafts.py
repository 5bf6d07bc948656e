"""Text as a model writes it, and its conversion to unverified blocks with ids and citations."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Literal

from sounding.domain.events import RetrievedEvidence
from sounding.domain.report import Block, Plot, Section, Sentence, Style
from sounding.domain.sanitize import parse_inline, sanitize, sanitize_code
from sounding.models.schema import Label, Reply, labels
from sounding.researching import views
from sounding.researching.passages import LabelledPassages
from sounding.runtime.step import Step

_ARITHMETIC = re.compile(r" ?\{=([^{}]{1,200})\}")
_PLOTS: dict[str, Plot] = {
    "chart": "bar",
    "stacked_chart": "stacked_bar",
    "line_chart": "line",
    "scatter_chart": "scatter",
}


class Line(Reply):
    cites: list[Label]
    kind: Literal["fact", "analysis", "link", "illustration"]
    text: str


class DraftBlock(Reply):
    kind: Literal[
        "paragraph",
        "subheading",
        "list",
        "steps",
        "table",
        "code",
        "chart",
        "stacked_chart",
        "line_chart",
        "scatter_chart",
    ]
    caption: str
    header: list[str]
    rows: list[list[Line]]


def label_findings(claims: Iterable[Sentence]) -> dict[str, Sentence]:
    """Verified claims as F1, F2…, for a synthesis to cite."""
    return {f"F{number}": claim for number, claim in enumerate(claims, 1)}


@dataclass
class Citable:
    """What a writer was shown: passages, and findings. It turns the labels into ids."""

    step: Step
    passages: LabelledPassages
    findings: Mapping[str, Sentence] = field(default_factory=dict)
    pool: Mapping[str, RetrievedEvidence] = field(default_factory=dict)
    """Holds the findings' evidence."""

    @property
    def choices(self) -> dict[str, list[str]]:
        passages = self.passages.names
        return {"labels": [*passages, *self.findings] if self.findings else labels(len(passages))}

    def draft(self, sections: Sequence[Section]) -> Sequence[str]:
        """The sections with a label before each finding."""
        names = {claim.id: f"[{name}] " for name, claim in self.findings.items()}
        return views.draft(sections, lambda s: names.get(s.id, "") + views.sentence(s), least=1)

    def sentence(self, id_: str, line: Line, *, is_code: bool = False) -> Sentence:
        evidence = self.passages.chosen(line.cites)
        premises = [self.findings[n] for n in dict.fromkeys(line.cites) if n in self.findings]
        inherited = [self.pool[name] for premise in premises for name in premise.evidence]
        grounds = [*self.step.grounds([*evidence, *inherited]), *(p.text for p in premises)]
        styles: tuple[Style, ...]
        if is_code:
            text, styles, arithmetic = sanitize_code(line.text), (), []
        else:
            text, styles = parse_inline(_ARITHMETIC.sub("", line.text), grounds)
            arithmetic = _ARITHMETIC.findall(line.text)
        if not line.text.strip():
            return Sentence(id=id_, text="", kind="link")
        kind = "analysis" if is_code else line.kind
        return Sentence(
            id=id_,
            text=text,
            kind="fact" if kind == "link" and (evidence or premises) else kind,
            evidence=tuple(each.evidence.id for each in evidence),
            premises=tuple(premise.id for premise in premises),
            arithmetic=tuple(arithmetic),
            styles=styles,
        )

    def blocks(self, drafts: Iterable[DraftBlock], prefix: str) -> tuple[Block, ...]:
        """Ids are the prefix with b1, b2… for blocks and c1, c2… for sentences."""
        ids = (f"{prefix}c{number}" for number in count(1))
        parts = (part for draft in drafts for part in _parts(draft))
        return tuple(self._block(f"{prefix}b{n}", part, ids) for n, part in enumerate(parts, 1))

    def _block(self, id_: str, draft: DraftBlock, ids: Iterator[str]) -> Block:
        is_code = draft.kind == "code"
        rows = [[self.sentence(next(ids), x, is_code=is_code) for x in row] for row in draft.rows]
        fields: dict[str, object] = {"kind": draft.kind}
        if is_code:
            is_name = re.fullmatch(r"[\w+#-]{1,20}", draft.caption, re.ASCII)
            fields["language"] = draft.caption.lower() if is_name else ""
        elif draft.kind == "table" or draft.kind in _PLOTS:
            width = max(len(draft.header), *map(len, rows))
            for row in rows:
                row += [
                    Sentence(id=next(ids), text="", kind="link") for _ in range(width - len(row))
                ]
            cited = self.passages.chosen(c for row in draft.rows for x in row for c in x.cites)
            grounds = self.step.grounds(cited)
            header = [sanitize(text, grounds) for text in draft.header]
            fields |= {"caption": sanitize(draft.caption, grounds)}
            fields |= {"header": (*header, *[""] * width)[:width]}
            if draft.kind in _PLOTS:
                fields |= {"kind": "chart", "plot": _PLOTS[draft.kind]}
        return Block.model_validate({"id": id_, "rows": rows, **fields})


def _parts(draft: DraftBlock) -> Iterator[DraftBlock]:
    """The blocks that a draft stands for, each in the shape that its kind has in a report."""
    rows = [row for row in draft.rows if any(line.text.strip() for line in row)]
    lines = [line for row in rows for line in row if line.text.strip()]
    if draft.kind == "subheading":
        text = " ".join(line.text for line in lines) or draft.caption
        shapes = [[[Line(cites=[], kind="link", text=text)]]] if text.strip() else []
    elif not rows:
        shapes = []
    elif draft.kind == "code":
        cites, text = [c for x in lines for c in x.cites], "\n".join(x.text for x in lines)
        shapes = [[[Line(cites=cites, kind="analysis", text=text)]]]
    elif draft.kind == "paragraph":
        prose = [[line for line in row if line.text.strip()] for row in rows]
        shapes = [[row] for row in prose] if len(lines) > len(rows) else [[lines]]
    elif draft.kind in ("list", "steps"):
        shapes = [[[line for line in row if line.text.strip()] for row in rows]]
    else:
        shapes = [rows]
    return (draft.model_copy(update={"rows": shape}) for shape in shapes)
