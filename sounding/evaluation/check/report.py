"""Joins a report's claims to their sources, and has them judged."""

from collections.abc import Iterable, Sequence
from itertools import takewhile, zip_longest
from pathlib import Path

from sounding.domain.documents import Document, Problem
from sounding.domain.errors import InputError
from sounding.domain.figures import figures, ungrounded
from sounding.domain.labels import built_in
from sounding.domain.policy import canonical_url
from sounding.evaluation.check.blocks import Block, blocks
from sounding.evaluation.check.claims import Statement, statements
from sounding.evaluation.check.findings import Checked, Findings, Quote
from sounding.evaluation.check.judging import judge, judge_name
from sounding.evaluation.check.marks import Citation, find_mentions
from sounding.evaluation.check.markup import read_tree
from sounding.evaluation.check.references import Entry, split_references
from sounding.evaluation.check.retrieval import Source
from sounding.evaluation.check.sources import Library, Reference, read_all

MAX_CLAIMS = 2000


async def check_report(
    path: Path, docs: Sequence[Path] = (), model: str | None = None, web: bool = True
) -> Findings:
    name = judge_name(model)
    body, entries = split_references(blocks(read_tree(path)))
    if not body and not entries:
        raise InputError(f"Cannot read {path}: it holds no text")
    stated = statements(body, entries)
    claims = [statement for statement in stated if statement.citations and statement.text]
    if max(len(claims), len(entries)) > MAX_CLAIMS:
        raise InputError(f"{path} has over {MAX_CLAIMS} cited claims or entries. Split it.")
    listing = _ReferenceList(entries, Library(path, docs))
    places = {c: listing.place(c) for statement in stated for c in statement.citations}
    uris = {places[citation] for claim in claims for citation in claim.citations}
    read = await read_all(sorted(uri for uri in uris if isinstance(uri, str)), web)
    sources = {uri: Source(d) if isinstance(d, Document) else d for uri, d in read.items()}
    cited = {c: sources.get(at, at) if isinstance(at, str) else at for c, at in places.items()}

    checked, pairs = [], {}
    for at, claim in enumerate(claims):
        unjudged, evidence = _gather_evidence(
            f"C{at + 1}", claim, [cited[c] for c in claim.citations]
        )
        checked.append(unjudged)
        if evidence:
            pairs[at] = (claim.text, evidence)
    for at, verdict in zip(pairs, await judge(list(pairs.values()), model), strict=True):
        # A source that was not read may hold what the others lack.
        if not checked[at].problems or verdict in ("supported", "contradicted"):
            checked[at] = checked[at].model_copy(update={"verdict": verdict})
    return Findings(
        judge=name,
        claims=tuple(checked),
        markers_without_entries=tuple(
            dict.fromkeys(map(_format_citation, listing.missing(places)))
        ),
        entries_never_cited=tuple(map(_format_entry, listing.uncited(places))),
        duplicate_entries=tuple(tuple(map(_format_entry, group)) for group in listing.duplicates()),
        uncited_figures=_uncited_figures(body, entries),
    )


def _uncited_figures(body: Sequence[Block], entries: Sequence[Entry]) -> tuple[str, ...]:
    """A question, a bare date and a report's closing account of itself need no citation."""
    wordings = built_in()
    headings = [block for block in body if block.kind == "heading"]
    closing = [
        heading
        for heading, following in zip_longest(headings, headings[1:])
        for wording in wordings
        if heading.text.strip() == wording["about"]
        or (
            heading.text.strip() == wording["gaps"]
            and (following is None or following.text.strip() == wording["sources"])
        )
    ]
    told = takewhile(lambda block: not closing or block is not closing[0], body)
    texts = (each.text for each in statements(list(told), entries) if not each.citations)
    stating = (t for t in texts if any(map(str.isalpha, t)) and not t.endswith(("?", "？")))
    return tuple(filter(figures, stating))


def _gather_evidence(
    name: str, claim: Statement, sources: Sequence[Source | Problem | str]
) -> tuple[Checked, str]:
    """The claim, unreachable until it is judged, and the text to judge it against."""
    scored: dict[Quote, float] = {}
    titles = {}
    for citation, source in zip(claim.citations, sources, strict=True):
        if isinstance(source, Source):
            scored |= source.closest(claim.text, citation.locator)
            document = source.document
            dated = f" ({document.published})" if document.published else ""
            titles[document.uri] = document.title + dated
    quotes = sorted(scored, key=lambda quote: -scored[quote])[:8]
    texts = [*(titles[quote.uri] for quote in quotes), *(quote.quote for quote in quotes)]
    evidence = "\n\n".join(dict.fromkeys(texts))
    checked = Checked(
        id=name,
        text=claim.text,
        verdict="unreachable",
        cites=tuple(dict.fromkeys(map(_format_citation, claim.citations))),
        passages=tuple(quotes),
        ungrounded=tuple(ungrounded(claim.text, [evidence])) if quotes else (),
        problems=tuple(dict.fromkeys(each for each in sources if isinstance(each, Problem))),
    )
    return checked, evidence


class _ReferenceList:
    """The entries, and where each leads."""

    def __init__(self, entries: Sequence[Entry], library: Library) -> None:
        self._entries = entries
        self._library = library
        self._labels = {entry.label: entry for entry in reversed(entries) if entry.label}
        self._anchors = {name: entry for entry in entries for name in entry.anchors}
        self._places = {e: library.locate(Reference(e.address, e.text)) for e in entries}

    def place(self, citation: Citation) -> str | Problem:
        if citation.address:
            return self._library.locate(Reference(citation.address))
        if entry := self._entry(citation):
            return self._places[entry]
        return Problem(subject=_format_citation(citation), cause="it has no entry")

    def missing(self, citations: Iterable[Citation]) -> list[Citation]:
        return [each for each in citations if not each.address and not self._entry(each)]

    def uncited(self, places: dict[Citation, str | Problem]) -> list[Entry]:
        cited = {entry for each in places if (entry := self._entry(each))}
        labels = {entry.label for entry in cited if entry.label}
        labels |= {
            citation.label
            for entry in self._entries
            if entry.label in labels
            for citation in find_mentions(entry)
            if citation.label
        }
        linked = {_key(place) for citation, place in places.items() if citation.address}
        return [
            entry
            for entry in self._entries
            if entry not in cited
            and entry.label not in labels
            and _key(self._places[entry]) not in linked
        ]

    def duplicates(self) -> list[list[Entry]]:
        groups: dict[tuple[str, str], list[Entry]] = {}
        for entry in self._entries:
            if entry.label:
                groups.setdefault(("label", entry.label), []).append(entry)
            if not entry.note:
                groups.setdefault(("source", _key(self._places[entry])), []).append(entry)
        repeated = (tuple(group) for group in groups.values() if len(group) > 1)
        return [list(group) for group in dict.fromkeys(repeated)]

    def _entry(self, citation: Citation) -> Entry | None:
        if citation.entry is not None:
            return self._entries[citation.entry]
        return self._anchors.get(citation.anchor) or self._labels.get(citation.label)


def _key(place: str | Problem) -> str:
    return canonical_url(place) if isinstance(place, str) else place.subject.casefold()


def _format_citation(citation: Citation) -> str:
    return f"[{citation.label}]" if citation.label else citation.address


def _format_entry(entry: Entry) -> str:
    return f"[{entry.label}] {entry.text}" if entry.label else entry.text
