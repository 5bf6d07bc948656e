"""The terms by which text is matched: stemmed words, and bigrams where there are no spaces."""

import re
import unicodedata
from functools import cache, lru_cache
from itertools import chain

import tantivy

from sounding.domain.text import IDEOGRAPHS, UNSPACED_ALPHABETS

_LONGEST_WORD = 60
_LONGEST_REMEMBERED = 40
_LONGEST_PASSAGE = 2000
_PAIRED = f"{IDEOGRAPHS}{UNSPACED_ALPHABETS}\uac00-\ud7a3"
_INDIC = "\u0900-\u0963\u0966-\u0dff"
_TOKEN = re.compile(rf"([{_PAIRED}]+)|(\d+(?:[.,]\d+)+|(?:[^\W_{_PAIRED}]|[{_INDIC}])+)")
_GROUPED_NUMBER = re.compile(r"\d{1,3}(?:,\d{3})+(?:\.\d+)?")
_POSSESSIVE = re.compile(r"(?<=\w)['’]s\b")
_IGNORED = re.compile("[\u00ad\u0300-\u036f\u0591-\u05bd\u0640\u064b-\u0652\u200c\u200d]")
_STEMMERS = (("\u0370", "english"), ("\u0400", "greek"), ("\u0530", "russian"))

_STOP_WORDS = """
a about after all also am an and any are as at be because been before being between both but by
can could did do does doing during each for from had has have having he her here him his how i if
in into is it its itself many me might more most much must my no nor not of on only or other our
out over please shall she should so some such t than that the their them then there these they
this those through to too under until up us very was we were what when where whether which while
who whom whose why will with would you your
aber als auch auf aus bei das dass dem den der des die durch ein eine einem einen einer eines er
es für gibt hat haben ich im ist mit nach nicht oder sich sie sind über um und viele vom von wann
warum welche welchem welchen welcher welches wer werden wie wird wo wurde wurden zu zum zur
au aux avec ce ces cette combien dans de du elle en est et il la le les où ont par pas pour
pourquoi quand que quel quelle quelles quels qui sont sur un une
como con cual cuales cuando cuanto del donde el las los para por quien se su sus una y
che della di gli perché quale da dos em não os uma een het hoe van waarom wat welke zijn
а в где для и из к как какие какой когда кто на не о от по почему с сколько что это
"""
_STOP_PHRASES = re.compile(
    "为什么|為什麼|是什么|是什麼|什么样|怎么样|有哪些|什么|什麼|怎么|怎麼|怎样|如何|哪些|哪个|哪里|多少"
    "|是否|请问|以及|[的了吗嗎呢谁誰哪]|について|とは|ですか|ますか|でしょうか|どのよう[にな]|なぜ"
    "|อะไร|อย่างไร|เท่าไร|เท่าไหร่|ที่ไหน|เมื่อไร|ทําไม|ใคร|무엇|어떻게"
)


def terms(text: str) -> list[str]:
    """The text's terms in order, as the index sees them."""
    chunks = text.split()
    if max(map(len, chunks), default=0) <= _LONGEST_REMEMBERED:
        return list(chain.from_iterable(map(_remembered, chunks)))
    return [
        term
        for chunk in chunks
        for term in (_remembered if len(chunk) <= _LONGEST_REMEMBERED else _chunk_terms)(chunk)
    ]


def content_terms(text: str) -> list[str]:
    """The text's terms without stop words and question words."""
    stop_words = _stop_words()
    tokens = _TOKEN.findall(_STOP_PHRASES.sub(" ", _fold(text)))
    return [
        term for run, word in tokens if word not in stop_words for term in _token_terms(run, word)
    ]


def distinct_terms(text: str) -> frozenset[str]:
    """The content terms as a set. A passage's are remembered, as many sentences are held to it."""
    return (_remembered_set if len(text) <= _LONGEST_PASSAGE else _term_set)(text)


def _term_set(text: str) -> frozenset[str]:
    return frozenset(content_terms(text))


_remembered_set = lru_cache(maxsize=256)(_term_set)


def query_terms(query: str) -> list[str]:
    """The distinct terms to search for: those with content or, if there are none, all."""
    return list(dict.fromkeys(content_terms(query) or terms(query)))


def _chunk_terms(chunk: str) -> tuple[str, ...]:
    if (word := chunk.strip(".,:;()")).isascii() and word.isalpha():
        return (_stem(word[:_LONGEST_WORD].lower()),)
    return tuple(term for token in _TOKEN.findall(_fold(chunk)) for term in _token_terms(*token))


_remembered = lru_cache(maxsize=1 << 16)(_chunk_terms)


def _token_terms(run: str, word: str) -> list[str]:
    if run:
        return [run[at : at + 2] for at in range(max(1, len(run) - 1))]
    if word.isdigit():
        return [word.lstrip("0")[:_LONGEST_WORD] or "0"]
    if _GROUPED_NUMBER.fullmatch(word):
        return [word.replace(",", "")[:_LONGEST_WORD]]
    return [_stem(word[:_LONGEST_WORD])]


def _fold(text: str) -> str:
    if not text.isascii():
        text = _IGNORED.sub("", unicodedata.normalize("NFKD", text).casefold())
        text = unicodedata.normalize("NFC", text)
    return _POSSESSIVE.sub("", text.lower())


@lru_cache(maxsize=1 << 15)
def _stem(word: str) -> str:
    language = next((name for below, name in _STEMMERS if word[0] < below), "arabic")
    stems = _stemmer(language).analyze(word)
    return stems[0] if stems and stems[0] else word


@cache
def _stemmer(language: str) -> tantivy.TextAnalyzer:
    builder = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.raw())
    return builder.filter(tantivy.Filter.stemmer(language)).build()


@cache
def _stop_words() -> frozenset[str]:
    return frozenset(_fold(_STOP_WORDS).split())
