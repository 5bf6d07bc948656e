"""Each provider's own package, against a mock of its API."""

import json
import os
import re
import threading
import time
from pathlib import Path

import pytest

from sounding import InputError
from sounding.cli.main import main
from sounding.domain.errors import CallError
from sounding.models import prices
from sounding.models.choice import choose
from tests.models.asking import ask, prose
from tests.models.services import RECIPES
from tests.runs import in_turn, run
from tests.scripted import KEY, Response


def wires(service):
    return [call.body["wire"] for call in service.calls]


@pytest.mark.parametrize("name", RECIPES)
def test_a_recipe_completes_doctor_and_a_run_with_native_schemas(provider, docs, name, capsys):
    service = provider(name)
    assert main(["doctor", "--docs", str(docs)]) == 0, capsys.readouterr().out
    result = run(docs, max_cost=50)
    assert result.status == "complete", result.error
    assert all("response_format" in call.body for call in service.calls)
    assert (result.report.usage.cost > 0) == (name != "ollama")
    manual = (Path(__file__).parents[2] / "docs" / "configuration.md").read_text("utf-8")
    assert f"--model {RECIPES[name][0].partition(':')[0]}:" in manual


@pytest.mark.parametrize("name", RECIPES)
def test_a_reply_emptied_by_reasoning_gets_a_higher_limit(provider, name):
    service = provider(name)
    emptied = Response(text="", finish_reason="length")
    service.script["*"] = lambda call: emptied if call.body["max_tokens"] < 12_000 else None
    assert ask("router", "router").outcomes == [1, 1]
    limits = [call.body["max_tokens"] for call in service.calls]
    assert limits[0] <= 10_000 and limits[:-1] == sorted(set(limits)) and limits[-1] == limits[-2]
    assert not any("could not be used" in call.user for call in service.calls)


@pytest.mark.parametrize("name", sorted(RECIPES.keys() - {"ollama"}))
def test_a_refusal_is_named_and_leaves_schemas_on(provider, name):
    service = provider(name)
    reason = "content_filter" if name == "openrouter" else "refusal"
    service.script["*"] = in_turn(*[Response(text="I cannot help.", finish_reason=reason)] * 4)
    first, _, last = ask("router", "router", "router").outcomes
    assert isinstance(first, CallError) and "declined" in str(first) and last == 1
    assert "response_format" in service.calls[-1].body and "schema" not in service.calls[-1].user


@pytest.mark.parametrize("name", RECIPES)
def test_only_the_gateway_retries_and_it_says_so(provider, name):
    service = provider(name)
    body = {"message": "Try later", "error": {"message": "Try later", "code": 500}}
    service.script["*"] = lambda call: Response(500, body=json.dumps(body).encode())
    asked = ask()
    assert "Try later" in str(asked.outcomes[0]) and len(service.calls) == 5
    assert len(asked.warnings) == 4 and "Retrying" in asked.warnings[0]


@pytest.mark.parametrize("name", RECIPES)
def test_no_proxy_sees_a_call_to_loopback(provider, name, monkeypatch):
    service = provider(name)
    monkeypatch.setattr(os, "environ", dict(os.environ))
    # The proxy is the mock itself, which would see the whole address as the path.
    os.environ.update(HTTP_PROXY=service.url, ALL_PROXY=service.url.replace("http", "socks"))
    assert ask().outcomes == [1]
    assert service.calls[0].body["path"].startswith("/")


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("openai", '"reasoning_effort": "{}"'),
        ("azure", '"reasoning_effort": "{}"'),
        ("anthropic", '"effort": "{}"'),
        ("bedrock", '"effort": "{}"'),
        ("google", 'level": "{}"'),
    ],
)
def test_effort_is_low_for_routine_roles_unless_it_is_set(provider, name, words):
    service = provider(name)
    ask("router", "writer")
    ask("router", reasoning_effort="high")
    routine, writer, chosen = (json.dumps(wire).lower() for wire in wires(service))
    assert words.format("low") in routine and words.format("high") in chosen
    assert words.partition("{")[0] not in writer


def test_an_unknown_model_gets_no_effort_and_a_refused_one_is_dropped(provider):
    service = provider("openai")
    error = b'{"error": {"message": "Unrecognized request argument supplied: reasoning_effort"}}'
    service.script["*"] = lambda call: (
        Response(400, body=error) if "reasoning_effort" in call.body["wire"] else None
    )
    assert ask(model="mine").outcomes == [1] and len(service.calls) == 1
    asked = ask("router", "writer", model="mine", reasoning_effort="low")
    assert asked.outcomes == [1, 1] and len(service.calls) == 4
    assert "--reasoning-effort" in asked.warnings[0]


@pytest.mark.parametrize("name", ["anthropic", "openrouter", "bedrock"])
def test_the_system_message_alone_is_marked_for_caching(provider, name):
    service = provider(name)
    ask()
    [wire] = wires(service)
    assert len(re.findall("cache_control|cachePoint", json.dumps(wire))) == 1
    assert "cache" not in json.dumps(wire["messages"][-1])


def test_the_limit_stays_above_a_thinking_budget(provider):
    from langchain_anthropic import ChatAnthropic

    service = provider("anthropic")
    thinking = {"type": "enabled", "budget_tokens": 20_000}
    own = ChatAnthropic(model="claude-sonnet-4-6", thinking=thinking, max_tokens=30_000)
    assert ask(own=own).outcomes == ask(own=own, max_tokens=21_000).outcomes == [1]
    assert isinstance(ask(own=own, max_tokens=15_000).outcomes[0], CallError)
    assert len(service.calls) == 2
    assert all(
        20_000 < w["max_tokens"] <= 30_000 and w["thinking"] == thinking for w in wires(service)
    )


def test_hidden_thinking_and_cached_input_are_charged_at_their_prices(provider):
    service = provider("openai")
    counts = {"prompt_tokens": 10_000, "completion_tokens": 100, "total_tokens": 11_000}
    usage = {**counts, "prompt_tokens_details": {"cached_tokens": 5000}}
    service.edit = lambda call, reply: reply.update(usage=usage)
    spent = ask().usage
    assert (spent.input_tokens, spent.output_tokens) == (10_000, 1000)
    assert spent.cost == pytest.approx((5000 * 5 + 5000 * 0.5 + 1000 * 30) / 1e6)


@pytest.mark.parametrize(
    "name",
    [
        "anthropic/claude-sonnet-5",
        "openrouter:anthropic/claude-sonnet-5:nitro",
        "global.anthropic.claude-sonnet-5",
        "anthropic:claude-sonnet-5",
    ],
)
def test_every_spelling_of_a_model_has_its_price(name):
    assert prices.cost(name, 10**5, 0, None) == prices.cost("claude-sonnet-5", 10**5, 0, None) > 0
    assert prices.cost("Qwen/Qwen3-32B", 1, 1, None) is None


def test_a_model_that_exists_only_on_the_responses_api(provider):
    service = provider("openai")
    said = "This model is only supported in v1/responses and not in v1/chat/completions."
    wrong_api = Response(404, body=json.dumps({"error": {"message": said}}).encode())
    emptied = in_turn(Response(text="", finish_reason="length"))
    service.script["*"] = lambda c: emptied(c) if c.body["path"] == "/v1/responses" else wrong_api
    assert ask("router", "writer", model="gpt-5.5-pro").outcomes == [1, 1]
    _, cut, longer, _ = service.calls
    assert longer.body["max_tokens"] > cut.body["max_tokens"] and "response_format" in longer.body
    assert longer.body["wire"]["store"] is False


def test_a_callers_ollama_model_keeps_its_window(provider):
    from langchain_ollama import ChatOllama

    service = provider("ollama")
    asked = ask(lines=prose(900), own=ChatOllama(model="qwen3", num_ctx=4096, format="json"))
    [wire] = wires(service)
    assert 50 < asked.outcomes[0] < 200 and wire["options"]["num_ctx"] == 4096
    assert wire["format"]["required"] == ["number"] and "temperature" not in wire["options"]
    assert ask().client.window == wires(service)[-1]["options"]["num_ctx"] == 32_768


def test_ollamas_compatible_endpoint_gets_the_models_own_sampling_one_call_at_a_time(provider):
    service = provider("openai")
    service.parameters = (
        'stop                           "<|im_end|>"\ntemperature                    0.6'
    )
    service.edit = lambda call, reply: reply.update(system_fingerprint="fp_ollama")
    assert ask("router", "writer", model="qwen3:32b").client.slots.limit == 1
    assert (wires(service)[-1]["temperature"], wires(service)[-1]["top_p"]) == (0.6, 0.9)


def test_calls_that_time_out_in_a_queue_are_sent_fewer_at_a_time(provider):
    service, serial = provider("openai"), threading.Lock()

    def one_at_a_time(call):
        if serial.acquire(timeout=1):  # a server drops a request whose client has left
            time.sleep(0.25)
            serial.release()

    service.script["*"] = one_at_a_time
    asked = ask(*["router"] * 14, together=True, call_timeout=1)
    assert asked.outcomes == [1] * 14 and asked.client.slots.limit < 4
    assert "no reply came within 1 seconds. Sending" in asked.warnings[0]


def test_a_slow_server_keeps_every_call_in_flight(provider):
    service, all_there = provider("openai"), threading.Barrier(16, timeout=20)
    service.script["*"] = lambda call: (all_there.wait() and time.sleep(0.2)) or None
    asked = ask(*["router"] * 32, together=True, concurrency=16)
    assert asked.outcomes == [1] * 32 and not asked.warnings


@pytest.mark.parametrize(
    ("environment", "given", "chosen"),
    [
        ({}, None, "local"),
        ({"ANTHROPIC_API_KEY": KEY}, None, "anthropic:claude-sonnet-5"),
        ({"GEMINI_API_KEY": KEY}, None, "google_genai:gemini-pro-latest"),
        ({"OPENROUTER_API_KEY": KEY}, None, "openrouter:openai/gpt-5.5"),
        ({"ANTHROPIC_API_KEY": KEY, "OPENAI_API_KEY": KEY}, None, "gpt-5.5"),
        ({"ANTHROPIC_API_KEY": KEY}, "claude-opus-5", "anthropic:claude-opus-5"),
        ({"OPENAI_BASE_URL": "http://127.0.0.1:1"}, "claude-opus-5", "claude-opus-5"),
        ({"OPENAI_BASE_URL": "http://127.0.0.1:1"}, "qwen3:32b", "qwen3:32b"),
    ],
)
def test_the_model_that_a_name_or_a_key_means(monkeypatch, environment, given, chosen):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    assert choose(given) == chosen


def test_a_missing_package_or_key_is_named(monkeypatch):
    with pytest.raises(InputError, match="needs ANTHROPIC_API_KEY"):
        choose("anthropic:claude-sonnet-5")
    monkeypatch.setattr("sounding.models.providers.find_spec", lambda _: None)
    with pytest.raises(InputError, match=r'pip install "\.\[ollama\]"'):
        choose("ollama:qwen3")
    with pytest.raises(InputError, match="pip install langchain-groq"):
        choose("groq:any")
