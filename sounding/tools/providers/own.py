"""The user's own LangChain retrievers and tools, as sources."""

import asyncio
import os
import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any

from langchain_core.retrievers import BaseRetriever
from langchain_core.tools import BaseTool

from sounding.domain.errors import InputError
from sounding.domain.text import squeeze
from sounding.tools.providers.base import BusyError, ProviderError, Query, Record, clipped
from sounding.tools.providers.results import records_from

QUERY_NAMES = ("query", "q", "question", "search", "search_query", "keyword", "keywords", "term")
_SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASSWORD")
_SECRET = re.compile(r"(?i)((?:key|token|secret|password)=|bearer |://(?=[^\s/@]+@))[^\s&@'\"]+")


@dataclass(eq=False)
class OwnSource:
    name: str
    description: str
    call: Callable[[str], Awaitable[object]]
    seconds: float

    def __post_init__(self) -> None:
        self.name = re.sub(r"[^\w-]+", "_", self.name).strip("_") or "source"
        self.description = clipped(squeeze(self.description), 300) or f"The user's {self.name}."

    async def search(self, query: Query) -> list[Record]:
        try:
            async with asyncio.timeout(self.seconds):
                result = await self.call(query.text)
            return await asyncio.to_thread(records_from, result, self.name, query.limit)
        except TimeoutError:
            raise BusyError(f"it did not answer within {self.seconds:g} s") from None
        except Exception as error:  # the user's code may raise anything
            raise ProviderError(described(error)) from error


def adapt(source: object, seconds: float) -> OwnSource:
    if isinstance(source, BaseTool):
        return _tool(source, seconds)
    if isinstance(source, BaseRetriever):
        given = (source.metadata or {}).get("description")
        about = str(given or f"The user's own documents, searched with {type(source).__name__}.")
        return OwnSource(source.get_name(), about, source.ainvoke, seconds)
    raise InputError(
        f"A source must be a LangChain retriever or tool, not {type(source).__name__}."
    )


def _tool(given: BaseTool, seconds: float) -> OwnSource:
    # A tool that handles its own errors would hand them over as results.
    tool = given.model_copy(update={"handle_tool_error": False, "handle_validation_error": False})
    schema: Any = tool.tool_call_schema
    argument = query_argument(schema if isinstance(schema, dict) else schema.model_json_schema())
    if not argument and "tool_input" not in tool.args:
        raise InputError(f"The tool {tool.name} cannot be called with one text query.")

    async def call(text: str) -> object:
        arguments = {argument or "tool_input": text}
        if tool.response_format != "content_and_artifact":
            return await tool.ainvoke(arguments)
        asked = {"type": "tool_call", "id": "search", "name": tool.name, "args": arguments}
        message = await tool.ainvoke(asked)
        return message.artifact if isinstance(message.artifact, list | dict) else message.content

    return OwnSource(tool.name, tool.description, call, seconds)


def query_argument(schema: Mapping[str, Any]) -> str:
    """The argument that takes the query, or "" if a query alone does not make a call."""
    properties, required = schema.get("properties") or {}, schema.get("required") or []
    texts = [name for name in required or properties if _takes_text(properties.get(name, {}))]
    if len(required) > 1:
        return ""
    return texts[0] if len(texts) == 1 else next((n for n in QUERY_NAMES if n in texts), "")


def _takes_text(schema: Mapping[str, Any]) -> bool:
    options = schema.get("anyOf") or [schema]
    return any("string" in each.get("type", "string") and "enum" not in each for each in options)


def described(error: BaseException) -> str:
    """One line on a foreign error, without the keys that such messages tend to repeat."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    kind = "" if isinstance(error, ProviderError) else f"{type(error).__name__}: "
    text = _SECRET.sub(r"\1***", f"{kind}{error}"[:5000])
    for name, value in os.environ.items():
        if len(value) >= 8 and _SECRET_NAME.search(name.upper()):
            text = text.replace(value, "***")
    return clipped(squeeze(text).removesuffix(":"), 300)
