"""The graph for a LangGraph server, which brings its own checkpointer and store."""

from sounding.api.deployment import secure_deployment
from sounding.graph.builder import compile_graph
from sounding.publish import to_markdown

secure_deployment()

graph = compile_graph(to_markdown)
