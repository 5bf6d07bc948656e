"""Relevance by small trained models, downloaded on first use: rankers and sentence vectors."""

from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, TypeVar

from sounding.models.download import HubModel, damaged_download
from sounding.models.embedded.child import usable_cores
from sounding.tools.terms import distinct_terms, query_terms

Ranker = Callable[[str, Sequence[str]], list[float]]
"""How well each text answers a query, as a logit: above 0 it more likely does than not."""
Embedder = Callable[[Sequence[str]], Any]
"""An array with a unit vector for each text, alike for texts that mean the same in any language."""
_Network = TypeVar("_Network")

_FILES = ("config.json", "tokenizer.json", "model.safetensors")
ENGLISH = HubModel(
    "cross-encoder/ms-marco-MiniLM-L6-v2",
    "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    _FILES,
    size="92 MB",
)
MULTILINGUAL = HubModel(
    "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1",
    "1427fd652930e4ba29e8149678df786c240d8825",
    _FILES,
    size="488 MB",
)
EMBEDDING = HubModel(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    _FILES,
    size="480 MB",
    alternative="ask in the language of the documents",
)
_SCALES = {MULTILINGUAL: (1.5, 1.0)}
"""The slope and offset that put a model's scores on the English one's scale, of about -11 to 11."""
_QUERY_TOKENS = 64
_TEXT_TOKENS = 200
_EMBEDDED_TOKENS = 80


def make_word_ranker(sample: Sequence[str]) -> Ranker:
    """A ranker with no model: the share of the query's terms in a text, on the models' scale.

    A term counts less, down to a third, the more texts of the sample hold it.
    """
    holders = Counter(term for text in sample for term in distinct_terms(text))

    def rank(query: str, texts: Sequence[str]) -> list[float]:
        weights = {term: 1.5 - holders[term] / (len(sample) + 3) for term in query_terms(query)}
        held = (sum(w for t, w in weights.items() if t in distinct_terms(text)) for text in texts)
        return [30 * each / (sum(weights.values()) or 1) - 11 for each in held]

    return rank


@cache
def load_ranker(model: HubModel) -> Ranker:
    """Blocks, and raises SoundingError if the model cannot be had."""
    from sounding.tools.reranking.bert import CrossEncoder

    compiled, network = _load(model, CrossEncoder)
    slope, offset = _SCALES.get(model, (1, 0))
    start, end = compiled.encode("").ids
    between = [end] if network.is_bert else [end, end]

    def rank(query: str, texts: Sequence[str]) -> list[float]:
        asked = [start, *_encode(compiled, query, _QUERY_TOKENS), *between]
        answers = [[*_encode(compiled, text, _TEXT_TOKENS), end] for text in texts]
        with ThreadPoolExecutor(min(usable_cores(), 8)) as threads:
            scores = threads.map(lambda answer: network.score(asked, answer), answers)
            return [slope * score + offset for score in scores]

    return rank


@cache
def load_embedder() -> Embedder:
    """Blocks, and raises SoundingError if the model cannot be had."""
    import numpy as np

    from sounding.tools.reranking.bert import Encoder

    compiled, network = _load(EMBEDDING, Encoder)
    start, end = compiled.encode("").ids

    @lru_cache(maxsize=1 << 13)
    def embed_one(text: str) -> Any:
        return network.embed([start, *_encode(compiled, text, _EMBEDDED_TOKENS), end])

    def embed(texts: Sequence[str]) -> Any:
        with ThreadPoolExecutor(min(usable_cores(), 8)) as threads:
            return np.array(list(threads.map(embed_one, texts)))

    return embed


class Meanings:
    """Like `Bm25`, for a query in another language than the texts."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._embed = load_embedder()
        self._vectors = self._embed(texts)

    def scores(self, query: str) -> list[float]:
        return list(map(float, self._vectors @ self._embed([query])[0]))


def _load(model: HubModel, network: Callable[[Path], _Network]) -> tuple[Any, _Network]:
    from safetensors import SafetensorError
    from tokenizers import Tokenizer

    folder = model.download()
    try:
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        tokenizer.padding = tokenizer.truncation = None
        return tokenizer.compile(), network(folder)
    except (SafetensorError, OSError, ValueError, KeyError) as error:
        raise damaged_download(folder, error) from error


def _encode(tokenizer: Any, text: str, most: int) -> list[int]:
    encoded = tokenizer.encode(text, add_special_tokens=False, encode_special_tokens=True)
    return list(encoded.ids[:most])
