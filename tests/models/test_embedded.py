"""The embedded model's files and failures. No model is downloaded or run."""

import json

import gguf
import huggingface_hub
import numpy as np
import pytest
from huggingface_hub import constants

from sounding.domain.errors import InputError, SoundingError
from sounding.models.embedded import convert, serve, weights

WIDTH, HEADS = 32, 2
QUERY = np.repeat(np.arange(WIDTH, dtype=np.float32), WIDTH).reshape(WIDTH, WIDTH)


def write_checkpoint(folder):
    tensors = {
        "model.norm.weight": np.ones(WIDTH, np.float32),
        "model.layers.0.self_attn.q_proj.weight": QUERY,
    }
    header, data = {}, b""
    for name, values in tensors.items():
        halves = (values.view(np.uint32) >> 16).astype("<u2").tobytes()
        offsets = [len(data), len(data) + len(halves)]
        header[name] = {"dtype": "BF16", "shape": values.shape, "data_offsets": offsets}
        data += halves
    listed = json.dumps(header).encode()
    (folder / "model.safetensors").write_bytes(len(listed).to_bytes(8, "little") + listed + data)
    config = {
        **dict.fromkeys(["hidden_size", "intermediate_size", "max_position_embeddings"], WIDTH),
        **dict.fromkeys(["num_attention_heads", "num_key_value_heads"], HEADS),
        **dict.fromkeys(["num_hidden_layers", "bos_token_id", "eos_token_id"], 1),
        **{"rms_norm_eps": 1e-5, "rope_theta": 1e4},
    }
    tokenizer = {"model": {"vocab": {"a": 0, "b": 1}, "merges": ["a b"]}, "added_tokens": []}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    (folder / "tokenizer_config.json").write_text(json.dumps({"chat_template": "{{ messages }}"}))


@pytest.fixture
def checkpoint(tmp_path, monkeypatch):
    cache = tmp_path / "hub" / f"models--{weights.CHECKPOINT.repository.replace('/', '--')}"
    folder = cache / "snapshots" / weights.CHECKPOINT.revision
    folder.mkdir(parents=True)
    write_checkpoint(folder)
    monkeypatch.setattr(weights, "model_cache", lambda: tmp_path / "models")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    return folder


def model_files(tmp_path):
    return [path.name for path in (tmp_path / "models").iterdir() if path.suffix != ".lock"]


def test_a_checkpoint_is_converted_once_with_its_heads_interleaved(checkpoint):
    target = weights.default_model()
    tensors = {tensor.name: tensor for tensor in gguf.GGUFReader(target).tensors}
    query = tensors["blk.0.attn_q.weight"]
    rows = gguf.dequantize(query.data, query.tensor_type)[:, 0].round().tolist()
    assert rows[:4] == [0, 8, 1, 9] and rows[16:20] == [16, 24, 17, 25]
    (checkpoint / "model.safetensors").unlink()
    assert weights.default_model() == target


def test_an_interrupted_conversion_leaves_nothing_and_can_be_repeated(checkpoint, tmp_path):
    def interrupt(*_):
        raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(convert, "_quantised", interrupt)
        weights.default_model()
    assert model_files(tmp_path) == []
    assert [weights.default_model().name] == model_files(tmp_path)


def test_a_broken_download_is_named_and_its_remains_are_cleared(checkpoint, tmp_path):
    blobs = checkpoint.parent.parent / "blobs"
    (checkpoint / "config.json").unlink()
    asked = []

    def download(_, name, revision):
        asked.append((name, revision))
        if blobs.exists():
            return write_checkpoint(checkpoint)
        blobs.mkdir()
        (blobs / "abc.incomplete").write_bytes(b"half")
        raise ConnectionError("The connection was reset.")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(huggingface_hub, "hf_hub_download", download)
        with pytest.raises(SoundingError, match=r"Cannot download .* The connection was reset"):
            weights.default_model()
        assert model_files(tmp_path) == []
        assert weights.default_model().exists() and not list(blobs.iterdir())
    assert asked == [("config.json", weights.CHECKPOINT.revision)] * 2


@pytest.mark.parametrize("kept", [0, 4, 60, -100])
def test_a_truncated_checkpoint_is_named(checkpoint, tmp_path, kept):
    file = checkpoint / "model.safetensors"
    file.write_bytes(file.read_bytes()[:kept])
    with pytest.raises(SoundingError, match="is damaged"):
        weights.default_model()
    assert model_files(tmp_path) == []


def test_a_missing_model_file_is_named(tmp_path):
    with pytest.raises(InputError, match="no model file"):
        serve(tmp_path / "absent.gguf")


@pytest.mark.parametrize("content", [b"<html>Not found</html>", b"GGUF\x03\0\0\0\x05"])
def test_a_bad_gguf_file_is_named(tmp_path, content):
    (tmp_path / "bad.gguf").write_bytes(content)
    with pytest.raises(InputError, match=r"bad\.gguf is not a usable GGUF model"):
        serve(tmp_path / "bad.gguf")
