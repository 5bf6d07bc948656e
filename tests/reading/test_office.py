import docx
import pptx
import pytest
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from sounding.domain.errors import UnreadableError
from sounding.tools.reading import read_bytes
from tests.reading.files import blocks, saved, segment, zipped

ROWS = [("Site", "Count"), ("North", "7")]
BOOK = {
    "META-INF/container.xml": '<container><rootfile full-path="b/book.opf"/></container>',
    "b/book.opf": """<package xmlns="urn:opf"><title>Herons</title><creator>Ada</creator>
        <date>1999-05</date><item id="1" href="z%20z.xhtml" media-type="application/xhtml+xml"/>
        <item id="2" href="a.xhtml" media-type="application/xhtml+xml"/>
        <itemref idref="1"/><itemref idref="2"/></package>""",
    "b/z z.xhtml": '<?xml version="1.0"?><html><title/><h1>One</h1><p>Eggs.</p></html>',
    "b/a.xhtml": "<html><h1>Two</h1><p>Chicks.</p></html>",
}


def fill(table):
    for row, values in zip(table.rows, ROWS, strict=True):
        for cell, value in zip(row.cells, values, strict=True):
            cell.text = value


def test_docx():
    file = docx.Document()
    file.add_heading("Survey", 0)
    file.add_heading("Birds", 1)
    file.add_paragraph("Herons", "List Bullet")
    fill(file.add_table(2, 2))
    document = read_bytes(saved(file), "https://example.org/download?id=1")
    assert document.title == "Survey"
    assert blocks(document, "item") == ["Herons"]
    assert segment(document, "North | 7").heading == "Birds > Site | Count"


def test_pptx():
    deck = pptx.Presentation()
    deck.slides.add_slide(deck.slide_layouts[0]).shapes.title.text = "Survey"
    slide = deck.slides.add_slide(deck.slide_layouts[5])
    slide.shapes.title.text = "Birds"
    fill(slide.shapes.add_table(2, 2, 0, 0, 99, 99).table)
    slide.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "Grouped"
    data = CategoryChartData()
    data.categories = ["May"]
    data.add_series("Nests", [4.5])
    slide.shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 99, 99, data)
    slide.notes_slide.notes_text_frame.text = "Counted twice."
    document = read_bytes(saved(deck), "a.pptx")
    assert document.title == "Survey"
    assert segment(document, "North | 7").heading == "Birds > Site | Count"
    for words in ("Grouped", "May; Nests: 4.5", "Counted twice."):
        found = segment(document, words)
        assert (found.heading, found.locator) == ("Birds", "slide 2")


def test_epub_follows_its_spine():
    document = read_bytes(zipped(BOOK), "a.epub")
    assert blocks(document) == ["One", "Eggs.", "Two", "Chicks."]
    assert (document.title, document.authors, document.published) == ("Herons", ("Ada",), "1999-05")


def test_a_locked_epub_is_named():
    locks = {"META-INF/encryption.xml": '<e><CipherReference URI="b/a.xhtml"/></e>'}
    with pytest.raises(UnreadableError, match="encrypted"):
        read_bytes(zipped(BOOK | locks), "a.epub")
