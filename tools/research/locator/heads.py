"""Our own small networks, which read the frozen trunks' features, and what they are fitted to."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from device.pipeline.locate import find
from device.pipeline.locate.pose import CORNERS

UNITS = torch.tensor([0.1] * 6 + [3.0])  # the usual sizes of the refiner's answers
MASKED = 16  # examples of each batch that teach the skin mask, which is costly and learns fast


def _layer(inputs: int, outputs: int, size: int) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, size, padding=size // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


class FinderHead(nn.Module):
    """Each cell votes: its strength, the offset to the palm, the direction, the log size.

    The trunk's own opinion passes through unfitted: it knows far more of the world than we show it.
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
