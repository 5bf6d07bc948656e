"""PDF, DOCX and the bibliography files, read back by other libraries."""

import json
from functools import partial
from io import BytesIO
from zipfile import ZipFile

import docx
import pdfplumber
import pybtex.database
import pytest
import typst
from hypothesis import given, settings

from sounding.domain.errors import InputError, SoundingError
from sounding.publish import ExportOptions, render, require, write
from tests.reports import HOSTILE, chinese, digest, english, guide, hostile, reports


def pdf_pages(report):
    return pdfplumber.open(BytesIO(render(report, "pdf"))).pages


def pdf_text(report):
    return "".join("".join(page.extract_text().split()) for page in pdf_pages(report))


@pytest.fixture
def no_system_fonts(monkeypatch):
    monkeypatch.setattr(typst, "compile", partial(typst.compile, ignore_system_fonts=True))


@pytest.fixture
def cjk_fonts():
    if "Noto Serif CJK SC" not in typst.Fonts().families():
        pytest.skip("needs the Noto CJK fonts")


def test_each_pdf_marker_is_a_link_within_the_file():
    links = [link for page in pdf_pages(digest()) for link in page.annots]
    assert len([link for link in links if not link["uri"]]) == 3
    assert {link["uri"] for link in links if link["uri"]} == {
        "https://journal.example/ferries?id=7",
        "https://doi.org/10.5555/ferry_2025.7",
    }


def test_markup_is_text_in_a_pdf():
    report = digest().model_copy(update={"title": HOSTILE})
    assert "".join(HOSTILE.split()) in pdf_text(report)


@pytest.mark.parametrize(
    ("language", "font"), [("zh", "CJKsc"), ("ja", "CJKjp"), ("zh-TW", "CJKtc")]
)
def test_a_pdf_uses_the_letter_forms_of_its_language(cjk_fonts, language, font):
    page = pdf_pages(chinese().model_copy(update={"language": language}))[0]
    assert "需求同样稳健" in page.extract_text().replace("\n", "")
    assert all(font in char["fontname"] for char in page.chars if char["text"] == "线")


def test_a_missing_font_is_named_and_the_other_files_are_kept(no_system_fonts, tmp_path):
    with pytest.raises(SoundingError, match="Install Noto Serif CJK SC"):
        write(chinese(), tmp_path, ["pdf", "docx"])
    assert {path.suffix for path in tmp_path.glob("[!.]*")} == {".md", ".html", ".json", ".docx"}


def test_a_stray_symbol_without_a_font_is_given_as_its_code_point(no_system_fonts):
    report = digest().model_copy(update={"title": "Good 😀 \uf0b7 ❤️ 👩‍🔬"})
    assert "Good<U+1F600><U+F0B7>" in pdf_text(report)


@settings(derandomize=True, deadline=None, max_examples=15)
@given(reports())
def test_a_report_of_any_shape_is_set_or_names_its_font(report):
    try:
        assert render(report, "pdf").startswith(b"%PDF")
    except SoundingError as error:
        assert "fonts-noto-cjk" in str(error)


def test_docx_has_headings_tables_and_literal_text():
    document = docx.Document(BytesIO(render(english(), "docx")))
    styles = {paragraph.text: paragraph.style.name for paragraph in document.paragraphs}
    assert (styles["Costs and operation"], styles["Energy"]) == ("Heading 1", "Heading 2")
    assert document.tables[0].cell(1, 1).text == "1.2 million\u00a0[2, p. 4]"
    assert docx.Document(BytesIO(render(hostile(), "docx"))).paragraphs[0].text == HOSTILE


@pytest.mark.parametrize(
    ("language", "tag", "font"), [("zh", "zh-CN", "SimSun"), ("ja", "ja-JP", "Yu Mincho")]
)
def test_docx_names_its_east_asian_language_and_font(language, tag, font):
    report = chinese().model_copy(update={"language": language})
    styles = docx.Document(BytesIO(render(report, "docx"))).styles.element
    assert set(styles.xpath("//w:lang/@w:eastAsia")) == {tag}
    assert set(styles.xpath("//w:rFonts/@w:eastAsia")) == {font}


def test_bibtex_holds_the_sources_but_no_calculation():
    study, annual, *rest = pybtex.database.parse_bytes(
        render(english(), "bib"), "bibtex"
    ).entries.values()
    assert len(rest) == 2
    assert [person.last_names for person in study.persons["author"][:2]] == [["Okafor"], ["Müller"]]
    assert (study.fields["doi"], study.fields["year"]) == ("10.5555/ferry_2025.7", "2025")
    assert annual.persons["author"][0].last_names == ["{Alder Port Authority}"]
    assert annual.fields["howpublished"] == "annual report.pdf"


def test_tex_in_a_title_is_not_run():
    bibtex = render(hostile(r"}} \input{x} @misc{y, 50%"), "bib")
    assert len(pybtex.database.parse_bytes(bibtex, "bibtex").entries) == 3
    assert rb"\input" not in bibtex


def test_csl_has_typed_dates_and_names():
    study, annual, *_ = json.loads(render(english(), "csl"))
    assert study["issued"] == {"date-parts": [[2025, 9]]}
    assert study["author"][1] == {"family": "Müller", "given": "Jan"}
    assert (annual["type"], annual["citation-number"]) == ("document", 2)
    assert "URL" not in annual


def read_text(report, name, **options):
    content = BytesIO(render(report, name, ExportOptions(**options)))
    if name == "docx":
        text = " ".join(paragraph.text for paragraph in docx.Document(content).paragraphs)
    else:
        text = " ".join(page.extract_text() for page in pdfplumber.open(content).pages)
    return " ".join(text.split())


@pytest.mark.parametrize("name", ["pdf", "docx"])
def test_a_clean_copy_has_calculations_only_in_an_appendix(name):
    text = read_text(english(), name)
    assert not any(words in text for words in ("paid off?", "Claims:", "analysis", "= 25.0"))
    assert text.index("Limits") < text.index("Sources")
    assert "= 25.0" in read_text(english(), name, appendix=True).partition("Appendix")[2]


def test_docx_has_pictures_numbered_steps_and_styles():
    document = docx.Document(BytesIO(render(guide(), "docx")))
    paragraphs = {paragraph.text: paragraph for paragraph in document.paragraphs}
    assert len(document.inline_shapes) == 4
    assert paragraphs["Setting up"].style.name == "Heading 2"
    assert paragraphs["0 22 * * * quay start"].style.name == "Code"
    assert [r.text for p in document.paragraphs for r in p.runs if r.bold] == ["Charge at night."]
    assert document.part.numbering_part.element.xpath("w:abstractNum//w:start/@w:val")[-1] == "3"


@pytest.mark.parametrize("name", ["pdf", "docx"])
def test_an_author_date_style_changes_markers_and_entries(name):
    text = read_text(english(), name, citation_style="apa")
    assert "in 2025 (Alder Port Authority, 2026, p. 4). That" in text
    assert "[1]" not in text
    assert text.index("Alder Port Authority. (2026") < text.index("Okafor, I., Müller, J.")


def test_a_numeric_style_keeps_the_numbers():
    assert "[1] I. Okafor, J. Müller" in read_text(english(), "docx", citation_style="ieee")


def test_markup_is_text_in_a_citation_style():
    report = hostile("<b>a</b> &amp;")
    assert "<b>a</b> &amp;" in read_text(report, "docx", citation_style="ieee").split("Sources")[1]


@pytest.mark.parametrize("suffix", ["docx", "dotx"])
def test_a_template_gives_its_look_but_not_its_text(tmp_path, suffix):
    template = docx.Document()
    template.styles["Normal"].font.name = "Garamond"
    for style in ("List Bullet", "Caption", "Heading 2", "Table Grid"):
        template.styles[style].delete()
    template.sections[0].header.paragraphs[0].text = "Alder Port Authority"
    template.add_comment(template.add_paragraph("Last year's secret").runs, "A secret comment")
    template.add_section()
    template.save(saved := BytesIO())
    path = tmp_path / f"house.{suffix}"
    with ZipFile(saved) as source, ZipFile(path, "w") as target:
        kind = b"template.main" if suffix == "dotx" else b"document.main"
        for member in source.namelist():
            target.writestr(member, source.read(member).replace(b"document.main", kind))
    content = BytesIO(render(english(), "docx", ExportOptions(template=path)))
    document, archive = docx.Document(content), ZipFile(content)
    assert document.styles["Normal"].font.name == "Garamond"
    assert document.sections[0].header.paragraphs[0].text == "Alder Port Authority"
    assert not any(b"secret" in archive.read(member) for member in archive.namelist())


@pytest.mark.parametrize(
    ("formats", "options", "cause"),
    [
        (["docx"], {"template": "missing.docx"}, "Cannot read the template"),
        (["docx"], {"template": __file__}, "not a .docx or .dotx"),
        (["pdf"], {"template": "house.docx"}, "needs the docx format"),
        (["pdf"], {"citation_style": "no-such"}, "no citation style 'no-such'"),
        (["pdf"], {"citation_style": "missing.csl"}, "Cannot read the citation style"),
        ([], {"citation_style": "apa"}, "needs the pdf or docx"),
    ],
)
def test_an_unusable_option_is_named(formats, options, cause):
    with pytest.raises(InputError, match=cause):
        require(formats, ExportOptions(**options))
