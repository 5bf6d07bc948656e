"""Turns search records into documents under the policy, keeping one document for each work."""

import asyncio
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from urllib.parse import quote

from sounding.domain.documents import Document, Problem
from sounding.domain.errors import UnreadableError
from sounding.domain.policy import Policy, canonical_url
from sounding.domain.text import squeeze
from sounding.tools.providers.base import Record
from sounding.tools.reading import read_text
from sounding.tools.web.pages import Pages
from sounding.tools.web.transfer import FetchError

ABSTRACT_ONLY = "abstract only"
_ARXIV_ABSTRACT = re.compile(r"https?://(?:www\.)?arxiv\.org/abs/([\w./-]+)")
_LOGIN = re.compile(r"(?<=://)[^/?#]*@")


class RefusedError(UnreadableError):
    """The policy forbids the source."""


class ResultResolver:
    def __init__(self, pages: Pages, today: str) -> None:
        self._pages, self._today = pages, today
        self._works: dict[str, Document] = {}

    async def read(self, record: Record, policy: Policy, problems: list[Problem]) -> Document:
        """Raises UnreadableError. A shortfall that still leaves a document goes to `problems`."""
        record = _tidy(record)
        _admit(record, policy)
        facts = {"published": record.published, "authors": record.authors, "doi": record.doi}
        if record.text or record.copy:
            document = await self._read_fullest(record, policy, problems)
            facts |= {"uri": record.uri, "title": record.title}
        else:
            document = await self._page(record.uri, partial(_admit_address, record, policy))
        stated = {name: value for name, value in facts.items() if value}
        document = document.model_copy(update={**stated, "retrieved": self._today})
        _admit(document, policy)
        return document

    def first_copy(self, document: Document, policy: Policy) -> Document:
        """The same work as this run already knows it, unless this copy is far fuller."""
        keys = [document.sha256, canonical_url(document.uri), *filter(None, [document.doi.lower()])]
        for key in keys:
            known = self._works.get(key)
            usable = known and not policy.refusal(known.uri, known.title, known.published)
            if known and usable and len(known.text) * 2 > len(document.text):
                return known
        self._works.update(dict.fromkeys(keys, document))
        return document

    async def _read_fullest(
        self, record: Record, policy: Policy, problems: list[Problem]
    ) -> Document:
        """The whole work if it can be read, else the part that is at hand."""
        part = None
        if record.text:
            part = await asyncio.to_thread(_read_part, record)
        if record.copy:
            admit = partial(_admit_address, record, Policy(exclude=policy.exclude))
            try:
                whole = await self._page(record.copy, admit)
            except RefusedError:
                raise
            except UnreadableError as error:
                cause = f"only its abstract or excerpt was read: {error.cause}"
                problems.append(Problem(subject=record.uri, cause=cause))
            else:
                if not part or len(whole.text) > len(part.text):
                    return whole
        if record.cut:
            problems.append(Problem(subject=record.uri, cause=record.cut))
        part = part or await self._page(record.uri, partial(_admit_address, record, policy))
        if record.locator == "abstract" or _ARXIV_ABSTRACT.fullmatch(record.uri):
            status = ", ".join(filter(None, [part.status, ABSTRACT_ONLY]))
            return part.model_copy(update={"status": status})
        return part

    async def _page(self, url: str, admit_address: Callable[[str], None]) -> Document:
        try:
            return await self._pages.read(url, admit_address)
        except FetchError as error:
            raise UnreadableError(url, str(error)) from None


def _admit(record: Record | Document, policy: Policy) -> None:
    cause = policy.refusal(record.uri, record.title, record.published)
    if record.doi and not cause:
        cause = Policy(exclude=policy.exclude).refusal(f"https://doi.org/{quote(record.doi)}")
    if cause:
        raise RefusedError(record.uri, cause)


def _admit_address(record: Record, policy: Policy, url: str) -> None:
    if cause := policy.refusal(url, record.title):
        moved = canonical_url(url) != canonical_url(record.uri)
        raise RefusedError(record.uri, f"it leads to {url}, {cause}" if moved else cause)


def _read_part(record: Record) -> Document:
    """Line numbers within an abstract or a chunk would point to the wrong place in the work."""
    document = read_text(record.text, record.uri, record.title)
    segments = (each.model_copy(update={"locator": record.locator}) for each in document.segments)
    return document.model_copy(update={"segments": tuple(segments)})


def _tidy(record: Record) -> Record:
    def tidy(text: object) -> str:
        return squeeze(str(text).encode(errors="replace").decode())

    uri = _LOGIN.sub("", str(record.uri).encode(errors="replace").decode().strip(), count=1)
    paper = _ARXIV_ABSTRACT.fullmatch(uri) if not record.text else None
    return replace(
        record,
        uri=uri,
        copy=f"https://arxiv.org/pdf/{paper[1]}" if paper else record.copy,
        title=tidy(record.title),
        authors=tuple(filter(None, map(tidy, record.authors))),
    )
