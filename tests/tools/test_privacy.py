from pathlib import Path

import pytest

from sounding.tools.index import Index
from sounding.tools.privacy import Screen, released_by
from tests.corpus import write_corpus
from tests.data import real_data

NOTES = {
    "notes.md": """# Notes for the board

Project Falcon buys Norvane for $44.2 million. John may leave, says Will from the office.
The zorbulator failed 37 times under contract KX-2291, so we want statutory severance for the staff.
Write to ines.duarte@norvane.example about the price of steel in 2025.
""",
    "tessaly_plan.md": "# Plan\n\nWe will close the southern plant before the summer holidays.\n",
    "纪要.md": "# 纪要\n\n王建国可能离职。华信科技启动“长风”项目，由覃骁负责，预算为3500万元。"
    "市场规模仍在扩大，我们打算明年春天关闭南方的工厂。\n",
}


def screen_of(folder, *known, **more):
    index = Index([Path(folder)])
    index.update()
    return Screen(index.mentions, known, ["en"], **more)


@pytest.fixture
def notes(tmp_path):
    return write_corpus(tmp_path / "notes", NOTES)


def test_private_words_are_taken_out_and_ordinary_ones_stay(notes):
    screen = screen_of(notes)
    expected = {
        "Norvane's market share": "market share",
        "falcon market share": "market share",
        "john market share": "market share",
        "Will market share": "market share",
        "ＮＯＲ\u200bＶＡＮＥ market share": "market share",
        "%4Eorvane market share": "market share",
        "site:norvane.example market share": "market share",
        "#norvanegroup market share": "market share",
        "ines duarte market share": "market share",
        "tessaly market share": "market share",
        "zorbulators failure rate": "failure rate",
        "KX-2291 contract terms": "contract terms",
        "37 failures warranty": "failures warranty",
        "thirty-seven failures warranty": "failures warranty",
        "takeover price $44.2 million": "takeover price",
        "takeover price about 44 million": "takeover price about",
        "takeover price 44,200,000": "takeover price",
        "Norvane takeover": "",
        "close the southern plant before the summer": "",
        "王建国 离职 补偿 标准": "离职 补偿 标准",
        "华信科技市场规模": "科技市场规模",
        "长风项目 覃骁 市场规模": "项目 市场规模",
        "预算 三千五百万 市场规模": "预算 市场规模",
        "明年春天关闭南方的工厂": "",
    }
    assert {query: screen.query(query).sent for query in expected} == expected
    for query in (
        "statutory severance for staff",
        "steel price forecast 2025",
        "will steel prices fall",
        "PgBouncer RFC 9110 Python 3.12",
        "工厂 关闭 员工 补偿 市场规模",
    ):
        assert screen.query(query).model_dump() == {"sent": query, "held": ()}


@pytest.mark.parametrize("word", ["ORourke", "Muller", "Mueller", "AB77/9"])
def test_a_private_word_stays_however_it_is_spelled(tmp_path, word):
    notes = write_corpus(tmp_path / "n", {"a.md": "We ask O'Rourke and Müller to sign AB-77/9."})
    assert screen_of(notes).query(f"{word} contract Blue law").sent == "contract Blue law"


def test_what_is_released_or_public_leaves(notes):
    query = "Norvane 华信 takeover $44.2 million"
    assert screen_of(notes, "Is NORVANE like 华信?", "It cost $44.2m.").query(query).sent == query
    assert screen_of(notes, "It is 44.2 km long.").query(query).held[-1] == "$44.2 million"
    said = "Look up Norvane. Do not search for John. 不要搜索王建国。Why don't people use Falcon?"
    screen = screen_of(notes, released_by(said))
    assert screen.held("Norvane John 王建国 Falcon") == ("John", "王建国")


def test_a_calculated_figure_is_private(notes):
    assert screen_of(notes, derived=["total: 2096"]).held("sales of 2096 in 2025") == ("2096",)


def test_a_companys_files():
    screen = screen_of(real_data("company"), "Should we exit LATAM?")
    expected = {
        "Halden Instruments revenue 2025": "revenue 2025",
        "Brandt LATAM exit cost $1.9 million severance": "LATAM exit cost severance",
        "Maria resignation key staff": "resignation key staff",
        "may leave if we close LATAM": "",
        "LATAM distributor termination fees": "LATAM distributor termination fees",
    }
    assert {query: screen.query(query).sent for query in expected} == expected
