"""report.html: one file that needs no network, and whose policy lets it run only its own script."""

import base64
import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined

from sounding.domain.evidence import Evidence
from sounding.domain.report import Context, Report
from sounding.publish import links
from sounding.publish.layout import Layout
from sounding.publish.roadmap import draw, state_label
from sounding.publish.typography import direction, one_line, printable


@dataclass(frozen=True)
class Passage:
    """A piece of evidence as the side panel shows it."""

    evidence: Evidence
    number: int
    title: str
    where: str
    dates: str
    link: str
    context: Context
    is_calculation: bool


def to_html(report: Report) -> str:
    layout = Layout(report)
    style, script = _asset("report.css"), _asset("report.js")
    template = _environment().get_template("report.html")
    return template.render(
        report=layout.report,
        page=layout.page(),
        say=layout.translate,
        direction=direction(report.language),
        passages=list(_passages(layout)),
        roadmap=draw(layout.report.tasks),
        style=style,
        script=script,
        policy=(
            f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
            "img-src data:; base-uri 'none'; form-action 'none'"
        ),
    )


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("sounding.publish", "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(one_line=one_line, printable=printable, state_label=state_label)
    return environment


def _passages(layout: Layout) -> Iterator[Passage]:
    for reference in layout.bibliography.references:
        for evidence in reference.evidence.values():
            source = layout.sources[evidence.source]
            where = (layout.name(source), layout.locate(evidence), one_line(evidence.heading))
            yield Passage(
                evidence=evidence,
                number=reference.number,
                title=one_line(source.title) or layout.name(source),
                where=" · ".join(filter(None, where)),
                dates=layout.describe_dates(source),
                link=links.spot(source, evidence),
                context=_context(layout.report, evidence),
                is_calculation=source.kind == "calculation",
            )


def _context(report: Report, evidence: Evidence) -> Context:
    """The text around a passage, with an ellipsis where it was cut."""
    context = report.context.get(evidence.id, Context(before="", after=""))
    before, after = context.before.lstrip(), context.after.rstrip()
    cut_before = before and len(context.before) < evidence.start
    cut_after = after and not after.endswith(tuple(".!?。！？"))
    return Context(
        before=f"…{before}" if cut_before else before, after=f"{after}…" if cut_after else after
    )


def _asset(name: str) -> str:
    return files("sounding.publish").joinpath("assets", name).read_text(encoding="utf-8")


def _hash(inline: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(inline.encode()).digest()).decode()}'"
