"""A page's characters as they look: upright, with their accents, and without those struck out."""

import ctypes
import math
import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from string import ascii_letters

import pypdfium2
from pypdfium2 import raw

from sounding.tools.reading.pdf.annotations import Box, find_strikes
from sounding.tools.reading.runs import decode_symbols

BREAK = "\x02"
"""Stands for a hyphen at the end of a line."""

STRUCK = "~"
"""In the space before a character, it stands for text that is struck out."""

Glyph = tuple[int, str, str, float, float, float, float]
"""Index, the space before it, character, left, bottom, right, height."""

_ACCENTS = dict(
    zip(
        "`´ˆ˜¯˘˙¨˚˝ˇ¸˛",
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328",
        strict=True,
    )
)
_ARABIC = re.compile("[\u0621-\u064a]")
_SYMBOL_FONT = re.compile(r"Symbol|Wingdings(?! ?[23])")
_LAM_ALEF = re.compile("ل[اأإآ]")
_MOST_ACCENTS = 1000


def find_turn(text: pypdfium2.PdfTextPage) -> int:
    """By how many quarter turns most of the text is rotated."""
    count = text.count_chars()
    sampled = range(0, count, count // 20 + 1)
    turns = Counter(round(raw.FPDFText_GetCharAngle(text.raw, at) / math.pi * 2) for at in sampled)
    return max(turns, key=turns.__getitem__, default=0) % 4


def rotate(box: Box, turn: int) -> Box:
    left, bottom, right, top = box
    for _ in range(turn):
        left, bottom, right, top = -top, left, -bottom, right
    return left, bottom, right, top


def read_font(text: pypdfium2.PdfTextPage, index: int) -> str:
    name = ctypes.create_string_buffer(128)
    raw.FPDFText_GetFontInfo(text.raw, index, name, len(name), None)
    return name.value.decode("latin-1")


def read_glyphs(page: pypdfium2.PdfPage, text: pypdfium2.PdfTextPage, turn: int) -> list[Glyph]:
    glyphs = list(_read(text, turn))
    characters = "".join([glyph[2] for glyph in glyphs])
    if _ARABIC.search(characters):
        glyphs = list(_reverse_ligatures(glyphs))
    if not _ACCENTS.keys().isdisjoint(characters):
        glyphs = _attach_accents(glyphs)
    return _drop_struck(glyphs, [rotate(box, turn) for box in find_strikes(page)])


def _read(text: pypdfium2.PdfTextPage, turn: int) -> Iterator[Glyph]:
    handle, box, space, last = text.raw, raw.FS_RECTF(), "", ""
    read_code, read_box = raw.FPDFText_GetUnicode, raw.FPDFText_GetLooseCharBox
    for index in range(text.count_chars()):
        code = read_code(handle, index)
        character = chr(code) if code <= 0x10FFFF else "\ufffd"
        if character.isspace():
            space += character
            continue
        may_be_symbol = 0xF020 <= code <= 0xF0FF or (last.isdigit() and character in ascii_letters)
        last = character
        if may_be_symbol and (font := _SYMBOL_FONT.search(read_font(text, index))):
            character = decode_symbols(character, font[0])
        read_box(handle, index, box)
        left, bottom, right, top = box.left, box.bottom, box.right, box.top
        if turn:
            left, bottom, right, top = rotate((left, bottom, right, top), turn)
        character = BREAK if character in "\ufffe\xad" else character
        yield (
            index,
            space,
            character,
            left,
            bottom,
            right,
            top - bottom if top - bottom > 1 else 1.0,
        )
        space = ""


def _reverse_ligatures(glyphs: list[Glyph]) -> Iterator[Glyph]:
    """PDFium reverses right-to-left text letter by letter, even within a glyph such as lam-alef."""
    for _, same in groupby(glyphs, lambda glyph: glyph[3:]):
        first, *rest = same
        letters = "".join([first[2], *(glyph[2] for glyph in rest)])
        if rest and all(map(_ARABIC.match, letters)) and not _LAM_ALEF.match(letters):
            yield (*first[:2], letters[::-1], *first[3:])
        else:
            yield from (first, *rest)


def _attach_accents(glyphs: list[Glyph]) -> list[Glyph]:
    """TeX draws an accent as a character of its own, over or under its letter."""
    letters = sorted(
        ((left + right) / 2, at)
        for at, (_, _, character, left, _, right, _) in enumerate(glyphs)
        if character.isalpha() and character not in _ACCENTS
    )
    used = set()
    for at in [at for at, glyph in enumerate(glyphs) if glyph[2] in _ACCENTS][:_MOST_ACCENTS]:
        _, _, accent, left, bottom, right, size = glyphs[at]
        middle, reach = (left + right) / 2, 0.18 * size
        near = letters[
            bisect_left(letters, (middle - reach,)) : bisect_left(letters, (middle + reach,))
        ]
        below = [n for _, n in near if abs(glyphs[n][4] - bottom) < 0.5 * max(size, glyphs[n][6])]
        if below:
            index, space, letter, *place = glyphs[below[0]]
            letter = unicodedata.normalize("NFC", letter.replace("ı", "i") + _ACCENTS[accent])
            space = glyphs[at][1] if below[0] == at + 1 else space
            glyphs[below[0]] = (index, space, letter, place[0], place[1], place[2], place[3])
            used.add(at)
    return [glyph for at, glyph in enumerate(glyphs) if at not in used]


def _drop_struck(glyphs: list[Glyph], rules: list[Box]) -> list[Glyph]:
    """A rule strikes text out if it runs through the middle of it, and begins and ends with it."""
    if not rules:
        return glyphs
    middles = sorted([(glyph[4] + 0.47 * glyph[6], at) for at, glyph in enumerate(glyphs)])
    heights = [height for height, _ in middles]
    struck = set()
    for left, bottom, right, top in rules:
        y = (bottom + top) / 2
        crossed = [
            at
            for height, at in middles[bisect_left(heights, y - 4) : bisect_right(heights, y + 4)]
            if abs(height - y) < 0.17 * glyphs[at][6]
            and left < (glyphs[at][3] + glyphs[at][5]) / 2 < right
        ]
        if crossed:
            slack = 0.6 * glyphs[crossed[0]][6]
            start, end = min(glyphs[n][3] for n in crossed), max(glyphs[n][5] for n in crossed)
            inked = sum(glyphs[n][5] - glyphs[n][3] for n in crossed)
            if start - left < slack and right - end < slack and inked > 0.5 * (end - start):
                struck.update(crossed)
    kept, space = [], ""
    for at, glyph in enumerate(glyphs):
        if at in struck:
            space += glyph[1]
        else:
            kept.append(
                (glyph[0], f"{space}{STRUCK}{glyph[1]}", *glyph[2:]) if at - 1 in struck else glyph
            )
            space = ""
    return kept
