"""A file of weights of which only names, shapes and dtypes are known, and its place in a model."""

from __future__ import annotations

import collections
import dataclasses
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from moduscope.source import Json, Source
from moduscope.weights import Match, match, without_wrappers

if TYPE_CHECKING:
    import torch
    from torch import Tensor, nn


def on_meta(listed: Iterable[tuple[str, str, list[int]]]) -> dict[str, Tensor]:
    import torch

    return {
        name: torch.empty(shape, dtype=getattr(torch, dtype), device="meta")
        for name, dtype, shape in listed
    }


def named_tensors(model: nn.Module) -> dict[str, Tensor]:
    """Under each of their names, with the buffers that are no part of the state dict."""
    return dict(model.named_parameters(remove_duplicate=False)) | dict(
        model.named_buffers(remove_duplicate=False)
    )


@dataclasses.dataclass
class Places:
    """Where a model's tensors are in the file: a key, or a formula of `conversions`."""

    # By a module's id and the tensor's name in it, which neither a cast nor a wrapper changes.
    sources: dict[tuple[int, str], Any]
    # Those that the adapter's file has, rather than its base's.
    of_adapter: set[tuple[int, str]] = dataclasses.field(default_factory=set)

    @staticmethod
    def slot(model: nn.Module, name: str) -> tuple[int, str]:
        owner, _, own = name.rpartition(".")
        return id(model.get_submodule(owner)), own

    def names_in(self, model: nn.Module) -> set[str]:
        """The tensors that the file has, also under the names that they are tied to."""
        tensors = named_tensors(model)
        filled = {id(t) for name, t in tensors.items() if self.slot(model, name) in self.sources}
        return {name for name, tensor in tensors.items() if id(tensor) in filled}

    def describe(self, model: nn.Module) -> tuple[list[Json], dict[str, Tensor]]:
        """An entry for each tensor, and the values of those that only the model has."""
        from torch import nn

        tensors, filled, saved = named_tensors(model), self.names_in(model), model.state_dict()
        first: dict[int, str] = {}
        entries = []
        for name, tensor in tensors.items():
            slot = self.slot(model, name)
            entries.append(
                {
                    "name": name,
                    "tie": first.setdefault(id(tensor), name),
                    "from": self.sources.get(slot),
                    "of_adapter": slot in self.of_adapter,
                    "dtype": str(tensor.dtype).removeprefix("torch."),
                    "parameter": isinstance(tensor, nn.Parameter),
                    "persistent": name in saved,
                    "requires_grad": tensor.requires_grad,
                }
            )
        return entries, {n: tensors[n].detach().clone() for n in first.values() if n not in filled}


@dataclasses.dataclass
class Stored:
    tensors: dict[str, Tensor]
    # Each of these leaves nothing outside it that could be a layer of the model.
    prefixes: list[str]

    @classmethod
    def of(cls, request: Json) -> Stored:
        return cls(on_meta(request["tensors"]), request["prefixes"])

    def match(self, source: Source) -> Match:
        return match(source, self.tensors, within=self.prefixes)

    def below(self, prefix: str) -> dict[str, Tensor]:
        bare = {without_wrappers(key): tensor for key, tensor in self.tensors.items()}
        return {key.removeprefix(prefix): t for key, t in bare.items() if key.startswith(prefix)}

    def sizes_by_dtype(self, keys: Iterable[str]) -> collections.Counter[torch.dtype]:
        sizes: collections.Counter[torch.dtype] = collections.Counter()
        for tensor in map(self.tensors.__getitem__, keys):
            if tensor.is_floating_point():
                sizes[tensor.dtype] += tensor.numel()
        return sizes

    def common_dtype(self, fit: Match) -> torch.dtype:
        """That of the weights, or for a mixture one that holds them all."""
        import torch

        dtypes = list(self.sizes_by_dtype(fit.found.values()))
        return dtypes[0] if len(dtypes) == 1 and dtypes[0].itemsize > 1 else torch.float32

    def places(self, model: nn.Module, fit: Match) -> Places:
        known = named_tensors(model)
        sources = {Places.slot(model, n): key for n, key in fit.found.items() if n in known}
        return Places(sources)
