"""A plan from Moduscope. Call apply(model) before making the optimiser.

The model may be inside PEFT, DistributedDataParallel or torch.compile.
"""

#: Each table is filled in on export. What lies between "#: if TABLE" and "#: end" is left out
#: when that table is empty, and so are all lines that start like this one.
from __future__ import annotations

#: if UNSHARED SKIPPED
import copy

#: end
#: if SIZES
from contextlib import suppress

#: end
#: if HELD ADAPTERS DTYPES
from functools import partial

#: end
#: if WEIGHTS
from pathlib import Path

#: end
#: if SKIPPED REBUILT DTYPES SIZES
from typing import Any

#: end
import torch
from torch import nn

FROZEN: list[str] = []
TRAINABLE: list[str] = []
#: if HELD
# Normalisation layers whose statistics must not move.
HELD: list[str] = []
#: end
#: if UNSHARED
# Edited modules with tied tensors. One that the model has under two names becomes two.
UNSHARED: list[str] = []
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
# Tensors that are new, have a new shape, or are tied no longer.
REBUILT: list[str] = []
# Those among them that are the weights of a new classifier.
HEADS: list[str] = []
#: end
#: if SIZES
# Numbers of channels that a module's code may have written in: the module, the kind of call, how
# many sizes it lists and the place among them, the old number and the new one.
SIZES: list[tuple[str, str, int, int, int, int]] = []
#: end
#: if ADAPTERS
# LoRA, by base weight: alpha / rank, and whether only the layer's own forward reads the weight.
ADAPTERS: dict[str, tuple[float, bool]] = {}
#: end
#: if WEIGHTS
# The values that differ from those of the file that was opened. It lies beside this one.
WEIGHTS: str = ""
#: end
#: if ACTIVATIONS
# Modules that compute another function from now on.
ACTIVATIONS: dict[str, str] = {}
#: end
#: if DTYPES
# Tensors that are cast. Values are converted as they enter and leave their modules.
DTYPES: dict[str, str] = {}
#: end
#: if IN_TRAIN_MODE IN_EVAL_MODE
# As after train() or eval() on each of these alone.
IN_TRAIN_MODE: list[str] = []
IN_EVAL_MODE: list[str] = []
#: end


def apply(model: nn.Module) -> nn.Module:
    """Edits the model in place. If a name or a shape does not fit, it raises and edits nothing."""
    _edit(_unwrapped(model))
    for module in model.modules():
        # It waits for the gradients of what was trainable when it was made, until it starts over.
        if isinstance(module, nn.parallel.DistributedDataParallel):
            module._remove_autograd_hooks()
            module.__setstate__(module.__getstate__())
    return model


def _edit(model: nn.Module) -> None:
    # A checkpoint may have parts that this model was built without, such as a pooler. If most of
    # the names are missing, it is another model.
    absent = {name for name in FROZEN if not _has(model, name)}
    if 2 * len(absent) > len(FROZEN) + len(TRAINABLE):
        absent.clear()
    needed = [name for name in (*FROZEN, *TRAINABLE) if name not in absent]
    #: if HELD
    held = [name for name in HELD if f"{name}.weight" not in absent]
    needed += [f"{name}.running_mean" for name in held]
    #: end
    #: if ACTIVATIONS
    needed += ACTIVATIONS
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
    #: if WEIGHTS
    values = torch.load(Path(__file__).with_name(WEIGHTS), weights_only=True)
    new: set[str] = set()
    #: end
    #: if REBUILT
    new.update(REBUILT)
    #: end
    #: if ADAPTERS
    halves = {_adapter_name(base, half) for base in ADAPTERS for half in "AB"}
    if any(_has(model, name) for name in halves):
        raise ValueError("The model has the plan's adapters already.")
    new.update(halves)
    #: end
    #: if WEIGHTS
    needed = [name for name in (*needed, *values) if name not in new]
    #: end
    #: if REBUILT
    siblings = {name: f"{name.rpartition('.')[0]}.weight".lstrip(".") for name in REBUILT}
    needed += [siblings[name] for name in REBUILT if not _has(model, name)]
    #: end
    #: if ADAPTERS
    needed += ADAPTERS
    #: end
    missing = [name for name in dict.fromkeys(needed) if not _has(model, name)]
    if missing:
        more = f" and {len(missing) - 5} more" if missing[5:] else ""
        raise KeyError(f"The model lacks {', '.join(missing[:5])}{more}")
    #: if WEIGHTS
    for name, value in values.items():
        if name not in new and (shape := _get(model, name).shape) != value.shape:
            raise ValueError(f"{name} is {list(shape)} here and {list(value.shape)} in the plan")
    #: end

    #: if UNSHARED
    for name in UNSHARED:
        _unshare(model, name)
    #: end
    #: if SKIPPED
    for name in SKIPPED:
        old = getattr(*_place(model, name))
        is_plain = type(old).__module__.startswith("torch.nn.") and not any(old.children())
        is_plain = is_plain and not isinstance(old, nn.RNNBase)
        setattr(*_place(model, name), nn.Identity() if is_plain else Skip(old))
    #: end
    #: if FOLDED
    for name in FOLDED:
        norm = getattr(*_place(model, name)).requires_grad_(False)
        norm.reset_parameters()
        norm.running_var.fill_(1 - norm.eps)
    #: end
    #: if ACTIVATIONS
    for name, function in ACTIVATIONS.items():
        is_in_place = bool(getattr(getattr(*_place(model, name)), "inplace", False))
        setattr(*_place(model, name), Activation(function, is_in_place))
    #: end
    #: if REMOVED
    for name in REMOVED:
        _remove_bias(*_place(model, name))
    #: end
    #: if REBUILT
    _resize_heads(model, values)
    for name in REBUILT:
        _rebuild(model, name, values[name])
    #: end
    #: if SIZES
    for path in dict.fromkeys(size[0] for size in SIZES):
        module = getattr(*_place(model, path)) if path else model
        NewSizes(module, {size[1:-1]: size[-1] for size in SIZES if size[0] == path})
    #: end
    #: if ADAPTERS
    made: dict[int, nn.Module] = {}  # layers with one weight share their adapter
    for base, (scale, is_private) in ADAPTERS.items():
        layer, attribute = _place(model, base)
        for half in "AB":
            value = values[_adapter_name(base, half)]
            holder = nn.ParameterDict({"weight": _get(model, base).new_empty(value.shape)})
            layer.add_module(f"lora_{half}", made.setdefault(value.data_ptr(), holder))
        _adapt(layer, attribute, scale, is_private)
    #: end
    #: if DTYPES
    _cast(model)
    #: end
    #: if WEIGHTS
    with torch.no_grad():
        for name, value in values.items():
            _get(model, name).copy_(value)
    #: end
    for names, flag in ((FROZEN, False), (TRAINABLE, True)):
        for name in names:
            if _has(model, name) and isinstance(tensor := _get(model, name), nn.Parameter):
                tensor.requires_grad_(flag)
                # An optimiser goes on moving a parameter for as long as it has a gradient.
                if not flag:
                    tensor.grad = None
    #: if IN_TRAIN_MODE IN_EVAL_MODE
    for path in (*IN_TRAIN_MODE, *IN_EVAL_MODE):
        if not path or _has(model, path):
            _place(model, f"{path}.training".lstrip("."))[0].training = path in IN_TRAIN_MODE
    #: end
    #: if HELD
    for name in held:
        norm = _place(model, f"{name}.running_mean")[0]
        vars(norm)["train"] = partial(_train_but_hold, norm)
        norm.training = False
    #: end


def _inner(module: nn.Module) -> nn.Module | None:
    """What a wrapper of PyTorch or PEFT runs."""
    parts = module._modules
    if isinstance(copies := parts.get("modules_to_save"), nn.ModuleDict):
        return copies[module.active_adapters[0]]  # type: ignore[index]
    if isinstance(module, nn.DataParallel | nn.parallel.DistributedDataParallel):
        return parts["module"]
    names = ("base_layer", "_orig_mod", "_fsdp_wrapped_module", "_checkpoint_wrapped_module")
    return next((parts[name] for name in names if name in parts), None)


def _unwrapped(model: nn.Module) -> nn.Module:
    while (inner := _inner(model)) is not None:
        model = inner
    is_for_peft = any(name.startswith("base_model.model.") for name in (*FROZEN, *TRAINABLE))
    if type(model).__module__.startswith("peft.") and not is_for_peft:
        return _unwrapped(model.get_base_model())  # type: ignore[operator]
    return model


def _place(model: nn.Module, name: str) -> tuple[nn.Module, str]:
    """The module that has this tensor or module, and its name there."""
    first, _, rest = name.partition(".")
    while first not in (*model._modules, *model._parameters, *model._buffers):
        if (inner := _inner(model)) is None:
            break
        model = inner
    return _place(model.get_submodule(first), rest) if rest else (model, first)


def _has(model: nn.Module, name: str) -> bool:
    try:
        return getattr(*_place(model, name)) is not None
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
#: if ACTIVATIONS
class Activation(nn.Module):
    def __init__(self, function: str, inplace: bool) -> None:
        super().__init__()
        self.function, self.inplace = function, inplace

    def extra_repr(self) -> str:
        return self.function

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        # Code may rely on a module that works in place, and drop its result.
        return x.copy_(self._of(x.clone())) if self.inplace else self._of(x)

    def _of(self, x: torch.Tensor) -> torch.Tensor:
        if self.function == "gelu_tanh":
            return nn.functional.gelu(x, approximate="tanh")
        if self.function == "squared_relu":
            return x.relu().square()
        if self.function == "approx_gelu":
            return x * (1.702 * x).sigmoid()
        if self.function == "erf_gelu":
            return x * 0.5 * (1 + (x / 1.41421).erf())
        result: torch.Tensor = getattr(nn.functional, self.function)(x)
        return result


#: end
#: if DTYPES
def _converted(dtype: torch.dtype, value: Any) -> Any:  # noqa: ANN401
    return torch.utils._pytree.tree_map_only(
        torch.Tensor, lambda t: t.to(dtype) if t.is_floating_point() else t, value
    )


def _entering(dtype: torch.dtype, _: nn.Module, *inputs: object) -> Any:  # noqa: ANN401
    return _converted(dtype, inputs)


def _leaving(dtype: torch.dtype, _: nn.Module, _inputs: object, output: object) -> Any:  # noqa: ANN401
    return _converted(dtype, output)


def _cast(model: nn.Module) -> None:
    old = {id(parameter): parameter.dtype for parameter in model.parameters()}
    for name, dtype in DTYPES.items():
        if _has(model, name):
            tensor = _get(model, name)
            tensor.data, tensor.grad = tensor.data.to(getattr(torch, dtype)), None

    # The largest modules that are cast as a whole convert what enters and leaves them.
    def convert(module: nn.Module) -> None:
        changes = {(old[id(p)], p.dtype) for p in module.parameters() if p.is_floating_point()}
        is_called = type(module).forward is not nn.Module.forward
        if len({now for _, now in changes}) != 1 or not is_called:
            for child in module.children():
                convert(child)
            return
        was, now = max(changes, key=lambda change: change[0] != change[1])
        if was != now and (module is not model or now != torch.float32):
            module.register_forward_pre_hook(partial(_entering, now), with_kwargs=True)
            module.register_forward_hook(partial(_leaving, was))

    convert(model)


#: end
#: if UNSHARED
def _unshare(model: nn.Module, path: str) -> None:
    parent = model
    for name in path.split("."):
        child = parent.get_submodule(name)
        if sum(m is child for _, m in model.named_modules(remove_duplicate=False)) > 1:
            child = copy.copy(child)
            vars(child).update({k: v.copy() for k, v in vars(child).items() if isinstance(v, dict)})
            setattr(parent, name, child)
        parent = child


#: end
#: if SKIPPED
class Skip(nn.Module):
    """Hands on its first tensor. The old module runs once, to show if a tuple is expected."""

    def __init__(self, old: nn.Module) -> None:
        super().__init__()
        vars(self).update(old=copy.deepcopy(old), length=None)  # a copy has no ties

    def __getattr__(self, name: str) -> Any:  # noqa: ANN401
        return getattr(vars(self).get("old"), name)  # its parent may ask for its settings

    @torch.no_grad()
    def _probe(self, x: torch.Tensor, /, *arguments: object, **keywords: object) -> None:
        result = self.old.to(x)(*(x.clone() if a is x else a for a in arguments), **keywords)
        vars(self)["length"] = len(result) if isinstance(result, tuple) else 0
        self.old.to("meta")

    def forward(self, *arguments: object, **keywords: object) -> object:
        x = next(a for a in (*arguments, *keywords.values()) if isinstance(a, torch.Tensor))
        if self.length is None:
            self._probe(x, *arguments, **keywords)
        return (x, *[None] * (self.length - 1)) if self.length else x


#: end
#: if REMOVED
def _remove_bias(layer: nn.Module, attribute: str) -> None:
    zeros = torch.zeros_like(_get(layer, attribute))
    setattr(layer, attribute, None)
    if not type(layer).forward.__module__.startswith("torch."):  # it may not cope with None
        delattr(layer, attribute)
        layer.register_buffer(attribute, zeros, persistent=False)


#: end
#: if REBUILT
def _scale(module: nn.Module, attributes: str, old: int, new: int) -> None:
    for attribute in attributes.split():
        if isinstance(size := vars(module).get(attribute), int):
            setattr(module, attribute, size * new // old)


def _resize_heads(model: nn.Module, values: dict[str, torch.Tensor]) -> None:
    """Attention keeps its number of heads, and their joint width, under one of these names."""
    heads = "num_heads n_heads n_head heads num_attention_heads num_key_value_heads"
    widths = "all_head_size attn_dim inner_dim split_size dim embed_dim"
    # Code without one of these divides its input's width by the old number of heads.
    own_widths = "head_dim head_size attention_head_size dim_head d_k"
    seen = set()
    for name in REBUILT:
        layer = name.rpartition(".")[0]
        if not layer or values[name].dim() != 2 or not _has(model, name):
            continue
        owner = _place(model, layer)[0]
        old, new = _get(model, name).numel(), values[name].numel()
        if owner not in seen and any(hasattr(owner, width) for width in own_widths.split()):
            seen.add(owner)
            _scale(owner, f"{heads} {widths}", old, new)


def _resize_layer(layer: nn.Module, old: torch.Size, new: torch.Size) -> None:
    if getattr(layer, "groups", 1) > 1 and old[1] == 1:  # depthwise
        _scale(layer, "groups in_channels out_channels", old[0], new[0])
        return
    sizes = ["out_features out_channels num_features num_parameters num_channels num_groups nx"]
    sizes.append("in_features in_channels embedding_dim nf")
    for axis, names in enumerate(sizes[:: -1 if getattr(layer, "transposed", False) else 1]):
        if axis < len(old):
            _scale(layer, names, old[axis], new[axis])


def _rebuild(model: nn.Module, name: str, value: torch.Tensor) -> None:
    layer, attribute = _place(model, name)
    old = _get(layer, attribute if _has(layer, attribute) else "weight")
    was_tied = sum(p is old for _, p in model.named_parameters(remove_duplicate=False)) > 1
    new = old.new_empty(value.shape)
    is_parameter = isinstance(old, nn.Parameter)
    setattr(layer, attribute, nn.Parameter(new, old.requires_grad) if is_parameter else new)
    if attribute != "weight":
        return
    _resize_layer(layer, old.shape, new.shape)
    # timm and transformers keep the class count in these.
    owners: list[Any] = [
        m for path, m in model.named_modules() if name.startswith(f"{path}." if path else "")
    ]
    for owner in [*owners, *(m.config for m in owners if hasattr(m, "config"))]:
        for count in ("out_features", "num_classes", "num_labels"):
            if name in HEADS and getattr(owner, count, None) == len(old) != len(value):
                setattr(owner, count, len(value))
        if was_tied and getattr(owner, "tie_word_embeddings", False):
            owner.tie_word_embeddings = False


#: end
#: if SIZES
class NewSizes(torch.overrides.TorchFunctionMode):
    """Replaces old sizes in a module's own calls. It leaves if a pass shows that there are none."""

    def __init__(self, module: nn.Module, sizes: dict[tuple[str, int, int, int], int]) -> None:
        self.sizes, self.depth, self.is_needed = sizes, 0, False
        self.hooks = [part.register_forward_pre_hook(self._enter) for part in module.modules()]
        self.hooks += [
            part.register_forward_hook(self._leave, always_call=True) for part in module.modules()
        ]
        self.module = module

    def _enter(self, part: nn.Module, _inputs: object) -> None:
        if self.depth == 0 and part is self.module:
            self.__enter__()  # type: ignore[no-untyped-call]
        self.depth += self.depth > 0 or part is self.module

    def _leave(self, _part: nn.Module, _inputs: object, output: object) -> None:
        if self.depth == 1:
            self.__exit__(None, None, None)  # type: ignore[no-untyped-call]
            for hook in self.hooks if output is not None and not self.is_needed else []:
                hook.remove()
        self.depth = max(0, self.depth - 1)

    def _new(self, kind: str, value: Any, length: int = 0, place: int = 0) -> Any:  # noqa: ANN401
        if isinstance(value, tuple | list):
            parts = [self._new(kind, part, len(value), index) for index, part in enumerate(value)]
            return parts if isinstance(value, list) else tuple(parts)
        if isinstance(value, slice):
            return slice(
                self._new("slice", value.start), self._new("slice", value.stop), value.step
            )
        if not isinstance(value, int) or (key := (kind, length, place, value)) not in self.sizes:
            return value
        self.is_needed = True
        return self.sizes[key]

    def __torch_function__(self, func: Any, _types: Any, args: Any = (), kwargs: Any = None) -> Any:  # noqa: ANN401
        name = getattr(func, "__name__", "") if self.depth == 1 else ""
        if name in ("view", "reshape", "expand", "unflatten"):
            first = 2 if name == "unflatten" else 1
            # Sizes that fit as they are have followed the change, unless a -1 hides the misfit.
            if name == "expand" or -1 not in torch.utils._pytree.tree_leaves(args[first:]):
                with suppress(RuntimeError):
                    return func(*args, **(kwargs or {}))
            args = *args[:first], *self._new("shape", args[first:])
        elif name in ("split", "split_with_sizes", "__getitem__") and len(args) > 1:
            args = args[0], self._new("split" if "split" in name else "index", args[1]), *args[2:]
        return func(*args, **(kwargs or {}))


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


def _adapt(layer: nn.Module, attribute: str, scale: float, is_private: bool) -> None:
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
