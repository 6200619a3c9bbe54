"""Finds an input that a model accepts, and fits the metadata to it."""

from __future__ import annotations

import contextlib
import functools
import inspect
from typing import TYPE_CHECKING

from moduscope.detectors import describe_detector, lists_boxes
from moduscope.exporting import run, shapes_of, tensors_in
from moduscope.messages import ExportError, describe
from moduscope.source import Example, Json, Shape, Source

if TYPE_CHECKING:
    from torch import Tensor, nn


def made_up(model: nn.Module, shape: Shape, name: str = "") -> Tensor:
    import torch

    sizes, dtype_name = shape
    floats = (p.dtype for p in model.parameters() if p.is_floating_point())
    dtype = getattr(torch, dtype_name, None) if dtype_name else next(floats, torch.float32)
    if not isinstance(dtype, torch.dtype):
        raise ExportError(f"'{dtype_name}' is not a dtype such as float32, int64 or bool")
    if dtype == torch.bool:
        # True means "attend" in some masks and "ignore" in others; a row of either alone gives NaN.
        return (torch.arange(sizes[-1]) % 2 == 0).expand(sizes).clone()
    if "mask" in name:
        return torch.ones(sizes, dtype=dtype)
    if dtype.is_floating_point or dtype.is_complex:
        return torch.randn(sizes, dtype=dtype)
    tables = [m.num_embeddings for m in model.modules() if isinstance(m, torch.nn.Embedding)]
    return torch.randint(min([*tables, 100]), sizes, dtype=dtype)


def likely_shapes(model: nn.Module) -> list[Shape]:
    from torch import nn

    for layer in model.modules():
        if isinstance(layer, nn.Embedding):
            return [((1, length), "int64") for length in (16, 4)]
        if isinstance(layer, nn.Linear):
            return [((1, layer.in_features), "")]
        if isinstance(layer, nn.RNNBase):
            return [((1, 16, layer.input_size), "")]
        if isinstance(layer, nn.Conv1d | nn.Conv2d | nn.Conv3d):
            rank = len(layer.kernel_size)
            sides = (32,) if rank == 3 else (224, 32, 28, 64)
            return [((1, layer.in_channels, *[side] * rank), "") for side in sides]
    return []


def choose_example(source: Source, shapes: list[Shape]) -> tuple[Example, Tensor]:
    """An input that the model accepts, and its first output."""
    model = source.model
    if lists_boxes(model):
        describe_detector(source, has_shapes=bool(shapes))
    guesses = [] if source.example else likely_shapes(model)
    candidates: list[Example]
    if source.example:
        candidates = [source.example]
    elif shapes:
        if guesses and not shapes[0][1]:
            shapes = [(shapes[0][0], guesses[0][1]), *shapes[1:]]
        names = [*inspect.signature(model.forward).parameters, *[""] * len(shapes)]
        candidates = [(tuple(map(functools.partial(made_up, model), shapes, names)), {})]
    else:
        candidates = [((made_up(model, guess),), {}) for guess in guesses]
    failure, cause = "the shape of the model's input is not known", None
    for example in candidates:
        try:
            outputs = run(model, example)
        except Exception as error:
            if cause is None:
                failure = f"the model fails on input {shapes_of(example)}: {describe(error)}"
                cause = error
            continue
        if not outputs:
            raise ExportError("the model returns no tensor")
        if guesses and not shapes:
            source.notes.append(
                f"Guessed the input shape {shapes_of(example)}; --input-shape sets another."
            )
        return example, outputs[0]
    advice = "; give --input-shape for each input, such as 1,3,224,224 or 1,16:int64"
    raise ExportError(failure + ("" if shapes else advice)) from cause


def fit_sizing(steps: Json, size: list[int]) -> None:
    resize = steps.get("resize", size)
    crop = steps.get("crop") or ([resize] * 2 if isinstance(resize, int) else resize)
    if isinstance(resize, int):
        steps.update(resize=max(resize * size[i] // crop[i] for i in (0, 1)), crop=size)
    else:
        steps["resize"] = [resize[i] * size[i] // crop[i] for i in (0, 1)]
        if "crop" in steps:
            steps["crop"] = size


def fit_metadata(source: Source, example: Example, classes: list[int]) -> None:
    """Adapts a library's defaults to the input size and the head that the model really has."""
    metadata = source.metadata
    names = metadata.get("class_names") or []
    is_detector = metadata.get("task") == "detection"  # its outputs need not have a place for each
    if len(names) not in classes and not is_detector:
        metadata.pop("class_names", None)
    elif len(names) == 1000 and names[0].startswith("tench"):
        aliases = [name.split(", ") for name in names]
        with contextlib.suppress(ImportError):
            from timm.data.imagenet_info import ImageNetInfo

            info = ImageNetInfo("imagenet-1k")
            for known, wordnet_id in zip(aliases, info.label_names(), strict=True):
                known[:0] = [wordnet_id, *info.label_name_to_description(wordnet_id).split(", ")]
        metadata["class_aliases"] = [
            [alias for alias in dict.fromkeys(known) if alias != name]
            for name, known in zip(names, aliases, strict=True)
        ]

    steps = metadata.get("preprocessing")
    image = next((tensor for tensor in tensors_in(example) if tensor.ndim == 4), None)
    if not steps or image is None:
        metadata.pop("preprocessing", None)
        return
    _, channels, *size = image.shape
    if not source.has_free_sides and is_detector and "crop" not in steps:
        steps["resize"] = size  # a crop would cut objects away
    elif not source.has_free_sides:
        fit_sizing(steps, size)
    if "mean" in steps and len(steps["mean"]) not in (1, channels):
        del steps["mean"], steps["std"]
