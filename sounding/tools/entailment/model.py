"""A small English inference model, downloaded on first use."""

from functools import cache

from safetensors import SafetensorError
from tokenizers import CompiledTokenizer, Tokenizer

from sounding.models.download import HubModel, damaged_download
from sounding.tools.entailment.deberta import Deberta

REPOSITORY = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
_MODEL = HubModel(
    REPOSITORY,
    "6f5cf0a2b59cabb106aca4c287eed12e357e90eb",  # the weights in `Rule` were fitted to its outputs
    ("config.json", "tokenizer.json", "model.safetensors"),
    size="380 MB",
    alternative="set a provider's key",
)
_START, _SEPARATOR = 1, 2
_WINDOW = 512
_CLAIM_TOKENS = 200


def infer(claim: str, evidence: str) -> dict[str, float]:
    """The probabilities of entailment, neutral and contradiction."""
    tokenizer, network = _loaded()
    premise, hypothesis = (
        tokenizer.encode(text, add_special_tokens=False, encode_special_tokens=True).ids
        for text in (evidence, claim)
    )
    ending = [_SEPARATOR, *hypothesis[:_CLAIM_TOKENS], _SEPARATOR]
    return network.classify([_START, *premise][: _WINDOW - len(ending)] + ending)


@cache
def _loaded() -> tuple[CompiledTokenizer, Deberta]:
    folder = _MODEL.download()
    try:
        return Tokenizer.from_file(str(folder / "tokenizer.json")).compile(), Deberta(folder)
    except (SafetensorError, OSError, ValueError, KeyError) as error:
        raise damaged_download(folder, error) from error
