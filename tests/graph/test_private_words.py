"""With documents and the web, whichever role writes a private word, it does not leave."""

import json
import re
import sys

import pytest

from sounding import research, resume
from sounding.cli.main import main
from sounding.researching import browsing
from tests.corpus import assert_sound, write_corpus
from tests.runs import events, replay, run
from tests.scripted import action, filled, outline, plan, task
from tests.sites import article, site

QUESTION = "What will the Halvik bridge cost to repair?"
SECRET = re.compile(r"(?i)norvane|ingrid|falcon|44\.2|zorbulator")


@pytest.fixture
def web(monkeypatch):
    text = "Repair of the Halvik bridge will cost much, as Torsby Steel said of its cables."
    pages = {"/repair": article("Halvik bridge repair", *[f"{text} Part {n}." for n in range(8)])}
    with site(pages) as served:
        for name, value in served.env.items():
            monkeypatch.setenv(name, value)
        yield served


@pytest.fixture
def notes(tmp_path, web):
    text = f"""<h1>Project Falcon layoffs</h1><p>
Norvane will repair the Halvik bridge at a cost of $44.2 million, with cables from Torsby. Ingrid
thinks that the zorbulator of the bridge needs repair, by <a href="{web.url}/norvane">the offer</a>.
</p>"""
    return write_corpus(tmp_path / "notes", {"notes.html": text})


def leaks(web):
    return [r for r in web.requests if SECRET.search(f"{r.path} {r.params}")]


def audit_of(result, capsys, *flags):
    capsys.readouterr()
    assert main(["audit", result.run_id, *flags]) == 0
    return capsys.readouterr().out


def test_an_editor_searches_the_web_as_well_as_the_documents(model, notes, web):
    order = {"kind": "add", "section": "S1.1", "blocks": [], "target": "S1.1"}
    order |= {"instruction": "Add the cables.", "queries": ["Norvane editor query"]}
    model.script["global_editor"] = lambda call: {"assessment": "", "directives": [order]}
    run(notes, QUESTION, web=True)
    assert "editor query" in web.queries
    assert leaks(web) == []


def test_no_role_sends_a_private_word(model, notes, web, capsys):
    def select(call):
        more = [{"source": "web", "text": "Ingrid agent query"}]
        return {**call.default(), "covered": False, "next_queries": more}

    def look(call):
        actions = [action("search", "web", "zorbulator Torsby researcher query")]
        return {**call.default(), "actions": actions}

    model.script |= {
        "planner": lambda call: plan(task("Costs", "Norvane $44.2 million cost query", tool="web")),
        "search_select": select,
        "spec_writer": lambda call: outline("Bridge repair"),
        "researcher_plan": look,
    }
    result = run(notes, QUESTION, web=True)
    assert_sound(result)
    assert leaks(web) == []
    sent = {QUESTION, "cost query", "agent query", "Torsby researcher query"}
    assert set(web.queries) == sent
    account = json.loads(audit_of(result, capsys, "--json"))
    assert {row["text"] for row in account["sent"]} == {*sent, ""}
    assert {page for row in account["sent"] for page in row["pages"]} == {f"{web.url}/repair"}
    assert account["sent"][-1]["prompts"] == len(model.calls)
    held = {word for row in account["held"] for word in row["held"]}
    assert held == {"Norvane", "$44.2 million", "Ingrid", "zorbulator"}
    assert "Norvane, $44.2 million; sent as “cost query”" in audit_of(result, capsys)
    (notes / "notes.html").unlink()
    assert replay(result).markdown == result.markdown


@pytest.mark.parametrize("profile", ["strong", "cautious"])
def test_a_summary_does_not_send_the_documents_titles(model, notes, web, profile):
    result = run(notes, "Summarise these documents", web=True, profile=profile)
    assert result.status == "complete"
    assert not any(re.search("(?i)falcon|layoffs", query) for query in web.queries)
    assert "layoffs" in {word for event in events(result, "held") for word in event.held}


def test_the_question_and_the_plan_review_release_words(model, notes, web):
    def spec(call):
        planned = outline("Bridge repair")
        planned["sections"][0]["units"][0]["leads"] = ["Ingrid", "zorbulator", "Falcon"]
        return planned

    wanted = "Norvane Ingrid zorbulator Falcon bridge repair"
    model.script |= {
        "spec_writer": spec,
        "spec_reviser": lambda call: {**call.default(), "outline": spec(call)},
        "researcher_plan": lambda call: {
            **call.default(),
            "actions": [action("search", "web", wanted)],
        },
    }
    asked = run(notes, f"{QUESTION} Is Norvane dear?", web=True, interactive=True)
    assert asked.request["held"] == ["Ingrid", "zorbulator", "Falcon"]
    asked = resume(asked.run_id, "Look up the zorbulator. Never send the name Ingrid.")
    assert asked.request["held"] == ["Ingrid", "Falcon"]
    edited = asked.request["spec"]
    edited["sections"][0]["units"][0]["entities"] = ["Project Falcon"]
    assert resume(asked.run_id, {"spec": edited}).status == "complete"
    assert web.queries[-1] == "Norvane zorbulator Falcon bridge repair"


def test_only_a_link_on_a_web_page_is_followed(model, notes, web, monkeypatch):
    """The readers keep no links of local files, so here one is slipped in among those offered."""
    link = f'The Halvik bridge repair has <a href="{web.url}/more">a cost sheet</a> of its own.'
    web.pages["/repair"] = web.pages["/repair"].replace("Part 0.", link)
    web.pages["/more"] = article("Sheet", *["Nothing is settled in this matter so far."] * 9)
    offered = browsing._links

    async def links(step, evidence):
        return [*await offered(step, evidence), (f"{web.url}/norvane", "the offer")]

    monkeypatch.setattr(browsing, "_links", links)
    web.list_results("/repair")
    follow = [action("follow", "L1"), action("follow", "L2")]
    model.script["researcher_plan"] = lambda call: {**call.default(), "actions": follow}
    result = run(notes, QUESTION, web=True)
    assert (web.hits("/more"), leaks(web)) == (1, [])
    assert {event.query for event in events(result, "held")} == {f"{web.url}/norvane"}


def test_an_own_source_is_outside_too(model, notes):
    from langchain_core.tools import tool

    asked = []

    @tool
    def tickets(query: str) -> str:
        """Support tickets."""
        asked.append(query)
        return "The Halvik bridge is closed for repair."

    model.script["planner"] = lambda call: plan(task("Find", "Norvane late work", tool="tickets"))
    run(notes, QUESTION, sources=[tickets])
    assert asked == ["late work"]


def test_a_run_without_documents_is_not_checked(model, web, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "wordfreq", None)
    query = "Halvik repair $44.2 million"
    model.script["planner"] = lambda call: plan(task("Costs", query, tool="web"))
    result = research(QUESTION, depth="quick")
    assert query in web.queries
    assert not any("leaves the user's machine" in call.prompt for call in model.calls)
    account = json.loads(audit_of(result, capsys, "--json"))
    assert {row["text"] for row in account["sent"]} == {*web.queries, ""}


def test_a_dataset_sends_no_private_word(model, notes, web, tmp_path):
    fact = {"cites": ["P1"], "criterion": "Names the cables.", "answer": "x", "weight": "minor"}
    idea = {"brief": "", "cites": ["P1"], "request": QUESTION}
    model.script |= {
        "dataset_questions": lambda call: {"requests": [idea]},
        "dataset_rubrics": lambda call: {**filled(call.schema), "factual": [fact]},
        "dataset_queries": lambda call: {
            "queries": [{"source": "web", "text": "Norvane old ropes"}]
        },
    }
    flags = ["--topic", "bridge", "--docs", str(notes), "--web", "--out", str(tmp_path / "out")]
    main(["dataset", "build", *flags])
    assert set(web.queries) == {"old ropes"}
