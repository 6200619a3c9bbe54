"""Exports a graph without its weights, for images of any size where that can be had."""

from __future__ import annotations

import contextlib
import signal
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING
from unittest import mock

from moduscope.detectors import lists_boxes
from moduscope.exporting import (
    check,
    export,
    resized,
    run,
    shapes_of,
    tensors_in,
    trials,
    with_free_axes,
    with_sides,
)
from moduscope.source import Example, Source

if TYPE_CHECKING:
    from torch import nn
    from torch.export import ExportedProgram

# With symbolic sides, models that attend within windows keep the exporter busy for many minutes.
MOST_SECONDS = 40


class OutOfTime(BaseException):
    """Not an Exception, since the exporter catches those."""


@contextlib.contextmanager
def time_limit() -> Iterator[None]:
    def stop(*_: object) -> None:
        raise OutOfTime

    signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, MOST_SECONDS, 1)  # again, should one be caught
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def with_plain_padding() -> contextlib.AbstractContextManager[object]:
    """Computes timm's "same" padding without the true division that slows the exporter down."""
    import torch

    def padding(size: int, kernel: int, stride: int, dilation: int) -> int | torch.SymInt:
        needed = (kernel - 1) * dilation - (size - 1) % stride
        return needed if (kernel - 1) * dilation >= stride - 1 else torch.sym_max(needed, 0)

    if "timm.layers.padding" not in sys.modules:
        return contextlib.nullcontext()
    return mock.patch("timm.layers.padding.get_same_padding", padding)


def admit_small_images(program: ExportedProgram, model: nn.Module, example: Example) -> None:
    """The exporter rules out sizes that shrink to one pixel, as 32 does in most classifiers.

    That of PyTorch 2.11 also holds a pooling's input to the example's parity.
    """
    from torch.utils._sympy.value_ranges import ValueRanges

    *_, height, width = next(t for t in tensors_in(example) if t.ndim == 4).shape
    ranges, guards = dict(program.range_constraints), program._guards_code
    program.range_constraints.update(
        {s: ValueRanges(2, r.upper) for s, r in ranges.items() if r.lower > 2}
    )
    program._guards_code = []
    try:
        small = [with_sides(example, h / height, w / width) for h, w in ((32.5, 32.5), (32.5, 70))]
        check(model, small, program.module())
    except Exception:
        program.range_constraints.update(ranges)
        program._guards_code = guards


def for_any_sides(source: Source, example: Example) -> ExportedProgram | None:
    if not any(tensor.ndim == 4 for tensor in tensors_in(example)):
        return None
    if source.is_hollow and not source.has_free_sides:
        return None  # its processor gives one size
    other = with_sides(resized(example, lambda _: 1), 0.7, 1.15)
    try:
        run(source.model, other)
    except Exception:
        return None
    axes = 0 if lists_boxes(source.model) else 1
    with contextlib.suppress(Exception, OutOfTime):
        with time_limit(), with_plain_padding():
            program = export(source.model, example, axes, frees_sides=True)
        admit_small_images(program, source.model, example)
        check(source.model, [example, resized(other, lambda _: 1 + 2 * axes)], program.module())
        return program
    source.is_size_arbitrary = True
    source.notes.append(
        f"The model takes images of any size, but its graph only {shapes_of(example)}. "
        "--input-shape gives it another."
    )
    return None


def write_graph(
    source: Source, example: Example, bound: set[str], path: Path, runs: bool, frees_sides: bool
) -> bool:
    """Writes a .pt2 whose `bound` tensors are empty. Returns whether it takes any size of image."""
    import torch

    def attempt(axes: int) -> ExportedProgram:
        program = export(source.model, example, axes, frees_sides=False)
        if runs:
            check(source.model, trials(example, axes), program.module())
        return program

    program = free = for_any_sides(source, example) if runs and frees_sides else None
    if program is None:
        program, cautions = with_free_axes(source.model, example, attempt)
        source.warnings += cautions
    for name in bound & program.state_dict.keys():
        is_parameter = isinstance(program.state_dict[name], torch.nn.Parameter)
        program.state_dict[name] = torch.nn.Parameter() if is_parameter else torch.empty(0)
    with path.open("wb") as file:
        torch.export.save(program, file)
    return free is not None
