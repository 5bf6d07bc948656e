"""Whether a local model earns its download, in two jobs that are not the digest's own ranking.

python -m benchmarks.digest_models languages DATA
python -m benchmarks.digest_models evidence QUESTIONS.jsonl DATA POSTGRESQL_MANUAL

`languages` looks for the English paragraph that answers each of XQuAD's Chinese questions.
`evidence` counts the facts in the passages that a Researcher starts from, with and without the
ranker.
"""

import argparse
import asyncio
import json
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import aclosing
from pathlib import Path
from statistics import mean

import numpy as np
from safetensors import safe_open
from tokenizers import Tokenizer, Truncation

from benchmarks.digest import Row, find_folders, read_lines
from sounding.domain.errors import CallError
from sounding.domain.settings import Settings
from sounding.evaluation.scoring.facts import matched
from sounding.evaluation.tasks import Task
from sounding.models.download import HubModel
from sounding.models.gateway import Gateway
from sounding.models.request import Request
from sounding.models.schema import Reply
from sounding.researching.passages import interleave, searchable
from sounding.researching.queries import candidates
from sounding.researching.retrieval import RERANKED, best
from sounding.strategies.extractive.question import check_translation, split_question
from sounding.tools import reranking
from sounding.tools.index import Index
from sounding.tools.passages import passages
from sounding.tools.ranking import Bm25
from sounding.tools.reranking.bert import Graph

_EMBEDDING = HubModel(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    ("config.json", "tokenizer.json", "model.safetensors"),
    size="480 MB",
)
_EVERY = 15
_HITS, _PER_QUERY = 15, 4


class Translation(Reply):
    english_translation: str


class Embedder(Graph):
    """The rankers' network, with the mean of the last layer in place of their head."""

    def __init__(self, folder: Path) -> None:
        config = json.loads((folder / "config.json").read_text("utf-8"))
        super().__init__(safe_open(folder / "model.safetensors", "np"), config)
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        tokenizer.padding, tokenizer.truncation = None, Truncation(256)
        self._tokenizer = tokenizer.compile()
        self._words, self._places, self._kinds = (
            self._tensor(f"embeddings.{name}_embeddings.weight")
            for name in ("word", "position", "token_type")
        )
        state = self._normalise("embeddings", "embedded")
        for number in range(config["num_hidden_layers"]):
            state = self._add_layer(f"encoder.layer.{number}", state, state)
        self._session = self._start(state, [1, "tokens", config["hidden_size"]])

    def embed(self, text: str) -> np.ndarray:
        ids = self._tokenizer.encode(text).ids
        state = self._words[ids] + self._places[: len(ids)] + self._kinds[0]
        vector = self._session.run(None, {"embedded": state[None]})[0][0].mean(axis=0)
        return vector / np.linalg.norm(vector)


async def translate(questions: Sequence[str]) -> list[str]:
    """As a run does it. A question whose translation fails the checks stays as it is."""

    async def ask(question: str) -> str:
        def check(reply: Translation) -> list[str]:
            return check_translation(question, reply.english_translation, "en")

        variables = {"question": question, "language": "English"}
        request = Request("router", "", "cautious_translate", variables, Translation, check=check)
        try:
            return (await gateway.ask(request)).english_translation
        except CallError:
            return question

    async with aclosing(Gateway(Settings(model="local", max_tokens=10**9))) as gateway:
        return [await ask(question) for question in questions]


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
    embedder, start = Embedder(_EMBEDDING.download()), time.process_time()
    vectors = np.array([embedder.embed(text) for text in texts])
    print(f"CPU to embed a paragraph: {(time.process_time() - start) / len(texts):.3f} s")
    report("Multilingual embedding", lambda text: vectors @ embedder.embed(text), typed)
    report("Translated by the embedded model", words, asyncio.run(translate(typed)))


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    for command, names in ((languages, ("data",)), (evidence, ("questions", "data", "manual"))):
        each = commands.add_parser(command.__name__)
        each.set_defaults(command=command)
        for name in names:
            each.add_argument(name, type=Path)
    args = vars(parser.parse_args())
    args.pop("command")(**args)


if __name__ == "__main__":
    main()
