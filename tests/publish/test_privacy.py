"""What is handed on holds file names, and of a private document only the cited words."""

from io import BytesIO
from zipfile import ZipFile

import pdfplumber
import pytest

from sounding.domain.report import Gap, TaskTrace
from sounding.publish import FORMATS, ExportOptions, render
from sounding.publish.html import to_owner_html
from sounding.publish.privacy import redact
from tests.reports import Builder, holding

HOME = "/home/Ann Secret"


def private_report():
    b = Builder()
    notes = b.cite(f"{HOME}/docs/notes.md", "Notes", "Secret: do not circulate. ^Sales rose.^")
    sheet = b.cite(f"{HOME}/docs/pay.csv", "pay", "^Name: Secret; Pay: 9^", "row 1")
    wiki = b.cite("wiki://7", "Wiki", "^Costs fell.^ A secret plan.")
    total = b.cite("calculation:1", "Total pay", "^total: 27^", inputs=(sheet,))
    return holding(
        b,
        b.block([b.say("Sales rose.", notes, wiki), b.say("Pay was 27.", total)]),
        question=f"Summarise {HOME}/docs/notes.md",
        roots=(f"{HOME}/docs", "/mnt/secret share/more"),
        judge=f"{HOME}/models/judge.gguf",
        gaps=(
            Gap(what=r"C:\Secret Files\scan.pdf", why=r"Cannot open C:\Secret Files\scan.pdf"),
            Gap(what="The file /mnt/secret share/more/a.pdf could not be read.", why=""),
        ),
        tasks=(TaskTrace(id="T1", goal="Read the notes", state="done", finding="A secret."),),
    )


@pytest.mark.parametrize("name", FORMATS)
def test_no_export_holds_a_path_or_uncited_private_text(name):
    content = render(private_report(), name, ExportOptions(appendix=True))
    if name == "pdf":
        content = "".join(
            p.extract_text() for p in pdfplumber.open(BytesIO(content)).pages
        ).encode()
    elif name == "docx":
        archive = ZipFile(BytesIO(content))
        content = b"".join(map(archive.read, archive.namelist()))
    assert b"secret" not in content.lower()
    assert b"notes.md" in content


def test_gaps_keep_the_names_of_their_files():
    scan, shared = redact(private_report()).gaps
    assert (scan.what, scan.why) == ("scan.pdf", "Cannot open scan.pdf")
    assert shared.what == "The file more/a.pdf could not be read."


def test_an_address_or_a_path_that_is_not_the_runs_is_left_alone():
    gap = Gap(what="See https://a.example/mnt/secret share/ and /etc/hosts.", why="")
    assert redact(private_report().model_copy(update={"gaps": (gap,)})).gaps == (gap,)


def test_the_owner_sees_the_context():
    assert "do not circulate" in to_owner_html(private_report(), {})
