"""What `sounding doctor` tries. Each check returns what it saw, or raises what to fix."""

import asyncio
import secrets
import sqlite3
import sys
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import aclosing
from datetime import date
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from langsmith.utils import tracing_is_enabled

from sounding.api import stored
from sounding.cli.progress import printable
from sounding.domain.errors import SoundingError
from sounding.domain.settings import Settings
from sounding.models.choice import LOCAL, choose, is_hosted
from sounding.models.client import Client
from sounding.models.gateway import Gateway, Request
from sounding.models.retries import describe_truncation
from sounding.models.schema import Reply
from sounding.models.window import TruncatableList
from sounding.runtime.runs import resolved
from sounding.runtime.session import RunDeps
from sounding.tools import providers, reranking
from sounding.tools.index import Index
from sounding.tools.library import Library
from sounding.tools.web import Web

Check = Callable[[], Awaitable[str]]

SECONDS = 90.0
_QUERY = "water"
_EXTRAS = {"export": "typst", "mcp": "mcp", "server": "langserve", "studio": "langgraph_api"}
_SHOWN_PROBLEMS = 5
_MODEL_SETTINGS = {"profile", "context_window", "reasoning_effort", "max_cost", "price"}
_LONG_PROMPT_LINES = 600
"""About 12,000 tokens."""


class LastNumber(Reply):
    number: int


async def examine(values: Mapping[str, Any]) -> bool:
    """Print one line for each check. False if any failed."""
    settings = Settings.parse(dict(values))
    passed = [await _run(name, check) for name, check in _checks(settings)]
    if absent := [extra for extra, module in _EXTRAS.items() if not find_spec(module)]:
        _say("note", "extras", f'Not installed. To add them: pip install ".[{",".join(absent)}]"')
    if settings.uses_web and not providers.setting("SOUNDING_CONTACT"):
        _say("note", "contact", "Wikimedia asks for one: set SOUNDING_CONTACT to your address.")
    if tracing_is_enabled():
        _say("note", "tracing", "On: prompts, with the passages in them, are sent to LangSmith.")
    return all(passed)


def _checks(settings: Settings) -> Iterator[tuple[str, Check]]:
    yield "storage", _storage
    yield "model", partial(_model, settings, settings.model)
    for name in dict.fromkeys(settings.models.values()):
        yield "model", partial(_model, settings, name)
    if settings.docs:
        yield "documents", partial(_documents, settings)
    if settings.mcp_file:
        yield "mcp", partial(_mcp, settings)
    if settings.uses_web:
        try:
            names = [provider.name for provider in providers.chosen(None)]
        except SoundingError:
            yield "search", partial(_search, None)
        else:
            yield from ((name, partial(_search, [name])) for name in names)


async def _run(name: str, check: Check) -> bool:
    try:
        _say("ok", name, await check())
    except TimeoutError:
        _say("FAIL", name, f"No answer in {SECONDS:g} s. Check its address, and any proxy.")
    except (SoundingError, OSError, sqlite3.Error) as error:
        _say("FAIL", name, str(error))
    else:
        return True
    return False


def _say(verdict: str, name: str, text: str) -> None:
    print(f"{verdict:<5}{name:<11}{printable(text)}", flush=True)


async def _storage() -> str:
    namespace, key = ("sounding", "doctor"), secrets.token_hex(8)
    async with stored.opened() as storage:
        await storage.store.aput(namespace, key, {}, index=False)
        await storage.store.adelete(namespace, key)
        count = len(await stored.listing(storage))
    return f"Runs can be stored and read. Stored now: {count}."


async def _model(given: Settings, name: str | None) -> str:
    """Real prompts through the gateway that every run calls."""
    values = given.model_dump(include=_MODEL_SETTINGS)
    settings = resolved({**values, "model": name}, RunDeps())
    name = choose(settings.model)
    if name == LOCAL and settings.profile == "cautious":
        await asyncio.to_thread(reranking.load_ranker, reranking.ENGLISH)
        return "The ranker loads. Reports will be cited digests. A stronger model writes analysis."
    if name == LOCAL:
        print("Starting the embedded model. The first time, it is downloaded.", file=sys.stderr)
    async with aclosing(Gateway(settings)) as gateway:
        client = await gateway.client("router")
        began = time.monotonic()
        try:
            async with asyncio.timeout(SECONDS if is_hosted(name) else None):
                await gateway.ask(_counting_request(1))
            remarks = [f"{name} gave a structured reply in {time.monotonic() - began:.1f} s."]
            if client.dialect.may_cut_prompts:
                remarks.append(await _try_long_prompt(gateway, client))
        except SoundingError as error:
            advice = "" if "Check " in str(error) else " Check its server, or choose with --model."
            raise SoundingError(f"{name}: {str(error).rstrip('.')}.{advice}") from None
    if client.truncation.cut_at:
        raise SoundingError(describe_truncation(client))
    if client.needs_schema_in_prompt(LastNumber.__name__):
        remarks.append("Its server takes no JSON schema, so the schema goes in the prompt.")
    if settings.profile == "cautious":
        remarks.append("Reports will be cited digests. A stronger model writes analysis.")
    return " ".join(filter(None, remarks))


async def _try_long_prompt(gateway: Gateway, client: Client) -> str:
    """Find a small window before a run does."""
    assumed, remark = client.window, ""
    try:
        async with asyncio.timeout(SECONDS):
            await gateway.ask(_counting_request(_LONG_PROMPT_LINES))
    except TimeoutError:
        remark = f"A long prompt got no reply in {SECONDS:g} s, so runs will be slow."
    window = f"Its window is about {client.window:,} tokens." if client.window < assumed else ""
    return f"{window} {remark}".strip()


def _counting_request(count: int) -> Request[LastNumber]:
    line = "Here is one more line of the list, and the number that it has been given is {}."
    lines = TruncatableList(map(line.format, range(1, count + 1)), least=1)
    return Request("router", "doctor", "doctor", {"lines": lines}, LastNumber)


async def _documents(settings: Settings) -> str:
    index = Index([Path(path) for path in settings.docs], dense=settings.dense)
    inventory = await asyncio.to_thread(index.update)
    seen = f"Readable: {inventory.documents}."
    if problems := inventory.problems:
        causes = "; ".join(f"{p.subject}: {p.cause}" for p in problems[:_SHOWN_PROBLEMS])
        seen += f" Left out: {len(problems)} ({causes})."
    return seen


async def _mcp(given: Settings) -> str:
    settings = Settings(mcp_file=given.mcp_file, web=False)
    library = Library(settings, date.today().isoformat(), lambda *_: None)
    try:
        async with asyncio.timeout(SECONDS):
            return f"Sources: {', '.join((await library.holdings()).sources)}."
    finally:
        await library.aclose()


async def _search(names: Sequence[str] | None) -> str:
    """Search, and read a result: a provider whose pages cannot be fetched is of no use."""
    web = Web(names, today=date.today().isoformat())
    try:
        async with asyncio.timeout(SECONDS):
            findings = await web.search(next(iter(await web.catalogue())), _QUERY, 1)
    except SoundingError as error:
        advice = "Check its address and key, or choose another with SOUNDING_SEARCH."
        raise SoundingError(f"{str(error).rstrip('.')}. {advice}") from None
    finally:
        await web.aclose()
    if findings.documents:
        return f"Searched, and read {findings.documents[0].uri}"
    if problems := findings.problems:
        cause = f"{problems[0].subject}: {problems[0].cause}"
        raise SoundingError(f"It answers, but no result could be read. {cause}")
    return f"It answers, but found nothing for {_QUERY!r}. A public engine may be throttling you."
