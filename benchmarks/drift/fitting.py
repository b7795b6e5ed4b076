"""Fit the drift network to the fitting photographs, and write its weights. Needs PyTorch."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from pixelfence.verifier.edit.drift.network import REACH, SPREADS, WEIGHTS

from .examples import MOST_CHANGES, Example, examples
from .tiles import round_trips

_WIDE, _NARROW = 40, 16  # channels
_BATCH = 4
_ODDS_A_STEP = 3.0  # log odds that raise a high score by the usual limit
EDGE = 5.0  # the log odds that score as the usual limit; docs/benchmarks/drift.md says how it was chosen


class DriftNetwork(nn.Module):
    """What `verifier.edit.drift.network` runs, giving log odds. Its inputs are whitened, which `save` folds in."""

    def __init__(self, sample: torch.Tensor) -> None:
        super().__init__()
        sample = sample.flatten(0, 2).float()
        variances, axes = torch.linalg.eigh(sample.T.cov())
        self.center, self.whitening = sample.mean(0), axes / (variances + 25).sqrt()
        sizes = {"read": (len(axes), _WIDE, 1), "narrow": (_WIDE, _NARROW, 1)}
        sizes |= {"weigh": (_NARROW, _NARROW, 1), "score": (_NARROW, 1, 1)}
        layers = {f"spread{spread}": nn.Conv2d(_NARROW, _NARROW, 3, dilation=spread) for spread in SPREADS}
        self.layers = nn.ModuleDict(layers | {name: nn.Conv2d(*size) for name, size in sizes.items()})

    def dense(self, name: str) -> tuple[torch.Tensor, torch.Tensor]:
        layer = self.layers[name]
        weight = layer.weight.permute(2, 3, 1, 0).flatten(0, 2)
        if name == "read":
            return self.whitening @ weight, layer.bias - self.center @ self.whitening @ weight
        return (4 * weight, 4 * layer.bias - 8) if name == "score" else (weight, layer.bias)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        def run(maps: torch.Tensor, first: str, second: str) -> torch.Tensor:
            (weight, bias), (next_weight, next_bias) = self.dense(first), self.dense(second)
            return functional.linear(functional.linear(maps, weight.T, bias).relu_(), next_weight.T, next_bias)

        padded = functional.pad(inputs, (0, 0, *[REACH] * 4)).float()
        maps = run(padded, "read", "narrow").relu().permute(0, 3, 1, 2)
        for spread in SPREADS:
            maps = (self.layers[f"spread{spread}"](maps) + maps[..., spread:-spread, spread:-spread]).relu_()
        return run(maps.permute(0, 2, 3, 1), "weigh", "score")[..., 0]

    def save(self, edge: float) -> None:
        weights = {}
        for name in self.layers:
            weights[name], weights[f"{name}_bias"] = (part.detach().numpy() for part in self.dense(name))
        weights["score"], weights["score_bias"] = (
            weights["score"] / _ODDS_A_STEP,
            (weights["score_bias"] - edge) / _ODDS_A_STEP,
        )
        np.savez(WEIGHTS, **weights)


def losses(odds: torch.Tensor, change: torch.Tensor, contrast: torch.Tensor, clean: torch.Tensor) -> torch.Tensor:
    """For each frame. It is flagged by its worst clean cells, and a change is found by its best one."""
    alarms = functional.softplus(odds.masked_fill(~clean, -50).flatten(1).logsumexp(1))
    each = (change[:, None] == torch.arange(1, MOST_CHANGES + 1)[:, None, None]).flatten(2)
    odds, plain = odds.flatten(1)[:, None], each & (contrast.flatten(1)[:, None] >= 14)
    # Some changes cannot be told from drift, and some drift garbles print, so either cost grows ever more slowly.
    misses = functional.softplus(-torch.where(each, odds, -50).amax(2)).log1p() * each.any(2)
    outlines = (functional.softplus(-odds) * plain).sum(2) / plain.sum(2).clamp(min=1)  # so that a box covers it
    return 3 * (alarms / 3).log1p() + (misses + 0.02 * outlines).sum(1)


def fit(found: Sequence[Example], steps: int) -> DriftNetwork:
    torch.manual_seed(0)
    inputs, *labels = (torch.from_numpy(np.stack(column)) for column in zip(*found, strict=True))
    network = DriftNetwork(inputs[:400])
    matrices = [layer.weight for name, layer in network.layers.items() if name != "score"]
    others = [part for part in network.parameters() if all(part is not matrix for matrix in matrices)]
    adam, momenta = torch.optim.Adam(others), [torch.zeros_like(matrix) for matrix in matrices]
    recent = torch.full((len(inputs),), 6.0)  # each example's last loss: the harder ones are drawn more often
    for step in range(steps):
        batch = torch.multinomial(recent + 1, _BATCH)
        cost = losses(network(inputs[batch]), *(label[batch] for label in labels))
        network.zero_grad()
        cost.mean().backward()
        nn.utils.clip_grad_norm_(network.parameters(), 5)
        recent[batch] = cost.detach().clamp(max=6)
        adam.param_groups[0]["lr"] = rate = 0.012 * min((step + 1) / 50, 1 - step / steps)
        adam.step()
        with torch.no_grad():  # Muon: each matrix moves along its momentum with all singular values made 1
            for matrix, momentum in zip(matrices, momenta, strict=True):
                left, _, right = torch.linalg.svd(momentum.lerp_(matrix.grad, 0.07).flatten(1), full_matrices=False)
                matrix -= rate * (1.5 * (left @ right).view_as(matrix) + 0.02 * matrix)
        if step % 500 == 499:
            print(f"step {step + 1}: loss {recent.mean():.3f}", flush=True)
    return network


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.drift.fitting", description=__doc__)
    parser.add_argument("folder", type=Path, help="where the round trips are kept")
    trips = round_trips("fitting", parser.parse_args().folder)
    fit(list(examples(trips, 7000, np.random.default_rng(0))), 15_000).save(EDGE)


if __name__ == "__main__":
    main()
