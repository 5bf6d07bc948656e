import pytest
from openpyxl import Workbook

from sounding.home import home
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


def summing(model, sql):
    reply = {"calculations": [{"title": "All crossings", "inputs": [], "sql": sql}]}
    model.script["calculator"] = lambda call: reply


def computed(model):
    [call] = model.of("researcher")
    return next(text for text in call.passages.values() if "SELECT" in text)


def test_two_workbooks_with_one_sheet_name_are_both_read(calculating, docs):
    for name, count in (("north", 1822), ("south", 274)):
        book = Workbook()
        book.active.title = "Sheet1"
        for row in (
            ["year", "crossings"],
            [2023, count - 4],
            [2024, 4],
            ["Total crossings", count],
        ):
            book.active.append(row)
        book.save(docs / f"{name}.xlsx")
    summing(calculating, 'SELECT sum(crossings) AS "Crossings" FROM all_sheet1')
    run(docs)
    assert computed(calculating).splitlines()[:6] == [
        "| Crossings |",
        "| --- |",
        "| 2096 |",
        "",
        "north.xlsx, Sheet1: 2 rows read (left out: Total crossings)",
        "south.xlsx, Sheet1: 2 rows read (left out: Total crossings)",
    ]


def test_files_of_one_name_are_told_apart_by_their_folders(calculating, docs):
    for year, count in ((2023, 310), (2024, 402)):
        (docs / f"{year}/east").mkdir(parents=True)
        (docs / f"{year}/east/counts.csv").write_text(f"bridge,crossings\nHalvik,{count}\n")
    sql = 'SELECT sum(crossings) AS "Crossings" FROM counts_2024_east'
    program = {"calculations": [{"title": "Crossings", "inputs": [], "sql": sql}]}
    calculating.script["calculator"] = lambda call: program
    calculating.script["researcher"] = lambda call: prose(
        line("There were 402 crossings.", label(call, "| 402 |"))
    )
    result = run(docs)
    assert "2023/east/counts.csv" in calculating.of("calculator")[0].user
    assert "2024/east/counts.csv: 1 rows read" in result.report.evidence[0].quote


def test_all_monthly_files_are_read_and_no_other_is_shown_or_stored(calculating, docs):
    for month in range(1, 25):
        (docs / f"counts_{month}.csv").write_text(f"year,crossings\n2023,{month * 10}\n")
    (docs / "staff.csv").write_text("name,pay\nQuillfeather,91000\n")
    summing(calculating, 'SELECT sum(crossings) AS "Crossings" FROM all_counts')
    run(docs)
    text = computed(calculating)
    assert "| 3000 |" in text and text.count("1 rows read") == 24
    assert len(calculating.of("calculator")) == 1
    assert not any("Quillfeather" in call.prompt for call in calculating.calls)
    assert not any(b"Quillfeather" in file.read_bytes() for file in home().glob("runs.sqlite*"))


def test_a_file_is_shown_when_the_model_asks_for_it(calculating, docs):
    (docs / "zählung.csv").write_text("Jahr,Fahrten\n2023,822\n2024,1274\n")
    total = {"title": "All", "inputs": [], "sql": "SELECT sum(Fahrten) AS Trips FROM zählung"}
    calculating.script["calculator"] = in_turn(
        lambda call: {"calculations": [], "open": ["zählung.csv"]},
        then=lambda call: {"calculations": [total]},
    )
    run(docs)
    assert "Fahrten" not in calculating.of("calculator")[0].prompt
    assert "| 2096 |" in computed(calculating)


def test_no_secret_reaches_a_prompt_or_the_disk(calculating, docs):
    (docs / "credentials.json").write_text('{"for": "Halvik bridge traffic", "password": "Zq81x"}')
    (docs / "logins.csv").write_text("year,crossings,password\n2023,5,Zq81x\n")
    summing(calculating, "SELECT reverse(password) AS p, crossings FROM logins")
    run(docs)
    prompts = "".join(call.prompt for call in calculating.calls)
    assert "(withheld)" in prompts and "Zq81x" not in prompts and "x18qZ" not in prompts
    assert not any(b"Zq81x" in file.read_bytes() for file in home().rglob("*") if file.is_file())
