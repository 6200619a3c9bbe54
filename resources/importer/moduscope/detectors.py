"""What it takes to export torchvision's detectors, whose numbers of boxes depend on the image."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator, Sized
from typing import TYPE_CHECKING
from unittest import mock

from moduscope.source import Source

if TYPE_CHECKING:
    from torch import Tensor, nn


def lists_boxes(model: nn.Module) -> bool:
    """Such a model has outputs of its own for each image, so its graph is for one image."""
    return any(type(module).__name__ == "GeneralizedRCNNTransform" for module in model.modules())


def describe_detector(source: Source, has_shapes: bool) -> None:
    """Such a model resizes and normalises images itself."""
    import torch

    source.metadata.update(task="detection", preprocessing={"mean": [0] * 3, "std": [1] * 3})
    if not has_shapes:
        source.example = (torch.rand(1, 3, 360, 480),), {}
        source.has_free_sides = True


def batched_nms(boxes: Tensor, scores: Tensor, classes: Tensor, threshold: float) -> Tensor:
    """Moves the classes apart, in float64 so that nothing rounds, and never asks for a count."""
    import torch
    import torchvision

    exact = boxes.double()
    span = torch.cat([exact.flatten(), exact.new_zeros(1)]).max() + 1
    kept: Tensor = torchvision.ops.nms(exact + classes[:, None] * span, scores.double(), threshold)
    return kept


def length(value: Sized) -> int:
    """Python's `len` insists on a plain number."""
    return value.shape[0] if hasattr(value, "shape") else len(value)


@contextlib.contextmanager
def exportable_boxes() -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        if "torchvision.models.detection" in sys.modules:
            stack.enter_context(mock.patch("torchvision.ops.boxes.batched_nms", batched_nms))
            for module in ("ops.poolers", "models.detection.roi_heads"):
                stack.enter_context(mock.patch(f"torchvision.{module}.len", length, create=True))
        yield
