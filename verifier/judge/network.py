"""SmolVLM, a SigLIP encoder that feeds a Llama decoder, built from its published weights to run without a framework."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .graph import Graph, Run

_VISION, _TEXT = "model.vision_model", "model.text_model"


class Weights:
    """A safetensors file of bfloat16, which NumPy lacks: it is the upper half of a float32."""

    def __init__(self, path: Path) -> None:
        self._data = np.memmap(path, np.uint8, "r")
        self._start = 8 + int(self._data[:8].view("<u8")[0])
        self._entries = json.loads(self._data[8 : self._start].tobytes())

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __call__(self, name: str, rows: Sequence[int] | slice = slice(None)) -> np.ndarray:
        entry = self._entries[name]
        if entry["dtype"] != "BF16":
            raise ValueError(f"its weights are {entry['dtype']}, not BF16")
        first, last = (self._start + offset for offset in entry["data_offsets"])
        halves = np.asarray(self._data[first:last]).view("<u2").reshape(entry["shape"])[rows]
        return np.left_shift(halves, 16, dtype=np.uint32).view(np.float32)

    def layers(self, prefix: str) -> list[str]:
        count = sum(name.startswith(prefix) and name.endswith("q_proj.weight") for name in self._entries)
        return [f"{prefix}.{number}" for number in range(count)]


class Network:
    def __init__(self, folder: Path) -> None:
        config = json.loads((folder / "config.json").read_bytes())
        self._vision, self._text = config["vision_config"], config["text_config"]
        self._weights = Weights(folder / "model.safetensors")
        self._width = self._text["hidden_size"] // self._text["num_attention_heads"]
        self._encoder = _encoder(self._weights, self._vision, config["scale_factor"])
        self._decoder = _decoder(self._weights, self._text)
        self._head = self._weights("lm_head.weight")
        self.side: int = self._vision["image_size"]

    def see(self, samples: bytes) -> np.ndarray:
        """The decoder's inputs for an RGB picture of `side` by `side` pixels."""
        patch = self._vision["patch_size"]
        count = self.side // patch
        levels = np.frombuffer(samples, np.uint8).astype(np.float32) / 127.5 - 1
        patches = levels.reshape(count, patch, count, patch, 3)
        return self._encoder({"x": patches.transpose(0, 2, 4, 1, 3).reshape(count * count, -1)})[0]

    def embed(self, tokens: Sequence[int]) -> np.ndarray:
        return self._weights(f"{_TEXT}.embed_tokens.weight", list(tokens))

    def read(self, inputs: np.ndarray, context: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The state after the inputs, and the longer context: every layer's keys and values for all that was read."""
        if context is None:
            shape = 2 * self._text["num_hidden_layers"], self._text["num_key_value_heads"], 1, 0, self._width
            context = np.zeros(shape, np.float32)
        position, before = np.arange(len(inputs)), context.shape[3]
        angles = np.outer(position + before, self._text["rope_theta"] ** (-np.arange(0, self._width, 2) / self._width))
        given = {
            "x": inputs,
            "bias": np.pad(np.where(position[:, None] < position, -1e30, 0), ((0, 0), (before, 0))),
            "cos": np.hstack([np.cos(angles), np.cos(angles)]),
            "sin": np.hstack([-np.sin(angles), np.sin(angles)]),
        }
        given = {name: value.astype(np.float32) for name, value in given.items()}
        states, longer = self._decoder({**given, "context": context})
        return states[-1], longer

    def logits(self, state: np.ndarray, tokens: Sequence[int] | slice = slice(None)) -> np.ndarray:
        return self._head[tokens] @ state


def _linear(graph: Graph, weights: Weights, x: str, name: str) -> str:
    weight = weights(f"{name}.weight")
    y = graph("Gemm", x, weight.reshape(len(weight), -1), transB=1)
    return graph("Add", y, weights(f"{name}.bias")) if f"{name}.bias" in weights else y


def _rounded(graph: Graph, x: str) -> tuple[str, str]:
    """Each row in 8 bits about 128, and the size of its steps."""
    steps = graph("Div", graph("ReduceMax", graph("Abs", x), [1]), np.array(127, np.float32))
    return graph("QuantizeLinear", graph("Div", x, steps), np.array(1, np.float32), np.array(128, np.uint8)), steps


def _quick_linear(graph: Graph, weights: Weights, rounded: tuple[str, str], name: str) -> str:
    """In integers, at a third of the cost. Weights keep 7 bits, since sums of 8 overflow on processors before VNNI."""
    weight = weights(f"{name}.weight")
    steps = np.abs(weight).max(1) / 63 + np.float32(1e-12)
    whole = np.rint(weight / steps[:, None]).astype(np.int8).T
    y = graph("MatMulIntegerToFloat", rounded[0], whole, np.array(1, np.float32), steps, np.array(128, np.uint8))
    y = graph("Mul", y, rounded[1])
    return graph("Add", y, weights(f"{name}.bias")) if f"{name}.bias" in weights else y


def _encoder(weights: Weights, config: Mapping[str, Any], merge: int) -> Run:
    graph = Graph("x")

    def normed(x: str, name: str) -> str:
        scale, bias = weights(f"{name}.weight"), weights(f"{name}.bias")
        return graph("LayerNormalization", x, scale, bias, epsilon=config["layer_norm_eps"])

    def quick(x: str, name: str) -> str:
        return _quick_linear(graph, weights, _rounded(graph, x), name)

    x = _linear(graph, weights, "x", f"{_VISION}.embeddings.patch_embedding")
    x = graph("Add", x, weights(f"{_VISION}.embeddings.position_embedding.weight"))
    for layer in weights.layers(f"{_VISION}.encoder.layers"):
        given = _rounded(graph, normed(x, f"{layer}.layer_norm1"))
        projected = (_quick_linear(graph, weights, given, f"{layer}.self_attn.{name}_proj") for name in "qkv")
        q, k, v = (graph("Unsqueeze", each, [0]) for each in projected)
        mixed = graph("Squeeze", graph("MultiHeadAttention", q, k, v, num_heads=config["num_attention_heads"]), [0])
        x = graph("Add", x, quick(mixed, f"{layer}.self_attn.out_proj"))
        wide = graph("FastGelu", quick(normed(x, f"{layer}.layer_norm2"), f"{layer}.mlp.fc1"))
        x = graph("Add", x, quick(wide, f"{layer}.mlp.fc2"))
    cells = config["image_size"] // config["patch_size"] // merge
    x = graph("Reshape", normed(x, f"{_VISION}.post_layernorm"), [cells, merge, cells, -1])
    x = graph("Reshape", graph("Transpose", x, perm=[0, 2, 1, 3]), [cells * cells, -1])
    return graph.compiled(_linear(graph, weights, x, "model.connector.modality_projection.proj"))


def _decoder(weights: Weights, config: Mapping[str, Any]) -> Run:
    graph = Graph("x", "bias", "cos", "sin", "context")
    heads, shared = config["num_attention_heads"], config["num_key_value_heads"]
    width = config["hidden_size"] // heads

    def normed(x: str, name: str) -> str:
        return graph("RMSNormalization", x, weights(f"{name}.weight"), epsilon=config["rms_norm_eps"])

    def by_head(x: str, name: str) -> str:
        """As (shared head, head within it, token, width)."""
        split = graph("Reshape", _linear(graph, weights, x, name), [0, shared, -1, width])
        return graph("Transpose", split, perm=[1, 2, 0, 3])

    def rotated(x: str) -> str:
        swapped = graph("Gather", x, np.roll(np.arange(width), width // 2), axis=3)
        return graph("Add", graph("Mul", x, "cos"), graph("Mul", swapped, "sin"))

    x, kept = "x", []
    for layer in weights.layers(f"{_TEXT}.layers"):
        given = normed(x, f"{layer}.input_layernorm")
        q, k, v = (by_head(given, f"{layer}.self_attn.{name}_proj") for name in "qkv")
        for new in (rotated(k), v):
            kept.append(graph("Concat", graph("Gather", "context", np.array(len(kept))), new, axis=2))
        scores = graph("MatMul", rotated(q), graph("Transpose", kept[-2], perm=[0, 1, 3, 2]))
        scores = graph("Add", graph("Mul", scores, np.array(width**-0.5, np.float32)), "bias")
        mixed = graph("Transpose", graph("MatMul", graph("Softmax", scores), kept[-1]), perm=[2, 0, 1, 3])
        x = graph("Add", x, _linear(graph, weights, graph("Reshape", mixed, [0, -1]), f"{layer}.self_attn.o_proj"))
        rounded = _rounded(graph, normed(x, f"{layer}.post_attention_layernorm"))
        gate, up = (_quick_linear(graph, weights, rounded, f"{layer}.mlp.{name}_proj") for name in ("gate", "up"))
        wide = graph("Mul", graph("Mul", gate, graph("Sigmoid", gate)), up)
        x = graph("Add", x, _linear(graph, weights, wide, f"{layer}.mlp.down_proj"))
    context = graph("Concat", *(graph("Unsqueeze", each, [0]) for each in kept), axis=0)
    return graph.compiled(normed(x, f"{_TEXT}.norm"), context)
