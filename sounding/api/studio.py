"""The graph for a LangGraph server, which brings its own checkpointer and store."""

import asyncio
from functools import cache

from langgraph.store.base import BaseStore

from sounding.api.deployment import is_local_server, secure_deployment
from sounding.graph.builder import compile_graph
from sounding.graph.runnable import ResearchGraph
from sounding.publish import to_markdown
from sounding.storage.database import open_storage

_own_storage = cache(open_storage)


class LocalGraph(ResearchGraph):
    """Under `langgraph dev`, runs are recorded where the command line finds them."""

    async def choose_store(self, given: BaseStore | None) -> BaseStore:
        return (await asyncio.to_thread(_own_storage)).store


secure_deployment()

graph = (LocalGraph if is_local_server() else ResearchGraph).of(compile_graph(to_markdown))
