"""A Researcher searches, reads, finds and follows by label, and under the source policy."""

import re

import pytest

from tests.corpus import assert_sound, write_corpus
from tests.graph.test_sources import web
from tests.runs import events, plans, replay, run
from tests.scripted import action, outline, plan, task
from tests.sites import Response, article

__all__ = ["web"]

PAINT = "Painters gave the railings a coat of ochre."


def browsing(model, *actions):
    """One unit, whose Researcher takes these actions. Each is a function of its call."""
    model.script["spec_writer"] = lambda call: outline("Traffic")
    model.script["researcher_plan"] = lambda call: {
        **call.default(),
        "actions": [each(call) for each in actions],
    }


def listed(call, name):
    """The label of a source, section or link."""
    return re.search(rf"(?m)^ *([DL][\d.]+) {name}", call.elements("sources")[0][1])[1]


def shown(model):
    return " ".join(model.of("researcher")[-1].passages.values())


@pytest.mark.parametrize(
    ("move", "is_found"),
    [
        (lambda call: action("read", listed(call, "Railings")), True),
        (lambda call: action("find", listed(call, "Manual"), "ochre"), True),
        (lambda call: action("search", "docs", "ochre"), True),
        (lambda call: action("read", "D99", "ochre"), False),
    ],
    ids=["read", "find", "search", "unknown label"],
)
def test_a_researcher_reads_on_in_a_source(model, tmp_path, move, is_found):
    parts = [
        f"## Span {n}\n\n{f'Span {n} of the Halvik bridge has traffic. ' * 30}" for n in range(9)
    ]
    manual = "\n\n".join(["# Manual", *parts, f"## Railings\n\n{PAINT}"])
    browsing(model, move)
    result = run(write_corpus(tmp_path / "docs", {"manual.md": manual}))
    assert_sound(result)
    assert PAINT not in model.of("researcher_plan")[0].user
    assert (PAINT in shown(model)) == is_found


@pytest.fixture
def linked(web):
    links = '<a href="/paint.html">the paintwork</a> and <a href="/barred.html">the ledger</a>'
    page = article(
        "Halvik traffic", *["The Halvik bridge carries traffic: see LINKS for more."] * 3
    )
    web.pages["/index.html"] = page.replace("LINKS", links)
    web.pages["/paint.html"] = article("Paintwork", *[f"{PAINT} Traffic went on meanwhile."] * 4)
    web.pages["/barred.html"] = web.pages["/unlinked.html"] = Response("Not to be read.")
    web.list_results("/index.html")
    return web


def test_a_link_is_followed_by_its_label_and_never_by_a_typed_address(model, linked):
    browsing(
        model,
        lambda call: action("follow", listed(call, "the paintwork"), "railings"),
        lambda call: action("follow", "L2"),
        lambda call: action("follow", f"{linked.url}/unlinked.html"),
        lambda call: action("search", "links", f"{linked.url}/unlinked.html"),
    )
    result = run((), exclude=[f"{linked.url}/barred.html"])
    assert_sound(result)
    assert PAINT in shown(model)
    assert "ledger" not in model.of("researcher_plan")[0].elements("sources")[0][1]
    assert not linked.hits("/barred.html") and not linked.hits("/unlinked.html")
    assert replay(result).markdown == result.markdown and linked.hits("/paint.html") == 1


def test_a_link_that_redirects_to_an_excluded_page_is_not_read(model, linked):
    linked.pages["/paint.html"] = Response(status=302, headers={"Location": "/barred.html"})
    browsing(model, lambda call: action("follow", listed(call, "the paintwork")))
    assert_sound(run((), exclude=[f"{linked.url}/barred.html"]))
    assert linked.hits("/paint.html") and not linked.hits("/barred.html")


def test_a_query_that_any_branch_has_asked_is_not_sent_again(model, web):
    model.script["planner"] = plans(plan(task("Money", "tolls loan", tool="web")))
    searches = [action("search", "web", words) for words in ("Loan, the tolls", "caisson")]
    model.script["researcher_plan"] = lambda call: {**call.default(), "actions": searches}
    result = run(())
    assert len(model.of("researcher_plan")) > 1
    assert sorted(web.queries) == sorted([result.report.question, "tolls loan", "caisson"])
    assert result.report.usage.searches == 3 < len(events(result, "query"))
    assert replay(result).markdown == result.markdown
