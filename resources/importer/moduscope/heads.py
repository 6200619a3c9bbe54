"""Gives a library's classifier the head and the input channels that a checkpoint of it has."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from moduscope.messages import ExportError, abridged
from moduscope.source import Source

if TYPE_CHECKING:
    from torch import Tensor, nn

    Tensors = Mapping[str, Tensor]

ACTIVATIONS = ("ReLU", "GELU", "SiLU", "Tanh", "Identity")


def below(tensors: Tensors, path: str) -> dict[str, Tensor]:
    start = f"{path}."
    return {key.removeprefix(start): t for key, t in tensors.items() if key.startswith(start)}


def names_of(tensors: Tensors) -> set[str]:
    return {key for key in tensors if not key.endswith("num_batches_tracked")}


def resize(module: nn.Module, tensors: Tensors) -> None:
    import torch
    from torch import nn

    for path, layer in module.named_modules():
        weight = tensors.get(f"{path}.weight".lstrip("."))
        if weight is None or not isinstance(layer, nn.Linear | nn.Conv2d):
            continue
        if weight.ndim != layer.weight.ndim or weight.shape == layer.weight.shape:
            continue
        outputs, inputs = weight.shape[:2]
        layer.weight = nn.Parameter(torch.randn(outputs, inputs, *layer.weight.shape[2:]) / inputs)
        if layer.bias is not None:
            layer.bias = nn.Parameter(torch.zeros(outputs))
        if isinstance(layer, nn.Linear):
            layer.out_features, layer.in_features = outputs, inputs
        else:
            layer.out_channels, layer.in_channels = outputs, inputs * layer.groups


def layer_for(tensors: Tensors) -> nn.Module | None:
    from torch import nn

    weight = tensors["weight"]
    if weight.ndim == 2:
        return nn.Linear(weight.shape[1], len(weight), "bias" in tensors)
    if weight.ndim == 1 and "bias" in tensors:
        return (nn.BatchNorm1d if "running_mean" in tensors else nn.LayerNorm)(len(weight))
    return None


def rebuilt(path: str, tensors: Tensors, activation: str | None) -> nn.Module:
    """A layer, or a Sequential in which a missing number is dropout or, further in, activation."""
    from torch import nn

    if not tensors:
        return nn.Identity()
    if "weight" in tensors and (layer := layer_for(tensors)):
        return layer
    names = {key.partition(".")[0] for key in tensors}
    if not all(name.isdecimal() and int(name) < 100 for name in names):
        raise ExportError(
            f"its head is a module of its own, with {abridged([f'{path}.{k}' for k in tensors])}; "
            "name the model's class with --as"
        )
    layers = nn.Sequential()
    lacks_activation = False
    for index in range(max(map(int, names)) + 1):
        own = below(tensors, str(index))
        if own or not lacks_activation:
            layers.append(rebuilt(f"{path}.{index}", own, activation))
            lacks_activation |= any(tensor.ndim == 2 for tensor in own.values())
        elif activation in ACTIVATIONS:
            layers.append(getattr(nn, activation)())
            lacks_activation = False
        else:
            raise ExportError(
                f"weights do not say which activation {path}.{index} is; give --arg "
                f"head_activation=NAME with one of {', '.join(ACTIVATIONS)}",
                answers={f"head_activation={name}": name for name in ACTIVATIONS},
            )
    return layers


def refit_head(source: Source, path: str, tensors: Tensors, activation: str | None) -> None:
    head = source.model.get_submodule(path)
    own = head.state_dict()
    if names_of(own) == names_of(tensors):
        resize(head, tensors)
        return
    # Of a head of several layers, often only the last was replaced.
    last = next(reversed(own), "").partition(".")[0]
    earlier = [{k for k in names_of(t) if not k.startswith(f"{last}.")} for t in (own, tensors)]
    if last in dict(head.named_children()) and tensors and earlier[0] == earlier[1]:
        refit_head(source, f"{path}.{last}", below(tensors, last), activation)
        return
    source.model.set_submodule(path, rebuilt(path, tensors, activation))
    if tensors:
        source.notes.append(f"{path} is not the library's own, and was rebuilt from its weights.")


def refit(
    source: Source,
    tensors: Tensors,
    stems: Sequence[str],
    heads: Sequence[str],
    activation: str | None,
) -> None:
    modules = dict(source.model.named_modules())
    for stem in (name.rpartition(".")[0] for name in stems):
        if stem in modules:
            resize(modules[stem], below(tensors, stem))
    for path in heads:
        if path in modules:
            refit_head(source, path, below(tensors, path), activation)
