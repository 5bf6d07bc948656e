"""Citation markers: where they are printed, and their numbers in order of first use."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

from sounding.domain.errors import SoundingError
from sounding.domain.evidence import Evidence, Source
from sounding.domain.figures import figures
from sounding.domain.policy import canonical_url
from sounding.domain.report import Block, Report, Section, Sentence

MAX_MARKERS = 3
"""On one sentence."""

EvidenceIds = tuple[str, ...]


@dataclass(frozen=True)
class Citation:
    """One marker: a source's number, and the passages of it that are meant."""

    number: int
    evidence: tuple[Evidence, ...]


@dataclass
class Reference:
    """One entry of the bibliography, with every passage cited from it."""

    number: int
    source: Source
    is_printed: bool
    """Whether a printed marker refers to it."""
    evidence: dict[str, Evidence] = field(default_factory=dict)

    @property
    def inputs(self) -> list[str]:
        """For a calculation, the evidence that it drew on."""
        return [id_ for evidence in self.evidence.values() for id_ in evidence.inputs]


@dataclass
class Placement:
    """The evidence that is marked on a whole block, on its columns, and by (row, position)."""

    block: EvidenceIds = ()
    columns: dict[int, EvidenceIds] = field(default_factory=dict)
    sentences: dict[tuple[int, int], EvidenceIds] = field(default_factory=dict)

    def in_reading_order(self) -> Iterator[str]:
        sentences = (ids for _, ids in sorted(self.sentences.items()))
        return chain(self.block, *self.columns.values(), *sentences)


class Bibliography:
    """The sources of a report, numbered.

    Those that a marker refers to come first, then the inputs of their calculations, so the printed
    list has no holes. The remaining sources follow. Versions of one address share a number.
    """

    def __init__(self, report: Report) -> None:
        self.references: list[Reference] = []
        self.numbers: dict[str, int] = {}
        """By source id."""
        self._evidence = {evidence.id: evidence for evidence in report.evidence}
        self._sources = {source.id: source for source in report.sources}
        self._addresses = {
            source.id: canonical_url(source.uri) if source.kind != "calculation" else source.id
            for source in report.sources
        }
        self._by_address: dict[str, Reference] = {}
        self._given = {figure.text for figure in figures(report.question)}
        self._unmarked = {each for s in report.sections for each in self._find_unmarked(s)}
        blocks = (block for section in report.sections for block in section.blocks)
        marked = [id_ for block in blocks for id_ in self.place(block).in_reading_order()]
        cited = [id_ for _, claim in report.claims() for id_ in claim.evidence]
        for ids, is_printed in ((marked, True), (cited, False)):
            for id_ in ids:
                ids.extend(self._enter(id_, is_printed))

    @property
    def printed(self) -> list[Reference]:
        return [reference for reference in self.references if reference.is_printed]

    def cite(self, evidence_ids: Iterable[str]) -> list[Citation]:
        """One citation per source, by ascending number."""
        groups: dict[int, list[Evidence]] = {}
        for id_ in dict.fromkeys(evidence_ids):
            evidence = self._evidence[id_]
            groups.setdefault(self.numbers[evidence.source], []).append(evidence)
        return [Citation(number, tuple(groups[number])) for number in sorted(groups)]

    def place(self, block: Block) -> Placement:
        """Decide a block's markers. Sources shared by a table, column or row are marked once."""
        if block.kind == "code" and any(each.kind != "quote" for each in block.sentences):
            return Placement()  # an example is no source's code
        marks = {
            (y, x): ids
            for y, row in enumerate(block.rows)
            for x, sentence in enumerate(row)
            if (ids := self._select(sentence))
        }
        if block.kind in ("chart", "code"):
            return Placement(block=tuple(chain(*marks.values())))
        return (
            self._merge_cells(block, marks) if block.kind == "table" else Placement((), {}, marks)
        )

    def _select(self, sentence: Sentence) -> EvidenceIds:
        """The first passage of each of a sentence's most important sources."""
        if not sentence.is_claim or sentence in self._unmarked:
            return ()
        first: dict[str, str] = {}
        for id_ in sentence.evidence:
            first.setdefault(self._address(id_), id_)
        return tuple(first.values())[:MAX_MARKERS]

    def _find_unmarked(self, section: Section) -> Iterator[Sentence]:
        """The inferences whose sources the reader already has in view.

        For one with a figure of its own, that is in its paragraph. For the others it is in the
        section, or wherever the report makes the claims that it rests on.
        """
        listings = (s for block in section.blocks if block.kind == "code" for s in block.sentences)
        in_section = self._cited_by_facts(section.claims)
        in_section |= {self._address(id_) for listing in listings for id_ in listing.evidence}
        rows = (row for block in section.blocks if block.kind != "code" for row in block.rows)
        for row in rows:
            in_row = self._cited_by_facts(row)
            for claim in (each for each in row if each.kind == "analysis"):
                sources = set(map(self._address, claim.evidence))
                is_known = claim.premises or claim.is_evidence_borrowed or sources <= in_section
                stated = {each.text for each in figures(claim.text) if each.is_quantity}
                if sources <= in_row or (is_known and stated <= self._given):
                    yield claim

    def _cited_by_facts(self, sentences: Iterable[Sentence]) -> set[str]:
        facts = (each for each in sentences if each.kind in ("fact", "quote"))
        return {self._address(id_) for fact in facts for id_ in fact.evidence}

    def _merge_cells(self, block: Block, marks: dict[tuple[int, int], EvidenceIds]) -> Placement:
        def take_shared(cells: Sequence[tuple[int, int]]) -> EvidenceIds:
            """Remove and return the cells' markers, if several cells have them and all agree."""
            marked = [cell for cell in cells if cell in marks]
            sources = {frozenset(map(self._address, marks[cell])) for cell in marked}
            uncited = any(block.rows[y][x].kind in ("illustration", "user") for y, x in cells)
            unmarked = (block.rows[y][x] for y, x in cells if (y, x) not in marks)
            others = {self._address(id_) for each in unmarked for id_ in each.evidence}
            if len(marked) < 2 or len(sources) > 1 or uncited or not others <= sources.pop():
                return ()
            return tuple(id_ for cell in marked for id_ in marks.pop(cell))

        rows = [[(y, x) for x in range(len(row))] for y, row in enumerate(block.rows)]
        placement = Placement(take_shared(list(chain(*rows))), {}, marks)
        for x, name in enumerate(block.header):
            if name.strip() and (shared := take_shared([row[x] for row in rows if row[x:]])):
                placement.columns[x] = shared
        for row in rows:
            if shared := take_shared(row):
                marks[row[0]] = shared
        return placement

    def _address(self, id_: str) -> str:
        evidence = self._evidence.get(id_)
        if evidence is None or evidence.source not in self._sources:
            raise SoundingError(f"The report cites {id_}, but lacks that passage or its source.")
        return self._addresses[evidence.source]

    def _enter(self, id_: str, is_printed: bool) -> EvidenceIds:
        """Enter one piece of evidence. If it is new, return the evidence that it draws on."""
        address, evidence = self._address(id_), self._evidence[id_]
        source = self._sources[evidence.source]
        if address not in self._by_address:
            self._by_address[address] = Reference(len(self.references) + 1, source, is_printed)
            self.references.append(self._by_address[address])
        reference = self._by_address[address]
        self.numbers[source.id] = reference.number
        if id_ in reference.evidence:
            return ()
        reference.evidence[id_] = evidence
        return evidence.inputs
