"""Wikipedia, through the MediaWiki Action API."""

import json
import re
from urllib.parse import quote

from sounding.tools.providers.base import (
    Api,
    BusyError,
    Provider,
    ProviderError,
    Query,
    Record,
    clipped,
    iso_date,
    keywords,
)

_SCRIPTS = {
    "ja": "[\u3041-\u30ff]",
    "ko": "[\uac00-\ud7a3]",
    "zh": "[\u4e00-\u9fff]",
    "th": "[\u0e01-\u0e4e]",
    "uk": "[їєґі]",
    "ru": "[а-я]",
    "fa": "[پچژگ]",
    "ar": "[\u0621-\u064a]",
    "he": "[\u05d0-\u05ea]",
    "hi": "[\u0904-\u0939]",
}
_BUSY = re.compile("ratelimited|maxlag|too-busy|backend-error|internal_api_error")


async def search(api: Api, query: Query) -> list[Record]:
    language, text = _edition(query.text)
    site = api.url.replace("//en.", f"//{language}.")
    records = await _search(api, site, text, query.limit)
    if not records and len(words := keywords(text)) > 3:
        return await _search(api, site, " OR ".join(words), query.limit)
    return records


def _edition(text: str) -> tuple[str, str]:
    if named := re.fullmatch(r"([a-z]{2}):\s*(.+)", text):
        return named[1], named[2]
    return next((code for code, script in _SCRIPTS.items() if re.search(script, text)), "en"), text


async def _search(api: Api, site: str, text: str, limit: int) -> list[Record]:
    params = {"action": "query", "list": "search", "format": "json", "srprop": "timestamp"}
    asked = params | {"srsearch": clipped(text, 300), "srlimit": min(limit, 50)}
    reply = json.loads(await api.call(f"{site}/w/api.php", asked))
    if error := reply.get("error"):
        raise (BusyError if _BUSY.search(error["code"]) else ProviderError)(error["info"])
    return [
        Record(
            uri=f"{site}/wiki/{quote(page['title'].replace(' ', '_'), safe='/:,()')}",
            title=page["title"],
            published=iso_date(page.get("timestamp")),
        )
        for page in reply["query"]["search"]
    ]


PROVIDER = Provider(
    "wikipedia",
    search,
    "https://en.wikipedia.org",
    "Encyclopedia articles, for background, people, places and events. "
    'Start the query with a language code, such as "de:", for that edition.',
    interval=0.5,
    hint="Wikimedia asks for your e-mail or web address: set SOUNDING_CONTACT",
)
