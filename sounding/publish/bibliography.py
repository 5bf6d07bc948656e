"""The cited sources for a reference manager. A calculation is no publication, and is left out."""

import json
import re
from collections.abc import Iterator

from sounding.domain.citations import Bibliography
from sounding.domain.evidence import Source
from sounding.domain.report import Report
from sounding.publish import links
from sounding.publish.privacy import redact
from sounding.publish.typography import one_line

_DATE = re.compile(r"(\d{4})(?:-(\d\d)(?:-(\d\d))?)?")
_TEX = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_"}
    | {
        "\\": r"\textbackslash{}",
        "{": r"\textbraceleft{}",
        "}": r"\textbraceright{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)
_PERSON = re.compile(r"[^\W\d_][\w.'’-]*(?:,? [^\W\d_][\w.'’-]*){1,3}")
_ORGANISATION = re.compile(
    r"\b(?:and|of|for|the|agency|association|authority|bank|bureau|cent(?:er|re)|commission"
    r"|committee|council|department|foundation|gmbh|group|inc|institute|llc|ltd|ministry|nations"
    r"|news|office|organi[sz]ation|press|society|staff|team|university)\b",
    re.IGNORECASE,
)


def to_bibtex(report: Report) -> str:
    return "\n".join(_format_bibtex_entry(source, name) for _, source, name in _list_cited(report))


def to_csl(report: Report) -> str:
    items = [to_csl_item(*cited) for cited in _list_cited(report)]
    return json.dumps(items, ensure_ascii=False, indent=2) + "\n"


def _list_cited(report: Report) -> Iterator[tuple[int, Source, str]]:
    for reference in Bibliography(redact(report)).printed:
        if reference.source.kind != "calculation":
            yield reference.number, reference.source, one_line(reference.source.uri)


def _parse_date(date: str) -> list[int]:
    found = _DATE.match(date)
    return [int(part) for part in found.groups() if part] if found else []


def _format_date(date: str) -> str:
    return "-".join(f"{part:02}" for part in _parse_date(date))


def _parse_names(source: Source) -> Iterator[dict[str, str]]:
    """Each author in CSL's form. What does not look like a person's name is kept whole."""
    for author in filter(None, map(one_line, source.authors)):
        if not _PERSON.fullmatch(author) or _ORGANISATION.search(author) or author.count(",") > 1:
            yield {"literal": author}
        elif "," in author:
            family, given = author.split(", ")
            yield {"family": family, "given": given}
        else:
            words = author.split()
            at = next((at for at, word in enumerate(words) if at and word.islower()), -1)
            yield {"family": " ".join(words[at:]), "given": " ".join(words[:at])}


def _format_bibtex_name(name: dict[str, str]) -> str:
    text = ", ".join(name.values()).translate(_TEX)
    return f"{{{text}}}" if "literal" in name else text


def _format_bibtex_entry(source: Source, name: str) -> str:
    address = links.address(source)
    fields = {
        "title": f"{{{(one_line(source.title) or name).translate(_TEX)}}}",
        "author": " and ".join(map(_format_bibtex_name, _parse_names(source))),
        "year": _format_date(source.published)[:4],
        "date": _format_date(source.published),
        "howpublished": "" if address else name.translate(_TEX),
        "organization": one_line(source.site).translate(_TEX),
        "note": one_line(source.status).translate(_TEX),
        "url": address,
        "urldate": _format_date(source.retrieved) if address else "",
        "doi": links.doi(source),
    }
    lines = [f"  {key} = {{{value}}},\n" for key, value in fields.items() if value]
    return f"@misc{{{source.id},\n{''.join(lines)}}}\n"


def to_csl_item(number: int, source: Source, name: str) -> dict[str, object]:
    address = links.address(source)
    published, accessed = _parse_date(source.published), _parse_date(source.retrieved)
    item = {
        "id": source.id,
        "type": "article" if links.doi(source) else "webpage" if address else "document",
        "citation-number": number,
        "title": one_line(source.title) or name,
        "author": list(_parse_names(source)),
        "issued": published and {"date-parts": [published]},
        "accessed": accessed and {"date-parts": [accessed]},
        "URL": address,
        "container-title": one_line(source.site),
        "source": "" if address else name,
        "DOI": links.doi(source),
    }
    return {key: value for key, value in item.items() if value}
