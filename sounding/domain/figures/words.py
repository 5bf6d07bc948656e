"""Numbers written as words in English, German, French and Spanish."""

import re
from collections.abc import Iterator
from decimal import Decimal

from sounding.domain.figures.figure import Amount, Figure


def _counted(words: str, first: int, step: int = 1) -> dict[str, int]:
    return {
        word: first + step * at for at, same in enumerate(words.split()) for word in same.split("/")
    }


SCALES = {
    word: 10**power
    for power, words in {
        2: "hundred",
        3: "thousand tausend tsd mille mil тыс тысяч",
        5: "lakh",
        6: "million millions millionen mio mln mn millón millones milione milioni milhão milhões "
        "miljoen млн миллиона миллионов",
        7: "crore",
        9: "billion billions bn bln milliarde milliarden mrd milliard milliards miliardo miliardi "
        "bilhão bilhões miljard млрд",
        12: "trillion trillions tn trn billionen billón billones трлн",
    }.items()
    for word in words.split()
}
PERCENT = (
    r" ?%(?:[ -]?points?\b)?|pp\b|[ -](?:per ?cent(?:age[ -]points?)?|pct|pp|ppt"
    r"|prozent\w*|pour ?cent|por ?ci?ento|procent|процент\w*)\b| ?[个個]?百分[点點]|パーセント"
)
_ENGLISH = {
    **_counted("zero one two three four five six seven eight nine ten eleven twelve", 0),
    **_counted("thirteen fourteen fifteen sixteen seventeen eighteen nineteen", 13),
    **_counted("twenty thirty forty fifty sixty seventy eighty ninety", 20, 10),
}
_ORDINALS = {
    **_counted("first second third fourth fifth sixth seventh eighth ninth tenth eleventh", 1),
    **_counted("twelfth thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth", 12),
    **_counted("nineteenth twentieth", 19),
}
_CONTINENTAL = {
    **_counted("ein/eine/eins zwei drei vier fünf sechs sieben acht neun zehn elf zwölf", 1),
    **_counted("dreizehn vierzehn fünfzehn sechzehn siebzehn achtzehn neunzehn", 13),
    **_counted("zwanzig dreißig vierzig fünfzig sechzig siebzig achtzig neunzig", 20, 10),
    **_counted("un/une deux trois quatre cinq six sept huit neuf dix onze douze treize", 1),
    **_counted("quatorze quinze seize", 14),
    **_counted("vingt/vingts trente quarante cinquante soixante", 20, 10),
    **_counted("uno dos tres cuatro cinco seis siete ocho nueve diez once doce trece", 1),
    **_counted("catorce quince dieciséis diecisiete dieciocho diecinueve", 14),
    **_counted("veinte treinta cuarenta cincuenta sesenta setenta ochenta noventa", 20, 10),
}
_HUNDREDS = dict.fromkeys(("hundert", "cent", "cents", "cien", "ciento"), 100)
_MULTIPLES = _counted("twice/double/doubled/doubling/both triple/tripled quadrupled", 2)
_DENOMINATORS = {"half": 2, "quarter": 4} | {w: n for w, n in _ORDINALS.items() if 3 <= n <= 10}
_FRACTION = (
    rf"(?i)\b(?:(?P<count>a|one|two|three|four|nine)[ -](?P<part>{'|'.join(_DENOMINATORS)})s?"
    r"|half)\b(?![ -](?:an? )?(?:[mb]illion|dozen))"
)
_MEASURE = r"(?i)[ -]?fold|[ -](?:times|years|months|weeks|days|hours|minutes|dollars|euros)\b"
_KNOWN = r"(?i)\b(?:the|these|those|all|other|die|diese|les|ces|los|las|estos|estas) $"


def fractions(text: str) -> Iterator[Figure]:
    for match in re.finditer(_FRACTION, text):
        count = _ENGLISH.get((match["count"] or "").lower(), 1)
        whole = _DENOMINATORS.get((match["part"] or "").lower(), 2)
        amounts = [Amount(Decimal(100 * count) / whole, Decimal(10), True)]
        if whole == 4:  # of a year, perhaps
            amounts.append(Amount(Decimal(count)))
        stated = count > 1 or (whole > 2 and text.startswith(" of ", match.end()))
        yield Figure(match[0], *match.span(), tuple(amounts), casual=not stated, hedged=True)


def number_words(text: str, continental: bool) -> Iterator[Figure]:
    counts = _ENGLISH | _ORDINALS | (_CONTINENTAL if continental else {})
    scales = SCALES | {"dozen": 12} | (_HUNDREDS if continental else {})
    run: list[tuple[str, int, int]] = []
    for word, start, end in _words(text, continental):
        if run and not _continues(run, word, text[run[-1][2] : start], counts, scales):
            yield from _read(text, run, counts, scales)
            run = []
        if word in counts or word in ("a", "half") or word in scales or (run and word in _JOINS):
            run.append((word, start, end))
        elif word in _MULTIPLES:
            yield Figure(word, start, end, (Amount(Decimal(_MULTIPLES[word])),), casual=True)
    yield from _read(text, run, counts, scales)


_JOINS = ("and", "und", "et", "y", "point")


def _words(text: str, continental: bool) -> Iterator[tuple[str, int, int]]:
    """Lower-case words, with compounds such as "tenfold" and "zweihundert" taken apart."""
    for match in re.finditer(r"[^\W\d_\u2e80-\uffff]+", text):
        word = match[0].lower()
        pieces = [word.removesuffix("fold")]
        if continental and word not in _CONTINENTAL:
            split = [piece for piece in re.split("(hundert|tausend|und)", word) if piece]
            if all(p in _CONTINENTAL or p in ("hundert", "tausend", "und") for p in split):
                pieces = split
        at = match.start()
        for piece in pieces:
            yield piece, at, min(at + len(piece), match.end())
            at += len(piece)


def _continues(
    run: list[tuple[str, int, int]],
    word: str,
    gap: str,
    counts: dict[str, int],
    scales: dict[str, int],
) -> bool:
    last = run[-1][0]
    if gap not in ("", " ", "-") or last in _ORDINALS or len(run) > 24:
        return False
    if last == "half":
        return word == "a"
    if word in scales:
        return last not in _JOINS and scales.get(last, 0) < scales[word]
    if word in _JOINS:
        return last in scales if word == "and" else last in counts or last in scales
    if word not in counts or last == "a":
        return False
    if any(earlier == "point" for earlier, _, _ in run):
        return counts[word] < 10
    if last in scales or last in _JOINS:
        return True
    if last in _ENGLISH:
        return counts[last] >= 20 and counts[word] < 10 and word != "second"
    return counts[last] >= 10 > counts[word] or gap == "-"


def _read(
    text: str, run: list[tuple[str, int, int]], counts: dict[str, int], scales: dict[str, int]
) -> Iterator[Figure]:
    while run and run[-1][0] in (*_JOINS, "a", "half"):
        run = run[:-1]
    if not run:
        return
    total = current = place = Decimal(0)
    step = Decimal(1)
    for word, _, _ in run:
        if word == "point":
            place = Decimal(1)
        elif word == "half":
            current = Decimal("0.5")
        elif word in scales:
            scale = scales[word]
            if scale < 1000:
                current = (current or Decimal(1)) * scale
            elif total and total < scale:
                total, current = (total + current) * scale, Decimal(0)
            else:
                total, current = total + (current or 1) * scale, Decimal(0)
            step, place = step * scale, Decimal(0)
        elif word in counts and place:
            step = place = place / 10
            current += counts[word] * place
        elif word in counts:
            score = word.startswith("vingt") and current % 100 == 4
            current, step = current + (76 if score else counts[word]), Decimal(1)
    value, start, end = total + current, run[0][1], run[-1][2]
    first = run[0][0]
    percent = re.compile(PERCENT, re.IGNORECASE).match(text, end)
    if percent:
        end, casual = percent.end(), False
    elif len(run) == 1 and (first in scales or first in ("neuf", "once")):
        casual = True
    elif value > 10 or value != int(value):
        casual = False
    elif value == 2 and first not in _ORDINALS:
        casual = not re.compile(_MEASURE).match(text, end)
    else:
        known = re.search(_KNOWN, text[max(start - 8, 0) : start])
        casual = value < 2 or first in _ORDINALS or known is not None
    amount = Amount(value, step, percent is not None)
    yield Figure(text[start:end], start, end, (amount,), casual=casual, scaled=value >= 1000)
