"""report.html: one file that needs no network, and whose policy lets it run only its own script."""

import base64
import hashlib
from collections import Counter
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined

from sounding.domain.report import Report
from sounding.publish.layout import Layout
from sounding.publish.page import Body, Chart
from sounding.publish.panel import cut_excerpts, list_passages
from sounding.publish.roadmap import draw, state_label
from sounding.publish.tables import measure_columns, to_csv
from sounding.publish.typography import direction, one_line, printable, space_between

_PHONE_CHARACTERS = 46
_LONG_CELL = 60


def to_html(report: Report, *, earlier: str = "") -> str:
    """The page to hand on. `earlier` is the address of the report that this one follows."""
    return _render_page(Layout(report), earlier, {})


def to_owner_html(report: Report, texts: Mapping[str, str], *, earlier: str = "") -> str:
    """The page for the run's owner: private sources in context, and their `texts` by source id."""
    return _render_page(Layout(report, for_owner=True), earlier, texts)


def _render_page(layout: Layout, earlier: str, texts: Mapping[str, str]) -> str:
    report, bibliography = layout.report, layout.bibliography
    style = _read_asset("report.css")
    script = "\n".join(map(_read_asset, ("result.js", "report.js")))
    excerpts = cut_excerpts(report, texts)
    further = (each for each in bibliography.references if not each.is_printed)
    listed = {query for task in report.tasks for query in task.queries}
    template = _create_environment().get_template("report.html")
    return template.render(
        report=report,
        page=layout.page(),
        translate=layout.translate,
        direction=direction(report.language),
        earlier=earlier,
        further=list(map(layout.build_entry, further)),
        uses=Counter(
            c.number for _, claim in report.claims() for c in bibliography.cite(claim.evidence)
        ),
        passages=list(list_passages(layout, excerpts)),
        excerpts=excerpts,
        roadmap=draw(report.tasks),
        other_searches=[query for query in report.searches if query not in listed],
        account=_count_verdicts(layout),
        style=style,
        script=script,
        policy=(
            f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
            "img-src data:; base-uri 'none'; form-action 'none'"
        ),
    )


@cache
def _create_environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("sounding.publish", "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(
        one_line=one_line,
        printable=printable,
        state_label=state_label,
        space_after=lambda text: space_between(text, ""),
        chart_address=_embed_chart,
        csv_address=lambda body: _embed("text/csv;charset=utf-8", to_csv(body)),
    )
    environment.tests.update(wide=_is_wide)
    return environment


def _count_verdicts(layout: Layout) -> str:
    counts = Counter(claim.verdict for _, claim in layout.report.claims())
    if not counts and not layout.report.removed:
        return ""
    published = {verdict: counts[verdict] for verdict in ("supported", "quoted", "analysis")}
    return layout.translate("account", removed=layout.report.removed, **published)


def _is_wide(body: Body) -> bool:
    """Whether a table would not fit a phone, where its rows are then stacked."""
    columns = measure_columns(body)
    has_prose = len(columns) > 2 and any(cell > _LONG_CELL for _, cell in columns)
    return has_prose or sum(word + 2 for word, _ in columns) > _PHONE_CHARACTERS


def _embed_chart(chart: Chart, language: str, for_phone: bool = False) -> str:
    from sounding.publish.charts import PAGE_WIDTH, PHONE_WIDTH, draw_chart

    width = PHONE_WIDTH if for_phone else PAGE_WIDTH
    return _embed("image/svg+xml", draw_chart(chart, language, "svg", width))


def _embed(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _read_asset(name: str) -> str:
    return files("sounding.publish").joinpath("assets", name).read_text(encoding="utf-8")


def _hash(inline: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(inline.encode()).digest()).decode()}'"
