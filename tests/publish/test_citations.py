"""The rules of citation, read back from each finished format."""

import json
import re
from io import BytesIO

import docx
import lxml.html
import pytest
from docx.oxml.ns import qn
from hypothesis import given, settings

from sounding.domain.citations import Bibliography
from sounding.domain.errors import SoundingError
from sounding.domain.report import Section
from sounding.publish import render, to_markdown
from tests.reports import Builder, english, holding, reports

seeded = settings(derandomize=True, deadline=None, max_examples=60)


def assert_sound(markers, entries):
    """Every marker has one entry, every entry is cited, and numbers follow first use."""
    assert entries == list(range(1, len(entries) + 1))
    assert list(dict.fromkeys(markers)) == entries


@seeded
@given(reports())
def test_markdown_markers_and_entries_agree(report):
    markers, entries = [], []
    text = re.sub(r"^(`{3,}).*?\n\1$", "", to_markdown(report), flags=re.MULTILINE | re.DOTALL)
    for line in text.splitlines():
        numbers = [int(n) for n in re.findall(r"(?<!\\)\[(\d+)[],]", line)]
        if line.startswith("["):
            entries.append(numbers.pop(0))
        markers += numbers
    assert_sound(markers, entries)


@settings(seeded, max_examples=20)
@given(reports())
def test_html_markers_lead_to_entries_and_passages(report):
    page = lxml.html.fromstring(render(report, "html").decode())
    further = page.xpath("//*[@class='further']//*")
    assert_sound(
        [int(cite.get("data-source")) for cite in page.find_class("cite") if cite not in further],
        [int(id_.removeprefix("source-")) for id_ in page.xpath("//article/ol/li/@id")],
    )
    cited = " ".join(page.xpath("//@data-evidence | //@data-inputs")).split()
    assert {f"evidence-{id_}" for id_ in cited} == set(page.xpath("//template[@data-source]/@id"))


@settings(seeded, max_examples=12)
@given(reports())
def test_docx_markers_lead_to_bookmarks(report):
    body = docx.Document(BytesIO(render(report, "docx"))).element.body
    anchors = [link.get(qn("w:anchor")) for link in body.xpath("//w:hyperlink[@w:anchor]")]
    assert_sound(
        [int(anchor.removeprefix("source_")) for anchor in anchors],
        [int(name.removeprefix("source_")) for name in body.xpath("//w:bookmarkStart/@w:name")],
    )


@seeded
@given(reports())
def test_one_source_has_one_number(report):
    sources = json.loads(render(report, "json"))["sources"]
    pairs = {
        (source["id" if source["kind"] == "calculation" else "uri"], source["number"])
        for source in sources
        if source["number"]
    }
    assert len(pairs) == len({address for address, _ in pairs}) == len({n for _, n in pairs})


def test_a_source_that_only_a_calculation_used_is_numbered_last():
    markdown = to_markdown(english())
    assert "[3] Calculation: Growth in passengers · inputs from [2][5]\n" in markdown
    assert "[5] traffic · traffic.xlsx" in markdown


@pytest.mark.parametrize(
    ("language", "notes", "ending"),
    [
        (
            "en",
            "a.csv: 120 rows read\nb.xlsx, Sheet1: 24 rows read (left out: Total)",
            "144 rows read",
        ),
        ("zh", "a.csv：读取 120 行\n$rate = 3", "读取 120 行"),
        ("en", "$rate = 3", "inputs from [2]"),
    ],
)
def test_a_calculations_entry_counts_the_rows_that_it_read(language, notes, ending):
    b = Builder()
    rows = b.cite("/library/a.csv", "a", "^Units: 5^", "row 2")
    text = f"^| Note |\n| --- |\n| c.csv: 9 rows read |\n\n{notes}\n\nSELECT 1^"
    total = b.cite("calculation:total", "Total", text, inputs=(rows,))
    markdown = to_markdown(holding(b, b.block((b.say("It is so.", total),)), language=language))
    assert f" · {ending}\n" in markdown


def test_files_of_one_name_are_told_apart_and_the_rest_of_their_path_is_kept_back():
    b = Builder()
    cited = [
        b.cite(uri, "Notes", f"^{uri}^", "line 3")
        for uri in ("/home/ann/2024/notes.md", "/home/ann/2025/notes.md", r"C:\ann\plan.md")
    ]
    section = Section(id="S1", title="A", blocks=(b.block([b.say("So.", *cited)]),))
    markdown = to_markdown(b.report(question="Q", title="T", sections=(section,)))
    assert re.findall(r"· (.*)", markdown) == ["2024/notes.md", "2025/notes.md", "plan.md"]


def test_a_claim_whose_evidence_is_missing_is_refused():
    with pytest.raises(SoundingError, match="lacks that passage"):
        Bibliography(english().model_copy(update={"evidence": ()}))


def cite_pages(b, count):
    return [b.cite(f"https://site.example/{n}", f"Page {n}", f"^text {n}^") for n in range(count)]


def test_a_sentence_marks_its_first_three_sources_and_the_list_has_no_holes():
    b = Builder()
    pages = cite_pages(b, 5)
    report = holding(b, b.block([b.say("One.", *pages[3::-1]), b.say("Two.", pages[4])]))
    markdown = to_markdown(report)
    assert "One. [1][2][3] Two. [4]\n" in markdown
    assert re.findall(r"^\[(\d)\] Page (\d)", markdown, re.M) == list(
        zip("1234", "3214", strict=True)
    )
    assert json.loads(render(report, "json"))["sources"][0]["number"] == 5


def test_an_inference_is_marked_only_if_it_adds_a_source_or_a_figure():
    b = Builder()
    one, two = cite_pages(b, 2)
    row = [b.say("So.", one, kind="analysis"), b.say("Fact.", one)]
    rest = [b.say("Also.", one, two, kind="analysis")], [b.say("Alone.", one, kind="analysis")]
    rest[1].append(b.say("Hence 12 ships.", one, kind="analysis"))
    markdown = to_markdown(holding(b, b.block(row + rest[0], rest[1])))
    assert "So. Fact. [1] Also. [1][2]\n\nAlone. Hence 12 ships. [1]\n" in markdown


def test_a_figure_from_the_question_earns_an_inference_no_marker():
    b = Builder()
    (page,) = cite_pages(b, 1)
    rows = [b.say("Fact.", page)], [b.say("Hence 12 ships.", page, kind="analysis")]
    report = holding(b, b.block(*rows)).model_copy(update={"question": "Are 12 ships enough?"})
    assert "Fact. [1]\n\nHence 12 ships.\n" in to_markdown(report)


@pytest.mark.parametrize(
    ("sources", "expected"),
    [
        ("0000", "| R | X | Y |/| a | x | y |/| b | x | y |/*Source:* [1]"),
        ("0101", "| R | X [1] | Y [2] |/| a | x | y |/| b | x | y |"),
        ("0011", "| R | X | Y |/| a [1] | x | y |/| b [2] | x | y |"),
        ("0102", "| R | X [1] | Y |/| a | x | y [2] |/| b | x | y [3] |"),
    ],
)
def test_what_a_table_column_or_row_shares_is_marked_once(sources, expected):
    b = Builder()
    pages = cite_pages(b, 3)
    cited = (pages[int(digit)] for digit in sources)
    rows = [[b.say(name), b.say("x", next(cited)), b.say("y", next(cited))] for name in "ab"]
    lines = to_markdown(holding(b, b.block(*rows, kind="table", header=tuple("RXY")))).split("\n")
    assert "/".join(line for line in lines if re.match(r"\| \w|\*", line)) == expected


def test_a_table_is_not_credited_to_a_source_that_some_cells_do_not_rest_on():
    b = Builder()
    one, two = cite_pages(b, 2)
    cells = [b.say("x", one), b.say("y", one), b.say("z", two, kind="analysis")]
    table = b.block(*([b.say("a"), cell] for cell in cells), kind="table", header=("R", "X"))
    markdown = to_markdown(holding(b, b.block([b.say("Fact.", two)]), table))
    assert "| a | x [2] |\n| a | y [2] |\n| a | z |" in markdown and "Source:" not in markdown


def test_a_marker_has_one_short_locator_and_never_a_line():
    b = Builder()
    pages = [b.cite("/a.pdf", "A", f"^{n}^", f"p. {n}") for n in (9, 2)]
    others = [b.cite(f"/{n}", "B", f"^{at}^", at) for n, at in enumerate(["line 3", "Q1, row 7"])]
    assert "So. [1, p. 9][2][3, Q1, row 7]" in to_markdown(
        holding(b, b.block([b.say("So.", *pages, *others)]))
    )
