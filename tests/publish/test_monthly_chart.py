"""From a table of months and regions to a picture in each format."""

import csv
import re
import zipfile

import pytest

from tests.corpus import assert_sound
from tests.data import real_data
from tests.runs import draft, label, run
from tests.scripted import block, line, outline

pytest.importorskip("typst")


@pytest.mark.slow
def test_36_months_by_region_are_drawn_from_verified_values(model, tmp_path):
    company = real_data("company")
    with (company / "monthly_by_region.csv").open(newline="") as file:
        revenue = {
            (row["month"], row["region"]): row["revenue_usd"] for row in csv.DictReader(file)
        }
    months, regions = (sorted(set(column)) for column in zip(*revenue, strict=True))
    sums = (f"sum(revenue_usd) FILTER (region = '{name}') AS \"{name}\"" for name in regions)
    sql = f"SELECT month, {', '.join(sums)} FROM monthly_by_region GROUP BY month ORDER BY month"
    goal = "Revenue by month and region in monthly_by_region.csv"

    def write(call):
        cited = label(call, f"| {months[0]} | {revenue[months[0], regions[0]]} |")
        rows = re.findall(r"^\| (\d{4}-\d\d) \| (.*) \|$", call.passages[cited], re.MULTILINE)
        cells = [[line(m, kind="link"), *(line(x, cited) for x in v.split(" | "))] for m, v in rows]
        return draft(
            block("line_chart", *cells, caption="Revenue, USD", header=["Month", *regions])
        )

    model.script |= {
        "spec_writer": lambda call: outline("Revenue by region"),
        "researcher_plan": lambda call: {**call.default(), "calculations": [goal]},
        "calculator": lambda call: {"calculations": [{"title": goal, "inputs": [], "sql": sql}]},
        "researcher": write,
    }
    out = tmp_path / "out"
    result = run(company, "How has revenue grown by region?", out=out, formats=["pdf", "docx"])
    assert_sound(result)
    (chart,) = result.report.sections[-1].blocks
    assert (len(months), chart.kind, chart.plot) == (36, "chart", "line")
    assert chart.values == tuple(float(revenue[m, r]) for m in months for r in regions)
    assert any("media/" in name for name in zipfile.ZipFile(out / "report.docx").namelist())
    for name in ("report.html", "report.json", "report.md"):
        handed_on = (out / name).read_text("utf-8")
        assert "Do not circulate" not in handed_on and str(company) not in handed_on
