"""Fit the network that tells a palm's relief from paper's. `make relief-model` runs this."""

import argparse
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

CHANNELS = 5
BATCH = 128
RATE = 4e-3
EASY_CHANCE = 0.07
BLENDED = 0.35  # of the examples in a batch
# These must never pass, while a creased print may do so once in a hundred times.
NEVER, NEVER_WEIGHT = ("flat", "bent", "held", "screen", "satin-flat", "satin-bent"), 3.0


def network() -> nn.Module:
    def layer(inputs: int, outputs: int, size: int, stride: int) -> list[nn.Module]:
        convolution = nn.Conv2d(inputs, outputs, size, stride, 1, bias=False)
        return [convolution, nn.BatchNorm2d(outputs), nn.ReLU()]

    return nn.Sequential(
        *layer(CHANNELS, 24, 4, 2),
        *layer(24, 40, 3, 2),
        *layer(40, 40, 3, 1),
        *layer(40, 48, 3, 2),
        nn.Flatten(),
        nn.Dropout(0.15),
        nn.Linear(48 * (CELLS // 8) ** 2, 48),
        nn.ReLU(),
        nn.Linear(48, 1),
    )


def fit(examples: np.ndarray, kinds: Sequence[str], steps: int) -> nn.Module:
    """Examples that were hard when last seen are drawn more often, and weigh that much less."""
    torch.manual_seed(0)
    inputs = torch.from_numpy(examples)
    is_palm = torch.tensor([kind in PALMS for kind in kinds])
    weights = torch.tensor([NEVER_WEIGHT if kind in NEVER else 1.0 for kind in kinds])
    model = network().to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, steps, pct_start=0.08)
    hardness, total = torch.full((len(inputs),), 0.5), 0.0
    for step in range(1, steps + 1):
        chances = hardness.clamp(max=0.5) + EASY_CHANCE
        chosen = torch.multinomial(chances, BATCH, replacement=True)
        labels = is_palm[chosen]
        batch = _varied(_blended(inputs[chosen].float(), labels), labels)
        odds = model(batch.contiguous(memory_format=torch.channels_last))[:, 0]
        losses = functional.binary_cross_entropy_with_logits(odds, labels.float(), reduction="none")
        loss = (losses * weights[chosen] * chances.mean() / chances[chosen]).mean()
        hardness[chosen] = 0.3 * hardness[chosen] + 0.7 * losses.detach().sqrt()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        total += loss.item()
        if step % 500 == 0:
            print(f"step {step} of {steps}: loss {total / 500:.4f}", flush=True)
            total = 0.0
    return model.eval()


def _blended(batch: torch.Tensor, is_palm: torch.Tensor) -> torch.Tensor:
    """Make new shapes: add another print's relief to a print's, or add or subtract a palm's."""
    for members, least, most in ((is_palm, -0.35, 0.5), (~is_palm, 0.0, 0.8)):
        chosen = torch.nonzero(members & (torch.rand(len(batch)) < BLENDED))[:, 0]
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
    batch[half[0]] = batch[half[0]].flip(3) * torch.tensor([-1, 1, 1, -1, 1])[:, None, None]
    turned = half[1] & ~is_palm
    batch[turned] = batch[turned].flip(2) * torch.tensor([1, -1, 1, 1, -1])[:, None, None]
    turned = half[2] & ~is_palm
    batch[turned] = batch[turned].transpose(2, 3)[:, [1, 0, 2, 4, 3]]
    # A shift of a cell or two keeps the network from learning examples by heart.
    x, y = torch.randint(0, 3, (2,)).tolist()
    return functional.pad(batch, (1, 1, 1, 1), "replicate")[:, :, y : y + CELLS, x : x + CELLS]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("cache", type=Path, help="where rendered examples are kept")
    parser.add_argument("--output", type=Path, default=SHIPPED)
    parser.add_argument("--without", nargs="*", default=[], help="kinds of shape to leave out")
    parser.add_argument("--rounds", type=int, default=5, help="of 100 examples for each share")
    parser.add_argument("--steps", type=int, default=7000)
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
    torch.onnx.export(model, sample, arguments.output, input_names=["slopes"], dynamo=False)


if __name__ == "__main__":
    main()
