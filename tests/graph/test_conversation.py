import asyncio
from types import SimpleNamespace

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph

from sounding import InputError, build_graph, follow_up
from sounding.api import stored
from sounding.api.audit.record import read
from sounding.domain.report import Report
from sounding.runtime.runs import new_run, with_sources_of
from sounding.runtime.session import RunDeps
from tests.corpus import QUESTION, assert_sound
from tests.graph.revising import LOAN, REWORDED, TITLES, changes, jobs, planning, replacing
from tests.runs import replay, texts
from tests.scripted import line, outline, paragraph


def answer_with(text, finding):
    def script(call):
        label = next(name for name, said in call.findings.items() if said == finding)
        return {"blocks": [paragraph(line(text, label))]}

    return script


@pytest.fixture
def say(model, docs):
    """Send a message, which the Router takes for `intent`. Only the first names the documents."""
    graph, settings = build_graph(), {"docs": [str(docs)]}
    model.script |= {
        "spec_writer": lambda call: outline(*TITLES),
        "answerer": answer_with("Tolls should repay it by 2041.", LOAN),
        "revision_planner": planning({"Paying": "Reword the loan."}),
        "section_editor": replacing(LOAN, REWORDED),
    }

    def say(text, intent="new", **more):
        model.calls.clear()
        model.script["turn"] = lambda call: {"reason": "", "intent": intent}
        values = {"thread_id": "chat", "depth": "quick", **settings, **more}
        settings.clear()
        output = graph.invoke({"messages": [("user", text)]}, {"configurable": values})
        assert output["messages"][-1].content == output["markdown"]
        return SimpleNamespace(**{**output, "report": Report.model_validate(output["report"])})

    return say


def test_a_thread_answers_revises_and_follows_up(model, say):
    first = say(QUESTION)
    assert "turn" not in jobs(model)

    answer = say("Who repays it?", "question")
    assert jobs(model) == ["turn", "answerer", "verifier"]
    assert texts(answer) == ["Tolls should repay it by 2041."]
    assert "finance.txt" in answer.markdown and "What changed" not in answer.markdown

    revised = say("Say it that way round.", "revision")
    assert "Who repays it?" in model.of("turn")[0].user
    assert texts(revised) == [REWORDED if text == LOAN else text for text in texts(first)]
    assert revised.report.parent.run_id == first.run_id

    wider = outline(*TITLES, "Foundations")
    model.script["spec_reviser"] = lambda call: {**call.default(), "outline": wider}
    more = say("And the foundations?", "follow_up")
    assert [call.assignment[1] for call in model.of("researcher")] == ["Foundations"]
    assert ("added", "Foundations") in changes(more) and REWORDED in texts(more)
    assert more.report.question == f"{QUESTION}\n\nAnd the foundations?"
    for result in (answer, revised, more):
        assert_sound(result)
        assert replay(result).markdown == result.markdown


def test_a_new_question_keeps_nothing_of_the_report_before(model, say):
    say(QUESTION)
    model.script["spec_writer"] = lambda call: outline("Roses")
    roses = say("When are climbing roses pruned?")
    assert_sound(roses)
    assert "late winter" in roses.markdown and not roses.report.parent

    async def stored_texts():
        async with stored.opened() as storage:
            payloads = (await read(storage, roses.run_id)).payloads.values()
        return [each["uri"] for each in payloads if isinstance(each, dict) and "segments" in each]

    assert [uri.rpartition("/")[2] for uri in asyncio.run(stored_texts())] == ["garden.md"]
    assert replay(roses).markdown == roses.markdown


def test_an_answer_that_fails_verification_is_withheld_and_the_report_remembered(model, say):
    first = say(QUESTION)
    model.script["answerer"] = answer_with("Its 77 lanes were a gift.", LOAN)
    answer = say("How many lanes?", "question")
    assert answer.status == "no_evidence" and "77" not in answer.markdown
    assert say("Reword the loan.", "revision").report.parent.run_id == first.run_id
    assert follow_up(answer.run_id, "More on tolls?").report.parent.run_id == first.run_id


def test_a_message_that_turns_the_web_on_keeps_the_documents_private(model, docs):
    before = new_run(QUESTION, {"docs": docs, "exclude": ["a.example"], "model": "m"}, RunDeps())
    values = with_sources_of(before, {"web": True})
    assert values["web"] and (values["docs"], values["exclude"]) == ([str(docs)], ("a.example",))
    assert with_sources_of(before, {"docs": ["other"]}) == {"docs": ["other"]}


def test_without_a_strong_model_a_plain_order_is_not_researched_as_a_topic(model, say):
    first = say(QUESTION, profile="cautious")
    with pytest.raises(InputError, match="cannot reword"):
        say("Make that shorter.", profile="cautious")
    cut = say("Make it at most 70 words.", profile="cautious")
    assert set(texts(cut)) < set(texts(first))


def test_a_parents_chat_remembers_too(model, say, docs):
    chat = StateGraph(MessagesState).add_node("research", build_graph()).add_edge(START, "research")
    chat = chat.compile(checkpointer=InMemorySaver())
    config = {"configurable": {"thread_id": "outer", "docs": [str(docs)], "depth": "quick"}}
    first = chat.invoke({"messages": [("user", QUESTION)]}, config)["messages"]
    model.script["turn"] = lambda call: {"reason": "", "intent": "revision"}
    second = chat.invoke({"messages": [("user", "Reword the loan.")]}, config)["messages"]
    assert REWORDED in second[-1].content
    model.calls.clear()
    config["configurable"]["thread_id"] = "another"
    chat.invoke({"messages": [*first, ("user", QUESTION)]}, config)
    assert "turn" not in jobs(model), "a message's id must not open another thread's run"
