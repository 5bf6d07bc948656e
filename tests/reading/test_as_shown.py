"""Files whose text differs from what their reader sees."""

import json
from email.message import EmailMessage
from io import BytesIO

import docx
import pptx
import pytest
from openpyxl import Workbook
from openpyxl.styles import Font
from pptx.chart.data import CategoryChartData, XyChartData
from pptx.enum.chart import XL_CHART_TYPE
from reportlab.pdfgen.canvas import Canvas

from benchmarks.misreads import find_faults
from benchmarks.retrieval import rows
from sounding.tools.passages import passages
from sounding.tools.reading import limits, read_bytes
from sounding.tools.reading.draft import unread_parts
from tests.data import real_data
from tests.reading.files import blocks, pdf, saved, segment, zipped

ODF = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for name in ("office", "text", "style", "table")
)


def opendocument(kind, body, styles=""):
    content = (
        f"<office:document-content {ODF}><office:automatic-styles>{styles}"
        f"</office:automatic-styles><office:body><office:{kind}>{body}</office:{kind}>"
        "</office:body></office:document-content>"
    )
    return zipped(
        {"mimetype": f"application/vnd.oasis.opendocument.{kind}", "content.xml": content}
    )


def test_the_collected_cases():
    folder = real_data("misreads")
    wrong = {case["file"] for case in rows(folder / "cases.jsonl") if find_faults(folder, case)}
    assert wrong <= {"csv-western-b.csv", "csv-western-f.csv", "pdf-hyphen-a.pdf"}


@pytest.mark.parametrize(
    ("name", "source", "text"),
    [
        ("a.md", "In <del>30</del>45 days, ~~not~~ 10<sup>5</sup>.", "In 45 days, 10^5."),
        ("a.md", "- [x] Book\n- [ ] Pay", "☒ Book\n\n☐ Pay"),
        ("a.md", "3. Rent\n3. Pets", "3. Rent\n\n4. Pets"),
        ("a.html", '<p>$<s>79</s><i style="text-decoration:line-through">69</i>59', "$59"),
        ("a.html", '<ol type="a" start="2"><li>Rent<li><p>Pets</ol>', "b. Rent\n\nc. Pets"),
        ("a.html", "<p>1<sup>3</sup>⁄<sub>4</sub> cups", "1 3⁄4 cups"),
        ("a.html", "<p><math><mfrac><mn>3</mn><mn>4</mn></mfrac></math> of it", "3/4 of it"),
        ("a.html", '<p><input type="checkbox" checked>Yes <input type="checkbox">No', "☒ Yes ☐ No"),
        ("a.rst", "1. Rent\n2. Pets\n\n- Cats", "1. Rent\n\n2. Pets\n\nCats"),
        ("a.tex", "% 95\nIt is 71\\% % old\n\\iffalse 80 \\fi", "\nIt is 71\\% \n"),
        ("a.log", "\x1b[32mINFO\x1b[0m up\n" * 2, "INFO up\n" * 2),
        ("a.rtf", r"{\rtf1 10{\super 5} at {\v 900}{\strike 30}45}", "10^5 at 45"),
        ("a.rtf", r"{\rtf1{\fonttbl{\f0\fnil Arial;}{\f1\fnil Symbol;}}50 {\f1 m}g}", "50 µg"),
    ],
)
def test_markup_that_changes_the_meaning(name, source, text):
    assert read_bytes(source.encode(), name).text == text


def test_word_formatting_that_changes_the_meaning():
    file = docx.Document()
    file.styles.add_style("Unseen", docx.enum.style.WD_STYLE_TYPE.CHARACTER).font.hidden = True
    file.sections[0].header.paragraphs[0].text = "DRAFT"
    paragraph = file.add_paragraph("10")
    for text, name in [("−", "superscript"), ("5", "superscript"), ("30", "strike")]:
        setattr(paragraph.add_run(text).font, name, True)
    paragraph.add_run("900", "Unseen")
    paragraph.add_run(" m").font.name = "Symbol"
    paragraph.add_run("g")
    document = read_bytes(saved(file), "a.docx")
    assert (blocks(document), document.status) == (["Header: DRAFT", "10^−5 µg"], "draft")


def test_opendocument_text():
    styles = "".join(
        f'<style:style style:name="{name}" style:family="text">'
        f"<style:text-properties {looks}/></style:style>"
        for name, looks in [
            ("up", 'style:text-position="super 58%"'),
            ("no", 'text:display="none"'),
        ]
    )
    spans = '<text:span text:style-name="up">5</text:span><text:span text:style-name="no">9'
    data = opendocument("text", f"<text:p>10{spans}</text:span> bar</text:p>", styles)
    assert read_bytes(data, "a.odt").text == "10^5 bar"


def test_slides_are_read_by_position_and_a_hidden_one_is_named():
    deck = pptx.Presentation()
    hidden, slide = (deck.slides.add_slide(deck.slide_layouts[6]) for _ in range(2))
    hidden.shapes.add_textbox(0, 0, 9, 9).text = "Old plan"
    hidden.element.set("show", "0")
    for x, y, text in [(0, 0, "Approved"), (90, 0, "Rejected"), (0, 11, "Depot"), (90, 11, "Van")]:
        slide.shapes.add_textbox(x, y, 50, 10).text = text
    points = XyChartData()
    points.add_series("Yield").add_data_point(11, 73)
    slide.shapes.add_chart(XL_CHART_TYPE.XY_SCATTER, 0, 900, 99, 99, points)
    document = read_bytes(saved(deck), "a.pptx")
    assert blocks(document, "item")[:4] == ["Approved", "Depot", "Rejected", "Van"]
    assert segment(document, "x = 11, y = 73").locator == "slide 2"
    assert "Old plan" not in document.text and "hidden slides" in unread_parts(document)[0].cause


def test_cells_are_read_as_shown_and_rows_keep_their_numbers():
    book = Workbook()
    sheet = book.active
    for row in ([], ["Town", "Key", "Sales"], ["Old", "a", 5], ["Bath", "b", 1_500_000]):
        sheet.append(row)
    sheet["C4"].number_format = '"€"0.0,,"m"'
    sheet.row_dimensions[3].hidden = sheet.column_dimensions["B"].hidden = True
    document = read_bytes(saved(book), "a.xlsx")
    assert blocks(document, "row") == ["Town | Sales", "Bath | €1.5m"]
    assert segment(document, "Bath").locator == "Sheet, row 4"
    assert document.locate(1, len(document.text)) == "Sheet, row 2–4"


def test_an_opendocument_sheet():
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    body = "".join(
        f'<table:table-row table:visibility="{shown}">{cell.format(a)}{cell.format(b)}'
        "</table:table-row>"
        for shown, a, b in [
            ("visible", "Town", "Tons"),
            ("filter", "Old", 1),
            ("visible", "Ely", 2),
        ]
    )
    data = opendocument("spreadsheet", f'<table:table table:name="Q1">{body}</table:table>')
    document = read_bytes(data, "a.ods")
    assert segment(document, "Ely | 2").locator == "Q1, row 3"
    assert "Old" not in document.text


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("Town,Sales,,Costs,\n,2022,2023,2022,2023\nEly,1,2,3,4", "Costs 2022: 3; Costs 2023: 4"),
        (",2023,,2024,\nTown,Q1,Q2,Q1,Q2\nEly,1,2,3,4", "2024 Q1: 3; 2024 Q2: 4"),
        ("Town,Load\n,kg\nEly,1\nRye,2", "Town: Rye; Load kg: 2"),
        ("Item,Price\nTea,9\nJam,4\n,\nSite,Area (ha)\nEly,35", "Site: Ely; Area (ha): 35"),
        ("Item,Price,Cost\nA,1,2\nB,3,4\nSite,Staff,Vans\nEly,5,6", "Staff: 5; Vans: 6"),
        ("Item,Price ($)\nTea,9\n,\nJam,4\nHam,5", "Item: Ham; Price ($): 5"),
        ("Item,Price,Kind\nTea,n/a,a\nJam,4,b", "Item: Jam; Price: 4; Kind: b"),
        ("Item,Price,,Site,Area (ha)\nTea,9,,Ely,35", "Site: Ely; Area (ha): 35"),
        ("Company,Acme\nStaff,120\nSites,4", "Sites | 4"),
        ("Year,Staff\n2023,120\n2024,4", "Year: 2024; Staff: 4"),
        ("Town,2022,,2023,2024\nEly,1,,2,3", "Town: Ely; 2022: 1; 2023: 2; 2024: 3"),
        ("Applicant,Choir\nCity,Leeds\nAmount,18500", "Amount | 18500"),
        ("Bath,2021,10\nEly,,20", "Ely | | 20"),
    ],
)
def test_a_row_gets_its_own_header_or_none(text, last):
    assert blocks(read_bytes(text.encode(), "a.csv"))[-1].endswith(last)


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_a_long_table_is_read_by_its_leading_rows_and_says_so(name):
    table = [("Id",), *((n,) for n in range(limits.MAX_SHEET_ROWS + 49))]
    book = Workbook()
    for row in table if name == "a.xlsx" else ():
        book.active.append(row)
    data = saved(book) if name == "a.xlsx" else "\n".join(str(n) for (n,) in table).encode()
    document = read_bytes(data, name)
    assert blocks(document, "row")[-1] == "Id: 9998"
    assert "first 10,000 of the 10,050 rows" in unread_parts(document)[0].cause


def test_mail_names_its_attachments():
    mail = EmailMessage()
    mail["Subject"], mail["From"] = "Köln", "Ada Lind <ada@example.org>"
    mail["Date"] = "Fri, 17 May 2024 10:00:00 +0000"
    mail.set_content("The fee is 5 €.")
    mail.add_attachment(b"x", "application", "pdf", filename="fees.pdf")
    document = read_bytes(mail.as_bytes(), "a.eml")
    assert (document.title, document.published) == ("Köln", "2024-05-17")
    assert (document.authors, blocks(document, "prose")) == (("Ada Lind",), ["The fee is 5 €."])
    assert "fees.pdf" in unread_parts(document)[0].cause


def test_a_notebook():
    printed = {"output_type": "stream", "text": ["0.71\n"]}
    cells = [
        {"cell_type": "markdown", "source": ["# Trial"]},
        {"cell_type": "code", "source": "print(score)", "outputs": [printed]},
    ]
    document = read_bytes(json.dumps({"cells": cells}).encode(), "a.ipynb")
    assert (document.title, segment(document, "0.71").locator) == ("Trial", "cell 2")


def test_a_pdf_form_with_struck_text_and_an_underline():
    out = BytesIO()
    canvas = Canvas(out, author="(anonymous)")
    canvas.drawString(60, 700, "Pay in 30 45 days.")
    start, end = (60 + canvas.stringWidth(text) for text in ("Pay in ", "Pay in 30"))
    canvas.line(start, 704, end, 704)
    canvas.line(60, 698, start, 698)
    canvas.drawString(60, 600, "Amount:")
    canvas.acroForm.textfield(value="18,500", x=120, y=595, height=18)
    canvas.drawString(80, 500, "Approved")
    canvas.acroForm.checkbox(checked=True, x=60, y=497, size=14)
    canvas.save()
    document = read_bytes(out.getvalue(), "a.pdf")
    assert " ".join(blocks(document)) == "Pay in 45 days. Amount: 18,500 ☒ Approved"
    assert (document.authors, document.published) == ((), "")


def test_a_pdf_table_drawn_by_column_keeps_its_empty_cells():
    grid = [("Town", "2022", "2023"), ("Bath", "10", "20"), ("Ely", "", "75"), ("Rye", "1", "2")]
    page = [(60 + 90 * x, 700 - 14 * y, grid[y][x]) for x in range(3) for y in range(4)]
    assert blocks(read_bytes(pdf(page), "a.pdf"))[1:3] == ["Bath | 10 | 20", "Ely | | 75"]


def test_tables_side_by_side_in_a_pdf_stay_apart():
    page = [
        (left + 50 * x, 700 - 14 * y, f"{name}{y}{x}")
        for left, name in [(60, "a"), (320, "b")]
        for y in range(4)
        for x in range(3)
    ]
    assert blocks(read_bytes(pdf(page), "a.pdf"))[3:5] == ["a30 | a31 | a32", "b00 | b01 | b02"]


def test_line_numbers_go_but_a_numbered_list_stays():
    def read(text):
        page = [(x, 700 - 12 * n, t) for n in range(5) for x, t in [(30, str(n + 7)), (60, text)]]
        return read_bytes(pdf(page), "a.pdf").text

    assert "8" not in read("and then the two clinics went on to enrol")
    assert "8" in read("The two clinics shall enrol all patients.")


@pytest.mark.parametrize(
    ("opening", "published", "status"),
    [
        ("Lind Advisory, 12 February 2026", "2026-02-12", ""),
        ("Published: 2024-05-17\n\nStatus: Withdrawn", "2024-05-17", "withdrawn"),
        ("This policy has been superseded.", "", "superseded"),
        ("The draft was rejected on 3 May 2023.", "", ""),
        ("## 2024-05-17\n\nStatus: draft\n\n## 2024-05-18\n\nStatus: done", "", ""),
    ],
)
def test_a_date_or_status_must_be_stated(opening, published, status):
    document = read_bytes(f"# Review\n\n{opening}".encode(), "a.md")
    assert (document.published, document.status) == (published, status)


def test_links_in_markdown_and_in_table_cells():
    table = '<table><tr><th>Name<th>Size<tr><td><a href="/b">Pier</a><td>5</table>'
    text = f"See [the *dam*](/a).\n\n{table}"
    document = read_bytes(text.encode(), "https://example.org/x.md")
    assert [(document.text[each.start : each.end], each.url) for each in document.links] == [
        ("the dam", "https://example.org/a"),
        ("Pier", "https://example.org/b"),
    ]


def test_a_passage_of_rows_is_located_by_their_range():
    document = read_bytes(b"Town,Tons\nBath,1\nEly,2\nRye,3\nYork,4", "a.csv")
    assert [each.locator for each in passages(document)] == ["row 1–5"]


def test_a_word_table_of_labels_and_values_gets_no_header():
    file = docx.Document()
    for labels, values in [("Name Fee Share", "Choir $900 12%"), ("Name: Town:", "Ada Ely")]:
        table = file.add_table(0, 2)
        for pair in zip(labels.split(), values.split(), strict=True):
            for cell, text in zip(table.add_row().cells, pair, strict=True):
                cell.text = text
        file.add_paragraph()
    assert blocks(read_bytes(saved(file), "a.docx"))[1::3] == ["Fee | $900", "Town: | Ely"]


def test_a_no_break_hyphen_keeps_two_numbers_apart():
    file = docx.Document()
    run = file.add_paragraph().add_run("10")
    run.element.append(docx.oxml.OxmlElement("w:noBreakHyphen"))
    run.add_text("15 weeks")
    assert read_bytes(saved(file), "a.docx").text == "10-15 weeks"


def test_a_chart_shows_its_numbers_in_their_format():
    deck, data = pptx.Presentation(), CategoryChartData(number_format='"$"0.0,,"m"')
    data.categories = ["May"]
    data.add_series("Sales", [1_500_000])
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 99, 99, data)
    assert "May; Sales: $1.5m" in read_bytes(saved(deck), "a.pptx").text


def test_a_struck_cell_is_left_out():
    book = Workbook()
    for row in (["Item", "Old", "New"], ["Tea", 9, 12]):
        book.active.append(row)
    book.active["B2"].font = Font(strike=True)
    assert blocks(read_bytes(saved(book), "a.xlsx"))[-1] == "Item: Tea; New: 12"
