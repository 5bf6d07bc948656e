"""Digits that state no quantity: in a name, in a row's number, or counting a list that follows."""

import re
from collections.abc import Iterator
from decimal import Decimal

from sounding.domain.figures.figure import Amount, Figure
from sounding.domain.figures.words import PERCENT, SCALES

_NAME = re.compile(
    r"(?<![A-Za-z0-9_])(?:(?:[A-Za-z_]{1,40}|(?:[A-Za-z]{0,20}[A-Z]|(?i:utf|sha|aes|latin))-)"
    r"\d[A-Za-z0-9_]{0,80}(?:(?<=x86)-64)?|[234]D|[2-6]G|2FA|2PC|7z)"
    rf"(?![A-Za-z0-9_]|[.,]\d|(?i:{PERCENT}| (?:{'|'.join(SCALES)})\b))"
)
_STATES_A_FIGURE = re.compile(
    r"(?:USD|EUR|GBP|CNY|RMB|JPY|CHF|INR|Rs|[vV]|(?i:PEP|RFC|CVE|ISO|IEC|JEP))-?\d"
    r"|[A-Za-z]+-?(?:19|20)\d\d$"
)
"""An amount of money, a version, a numbered document or a year, though glued to letters."""
_ROW_NUMBER = re.compile(
    r"(?m)^[ \t]*(?:[(（]?(?P<plain>[12]?\d)(?:[.)](?=\s|$|[\u2e80-\uffff])|[）、])"
    r"|(?i:step|schritt|étape|paso|步骤) ?(?P<step>[12]?\d)(?![\d%]|[.,]\d)"
    r"|(?i:phase|stage|option|part|priority) (?P<part>\d)(?=[:：]| [–—-] )"
    r"|第 ?(?P<han>[12]?\d) ?步|(?P<circled>[①-⑳]))"
)


def find_names(text: str) -> Iterator[Figure]:
    """Names such as FTS5, SHA-256 and utf8mb4, with the numbers in them."""
    for match in _NAME.finditer(text):
        if not _STATES_A_FIGURE.match(match[0]):
            amounts = tuple(Amount(Decimal(n), Decimal(1)) for n in re.findall(r"\d+", match[0]))
            yield Figure(match[0], *match.span(), amounts, casual=True, name=True)


def find_row_numbers(text: str) -> set[int]:
    """Where the numbers of list items, rows and steps start."""
    return {match.start(match.lastgroup or 0) for match in _ROW_NUMBER.finditer(text)}


def counts_list(text: str, figure: Figure) -> bool:
    """Whether the figure is the length of the list after it: "three parts: a, b and c"."""
    listed = re.match(r"(?s)[^.:：。\d]{1,80}[:：](.+)", text[figure.end : figure.end + 2000])
    if not listed:
        return False
    lines = listed[1].strip().splitlines()
    inline = re.split(r"\.\s|。", re.sub(r"[(（][^()（）]*[)）]", "", listed[1]))[0]
    items = re.split("[;；]" if re.search("[;；]", inline) else "[,，、]", inline)
    joined = re.search(r"\w (?:and|or) |\w[和与及或]", items[-1]) is not None
    return figure.value in (len(lines), len(items) + joined) and figure.value != 1
