"""How the files here were made. Run it in this folder, with LibreOffice installed."""

import lzma
import subprocess
from pathlib import Path

import docx
import pptx
from openpyxl import Workbook
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font


def terms():
    file = docx.Document()
    aside = file.styles.add_style("Aside", 2)
    aside.font.hidden = True
    for runs in [
        ["Pay within ", ("30", "strike", True), "45 days.", (" Never pay.", "hidden", True)],
        ["The fee is ", ("70", "double_strike", True), "80 euros."],
        ["It holds 10", ("5", "superscript", True), " cells in 50 ", ("m", "name", "Symbol"), "g."],
    ]:
        paragraph = file.add_paragraph()
        for run in runs:
            if isinstance(run, str):
                paragraph.add_run(run)
            else:
                setattr(paragraph.add_run(run[0]).font, *run[1:])
    file.add_paragraph("Signed.").add_run(" Ask for more.", style=aside)
    return file


def deck():
    file = pptx.Presentation()
    for title, text in [("Plan", "We open in May."), ("Old", "In March."), ("Parts", "We need 10")]:
        slide = file.slides.add_slide(file.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = title, text
        slide.notes_slide.notes_text_frame.text = f"Notes on {title}"
    file.slides[1]._element.set("show", "0")
    raised = slide.placeholders[1].text_frame.paragraphs[0].add_run()
    raised.text = "3"
    raised._r.get_or_add_rPr().set("baseline", "30000")
    return file


def prices():
    book = Workbook()
    sheet = book.active
    due = CellRichText("due in ", TextBlock(InlineFont(strike=True), "30"), "45 days")
    for row in [
        (),
        (None, "Item", "Price", "Stock", "Note"),
        (None, "Tea", 9, 4, "fresh"),
        (None, "Jam", 777, 5, "old"),
        (None, "Oil", 555, 1, "hidden"),
        (None, "Ham", 6.5, "=1+2", due),
        (None, "Rye", 888, "=990+9", "gone"),
    ]:
        sheet.append(row)
    sheet["C6"].number_format = '"€"0.00'
    sheet.row_dimensions[5].hidden = True
    for cell in (sheet["C4"], *sheet[7]):
        cell.font = Font(strike=True)
    return book


if __name__ == "__main__":
    for name, file in {"terms.doc": terms(), "deck.ppt": deck(), "prices.xls": prices()}.items():
        old, new = Path(name), Path(f"{name}x")
        file.save(new)
        subprocess.run(["soffice", "--headless", "--convert-to", old.suffix[1:], new], check=True)
        Path(f"{name}.xz").write_bytes(lzma.compress(old.read_bytes()))
        old.unlink()
        new.unlink()
