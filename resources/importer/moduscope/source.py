"""What the parts of the importer pass to each other."""

from __future__ import annotations

import ast
import contextlib
import dataclasses
import json
import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from moduscope.messages import ExportError

if TYPE_CHECKING:
    from PIL.Image import Image
    from torch import Tensor, nn

Example = tuple[tuple[Any, ...], dict[str, Any]]  # forward's positional and keyword arguments
Shape = tuple[tuple[int, ...], str]  # sizes, and the name of a dtype or ""
Json = dict[str, Any]


@dataclasses.dataclass
class Source:
    """A model, and what its origin tells about it."""

    model: nn.Module
    example: Example | None = None
    metadata: Json = dataclasses.field(default_factory=dict)
    # The model's name for a checkpoint's key, or None for a key that its library discards.
    rename: Callable[[str], str | None] = str
    notes: list[str] = dataclasses.field(default_factory=list)
    warnings: list[str] = dataclasses.field(default_factory=list)
    # The library's own preprocessing, and the settings that `processing.build` makes it from.
    process: Callable[[Image], Tensor] | None = None
    processor: Json | None = None
    # The processor gives each image a size of its own, so height and width are exported as free.
    has_free_sides: bool = False
    # The model takes images of any size, but could be exported only for the example's.
    is_size_arbitrary: bool = False
    # The library has read the file of weights itself, as one that it publishes.
    has_published_weights: bool = False
    # Its weights have no values.
    is_hollow: bool = False

    def note_random(self, tensors: Iterable[str]) -> None:
        """Records that these tensors are untrained, if the model's last layer has one of them."""
        layers = sorted({name.rpartition(".")[0] for name in tensors})
        matrices = [name for name, value in self.model.named_parameters() if value.ndim > 1]
        if matrices and matrices[-1].rpartition(".")[0] in layers:
            self.metadata.update(new_head=layers, untrained_head=True)


def parse_shape(text: str) -> Shape:
    if not re.fullmatch(r"[1-9]\d*([,x] ?[1-9]\d*)*(:\w+)?", text):
        raise ExportError(f"--input-shape takes sizes like 1,3,224,224 or 1,16:int64, not '{text}'")
    sizes, _, dtype = text.partition(":")
    return tuple(map(int, re.split("[,x]", sizes))), dtype


def parse_value(text: str) -> Any:  # noqa: ANN401
    """A Python literal, JSON, or else the text itself."""
    for parse in (ast.literal_eval, json.loads):
        with contextlib.suppress(ValueError, SyntaxError):
            return parse(text)
    return text


def parse_argument(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals or not name.isidentifier():
        raise ExportError(f"--arg takes NAME=VALUE, not '{text}'")
    return name, parse_value(value)
