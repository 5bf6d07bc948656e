"""Dates, authors' names and list numbers, as people write them."""

import re
from datetime import datetime

_ADDRESS = re.compile(r"<[^<>]*>")
_BETWEEN_NAMES = re.compile(r"[,;]| and | & ")
_NO_AUTHOR = re.compile(
    r"\W*(?:anonymous|unknown|unspecified|admin\w*|user|owner|author|microsoft office user)\W*",
    re.I,
)
_ROMAN = {100: "c", 90: "xc", 50: "l", 40: "xl", 10: "x", 9: "ix", 5: "v", 4: "iv", 1: "i"}
_YEAR = re.compile(r"(?<!\d)[12]\d{3}(?!\d)")


def iso_date(text: str) -> str:
    """As much of an ISO date as the text makes certain: "01/02/2024" gives only "2024"."""
    from dateutil import parser

    text = text[:60]
    year = _YEAR.search(text)
    if not year:
        return ""
    other_order = not text.startswith(year[0])
    try:
        one = parser.parse(text, default=datetime(1, 1, 1), ignoretz=True)
        other = parser.parse(text, default=datetime(4, 3, 2), ignoretz=True, dayfirst=other_order)
    except (ValueError, OverflowError):
        return year[0]
    known = 4 if one.month != other.month else 7 if one.day != other.day else 10
    return one.isoformat()[:known] if one.year == other.year else year[0]


def author_names(text: str) -> tuple[str, ...]:
    """The names in a list of authors, without their addresses."""
    text = _ADDRESS.sub("", text)
    if _NO_AUTHOR.fullmatch(text):
        return ()
    names = [
        name.strip() for name in (text.split(";") if ";" in text else _BETWEEN_NAMES.split(text))
    ]
    if len(names) == 2 and "," in text and ";" not in text and " " not in names[0]:
        return (text.strip(),)
    return tuple(filter(None, names))


def spell_number(count: int, style: str) -> str:
    """A list item's number in the style "1", "a", "A", "i" or "I", since other text cites it."""
    label = str(count)
    if style.lower() == "a" and 0 < count < 100:
        label = chr(ord("a") + (count - 1) % 26) * ((count + 25) // 26)
    elif style.lower() == "i" and 0 < count < 400:
        label = ""
        for value, letters in _ROMAN.items():
            times, count = divmod(count, value)
            label += letters * times
    return f"{label.upper() if style.isupper() else label}. "
