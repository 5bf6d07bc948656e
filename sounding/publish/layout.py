"""Builds the page that every format draws: wording, citations, limits and sources."""

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from sounding.domain.citations import Bibliography, Citation, Reference
from sounding.domain.evidence import Evidence, Source
from sounding.domain.labels import fill, labels
from sounding.domain.report import Edit, Report
from sounding.publish import links
from sounding.publish.bibliography import to_csl_item
from sounding.publish.blocks import BlockLayout
from sounding.publish.page import Difference, Entry, Marker, Page, Part, Run, Span
from sounding.publish.privacy import name_files, redact
from sounding.publish.typography import colon, one_line, printable, space_between

if TYPE_CHECKING:
    from sounding.publish.styles import StyledSource

_PLACE = re.compile(r"(?:^|(?<=, ))(line|p\.|slide|row) (\d+(?:–\d+)?)$")
_LONGEST_LOCATOR = 24
_NAMED_AUTHORS = 3
_SLOT = "\ufffc"


class Layout:
    """A report's page. It is redacted unless it is for the run's owner."""

    def __init__(
        self, report: Report, *, for_owner: bool = False, citation_style: str = ""
    ) -> None:
        self.report = report if for_owner else redact(report)
        self.bibliography = Bibliography(self.report)
        self.sources = {source.id: source for source in self.report.sources}
        self._wording = labels(report.language) or report.labels
        self._file_names = name_files(self.report)
        self._styled = self._apply_style(citation_style) if citation_style else {}
        self._is_numbered = not any(each.label for each in self._styled.values())

    def translate(self, key: str, **values: object) -> str:
        return one_line(fill(self._wording, key, **values))

    def page(self) -> Page:
        report, parent = self.report, self.report.parent
        earlier = parent and " · ".join(filter(None, (one_line(parent.title), parent.run_id)))
        return Page(
            title=one_line(report.title) or one_line(report.question),
            date=one_line(report.date),
            notices=tuple(self._list_notices()),
            earlier=self.translate("earlier", title=earlier) if earlier else "",
            differences=tuple(self._list_differences()),
            parts=tuple(self._list_parts()),
            limits_title=self.translate("tried" if report.status == "no_evidence" else "gaps"),
            limits=tuple(filter(None, dict.fromkeys(self._list_limits()))),
            judge=self.translate("judge", model=report.judge) if report.judge else "",
            sources_title=self.translate("sources"),
            entries=tuple(map(self.build_entry, self._sort_references())),
        )

    def locate(self, evidence: Evidence) -> str:
        """Where a passage is, in the report's language. A web page has no lines to name."""
        locator, kind = one_line(evidence.locator), self.sources[evidence.source].kind
        if kind == "calculation" or (kind == "web" and locator.startswith("line ")):
            return ""
        return _PLACE.sub(
            lambda at: self.translate("page" if at[1] == "p." else at[1], number=at[2]), locator
        )

    def name(self, source: Source) -> str:
        """A file's name, or the address of anything else."""
        if source.kind == "calculation":
            return self.translate("calculation")
        return one_line(self._file_names.get(source.uri, source.uri))

    def name_origin(self, source: Source) -> str:
        """A source's site, or else its host or file."""
        return one_line(source.site) or links.host(source) or self.name(source)

    def describe_dates(self, source: Source) -> str:
        dates = {"published": source.published, "retrieved": source.retrieved[:10]}
        return ", ".join(self.translate(key, date=date) for key, date in dates.items() if date)

    def describe_status(self, source: Source) -> str:
        return self.translate("status", status=source.status) if source.status.strip() else ""

    def build_entry(self, reference: Reference) -> Entry:
        number, source = reference.number, reference.source
        title, name = one_line(source.title), self.name(source)
        label = f"[{number}]" if self._is_numbered else ""
        if source.kind == "calculation":
            inputs = self._cite(reference.inputs, locate=False)
            before, _, after = self.translate("inputs", sources=_SLOT).partition(_SLOT)
            detail = (Span((Run(before.rstrip()),), inputs), Span((Run(after),)))
            listing = "\n\n".join(printable(each.quote) for each in reference.evidence.values())
            title = self._name_calculation(source)
            rows = self._describe_rows(listing)
            shown = (*[detail] * bool(inputs), *[(Span((Run(rows),)),)] * bool(rows))
            return Entry(number, label, title, shown, listing)
        if styled := self._styled.get(number):
            status = self.describe_status(source)
            runs = (*styled.entry, Run(status and f" ({status})"))
            return Entry(number, label, "", ((Span(runs),),))
        named = [one_line(author) for author in source.authors[:_NAMED_AUTHORS]]
        authors = ("; " if any("," in author for author in named) else ", ").join(named)
        site, doi, address = one_line(source.site), links.doi(source), links.address(source)
        details = (
            Run(f"{authors} et al." if len(source.authors) > _NAMED_AUTHORS else authors),
            Run("" if site.casefold() in f"{title}\n{authors}".casefold() else site),
            Run(self.describe_status(source)),
            Run(name if address or title not in ("", name) else "", link=address),
            Run(self.describe_dates(source)),
            Run(doi and f"doi:{doi}", link=links.doi_address(source)),
        )
        return Entry(number, label, title or name, tuple((Span((d,)),) for d in details if d.text))

    def _describe_rows(self, listing: str) -> str:
        """The rows that a calculation read in all, from its line for each table."""
        line = self.translate("rows_read", table=_SLOT, count="0")
        pattern = re.escape(line).replace("0", r"(\d+)", 1).replace(_SLOT, r"[^|\n].*")
        counts = re.findall(f"^{pattern}", listing, re.MULTILINE)
        total = self.translate("rows_read", table="", count=sum(map(int, counts)))
        return total.strip(" :：") if counts else ""

    def _name_calculation(self, source: Source) -> str:
        return colon(self.report.language).join(
            filter(None, (self.name(source), one_line(source.title)))
        )

    def _apply_style(self, style: str) -> dict[int, "StyledSource"]:
        from sounding.publish.styles import apply_style

        items = {}
        for reference in self.bibliography.printed:
            number, source = reference.number, reference.source
            if source.kind != "calculation":
                # citeproc-py prints the title twice for a work with no author.
                author = {"literal": self.name_origin(source)}
                items[number] = {"author": [author]} | to_csl_item(
                    number, source, self.name(source)
                )
        return apply_style(style, items) if items else {}

    def _sort_references(self) -> list[Reference]:
        """By number, or as an author-date style sorts them, with calculations last."""
        order = {} if self._is_numbered else {n: at for at, n in enumerate(self._styled)}
        return sorted(self.bibliography.printed, key=lambda r: order.get(r.number, len(order)))

    def _cite(self, evidence_ids: Iterable[str], locate: bool = True) -> tuple[Marker, ...]:
        citations, markers = self.bibliography.cite(evidence_ids), []
        for at, citation in enumerate(citations):
            number, place = citation.number, self._locate_briefly(citation) if locate else ""
            tail = f", {place}" if place else ""
            if self._is_numbered:
                markers.append(Marker(number, f"[{number}{tail}]", place))
                continue
            styled, source = self._styled.get(number), self.sources[citation.evidence[0].source]
            name = styled.label if styled else self._name_calculation(source)
            opening, closing = "" if at else "(", "; " if citations[at + 1 :] else ")"
            markers.append(Marker(number, f"{opening}{name}{tail}{closing}", place, False))
        return tuple(markers)

    def _locate_briefly(self, citation: Citation) -> str:
        """A page, slide or row, if it is short and holds all the citation's passages."""
        first = citation.evidence[0]
        kind = _PLACE.search(first.locator)
        is_shared = all(each.locator == first.locator for each in citation.evidence)
        fits = kind and kind[1] != "line" and len(first.locator) <= _LONGEST_LOCATOR
        return self.locate(first) if is_shared and fits else ""

    def _list_notices(self) -> Iterator[str]:
        if self.report.status != "complete":
            yield self.translate(self.report.status)
        if self.report.digest and self.report.status != "no_evidence":
            yield self.translate("digest")

    def _list_parts(self) -> Iterator[Part]:
        """The sections that hold something, themselves or in a subsection."""
        blocks = BlockLayout(
            self.report.language, self.translate, self.bibliography.place, self._cite
        )
        filled = [(each, tuple(blocks.lay_out(each.blocks))) for each in self.report.sections]
        parents = {section.id.partition(".")[0] for section, bodies in filled if bodies}
        parent = None
        for section, bodies in filled:
            if not section.is_subsection:
                parent = section.id
            if bodies or section.id in parents:
                nested = section.is_subsection and section.id.partition(".")[0] == parent
                yield Part(one_line(section.title), 2 if nested else 1, bodies)

    def _list_differences(self) -> Iterator[Difference]:
        """One item for each section that changed, then one for all that did not."""
        for change in self.report.changes:
            if change.kind != "kept":
                edits = (
                    Edit(before=one_line(e.before), after=one_line(e.after)) for e in change.edits
                )
                summary = self.translate(f"change_{change.kind}", title=change.title)
                yield Difference(summary, tuple(edits))
        if kept := [change.title for change in self.report.changes if change.kind == "kept"]:
            yield Difference(self.translate("change_kept", title=" · ".join(kept)), ())

    def _list_limits(self) -> Iterator[str]:
        """Assumptions and lost work lead, so that a shortened list still shows them."""
        yield from map(one_line, self.report.assumptions)
        for gap in sorted(self.report.gaps, key=lambda gap: not gap.lost):
            what, why = one_line(gap.what), one_line(gap.why)
            ended = what.endswith(tuple("?!.？！。"))
            joint = space_between(what, "") if ended else colon(self.report.language)
            yield joint.join(filter(None, (what, why)))
