"""Fits a head to features that a trunk gave once, and writes it as ONNX in half precision."""

import io
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import onnx
import torch
from numpy.random import Generator
from onnx import TensorProto, helper, numpy_helper

from device.pipeline.locate.network import Network
from tools.research.locator.examples import Example
from tools.research.locator.heads import FinderHead, RefinerHead
from tools.research.locator.label import Labelled

Head = FinderHead | RefinerHead
BATCH = 64


@dataclass(frozen=True)
class Lessons:
    hands: np.ndarray  # for each example, the index of the hand that it shows
    features: list[np.ndarray]
    answers: list[np.ndarray]


def prepare(
    hands: list[Labelled],
    example: Callable[[Labelled, Generator], Example],
    trunk: Network,
    count: int,
) -> Lessons:
    random = np.random.default_rng(0)
    chosen = random.integers(len(hands), size=count)
    columns: list[np.ndarray] = []
    for row, index in enumerate(chosen):
        image, answers = example(hands[index], random)
        parts = [*trunk(image[None]), *answers]
        columns = columns or [np.empty((count, *part.shape), np.float16) for part in parts]
        for column, part in zip(columns, parts, strict=True):
            column[row] = part
    return Lessons(chosen, columns[: -len(answers)], columns[-len(answers) :])


def fit(kind: type[Head], lessons: Lessons, allowed: np.ndarray, steps: int) -> bytes:
    """`allowed` says of each hand whether this head may learn from it."""
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    rows = np.flatnonzero(allowed[lessons.hands])
    head = kind().to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(head.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, steps, pct_start=0.1)
    for _ in range(steps):
        batch = random.choice(rows, BATCH)
        loss = head.loss(*head(*_take(lessons.features, batch)), *_take(lessons.answers, batch))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return _export(head.eval(), _take(lessons.features, rows[:1]))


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
