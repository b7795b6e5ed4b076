"""Make the weights in verifier/change from the fitting set. Needs PyTorch."""

from __future__ import annotations

import argparse
import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from pixelfence.verifier import Contract
from pixelfence.verifier.change.noise import QUANTILES, lesser_texture, noise_tables
from pixelfence.verifier.change.planes import BANDS, Cells
from pixelfence.verifier.change.weights import FILE, weights
from pixelfence.verifier.edit.normalization import normalize_pair
from pixelfence.verifier.edit.zones import divide
from pixelfence.verifier.imaging.filters import resized
from pixelfence.verifier.imaging.masks import Mask
from pixelfence.verifier.imaging.shapes import grow
from pixelfence.verifier.media import load_picture
from tests.support import DATA

from ..instruction.pairs import real_pairs
from .channels import lossy
from .examples import MOST_CHANGES, Example, RealPair, examples, framed_cells
from .scenes import FITTED_EDITS, real_edit
from .tiles import RoundTrip, photograph_files, photographs, round_trips

INPUTS = Path(__file__).with_name("inputs.sha256")
FITTED_PAIRS = (
    *("dreamomni-car", "dreamomni-lantern", "imagen-latte", "longcat-catdog", "step1x-poster"),
    *("superedit-sunglasses", "nano-mooncake", "qwen-mooncake", "uniworld-mooncake"),
)
EDGE_ODDS = 5.0  # the log odds that score 4, chosen on the limits set
_ODDS_A_STEP = 3.0  # log odds that raise a high score by 4
_EXAMPLES, _STEPS, _BATCH, _MOST_CELLS = 20_000, 12_000, 16, 400


def hashed_inputs() -> str:
    files = dict(photograph_files("fitting"))
    for group, names in (("edits", FITTED_EDITS), ("instruction", FITTED_PAIRS)):
        files |= {f"{group}/{name}/{path.name}": path for name in names for path in (DATA / group / name).iterdir()}
    return "".join(f"{hashlib.sha256(files[name].read_bytes()).hexdigest()}  {name}\n" for name in sorted(files))


def real_outputs() -> Iterator[RealPair]:
    for name in FITTED_EDITS:
        source, candidate, mask = real_edit(name)
        yield source, candidate, ~grow(mask >= 128, 40)
    contract = Contract.from_file("instruction")
    for pair in (pair for pair in real_pairs("instruction") if pair.name in FITTED_PAIRS):
        zones = divide(Mask(np.uint8(255) * ~pair.protected, "boxes"), contract)
        aligned = normalize_pair(load_picture(pair.source), load_picture(pair.candidate), zones, contract)
        kept = resized(zones.protected & ~pair.doubtful, aligned.source.size)
        yield aligned.source.rgb8(), aligned.candidate.rgb8(), kept if aligned.seen is None else kept & aligned.seen


def noise_bounds(trips: Sequence[RoundTrip], rng: np.random.Generator) -> dict[str, np.ndarray]:
    """For each band and texture: the noise of all round trips, of the worst, and the boldest cell of any."""
    everywhere = np.ones(trips[0].tile.shape[:2], bool)
    measured = [
        framed_cells(trip.tile, candidate, everywhere)
        for trip in trips
        if not trip.marks
        for candidate in (trip.decoded, lossy(trip.decoded, rng))
    ]
    *usual, boldest = np.stack([_by_texture(measured, band, (*QUANTILES, 1)) for band in BANDS], axis=1)
    usual = np.array(usual)
    worst = np.max([noise_tables(cells, usual) for cells in measured], axis=0)
    return {"usual": usual, "worst": np.maximum.accumulate(worst, axis=-1), "boldest": boldest + 12}  # a third more


def _by_texture(measured: Sequence[Cells], band: int, quantiles: Sequence[float]) -> np.ndarray:
    texture = np.concatenate([lesser_texture(cells, band).ravel() for cells in measured])
    size = np.concatenate([cells.planes[band + 2].ravel() for cells in measured])
    centers = [center for center in range(5, 256, 10) if np.count_nonzero(texture // 10 == center // 10) >= 100]
    found = np.array([np.quantile(size[texture // 10 == center // 10], quantiles) for center in centers]).T
    return np.array([np.interp(range(256), centers, np.maximum.accumulate(row)) for row in found]).astype(np.uint8)


def loss(odds: torch.Tensor, change: torch.Tensor, plain: torch.Tensor, clean: torch.Tensor) -> torch.Tensor:
    """For each example. It is flagged by its worst clean cells, and a change is found by its best one."""
    alarms = functional.softplus(odds.masked_fill(~clean, -50).logsumexp(1))
    each = change[:, None] == torch.arange(1, MOST_CHANGES + 1)[:, None]
    odds, plain = odds[:, None], each & plain[:, None]
    # Some changes cannot be told from noise, and some noise garbles print, so either cost grows ever more slowly.
    misses = functional.softplus(-torch.where(each, odds, -50).amax(2)).log1p() * each.any(2)
    outlines = (functional.softplus(-odds) * plain).sum(2) / plain.sum(2).clamp(min=1)  # so that a box covers it
    return 3 * (alarms / 3).log1p() + (misses + 0.05 * outlines).sum(1)


def fit(found: Sequence[Example], rng: np.random.Generator) -> dict[str, np.ndarray]:
    torch.manual_seed(0)
    sample = torch.from_numpy(np.concatenate([example.inputs[:40] for example in found])).float()
    variances, axes = torch.linalg.eigh(sample.T.cov())
    center, whitening = sample.mean(0), axes / (variances + 25).sqrt()
    layers = {"first": nn.Linear(len(center), 64), "second": nn.Linear(64, 32), "score": nn.Linear(32, 1)}

    def dense() -> list[tuple[torch.Tensor, torch.Tensor]]:
        """As `verifier.change.network` runs them, with the whitening of the inputs folded in."""
        (first, bias), second, (score, last) = ((layer.weight.T, layer.bias) for layer in layers.values())
        return [(whitening @ first, bias - center @ whitening @ first), second, (4 * score, 4 * last - 6)]

    optimizer = torch.optim.AdamW(nn.ModuleDict(layers).parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.006, total_steps=_STEPS, pct_start=0.05)
    recent = torch.full((len(found),), 6.0)  # each example's last loss: the harder ones are drawn more often
    for step in range(_STEPS):
        batch = torch.multinomial(recent + 1, _BATCH)
        chosen = [_thinned(found[index], rng) for index in batch.tolist()]
        inputs, *labels = ([torch.from_numpy(part) for part in column] for column in zip(*chosen, strict=True))
        values = torch.cat(inputs).float()
        for number, (matrix, bias) in enumerate(dense()):
            values = torch.addmm(bias, values.relu() if number else values, matrix)
        odds = values[:, 0].split([len(part) for part in inputs])
        cost = loss(*(nn.utils.rnn.pad_sequence(parts, batch_first=True) for parts in (list(odds), *labels)))
        optimizer.zero_grad()
        cost.mean().backward()
        nn.utils.clip_grad_norm_(optimizer.param_groups[0]["params"], 5)
        optimizer.step()
        schedule.step()
        recent[batch] = cost.detach().clamp(max=6)
        if step % 1000 == 999:
            print(f"step {step + 1}: loss {recent.mean():.3f}", flush=True)
    made = {}
    for name, (matrix, bias) in zip(layers, dense(), strict=True):
        made |= {name: matrix.detach().numpy(), f"{name}_bias": bias.detach().numpy()}
    return made | {"score": made["score"] / _ODDS_A_STEP, "score_bias": (made["score_bias"] - EDGE_ODDS) / _ODDS_A_STEP}


def _thinned(example: Example, rng: np.random.Generator) -> Example:
    """A large change has many cells, and a few of them teach as much."""
    crowd = np.bincount(example.change)[example.change]
    kept = example.clean | ((example.change > 0) & (rng.random(len(crowd)) * crowd < 40))
    kept &= rng.random(len(kept)) * kept.sum() < 2 * _MOST_CELLS
    kept[0] = True
    return Example(*(column[kept] for column in example))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.drift.fitting", description=__doc__)
    parser.add_argument("folder", type=Path, help="where the round trips are kept")
    folder, rng = parser.parse_args().folder, np.random.default_rng(0)
    if differing := set(hashed_inputs().splitlines()) ^ set(INPUTS.read_text().splitlines()):
        raise SystemExit(f"These inputs are not those of {INPUTS}: {sorted({line.split()[1] for line in differing})}")
    trips = list(round_trips("fitting", "sd-vae", folder))
    bounds = noise_bounds(trips, rng)
    weights().update(bounds)  # the examples are measured against them
    photos = [np.asarray(photo) for _, photo in photographs("fitting")]
    found = [one for one in examples(trips, photos, list(real_outputs()), _EXAMPLES, rng) if len(one.inputs)]
    np.savez(FILE, **bounds, **fit(found, rng))


if __name__ == "__main__":
    main()
