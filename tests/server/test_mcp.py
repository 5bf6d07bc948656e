"""`sounding mcp`, through the MCP SDK's client on stdio."""

import asyncio
import os
import sys

import pytest

from tests.corpus import QUESTION
from tests.graph.revising import REWORDED, rewording
from tests.server.processes import until

mcp = pytest.importorskip("mcp")


def test_an_agent_starts_polls_and_reads_a_run(model, docs, hold, tmp_path):
    released = hold("writer")
    model.script |= rewording()
    arguments = ["-m", "sounding", "mcp", "--docs", str(docs), "--depth", "quick"]
    server = mcp.StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))

    async def converse(log):
        async with mcp.stdio_client(server, log) as pipes, mcp.ClientSession(*pipes) as session:

            async def call(tool, **arguments):
                result = await session.call_tool(tool, arguments)
                return result.content[0].text if result.isError else result.structuredContent

            await session.initialize()
            assert all(tool.description for tool in (await session.list_tools()).tools)
            for wider, says in [
                ({"docs": [str(tmp_path)]}, "not in the folders"),
                ({"web": True}, "does not search the web"),
                ({"depth": "deep"}, "no depth beyond quick"),
            ]:
                assert says in await call("start_research", question=QUESTION, **wider)
            run_id = (await call("start_research", question=QUESTION))["run_id"]
            await asyncio.to_thread(until, lambda: model.of("writer"))
            assert "cannot be read" in await call("read_report", run_id=run_id)
            assert (await call("cancel_research", run_id=run_id))["status"] == "cancelled"
            released.set()
            await call("resume_research", run_id=run_id)
            assert (await call("get_status", run_id=run_id, wait=50))["status"] == "complete"
            whole = await call("read_report", run_id=run_id)
            assert "184 metres" in whole["markdown"]
            rest = await call("read_report", run_id=run_id, offset=10)
            assert (rest["markdown"], rest["next_offset"]) == (whole["markdown"][10:], None)
            assert [run["run_id"] for run in (await call("list_runs"))["runs"]] == [run_id]
            revised = await call("revise_report", run_id=run_id, instruction="Reword the loan.")
            await call("get_status", run_id=revised["run_id"], wait=50)
            assert REWORDED in (await call("read_report", run_id=revised["run_id"]))["markdown"]

    with (tmp_path / "log").open("w") as log:
        asyncio.run(converse(log))
    assert "Traceback" not in (tmp_path / "log").read_text()
