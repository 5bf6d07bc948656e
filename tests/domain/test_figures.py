import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sounding.domain.figures import check_figures, evaluate, figures, occurs, ungrounded

quick = settings(derandomize=True, max_examples=150, deadline=None)
TRICKY = st.text("0123456789 .,-%/\"“”'万亿十三点分之年月kme$²½１") | st.text()

SAME = [
    ["1,200,000", "1.2 million", "120万", "1,2 Millionen", "１２０万", "1 200 000", "1.200.000"],
    ["$1.2M", "一百二十万", "one point two million", "1.2e6", "12,00,000", "１，２００，０００"],
    ["15%", "15 percent", "fifteen per cent", "百分之十五", "15 Prozent", "１５％", "15 %"],
    ["342", "three hundred and forty-two", "三百四十二", "die dreihundertzweiundvierzig", "٣٤٢"],
    ["97", "les quatre-vingt-dix-sept", "los noventa y siete", "ninety-seven"],
    ["1亿2000万", "120 million", "1.2亿", "一亿两千万"],
    ["3.5 trillion", "3.5万亿"],
    ["half a million", "500,000", "500k", "50万"],
    ["3-5 million", "3 million to 5 million", "300万至500万"],
    ["10–15%", "10% to 15%", "between 10 and 15 percent"],
    ["2019-20", "2019 to 2020"],
    ["-5", "−5", "minus five", "零下5"],
    ["2024-05-17", "May 17, 2024", "17 May 2024", "17. Mai 2024", "2024年5月17日", "17/05/2024"],
    ["17-May-2024", "17th of May 2024", "17 de mayo de 2024", "二〇二四年五月十七日", "5/17/24"],
    ["May 17-19, 2024", "17–19 May 2024"],
]


@pytest.mark.parametrize("spellings", SAME, ids=lambda spellings: spellings[0])
def test_equal_values_match_across_spellings(spellings):
    for text in spellings:
        assert ungrounded(text, ["nothing here"]), text
        for source in spellings:
            assert ungrounded(text, [source]) == [], (text, source)


@pytest.mark.parametrize(
    ("text", "source"),
    [
        ("It rose 12%.", "up 12.4%"),
        ("1.2 million users", "1,234,567 users"),
        ("about 500 people", "487 people"),
        ("Sales fell 5.2%.", "change: -5.2%"),
        ("in 2024", "Created: 17-May-2024"),
        ("in May 2024", "2024-05-17"),
        ("Python 3.11 and Python 3", "Python 3.11.4"),
        ("a share of 15%", "Share (%): 15"),
        ("a share of 15%", "share: 0.15"),
        ("a share of 15%", "Percent of votes: 15"),
        ("$15 million", "Revenue (in millions): 15"),
        ("two thirds of voters", "66% of voters"),
        ("the 3rd time", "the third time"),
        ("It has 1,200 staff.", "Die Firma hat 1.200 Mitarbeiter."),
        ("5千克", "5 kg"),
        ("It had 345 cases.", "north 12 345"),
        ('It is "a Clear … win".', "a clear and lasting\nwin"),
    ],
)
def test_honest_restatements_pass(text, source):
    assert ungrounded(text, [source]) == []


@pytest.mark.parametrize(
    ("text", "source", "invented"),
    [
        ("in 2020", "in 2019", "2020"),
        ("about 2020", "in 2019", "2020"),
        ("version 3.1", "version 3.10", "3.1"),
        ("Python 3.1", "since 3.14", "3.1"),
        ("since 3.1", "Python 3.14", "3.1"),
        ("PEP 480", "PEP 484", "480"),
        ("up 15%", "15 million", "15%"),
        ("up 15%", "15 people, or 3% of them", "15%"),
        ("up 15%", "15 people, or three percent", "15%"),
        ("up 15%", "15 shops; the percentage rose", "15%"),
        ("15 million", "15%", "15 million"),
        ("it was -5", "it was 5", "-5"),
        ("it was 5", "it was -5", "5"),
        ("13%", "12.4%", "13%"),
        ("1 million", "1.4 million", "1 million"),
        ("It has 1,200 staff", "a ratio of 1.2", "1,200"),
        ("May 17, 2024", "17 cases in May, 5 in 2024", "May 17, 2024"),
        ("May 17, 2024", "May 17, 2023 and June 1, 2024", "May 17, 2024"),
        ("weighs 987kg", "98 kg", "987"),
        ("Seven people died", "Three people died", "Seven"),
        ("a tenfold rise", "a rise", "ten"),
        ("共有三百人", "共有二百人", "三百"),
        ("He said “we won”.", "we lost", "we won"),
        ("He said 'it's over'.", "it goes on", "it's over"),
    ],
)
def test_invented_figures_are_named(text, source, invented):
    assert ungrounded(text, [source]) == [invented]


@pytest.mark.parametrize(
    "text",
    [
        "One of the two designs relies on a third party, first and foremost.",
        "Hundreds of users' files and millions of the authors' notes may march on, once.",
        "The second half is a zero-cost, one-off change to these three tools.",
        "一些人十分重视这一点，万一第三方不一致，千万不要一一列举，四川的百姓有数十万。",
        "Das ist eine Frage, die ein Team stellt.",
    ],
)
def test_ordinary_prose_states_no_figure(text):
    assert ungrounded(text, []) == []


def test_figures_have_spans_and_values():
    found = figures("On 3 May 2021 it lost -$1.5bn, or 12%.")
    assert [(f.text, f.value) for f in found] == [
        ("3 May 2021", None),
        ("-$1.5bn", -1.5e9),
        ("12%", 12),
    ]


def test_occurs_wants_the_very_value():
    source = ["up 15% to $2.4 million"]
    assert all(occurs(value, source) for value in (15, 0.15, 2.4, 2_400_000.0))
    assert not any(occurs(value, source) for value in (2, 14.9, -15, 2_400_001))


@quick
@given(TRICKY)
def test_a_text_grounds_itself_and_spans_are_exact(text):
    assert ungrounded(text, [text]) == []
    assert all(text[f.start : f.end] == f.text for f in figures(text))


@quick
@given(st.integers(0, 10**12), st.integers(1, 9))
def test_a_number_matches_itself_grouped_and_not_its_neighbour(number, off):
    assert ungrounded(f"it is {number:,}", [f"it is {number}"]) == []
    if number % 10:
        assert ungrounded(f"it is {number}", [f"it is {number + off}"])


@quick
@given(st.dates(datetime.date(1900, 1, 1), datetime.date(2099, 1, 1)), st.integers(1, 400))
def test_a_date_matches_only_itself(day, off):
    text = f"{day:%B} {day.day}, {day.year}"
    assert ungrounded(text, [f"{day.year}年{day.month}月{day.day}日"]) == []
    assert ungrounded(text, [str(day + datetime.timedelta(off))]) == [text]


HELD = [
    *(
        ("Revenue was $51.6 million.", f"Year: 2023; Revenue {header}: 51.6261; Staff: 240")
        for header in ("($ million)", "($m)", "(US$ mn)", "(USD m)", "in millions", "($MM)", "(M$)")
    ),
    ("€51.6 million", "Sales (€M): 51.6261"),
    ("£1.2 billion", "Debt, £bn: 1.23"),
    *(
        ("$51.6 million", f"Revenue {header}: 51,626")
        for header in ("($000)", "($'000)", "($000s)", "(000s)", "($k)", "(thousands of dollars)")
    ),
    ("$51.6 million", "Table 2. Revenue ($ million)\n\nNorth | 51.6261 | 40.2"),
    ("5162.6万元", "单位：万元\n\n收入: 5162.61"),
    ("more than 1,000 users", "1,240 users"),
    ("1,000+ users", "1,240 users"),
    ("over $50 million", "Revenue ($m): 51.6"),
    ("under 5%", "4.2%"),
    ("no more than 5%", "4.2%"),
    ("超过1000人", "1240人"),
    ("不到5%", "4.2%"),
    ("in 2023", "FY23"),
    ("in FY23", "fiscal 2023"),
    ("in FY2023", "FY2022/23"),
    ("in 2024", "1Q24"),
    ("It has four parts: a lexer, a parser, a planner and a runner.", ""),
    ("分为三个阶段：准备、实施和验收。", ""),
    *((label, "") for label in ("4.", "8. Roll out", "(5) Test", "Step 6: ship", "7、上线")),
    ("FTS5, bm25, H1, SHA-256, utf8mb4, S3, x86-64, CO₂, 3D, 用FTS5检索", ""),
    ("GPT 4", "GPT-4"),
    ("5×10⁻⁶", "5e-6"),
    ("5 × 10^6", "5 million"),
    ("10⁶", "1,000,000"),
    ("2³²", "4,294,967,296"),
    ("45 sites", "sites: 45¹²"),
    ("5 km", "5,000 metres"),
    ("16 MB", "16384 kB"),
    ("2000 ms", "2 seconds"),
    ("the 1990s", "in 1990"),
    ("a 30-day trial", "30 days"),
    ("5 seconds", "timeout: 5"),
    ("2 percentage points", "up 2pp"),
    ("2 percentage points", "Change (pp): 2"),
    ('"[T]he plan … works"', "the plan, we found, works"),
    ('"is … safe"', "It is not safe at first. Later it is quite safe."),
]
DOUBTFUL = [
    ("$51.6 million", "Revenue: 51.6261", "51.6 million"),
    ("$51.6 million", "Revenue: 51,626", "51.6 million"),
    ("51.6", "$51.6 million", "51.6"),
    ("240 million", "Revenue ($m): 51.6; Staff: 240", "240 million"),
    ("a margin of 12%", "Margin: 12.1", "12%"),
    ("over 50%", "64%", "50%"),
    ("a 256 wide digest", "SHA-256", "256"),
    ('"the drug is … safe"', "The drug is new. Water is safe.", "the drug is … safe"),
    ('"it is safe …"', "It is safe only at night.", "it is safe …"),
]
MISSING = [
    ("5×10⁶", "5×10⁻⁶", "5×10⁶"),
    ("5 x 10^6", "5 x 10^-6", "5 x 10^6"),
    ("10⁶", "10⁻⁶", "10⁶"),
    ("2⁶⁴", "2³²", "2⁶⁴"),
    ("50%", "0.5 mg", "50%"),
    ("50%", "0.5 acres", "50%"),
    ("50%", "Dose (mg): 0.5", "50%"),
    ("up 2%", "up 2 percentage points", "2%"),
    ("up 2%", "Change (pp): 2", "2%"),
    ("up 2 percentage points", "up 2%", "2 percentage points"),
    ("上升2%", "上升2个百分点", "2%"),
    ("5 g", "5 mg", "5"),
    ("5 g", "Dose (mg): 5", "5"),
    ("€5 million", "$5 million", "5 million"),
    ("30 days", "30 months", "30"),
    ("5 billion", "5 million", "5 billion"),
    ("$51.6 billion", "Revenue ($m): 51.6", "51.6 billion"),
    ("more than 500", "487", "500"),
    ("under 4%", "4.2%", "4%"),
    ("more than 1,000", "90,000", "1,000"),
    ("more than 1,500 users", "in 1999", "1,500"),
    ("more than 1,000", "fewer than 1,240", "1,000"),
    ("in FY24", "FY23", "FY24"),
    ("It has five parts: a lexer, a parser and a runner.", "", "five"),
    ("4. It took 9 days", "", "9"),
    ("Python 3.11", "Python", "3.11"),
    ("python3.11", "Python", "3.11"),
    ("PEP 703", "PEP 684", "703"),
    ("PEP-703", "PEP 684", "703"),
    ("USD500", "", "500"),
    ("a top-10 firm", "", "10"),
    ("37x faster", "", "37"),
    ("in 5ms", "FTS5", "5"),
    ('"the drug is … safe"', "The drug is not safe.", "the drug is … safe"),
    ('"it does [...] work"', "It doesn't work.", "it does [...] work"),
    ('"it is … safe at night"', "It is only safe at night.", "it is … safe at night"),
    ('"… recommended"', "It is not recommended.", "… recommended"),
    ('"it is [not] safe"', "It is safe.", "it is [not] safe"),
    ('"safe for children"', "It is unsafe for children.", "safe for children"),
    ("“该药……安全”", "该药并不安全。", "该药……安全"),
]


@pytest.mark.parametrize(("text", "source"), HELD)
def test_a_right_claim_passes_without_a_judge(text, source):
    assert ungrounded(text, [source]) == []


@pytest.mark.parametrize(("text", "source", "figure"), DOUBTFUL)
def test_an_unconfirmed_scale_or_unit_goes_to_the_judge(text, source, figure):
    check = check_figures(text, [source])
    assert (check.missing, check.doubtful) == ([], [figure])
    assert ungrounded(text, [source]) == [figure]


@pytest.mark.parametrize(("text", "source", "figure"), MISSING)
def test_a_wrong_claim_is_refused(text, source, figure):
    check = check_figures(text, [source])
    assert (check.missing, check.doubtful) == ([figure], [])


def test_a_heading_gives_its_scale_to_the_passage():
    assert ungrounded("$51.6 million", ["North: 51.6261", "Table 3: Sales in 2023 ($m)"]) == []


def test_a_number_word_may_count_the_reports_items():
    assert check_figures("The plan has four parts.", [], items=4).doubtful == ["four"]
    assert check_figures("共有四个部分。", [], items=4).doubtful == ["四"]
    for text in ("It has five parts.", "It took four years.", "Up four percent.", "Has 4 bugs."):
        assert check_figures(text, [], items=4).missing


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("(1,240 - 980) ÷ 1,240 × 100", "20.9677419355"),
        ("980 * (1 + 5 / 100) ** 2", "1080.45"),
        ("980 * 0.05", "49"),
        ("980 − 1240", "-260"),
        ("1240 * 10^9", "1240000000000"),
    ],
)
def test_arithmetic_is_exact_and_plainly_spelled(expression, result):
    assert evaluate(expression, ["From 980 to 1,240, then 5% a year."]) == result


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("980 * 37", "do not hold 37"),
        ("12 * 60", "no figure"),
        ("980 / 0", "zero"),
        ("980 ** 980 ** 980", "exponent|range"),
        ("1e999999 + 980", "range"),
        ("(-980) ** 0.5", "range"),
        ("980" + " + 1" * 200, "longer"),
        *(
            (bad, "numbers")
            for bad in ("", "abs(980)", "980 // 2", "980 +", "980 = 1", "...", "()")
        ),
    ],
)
def test_bad_arithmetic_is_refused_with_its_cause(expression, message):
    with pytest.raises(ValueError, match=message):
        evaluate(expression, ["980 units"])


@quick
@given(st.integers(1, 10**6), st.integers(1, 10**4), st.integers(0, 3))
def test_any_honest_rounding_of_a_result_reaches_the_judge(top, bottom, places):
    result = evaluate(f"{top} / {bottom}", None)
    value = float(result)
    for spelled in (f"{value:,.{places}f}", f"{value:.{places}f} million", f"{value:.{places}%}"):
        assert check_figures(f"it is {spelled}", [result]).missing == []


@pytest.mark.parametrize(
    ("text", "figure"),
    [("Sales slipped $0.2 million.", "0.2 million"), ("The forecast came in 1.3% low.", "1.3%")],
)
def test_a_coarse_rounding_or_a_sign_put_in_words_is_left_to_the_judge(text, figure):
    table = "| Segment | Change (USD m) | Error (%) |\n|---|---|---|\n| B2C | -0.1842 | -1.31189 |"
    found = check_figures(text, [table])
    assert (found.missing, found.doubtful) == ([], [figure])
