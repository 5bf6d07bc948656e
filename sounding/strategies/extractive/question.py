"""The separate things that a question asks."""

import re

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
