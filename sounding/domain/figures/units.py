"""Units beside a figure, and the units and scales that a header or caption states."""

import re
from decimal import Decimal
from typing import NamedTuple

from sounding.domain.figures.chinese import han_value
from sounding.domain.figures.figure import Unit
from sounding.domain.figures.words import SCALES

POINTS = Unit("percentage points", Decimal(1))
_SIZES = {
    "mass": {
        "1e-6": "µg μg mcg microgram 微克",
        "1e-3": "mg milligram 毫克",
        "1": "g gram 克",
        "1e3": "kg kilogram 千克 公斤",
        "1e6": "tonne 吨",
        "453.59237": "lb",
    },
    "length": {
        "1e-9": "nm nanometre nanometer 纳米",
        "1e-3": "mm millimetre millimeter 毫米",
        "1e-2": "cm centimetre centimeter 厘米",
        "1": "m metre meter 米",
        "1e3": "km kilometre kilometer 千米 公里",
        "0.3048": "ft foot feet 英尺",
        "1609.344": "mi mile 英里",
    },
    "volume": {"1e-3": "ml mL millilitre milliliter 毫升", "1": "litre liter"},
    "time": {
        "1e-9": "ns nanosecond 纳秒",
        "1e-6": "µs μs microsecond 微秒",
        "1e-3": "ms millisecond 毫秒",
        "1": "s sec second 秒",
        "60": "min minute 分钟",
        "3600": "h hr hour 小时",
        "86400": "day 天",
        "604800": "week",
        "2629800": "month 个月",
        "31557600": "year",
    },
    "data": {
        "0.125": "bit",
        "1": "byte 字节",
        "1e3": "kB KB KiB kilobyte kibibyte",
        "1e6": "MB MiB megabyte mebibyte",
        "1e9": "GB GiB gigabyte gibibyte",
        "1e12": "TB TiB terabyte tebibyte",
    },
    "power": {"1": "watt", "1e3": "kW kilowatt", "1e6": "MW megawatt", "1e9": "GW gigawatt"},
    "energy": {"1e3": "kWh 千瓦时", "1e6": "MWh", "1e9": "GWh", "1e12": "TWh"},
    "frequency": {"1": "Hz", "1e3": "kHz", "1e6": "MHz", "1e9": "GHz"},
    "celsius": {"1": "°C ℃"},
    "fahrenheit": {"1": "°F ℉"},
    "dollars": {"1": "$ USD dollar 美元"},
    "euros": {"1": "€ EUR euro 欧元"},
    "pounds": {"1": "£ GBP 英镑"},
    "yen or yuan": {"1": "¥ JPY CNY RMB yen yuan 日元"},
    "multiple": {"1": "x × fold 倍"},
}
_UNITS = {
    spelling: Unit(dimension, Decimal(size))
    for dimension, sizes in _SIZES.items()
    for size, names in sizes.items()
    for name in names.split()
    for spelling in ((name, f"{name}s") if len(name) > 2 or name in ("lb", "hr") else (name,))
}
_NAME = "|".join(map(re.escape, sorted(_UNITS, key=len, reverse=True)))
_AFTER = re.compile(
    rf"[ -]?({_NAME})(?:(?<=[\u2e80-\uffff])|(?![^\W\u2e80-\uffff]|[-'’][a-z]| ?\d))"
)
_CURRENCY = r"[$€£¥]|(?<![A-Za-z])(?:USD|EUR|GBP|JPY|CNY|RMB)"
_BEFORE = re.compile(rf"({_CURRENCY}) ?-?$")
_BRACKETED = re.compile(rf"[(\[（](?:in )?({_NAME})[)\]）]|({_CURRENCY})")

_PERCENT = re.compile(
    r"(?i)(?<![\d ]) ?%|(?:\bin |[_(\[])(?:percent(?:age)?|pct)(?![a-z])"
    r"|\b(?:percent(?:age)?|pct)(?=_|[a-z ]{0,30}[:|)\]])|百分比"
)
_POINTS = re.compile(r"(?i)[(\[（](?:in )?(?:pp|p\.p\.|ppt|(?:percentage|%) points?|百分点)[)\]）]")
_MONEY = rf"(?:{_CURRENCY}|(?<![A-Za-z])(?:CHF|CAD|AUD|INR|SEK|NOK|DKK))"
_WORDS = "|".join(word for word, scale in SCALES.items() if scale >= 1000 and word != "mil")
_SCALE = re.compile(
    rf"(?:(?i:\bin |\ben )|_|[(\[]|, |{_MONEY},? ?)(?P<word>(?i:{_WORDS}))s?(?![a-z])"
    rf"|(?<![\w ]) ?(?P<plural>(?i:thousand|million|billion))s of (?:[A-Za-z.]+ )?(?:dollars|euros)"
    rf"|(?:{_MONEY} ?|_(?:usd|eur|gbp)_)(?P<letter>[kKmMbB]|MM|mm)(?![A-Za-z0-9])"
    rf"|(?<![\w.])(?<!\d )(?P<prefix>[kKmM]) ?(?:[$€£¥]|USD|EUR|GBP)(?! ?\d)"
    rf"|[(\[](?P<alone>[kKMB])[)\]]"
    rf"|(?:{_MONEY} ?['’]?|(?<!\d)['’]|[(\[]|\bin )(?P<zeros>000(?:,000)?)(?![\d,.]\d|\d)"
    r"|(?:[(（]|单位[:：]) ?(?:人民币)?(?P<han>[十百千]?[万萬亿億]|千(?![克米瓦]))"
)
_LETTERS = {"k": 10**3, "m": 10**6, "mm": 10**6, "b": 10**9}


class Header(NamedTuple):
    """What a label, column header or caption says about the bare numbers under it."""

    scales: frozenset[Decimal] = frozenset()
    percent: bool = False
    unit: Unit | None = None


def read_unit(text: str, start: int, end: int) -> Unit | None:
    """The currency before the figure at `start:end`, or the unit after it."""
    if re.search(r"(?i)(?:points?|pp|punkt\w*|[点點])$", text[start:end]):
        return POINTS
    if currency := _BEFORE.search(text, max(start - 5, 0), start):
        return _UNITS[currency[1]]
    after = _AFTER.match(text, end)
    return _UNITS[after[1]] if after and after[0] != "m" else None  # 5m may be 5 million


def unit_end(text: str, end: int) -> int:
    """Where the unit ends that follows a figure ending at `end`."""
    return after.end() if (after := _AFTER.match(text, end)) else end


def is_unit(word: str) -> bool:
    return word in _UNITS


def read_header(text: str) -> Header:
    """The units stated in `text`, in which each figure has been replaced by digits alone."""
    scales = frozenset(map(_read_scale, _SCALE.finditer(text)))
    if _POINTS.search(text):
        return Header(percent=True, unit=POINTS)
    named = _BRACKETED.search(text)
    unit = _UNITS[named[1] or named[2]] if named and named[1] != "m" else None
    return Header(scales, _PERCENT.search(text) is not None, unit)


def convert(value: Decimal, unit: Unit, to: Unit) -> list[Decimal]:
    """`value` in another unit. A kilobyte is either 1,000 or 1,024 bytes."""
    if unit.dimension != to.dimension:
        return []
    ratio = unit.size / to.size
    if unit.dimension == "data" and ratio != 1 and min(unit.size, to.size) >= 1:
        return [value * ratio, value * Decimal(1024) ** (ratio.adjusted() // 3)]
    return [value * unit.size / to.size]


def _read_scale(match: re.Match[str]) -> Decimal:
    spelled = match[match.lastgroup or 0].lower()
    if match["han"]:
        return han_value(spelled)[0]
    if match["zeros"]:
        return Decimal(10 ** spelled.count("0"))
    return Decimal(_LETTERS.get(spelled) or SCALES.get(spelled, 1))
