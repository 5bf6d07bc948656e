"""A random sample of a report's cited statements, checked against the cited pages."""

import random
import textwrap
from collections.abc import Sequence
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import httpx
from pydantic import BaseModel, Field

from benchmarks.quality.asking import ask_each
from benchmarks.quality.markers import Statement, find_statements
from benchmarks.quality.proxy import Endpoint
from benchmarks.quality.results import Run
from benchmarks.quality.web import parse_page
from sounding.tools.ranking import bm25

_CHUNK_CHARACTERS = 600
_FIRST_LOOK, _SECOND_LOOK = 3, 16
"""Chunks of each page. What fails is looked at again, since the excerpts may be at fault."""
_KEYWORDS = """You write search keywords. For each statement, give about ten English words that a \
technical manual would use where it makes that point."""
_CHECK = """You check a report's statements against the pages that they cite. Each page is shown \
in excerpts. The context is there only to make the statement's meaning clear. Use the pages and \
not your own knowledge. A statement is borne out if its pages together state or plainly entail \
its facts; advice or an inference, if it follows reasonably from them and the context. A page \
bears on a statement if it supports some part of it."""


class Keywords(BaseModel):
    keywords: str


class Check(BaseModel):
    reason: str = Field(description="The deciding point, in a few words.")
    borne_out: bool
    pages_that_bear: list[int] = Field(description="The numbers of the pages that bear on it.")


def check_citations(run: Run, judge: Endpoint, web: str, count: int) -> None:
    statements = list(find_statements(run.read_report()))
    sample = random.Random(0).sample(statements, min(count, len(statements)))
    # A statement may be in another language than its pages.
    items = [{"statement": each.text, "context": each.context} for each in sample]
    keywords = ask_each(judge, _KEYWORDS, items, Keywords, batch=60)

    def look(chosen: Sequence[int], chunks: int, batch: int) -> dict[int, dict[str, Any]]:
        shown = []
        for at in chosen:
            query = f"{sample[at].text} {keywords[at].keywords}"
            pages = [_excerpt(web, url, query, chunks) for url in sample[at].urls]
            shown.append({**items[at], "pages": dict(enumerate(pages, 1))})
        checks = ask_each(judge, _CHECK, shown, Check, batch)
        return {at: _row(web, sample[at], c) for at, c in zip(chosen, checks, strict=True)}

    rows = look(range(len(sample)), _FIRST_LOOK, batch=15)
    failed = [at for at, row in rows.items() if not all([row["borne_out"], *row["pages"].values()])]
    rows |= look(failed, _SECOND_LOOK, batch=5)
    run.save("citations", list(rows.values()))


def _row(web: str, statement: Statement, check: Check) -> dict[str, Any]:
    pages = {
        url: number in check.pages_that_bear and bool(_read_chunks(web, url))
        for number, url in enumerate(statement.urls, 1)
    }
    borne_out = check.borne_out and any(pages.values())
    return {"text": statement.text, "borne_out": borne_out, "pages": pages, "reason": check.reason}


def _excerpt(web: str, url: str, query: str, count: int) -> str:
    """The page's title and its best chunks by BM25, in the page's order."""
    if not (page := _read_chunks(web, url)):
        return "There is no such page."
    title, *chunks = page
    scores = bm25(query, chunks)
    best = sorted(sorted(range(len(chunks)), key=lambda at: -scores[at])[:count])
    return title + "".join((" " if at - 1 in best else " […] ") + chunks[at] for at in best)


@cache
def _read_chunks(web: str, url: str) -> tuple[str, ...]:
    """The title, then the text. Only `web` is asked, whose port may have changed since the run."""
    cited = urlsplit(url)
    if cited.hostname != urlsplit(web).hostname:
        return ()
    response = httpx.get(f"{web}/{cited.path.lstrip('/')}", timeout=300, trust_env=False)
    if response.status_code == httpx.codes.NOT_FOUND:
        return ()
    title, text, _ = parse_page(response.raise_for_status().content)
    return (title, *textwrap.wrap(text, _CHUNK_CHARACTERS, break_on_hyphens=False))
