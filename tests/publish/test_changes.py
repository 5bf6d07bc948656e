from sounding.domain.changes import diff_sections
from sounding.domain.report import Edit
from tests.reports import Builder, holding


def section(sentences, cells):
    b = Builder()
    table = b.block([b.say(cell) for cell in cells], kind="table")
    return holding(b, b.block([b.say(text) for text in sentences]), table).sections[0]


def test_only_the_sentences_and_rows_that_differ_are_listed():
    before = section(["One.", "Two.", "Three."], ["Alder", "41%"])
    after = section(["One.", "Three."], ["Alder", "42%"])
    assert diff_sections(before, after) == (
        Edit(before="Two."),
        Edit(before="Alder | 41%", after="Alder | 42%"),
    )
    assert diff_sections(before, before) == ()
