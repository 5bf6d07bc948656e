"""The view model of a report. Markdown, HTML, PDF and DOCX all draw this."""

from dataclasses import dataclass

from sounding.domain.report import BlockKind, Edit, Plot


@dataclass(frozen=True)
class Marker:
    number: int
    text: str
    """As it is printed: "[2, p. 4]", or its share of "(Okafor, 2025; Li, 2024)"."""
    place: str = ""
    is_number: bool = True


@dataclass(frozen=True)
class Run:
    """A stretch of text in one style."""

    text: str
    bold: bool = False
    code: bool = False
    italic: bool = False
    link: str = ""


@dataclass(frozen=True)
class Span:
    """A sentence, cell or caption, followed by its markers."""

    runs: tuple[Run, ...] = ()
    markers: tuple[Marker, ...] = ()
    lead: str = ""
    """The space, if any, between it and the sentence before."""
    label: str = ""
    """Words that introduce an illustration or the user's own statement, with their space."""
    stop: str = ""
    """The full stop, where it follows an author-date citation."""
    id: str = ""
    kind: str = "link"
    verdict: str = ""
    """Empty unless it is a claim."""
    evidence: tuple[str, ...] = ()
    premises: tuple[str, ...] = ()
    arithmetic: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return "".join(run.text for run in self.runs)


@dataclass(frozen=True)
class Series:
    name: str
    values: tuple[float, ...]
    texts: tuple[str, ...]
    """The values as the report writes them."""


@dataclass(frozen=True)
class Chart:
    plot: Plot
    labels: tuple[str, ...]
    series: tuple[Series, ...]
    """For a scatter plot, the first is x."""
    description: str
    """Alternative text."""


@dataclass(frozen=True)
class Body:
    """One block. A chart is also a table."""

    kind: BlockKind
    rows: tuple[tuple[Span, ...], ...]
    caption: Span | None = None
    note: Span | None = None
    """A line below it, which gives its source or says that it is an example."""
    header: tuple[Span, ...] = ()
    numeric: tuple[bool, ...] = ()
    """Which columns hold only figures."""
    start: int = 1
    """The number of the first step."""
    language: str = ""
    chart: Chart | None = None


@dataclass(frozen=True)
class Part:
    title: str
    level: int
    """1 for a section, 2 for a subsection."""
    bodies: tuple[Body, ...]


@dataclass(frozen=True)
class Entry:
    """One source in the bibliography."""

    number: int
    label: str
    """Its number in brackets, or empty in an author-date style."""
    title: str
    """Empty if a citation style has put the whole entry in `details`."""
    details: tuple[tuple[Span, ...], ...]
    listing: str = ""
    """A calculation's inputs, code and result."""


@dataclass(frozen=True)
class Difference:
    """What happened to one section since the earlier report."""

    summary: str
    edits: tuple[Edit, ...]


@dataclass(frozen=True)
class Page:
    title: str
    date: str
    notices: tuple[str, ...]
    earlier: str
    """The line that names the earlier report."""
    differences: tuple[Difference, ...]
    parts: tuple[Part, ...]
    limits_title: str
    limits: tuple[str, ...]
    judge: str
    """The sentence on who judged support."""
    sources_title: str
    entries: tuple[Entry, ...]

    @property
    def has_few_edits(self) -> bool:
        """Whether the changed sentences are few enough to stand above the report."""
        return sum(len(difference.edits) for difference in self.differences) <= 5
