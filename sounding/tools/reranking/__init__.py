"""Relevance scores from cross-encoders trained on MS MARCO, downloaded on first use."""

from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from sounding.models.download import HubModel, damaged_download
from sounding.models.embedded.child import usable_cores
from sounding.tools.terms import distinct_terms, query_terms

Ranker = Callable[[str, Sequence[str]], list[float]]
"""How well each text answers a query, as a logit: above 0 it more likely does than not."""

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
_SCALES = {MULTILINGUAL: (1.5, 1.0)}
"""The slope and offset that put a model's scores on the English one's scale, of about -11 to 11."""
_QUERY_TOKENS = 64
_TEXT_TOKENS = 200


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
    from safetensors import SafetensorError
    from tokenizers import Tokenizer

    from sounding.tools.reranking.bert import CrossEncoder

    folder = model.download()
    try:
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        tokenizer.padding = tokenizer.truncation = None
        compiled, network = tokenizer.compile(), CrossEncoder(folder)
    except (SafetensorError, OSError, ValueError, KeyError) as error:
        raise damaged_download(folder, error) from error
    slope, offset = _SCALES.get(model, (1, 0))
    start, end = compiled.encode("").ids
    between = [end] if network.is_bert else [end, end]

    def encode(text: str, most: int) -> list[int]:
        return compiled.encode(text, add_special_tokens=False, encode_special_tokens=True).ids[
            :most
        ]

    def rank(query: str, texts: Sequence[str]) -> list[float]:
        asked = [start, *encode(query, _QUERY_TOKENS), *between]
        answers = [[*encode(text, _TEXT_TOKENS), end] for text in texts]
        with ThreadPoolExecutor(min(usable_cores(), 8)) as threads:
            scores = threads.map(lambda answer: network.score(asked, answer), answers)
            return [slope * score + offset for score in scores]

    return rank
