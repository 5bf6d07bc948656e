"""What the gateway sends, and what the record keeps of it."""

import asyncio
from contextlib import aclosing, suppress

import pytest
from langgraph.store.memory import InMemoryStore

from sounding import prompts
from sounding.domain.errors import CallError
from sounding.domain.settings import Settings
from sounding.models.gateway import Gateway, Request
from sounding.models.schema import Reply
from sounding.models.window import TruncatableList
from sounding.storage.record import Record
from tests.scripted import Response

TEMPLATE = "=== system ===\nSay a word.\n=== user ===\n{{ items | join('\n') }}"


class Word(Reply):
    word: str


@pytest.fixture(autouse=True)
def template(monkeypatch):
    monkeypatch.setitem(prompts.load(), "word", TEMPLATE)


def record_call(record, items=("one",), **settings):
    """The record's only call, and each of its attempts as (messages sent, reply, error)."""

    async def ask():
        request = Request("router", "here", "word", {"items": TruncatableList(items)}, Word)
        async with aclosing(Gateway(Settings(**settings))) as gateway:
            with suppress(CallError):
                await gateway.ask(request, record)
        [call] = (await record.open()).values()
        first = (await record.get(call.request))["messages"]
        attempts = []
        for each in call.attempts:
            texts = [text for _, text in (await record.get(each.prompt) if each.prompt else first)]
            texts[-1] = "\n\n".join(filter(None, [texts[-1], each.appended]))
            attempts.append(("\n".join(texts), each.reply and await record.get(each.reply)))
        return call, attempts

    return asyncio.run(ask())


def test_a_failed_call_keeps_every_prompt_and_reply_also_after_a_retry(model):
    record = Record(InMemoryStore(), "run")
    replies = iter([Response(500, "Oops"), "No.", "Never.", '{"a": 1}', '{"word": "yes"}'])
    model.script["*"] = lambda call: next(replies)
    call, attempts = record_call(record)
    assert call.error and [reply for _, reply in attempts] == ["", "No.", "Never.", '{"a": 1}']
    assert "Oops" in call.attempts[0].error and "not a JSON object" in call.attempts[1].error
    call, attempts = record_call(record)
    assert call.reply and attempts[-1][1] == '{"word": "yes"}'
    assert [prompt for prompt, _ in attempts] == [sent.prompt for sent in model.calls]
    assert "could not be used" in attempts[2][0]
    assert not any(attempt.prompt for attempt in call.attempts)


def test_a_fitted_prompt_is_recorded_as_it_was_sent(model):
    items = [f"Item {n} " + "word " * 100 for n in range(40)]
    call, [(prompt, _)] = record_call(Record(InMemoryStore(), "run"), items, context_window=2048)
    assert call.attempts[0].prompt and prompt == model.calls[0].prompt
    assert "Item 3 " in prompt and "Item 39 " not in prompt
