"""The ddgs library, which reads the result pages of several engines and needs no key."""

import asyncio

from sounding.tools.providers.base import Api, BusyError, Provider, Query, Record

_CONTROL = "weather forecast"
_ENCYCLOPAEDIAS = ("wikipedia", "grokipedia")


async def search(api: Api, query: Query) -> list[Record]:
    await api.acquire()
    return await asyncio.to_thread(_search, query)


def _search(query: Query) -> list[Record]:
    from ddgs.engines import ENGINES

    # These match titles only, rank first, and would answer the control when no engine does.
    engines = ",".join(name for name in ENGINES["text"] if name not in _ENCYCLOPAEDIAS)
    records = _records(query.scoped, min(query.limit, 20), engines)
    # ddgs reports a refusal as "No results found". A query that always has some tells them apart.
    if not records and not _records(_CONTROL, 1, engines):
        raise BusyError("its engines are throttling or blocking requests")
    return records


def _records(text: str, limit: int, engines: str) -> list[Record]:
    from ddgs.ddgs import DDGS
    from ddgs.exceptions import DDGSException

    try:
        results = DDGS(timeout=8).text(text, max_results=limit, backend=engines)
    except DDGSException as error:
        if str(error) == "No results found.":
            return []
        raise BusyError(f"its engines cannot be reached ({str(error)[:200]})") from None
    return [Record(uri=result["href"], title=result["title"]) for result in results]


PROVIDER = Provider("ddgs", search, interval=1.0)
