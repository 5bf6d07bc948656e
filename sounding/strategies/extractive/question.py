"""The separate things that a question asks, and its translation for documents in another tongue."""

import re

from sounding.domain.brief import Brief
from sounding.domain.text import count_words
from sounding.tools.language import by_script, is_written_in
from sounding.tools.terms import content_terms

_ASKING = r"how|what|why|when|which|who|where"
_CLAUSE = re.compile(
    rf"(?:[,;]\s*(?:and\s+)?|\s+and\s+)(?=(?:{_ASKING})\b)"
    r"|[,;]\s*and\s+(?=(?:is|are|was|were|do|does|did|can|should|will)\b)",
    re.IGNORECASE,
)
_ASKING_ZH = re.compile("什[么麼]|怎|如何|哪|多[少大久长長]|是否|[吗嗎谁誰]")


def split_question(question: str, most: int) -> list[str]:
    """The parts, each a question. An instruction after the last is none, and a surplus is one."""
    parts = []
    for sentence in re.findall(r".+?(?:\?(?!\S)|？)", question) or [question]:
        mark, clauses = sentence[-1:] if sentence.endswith(("?", "？")) else "", [""]
        for piece in re.split("(?<=[，；])", sentence.removesuffix(mark)):
            if _ASKING_ZH.search(clauses[-1]) and _ASKING_ZH.search(piece):
                clauses.append("")
            clauses[-1] += piece
        pieces = (each.strip(" ，；") for clause in clauses for each in _CLAUSE.split(clause))
        parts += [f"{each}{mark}" for each in pieces if content_terms(each)]
    parts = list(dict.fromkeys(parts))
    if len(parts) > most:
        parts[most - 1 :] = [" ".join(parts[most - 1 :])]
    return parts if len(parts) > 1 else [question]


def in_source_language(brief: Brief) -> str:
    """A small model's translation drops terms, so those that need none are put back."""
    if not brief.translation:
        return brief.query
    terms = (
        re.findall(r"[A-Za-z][\w.+#-]*", brief.query, re.ASCII) if by_script(brief.query) else []
    )
    lost = [term for term in terms if term.lower() not in brief.translation.lower()]
    return " ".join([*dict.fromkeys(lost), brief.translation])


def check_translation(question: str, translation: str, language: str) -> list[str]:
    """What shows that a text is no translation of the question."""
    is_copy = set(content_terms(translation)) <= set(content_terms(question))
    is_phrase = len(content_terms(question)) < 3  # a name may be the same in both languages
    if (is_copy and not is_phrase) or not is_written_in(translation, language):
        return ["it is not in the language that was asked for"]
    if re.search("[?？]", question[:1200]) and not re.search("[?？؟;か]", translation):
        return ["it must ask the questions, and not answer them"]
    length = count_words(question[:1200])
    if not length / 3 < count_words(translation) < 3 * length + 5:
        return ["it must say what the question says, and nothing else"]
    return []
