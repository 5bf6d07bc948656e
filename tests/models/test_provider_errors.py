"""The fault matrix's rows for each service's own errors, in its own words and body."""

import json

import pytest

from sounding.domain.errors import CallError
from tests.models.asking import ask, prose
from tests.runs import in_turn
from tests.scripted import KEY, Response


def error(status, body, **headers):
    return Response(status, body=json.dumps(body).encode(), headers=headers)


def openai(status, message, **more):
    return error(status, {"error": {"message": message, "code": status, **more}})


def anthropic(status, message, kind="invalid_request_error"):
    return error(status, {"type": "error", "error": {"type": kind, "message": message}})


def gemini(status, message, name="INVALID_ARGUMENT", details=()):
    return {"error": {"code": status, "message": message, "status": name, "details": details}}


def bedrock(status, name, message):
    return error(status, {"message": message}, **{"x-amzn-ErrorType": name})


def upstream(message):
    raw = json.dumps({"error": {"message": message}})
    return openai(400, "Provider returned error", metadata={"raw": raw, "provider_name": "Azure"})


SPEND = "You have reached your specified API usage limits. You will regain access on 2027-01-01."
GEMINI_QUOTA = "You exceeded your current quota, please check your plan and billing details."
DAILY = [{"violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel-FreeTier"}]}]
BAD_KEY = gemini(400, "API key not valid. Please pass a valid API key.")
STOPS = {
    "Anthropic's spend limit": ("anthropic", anthropic(400, SPEND), "quota is spent"),
    "Anthropic's key": (
        "anthropic",
        anthropic(401, f"invalid x-api-key {KEY}"),
        "ANTHROPIC_API_KEY",
    ),
    "Gemini's key": ("google", error(400, BAD_KEY), "GOOGLE_API_KEY"),
    "Gemini's key, in a list": ("openai", error(400, [BAD_KEY]), "API key not valid"),
    "Gemini's daily quota": (
        "google",
        error(429, gemini(429, GEMINI_QUOTA, details=DAILY)),
        "spent",
    ),
    "OpenRouter's credits": ("openrouter", openai(402, "Insufficient credits"), "spent"),
    "OpenRouter's model": (
        "openrouter",
        openai(400, "a/b is not a valid model ID"),
        "no such model",
    ),
    "Ollama's model": ("ollama", error(404, {"error": "model 'x' not found"}), "OLLAMA_HOST"),
    "Bedrock's model": (
        "bedrock",
        bedrock(400, "ValidationException", "The provided model identifier is invalid."),
        "no such model",
    ),
}


@pytest.mark.parametrize(("name", "response", "words"), STOPS.values(), ids=STOPS)
def test_an_error_that_no_call_survives_stops_them_all(provider, name, response, words):
    service = provider(name)
    service.script["*"] = lambda call: response
    for outcome in ask("router", "writer").outcomes:
        assert not isinstance(outcome, CallError)
        assert words in str(outcome) and KEY not in str(outcome)
    assert len(service.calls) == 1


WAIT = "Too many tokens, please wait before trying again."
PASSING = {
    "Bedrock's throttle": ("bedrock", bedrock(429, "ThrottlingException", WAIT)),
    "Bedrock's throttle, through a gateway": ("openai", openai(500, WAIT)),
    "Anthropic overloaded": ("anthropic", anthropic(529, "Overloaded", "overloaded_error")),
    "Gemini's minute": (
        "google",
        error(429, gemini(429, GEMINI_QUOTA, "RESOURCE_EXHAUSTED", [{"retryDelay": "0.01s"}])),
    ),
    "OpenRouter's error in a 200": (
        "openai",
        error(200, {"error": {"message": "Busy", "code": 429}}),
    ),
}


@pytest.mark.parametrize(("name", "response"), PASSING.values(), ids=PASSING)
def test_a_passing_error_is_waited_out_and_teaches_nothing(provider, name, response):
    service = provider(name)
    service.script["*"] = in_turn(response, response)
    asked = ask()
    assert asked.outcomes == [1] and asked.client.window == 128_000
    assert service.calls[0].body["wire"] == service.calls[2].body["wire"]


TOO_LONG = {
    "OpenAI's limit per minute": (
        "openai",
        openai(
            429,
            "Request too large for gpt-5.5 in organization org-a on tokens per min (TPM): "
            "Limit 8000, Requested 19000. The input or output tokens must be reduced.",
        ),
    ),
    "LM Studio's string": (
        "openai",
        error(
            400, {"error": "However, the model is loaded with context length of only 8000 tokens"}
        ),
    ),
    "OpenRouter's raw": (
        "openrouter",
        upstream("This model's maximum context length is 8000 tokens."),
    ),
    "Anthropic": ("anthropic", anthropic(400, "prompt is too long: 15000 tokens > 8000 maximum")),
    "Gemini's list": (
        "openai",
        error(
            400,
            [
                gemini(
                    400,
                    "The input token count (15000) exceeds the maximum number of tokens "
                    "allowed (8000).",
                )
            ],
        ),
    ),
}


@pytest.mark.parametrize(("name", "response"), TOO_LONG.values(), ids=TOO_LONG)
def test_a_stated_limit_is_learned_from_one_refusal(provider, name, response):
    service = provider(name)
    service.script["*"] = lambda c: (
        response if len(c.prompt) / 4 + c.body["max_tokens"] > 8000 else None
    )
    asked = ask("router", "writer", lines=prose(900))
    assert asked.client.window == 8000 and len(service.calls) == 3
    assert all(200 < shown < 900 for shown in asked.outcomes)


NO_SCHEMA = {
    "Gemini's list": ("openai", error(400, [gemini(400, "response_schema has too many states")])),
    "LM Studio's string": (
        "openai",
        error(400, {"error": "'response_format.type' must be 'text'"}),
    ),
    "OpenRouter's raw": ("openai", upstream("response_format is not supported by this model")),
    "Anthropic's grammar": ("anthropic", anthropic(400, "The compiled grammar is too large.")),
    "Gemini, naming nothing": (
        "google",
        error(400, gemini(400, "Request contains an invalid argument.")),
    ),
}


@pytest.mark.parametrize(("name", "response"), NO_SCHEMA.values(), ids=NO_SCHEMA)
def test_a_refused_schema_goes_into_the_prompt(provider, name, response):
    service = provider(name)
    service.script["*"] = lambda call: response if "response_format" in call.body else None
    assert ask().outcomes == [1] and len(service.calls) == 2


FLAGGED = 'a/b requires moderation on OpenAI. Your input was flagged for "violence".'


@pytest.mark.parametrize("name", ["openai", "openrouter"])
def test_moderation_costs_one_call_and_is_no_bad_key(provider, name):
    metadata = {"reasons": ["violence"], "flagged_input": "private words"}
    provider(name).script["*"] = in_turn(openai(403, FLAGGED, metadata=metadata))
    flagged, following = ask("router", "writer").outcomes
    assert isinstance(flagged, CallError) and following == 1
    assert "moderation" in str(flagged) and "private words" not in str(flagged)


def count_tokens(service, characters_each, keep=lambda count: count):
    """Make the mock count as another tokenizer would. Returns each prompt's true count."""
    counts = []

    def edit(call, reply):
        counts.append(int(len(call.prompt) / characters_each))
        reply["usage"] = {"prompt_tokens": keep(counts[-1]), "completion_tokens": 5}

    service.edit = edit
    return counts


@pytest.mark.parametrize(
    ("window", "cut_to", "lines", "characters_each"),
    [
        (4096, 4096, prose(900), 4),
        (4096, 4096, prose(270), 4),  # only a little is lost
        (4096, 2050, prose(300), 4.4),
        (6000, 6000, prose(900), 4),
        (4096, 4096, ["哈尔维克大桥于春季通车，货车占交通量的百分之十四。"] * 300, 1.4),
    ],
)
def test_a_prompt_cut_in_silence_is_asked_again_within_the_window(
    provider,
    window,
    cut_to,
    lines,
    characters_each,
):
    counts = count_tokens(
        provider("openai"), characters_each, lambda n: n if n <= window else cut_to
    )
    asked = ask("router", "writer", lines=lines, model="mine")
    assert asked.client.window == window
    assert [count > window for count in counts] == [True, True, False, False]
    assert len(asked.warnings) == 1 and f"{window:,} tokens" in asked.warnings[0]


@pytest.mark.parametrize(("characters_each", "calls"), [(3, 3), (4.8, 3), (8, 4)])
def test_a_tokenizer_that_counts_low_is_not_taken_for_a_cut(provider, characters_each, calls):
    counts = count_tokens(provider("openai"), characters_each)
    asked = ask("router", "gate", "writer", lines=prose(900), model="mine")
    assert asked.outcomes == [900] * 3 and not asked.warnings and len(counts) <= calls
