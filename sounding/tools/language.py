"""Which language a text is in."""

import re
from functools import cache
from typing import Any

from sounding.domain.policy import without_urls

_SCRIPTS = {
    "ja": "\u3041-\u30fa",
    "ko": "\uac00-\ud7a3",
    "zh": "\u4e00-\u9fff",
    "th": "\u0e01-\u0e4e",
    "el": "\u0370-\u03ff",
    "he": "\u05d0-\u05ea",
}
_GRAMMAR = {
    "ja": "[のはをがとに]|ですか",
    "ko": "[은는을를의]|무엇|어떻게",
    "zh": "什[么麼]|如何|怎[么麼样樣]|[的和与與吗嗎请請哪]|比较|解释|介绍|总结",
}
"""Words that hold a sentence together, which tell its language among many foreign terms."""
_TERMS_PER_CHARACTER = 6
_ENGLISH = re.compile(
    r"\b(?:the|what|which|how|why|when|who|does|did|and|of|with|are|between|from|this|that)\b",
    re.IGNORECASE,
)
NAMES = {
    "en": "English", "de": "German", "fr": "French", "es": "Spanish", "pt": "Portuguese",
    "it": "Italian", "nl": "Dutch", "pl": "Polish", "sv": "Swedish", "da": "Danish",
    "no": "Norwegian", "fi": "Finnish", "cs": "Czech", "ro": "Romanian", "hu": "Hungarian",
    "tr": "Turkish", "id": "Indonesian", "vi": "Vietnamese", "ru": "Russian", "uk": "Ukrainian",
    "bg": "Bulgarian", "ar": "Arabic", "fa": "Persian", "hi": "Hindi", "bn": "Bengali",
    "ta": "Tamil", "ja": "Japanese", "ko": "Korean", "zh": "Chinese", "th": "Thai", "el": "Greek",
    "he": "Hebrew",
}  # fmt: skip
_SURE = 0.6
_SHORTEST_PHRASE = 3


def by_script(text: str) -> str:
    """The language that the text's script gives away, or "" when the script is shared."""
    text = without_urls(text)
    words = len(re.findall(r"[^\W\d_\u0370-\u03ff\u05d0-\uffff]+", text))
    for language, letters in _SCRIPTS.items():
        count = len(re.findall(f"[{letters}]", text))
        if count > 1 and count > (words / 2 if language == "ja" else words):
            return language
    if not _ENGLISH.search(text):
        for language, grammar in _GRAMMAR.items():
            count = len(re.findall(f"[{_SCRIPTS[language]}]", text))
            if count * _TERMS_PER_CHARACTER > words and re.search(grammar, text):
                return language
    return ""


def language_of(text: str) -> str:
    """An ISO 639-1 code. A text too short to tell counts as English."""
    text = without_urls(text)
    if language := by_script(text):
        return language
    if len(_ENGLISH.findall(text)) > len(text.split()) / 12:
        return "en"
    language, probability = _identifier().classify(text.lower())
    return str(language) if probability >= _SURE else "en"


def is_written_in(text: str, language: str) -> bool:
    """False only for a sentence that is plainly in English, or in a script, that it should not be.

    A sentence is too short for a classifier, and may be full of another language's terms.
    """
    language, words = language[:2], len(re.findall(r"\b[A-Za-z]{2,}\b", text))
    if language in _SCRIPTS:
        return words < _SHORTEST_PHRASE or bool(re.search(r"[\u0370-\u1fff\u3041-\ud7a3]", text))
    if language == "en":
        return not by_script(text) or bool(_ENGLISH.search(text))
    return len(_ENGLISH.findall(text)) < max(words / 6, 2)


def release_model() -> None:
    """Free the classifier's 70 MB, until it is next needed."""
    _identifier.cache_clear()


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages([code for code in NAMES if code not in _SCRIPTS])
    return identifier
