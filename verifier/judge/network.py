"""The forward pass of SmolVLM (a SigLIP encoder feeding a Llama decoder) in NumPy, so that no framework is installed."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

_VISION, _TEXT = "model.vision_model.", "model.text_model."


@dataclass(frozen=True, eq=False)
class Context:
    """What the decoder has read so far: the keys and values of each layer."""

    length: int = 0
    layers: Sequence[tuple[np.ndarray, np.ndarray]] = ()


class Network:
    def __init__(self, folder: Path) -> None:
        config = json.loads((folder / "config.json").read_bytes())
        self._vision, self._text, self._merge = config["vision_config"], config["text_config"], config["scale_factor"]
        self._weights = _read_weights(folder / "model.safetensors")

    def see(self, pixels: np.ndarray) -> np.ndarray:
        """The decoder's inputs for a square RGB picture whose side is a multiple of 64, up to the model's own."""
        patch, heads = self._vision["patch_size"], self._vision["num_attention_heads"]
        side, full = len(pixels) // patch, self._vision["image_size"] // patch
        patches = (pixels.astype(np.float32) / 127.5 - 1).reshape(side, patch, side, patch, 3).transpose(0, 2, 4, 1, 3)
        x = self._linear(patches.reshape(side * side, -1), f"{_VISION}embeddings.patch_embedding")
        steps = np.arange(side) * full // side
        x += self._weights[f"{_VISION}embeddings.position_embedding.weight"][(steps[:, None] * full + steps).ravel()]
        for layer in self._layers(f"{_VISION}encoder.layers", "layer_norm1"):
            normed = self._layer_norm(x, f"{layer}.layer_norm1")
            q, k, v = (_split(self._linear(normed, f"{layer}.self_attn.{name}_proj"), heads) for name in "qkv")
            x += self._linear(_attend(q, k, v), f"{layer}.self_attn.out_proj")
            wide = self._linear(self._layer_norm(x, f"{layer}.layer_norm2"), f"{layer}.mlp.fc1")
            x += self._linear(_gelu(wide), f"{layer}.mlp.fc2")
        cells, merge = side // self._merge, self._merge
        x = self._layer_norm(x, f"{_VISION}post_layernorm").reshape(cells, merge, cells, merge, -1).swapaxes(1, 2)
        return self._linear(x.reshape(cells * cells, -1), "model.connector.modality_projection.proj")

    def embed(self, tokens: Sequence[int]) -> np.ndarray:
        return self._weights[f"{_TEXT}embed_tokens.weight"][list(tokens)]

    def read(self, inputs: Sequence[np.ndarray], context: Context) -> tuple[np.ndarray, Context]:
        """The last state of each input, which continues `context` unseen by the others; and the longer context."""
        lengths = [len(each) for each in inputs]
        x, owner = np.concatenate(inputs), np.repeat(np.arange(len(inputs)), lengths)
        position = np.concatenate([np.arange(length) for length in lengths])
        hidden = (owner[:, None] != owner) | (position[:, None] < position)
        bias = np.pad(np.where(hidden, -np.inf, 0).astype(np.float32), ((0, 0), (context.length, 0)))
        heads, shared = self._text["num_attention_heads"], self._text["num_key_value_heads"]
        width = x.shape[1] // heads
        angles = np.outer(position + context.length, self._text["rope_theta"] ** (-np.arange(0, width, 2) / width))
        turn = np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)
        kept = []
        for number, layer in enumerate(self._layers(f"{_TEXT}layers", "input_layernorm")):
            normed = self._rms_norm(x, f"{layer}.input_layernorm")
            q, k, v = (self._linear(normed, f"{layer}.self_attn.{name}_proj") for name in "qkv")
            q, k, v = _rotated(_split(q, heads), *turn), _rotated(_split(k, shared), *turn), _split(v, shared)
            if context.length:
                k, v = (np.concatenate(pair, axis=1) for pair in zip(context.layers[number], (k, v), strict=True))
            kept.append((k, v))
            x += self._linear(_attend(q, k, v, bias), f"{layer}.self_attn.o_proj")
            normed = self._rms_norm(x, f"{layer}.post_attention_layernorm")
            gate, up = (self._linear(normed, f"{layer}.mlp.{name}_proj") for name in ("gate", "up"))
            x += self._linear(gate * (1 + np.tanh(gate / 2)) / 2 * up, f"{layer}.mlp.down_proj")
        return self._rms_norm(x[np.cumsum(lengths) - 1], f"{_TEXT}norm"), Context(context.length + len(x), kept)

    def logits(self, states: np.ndarray, tokens: Sequence[int] | None = None) -> np.ndarray:
        head = self._weights["lm_head.weight"]
        return states @ (head if tokens is None else head[list(tokens)]).T

    def _layers(self, prefix: str, part: str) -> list[str]:
        count = sum(name.startswith(prefix) and name.endswith(f".{part}.weight") for name in self._weights)
        return [f"{prefix}.{number}" for number in range(count)]

    def _linear(self, x: np.ndarray, name: str) -> np.ndarray:
        weight = self._weights[f"{name}.weight"]
        y = x @ weight.reshape(len(weight), -1).T
        y += self._weights.get(f"{name}.bias", 0)
        return y

    def _layer_norm(self, x: np.ndarray, name: str) -> np.ndarray:
        scaled = _unit(x - x.mean(-1, keepdims=True), self._vision["layer_norm_eps"])
        return scaled * self._weights[f"{name}.weight"] + self._weights[f"{name}.bias"]

    def _rms_norm(self, x: np.ndarray, name: str) -> np.ndarray:
        return _unit(x, self._text["rms_norm_eps"]) * self._weights[f"{name}.weight"]


def _read_weights(path: Path) -> dict[str, np.ndarray]:
    """A safetensors file of bfloat16, which NumPy lacks: it is the upper half of a float32."""
    data = np.memmap(path, np.uint8, "r")
    start = 8 + int(data[:8].view("<u8")[0])
    weights = {}
    for name, entry in json.loads(data[8:start].tobytes()).items():
        if name == "__metadata__":
            continue
        if entry["dtype"] != "BF16":
            raise ValueError(f"its weights are {entry['dtype']}, not BF16")
        first, last = entry["data_offsets"]
        halves = np.asarray(data[start + first : start + last]).view("<u2")
        weights[name] = np.left_shift(halves, 16, dtype=np.uint32).view(np.float32).reshape(entry["shape"])
    return weights


def _unit(x: np.ndarray, epsilon: float) -> np.ndarray:
    return x / np.sqrt(np.einsum("ij,ij->i", x, x)[:, None] / x.shape[1] + epsilon)


def _gelu(x: np.ndarray) -> np.ndarray:
    return 0.5 * x * (1 + np.tanh(x * (0.7978845608 + 0.0356774081 * x * x)))  # the usual tanh approximation


def _split(x: np.ndarray, heads: int) -> np.ndarray:
    return x.reshape(len(x), heads, -1).swapaxes(0, 1)


def _rotated(x: np.ndarray, cos: np.ndarray, sin: np.ndarray) -> np.ndarray:
    first, second = np.split(x, 2, axis=-1)
    return np.concatenate([first * cos - second * sin, second * cos + first * sin], axis=-1)


def _attend(q: np.ndarray, k: np.ndarray, v: np.ndarray, bias: np.ndarray | float = 0) -> np.ndarray:
    """Neighbouring heads of `q` share one of `k` and `v` where those have fewer."""
    heads, length, width = q.shape
    scores = (q.reshape(len(k), -1, length, width) * width**-0.5) @ k[:, None].swapaxes(-1, -2)
    scores += bias
    scores -= scores.max(-1, keepdims=True)
    np.exp(scores, out=scores)
    mixed = scores @ v[:, None] / scores.sum(-1, keepdims=True)
    return mixed.reshape(heads, length, width).swapaxes(0, 1).reshape(length, -1)
