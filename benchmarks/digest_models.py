"""Whether a local model earns its download, in two jobs that are not the digest's own ranking.

python -m benchmarks.digest_models languages DATA
python -m benchmarks.digest_models evidence QUESTIONS.jsonl DATA POSTGRESQL_MANUAL

`languages` looks for the English paragraph that answers each of XQuAD's Chinese questions.
`evidence` counts the facts in the passages that a Researcher starts from, with and without the
ranker.
"""

import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import mean

import numpy as np

from benchmarks.digest import Row, find_folders, read_lines, run_command
from sounding.evaluation.scoring.facts import matched
from sounding.evaluation.tasks import Task
from sounding.researching.passages import interleave, searchable
from sounding.researching.queries import candidates
from sounding.researching.retrieval import RERANKED, best
from sounding.strategies.extractive.question import split_question
from sounding.tools import reranking
from sounding.tools.index import Index
from sounding.tools.passages import passages
from sounding.tools.ranking import Bm25

_EVERY = 15
_HITS, _PER_QUERY = 15, 4


def languages(data: Path) -> None:
    corpus = read_lines(data / "retrieval/xquad-en/corpus.jsonl")
    queries = read_lines(data / "retrieval/xquad-zh/queries.jsonl")[::_EVERY]
    english = {q["id"]: q["text"] for q in read_lines(data / "retrieval/xquad-en/queries.jsonl")}
    texts, typed = [f"{p['title']}. {p['text']}" for p in corpus], [q["text"] for q in queries]

    def report(name: str, score: Callable[[str], Sequence[float]], asked: Sequence[str]) -> None:
        places = []
        for query, text in zip(queries, asked, strict=True):
            scores = np.array(score(text))
            own = max(scores[n] for n, p in enumerate(corpus) if p["id"] in query["relevant"])
            places.append((scores >= own).sum())
        first, five = (sum(place <= most for place in places) for most in (1, 5))
        print(f"{name}: first {first}, in the first five {five}, of {len(places)}", flush=True)

    words = Bm25(texts).scores
    report("As typed", words, typed)
    report("XQuAD's own English", words, [english[each["id"]] for each in queries])
    reranking.load_embedder()
    start = time.process_time()
    meanings = reranking.Meanings(texts)
    print(f"CPU to embed a paragraph: {(time.process_time() - start) / len(texts):.3f} s")
    report("Multilingual embedding", meanings.scores, typed)


def find_passages(question: Row, index: Index) -> dict[str, list[str]]:
    """For each part, the best passages of the documents that a search finds."""
    queries = list(dict.fromkeys([*split_question(question["prompt"], 4), question["prompt"]]))
    uris = dict.fromkeys(hit.uri for query in queries for hit in index.search(query, _HITS))
    documents = map(index.document, uris)
    every = [found for each in documents for found in candidates(each, "", passages(each))]
    words = Bm25([searchable(each) for each in every])
    rank, plain, ranked = reranking.load_ranker(reranking.ENGLISH), [], []
    for query in queries:
        offered = best(every, words.scores(query), RERANKED)
        scores = rank(query, [searchable(each) for each in offered])
        plain.append(offered[:_PER_QUERY])
        ranked.append([offered[at] for at in np.argsort(scores)[::-1][:_PER_QUERY]])
    return {
        name: [each.evidence.quote for each in interleave(lists)]
        for name, lists in (("BM25", plain), ("reranked", ranked))
    }


def evidence(questions: Path, data: Path, manual: Path) -> None:
    recalls, sizes = defaultdict(list), defaultdict(list)
    with tempfile.TemporaryDirectory() as out:
        indexes = {n: Index([f]) for n, f in find_folders(data, manual, Path(out)).items()}
        for row in (r for r in read_lines(questions) if r["facts"] and r["language"] == "en"):
            task = Task(id=row["id"], prompt=row["prompt"], facts=row["facts"])
            for name, texts in find_passages(row, indexes[row["documents"]]).items():
                recalls[name].append(mean(matched(task.facts, texts)))
                sizes[name].append(len(" ".join(texts).split()))
    for name, each in recalls.items():
        print(f"{name} ({len(each)}): recall {mean(each):.2f} in {mean(sizes[name]):.0f} words")
    gains = np.subtract(recalls["reranked"], recalls["BM25"])
    error = gains.std(ddof=1) / len(gains) ** 0.5
    print(f"Better on {sum(gains > 0)}, worse on {sum(gains < 0)}; standard error {error:.2f}")


if __name__ == "__main__":
    run_command(__doc__, {languages: ("data",), evidence: ("questions", "data", "manual")})
