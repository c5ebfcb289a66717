"""Fit the network that tells a palm's relief from paper's. `make relief-model` runs this."""

import argparse
import math
import zlib
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import nn
from torch.nn import functional

from device.capture.relief.slopes import CELLS
from device.models.relief import SHIPPED
from tools.research.relief.examples import PALMS, PRINTS, cached_examples

CHANNELS = 6
BATCH = 128
RATE = 4e-3
EASY_CHANCE = 0.05
BLENDED = 0.35  # of the examples in a batch
STEPS_A_DRAW = 50
# The network tells three classes apart. A plain print must never pass, while a creased one may do
# so once in a hundred times, so the odds against a plain one are made to count for more.
PALM, PLAIN, CREASED = range(3)
PLAIN_KINDS = ("flat", "bent", "held", "screen", "satin-flat", "satin-bent")
PLAIN_WEIGHT = 3.0


def network() -> nn.Module:
    def layer(inputs: int, outputs: int, size: int, stride: int) -> list[nn.Module]:
        convolution = nn.Conv2d(inputs, outputs, size, stride, 1, bias=False)
        return [convolution, nn.BatchNorm2d(outputs), nn.SiLU()]

    return nn.Sequential(
        *layer(CHANNELS, 32, 4, 2),
        *layer(32, 48, 3, 2),
        *layer(48, 48, 3, 1),
        *layer(48, 80, 3, 2),
        *layer(80, 64, 3, 1),
        nn.Flatten(),
        nn.Dropout(0.1),
        nn.Linear(64 * (CELLS // 8) ** 2, 64),
        nn.SiLU(),
        nn.Linear(64, 3),
    )


class PalmOdds(nn.Module):
    """From the three classes' scores to the log-odds of a palm."""

    def __init__(self, plain_weight: float = 1.0) -> None:
        super().__init__()
        self._plain_weight = plain_weight

    def forward(self, scores: torch.Tensor) -> torch.Tensor:
        plain = scores[:, PLAIN] + math.log(self._plain_weight)
        prints = torch.stack([plain, scores[:, CREASED]], 1)
        return scores[:, PALM, None] - prints.logsumexp(1, keepdim=True)


def fit(examples: np.ndarray, kinds: Sequence[str], steps: int) -> nn.Module:
    """Examples that were hard when last seen are drawn more often, and weigh that much less."""
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    inputs = torch.from_numpy(examples)
    named = dict.fromkeys(PALMS, PALM) | dict.fromkeys(PLAIN_KINDS, PLAIN)
    classes = torch.tensor([named.get(kind, CREASED) for kind in kinds])
    model = network().to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, steps, pct_start=0.08)
    hardness, total = torch.full((len(inputs),), 0.5), 0.0
    for step in range(steps):
        if step % STEPS_A_DRAW == 0:
            chances = hardness.clamp(max=0.5) + EASY_CHANCE
            draws = torch.multinomial(chances, STEPS_A_DRAW * BATCH, replacement=True)
            weights = chances.mean() / chances
        chosen = draws.view(-1, BATCH)[step % STEPS_A_DRAW]
        labels = classes[chosen]
        batch = _varied(_blended(inputs[chosen].float(), labels), labels == PALM)
        with torch.autocast("cpu", torch.bfloat16):
            scores = model(batch.contiguous(memory_format=torch.channels_last)).float()
        losses = functional.binary_cross_entropy_with_logits(
            PalmOdds()(scores)[:, 0], (labels == PALM).float(), reduction="none"
        )
        # Taking one kind of print for another is a small fault.
        mixed_up = functional.cross_entropy(scores, labels, reduction="none")
        loss = ((losses + 0.2 * mixed_up) * weights[chosen]).mean()
        hardness[chosen] = 0.3 * hardness[chosen] + 0.7 * losses.detach().sqrt()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        total += (losses * weights[chosen]).mean().item()
        if (step + 1) % 1000 == 0:
            print(f"step {step + 1} of {steps}: loss {total / 1000:.4f}", flush=True)
            total = 0.0
    return model.eval()


def _blended(batch: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    """Make new shapes: add another print's relief to a print's, or add or subtract a palm's."""
    for label, least, most in ((PALM, -0.35, 0.7), (PLAIN, 0.0, 0.4), (CREASED, 0.0, 0.8)):
        chosen = torch.nonzero((labels == label) & (torch.rand(len(batch)) < BLENDED))[:, 0]
        fields, seen = batch[chosen, :2].sinh(), batch[chosen, 2:3] != 0
        shares = torch.empty(len(chosen), 1, 1, 1).uniform_(least, most)
        blends = (fields + shares * fields.roll(1, 0)) * seen
        power = blends.square().sum((1, 2, 3), True) / seen.sum((1, 2, 3), True).clamp(min=1)
        batch[chosen, :2] = (blends / (power.sqrt() + 1e-6)).asinh()
    return batch


def _varied(batch: torch.Tensor, is_palm: torch.Tensor) -> torch.Tensor:
    """Either hand; and prints, which have no up or down, turned any way as well."""
    # Exchanging the axes or reversing one does the same to the field's components.
    half = torch.rand(3, len(batch)) < 0.5
    batch[half[0]] = batch[half[0]].flip(3) * torch.tensor([-1, 1, 1, -1, 1, 1])[:, None, None]
    turned = half[1] & ~is_palm
    batch[turned] = batch[turned].flip(2) * torch.tensor([1, -1, 1, 1, -1, 1])[:, None, None]
    turned = half[2] & ~is_palm
    batch[turned] = batch[turned].transpose(2, 3)[:, [1, 0, 2, 4, 3, 5]]
    # A shift of a cell or two keeps the network from learning examples by heart.
    x, y = torch.randint(0, 3, (2,)).tolist()
    return functional.pad(batch, (1, 1, 1, 1), "replicate")[:, :, y : y + CELLS, x : x + CELLS]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("cache", type=Path, help="where rendered examples are kept")
    parser.add_argument("--output", type=Path, default=SHIPPED)
    parser.add_argument("--without", nargs="*", default=[], help="kinds of shape to leave out")
    parser.add_argument("--rounds", type=int, default=12, help="of 100 examples for each share")
    parser.add_argument("--steps", type=int, default=20_000)
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    parts, kinds = [], []
    for number in range(arguments.rounds):
        for kind, share in (PALMS | PRINTS).items():
            if kind not in arguments.without:
                seed = zlib.crc32(f"{kind} {number}".encode())
                parts.append(
                    cached_examples(arguments.data, arguments.cache, kind, 100 * share, seed)
                )
                kinds += [kind] * len(parts[-1])
    model = fit(np.concatenate(parts), kinds, arguments.steps)
    sample = (torch.zeros(1, CHANNELS, CELLS, CELLS),)
    torch.onnx.export(
        nn.Sequential(model, PalmOdds(PLAIN_WEIGHT)).eval(),
        sample,
        arguments.output,
        input_names=["slopes"],
        dynamo=False,
    )


if __name__ == "__main__":
    main()
