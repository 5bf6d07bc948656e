"""What each role is shown of a long passage."""

from hypothesis import given, settings
from hypothesis import strategies as st

from sounding.researching.abridging import OMISSION, abridged
from tests.corpus import assert_sound, write_corpus
from tests.runs import run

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


def test_only_roles_that_cite_nothing_skim(model, tmp_path):
    assert_sound(run(write_corpus(tmp_path / "docs", {"bridge.txt": PASSAGE})))
    for job in ("search_select", "spec_writer", "researcher_plan"):
        assert FACT in model.of(job)[0].user and OMISSION in model.of(job)[0].user
    assert PASSAGE in model.of("researcher")[0].user
    assert all(sentence in model.of("verifier")[0].user for sentence in (*FILLER, FACT))
