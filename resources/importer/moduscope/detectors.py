"""What it takes to export torchvision's detectors, whose numbers of boxes depend on the image."""

from __future__ import annotations

import contextlib
import functools
import sys
from collections.abc import Iterator, Sized
from typing import TYPE_CHECKING, Any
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


def smallest(*values: Any) -> Any:  # noqa: ANN401
    """Python's `min` would tie the graph to the images for which the same one is smaller."""
    import torch

    return functools.reduce(torch.sym_min, values if len(values) > 1 else values[0])


def batch_images(_: object, images: list[Tensor], size_divisible: int = 32) -> Tensor:
    """Pads the one image, with no `float` to fix its size."""
    import torch

    (image,) = images
    below, beside = (
        (side + size_divisible - 1) // size_divisible * size_divisible - side
        for side in image.shape[1:]
    )
    return torch.nn.functional.pad(image[None], (0, beside, 0, below))


def decode(coder: Any, offsets: Tensor, boxes: list[Tensor]) -> Tensor:  # noqa: ANN401
    """Without asking whether there are any boxes."""
    decoded: Tensor = coder.decode_single(offsets, boxes[0]).unflatten(
        1, (offsets.shape[1] // 4, 4)
    )
    return decoded


@functools.cache
def let_nms_keep_nothing() -> None:
    """torchvision tells the exporter that it keeps two boxes or more, which the graph asserts."""
    import torch

    def indices(boxes: Tensor, *_: object) -> Tensor:
        return boxes.new_empty(torch.library.get_ctx().new_dynamic_size(), dtype=torch.long)

    torch.library.register_fake("torchvision::nms", indices, allow_override=True)


@contextlib.contextmanager
def exportable_boxes() -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        if "torchvision.models.detection" in sys.modules:
            let_nms_keep_nothing()
            stack.enter_context(mock.patch("torchvision.ops.boxes.batched_nms", batched_nms))
            for name, function in {
                "ops.poolers.len": length,
                "models.detection.roi_heads.len": length,
                "models.detection.transform.min": smallest,
                "models.detection._utils.BoxCoder.decode": decode,
                "models.detection.transform.GeneralizedRCNNTransform.batch_images": batch_images,
            }.items():
                stack.enter_context(mock.patch(f"torchvision.{name}", function, create=True))
        yield
