import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sounding.domain.policy import Policy
from sounding.domain.text import count_words
from sounding.evaluation.scoring.facts import baseline
from sounding.evaluation.summary import Estimate
from sounding.tools.index import Index
from tests.corpus import QUESTION
from tests.evaluation.conftest import read_rows, write_rows
from tests.models.services import RECIPES, service_of
from tests.scripted import Response

RUBRICS = [
    {"criterion": "met", "weight": 5, "axis": "A"},
    {"criterion": "blocked", "weight": 3, "axis": "B"},
    {"criterion": "met", "weight": -2, "axis": "B"},
    {"criterion": "unmet", "weight": -4, "axis": "C"},
    *[{"criterion": "unmet", "weight": 0.5, "axis": "A"}] * 24,
]
TASK = {"sample_id": "a", "prompt": QUESTION, "rubrics": RUBRICS}


def as_written(call):
    rulings = {a["label"]: {"reason": "", "verdict": text} for a, text in call.elements("claim")}
    return {"criteria": rulings}


def test_weighted_rubrics_and_citations_are_judged_once_per_judge(evaluate, model, out):
    def citations(call):
        reply = call.default()
        reply["claims"]["C1"]["verdict"] = "partial"
        return reply

    model.script |= {"judge_rubrics": as_written, "judge_citations": citations}
    result = evaluate([TASK], "--judge", "strict")
    (scores,) = read_rows(out / "scores.jsonl")
    metrics, claims = scores["metrics"], len(scores["details"]["citations"])
    assert metrics["rubrics"] == (5 - 2) / 20
    assert (metrics["rubrics: A"], metrics["rubrics: B"]) == (5 / 17, -2 / 3)
    assert metrics["citation_accuracy"] == (claims - len(model.of("judge_citations"))) / claims
    assert (scores["judge"], "judge strict" in result.out) == ("strict", True)
    assert [call.body["model"] for call in model.of("judge_rubrics")] == ["strict"] * 2
    evaluate([TASK], "--judge", "strict")
    assert len(model.of("judge_rubrics")) == 2
    evaluate([TASK], "--judge", "other")
    assert len(model.of("judge_rubrics")) == 4


@pytest.mark.parametrize("provider", ["anthropic", "google"])
def test_the_judge_may_be_at_another_provider(evaluate, model, out, monkeypatch, provider):
    with service_of(provider, monkeypatch) as judge:
        judge.script["judge_rubrics"] = as_written
        assert evaluate([TASK], "--model", "scripted", "--judge", RECIPES[provider][0]).code == 0
    assert {call.job for call in judge.calls} == {"judge_rubrics", "judge_citations"}
    assert not model.of("judge_rubrics")
    assert read_rows(out / "scores.jsonl")[0]["judge"] == RECIPES[provider][0]


def test_a_judge_that_skips_criteria_gives_no_score_and_not_a_zero(evaluate, model, out):
    model.script["judge_rubrics"] = lambda call: {"criteria": {}}
    result = evaluate([TASK], "--judge", "lazy")
    (scores,) = read_rows(out / "scores.jsonl")
    assert (result.code, "rubrics" in scores["metrics"]) == (3, False)
    assert "R1 is missing" in scores["unscored"]["rubrics"]


def test_the_judge_spends_only_what_the_total_leaves(evaluate, model, out):
    evaluate([TASK])
    spent = int(read_rows(out / "scores.jsonl")[0]["metrics"]["tokens"])
    result = evaluate([TASK], "--judge", "x", "--max-tokens", 100, "--total-tokens", spent + 100)
    assert (result.code, model.of("judge_rubrics")) == (3, [])
    assert "no score for rubrics" in result.err


def test_a_refused_judge_leaves_the_scorers_files(evaluate, model, out):
    model.script["judge_rubrics"] = lambda call: Response(401, "bad key")
    assert evaluate([TASK], "--judge", "x").code == 1
    assert (out / "agent_responses" / "a.md").exists()


def test_a_run_without_evidence_scores_zero_unjudged(evaluate, model, out):
    evaluate([{**TASK, "prompt": "Zebra quokka xylophone?"}], "--judge", "x")
    (scores,) = read_rows(out / "scores.jsonl")
    assert (scores["status"], scores["metrics"]["rubrics"]) == ("no_evidence", 0)
    assert not model.of("judge_rubrics")


def test_race_is_the_share_of_weighted_marks(evaluate, model, out, tmp_path):
    def aspect(marks, weight):
        return {"criterion": marks, "explanation": "", "weight": weight}

    def marks(call):
        pairs = {a["label"]: text.split() for a, text in call.elements("claim")}
        return {
            "criteria": {k: {"reason": "", "first": a, "second": b} for k, (a, b) in pairs.items()}
        }

    model.script["judge_race"] = marks
    criteria = {
        "prompt": QUESTION,
        "dimension_weight": {"insight": 0.75, "readability": 0.25},
        "criterions": {
            "insight": [aspect("8 4", 0.25), aspect("4 4", 0.75)],
            "readability": [aspect("2 8", 1)],
        },
    }
    files = (
        *("--criteria", write_rows(tmp_path / "c.jsonl", criteria)),
        *("--references", write_rows(tmp_path / "r.jsonl", {"prompt": QUESTION, "article": "REF"})),
    )
    assert evaluate([{"id": 1, "prompt": QUESTION}], "--judge", "x", *files).code == 0
    metrics = read_rows(out / "scores.jsonl")[0]["metrics"]
    assert metrics["race"] == pytest.approx(4.25 / (4.25 + 5))
    assert metrics["race: insight"] == pytest.approx(5 / 9)
    assert [call.job for call in model.calls if "REF" in call.prompt] == ["judge_race"]
    assert "[1]" not in model.of("judge_race")[0].user
    assert "task 2" in evaluate([{"id": 2, "prompt": "Why?"}], "--judge", "x", *files).err


@pytest.mark.parametrize("size", [1, 17, 60])
def test_the_baseline_has_the_length_asked_for_and_obeys_the_policy(docs, size):
    texts = baseline(Index([docs]), QUESTION, size, Policy(exclude=("traffic.rst",)))
    assert sum(map(count_words, texts)) == size
    assert not any("vehicles" in text for text in texts)


@settings(derandomize=True, max_examples=10, deadline=None)
@given(st.lists(st.floats(0, 1), min_size=2, max_size=20))
def test_an_interval_is_repeatable_and_within_the_values(values):
    estimate = Estimate.of(values)
    assert estimate == Estimate.of(values)
    assert min(values) - 1e-9 <= estimate.low <= estimate.high <= max(values) + 1e-9


def test_an_interval_is_as_wide_as_theory_says():
    estimate = Estimate.of([0, 1] * 50)
    assert (estimate.low, estimate.high) == pytest.approx((0.402, 0.598), abs=0.015)
    assert Estimate.of([0.5]).low is None


@pytest.fixture
def langsmith(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.posts.append((self.path, self.headers["x-api-key"], body))
            self.send_response(server.status)
            self.end_headers()
            self.wfile.write(b'{"detail": "ls-secret"}')

        def log_message(self, *args):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.posts, server.status = [], 200
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("LANGSMITH_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("LANGSMITH_API_KEY", "ls-secret")
        yield server
        server.shutdown()


def test_upload_is_asked_for_retried_and_not_repeated(evaluate, langsmith):
    assert (evaluate([TASK]).code, langsmith.posts) == (0, [])
    flags = ("--judge", "strict", "--langsmith", "bridges")
    langsmith.status = 403
    refused = evaluate([TASK], *flags)
    assert (refused.code, "403" in refused.err, "ls-secret" in refused.err) == (1, True, False)
    langsmith.status = 200
    assert [evaluate([TASK], *flags).code for _ in range(2)] == [0, 0]
    _, (path, key, body) = langsmith.posts
    assert (path, key) == ("/api/v1/datasets/upload-experiment", "ls-secret")
    assert (body["dataset_name"], body["experiment_metadata"]["judge"]) == ("bridges", "strict")
    assert "rubrics" in [score["key"] for score in body["results"][0]["evaluation_scores"]]
