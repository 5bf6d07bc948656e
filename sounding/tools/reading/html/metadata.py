"""A page's title, site, date and DOI, taken only from where the page states them."""

import re

from lxml.html import HtmlElement

from sounding.domain.text import squeeze
from sounding.tools.reading.draft import Draft
from sounding.tools.reading.fields import iso_date

_DATE_TAGS = (
    *("citation_publication_date", "citation_date", "article:published_time", "datepublished"),
    *("og:published_time", "dcterms.issued", "dc.date.issued", "prism.publicationdate"),
    *("publishdate", "publish_date", "pubdate", "dcterms.date", "dc.date", "date"),
)
_JSON_DATE = re.compile(r'"datePublished"\s*:\s*"([^"]+)"')
_DOI = re.compile(r"10\.\d{4,9}/\S+")
_SEPARATOR = re.compile(r" (?:[|—–·»•-]|::) ")
_PUBLISHED = (
    "//*[@itemprop='datePublished'] | //time[@pubdate or contains(@class, 'publish')"
    " or contains(@class, 'entry-date')]"
)
_HOME_TITLE = (
    "(//link | //a)[@rel='home' or @rel='top' or @rel='start' or @accesskey='h']/@title"
    " | //a[@rel='home']//text()"
)
_LOGO = "(//a[@href])[position() <= 3]//img[contains(@class, 'logo') or contains(@id, 'logo')]/@alt"
_LONGEST_SITE = 60


def read_meta_tags(root: HtmlElement) -> dict[str, list[str]]:
    tags: dict[str, list[str]] = {}
    for tag in root.iter("meta"):
        name = tag.get("name") or tag.get("property") or tag.get("itemprop")
        if name and (content := squeeze(tag.get("content", ""))):
            tags.setdefault(name.lower(), []).append(content)
    return tags


def describe(draft: Draft, root: HtmlElement, tags: dict[str, list[str]]) -> None:
    def first(*names: str) -> str:
        return next((tags[name][0] for name in names if name in tags), "")

    headings = [squeeze(each.text_content()).rstrip("¶# ") for each in root.iter("h1")]
    stated = squeeze("".join(root.xpath("(//title[not(ancestor::svg)])[1]/text()")))
    shared = first("citation_title", "og:title")
    site = first("og:site_name", "citation_journal_title")
    title, suffix = _split_title(stated, [shared, *headings], site)
    if shared:
        title = _split_title(shared, headings, site or suffix)[0]
    draft.title = title or next(iter(headings), "")
    draft.site = site or suffix or _home_name(root) or first("application-name")
    draft.published = iso_date(first(*_DATE_TAGS)) or _marked_date(root)
    doi = _DOI.search(first("citation_doi", "prism.doi", "dc.identifier"))
    draft.doi = doi[0] if doi else ""


def _split_title(title: str, headings: list[str], site: str) -> tuple[str, str]:
    """The page's own name and its site's. A dash divides them only where the page confirms it."""
    cuts = [(title[: cut.start()], title[cut.end() :]) for cut in _SEPARATOR.finditer(title)]
    for before, after in reversed(cuts):
        if before == site:
            return after, before
        if after == site or before in headings:
            name = _SEPARATOR.split(after)[-1]
            return before, name if len(name) <= _LONGEST_SITE else ""
    for before, after in cuts:
        if after in headings and len(after) > len(before):
            return after, before
    before, _, after = title.rpartition(" | ")
    return (before, after) if before and len(after) <= _LONGEST_SITE else (title, "")


def _home_name(root: HtmlElement) -> str:
    """What the link to the home page, or the logo in it, calls the site."""
    for stated in (*root.xpath(_HOME_TITLE), *root.xpath(_LOGO)):
        name = squeeze(re.sub(r"(?i)\b(?:logo|home ?page|home)\b", "", stated))
        if name and len(name) <= _LONGEST_SITE:
            return name
    return ""


def _marked_date(root: HtmlElement) -> str:
    """The date marked as that of publication, or the only one marked that stands by itself."""
    for script in root.xpath("//script[@type='application/ld+json']/text()"):
        if found := _JSON_DATE.search(script):
            return iso_date(found[1])
    for element in root.xpath(_PUBLISHED)[:1]:
        return iso_date(element.get("datetime") or element.get("content") or element.text_content())
    times = root.xpath("//time[@datetime]")
    dates = {iso_date(each.get("datetime")) for each in times[:20]}
    if len(dates) != 1 or times[0].xpath("ancestor::*[self::td or self::aside]"):
        return ""
    beside = "".join(times[0].xpath("../text()")).split()
    return dates.pop() if len(beside) <= 3 else ""
