import pytest

from tests.corpus import assert_sound, write_corpus
from tests.runs import draft, label, run
from tests.scripted import line, paragraph

QUESTION = "What did the Halvik bridge cost?"
OLD = "The Halvik bridge cost 4.2 billion crowns."
NEW = "The final cost of the Halvik bridge was 5.1 billion crowns."


def page(title, date, text):
    return f"---\ntitle: {title}\ndate: {date}\n---\n\n{text}\n"


@pytest.fixture
def rivals(tmp_path):
    documents = {
        "press.md": page("Press release", "2016-05-01", OLD),
        "press copy.md": page("Press release", "2016-05-01", OLD),
        "reprint.md": page("A reprint", "2016-05-01", OLD),
        "audit.md": page("State audit", "2019-02-01", NEW),
    }
    return write_corpus(tmp_path / "rivals", documents)


def shown(result):
    return result.markdown.partition("## Where sources disagree\n")[2].partition("\n## ")[0]


@pytest.mark.parametrize("profile", ["strong", "cautious"])
def test_both_sides_are_shown_with_dates_and_copies_count_once(model, rivals, profile):
    result = run(rivals, QUESTION, profile=profile)
    assert_sound(result)
    section = shown(result)
    assert section.count("4.2 billion") == section.count("5.1 billion") == 1
    assert "2016" in section and "2019" in section and "because it is newer" in section


def test_the_planner_hears_of_it_and_the_reason_is_verified(model, rivals):
    reason = "The audit gives the final cost, so it supersedes the release."
    model.script["conflict"] = lambda call: {
        "nature": "disagreement",
        "explanation": [line(reason, "P1", "P2", kind="analysis")],
    }
    result = run(rivals, QUESTION, limits={"planner_iterations": 2})
    assert_sound(result)
    assert OLD in model.of("planner")[-1].user and NEW in model.of("planner")[-1].user
    assert reason in shown(result) and "because it is newer" not in shown(result)
    assert any(reason in call.user for call in model.of("verifier"))


@pytest.mark.slow
def test_the_model_can_dismiss_a_suspicion(model, rivals):
    model.script["conflict"] = lambda call: {"nature": "different_things", "explanation": []}
    assert not shown(run(rivals, QUESTION))


def test_a_disagreement_in_words_is_shown_when_a_model_reports_it(model, tmp_path):
    sides = "The state paid the cost of the Halvik bridge.", "Banks alone bore the bridge's cost."
    documents = {f"{n}.md": page(f"Halvik {'AB'[n]}", "2020", text) for n, text in enumerate(sides)}

    def write(call):
        one, other = (label(call, side) for side in sides)
        conflict = {"fact": "Who bore the cost", "one_side": [one], "other_side": [other]}
        return draft(paragraph(line(sides[0], one)), conflicts=[conflict])

    model.script["researcher"] = write
    section = shown(run(write_corpus(tmp_path / "docs", documents), QUESTION))
    assert all(section.count(side) == 1 for side in sides) and "does not settle" in section


@pytest.mark.slow
def test_agreeing_sources_raise_no_alarm(model, docs):
    assert not shown(run(docs, QUESTION)) and not model.of("conflict")
