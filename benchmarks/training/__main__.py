"""Train the classifier of `pixelfence cover`, set its limit, score it, and replace its weights.

python -m benchmarks.training --cache DIR

Each step has a set of photographs of its own. It needs PyTorch, which the product does not.
"""

from __future__ import annotations

import argparse
import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import nn

from pixelfence.verifier.coverage.concealment.classifier import LAYERS, LIMIT, WEIGHTS, exposed_odds
from pixelfence.verifier.coverage.concealment.views import ClassifierView

from ..coverage import inputs, tools
from .shards import STEPS, load

_MAPS, _FACTS, _HIDDEN = 7, 4, 48
_SIGNED_MAPS = 5
_BATCH = 128
_RATE, _DECAY = 5e-3, 0.05

Batch = tuple[torch.Tensor, torch.Tensor, torch.Tensor]


class Network(nn.Module):
    """What `exposed_odds` computes, with the batch normalization that `stored` folds away."""

    def __init__(self) -> None:
        super().__init__()
        widths = [_MAPS, *(channels for *_, channels in LAYERS)]
        self.kernels = nn.ModuleList(
            nn.Conv2d(width, channels, kernel, stride, 1, bias=False)
            for width, (kernel, stride, channels) in zip(widths, LAYERS, strict=False)
        )
        self.norms = nn.ModuleList(map(nn.BatchNorm2d, widths[1:]))
        self.facts = nn.ModuleList(nn.Linear(_FACTS, width, bias=False) for width in widths[1:])
        self.hidden, self.out = nn.Linear(2 * widths[-1] + _FACTS, _HIDDEN), nn.Linear(_HIDDEN, 1)

    def forward(self, maps: torch.Tensor, facts: torch.Tensor) -> torch.Tensor:
        for kernel, norm, shift in zip(self.kernels, self.norms, self.facts, strict=True):
            maps = norm(kernel(maps)).add_(shift(facts)[..., None, None]).relu_()
        return self.out(self.hidden(torch.cat([maps.amax((2, 3)), maps.mean((2, 3)), facts], 1)).relu())

    def stored(self) -> dict[str, np.ndarray]:
        weights = {"hidden": self.hidden.weight.T, "hidden_bias": self.hidden.bias}
        weights |= {"out": self.out.weight.T, "out_bias": self.out.bias}
        for index, (kernel, norm, shift) in enumerate(zip(self.kernels, self.norms, self.facts, strict=True)):
            scale = norm.weight / (norm.running_var + norm.eps).sqrt()
            weights[f"kernel{index}"] = kernel.weight.permute(2, 3, 1, 0).flatten(0, 2) * scale
            weights[f"bias{index}"], weights[f"facts{index}"] = norm.bias - norm.running_mean * scale, shift.weight.T
        return {name: one.detach().contiguous().numpy().astype(np.float16) for name, one in weights.items()}


def _batches(examples: dict[str, list[np.ndarray]], rng: np.random.Generator) -> Iterator[Batch]:
    """One pass, with each batch mirrored, turned and inverted at random."""
    chosen = [
        (shape, rows)
        for shape, (maps, *_) in examples.items()
        for rows in rng.permutation(len(maps))[: len(maps) // _BATCH * _BATCH].reshape(-1, _BATCH)
    ]
    for index in rng.permutation(len(chosen)):
        shape, rows = chosen[index]
        maps, facts, labels = (part[rows] for part in examples[shape])
        pixels = torch.from_numpy(maps).flip([axis for axis in (1, 2) if rng.integers(2)])
        if shape == "square" and rng.integers(2):
            pixels = pixels.transpose(1, 2).contiguous()
        scale = torch.full((_MAPS,), 1 / STEPS)
        scale[:_SIGNED_MAPS] *= -1 if rng.uniform() < 0.25 else 1
        yield (pixels.float() * scale).permute(0, 3, 1, 2), torch.from_numpy(facts), torch.from_numpy(labels)


def train(examples: dict[str, list[np.ndarray]], epochs: int) -> Network:
    torch.manual_seed(0)
    rng, network = np.random.default_rng(0), Network().to(memory_format=torch.channels_last)
    steps = sum(len(maps) // _BATCH for maps, *_ in examples.values())
    optimizer = torch.optim.AdamW(network.parameters(), _RATE, weight_decay=_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, _RATE, epochs * steps, pct_start=0.1)
    for epoch in range(1, epochs + 1):
        total = 0.0
        for maps, facts, labels in _batches(examples, rng):
            loss = nn.functional.binary_cross_entropy_with_logits(network(maps, facts)[:, 0], labels)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()
            total += loss.item()
        print(f"epoch {epoch}: a loss of {total / steps:.4f}", flush=True)
    return network


def _odds(examples: dict[str, list[np.ndarray]], weights: Path) -> tuple[np.ndarray, np.ndarray]:
    """Of the exposed targets and of the hidden ones, as the product computes them."""
    odds = [
        exposed_odds(ClassifierView(view / np.float32(STEPS), fact), weights)
        for maps, facts, _ in examples.values()
        for view, fact in zip(maps, facts, strict=True)
    ]
    exposed = np.concatenate([labels for *_, labels in examples.values()]) > 0
    return np.array(odds)[exposed], np.array(odds)[~exposed]


def _best_limit(exposed: np.ndarray, hidden: np.ndarray) -> float:
    """The log odds that cost least, where a miss costs as many false alarms as `LIMIT` says."""
    limits = np.linspace(-8, 4, 121)
    return min(limits, key=lambda limit: np.exp(-LIMIT) * np.sum(exposed <= limit) + np.sum(hidden > limit))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, required=True, help="where examples are kept; empty it when they change")
    parser.add_argument("--clips", type=int, default=4000, help="to train on; the other sets get a tenth each")
    parser.add_argument("--epochs", type=int, default=8)
    parser.add_argument("--out", type=Path, default=WEIGHTS, help="default: the shipped weights")
    options = parser.parse_args()
    inputs.verify()
    options.cache.mkdir(parents=True, exist_ok=True)
    examples = load(options.cache, "training", options.clips)
    print(f"{sum(len(maps) for maps, *_ in examples.values()):,} examples", flush=True)
    weights = train(examples, options.epochs).stored()
    tuning, scoring = (load(options.cache, split, max(options.clips // 10, 100)) for split in inputs.SETS[1:])
    np.savez(unset := options.cache / "without-limit.npz", **weights)
    weights["out_bias"] += LIMIT - _best_limit(*_odds(tuning, unset))
    np.savez(new := options.cache / "new.npz", **weights)
    rows = []
    for name, file in (("shipped", WEIGHTS), ("new", new)):
        exposed, hidden = _odds(scoring, file)
        rows.append([name, len(exposed), np.sum(exposed > LIMIT), len(hidden), np.sum(hidden > LIMIT)])
    tools.table(["weights", "exposed", "found", "hidden", "failed"], rows)
    shutil.copyfile(new, options.out)


if __name__ == "__main__":
    main()
