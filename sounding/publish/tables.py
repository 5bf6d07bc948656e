"""Tables as CSV, and the width that their columns need."""

import csv
import re
import unicodedata
from io import StringIO

from sounding.publish.page import Body

_FORMULA = re.compile(r"[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[+-]?[$€£¥]?\d[\d.,]*%?")


def to_csv(body: Body) -> bytes:
    """The cells without markers. The byte order mark lets Excel read them as UTF-8."""
    text = StringIO()
    rows = (body.header, *body.rows) if any(cell.text for cell in body.header) else body.rows
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(
        [_escape_formula(cell.label + cell.text) for cell in row] for row in rows
    )
    return text.getvalue().encode("utf-8-sig")


def _escape_formula(cell: str) -> str:
    """Prefix an apostrophe wherever a spreadsheet could start a cell with a formula.

    That includes after a semicolon, which is the separator in many locales.
    """
    if _NUMBER.fullmatch(cell):
        return cell
    return re.sub(rf"(^|;)(?=[\s\"]*{_FORMULA.pattern})", r"\1'", cell)


def measure_columns(body: Body) -> list[tuple[int, int]]:
    """For each column, the width in characters of its longest word and of its longest cell."""
    widths = []
    for column in zip(body.header, *body.rows, strict=True):
        texts = [
            " ".join([cell.label + cell.text, *(m.text for m in cell.markers)]) for cell in column
        ]
        words = (word for text in texts for word in re.findall(r"[!-\u2e7f]+", text))
        longest_word = max(map(len, words), default=4)
        widths.append((longest_word, max(longest_word, *map(_measure, texts[1:]))))
    return widths


def share_width(body: Body) -> list[float]:
    """Each column's fraction of the page: room for its longest word, and more for long cells."""
    weights = [min(word, 22) + 3 + (cell - word) ** 0.5 * 2 for word, cell in measure_columns(body)]
    return [weight / sum(weights) for weight in weights]


def _measure(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in text)
