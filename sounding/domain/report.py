"""The report as data. Every export is a pure function of `Report`."""

from collections.abc import Iterator
from typing import Literal

from sounding.domain.base import FORMAT, Data
from sounding.domain.evidence import Evidence, Source

Status = Literal["complete", "partial", "no_evidence"]
Verdict = Literal["supported", "quoted", "analysis"]
BlockKind = Literal["paragraph", "subheading", "list", "steps", "table", "chart", "code"]
Plot = Literal["bar", "stacked_bar", "line", "scatter"]


class Style(Data):
    """Characters `start:end` of a sentence's text, set in bold or as code."""

    start: int
    end: int
    kind: Literal["bold", "code"]


class Sentence(Data):
    """A claim, a link that states no fact, or an illustration. Only a claim has evidence.

    An illustration is a worked example whose figures are assumed, and is always printed as one.
    Kind "user" is the user's own statement, which no source supports, and is printed as theirs.
    `text` is plain text. A quotation's text has no quotation marks of its own.
    """

    id: str
    text: str
    kind: Literal["fact", "analysis", "quote", "link", "illustration", "user"] = "fact"
    evidence: tuple[str, ...] = ()
    premises: tuple[str, ...] = ()
    """The claims that it rests on, whose evidence it inherits."""
    arithmetic: tuple[str, ...] = ()
    """The expressions behind figures that it works out, such as "2000 * 3"."""
    styles: tuple[Style, ...] = ()
    refers_back: bool = False
    """Whether the judge found that it needs the sentence before it to be understood."""
    is_evidence_borrowed: bool = False
    """Whether its evidence is only that of the text around it, as for a piece of advice."""
    checked: bool = False

    @property
    def is_claim(self) -> bool:
        return self.kind not in ("link", "illustration", "user")

    @property
    def verdict(self) -> Verdict:
        """The verdict that a claim is published under."""
        if self.kind == "quote":
            return "quoted"
        return "analysis" if self.kind == "analysis" else "supported"


class Block(Data):
    """Rows of sentences.

    A paragraph has one row. A list has a row per item, and steps are a numbered list. A table has
    a row of cells per line, under `header`; an empty cell is a link with no text. A chart is a
    table of a label column and a column of figures for each series, with the figures as numbers in
    `values`, row by row. A subheading is one link. Code is one sentence with its line breaks: a
    quote if it is copied from a source, and otherwise an example.
    """

    id: str
    kind: BlockKind = "paragraph"
    rows: tuple[tuple[Sentence, ...], ...]
    caption: str = ""
    header: tuple[str, ...] = ()
    values: tuple[float, ...] = ()
    plot: Plot = "bar"
    language: str = ""
    """The programming language of code."""
    checked: bool = False
    """Whether its caption and header have been verified."""

    @property
    def is_grid(self) -> bool:
        return self.kind in ("table", "chart")

    @property
    def sentences(self) -> list[Sentence]:
        return [sentence for row in self.rows for sentence in row]


class Section(Data):
    """A heading and the blocks under it. "S1.2" is a subsection of "S1", which may be empty."""

    id: str
    title: str
    blocks: tuple[Block, ...] = ()
    checked: bool = False
    """Whether its title has been verified, or needs no verifying."""

    @property
    def is_subsection(self) -> bool:
        return "." in self.id

    @property
    def sentences(self) -> list[Sentence]:
        return [sentence for block in self.blocks for sentence in block.sentences]

    @property
    def claims(self) -> list[Sentence]:
        return [sentence for sentence in self.sentences if sentence.is_claim]

    @property
    def has_statements(self) -> bool:
        """Whether it is worth printing: it makes a claim, or holds the user's own words."""
        return any(sentence.is_claim or sentence.kind == "user" for sentence in self.sentences)

    @property
    def is_verified(self) -> bool:
        return self.checked and all(sentence.checked for sentence in self.sentences)

    @property
    def evidence(self) -> list[str]:
        return list(dict.fromkeys(id_ for claim in self.claims for id_ in claim.evidence))


class Gap(Data):
    """Something the report lacks. `lost` marks work that a fault or a budget cut short."""

    what: str
    why: str
    lost: bool = False


class Usage(Data):
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    searches: int = 0
    cost: float | None = None
    """In US dollars; None when a model's price is unknown."""


class Context(Data):
    """The source's text on either side of a piece of evidence."""

    before: str
    after: str


class TaskTrace(Data):
    """One search or reasoning task, for the account of how the research went."""

    id: str
    goal: str
    state: str
    after: tuple[str, ...] = ()
    queries: tuple[str, ...] = ()
    evidence: int = 0
    finding: str = ""
    """What the task found, in the model's unverified words."""


class Edit(Data):
    """Text before and after a revision. `before` is empty if it is new, `after` if it was cut."""

    before: str = ""
    after: str = ""


class Change(Data):
    """What a follow-up or a revision did to one section of the report before it.

    The title of a "source" names a file that was edited, and that of "undone" what was not done.
    """

    title: str
    kind: Literal["added", "changed", "moved", "merged", "removed", "kept", "source", "undone"]
    edits: tuple[Edit, ...] = ()


class Parent(Data):
    """The report that a follow-up or a revision started from."""

    run_id: str
    title: str = ""
    folder: str = ""
    """Where its files were written, if not in Sounding's home."""


class Report(Data):
    format: int = FORMAT
    run_id: str
    status: Status
    question: str
    language: str
    date: str
    title: str
    sections: tuple[Section, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    """What the claims cite, and the inputs of cited calculations."""
    sources: tuple[Source, ...] = ()
    context: dict[str, Context] = {}  # noqa: RUF012 - pydantic copies defaults
    gaps: tuple[Gap, ...] = ()
    assumptions: tuple[str, ...] = ()
    parent: Parent | None = None
    changes: tuple[Change, ...] = ()
    removed: int = 0
    """How many claims failed verification and were withheld."""
    digest: bool = False
    """Whether the model was trusted only to arrange quotations."""
    judge: str = ""
    """The model that judged support; empty when no claim needed judging."""
    tasks: tuple[TaskTrace, ...] = ()
    searches: tuple[str, ...] = ()
    """The query of every search, whether a task or a Researcher made it."""
    usage: Usage = Usage()
    seconds: float | None = None
    """The time that the run took."""
    roots: tuple[str, ...] = ()
    """The local files and folders that the run searched. Exports hide these paths."""
    labels: dict[str, str] = {}  # noqa: RUF012
    """The report's fixed wording, in its language: see `sounding.domain.labels`."""

    def claims(self) -> Iterator[tuple[Section, Sentence]]:
        return ((section, claim) for section in self.sections for claim in section.claims)
