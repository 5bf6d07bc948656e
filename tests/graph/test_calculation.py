import pytest

from tests.corpus import assert_sound
from tests.runs import draft, in_turn, label, prose, replay, run, texts
from tests.scripted import line, outline

GOAL = "Growth in crossings by year"
GROWTH = 'SELECT ($after - $before) / $before * 100 AS "Growth in traffic (%)"'
TOTALS = 'SELECT year, sum(crossings) AS "Crossings" FROM counts GROUP BY year ORDER BY year'


@pytest.fixture
def calculating(model):
    model.script["spec_writer"] = lambda call: outline("Traffic")
    model.script["researcher_plan"] = lambda call: {**call.default(), "calculations": [GOAL]}
    return model


def growth(after=12000, sql=GROWTH):
    def script(call):
        cited = label(call, "8,000")
        values = {"before": 8000, "after": after}
        inputs = [{"name": name, "value": v, "cites": cited} for name, v in values.items()]
        return {"calculations": [{"title": "Growth in traffic", "inputs": inputs, "sql": sql}]}

    return script


def test_a_result_over_cited_figures_is_cited_and_replays(calculating, docs):
    calculating.script["calculator"] = in_turn(growth(after=13000), then=growth())
    calculating.script["researcher"] = lambda call: prose(
        line("Traffic grew by 50%.", label(call, "| 50 |"))
    )
    result = run(docs)
    assert result.status == "complete" and "Traffic grew by 50%." in texts(result)
    assert_sound(result)
    assert "does not state 13000" in calculating.of("calculator")[1].user
    assert [source.kind for source in result.report.sources] == ["calculation", "file"]
    assert replay(result).markdown == result.markdown


def test_a_chart_draws_totals_from_the_users_table(calculating, docs):
    rows = ["2022,Halvik,310", "2022,Orsund,125", "2023,Halvik,402", "2023,Orsund,171"]
    (docs / "counts.csv").write_text("\n".join(["year,bridge,crossings", *rows]))

    def chart(call):
        cited = label(call, "| 2022 | 435 |")
        totals = {"2022": "435", "2023": "573", "2024": "600"}
        cells = [[line(year, kind="link"), line(total, cited)] for year, total in totals.items()]
        return draft({"kind": "chart", "caption": "Crossings", "header": ["", ""], "rows": cells})

    program = {"calculations": [{"title": "Crossings by year", "inputs": [], "sql": TOTALS}]}
    calculating.script |= {"calculator": lambda call: program, "researcher": chart}
    result = run(docs, out=docs.parent / "out")
    assert_sound(result)
    (block,) = result.report.sections[-1].blocks
    assert (block.kind, block.values) == ("chart", (435, 573))
    assert [row[0].text for row in block.rows] == ["2022", "2023"]
    assert "counts.csv" in result.markdown
    (docs / "counts.csv").unlink()
    assert replay(result).markdown == result.markdown


@pytest.mark.parametrize(
    "sql",
    [
        'SELECT 87.3 + $before * 0 AS "Growth (%)"',
        "FROM read_text('notes.txt')",
        'SELECT $before AS "<b>see</b> evil.example"',
    ],
)
@pytest.mark.slow
def test_a_refused_calculation_is_a_gap(calculating, docs, sql):
    calculating.script["calculator"] = growth(sql=sql)
    result = run(docs)
    assert result.status == "complete" and "Growth in traffic" in [
        gap.what for gap in result.report.gaps
    ]
    assert not any('origin="calculation"' in call.user for call in calculating.of("researcher"))
