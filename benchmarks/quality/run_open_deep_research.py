"""Run in open-deep-research's own environment: prints its report on the question given."""

import asyncio
import os
import sys
from contextlib import redirect_stdout
from functools import partial
from types import SimpleNamespace


async def main(question: str) -> None:
    from open_deep_research import utils
    from open_deep_research.deep_researcher import deep_researcher

    # It has no setting for Tavily's address.
    utils.AsyncTavilyClient = partial(
        utils.AsyncTavilyClient, api_base_url=os.environ["SEARCH_URL"]
    )
    # Nor for its 60 s limit on a page's summary, past which it passes on the whole page.
    utils.asyncio = SimpleNamespace(**vars(asyncio) | {"wait_for": lambda call, timeout: call})
    with redirect_stdout(sys.stderr):  # it prints its errors
        state = await deep_researcher.ainvoke({"messages": [{"role": "user", "content": question}]})
    print(state["final_report"])


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
