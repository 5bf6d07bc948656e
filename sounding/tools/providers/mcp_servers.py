"""The search tools of MCP servers, as sources. A server runs from its first use to the end."""

import asyncio
import os
import re
from collections.abc import Mapping
from functools import partial
from typing import Any

import httpx
import httpx2
from langchain_mcp_adapters.sessions import create_session
from mcp import ClientSession, types

from sounding.domain.errors import InputError
from sounding.models.proxies import bypass_proxy
from sounding.tools.providers.base import ProviderError
from sounding.tools.providers.own import QUERY_NAMES, OwnSource, described, query_argument

_READS = {"search", "find", "lookup", "look", "retrieve", "query", "ask"}
_WRITES = re.compile(
    "add|append|create|delete|drop|edit|exec|execute|insert|move|post|put|remove|replace|run|save"
    "|send|set|store|update|upload|write"
)
_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")
_BROKEN = ("Connection closed", "ClosedResourceError", "BrokenResourceError", "Session terminated")


def servers(config: Mapping[str, Any], seconds: float) -> list["Server"]:
    """From the usual `mcpServers` mapping, or a whole file's content that holds one."""
    listed = config.get("mcpServers", config) if isinstance(config, Mapping) else None
    if not isinstance(listed, Mapping) or not all(isinstance(e, Mapping) for e in listed.values()):
        raise InputError('MCP servers must be given as {"name": {"command": ...}} or with a "url".')
    return [Server(name, e, seconds) for name, e in listed.items() if not e.get("disabled")]


class Server:
    def __init__(self, name: str, entry: Mapping[str, Any], seconds: float) -> None:
        self._name, self._seconds = name, seconds
        self._secrets: list[str] = []
        entry = {key: self._expand(value) for key, value in entry.items()}
        self._connection = _connection(name, entry)
        self._wanted = entry.get("tools")
        self._secrets += [
            *(entry.get("env") or {}).values(),
            *(entry.get("headers") or {}).values(),
        ]
        self._task: asyncio.Task[None] | None = None
        self._stop = asyncio.Event()

    def _expand(self, value: Any) -> Any:
        """The value with each `${VAR}` or `${VAR:-default}` filled in from the environment."""
        if isinstance(value, Mapping):
            return {key: self._expand(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [self._expand(each) for each in value]
        return _VARIABLE.sub(self._look_up, value) if isinstance(value, str) else value

    def _look_up(self, reference: re.Match[str]) -> str:
        name, default = reference.groups()
        if value := os.environ.get(name, "").strip():
            self._secrets.append(value)
            return value
        if default is None:
            raise InputError(f"The MCP server {self._name} needs the variable {name} to be set.")
        return str(default)

    async def sources(self) -> list[OwnSource]:
        try:
            async with asyncio.timeout(self._seconds):
                tools = await _tools(await self._session())
        except Exception as error:  # the client raises from several stacks, with no common base
            cause = self._without_secrets(described(error))
            raise InputError(f"The MCP server {self._name} did not start: {cause}") from error
        found = [
            OwnSource(t.name, t.description or "", partial(self._call, t.name, key), self._seconds)
            for t in tools
            if (key := query_argument(t.inputSchema)) and self._offers(t, key)
        ]
        if not found:
            raise InputError(
                f"The MCP server {self._name} has no search tool that takes one text query. "
                f'It has: {", ".join(tool.name for tool in tools)}. Name one under "tools".'
            )
        return found

    def _offers(self, tool: types.Tool, argument: str) -> bool:
        """Unless the user names it, a tool that may change anything is never offered."""
        if isinstance(self._wanted, list) and "*" not in self._wanted:
            return tool.name in self._wanted
        hints = tool.annotations or types.ToolAnnotations()
        if hints.readOnlyHint is not None or hints.destructiveHint:
            return bool(hints.readOnlyHint)
        words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", tool.name)]
        reads = argument in QUERY_NAMES or not _READS.isdisjoint(words)
        return reads and not any(map(_WRITES.fullmatch, words))

    async def _call(self, tool: str, argument: str, text: str) -> object:
        session = await self._session()
        try:
            result = await session.call_tool(tool, {argument: text})
        except Exception as error:
            cause = self._without_secrets(described(error))
            if any(sign in cause for sign in _BROKEN):
                await self.aclose()
            raise ProviderError(cause) from error
        content = [*map(_content, result.content)]
        if result.isError:
            raise ProviderError(self._without_secrets(" ".join(map(str, content))))
        return result.structuredContent or content

    async def _session(self) -> ClientSession:
        if self._task is None or self._task.done():
            self._ready: asyncio.Future[ClientSession] = asyncio.Future()
            self._stop = asyncio.Event()
            self._task = asyncio.create_task(self._hold(self._ready, self._stop))
        ready, task = self._ready, self._task
        either: list[asyncio.Future[Any]] = [ready, task]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if not ready.done():
            raise (not task.cancelled() and task.exception()) or ProviderError("it was stopped")
        return ready.result()

    async def _hold(self, ready: asyncio.Future[ClientSession], stop: asyncio.Event) -> None:
        """A session must be opened and closed by the same task."""
        async with create_session(self._connection) as session:
            await session.initialize()
            ready.set_result(session)
            await stop.wait()

    def _without_secrets(self, text: str) -> str:
        for secret in map(str, self._secrets):
            text = text.replace(secret, "***") if len(secret) >= 8 else text
        return text

    async def aclose(self) -> None:
        if task := self._task:
            self._task = None
            self._stop.set()
            if not self._ready.done():
                task.cancel()
            await asyncio.gather(task, return_exceptions=True)


def _connection(name: str, entry: Mapping[str, Any]) -> Any:
    if entry.get("command"):
        given = {key: entry[key] for key in ("command", "args", "env", "cwd") if entry.get(key)}
        return {"transport": "stdio", "args": [], **given}
    if entry.get("url"):
        transport = "sse" if "sse" in (entry.get("type"), entry.get("transport")) else "http"
        bypass_proxy(entry["url"])
        return {
            "transport": transport,
            "url": entry["url"],
            "headers": entry.get("headers"),
            "httpx_client_factory": partial(httpx.AsyncClient, verify=httpx2.create_ssl_context()),
        }
    raise InputError(f'The MCP server {name} needs a "command" or a "url".')


async def _tools(session: ClientSession) -> list[types.Tool]:
    page = await session.list_tools()
    tools = list(page.tools)
    while page.nextCursor:
        page = await session.list_tools(params=types.PaginatedRequestParams(cursor=page.nextCursor))
        tools += page.tools
    return tools


def _content(block: types.ContentBlock) -> object:
    match block:
        case types.TextContent():
            return block.text
        case types.EmbeddedResource(resource=types.TextResourceContents() as resource):
            return {"uri": str(resource.uri), "text": resource.text}
        case types.ResourceLink():
            return {"uri": str(block.uri), "description": block.description or block.name}
    return None
