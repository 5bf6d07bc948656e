"""Finds every figure in a text, and reads the words around it: signs, hedges and ranges."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import replace
from decimal import Decimal
from functools import lru_cache

from sounding.domain.figures import chinese, digits
from sounding.domain.figures.dates import date_finders, fiscal_years, lone_months, read_date
from sounding.domain.figures.figure import Amount, Figure
from sounding.domain.figures.labels import find_names, find_row_numbers
from sounding.domain.figures.units import POINTS, read_unit
from sounding.domain.figures.words import fractions, number_words

_SAME = str.maketrans(
    "％−﹣－‑\u00a0\u202f\u2009\n\t٫٬₀₁₂₃₄₅₆₇₈₉", "%----" + " " * 5 + ".,0123456789"
)
_ENGLISH = r"(?i)\b(?:the|of|and|is|was|were|to|with|by|for|has|it)\b|[\u3040-\u9fff]"
_CONTINENTAL = (
    r"\b(?:[Dd](?:er|ie|as|en|em)|und|ist|von|mit|im|auf|sind|wurden?|[LlD]es|[Ll][ae]|des?|du|est"
    r"|une|[Ee][lns]|[Ll][oa]s|del|que|por|con|di|che|het|van|een|não|y|à|ont|sont|Prozent)\b"
    r"|[а-я]{4,}"
)
_HEDGE = re.compile(
    r"(?i)(?:\b(?:about|around|roughly|nearly|almost|approx\w*\.?|some|over|under|than|close to"
    r"|circa|ca\.|estimated|etwa|rund|fast|knapp|über|environ|près de|casi|cerca de|unos)"
    r"|[~≈约約近超逾]|超过|将近) ?[$€£¥]?$"
)
_BOUND = re.compile(
    r"(?i)(?P<negated>\bno[t]? |不)?(?:(?P<above>\b(?:(?:more|greater|higher|larger|longer) than"
    r"|over|above|at least|exceed(?:s|ed|ing)?|in excess of|upwards of|mehr als|über|plus de"
    r"|más de)|[>≥超逾]|超过|超過|[高大多]于|至少)|\b(?:(?:less|fewer|lower|smaller|shorter) than"
    r"|under|below|weniger als|unter|moins de|menos de)|[<≤]|不到|不足|[低小少]于)"
    r" ?(?:(?:US)?[$€£¥]|USD |EUR |GBP )?$"
)
_OR_MORE = re.compile(r"\+(?![\w(]| \d)| or more\b|[多余]|.?以上")
_NOUN = re.compile(
    r"[ -]?(?!(?:of|in|on|at|to|for|and|or|is|was|with|by|from|when|if|while|but|as|per)\b)"
    r"[^\W\d_的和]"
)
_FALL = re.compile(
    r"(?i)\b(?:f[ae]ll|drop|declin|decreas|down|lower|less|fewer|los[st]|shr[aiu]nk|contract|reduc"
    r"|cut|below|deficit|slid|slower|smaller|sank|rückgang|gesunken|baiss|ca[íy])|[降跌减減亏低少]"
)
_MINUS = re.compile(
    r"(?:(?<![^\s(\[:=,;|/~≈\u2e80-\uffff])(?<![\d%] )[-–][$€£¥]?|(?<=[$€£¥])-"
    r"|(?i:(?<!or )(?<!\d )\bminus |\bnegative )|零下|负)$"
)
_RANGE = re.compile(r" ?(?:[-–—~～至到]|to|and|or|bis|und|à|et|a|y) ?[$€£¥]?")
_SYMBOLS = "[⁰¹²³⁴-⁹]{1,30}|[¼-¾⅐-⅞①-⒛⓪-⓿❶-➓]"


def figures(text: str) -> list[Figure]:
    """The numbers and dates that `text` states, in order."""
    return [figure for figure in scan(text) if not figure.casual]


@lru_cache(maxsize=512)
def scan(text: str) -> tuple[Figure, ...]:
    """Every figure, the casual ones too."""
    clean = _ascii_digits(text)
    commas = _writes_commas(clean)
    found: list[Figure] = []

    def take(rest: str, more: Iterable[Figure | None]) -> str:
        chars = list(rest)
        for figure in filter(None, more):
            found.append(figure)
            if figure.name or not figure.casual:
                chars[figure.start : figure.end] = "\0" * (figure.end - figure.start)
        return "".join(chars)

    rest = clean
    if re.search(r"\d|月", rest):
        rest = take(rest, fiscal_years(rest))
        for finder in date_finders():
            rest = take(rest, map(read_date, finder.finditer(rest)))
        rest = take(rest, find_names(rest))
        rest = take(rest, map(digits.read_power, re.finditer(digits.POWER, rest)))
    rest = take(rest, map(chinese.read_han, re.finditer(chinese.PATTERN, rest)))
    rest = take(rest, (digits.read_digits(m, commas) for m in re.finditer(digits.PATTERN, rest)))
    rest = take(rest, fractions(rest))
    found += [*number_words(rest, bool(commas)), *lone_months(rest), *_symbols(rest)]
    found.sort(key=lambda figure: (figure.start, figure.end))
    rows = find_row_numbers(text)
    found = [_with_unit(clean, f, is_row_number=f.start in rows) for f in found]
    for at in range(len(found) - 1):
        found[at] = _in_range(clean, found[at], found[at + 1])
    return tuple(_in_context(text, clean, figure) for figure in found)


def _ascii_digits(text: str) -> str:
    """The text at the same length, with the digits and separators of any script in ASCII."""
    text = re.sub("(?<=[０-９])，(?=[０-９]{3}(?![０-９]))", ",", text.translate(_SAME))
    text = re.sub(r"(?<=\d)．(?=\d)", ".", text)
    return re.sub(r"[^\D0-9]", lambda match: str(int(match[0])), text)


def _writes_commas(text: str) -> bool | None:
    lead = len(re.findall(_CONTINENTAL, text)) - len(re.findall(_ENGLISH, text))
    return lead > 0 if lead else None


def _symbols(text: str) -> Iterator[Figure]:
    for match in re.finditer(_SYMBOLS, text):
        value = Decimal("".join(f"{unicodedata.numeric(char):g}" for char in match[0]))
        yield Figure(
            match[0], *match.span(), (Amount(value),), casual=match[0].isdigit() and match[0] < "①"
        )


def _with_unit(text: str, figure: Figure, is_row_number: bool) -> Figure:
    if is_row_number and not figure.days:
        return replace(figure, casual=True)
    if not figure.amounts or figure.name or figure.days:
        return figure
    unit = read_unit(text, figure.start, figure.end)
    if unit and not figure.amounts[0].step:  # it looks like a year
        if text.startswith(("s", " year"), figure.end):
            return figure
        figure = replace(figure, amounts=(figure.amounts[0]._replace(step=Decimal(1)),))
    if figure.amounts[0].percent and unit != POINTS:
        return figure
    counts = _NOUN.match(text, figure.end) is not None
    return replace(figure, unit=unit, counts=counts, label="" if unit else figure.label)


def _in_range(text: str, low: Figure, high: Figure) -> Figure:
    """In "10 to 15%" and "3-5 million", the first figure takes the unit of the second."""
    if not (low.amounts and high.amounts and _RANGE.fullmatch(text, low.end, high.start)):
        return low
    if low.name or high.name:
        return low
    own, other = low.amounts[0], high.amounts[-1]
    if own.percent or own.step != own.step.min(1) or not own.step:
        return low
    number = re.match(r"\d+(?:\.\d+)?(?![\d,])|[a-z]+", high.text)
    if not number or not (alone := scan(number[0])) or not alone[0].amounts:
        return low
    unscaled = alone[0].amounts[0].value
    scale = other.value / unscaled if unscaled else Decimal(1)
    if not other.percent and (scale < 1000 or own.value > unscaled):
        return low
    shared = Amount(own.value * scale, own.step * scale, other.percent)
    amounts, unit = (shared, *low.amounts), low.unit or high.unit
    return replace(low, amounts=amounts, label="", casual=False, unit=unit, scaled=high.scaled)


def _read_bound(text: str, start: int, end: int) -> int:
    if words := _BOUND.search(text, max(start - 24, 0), start):
        return 1 if bool(words["above"]) != bool(words["negated"]) else -1
    return int(bool(_OR_MORE.match(text, end) or re.search("[多余]", text[start:end])))


def _in_context(text: str, clean: str, figure: Figure) -> Figure:
    start, end, amounts = figure.start, figure.end, figure.amounts
    if amounts and (minus := _MINUS.search(clean, max(start - 10, 0), start)):
        start, amounts = minus.start(), tuple(a._replace(value=-a.value) for a in amounts)
    hedged = _HEDGE.search(clean, max(start - 16, 0), start) or re.search(
        "[多余]|左右", clean[start : end + 2]
    )
    bound = _read_bound(clean, start, end)
    return replace(
        figure,
        bound=bound,
        text=text[start:end],
        start=start,
        amounts=amounts,
        hedged=figure.hedged or bool(hedged or bound),
        falling=_FALL.search(clean, max(start - 48, 0), end + 24) is not None,
    )
