"""Finding the run that a chat message follows. LangServe itself keeps nothing between calls."""

from collections.abc import Sequence

from langchain_core.messages import BaseMessage
from langgraph.store.base import BaseStore

from sounding.domain.base import digest

_CHATS = ("sounding", "chats")


class Chats:
    """Run ids under the hash of a thread's id, or of a reply's text."""

    def __init__(self, store: BaseStore) -> None:
        self._store = store

    async def last_run(self, thread: object, messages: Sequence[BaseMessage]) -> str:
        """By the last reply's id or, since many clients drop ids, its text. Else by the thread."""
        reply = next((each for each in reversed(messages) if each.type == "ai"), None)
        if reply and str(reply.id).startswith("report-"):
            return str(reply.id).removeprefix("report-")
        for key in _keys(thread, str(reply.text) if reply else ""):
            if item := await self._store.aget(_CHATS, key):
                return str(item.value["run_id"])
        return ""

    async def remember(self, thread: object, reply: str, run_id: str) -> None:
        for key in _keys(thread, reply):
            await self._store.aput(_CHATS, key, {"run_id": run_id}, index=False)


def _keys(thread: object, reply: str) -> list[str]:
    named = {"reply": reply.strip(), "thread": str(thread or "")}
    return [digest([kind, value]) for kind, value in named.items() if value]
