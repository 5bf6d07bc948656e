"""What each role is shown of a long passage."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sounding.researching.abridging import OMISSION, abridged
from tests.corpus import assert_sound, write_corpus
from tests.runs import run
from tests.scripted import filled

FILLER = [
    f"The {word} season brought calm weather to the whole of the northern coast."
    for word in ("first", "next", "third", "dry", "wet", "late", "long", "short", "last")
]
FACT = "The Halvik bridge cost 1,200,000 crowns for each metre."
PASSAGE = " ".join([*FILLER[:8], FACT, FILLER[8]])


def test_the_sentences_on_the_topic_stay_and_each_cut_is_marked():
    short = abridged(PASSAGE, "cost of the bridge")
    assert short.startswith(FILLER[0]) and short.endswith(f"{OMISSION} {FACT} {OMISSION}")
    assert len(short) < len(PASSAGE) * 0.6


def test_a_heading_is_not_all_that_stays_of_one_long_sentence():
    text = f"Cost of the bridge\n\nThe parties agree{', and so bind their heirs' * 25}."
    assert abridged(text, "cost of the bridge") == text.replace("\n\n", " ")


def test_a_passage_in_chinese_is_cut_at_its_sentences():
    text = "北方海岸的天气在整个季节里都很平静。" * 9 + "大桥的造价是一百二十万克朗。"
    assert abridged(text, "大桥造价").endswith(f"{OMISSION} 大桥的造价是一百二十万克朗。")


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.sampled_from([*FILLER, FACT]), min_size=1, unique=True), st.text(max_size=20))
def test_what_stays_is_the_sources_own_words_in_their_order(sentences, topic):
    text = " ".join(sentences)
    parts = [part.strip() for part in abridged(text, topic).split(OMISSION) if part.strip()]
    places = [text.index(part) for part in parts]
    assert places and places == sorted(places)


@pytest.mark.parametrize("depth", ["quick", "standard"])
def test_only_a_quick_run_skims_and_never_to_write_or_judge(model, tmp_path, depth):
    docs = write_corpus(tmp_path / "docs", {"bridge.txt": PASSAGE})
    assert_sound(run(docs, depth=depth))
    for job in ("search_select", "spec_writer", "researcher_plan"):
        assert (PASSAGE in model.of(job)[0].user) == (depth == "standard")
        assert FACT in model.of(job)[0].user
    assert all(PASSAGE in model.of(job)[0].user for job in ("researcher", "verifier"))


def test_opening_a_source_shows_its_opening(model, tmp_path):
    opening = " ".join(FILLER)
    parts = (
        f"## Part {n}\n\n{f'Span {n} of the Halvik bridge was built. ' * 20}" for n in range(60)
    )
    docs = write_corpus(tmp_path / "docs", {"a.md": "\n\n".join([opening, *parts])})
    run(docs)
    assert opening not in model.of("researcher")[-1].user
    model.script["researcher_plan"] = lambda call: {**filled(call.schema), "read_whole": ["P1"]}
    run(docs)
    assert opening in model.of("researcher")[-1].user
