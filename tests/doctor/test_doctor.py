"""`sounding doctor`, against a scripted model and a site on loopback."""

import json

import pytest

from sounding.cli.main import main
from tests.scripted import KEY, Response
from tests.sites import Response as Page
from tests.sites import article, site

WATER = "Water covers most of the planet, and nearly all of it lies in the oceans. " * 8


@pytest.fixture
def web(model, monkeypatch):
    with site({"/water.html": article("Water", WATER)}) as web:
        for name, value in web.env.items():
            monkeypatch.setenv(name, value)
        yield web


@pytest.fixture
def doctor(web, capsys):
    """Returns the exit code, and each check's line by its name."""

    def doctor(*flags):
        code = main(["doctor", *map(str, flags)])
        return code, {line.split()[1]: line for line in capsys.readouterr().out.splitlines()}

    return doctor


def test_a_working_set_up_passes(doctor, model, web, docs):
    (docs / "scan.pdf").write_bytes(b"not a PDF")
    code, lines = doctor("--docs", docs, "--web", "--model", "mine")
    assert code == 0
    assert all(lines[name][:2] == "ok" for name in ("storage", "model", "documents", "searxng"))
    assert "Readable: 4. Left out: 1" in lines["documents"]
    assert [call.body["model"] for call in model.calls] == ["mine", "mine"]
    assert web.hits("/water.html") == 1


def test_a_server_that_cuts_prompts_in_silence_fails(doctor, model):
    def cut_to_4096(call):
        usage = {"prompt_tokens": min(len(call.prompt) // 4, 4096), "completion_tokens": 5}
        choice = {"message": {"role": "assistant", "content": '{"number": 1}'}}
        return Response(body=json.dumps({"choices": [choice], "usage": usage}).encode())

    model.script["*"] = cut_to_4096
    code, lines = doctor()
    assert code == 1 and "cuts long prompts" in lines["model"] and "4,096" in lines["model"]
    assert doctor("--context-window", 4096)[0] == 0


def test_a_small_window_that_the_server_states_is_reported(doctor, model):
    refusal = Response(400, "This model's maximum context length is 8192 tokens.")
    model.script["*"] = lambda call: refusal if len(call.prompt) > 30_000 else None
    code, lines = doctor()
    assert code == 0 and "8,192 tokens" in lines["model"]


def test_documents_keep_the_web_off(doctor, web, docs):
    assert doctor("--docs", docs)[0] == 0
    assert web.requests == []


@pytest.mark.parametrize(
    ("reply", "says"),
    [
        (Response(401, f"Wrong key {KEY}"), "OPENAI_API_KEY"),
        (Response(404, "No such model"), "--model"),
        (Response(0), "Check "),
        ("Just prose.", "no usable reply"),
    ],
)
def test_a_broken_model_is_named_and_the_rest_is_still_tried(doctor, model, reply, says):
    model.script["*"] = lambda call: reply
    code, lines = doctor()
    assert (code, lines["model"][:4], lines["searxng"][:2]) == (1, "FAIL", "ok")
    assert says in lines["model"]
    assert KEY not in lines["model"]


def test_broken_sources_say_what_to_fix(doctor, web, monkeypatch, tmp_path):
    assert "No such file" in doctor("--docs", tmp_path / "none")[1]["documents"]
    monkeypatch.delenv("SOUNDING_ALLOW_HOSTS")
    code, lines = doctor()
    assert code == 1
    assert "SOUNDING_ALLOW_HOSTS" in lines["searxng"]
    web.pages["/search"] = Page("Forbidden", 403)
    assert doctor()[1]["searxng"].startswith("FAIL")
    monkeypatch.delenv("SEARXNG_URL")
    assert "needs SEARXNG_URL" in doctor()[1]["search"]


def test_a_home_that_cannot_be_made_is_named(doctor, docs, monkeypatch):
    monkeypatch.setenv("SOUNDING_HOME", str(docs / "garden.md" / "home"))
    code, lines = doctor("--docs", docs)
    assert code == 1
    assert "SOUNDING_HOME" in lines["storage"]
