"""With `rerank`, a local ranker picks the passages that a strong model's Researcher starts from."""

from functools import partial

from sounding import research
from sounding.api.running import areplay, blocking
from sounding.tools import reranking
from tests.corpus import DOCUMENTS, QUESTION, assert_sound, write_corpus

NOTES = {
    f"note{n}.md": f"# Note {n}\n\nHow the Halvik bridge was built, its cost and traffic: {n}.\n"
    for n in range(8)
}


def shown(model):
    return " ".join(call.user for call in model.of("researcher_plan"))


def test_the_rankers_choice_reaches_the_researcher_and_replays(model, tmp_path, monkeypatch):
    docs, read = write_corpus(tmp_path / "docs", DOCUMENTS | NOTES), set()

    def prefer(word):
        def rank(query, texts):
            read.update(texts)
            return [float(word in text) for text in texts]

        monkeypatch.setattr(reranking, "load_ranker", {reranking.ENGLISH: rank}.__getitem__)

    prefer("")
    research(QUESTION, docs=docs, depth="quick")
    assert not read
    research(QUESTION, docs=docs, depth="quick", rerank=True)
    sentences = (text[text.rindex("How the") :] for text in sorted(read) if "How the" in text)
    passed_over = next(each for each in sentences if each not in shown(model))

    prefer(passed_over)
    result = research(QUESTION, docs=docs, depth="quick", rerank=True)

    assert passed_over in shown(model)
    assert_sound(result)
    monkeypatch.setattr(reranking, "load_ranker", None)
    assert blocking(partial(areplay, result.run_id)).markdown == result.markdown
