"""A plan from Moduscope. Call apply(model) on the eager model, before making the optimiser."""

#: Each table is filled in on export. What lies between "#: if TABLE" and "#: end" is left out
#: when that table is empty, and so are all lines that start like this one.
from __future__ import annotations

#: if NOT_REPRODUCED
import warnings

#: end
#: if HELD ADAPTERS
from functools import partial

#: end
#: if WEIGHTS
from pathlib import Path

#: end
import torch
from torch import nn

FROZEN: list[str] = []
TRAINABLE: list[str] = []
#: if HELD
# Normalisation layers whose statistics must not move.
HELD: list[str] = []
#: end
#: if SKIPPED
# Modules that hand on their input.
SKIPPED: list[str] = []
#: end
#: if FOLDED
# Normalisation that is now part of the layer before it, in modules that do more than that.
FOLDED: list[str] = []
#: end
#: if REMOVED
REMOVED: list[str] = []
#: end
#: if REBUILT
# Parameters that are new, have a new shape, or are tied no longer.
REBUILT: list[str] = []
#: end
#: if ADAPTERS
# LoRA, by base weight: alpha / rank, and whether only the layer's own forward reads the weight.
ADAPTERS: dict[str, tuple[float, bool]] = {}
#: end
#: if WEIGHTS
# The values that differ from those of the file that was opened. It lies beside this one.
WEIGHTS: str = ""
#: end
#: if NOT_REPRODUCED
NOT_REPRODUCED: list[str] = []
#: end


def apply(model: nn.Module) -> nn.Module:
    """Edits the model in place. If a name or a shape does not fit, it raises and edits nothing."""
    needed = [*FROZEN, *TRAINABLE]
    #: if HELD
    needed += [f"{name}.running_mean" for name in HELD]
    #: end
    #: if SKIPPED
    needed += SKIPPED
    #: end
    #: if FOLDED
    needed += FOLDED
    #: end
    #: if REMOVED
    needed += REMOVED
    #: end
    new: set[str] = set()
    #: if REBUILT
    new.update(REBUILT)
    #: end
    #: if ADAPTERS
    needed += ADAPTERS
    halves = {_adapter_name(base, half) for base in ADAPTERS for half in "AB"}
    if any(_has(model, name) for name in halves):
        raise ValueError("The model has the plan's adapters already.")
    new.update(halves)
    #: end
    #: if WEIGHTS
    values = torch.load(Path(__file__).with_name(WEIGHTS), weights_only=True)
    needed += values
    #: end
    # A new tensor needs only a place: a bias that is None, or the layer for an adapter.
    needed = [name.partition(".lora_")[0] if name in new else name for name in needed]
    missing = [n for n in needed if not _has(model, n, may_be_none=n in new)]
    if missing:
        raise KeyError(f"The model lacks {', '.join(dict.fromkeys(missing))}")
    #: if WEIGHTS
    for name, value in values.items():
        if name not in new and (shape := _get(model, name).shape) != value.shape:
            raise ValueError(f"{name} is {list(shape)} here and {list(value.shape)} in the plan")
    #: end

    #: if SKIPPED
    for name in SKIPPED:
        setattr(*_place(model, name), Skip())
    #: end
    #: if FOLDED
    for name in FOLDED:
        norm = getattr(*_place(model, name)).requires_grad_(False)
        norm.reset_parameters()
        norm.running_var.fill_(1 - norm.eps)
    #: end
    #: if REMOVED
    for name in REMOVED:
        setattr(*_place(model, name), None)
    #: end
    #: if REBUILT
    for name in REBUILT:
        _rebuild(*_place(model, name), values[name])
    #: end
    #: if ADAPTERS
    for base, (scale, is_private) in ADAPTERS.items():
        down, up = (values[_adapter_name(base, half)] for half in "AB")
        _adapt(*_place(model, base), down, up, scale, is_private)
    #: end
    #: if WEIGHTS
    with torch.no_grad():
        for name, value in values.items():
            _get(model, name).copy_(value)
    #: end
    for names, flag in ((FROZEN, False), (TRAINABLE, True)):
        for name in names:
            if isinstance(tensor := _get(model, name), nn.Parameter):
                tensor.requires_grad_(flag)
    #: if HELD
    for name in HELD:
        norm = model.get_submodule(name)
        vars(norm)["train"] = partial(_train_but_hold, norm)
        norm.training = False
    #: end
    #: if NOT_REPRODUCED
    for step in NOT_REPRODUCED:
        warnings.warn(f"The plan leaves out {step}", stacklevel=2)
    #: end
    return model


def _place(model: nn.Module, name: str) -> tuple[nn.Module, str]:
    path, _, attribute = name.rpartition(".")
    return model.get_submodule(path), attribute


def _has(model: nn.Module, name: str, may_be_none: bool = False) -> bool:
    try:
        return getattr(*_place(model, name)) is not None or may_be_none
    except AttributeError:
        return False


def _get(model: nn.Module, name: str) -> torch.Tensor:
    module, attribute = _place(model, name)
    parameter = module._parameters.get(attribute)
    return getattr(module, attribute) if parameter is None else parameter


#: if HELD
def _train_but_hold(norm: nn.Module, mode: bool = True) -> nn.Module:
    nn.Module.train(norm, mode).training = False
    return norm


#: end
#: if SKIPPED
class Skip(nn.Module):
    def forward(self, *arguments: object, **keywords: object) -> torch.Tensor:
        return next(a for a in (*arguments, *keywords.values()) if isinstance(a, torch.Tensor))


#: end
#: if REBUILT
def _rebuild(layer: nn.Module, attribute: str, value: torch.Tensor) -> None:
    old = _get(layer, "weight")
    setattr(layer, attribute, nn.Parameter(old.new_empty(value.shape), old.requires_grad))
    for count in ("out_features", "out_channels"):
        if hasattr(layer, count) and attribute == "weight" and value.shape != old.shape:
            vars(layer)[count] = len(value)


#: end
#: if ADAPTERS
def _adapter_name(base: str, half: str) -> str:
    return f"{base.rpartition('.')[0]}.lora_{half}.weight".lstrip(".")


def _low_rank(layer: nn.Module, x: torch.Tensor, scale: float) -> torch.Tensor:
    return x @ _get(layer, "lora_A.weight").T @ _get(layer, "lora_B.weight").T * scale


def _add_low_rank(
    scale: float, layer: nn.Module, inputs: tuple[torch.Tensor], output: torch.Tensor
) -> torch.Tensor:
    return output + _low_rank(layer, inputs[0], scale)


def _adapt(
    layer: nn.Module,
    attribute: str,
    down: torch.Tensor,
    up: torch.Tensor,
    scale: float,
    is_private: bool,
) -> None:
    for name, value in (("lora_A", down), ("lora_B", up)):
        weight = nn.Parameter(_get(layer, attribute).new_empty(value.shape))
        layer.add_module(name, nn.ParameterDict({"weight": weight}))
    kind = type(layer)
    is_linear, is_transposed = kind.forward is nn.Linear.forward, kind.__name__ == "Conv1D"
    if is_private and (is_linear or is_transposed):
        layer.register_forward_hook(partial(_add_low_rank, scale))
        return

    # Code that takes the weight, as MultiheadAttention does from out_proj, gets the adapted one.
    def adapted(self: nn.Module) -> torch.Tensor:
        base = _get(self, attribute)
        change = _get(self, "lora_B.weight").flatten(1) @ _get(self, "lora_A.weight").flatten(1)
        return base + scale * (change.T if is_transposed else change).reshape(base.shape)

    def forward(self: nn.Linear, x: torch.Tensor) -> torch.Tensor:
        return nn.functional.linear(x, _get(self, "weight"), self.bias) + _low_rank(self, x, scale)

    members = {attribute: property(adapted), **({"forward": forward} if is_linear else {})}
    layer.__class__ = type(kind.__name__, (kind,), members)


#: end
