"""Exports a model with as many free sizes as it allows, and checks the file against it."""

from __future__ import annotations

import contextlib
import copy
import dataclasses
import json
import math
import random
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from moduscope.detectors import exportable_boxes, lists_boxes
from moduscope.messages import ExportError, describe
from moduscope.modules import noting_modules
from moduscope.source import Example, Json

if TYPE_CHECKING:
    from torch import Tensor, nn
    from torch.export import ExportedProgram

TOLERANCE = 1e-4
REDUCED_TOLERANCE = 2e-2

Result = TypeVar("Result")


def require_torch() -> None:
    import torch

    if torch.__version__ < "2.11":
        raise ExportError(f"{sys.executable} has PyTorch {torch.__version__}; 2.11 is needed")


@contextlib.contextmanager
def isolated() -> Iterator[None]:
    """Keeps the caller's modes out of the export, and the export out of its random numbers."""
    import torch

    with contextlib.ExitStack() as stack:
        stack.enter_context(torch.random.fork_rng(devices=[]))
        stack.enter_context(torch.inference_mode(False))
        stack.enter_context(torch.autocast("cpu", enabled=False))
        stack.callback(random.setstate, random.getstate())
        # Attention's fast path, which export never takes, gives other values at padded positions.
        attention = torch.backends.mha
        stack.callback(attention.set_fastpath_enabled, attention.get_fastpath_enabled())
        attention.set_fastpath_enabled(False)
        torch.default_generator.manual_seed(0)
        yield


def plain(value: object) -> object:
    """An output as dicts, tuples and tensors: any other class loads only where it is registered."""
    from torch import Tensor

    if hasattr(value, "_asdict"):
        value = value._asdict()
    elif dataclasses.is_dataclass(value) and not isinstance(value, Mapping):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        entries = ((key, plain(value[key])) for key in sorted(value, key=lambda k: k != "logits"))
        return {key: entry for key, entry in entries if entry is not None}
    if isinstance(value, tuple | list):
        return tuple(map(plain, value))
    return value if isinstance(value, Tensor) else None


def tensors_in(value: object) -> list[Tensor]:
    from torch import Tensor
    from torch.utils._pytree import tree_leaves

    return [leaf for leaf in tree_leaves(value) if isinstance(leaf, Tensor)]


def shapes_of(example: Example) -> str:
    return ", ".join(dict.fromkeys(str(list(tensor.shape)) for tensor in tensors_in(example)))


def run(model: nn.Module, example: Example) -> list[Tensor]:
    import torch

    # A forward pass may overwrite its input, or draw random numbers even in eval mode.
    args, kwargs = copy.deepcopy(example)
    torch.default_generator.manual_seed(0)
    with torch.no_grad():
        return [tensor.clone() for tensor in tensors_in(plain(model(*args, **kwargs)))]


def relative_error(actual: Tensor, expected: Tensor) -> float:
    if (actual.shape, actual.dtype) != (expected.shape, expected.dtype):
        return math.inf
    differs = (actual != expected) & ~(actual.isnan() & expected.isnan())
    if not differs.any():
        return 0.0
    if not expected.is_complex():
        actual, expected = actual.double(), expected.double()
    difference = (actual - expected)[differs].abs().max()
    scale = expected.abs().nan_to_num(0, 0).max()
    return float((difference / scale).nan_to_num(math.inf, math.inf))


def free_axes(tensor: Tensor, example: Example, count: int) -> range:
    """Which of the first `count` of batch and sequence length are axes of this input."""
    inputs = [t for t in tensors_in(example) if t.ndim]
    if not tensor.ndim or len(tensor) != len(inputs[0]):
        return range(0)
    tokens = [t.shape for t in inputs if t.ndim == 2 and not t.is_floating_point()]
    is_waveform = tensor.ndim == 2 and tensor is example[1].get("input_values")
    return range(min(count, 2 if is_waveform or tensor.shape in tokens else 1))


def resized(example: Example, *sizes: Callable[[int], int]) -> Example:
    """The example cut or repeated to a new batch size and, with a second function, length."""
    import torch
    from torch.utils._pytree import tree_map_only

    def resize(tensor: Tensor) -> Tensor:
        for axis in free_axes(tensor, example, len(sizes)):
            size = tensor.shape[axis]
            tensor = tensor.index_select(axis, torch.arange(sizes[axis](size)) % size)
        return tensor.clone()

    result: Example = tree_map_only(torch.Tensor, resize, example)
    return result


def with_sides(example: Example, height: float, width: float) -> Example:
    """The example with its images stretched by these factors."""
    import torch
    from torch.utils._pytree import tree_map_only

    def stretch(tensor: Tensor) -> Tensor:
        if tensor.ndim != 4:
            return tensor
        return torch.nn.functional.interpolate(tensor, scale_factor=(height, width))

    result: Example = tree_map_only(torch.Tensor, stretch, example)
    return result


def trials(example: Example, axes: int) -> list[Example]:
    """The example, one of other sizes with padding, and a batch of one where that is free."""
    # A shorter sequence, because the example may already fill the table of positions.
    other = resized(example, *[lambda n: n + 2, lambda n: n - 1 if n > 2 else n + 1][:axes])
    for mask in tensors_in(other[1].get("attention_mask")):
        if mask.ndim == 2:
            mask[-1, mask.shape[1] // 2 + 1 :] = 0
    return [example, other, resized(example, lambda _: 1)] if axes else [example, other]


def export(model: nn.Module, example: Example, axes: int, frees_sides: bool) -> ExportedProgram:
    import torch

    # Export takes a size of 1 for a constant.
    args, kwargs = traced = resized(example, *[lambda n: max(n, 2)] * axes)
    shapes = torch.export.ShapesCollection()
    for tensor in tensors_in(traced):
        sides = (2, 3) if frees_sides and tensor.ndim == 4 else ()
        free = [*free_axes(tensor, traced, axes), *sides]
        shapes[tensor] = dict.fromkeys(free, torch.export.Dim.DYNAMIC)
    # A hook, because a wrapping module would put its own name before every path.
    with (
        model.register_forward_hook(lambda _module, _inputs, output: plain(output)),
        exportable_boxes(),
    ):
        program = torch.export.export(model, args, kwargs, dynamic_shapes=shapes, strict=False)
    program.example_inputs = example
    return program


def check(model: nn.Module, examples: list[Example], exported: nn.Module) -> list[Tensor]:
    """Compares the two, and returns the model's outputs on the first example."""
    outputs = []
    for example in examples:
        outputs.append(run(model, example))
        for actual, expected in zip(run(exported, example), outputs[-1], strict=False):
            error = relative_error(actual, expected)
            if error > (REDUCED_TOLERANCE if expected.itemsize == 2 else TOLERANCE):
                raise ExportError(
                    "the exported model's outputs differ from the original's by a relative "
                    f"{error:.2g} on input of shape {shapes_of(example)}"
                )
    return outputs[0]


def with_free_axes(
    model: nn.Module, example: Example, attempt: Callable[[int], Result]
) -> tuple[Result, list[str]]:
    """The first attempt that succeeds, with ever fewer free axes, and a warning if it has fewer."""
    axes = max((len(free_axes(t, example, 2)) for t in tensors_in(example)), default=0)
    axes = 0 if lists_boxes(model) else axes
    cautions: list[str] = []
    while True:
        try:
            return attempt(axes), cautions
        except Exception as error:
            if not axes or isinstance(error, OSError):
                raise
            fixed = "sequence length is" if axes == 2 else "input sizes are"
            cautions = [f"The {fixed} fixed, as in {shapes_of(example)}: {describe(error)}"]
            axes -= 1


def wide_and_tall(example: Example) -> list[Example]:
    return [with_sides(example, *factors) for factors in ((0.7, 1.45), (1.3, 1))]


def write(
    model: nn.Module,
    example: Example,
    path: Path,
    metadata: Json,
    on_check: Callable[[], None] = lambda: None,
    frees_sides: bool = False,
) -> tuple[list[Tensor], list[str]]:
    """Exports with as many free sizes as pass the check. Returns the outputs, and warnings."""
    import torch

    model.eval()
    with noting_modules(model) as modules:
        if not run(model, example):
            raise ExportError("the model returns no tensor")
    known = {key: value for key, value in metadata.items() if value}
    extra = {"moduscope.json": json.dumps({"version": 1, **known, "modules": modules})}
    others = wide_and_tall(example) if frees_sides else []

    def attempt(axes: int) -> list[Tensor]:
        with path.open("wb") as file:
            torch.export.save(export(model, example, axes, frees_sides), file, extra_files=extra)
        on_check()
        with path.open("rb") as file:
            return check(model, trials(example, axes) + others, torch.export.load(file).module())

    return with_free_axes(model, example, attempt)
