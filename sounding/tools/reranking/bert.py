"""A BERT or XLM-RoBERTa checkpoint as an ONNX graph, built on loading, so no torch is needed."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

import numpy as np
import onnx
import onnxruntime
from safetensors import safe_open


class CrossEncoder:
    """Thread-safe. Each pair is run alone on one thread, so no score depends on a batch."""

    def __init__(self, folder: Path) -> None:
        config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
        file = cast(Any, safe_open(folder / "model.safetensors", "np"))
        self.is_bert = config["model_type"] == "bert"
        root = "bert" if self.is_bert else "roberta"
        self._words = file.get_slice(f"{root}.embeddings.word_embeddings.weight")  # stays on disk
        places = file.get_tensor(f"{root}.embeddings.position_embeddings.weight")
        self._places = places if self.is_bert else places[2:]
        self._kinds = file.get_tensor(f"{root}.embeddings.token_type_embeddings.weight")
        self._session = Graph(file, config).build(root)

    def score(self, query: Sequence[int], text: Sequence[int]) -> float:
        """The logit that a text answers a query. Both come with their special tokens."""
        state = np.concatenate([self._words[token : token + 1] for token in (*query, *text)])
        state += self._places[: len(state)]
        state[: len(query)] += self._kinds[0]
        state[len(query) :] += self._kinds[-1]
        return float(self._session.run(None, {"embedded": state[None]})[0].item())


class Encoder:
    """Thread-safe. The same network, with the mean of its last layer in place of a head."""

    def __init__(self, folder: Path) -> None:
        config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
        file = cast(Any, safe_open(folder / "model.safetensors", "np"))
        self._words = file.get_slice("embeddings.word_embeddings.weight")
        self._places = file.get_tensor("embeddings.position_embeddings.weight")
        self._places += file.get_tensor("embeddings.token_type_embeddings.weight")[0]
        self._session = Graph(file, config).build_encoder()

    def embed(self, tokens: Sequence[int]) -> Any:
        state = np.concatenate([self._words[token : token + 1] for token in tokens])
        state += self._places[: len(state)]
        vector = self._session.run(None, {"embedded": state[None]})[0][0].mean(axis=0)
        return vector / np.linalg.norm(vector)


class Graph:
    def __init__(self, file: Any, config: dict[str, Any]) -> None:
        self._tensor, self._config = file.get_tensor, config
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def build(self, root: str) -> Any:
        state = self._normalise(f"{root}.embeddings", "embedded")
        *layers, last = (
            f"{root}.encoder.layer.{n}" for n in range(self._config["num_hidden_layers"])
        )
        for layer in layers:
            state = self._add_layer(layer, state, state)
        state = self._add_layer(last, self._add("Gather", state, np.array([0]), axis=1), state)
        first = self._add("Gather", state, np.array(0), axis=1)
        pooler, head = ("bert.pooler.dense", "classifier")
        if root != "bert":
            pooler, head = "classifier.dense", "classifier.out_proj"
        logit = self._project(head, self._add("Tanh", self._project(pooler, first)))
        return self._start(logit, [1, 1])

    def build_encoder(self) -> Any:
        state = self._normalise("embeddings", "embedded")
        for number in range(self._config["num_hidden_layers"]):
            state = self._add_layer(f"encoder.layer.{number}", state, state)
        return self._start(state, [1, "tokens", self._config["hidden_size"]])

    def _start(self, output: str, size: Sequence[int | str]) -> Any:
        """A session that computes one of the nodes."""
        shapes = {"embedded": [1, "tokens", self._config["hidden_size"]], output: size}
        given, result = (
            [onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)]
            for name, shape in shapes.items()
        )
        graph = onnx.helper.make_graph(self._nodes, "encoder", given, result, self._constants)
        sets = [onnx.helper.make_opsetid("", 20), onnx.helper.make_opsetid("com.microsoft", 1)]
        model = onnx.helper.make_model(graph, opset_imports=sets, ir_version=9)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        return onnxruntime.InferenceSession(model.SerializeToString(), options)

    def _add_layer(self, layer: str, state: str, context: str) -> str:
        """The tokens in `state` attend to those in `context`. The last layer needs only one."""
        inputs = {"query": state, "key": context, "value": context}
        parts = (self._project(f"{layer}.attention.self.{n}", x) for n, x in inputs.items())
        heads = self._config["num_attention_heads"]
        attended = self._add("com.microsoft.MultiHeadAttention", *parts, num_heads=heads)
        state = self._add_residual(f"{layer}.attention.output", attended, state)
        inner = self._add("Gelu", self._project(f"{layer}.intermediate.dense", state))
        return self._add_residual(f"{layer}.output", inner, state)

    def _add_residual(self, name: str, change: str, state: str) -> str:
        return self._normalise(
            name, self._add("Add", self._project(f"{name}.dense", change), state)
        )

    def _normalise(self, name: str, state: str) -> str:
        weights, epsilon = self._read(f"{name}.LayerNorm"), self._config["layer_norm_eps"]
        return self._add("LayerNormalization", state, *weights, epsilon=epsilon)

    def _project(self, name: str, state: str) -> str:
        """In integers. With 7-bit weights the sums cannot saturate on a CPU that lacks VNNI."""
        weight, bias = self._read(name)
        scale = np.maximum(abs(weight).max(axis=1), 1e-9) / 63
        rounded, zero = np.rint(weight.T / scale).astype(np.int8), np.zeros(len(scale), np.int8)
        return self._add("com.microsoft.DynamicQuantizeMatMul", state, rounded, scale, zero, bias)

    def _read(self, name: str) -> tuple[Any, Any]:
        return self._tensor(f"{name}.weight"), self._tensor(f"{name}.bias")

    def _add(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Append a node and return its output's name. An input is a name or an array."""
        output, names = f"n{len(self._nodes)}", []
        for number, each in enumerate(inputs):
            names.append(each if isinstance(each, str) else f"{output}.{number}")
            if not isinstance(each, str):
                self._constants.append(onnx.numpy_helper.from_array(each, names[-1]))
        domain, _, kind = operator.rpartition(".")
        self._nodes.append(
            onnx.helper.make_node(kind, names, [output], domain=domain, **attributes)
        )
        return output
