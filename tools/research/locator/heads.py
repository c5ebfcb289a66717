"""Our own small networks, which read the frozen trunks' features, and their training."""

import io
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import onnx
import torch
from numpy.random import Generator
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn
from torch.nn import functional

from device.pipeline.locate import find
from device.pipeline.locate.network import Network
from device.pipeline.locate.pose import CORNERS
from tools.research.locator.examples import Example
from tools.research.locator.label import Labelled

UNITS = torch.tensor([0.1] * 6 + [3.0])  # the usual sizes of the refiner's answers
MASKED = 16  # examples of each batch that teach the skin mask, which is costly and learns fast

BATCH = 64


def _layer(inputs: int, outputs: int, size: int) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, size, padding=size // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


class FinderHead(nn.Module):
    """Each cell votes: its strength, the offset to the palm, the direction, the log size.

    The trunk's own score passes through unchanged, as it was trained on far more scenes.
    """

    outputs = ("votes", "opinion")

    def __init__(self) -> None:
        super().__init__()
        self.mix = _layer(512, 64, 1)
        self.spread = nn.Sequential(_layer(64, 48, 3), _layer(48, 64, 3))
        self.vote = nn.Conv2d(64, 6, 1)

    def forward(self, shallow: Tensor, deep: Tensor, opinion: Tensor) -> tuple[Tensor, Tensor]:
        mixed = self.mix(torch.cat([shallow, deep], 1))
        return self.vote(mixed + self.spread(mixed)), opinion

    @staticmethod
    def loss(votes: Tensor, _opinion: Tensor, answer: Tensor) -> Tensor:
        steps = torch.arange(votes.shape[-1]) + 0.5
        cells = torch.stack(torch.meshgrid(steps, steps, indexing="xy")).flatten(1)
        votes, answer = votes.flatten(2), answer[:, :, None]
        present = answer[:, 5]
        offsets = (answer[:, :2] + 0.5) / find.CELL - cells
        side = answer[:, 4].exp() * find.USUAL_SIDE / find.CELL
        near = (-offsets.square().sum(1) / (0.15 * side.square() + 0.2)).softmax(1) * present
        strengths = functional.pad(votes[:, 0], (0, 1))  # the last is the vote for no palm
        choice = functional.cross_entropy(strengths, torch.cat([near, 1 - present], 1))
        errors = (votes[:, 1:3] - offsets).abs().sum(1) / side.clamp(min=1)
        errors = errors + (votes[:, 3:] - answer[:, 2:5]).abs().sum(1)
        return choice + 2 * (near * errors).sum(1).mean()


class RefinerHead(nn.Module):
    """Six numbers of correction and the log-odds of a palm; and the log-odds of skin."""

    outputs = ("answer", "skin")

    def __init__(self) -> None:
        super().__init__()
        self.shrink = nn.Conv2d(24, 48, 2, stride=2)
        self.mix = _layer(48 + 48 + 64 + 112, 64, 1)
        self.spread = nn.Sequential(_layer(64, 48, 3), _layer(48, 64, 3))
        self.gather = nn.Sequential(_layer(64, 20, 1), nn.Flatten())
        self.recall = nn.Sequential(nn.Linear(672, 32), nn.BatchNorm1d(32), nn.ReLU())
        self.decide = nn.Sequential(nn.Linear(752, 96), nn.BatchNorm1d(96), nn.ReLU())
        self.answer = nn.Linear(96, 7)
        self.coarse = nn.Sequential(nn.Conv2d(64, 32, 1), nn.PixelShuffle(2))
        self.middle = _layer(24 + 8, 8, 3)
        self.fine = nn.Sequential(_layer(16 + 8, 16, 1), nn.Conv2d(16, 1, 1))

    def forward(
        self,
        fourth: Tensor,
        eighth: Tensor,
        early: Tensor,
        late: Tensor,
        deep: Tensor,
        all_: Tensor,
    ) -> tuple[Tensor, Tensor]:
        scales = [self.shrink(eighth), early, late, functional.interpolate(deep, scale_factor=2.0)]
        mixed = self.mix(torch.cat(scales, 1))
        mixed = mixed + self.spread(mixed)
        decided = self.decide(torch.cat([self.gather(mixed), self.recall(all_)], 1))
        answer = self.answer(decided) * UNITS
        middle = self.middle(torch.cat([eighth[:MASKED], self.coarse(mixed[:MASKED])], 1))
        middle = functional.interpolate(middle, scale_factor=2.0)
        return answer, self.fine(torch.cat([fourth[:MASKED], middle], 1))

    @staticmethod
    def loss(answer: Tensor, skin: Tensor, true_answer: Tensor, true_skin: Tensor) -> Tensor:
        present = true_answer[:, 6]
        corners = functional.pad(torch.tensor(CORNERS, dtype=torch.float32), (0, 1), value=1.0)
        misses = ((answer - true_answer)[:, :6].reshape(-1, 2, 3) @ corners.T).norm(dim=1).mean(1)
        # The logarithm favours the last pixel of an easy example over a hopeless one.
        placing = (present * torch.log1p(misses / 0.05)).mean()
        judging = functional.binary_cross_entropy_with_logits(answer[:, 6], present)
        masking = functional.binary_cross_entropy_with_logits(
            skin, true_skin[:MASKED], present[:MASKED, None, None, None]
        )
        return 2 * placing + 2 * judging + 3 * masking


Head = FinderHead | RefinerHead


@dataclass(frozen=True)
class TrainingSet:
    hands: np.ndarray  # for each example, the index of the hand that it shows
    features: list[np.ndarray]
    answers: list[np.ndarray]


def prepare(
    hands: list[Labelled],
    example: Callable[[Labelled, Generator], Example],
    trunk: Network,
    count: int,
) -> TrainingSet:
    random = np.random.default_rng(0)
    chosen = random.integers(len(hands), size=count)
    columns: list[np.ndarray] = []
    for row, index in enumerate(chosen):
        image, answers = example(hands[index], random)
        parts = [*trunk(image[None]), *answers]
        columns = columns or [np.empty((count, *part.shape), np.float16) for part in parts]
        for column, part in zip(columns, parts, strict=True):
            column[row] = part
    return TrainingSet(chosen, columns[: -len(answers)], columns[-len(answers) :])


def fit(kind: type[Head], examples: TrainingSet, allowed: np.ndarray, steps: int) -> bytes:
    """Fits a head to the hands that are `allowed`, and returns it as ONNX in half precision."""
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    rows = np.flatnonzero(allowed[examples.hands])
    head = kind().to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(head.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, steps, pct_start=0.1)
    for _ in range(steps):
        batch = random.choice(rows, BATCH)
        loss = head.loss(*head(*_take(examples.features, batch)), *_take(examples.answers, batch))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return _export(head.eval(), _take(examples.features, rows[:1]))


def _take(columns: list[np.ndarray], rows: np.ndarray) -> list[torch.Tensor]:
    taken = [torch.from_numpy(column[rows]).float() for column in columns]
    return [t.contiguous(memory_format=torch.channels_last) if t.ndim == 4 else t for t in taken]


def _export(head: Head, features: list[torch.Tensor]) -> bytes:
    names = [f"features{index}" for index in range(len(features))]
    free = {name: {2: "height", 3: "width"} for name in names if isinstance(head, FinderHead)}
    written = io.BytesIO()
    torch.onnx.export(
        head,
        tuple(features),
        written,
        input_names=names,
        output_names=list(head.outputs),
        dynamic_axes=free,
        opset_version=17,
        dynamo=False,
    )
    model = onnx.load_from_string(written.getvalue())
    for weights in model.graph.initializer:
        values, name = numpy_helper.to_array(weights), weights.name
        if values.ndim > 1:
            weights.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            widen = helper.make_node("Cast", [weights.name], [name], to=TensorProto.FLOAT)
            model.graph.node.insert(0, widen)
    return model.SerializeToString()
