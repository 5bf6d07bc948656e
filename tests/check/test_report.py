import io
import re
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import docx
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sounding.domain.errors import InputError
from sounding.evaluation.check import report
from sounding.publish.files import render
from tests import reports
from tests.check.conftest import DAM

A, B = "The dam opened in 1974", "The mill employed 500 people"
MILL = "old%20mill.txt"
STYLES = {
    "numbered.md": f"{A} [1]. {B} [2].\n\n## References\n\n1. dam.txt\n2. Mill. `old mill.txt`",
    "after.md": f"{A}.[1] {B}. [2]\n\n**Sources:**\n[1] Dam, dam.txt\n[2] old mill.txt (2010)",
    "bullets.md": f"- {A} [1]\n- {B} [2]\n\n# Sources\n- [1] dam.txt\n- [2] [Mill]({MILL})",
    "ones.md": f"{A} [1]. {B} [2].\n\n# Kaynakça\n1. [a](dam.txt)\n1. [b]({MILL})",
    "locators.md": f"{A} [1, line 1]. {B} [2, p. 4].\n\n## Quellen\n1. dam.txt\n2. old mill.txt",
    "footnotes.md": f"{A}.[^d] {B}.[^m]\n[^d]: dam.txt\n[^m]: See [this]({MILL}).",
    "definitions.md": f"{A} [1]. {B} [2].\n\n[1]: dam.txt\n[2]: {MILL}",
    "inline.md": f"The dam [opened](dam.txt) in 1974. {B} ([mill]({MILL})).",
    "trailing.md": f"{A}. [Dam](dam.txt)\n\n{B}. (Source: [mill][m])\n\n[m]: {MILL}",
    "numerals.md": f"{A} [[1]](dam.txt). {B} [2]({MILL}).",
    "raised.txt": f"{A}.¹ {B}.²\n\nReferences\n\n1 dam.txt\n\n2 old mill.txt",
    "table.md": f"{A}【1】. {B}【2†L3】.\n\n## 参考文献\n"
    "|n|file|\n|-|-|\n|1|dam.txt|\n|2|old mill.txt|",
    "anchors.html": f"""<title>T</title><p>{A}.<sup><a href="#a">1</a></sup>
        {B}.<a href="#b"><sup>2</sup></a></p><script>x[3]</script>
        <ul><li id="a"><p><a href="dam.txt">Dam</a> <a href="#r">↩</a></p></li>
        <li id="b"><a href="{MILL}">Mill</a></li></ul>""",
    "plain.html": f"""<div>{A} [1]. {B}<sup>2</sup>.</div><h2>Works cited</h2>
        <p>[1] dam.txt<br>[2] old mill.txt</p>""",
}


def verdicts(found):
    return [(claim["text"].rstrip("."), claim["verdict"]) for claim in found["claims"]]


def faults(found):
    keys = ("markers_without_entries", "entries_never_cited", "duplicate_entries")
    return [found[key] for key in keys]


@pytest.mark.parametrize("name", STYLES)
def test_every_citation_style_gives_the_same_findings(check, name):
    found = check(STYLES[name], name=name)
    assert verdicts(found) == [(A, "supported"), (B, "partial")]
    assert found["claims"][0]["passages"][0]["quote"] == DAM
    assert found["claims"][1]["ungrounded"] == ["500"]
    assert faults(found) == [[], [], []]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_windows_files_read_the_same(check, encoding):
    text = STYLES["footnotes.md"]
    assert check(text.replace("\n", "\r\n"), encoding=encoding) == check(text)


def test_a_word_document(check):
    document = docx.Document()
    paragraph = document.add_paragraph(f"{A}.")
    paragraph.add_run("1").font.superscript = True
    paragraph.add_run(f" {B} [2].")
    document.add_heading("References")
    document.add_paragraph("dam.txt", "List Number")
    document.add_paragraph("old mill.txt", "List Number")
    document.save(data := io.BytesIO())
    found = check(data.getvalue(), name="report.docx")
    assert verdicts(found) == [(A, "supported"), (B, "partial")]


def test_word_footnotes(check):
    names = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    body = "".join(
        f'<w:r><w:t>{text}</w:t></w:r><w:r><w:footnoteReference w:id="{n}"/></w:r>'
        for n, text in enumerate((f"{A}.", f" {B}.", f" {A}."), 1)
    )
    notes = "".join(
        f'<w:footnote w:id="{n}"><w:p><w:r><w:t>See {name}.</w:t></w:r></w:p></w:footnote>'
        for n, name in enumerate(("dam.txt", "old mill.txt", "dam.txt"), 1)
    )
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        document = f"<w:document {names}><w:body><w:p>{body}</w:p></w:body></w:document>"
        archive.writestr("word/document.xml", document)
        archive.writestr("word/footnotes.xml", f"<w:footnotes {names}>{notes}</w:footnotes>")
    found = check(data.getvalue(), name="report.docx")
    assert verdicts(found) == [(A, "supported"), (B, "partial"), (A, "supported")]
    assert faults(found) == [[], [], []]


@pytest.mark.parametrize("kind", ["md", "html", "docx"])
@pytest.mark.parametrize("sample", [reports.english, reports.chinese, reports.digest])
def test_soundings_own_reports_are_read_whole(check, sample, kind):
    published = sample()
    if kind == "docx":  # where a chart is only a picture
        sections = [s for s in published.sections if all(b.kind != "chart" for b in s.blocks)]
        published = published.model_copy(update={"sections": sections})
    found = check(render(published, kind), name=f"report.{kind}")
    assert faults(found) == [[], [], []]
    written = [sentence.text for _, sentence in published.claims()]
    charted = [text for text in written if re.fullmatch(r"[-+]?\d+%", text)]
    if kind == "docx" and charted:  # its chart is a picture, and only the caption is text
        at = written.index(charted[0])
        written[at : at + len(charted)] = [""]
    for claim, text in zip(found["claims"], written, strict=True):
        assert claim["text"].rstrip("”").endswith(text)


def test_a_quotation_of_two_sentences_is_one_claim(check):
    found = check(f"“{DAM}” [1] So it is old. (analysis) [1] Next.\n\n[1]: dam.txt")
    assert [claim["text"] for claim in found["claims"]] == [f"“{DAM}”", "So it is old."]
    assert found["claims"][0]["verdict"] == "supported"


def test_faults_in_the_list_are_named(check):
    found = check(
        f"{A} [1-2, 7]. It cost $5 million.\n\n## Sources\n\n[1] dam.txt\n[2] ./dam.txt\n"
        "[3] https://a.example/x\n[4] http://www.a.example/x/?utm_source=b\n[4] old mill.txt"
    )
    missing, uncited, duplicates = faults(found)
    assert missing == ["[7]"]
    assert [entry[:3] for entry in uncited] == ["[3]", "[4]", "[4]"]
    assert ["".join(entry[1] for entry in group) for group in duplicates] == ["12", "34", "44"]
    assert found["uncited_figures"] == ["It cost $5 million."]


def test_code_powers_years_and_prose_headings_are_not_citations(check):
    found = check(
        f"Use `argv[2]` or x[0] on 5 km² [2019].\n\n```\na[3]\n```\n\n## Sources of error\n\n"
        f"- {A} [1].\n\n## Sources\n\n1. dam.txt"
    )
    assert verdicts(found) == [(A, "supported")]
    assert faults(found) == [[], [], []]


def test_table_cells_are_claims_with_their_row_and_column(check):
    found = check(
        "|Site|Opened|\n|-|-|\n|Orla dam|1974 [1]|\n\n"
        "|Site|Opened|Source|\n|-|-|-|\n|Orla dam|1980|[dam](dam.txt)|\n\n[1]: dam.txt"
    )
    assert verdicts(found) == [
        ("Orla dam, Opened: 1974", "supported"),
        ("Site: Orla dam; Opened: 1980", "partial"),
    ]


def test_an_unread_source_never_counts_against_a_claim(check):
    found = check(f"{A} [1][2]. {B} [1][2]. {A} [9].\n\n[1]: dam.txt\n[2]: gone.pdf")
    assert [v for _, v in verdicts(found)] == ["supported", "unreachable", "unreachable"]


def test_a_report_reads_only_its_folder_and_docs(check, folder, tmp_path):
    (private := tmp_path / "private").mkdir()
    for path in (private / "facts.txt", folder / ".hidden.txt"):
        path.write_text(DAM)
    (folder / "link.txt").symlink_to(private / "facts.txt")
    outside = ("../private/facts.txt", private / "facts.txt", (private / "facts.txt").as_uri())
    places = (*outside, "link.txt", ".hidden.txt", "report.md")
    text = "\n\n".join(f"{A} [1]({place})." for place in places)
    assert [v for _, v in verdicts(check(text))] == ["unreachable"] * 6
    allowed = check(text, "--docs", private)
    assert [v for _, v in verdicts(allowed)] == ["supported"] * 4 + ["unreachable"] * 2


def test_docs_are_found_by_name_or_title(check, tmp_path):
    for name in ("a/notes.md", "b/notes.md", "b/x.md"):
        (path := tmp_path / "docs" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"# {'No. 7: The Waters of the Orla' if 'x' in name else 'Notes'}\n\n{DAM}")
    found = check(
        f"{A} [1]. {A} [2]. {A} [3].\n\n[1] /moved/b/notes.md\n[2] notes.md\n"
        "[3] Lind, K. (2001). The Waters of the Orla. Oslo.",
        "--docs",
        tmp_path / "docs",
    )
    first, second, third = found["claims"]
    assert first["passages"][0]["uri"].endswith("b/notes.md")
    assert "several files" in second["problems"][0]["cause"]
    assert third["passages"][0]["uri"].endswith("x.md")


def test_cited_pages_are_fetched_under_the_host_policy(check, folder, monkeypatch):
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        base = f"http://127.0.0.1:{server.server_port}"
        text = f"{A} ({base}/dam.txt). {B} ({base}/gone.txt)."
        try:
            refused = check(text, "--web")
            monkeypatch.setenv("SOUNDING_ALLOW_HOSTS", "127.0.0.1")
            off, allowed = check(text, "--no-web"), check(text, "--web")
        finally:
            server.shutdown()
    assert verdicts(refused) == verdicts(off) == [(A, "unreachable"), (B, "unreachable")]
    assert verdicts(allowed) == [(A, "supported"), (B, "unreachable")]


def test_the_text_form_shows_passages_and_no_terminal_codes(folder, run):
    (folder / "r.html").write_text(f"<p>{A}&#27;c [1]. {B} [3].<p>[1] dam.txt")
    text = run(folder / "r.html")
    assert f"> {DAM}" in text
    assert "Markers without entries:\n    [3]" in text
    assert "\x1b" not in text


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.md", b"  \n", "no text"),
        ("a.pdf", b"%PDF", "Markdown, HTML or DOCX"),
        ("a.docx", b"not a zip", "damaged"),
        ("a.html", b"<div>" * 5000 + b"deep", "nested too deeply"),
        ("a.md", b"A [1]. B [1]. Cat [1]. Dog [1]. Eel [1].", "Split it"),
    ],
    ids=range(5),
)
def test_bad_reports_are_refused_with_the_cause(check, monkeypatch, name, content, message):
    monkeypatch.setattr(report, "MAX_CLAIMS", 2)
    with pytest.raises(InputError, match=message):
        check(content, name=name)


@settings(
    derandomize=True,
    max_examples=40,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.sets(st.integers(1, 12), min_size=1), st.sets(st.integers(1, 12), min_size=1))
def test_markers_and_entries_are_reconciled(check, marked, listed):
    body = " ".join(f"Something holds [{n}]." for n in sorted(marked))
    entries = "\n".join(f"{n}. https://a.example/{n}" for n in sorted(listed))
    missing, uncited, duplicates = faults(check(f"{body}\n\n## References\n\n{entries}"))
    assert missing == [f"[{n}]" for n in sorted(marked - listed)]
    assert uncited == [f"[{n}] https://a.example/{n}" for n in sorted(listed - marked)]
    assert duplicates == []


@pytest.mark.parametrize(
    "text",
    [
        f"{A} [Source 1].\n\n[1] dam.txt",
        f"{A} (source: dam.txt).",
        f"{A} [Source: dam.txt, p. 1].",
        f"{A} [1].\n\n---\n1. dam.txt",
        f"{A} ([the dam][d]).\n\n[^n]: A note.\n[d]: dam.txt",
    ],
)
def test_citations_as_people_type_them(check, text):
    assert verdicts(check(text)) == [(A, "supported")]


def test_a_source_gives_its_date(check, folder):
    (folder / "dated.md").write_text(f"---\ndate: 2023-02-01\n---\n# Orla\n\n{DAM}")
    (claim,) = check(f"Orla (2023-02-01): {A} [1].\n\n[1] dated.md")["claims"]
    assert claim["ungrounded"] == []


@pytest.mark.parametrize("form", ["md", "html"])
@pytest.mark.parametrize("sample", [reports.english, reports.chinese])
def test_the_account_in_our_own_report_is_no_uncited_figure(check, sample, form):
    found = check(render(sample(), form), name=f"report.{form}")
    assert found["claims"]
    assert found["uncited_figures"] == []


@pytest.mark.parametrize(
    "table",
    [
        "**Dams** [1]\n\n| Site | Opened |\n|-|-|\n| Orla | 1974 |",
        "| Site | Opened [1] |\n|-|-|\n| Orla | 1974 |",
        "| Site | Opened |\n|-|-|\n| Orla [1] | 1974 |",
        "| Site | Opened |\n|-|-|\n| Orla | 1974 |\n\n*Source:* [1]",
    ],
)
def test_a_cell_takes_the_marker_of_its_table_column_or_row(check, table):
    found = check(f"{table}\n\n[1] dam.txt")
    assert [claim["text"] for claim in found["claims"]] == ["Orla, Opened: 1974"]


def test_a_charts_bar_is_no_cell(check):
    found = check(
        '<table><tr><th>Site<th colspan="2">Opened<tr><th>Dam 1<td><svg></svg><td>1974 [1]</table>'
        "<p>[1] dam.txt",
        name="report.html",
    )
    assert [claim["text"] for claim in found["claims"]] == ["Dam 1, Opened: 1974"]
    assert found["uncited_figures"] == []
