"""Downloads the default model and converts it, once per user."""

import sys
from pathlib import Path

from filelock import FileLock, Timeout

from sounding.domain.errors import SoundingError
from sounding.home import model_cache
from sounding.models.download import HubModel, damaged_download

CHECKPOINT = HubModel(
    "HuggingFaceTB/SmolLM2-1.7B-Instruct",
    "31b70e2e869a7173562077fd711b654946d38674",
    ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"),
    size="3.4 GB",
    alternative="set a provider's key, or pass a GGUF file with --model",
)
_FORMAT = 1


def default_model() -> Path:
    """The default model's GGUF file, which exists whole or not at all."""
    target = model_cache() / f"{CHECKPOINT.repository.partition('/')[2]}-Q4_0.v{_FORMAT}.gguf"
    if target.exists():
        return target
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(target.with_suffix(".lock"))
        try:
            lock.acquire(timeout=0)
        except Timeout:
            print("Waiting for another run to prepare the embedded model.", file=sys.stderr)
            lock.acquire()
        try:
            if not target.exists():
                _make(target)
        finally:
            lock.release()
    except OSError as error:
        raise SoundingError(f"Cannot write the embedded model to {target}: {error}") from error
    return target


def _make(target: Path) -> None:
    from sounding.models.embedded.convert import convert

    checkpoint = CHECKPOINT.download()
    print("Converting the embedded model, once: 1 GB to write.", file=sys.stderr)
    partial = target.with_suffix(".partial")
    try:
        convert(checkpoint, partial)
        partial.replace(target)
    except (ValueError, KeyError) as error:
        raise damaged_download(checkpoint, error) from error
    finally:
        partial.unlink(missing_ok=True)
