"""What the parts of the importer pass to each other."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from torch import nn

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
