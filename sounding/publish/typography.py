"""How text is set in each language."""

import re

from sounding.domain.labels import base_language
from sounding.domain.text import IDEOGRAPHS, squeeze

_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]"
)
_UNSPACED = re.compile(f"[{IDEOGRAPHS}\u3001-\u303f\uff01-\uff60]")
_QUOTATION_MARKS = {
    "ja": ("「", "」"),
    "zh-Hant": ("「", "」"),
    "de": ("„", "“"),
    "fr": ("«\u00a0", "\u00a0»"),
    "es": ("«", "»"),
    "it": ("«", "»"),
    "ru": ("«", "»"),
}
_CJK_FONTS = {
    "zh": ("Noto Serif CJK SC", "Noto Sans CJK SC", "Songti SC", "SimSun", "Microsoft YaHei"),
    "zh-Hant": ("Noto Serif CJK TC", "Noto Sans CJK TC", "Songti TC", "Microsoft JhengHei"),
    "ja": ("Noto Serif CJK JP", "Noto Sans CJK JP", "Hiragino Mincho ProN", "Yu Gothic"),
    "ko": ("Noto Serif CJK KR", "Noto Sans CJK KR", "Apple SD Gothic Neo", "Malgun Gothic"),
}
_RIGHT_TO_LEFT = {"ar", "fa", "he", "ps", "ur", "yi"}


def printable(text: str) -> str:
    """The text without control characters or overrides of direction, its lines kept."""
    return "\n".join(_UNPRINTABLE.sub("", text.replace("\x1f", " ") + "\n").splitlines())


def one_line(text: str) -> str:
    return squeeze(printable(text))


def space_between(before: str, after: str) -> str:
    """A space, unless Chinese or Japanese stands on either side."""
    return "" if _UNSPACED.search(before.rstrip("”’")[-1:] + after.lstrip("“‘")[:1]) else " "


def quotation_marks(language: str) -> tuple[str, str]:
    return _QUOTATION_MARKS.get(base_language(language), ("“", "”"))


def colon(language: str) -> str:
    base = base_language(language)
    return {"zh": "：", "zh-Hant": "：", "ja": "：", "fr": "\u00a0: "}.get(base, ": ")


def cjk_fonts(language: str) -> tuple[str, ...]:
    """Font families with the letter forms of the language, or else of Simplified Chinese."""
    return _CJK_FONTS.get(base_language(language), _CJK_FONTS["zh"])


def direction(language: str) -> str:
    return "rtl" if base_language(language) in _RIGHT_TO_LEFT else "ltr"
