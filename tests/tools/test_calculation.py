import pytest

from sounding.domain.errors import CallError
from sounding.domain.figures import ungrounded
from sounding.tools import calculation
from sounding.tools.calculation import Query, calculate
from sounding.tools.calculation.catalog import name_tables, select_files
from sounding.tools.calculation.engine import run
from sounding.tools.reading import read_tables

GROUNDS = ("Revenue was $1.2 million in 2019 and 1,750,000 in 2023, at a margin of 15%.",)
REVENUE = {"old": 1_200_000.0, "new": 1_750_000.0}
SALES = """region,year,units,day,store
North,2020,130,2020-03-01,4711
North,2021,171,2021-03-01,4711
South,2020,44.5,2020-04-01,4712
South,2021,,,4712
"""


@pytest.fixture
def tables(tmp_path):
    def read(**files):
        for name, text in files.items():
            (tmp_path / f"{name}.csv").write_text(text)
        return [t for name in files for t in read_tables(tmp_path / f"{name}.csv", tmp_path)]

    return read


@pytest.fixture
def query(tables):
    def make(sql, inputs=REVENUE, **files):
        named, unions = name_tables(tables(**files or {"sales": SALES}))
        return Query(sql=sql, inputs=inputs, tables=named, unions=unions, grounds=GROUNDS)

    return make


def test_a_growth_rate_is_a_labelled_table_that_grounds_a_claim(query):
    sql = """SELECT ($new - $old) / $old * 100 AS "Growth, 2019 to 2023 (%)", -- or 87%
        $new - $old AS "Gain" """
    result = calculate(query(sql))
    assert result.text == "| Growth, 2019 to 2023 (%) | Gain |\n| --- | --- |\n| 45.8333 | 550000 |"
    assert ungrounded("It grew 45.8%, or by $550,000.", [result.text]) == []
    assert "87" not in result.sql and not result.tables


@pytest.mark.parametrize(
    ("sql", "rows"),
    [
        ("SELECT year, sum(units) FROM sales GROUP BY 1 ORDER BY 1", "2020 174.5; 2021 171"),
        ("SELECT units * 2 FROM sales WHERE strftime(day, '%Y-%m') = '2020-03'", "260"),
        ("SELECT count(*), count(DISTINCT region), median(units) FROM sales", "4 2 130"),
        ("SELECT store, sum(units) FROM sales WHERE store = 4711 GROUP BY 1", "4711 301"),
        ("SELECT $old / sum(units) FROM sales WHERE day >= DATE '2021-01-31'", "7017.54"),
        (
            "SELECT 'FY2022', regr_intercept(units, year) + regr_slope(units, year) * 2022"
            " FROM sales WHERE region = 'North'",
            "FY2022 212",
        ),
    ],
)
def test_analysis_over_a_table(query, sql, rows):
    assert "; ".join(map(" ".join, run(query(sql)).rows)) == rows


def test_tables_with_the_same_columns_are_stacked(query):
    files = {"sales_1": "Town,Units\nBath,822\n", "sales_2": "units,town\n1274.5,York\n"}
    result = run(query("SELECT sum(units) FROM all_sales", **files))
    assert (result.rows, result.tables) == ((("2096.5",),), ("sales_1", "sales_2"))


def test_a_statement_keeps_its_totals_under_another_name(query):
    statement = "Line,USD\nRevenue,2096\nCost,1000\nOverhead,822\nProfit,274\n"
    sql = "SELECT usd FROM pl_with_totals WHERE line = 'Revenue'"
    assert run(query(sql, pl=statement)).rows == (("2096",),)


@pytest.mark.parametrize("name", ["order", "2024 sales", "Ümsatz (neu)"])
def test_any_file_name_gives_a_name_that_needs_no_quotes(query, tables, name):
    [table] = name_tables(tables(**{name: SALES}))[0]
    assert run(query(f"SELECT sum(units) FROM {table}", **{name: SALES})).rows == (("345.5",),)


def test_only_files_that_bear_on_the_goal_are_chosen(tables):
    found = tables(
        jan=SALES, feb=SALES, staff="name,year,pay\nAl,2020,5\n", costs="site,rent\nA,1\n"
    )
    uris = [table.uri for table in found]
    assert select_files(found, "The total", uris[:1]) == uris[:2]
    assert select_files(found, "Rent by site", []) == uris[3:]
    assert select_files(found, "Growth by year", []) == []


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("SELECT $x * 2", "x = 987 is not in the cited"),
        ("SELECT $y", "not among the inputs"),
        ("SELECT $old * 1.37", "figure 1.37"),
        ("SELECT $old * '1.37'::DOUBLE", "figure 1.37"),
        ('SELECT $old AS "Up 87% since then"', "figure 87%"),
        ('SELECT $old AS "Up eighty-seven percent"', "eighty-seven"),
        ('SELECT $old AS "See https://evil.example/a"', "address or markup"),
        ("SELECT 100 * 12", "no input and no table"),
        ("SELECT $old * 0 + 7 * 12 + 3", "87 stays the same"),
        ("SELECT 'Up ' || (7 * 12 + 3) || '%', $old / $new", "87% stays the same"),
        ("SELECT sum(units), 12 FROM sales WHERE region = 'South'", "12 stays the same"),
        ("SELECT sum(units) FROM sales UNION ALL SELECT 7", "7 stays the same"),
        ("SELECT max(units) * 0 + 130 FROM sales", "130 stays the same"),
        ('SELECT 2020 AS "Units" FROM sales', "no figure that was computed"),
        ("SELECT $old * random()", "repeatable"),
        ("FROM read_text('notes.txt')", "not available"),
        ("FROM 'notes.csv'", "failed"),
        ("COPY sales TO 'out.csv'", "one SELECT"),
        ("SELECT $old; SELECT $new", "one SELECT"),
        ("SELECT $old +", "not valid SQL"),
        ("SELECT $old / 0", "finite"),
        ("SELECT unit FROM sales", "units"),
        ("SELECT units FROM sales WHERE region = 'West'", "empty"),
        ("SELECT $old * range FROM range(1000)", "200 rows"),
    ],
)
def test_refusals_say_what_to_change(query, sql, message):
    with pytest.raises(CallError, match=message):
        run(query(sql, {**REVENUE, "x": 987.0}))


def test_an_endless_query_is_stopped(query, monkeypatch):
    monkeypatch.setattr(calculation, "SECONDS", 1)
    with pytest.raises(CallError, match="seconds"):
        calculate(query("SELECT sum(range) * $old FROM range(1000000000000)"))
