"""A run is sized to its budget, and the embedded model never gets the strong profile unasked."""

import pytest

from sounding import InputError, resume
from sounding.domain.settings import Settings
from sounding.models.sizing import fits, scale_to_budget
from sounding.runtime.runs import resolved
from sounding.runtime.session import RunDeps
from tests.graph.models import insatiable
from tests.runs import replay, run
from tests.scripted import Response


@pytest.mark.parametrize("depth", ["quick", "standard", "deep"])
def test_more_money_never_buys_a_smaller_run(depth):
    earlier = {}
    for dollars in (2, 3, 5, 9, 20, 100):
        settings = Settings(depth=depth, max_cost=dollars, price=(5, 30), limits={"max_units": 3})
        limits = settings.ceilings(lowered := scale_to_budget(settings))
        assert fits(settings, limits) and limits.editor_rounds >= 1 and limits.max_units == 3
        assert all(getattr(limits, name) >= value for name, value in earlier.items())
        earlier = limits.model_dump()
    assert not lowered and not scale_to_budget(Settings(depth=depth))


def think(service, tokens_by_job):
    """Make the mock bill thinking. Returns the tokens of each call."""
    billed = []

    def edit(call, reply):
        thinking = min(tokens_by_job(call.job), call.body["max_tokens"] - call.output_tokens)
        reply["usage"]["total_tokens"] += thinking
        billed.append(reply["usage"]["total_tokens"])

    service.edit = edit
    return billed


@pytest.mark.parametrize("part", [1.05, 0.6])
def test_a_limit_near_or_below_the_need_gives_a_whole_report(provider, docs, part):
    service = provider("openai")
    insatiable(service)
    billed = think(service, lambda job: 4000)
    needed = run(docs, depth="standard").report.usage.cost
    billed.clear()
    service.calls.clear()
    result = run(docs, depth="standard", max_cost=needed * part)
    assert result.status == "complete", result.report.gaps
    assert result.report.usage.cost <= needed * part
    assert service.of("global_editor") and result.report.sections[0].id == "summary"
    assert replay(result).markdown == result.markdown


def test_research_that_overruns_ends_early_and_leaves_a_whole_report(provider, docs):
    service = provider("openai")
    insatiable(service)
    billed = think(service, lambda job: 30_000 if job == "search_select" else 0)
    result = run(docs, depth="standard", max_tokens=100_000, limits={"tasks_per_iteration": 12})
    assert result.status == "complete" and sum(billed) <= 100_000, result.report.gaps
    assert "share for research in the limit of 100,000 tokens" in result.markdown
    assert "made smaller to fit the budget" in result.markdown
    assert service.of("global_editor") and service.of("writer")
    assert replay(result).markdown == result.markdown


def test_the_embedded_model_in_any_role_means_a_digest(model):
    assert resolved({"models": {"verifier": "local"}}, RunDeps()).profile == "cautious"
    chosen = {"models": {"verifier": "local"}, "profile": "strong"}
    assert resolved(chosen, RunDeps()).profile == "strong"


@pytest.mark.parametrize("change", [{"model": "local"}, {"models": {"verifier": "local"}}])
def test_a_strong_run_is_not_resumed_with_the_embedded_model(model, docs, change):
    model.script["researcher"] = lambda call: Response(401, "Incorrect API key")
    failed = run(docs)
    with pytest.raises(InputError, match="embedded model cannot be trusted"):
        resume(failed.run_id, **change)
    del model.script["researcher"]
    assert resume(failed.run_id).status == "complete"
