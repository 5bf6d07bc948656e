"""Where a citation belongs, and which entry it means."""

import pytest

from sounding.evaluation.check.blocks import blocks
from sounding.evaluation.check.claims import statements
from sounding.evaluation.check.markup import read_tree
from sounding.evaluation.check.references import split_references
from tests.check.test_report import A, B, faults, verdicts

LIST = "\n\n## Sources\n\n[1] dam.txt\n\n[2] old mill.txt"
BIBLIOGRAPHY = """

## References

Ek, A., Lind, B., & Öst, C. (2001). Paper. old mill.txt

Lind, B. (2001). Dams. dam.txt

World Bank (1999). A report with no address.
"""


@pytest.fixture
def parse(tmp_path):
    def parse(text):
        (tmp_path / "a.md").write_text(text, encoding="utf-8")
        body, entries = split_references(blocks(read_tree(tmp_path / "a.md")))
        cited = [each for each in statements(body, entries) if each.citations]
        return {s.text: [c.address or c.label for c in s.citations] for s in cited}, entries

    return parse


def test_an_address_keeps_its_underscores(parse):
    url = "https://a.example/wiki/Tide:_The_Film_(2001)"
    cited, entries = parse(f"_It opened_ [1]. It _closed_ ([a]({url})).\n\n[1] Tide: {url}")
    assert cited == {"It opened.": ["1"], "It closed.": [url]}
    assert entries[0].address == url


@pytest.mark.parametrize(
    ("text", "cited"),
    [
        ("- One.\n- Two.\n\n[1][2]", {"One.": ["1", "2"], "Two.": ["1", "2"]}),
        ("One. Two.\n\nEvidence: [1]", {"Two.": ["1"]}),
        ("One. Two.\n**Evidence:** [1], [2]", {"Two.": ["1", "2"]}),
        ("- One.\n  - Evidence: [1]\n- Two.\n  - Source: [2]", {"One.": ["1"], "Two.": ["2"]}),
        ("One.\n\nEvidence: it fell by half [1].", {"Evidence: it fell by half.": ["1"]}),
        ("|Site|Year|\n|-|-|\n|Dam|1990|\n\nSource: [Lind](a.md)", {"Dam, Year: 1990": ["a.md"]}),
        ("**Openings** [2]\n\n|Site|Year|\n|-|-|\n|Dam|1990|", {"Dam, Year: 1990": ["2"]}),
    ],
)
def test_a_line_that_only_cites_speaks_for_its_neighbour(parse, text, cited):
    found, entries = parse(text + LIST)
    assert found == cited
    assert [entry.text for entry in entries] == ["dam.txt", "old mill.txt"]


def test_markers_mean_the_list_that_has_addresses(parse):
    _, entries = parse(f"{A} [1].\n\n## References\n\n1. Lind. Dams.\n\n[1] https://a.example/")
    assert [(each.label, each.address) for each in entries] == [
        ("", ""),
        ("1", "https://a.example/"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        f"{A} (Lind 2001). {B} (Ek et al., 2001).",
        f"{A} (see Lind, 2001, p. 4). {B} [Ek, Lind & Ost 2001].",
    ],
)
def test_author_year_citations(check, text):
    found = check(text + BIBLIOGRAPHY)
    assert verdicts(found) == [(A, "supported"), (B, "partial")]
    assert faults(found) == [[], ["World Bank (1999). A report with no address."], []]


def test_a_name_in_the_sentence_cites_and_a_date_does_not(parse):
    text = (
        "As Lind (2001) says, it held. It fell (May 2001). It rose (Berg et al. 2003; Lind 2001)."
    )
    assert parse(text + BIBLIOGRAPHY)[0] == {
        "As Lind says, it held.": ["Lind 2001"],
        "It rose.": ["Berg 2003", "Lind 2001"],
    }
