"""Numbers written with Chinese numerals, alone or after digits: 三百五十, 1亿2000万, 百分之五."""

import re
from decimal import Decimal

from sounding.domain.figures.figure import Amount, Figure

_DIGITS = dict(zip("零〇一二两兩三四五六七八九点點", "001222345678" + "9..", strict=True))
_SMALL = {"十": 10, "百": 100, "千": 1000, "천": 1000}
_LARGE = {"万": 10**4, "萬": 10**4, "만": 10**4, "亿": 10**8, "億": 10**8, "억": 10**8}
_UNITS = "".join([*_SMALL, *_LARGE])
_DIGIT = "[零〇一二两兩三四五六七八九]"
_NUMERAL = "[零〇一二两兩三四五六七八九十百千万萬亿億]"
_ARABIC = r"\d{1,12}(?:,\d{3}){0,4}(?:\.\d{1,12})?"
_MIXED = (
    rf"(?<![\d.])(?:{_ARABIC} ?[多余]?(?!千[克米瓦卡焦]|百分)[{_UNITS}]{{1,3}}){{1,4}}"
    r"(?:\d{1,4}(?![\d.%年月]))?"
)
_WORDS = (
    rf"{_NUMERAL}(?:(?!千[克米瓦卡焦]|百分){_NUMERAL}|[多余](?=[万亿])){{0,24}}"
    rf"(?:[点點]{_DIGIT}{{1,8}}(?![十刻])[万萬亿億]{{0,2}})?"
)
PATTERN = (
    rf"(?:(?P<whole>[三四五六七八九十百千万]{{1,3}}|二)分之 ?(?P<share>{_ARABIC}|{_WORDS}))"
    rf"|(?P<mixed>{_MIXED})|(?P<words>{_WORDS})"
)
_MEASURE = re.compile(
    "[多余]?(?:[个個人名位家次年天倍项項种種条條件台辆座所篇例岁歲元米吨噸款份届场国]"
    "|美元|欧元|公里|公斤|千[克米瓦]|小时|分钟|秒|周(?![围边]))"
)
_IDIOM = re.compile("十万火急|十万八千里|一五一十|三十而立|九九归一|十全十美|[三四五]个代表")


def han_value(text: str) -> tuple[Decimal, Decimal]:
    """The value of a run of numerals, and the place of its last digit."""
    text = "".join(_DIGITS.get(char, char) for char in text if char not in ", 多余")
    total = section = pending = Decimal(0)
    step, unit, largest = Decimal(1), 1, 1
    for token in re.findall(r"\d+(?:\.\d+)?|\.\d+|[^.]", text):
        if token in _SMALL:
            unit = _SMALL[token]
            section, step = (
                section + (pending or 1) * unit,
                (step if pending else 1) * Decimal(unit),
            )
            pending = Decimal(0)
        elif token in _LARGE:
            unit = _LARGE[token]
            section += pending
            whole = (total + section) or Decimal(1)
            total = whole * unit if unit > largest else total + section * unit
            section, pending = Decimal(0), Decimal(0)
            step, largest = step * unit, max(unit, largest)
        else:
            pending, step = Decimal(token), Decimal(1).scaleb(-len(token.partition(".")[2]))
    if unit >= 100 and re.search(r"[^\d.][1-9]$", text):  # 三万五 is 35,000
        step = Decimal(unit // 10)
        pending *= step
    return total + section + pending, step


def read_han(match: re.Match[str]) -> Figure | None:
    at = (match[0], match.start(), match.end())
    if match["whole"]:
        whole, (share, step) = han_value(match["whole"])[0], han_value(match["share"])
        step = step * 100 / whole if whole >= 100 else Decimal(10)
        return Figure(*at, amounts=(Amount(share * 100 / whole, step, True),), hedged=whole < 100)
    value, step = han_value(match[0])
    if match["mixed"]:
        return Figure(*at, amounts=(Amount(value, step),), scaled=True)
    text, (start, end) = match.string, match.span()
    if value < 10 and re.match("成(?![为為功员本长立熟果不])", text[end : end + 2]):
        tenths = Amount(value * 10, Decimal(10), True)
        return Figure(text[start : end + 1], start, end + 1, amounts=(tenths,), hedged=True)
    amounts = (Amount(value, step),)
    return Figure(*at, amounts, casual=_casual(match, value), scaled=value >= 1000)


def _casual(match: re.Match[str], value: Decimal) -> bool:
    text, words = match.string, match[0]
    before = text[max(match.start() - 1, 0) : match.start()]
    if before in tuple("数數几幾上成") and words[0] in _UNITS:
        return True
    if _IDIOM.match(text, match.start()) or re.search(r"^(.)\1(.)\2$", words):
        return True
    if re.fullmatch(f"{_DIGIT}{{2}}", words) or words in ("万一", "一点一", "一点两"):
        return True
    measured = _MEASURE.match(text, match.end()) is not None
    if value <= 10 and value == int(value):
        return value <= 2 or not measured or before in tuple("第这這那此述下")
    return not measured and (len(words) == 1 or not re.search(f"{_DIGIT}|^十.", words))
