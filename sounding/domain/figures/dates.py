"""Dates in their common spellings."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cache

from sounding.domain.figures.chinese import han_value
from sounding.domain.figures.figure import Amount, Day, Figure

_NAMES = (
    "january jan januar jänner janvier enero gennaio janeiro januari января",
    "february feb februar février febrero febbraio fevereiro februari февраля",
    "march mar märz mars marzo março maart марта",
    "april apr avril abril aprile апреля",
    "may mai mayo maggio maio mei мая",
    "june jun juni juin junio giugno junho июня",
    "july jul juli juillet julio luglio julho июля",
    "august aug août agosto augustus августа",
    "september sep sept septembre septiembre settembre setembro сентября",
    "october oct oktober okt octobre octubre ottobre outubro октября",
    "november nov novembre noviembre novembro ноября",
    "december dec dezember dez décembre diciembre dicembre dezembro декабря",
)
_MONTHS = {name: month for month, names in enumerate(_NAMES, 1) for name in names.split()}
_ALSO_WORDS = {"may", "march", "mar", "sept", "dez", "Mars"}

_NAME = rf"(?<![^\W\d\u2e80-\uffff])(?P<name>{'|'.join(_MONTHS)})(?![^\W\d\u2e80-\uffff])"
_START = r"(?<!\d)(?<!\d[.,])"
_END = r"(?!\d|[.,]\d| ?%| (?:percent|per cent|[mb]illion)\b)"
_DAY = r"(?:3[01]|[12]\d|0?[1-9])"
_TH = r"(?:st|nd|rd|th|er|º)?"
_DAYS = rf"(?P<d>{_DAY}){_TH}(?:\.?(?: ?[-–] ?| to )(?P<last>{_DAY}){_TH})?"
_MONTH = r"(?:1[0-2]|0?[1-9])"
_YEAR = r"(?P<y>[12]\d{3})"
_HAN = "[一二三四五六七八九十]"
_PATTERNS = (
    rf"{_START}{_YEAR}(?P<s>[-/.])(?P<m>{_MONTH})(?P=s)(?P<d>{_DAY})(?!\d|\.\d)",
    rf"{_START}(?P<a>{_DAY})(?P<s>[-/.])(?P<b>{_DAY})(?P=s){_YEAR}(?!\d|\.\d)",
    rf"{_START}(?P<a>{_DAY})(?P<s>/)(?P<b>{_DAY})/(?P<y>\d\d)(?![\d/])",
    rf"{_START}(?P<d>{_DAY})-{_NAME}-(?P<y>[12]\d{{3}}|\d\d)(?!\d)",
    rf"{_START}{_DAYS}\.? (?:of |de )?{_NAME}\.?,? (?:de )?{_YEAR}{_END}",
    rf"{_NAME}\.? (?:the )?{_DAYS}(?:, ?| ){_YEAR}{_END}",
    rf"{_NAME}\.?(?:,? |-)(?:of |de )?{_YEAR}{_END}",
    rf"{_START}{_DAYS}\.? (?:of |de )?{_NAME}",
    rf"{_NAME}\.? {_DAYS}{_END}(?![a-z])",
    rf"{_START}(?:(?P<y>[12]\d{{3}}|[〇零一二三四五六七八九]{{4}}) ?[年년] ?)?"
    rf"(?P<m>{_MONTH}|{_HAN}{{1,2}}) ?[月월](?: ?(?P<d>{_DAY}|{_HAN}{{1,3}}) ?[日号號일])?",
    rf"{_START}{_YEAR}[-/](?P<m>0[1-9]|1[0-2]){_END}",
    rf"{_START}(?P<m>0[1-9]|1[0-2])/{_YEAR}{_END}",
)
_FISCAL_YEAR = re.compile(
    r"(?<![A-Za-z0-9])(?:(?:[1-4]Q|[12]H|Q[1-4]|H[12])?(?:FYE?|CY|fy)[ -]?['’]?|[1-4]Q|[12]H"
    r"|(?:Q[1-4]|H[12]) ?['’])((?:19|20)?\d\d)(?:[-–/]((?:19|20)?\d\d))?[AEF]?"
    rf"(?![A-Za-z]){_END}"
)


@cache
def date_finders() -> list[re.Pattern[str]]:
    """Patterns for `read_date`, the fullest spelling first."""
    return [re.compile(pattern, re.IGNORECASE) for pattern in _PATTERNS]


def read_date(match: re.Match[str]) -> Figure | None:
    found = {key: text for key, text in match.groupdict().items() if text}
    year, day = _number(found.get("y")), _number(found.get("d"))
    if len(found.get("y", "")) == 2:
        year += 2000 if year < 70 else 1900
    if not year and found.get("name") in _ALSO_WORDS:
        return None
    month = _MONTHS.get(found.get("name", "").lower()) or _number(found.get("m"))
    if "a" in found:
        a, b = int(found["a"]), int(found["b"])
        orders = [(b, a)] if found["s"] == "." and b <= 12 else [(a, b), (b, a)]
    else:
        orders = [(month, day)]
    days = tuple(Day(year, m, d) for m, d in orders if 1 <= m <= 12 and d <= 31)
    if not days:
        return None
    at = (match[0], match.start(), match.end())
    if "last" in found:
        ends = (days[0], Day(year, month, int(found["last"])))
        return Figure(*at, parts=tuple(Figure(*at, days=(end,)) for end in ends))
    if re.fullmatch(r"\d{4}[-/]\d\d", match[0]) and month == year % 100 + 1:
        years = (Figure(*at, amounts=(Amount(Decimal(y)),)) for y in (year, year + 1))
        return Figure(*at, days=days, parts=tuple(years))
    return Figure(*at, days=days)


def fiscal_years(text: str) -> Iterator[Figure]:
    """FY23, FY2022/23, 1Q23 and Q1'23, as the years that they name."""
    for match in _FISCAL_YEAR.finditer(text):
        years = [int(year) for year in match.groups() if year]
        years = [year if year > 99 else year + (2000 if year < 70 else 1900) for year in years]
        each = [Figure(match[0], *match.span(), (Amount(Decimal(year)),)) for year in years]
        yield each[0] if len(each) == 1 else Figure(match[0], *match.span(), parts=tuple(each))


def lone_months(text: str) -> Iterator[Figure]:
    for match in re.finditer(r"\b[A-Z][a-zä]{2,8}\b", text):
        if month := _MONTHS.get(match[0].lower()):
            yield Figure(match[0], *match.span(), days=(Day(0, month, 0),), casual=True)


def _number(text: str | None) -> int:
    return int(han_value(text)[0]) if text else 0
