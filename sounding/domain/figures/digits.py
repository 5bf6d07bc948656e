"""Numbers written in digits, with their separators, scale words and percent signs."""

import re
from decimal import Decimal

from sounding.domain.figures.figure import Amount, Figure
from sounding.domain.figures.words import PERCENT, SCALES

_LETTERS = {"k": 10**3, "K": 10**3, "m": 10**6, "M": 10**6, "b": 10**9, "B": 10**9, "T": 10**12}
_WORD_END = r"(?![^\W_\u2e80-\uffff])"
_EXPONENT = r"[⁺⁻]?[⁰¹²³⁴-⁹]{1,3}|(?:\^|\*\*)(?:[-+–]?\d{1,3}|[({][-+–]?\d{1,3}[)}])"
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻–", "0123456789+--", "^*(){}")
POWER = (
    r"(?<![\d.,×·⋅*])(?<![×x·⋅*] )(?<!\dx)"
    rf"(?P<base>[1-9]\d{{0,2}})(?P<exponent>{_EXPONENT})(?!\.?\d)"
)
PATTERN = (
    r"(?P<digits>[1-9]\d{0,2}(?:[ '’]\d{3}(?!\d)){1,6}(?:[.,]\d+)?"
    r"|[1-9]\d{0,2}(?:,\d{3}(?!\d)){1,9}(?:\.\d+)?|[1-9]\d?(?:,\d\d){1,3},\d{3}(?!\d)"
    r"|[1-9]\d{0,2}(?:\.\d{3}){1,9},\d+|\d+(?:\.\d+)+|(?<!\d,)\d+,\d+(?![.,]?\d)|\d+"
    r"|(?<![\w.)\]%])\.\d+)"
    rf"(?:(?:[eE](?P<power>[-+]?\d{{1,2}})| ?[×x·⋅*] ?10(?P<tens>{_EXPONENT})){_WORD_END})?"
    rf"(?:(?P<scale>(?i:[ -]?(?:{'|'.join(SCALES)}){_WORD_END}){{1,2}})"
    rf"|(?P<letter>[{''.join(_LETTERS)}]){_WORD_END})?"
    rf"(?P<percent>(?i:{PERCENT}))?"
)
_NAMED = re.compile(
    r"(?:[A-Za-z]-?|(?i:version|release|section|chapter)s? |版本 ?|[=<>~]=|\b[A-Z][A-Za-z]+ )$"
)
_NOT_A_NAME = re.compile(
    r"\b(?:USD|EUR|GBP|CNY|RMB|JPY|CHF|Rs|About|Around|Roughly|Nearly|Almost|Approximately|Some"
    r"|Only|Just|Over|Under|At|The|With|From|Total) ?$"
)


def read_power(match: re.Match[str]) -> Figure:
    """10⁻⁶ or 2^32. Another base than 10 may instead be a number with a footnote mark."""
    base, exponent = Decimal(match["base"]), Decimal(match["exponent"].translate(_RAISED))
    value = base**exponent
    parts = tuple(
        Figure(str(number), *match.span(), (Amount(number, Decimal(1)),))
        for number in ((base, exponent) if base != 10 else ())
    )
    amount = Amount(value, min(value, Decimal(1)) / 10**6)
    return Figure(match[0], *match.span(), (amount,), parts=parts, scaled=True)


def read_digits(match: re.Match[str], commas: bool | None) -> Figure:
    """`commas` says whether the text's language writes decimal commas; None when unknown."""
    digits, at = match["digits"], (match[0], match.start(), match.end())
    before = match.string[max(match.start() - 24, 0) : match.start()]
    bare = match[0] == digits
    spellings = _spellings(digits, commas)
    if not spellings:
        return Figure(*at, label=digits)
    scale = Decimal(10) ** int((match["power"] or match["tens"] or "0").translate(_RAISED))
    for word in re.findall(r"\w+", match["scale"] or ""):
        scale *= SCALES.get(word.lower(), 1)
    scales = [scale * _LETTERS.get(match["letter"], 1)]
    if match["letter"] in ("m", "b", "T") and not before.endswith(tuple("$€£¥")):
        scales.insert(0, scale)  # metres, bits, tonnes
    amounts = tuple(
        Amount(Decimal(spelling) * times, _step(spelling) * times, bool(match["percent"]))
        for times in scales
        for spelling in spellings
    )
    if bare and re.fullmatch(r"1\d{3}|20\d\d|2100", digits):
        amounts = (Amount(Decimal(digits)),)
    elif bare and len(digits) == 2 and (year := re.search(r"\b([12]\d)(\d\d)[-–/]$", before)):
        amounts += (Amount(Decimal(year[1] + digits)),)
    named = _NAMED.search(before) and not _NOT_A_NAME.search(before)
    version = bare and named and len(spellings) == 1 and re.fullmatch(r"\d+\.\d+", digits)
    label = digits if version else ""
    return Figure(*at, amounts, label=label, parts=_parts(match), scaled=scales[0] != 1)


def _spellings(digits: str, commas: bool | None) -> list[str]:
    """Its readings, each with a decimal point and no grouping."""
    digits = re.sub("[ '’]", "", digits)
    if len(digits) > 40:
        return []
    grouped = digits.replace(",", "").replace(".", "")
    if "," in digits and "." in digits:
        point = max(digits.rfind(","), digits.rfind("."))
        decimals = len(digits) - point - 1
        return [f"{grouped[:-decimals]}.{grouped[-decimals:]}"]
    if digits.count(",") > 1 or re.fullmatch(r"[1-9]\d{0,2}(\.\d{3}){2,}", digits):
        return [grouped]
    if digits.count(".") > 1:
        return []
    decimal = digits.replace(",", ".")
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", digits):
        return [decimal, grouped] if commas else [grouped]
    if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", digits) and commas is not False:
        return [grouped, decimal] if commas else [decimal, grouped]
    return [decimal]


def _step(spelling: str) -> Decimal:
    return Decimal(1).scaleb(-len(spelling.partition(".")[2]))


def _parts(match: re.Match[str]) -> tuple[Figure, ...]:
    """Neighbouring numbers that only look like one: "12 345", "2019,2020"."""
    digits = match["digits"]
    if match[0] != digits or not re.fullmatch(r"[\d ]+ \d{3}|\d{4},\d{4}", digits):
        return ()
    pieces = re.split("[ ,]", digits)
    if any(piece.startswith("0") for piece in pieces):
        return ()
    return tuple(Figure(piece, *match.span(), (Amount(Decimal(piece)),)) for piece in pieces)
