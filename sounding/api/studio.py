"""The graph for a LangGraph server, which brings its own checkpointer and store."""

from sounding.graph.builder import compile_graph
from sounding.publish import to_markdown

graph = compile_graph(to_markdown)
