"""Evidence: a span of a stored source, under an id that hashes both."""

from bisect import bisect_right
from typing import Literal, Self

from sounding.domain.base import Data, digest
from sounding.domain.documents import Document


class Source(Data):
    """What the bibliography knows of a document. Copies of one text share an id."""

    id: str
    uri: str
    title: str
    sha256: str
    kind: Literal["file", "web", "calculation", "other"] = "file"
    published: str = ""
    retrieved: str = ""
    authors: tuple[str, ...] = ()
    doi: str = ""
    site: str = ""
    status: str = ""

    @classmethod
    def of(cls, document: Document) -> Self:
        sha256 = document.sha256
        return cls(
            id=f"s{sha256[:12]}",
            sha256=sha256,
            kind=_kind(document.uri),
            **document.model_dump(exclude={"text", "segments", "links"}),
        )


def _kind(uri: str) -> Literal["file", "web", "calculation", "other"]:
    if uri.startswith(("http://", "https://")):
        return "web"
    if uri.startswith("calculation:"):
        return "calculation"
    return "other" if "://" in uri else "file"


class Evidence(Data):
    """`quote` is exactly characters `start:end` of the source's stored text."""

    id: str
    source: str
    start: int
    end: int
    quote: str
    locator: str = ""
    heading: str = ""
    inputs: tuple[str, ...] = ()
    """For a calculation, the evidence that its inputs came from."""

    @classmethod
    def of(cls, source: Source, document: Document, start: int, end: int) -> Self:
        segments = document.segments
        at = max(bisect_right(segments, start, key=lambda segment: segment.start) - 1, 0)
        while at + 1 < len(segments) and segments[at].kind == "heading":
            if segments[at + 1].start >= end:
                break
            at += 1
        return cls(
            id=evidence_id(source.sha256, start, end),
            source=source.id,
            start=start,
            end=end,
            quote=document.text[start:end],
            locator=document.locate(at, end) if segments else "",
            heading=segments[at].heading if segments else "",
        )


def evidence_id(sha256: str, start: int, end: int) -> str:
    return f"e{digest([sha256, start, end])[:12]}"
