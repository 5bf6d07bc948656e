"""What the side panel of report.html shows of each piece of evidence."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from sounding.domain.evidence import Evidence
from sounding.domain.report import Context, Report
from sounding.publish import links
from sounding.publish.layout import Layout
from sounding.publish.typography import one_line

_AROUND = 20_000
"""Characters of a local source that its owner can read on either side of a passage."""


@dataclass(frozen=True)
class Excerpt:
    """A stretch of a source's stored text."""

    source: str
    start: int
    text: str


@dataclass(frozen=True)
class Passage:
    evidence: Evidence
    number: int
    title: str
    about: str
    """The source's site or file, status and dates."""
    where: str
    link: str
    context: Context
    is_calculation: bool
    excerpt: int | None
    """The index of the excerpt that holds it."""


def cut_excerpts(report: Report, texts: Mapping[str, str]) -> list[Excerpt]:
    """The text around the evidence in `texts`, with stretches that overlap merged."""
    excerpts: list[Excerpt] = []
    for evidence in sorted(report.evidence, key=lambda each: (each.source, each.start)):
        if text := texts.get(evidence.source):
            start, end = max(evidence.start - _AROUND, 0), evidence.end + _AROUND
            last = excerpts[-1] if excerpts else None
            if last and last.source == evidence.source and start <= last.start + len(last.text):
                start, end = excerpts.pop().start, max(end, last.start + len(last.text))
            excerpts.append(Excerpt(evidence.source, start, text[start:end]))
    return excerpts


def list_passages(layout: Layout, excerpts: Sequence[Excerpt]) -> Iterator[Passage]:
    for reference in layout.bibliography.references:
        for evidence in reference.evidence.values():
            source = layout.sources[evidence.source]
            about = (
                layout.describe_status(source),
                layout.name_origin(source),
                layout.describe_dates(source),
            )
            where = (layout.locate(evidence), one_line(evidence.heading).rpartition(" > ")[2])
            is_whole = _is_whole_table(layout, evidence)
            holding = [
                at
                for at, each in enumerate(excerpts)
                if each.source == source.id and each.start <= evidence.start
            ]
            yield Passage(
                evidence=evidence,
                number=reference.number,
                title=one_line(source.title) or layout.name(source),
                about=" · ".join(filter(None, about)),
                where="" if is_whole else " · ".join(filter(None, where)),
                link=links.locate(source, evidence),
                context=_mark_cuts(layout.report, evidence),
                is_calculation=source.kind == "calculation",
                excerpt=holding[-1] if holding else None,
            )


def _is_whole_table(layout: Layout, evidence: Evidence) -> bool:
    """A file's first passage stands for all its rows in a calculation that read the file."""
    report, name = layout.report, PurePath(layout.sources[evidence.source].uri).name
    is_read = any(evidence.id in each.inputs and name in each.quote for each in report.evidence)
    return is_read and not any(evidence.id in claim.evidence for _, claim in report.claims())


def _mark_cuts(report: Report, evidence: Evidence) -> Context:
    """The text around a passage, with an ellipsis where it was cut."""
    context = report.context.get(evidence.id, Context(before="", after=""))
    before, after = context.before.lstrip(), context.after.rstrip()
    cut_before = before and len(context.before) < evidence.start
    cut_after = after and not after.endswith(tuple(".!?。！？"))
    return Context(
        before=f"…{before}" if cut_before else before, after=f"{after}…" if cut_after else after
    )
