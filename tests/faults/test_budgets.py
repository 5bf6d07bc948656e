import threading
import time

import pytest

from sounding import InputError, resume
from tests.corpus import DOCUMENTS, assert_sound, write_corpus
from tests.graph.models import every_role, insatiable
from tests.runs import events, lost, replay, run, statuses
from tests.scripted import Response

slow = pytest.mark.slow


@pytest.fixture
def library(tmp_path):
    """Enough text that prompts reach their allowances."""
    text = "Survey {} of the Halvik bridge ties its cost and traffic to how it was built. "
    bulk = {
        f"{n}.md": "\n\n".join(text.format(n * 99 + m) * 7 for m in range(12)) for n in range(9)
    }
    return write_corpus(tmp_path / "library", DOCUMENTS | bulk)


def used(model):
    return sum(call.input_tokens + call.output_tokens for call in model.calls)


def assert_cut_short(result, limit):
    assert result.status == "partial", result.error
    assert_sound(result)
    assert not [gap.why for gap in lost(result) if limit not in gap.why]


@pytest.mark.parametrize(
    "limit",
    [1, 12_000, *(pytest.param(n, marks=slow) for n in (2000, 5000))],
)
def test_a_limit_on_tokens(model, library, limit):
    insatiable(model)
    result = run(library, depth="standard", max_tokens=limit)
    assert_cut_short(result, f"{limit:,} tokens")
    assert result.report.usage.input_tokens + result.report.usage.output_tokens == used(model)
    assert used(model) <= limit
    if limit >= 12_000:
        assert "supported" in {claim.verdict for _, claim in result.report.claims()}
    assert replay(result).markdown == result.markdown


@pytest.mark.parametrize(
    "limit", [25_000, *(pytest.param(n, marks=slow) for n in (50_000, 200_000))]
)
def test_a_limit_that_a_small_run_fits_gives_a_whole_report(model, library, limit):
    insatiable(model)
    assert run(library, depth="standard", max_tokens=limit).status == "complete"
    assert used(model) <= limit and model.of("global_editor")


def test_replies_of_the_greatest_length_cause_no_overrun(model, docs):
    model.script["*"] = lambda call: Response(200, "x" * 4 * call.body["max_tokens"], "length")
    assert run(docs, max_tokens=30_000).status == "partial"
    assert used(model) <= 30_000


@pytest.mark.parametrize("limit", [pytest.param(0.0001, marks=slow), 0.02])
def test_a_limit_on_cost(model, library, limit):
    result = run(library, max_cost=limit, price=(2, 10))
    assert_cut_short(result, f"${limit:g}")
    cost = sum(2 * call.input_tokens + 10 * call.output_tokens for call in model.calls) / 1e6
    assert result.report.usage.cost == pytest.approx(cost) and cost <= limit


def test_a_limit_on_cost_needs_a_price(model, docs):
    with pytest.raises(InputError, match="needs a price"):
        run(docs, max_cost=1)
    assert not statuses()
    assert run(docs, max_cost=5, model="gpt-4o-mini").report.usage.cost > 0


@pytest.mark.parametrize("limit", [1, pytest.param(4, marks=slow)])
def test_a_limit_on_searches(model, docs, limit):
    insatiable(model)
    result = run(docs, max_searches=limit)
    assert_cut_short(result, f"{limit} searches")
    assert len(events(result, "query")) == result.report.usage.searches == limit


@pytest.mark.parametrize("minutes", [0.0001, pytest.param(0.1, marks=slow)])
@pytest.mark.parametrize("stall", ["silence", pytest.param("retry-after", marks=slow)])
def test_a_limit_on_time(model, docs, minutes, stall):
    over, later = threading.Event(), Response(503, "Busy", headers={"Retry-After": "200"})
    model.script["planner"] = lambda call: over.wait(200) if stall == "silence" else later
    result = run(docs, max_minutes=minutes)
    over.set()
    assert_cut_short(result, f"{minutes:g} minutes")
    assert replay(result).markdown == result.markdown


@slow
def test_a_limit_holds_across_resumes_and_can_be_raised(model, library):
    first = run(library, max_tokens=15_000)
    assert resume(first.run_id).status == "partial"
    assert used(model) <= 15_000
    result = resume(first.run_id, max_tokens=400_000)
    assert result.status == "complete" and len(model.of("router")) == 1
    assert result.report.usage.input_tokens + result.report.usage.output_tokens == used(model)
    assert replay(result).markdown == result.markdown


@slow
def test_a_retry_on_a_spent_budget_loses_no_written_text(model, library):
    model.script["gate"] = lambda call: "nonsense"
    model.script["search_select"] = lambda call: "nonsense"
    first = run(library)
    model.script.clear()
    again = resume(first.run_id, max_tokens=used(model) + 5000)
    written = [[c for _, c in r.report.claims() if c.kind != "quote"] for r in (first, again)]
    assert written[0] and written[1]


@slow
def test_a_limit_on_calls_in_flight(model, docs):
    every_role(model)
    model.script["*"] = lambda call: time.sleep(0.03)
    run(docs, concurrency=2)
    assert (
        max(sum(c.started <= at.started < c.ended for c in model.calls) for at in model.calls) == 2
    )
