"""report.pdf, set by Typst. The page reaches the template as JSON, so no text is ever markup."""

import json
import re
import unicodedata
from dataclasses import asdict, replace
from datetime import datetime
from importlib.resources import files

import typst

from sounding.domain.errors import SoundingError
from sounding.domain.labels import base_language
from sounding.domain.report import Report
from sounding.domain.run import ExportOptions
from sounding.publish.layout import Layout
from sounding.publish.page import Page
from sounding.publish.tables import share_width
from sounding.publish.typography import cjk_fonts

_CJK_SCRIPTS = {"CJK", "HIRAGANA", "KATAKANA", "HANGUL", "BOPOMOFO"}
_UNDRAWN = re.compile(r'the text `"(.+?)"` could not be displayed')
_ESCAPED = re.compile(r"\\u\{([0-9a-f]+)\}")
_RARE = 3
"""Up to this many distinct letters without a font are given as code points, like symbols."""


def to_pdf(report: Report, options: ExportOptions) -> bytes:
    """PDF/A, a standard under which Typst reports a missing glyph and does not draw a box."""
    layout = Layout(report, citation_style=options.citation_style)
    language = base_language(report.language)
    fonts = cjk_fonts(language)
    date = datetime.fromisoformat(report.date)
    inputs: dict[str, object] = {
        "page": _serialize(layout.page(), language),
        "contents": layout.translate("contents"),
        "appendix": layout.translate("appendix") if options.appendix else "",
        "language": language[:2] if language == "zh-Hant" else language,
        "region": "tw" if language == "zh-Hant" else None,
        "fonts": fonts,
        "date": {"year": date.year, "month": date.month, "day": date.day},
    }
    try:
        return _compile(inputs, [])
    except typst.TypstError as error:
        undrawn = _find_undrawn(error)
    letters = [character for character in undrawn if character.isalpha()]
    if len(letters) > _RARE:
        raise SoundingError(_describe_missing_font(letters, fonts[0]))
    try:
        return _compile(inputs, undrawn)
    except typst.TypstError as error:
        raise SoundingError(f"Cannot set the PDF: {error.message}.") from error


def _serialize(page: Page, language: str) -> dict[str, object]:
    """The page as JSON values, with each chart's picture and each table's column widths."""
    data = asdict(replace(page, differences=()))
    for part, part_data in zip(page.parts, data["parts"], strict=True):
        for body, body_data in zip(part.bodies, part_data["bodies"], strict=True):
            if body.chart:
                from sounding.publish.charts import draw_chart

                body_data["svg"] = draw_chart(body.chart, language, "svg").decode()
            elif body.kind == "table":
                body_data["widths"] = share_width(body)
    return data


def _compile(inputs: dict[str, object], undrawn: list[str]) -> bytes:
    return typst.compile(
        files("sounding.publish").joinpath("assets", "report.typ").read_bytes(),
        format="pdf",
        pdf_standards=["a-2b"],
        sys_inputs={"report": json.dumps({**inputs, "undrawn": undrawn})},
    )


def _find_undrawn(error: typst.TypstError) -> list[str]:
    text = "".join(_UNDRAWN.findall(error.diagnostic))
    text = _ESCAPED.sub(lambda escape: chr(int(escape[1], 16)), text)
    return [character for character in dict.fromkeys(text) if not character.isascii()]


def _describe_missing_font(letters: list[str], cjk_font: str) -> str:
    scripts = dict.fromkeys(unicodedata.name(letter, "CJK").split()[0] for letter in letters)
    fonts = dict.fromkeys(
        f"{cjk_font} (Debian: fonts-noto-cjk)"
        if script in _CJK_SCRIPTS
        else f"Noto Sans {script.title()} (Debian: fonts-noto-core)"
        for script in scripts
    )
    return (
        f"Cannot write the PDF: no installed font has the characters {' '.join(letters[:5])}. "
        f"Install {' and '.join(fonts)}."
    )
