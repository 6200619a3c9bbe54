"""Saves a model from within training code, without disturbing it."""

from __future__ import annotations

import copy
import functools
import os
import types
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from moduscope.exporting import isolated, write
from moduscope.hugging_face import repository_or_folder
from moduscope.messages import ExportError, abridged, describe
from moduscope.source import Example

if TYPE_CHECKING:
    from torch import Tensor, nn

STEPS = ("resize", "crop", "interpolation", "mean", "std", "channel_order")


def save(
    model: nn.Module,
    example: Tensor | Sequence[Any] | Mapping[str, Any],
    path: str | os.PathLike[str],
    *,
    class_names: Iterable[str] | None = None,
    preprocessing: Mapping[str, Any] | None = None,
    tokenizer: str | os.PathLike[str] | None = None,
) -> None:
    """Writes an eval-mode CPU copy of `model` to `path`, and leaves `model` as it is.

    `example` is what forward takes: a tensor, a tuple of inputs or a dict of keyword inputs.
    `preprocessing` has any of the keys resize, crop, interpolation, mean, std and channel_order.
    `tokenizer` is a Hugging Face repository or folder. Raises ExportError, with `path` untouched,
    unless the new file computes what the model does.
    """
    import torch
    from torch.utils._pytree import tree_map_only

    if isinstance(example, Mapping):
        inputs: Example = (), dict(example)
    else:
        inputs = tuple(example) if isinstance(example, tuple | list) else (example,), {}
    target = Path(path)
    temporary = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        if strangers := [key for key in preprocessing or () if key not in STEPS]:
            raise ExportError(f"preprocessing takes {', '.join(STEPS)}, not {abridged(strangers)}")
        metadata = {
            "class_names": None if class_names is None else list(map(str, class_names)),
            "preprocessing": {
                key: value.tolist() if hasattr(value, "tolist") else value
                for key, value in (preprocessing or {}).items()
            },
            "tokenizer": tokenizer and repository_or_folder(os.fspath(tokenizer)),
        }
        with isolated():
            inputs = tree_map_only(torch.Tensor, lambda t: t.detach().cpu().clone(), inputs)
            _, cautions = write(cpu_copy(model), inputs, temporary, metadata)
        temporary.replace(target)
    except Exception as error:
        raise ExportError(f"{target} was not written: {describe(error)}") from error
    finally:
        temporary.unlink(missing_ok=True)
    for caution in cautions:
        warnings.warn(caution, stacklevel=2)


def unwrapped(module: nn.Module) -> nn.Module:
    from torch import nn

    if isinstance(module, nn.DataParallel | nn.parallel.DistributedDataParallel):
        return unwrapped(module.module)
    compiled = module._modules.get("_orig_mod")
    return module if compiled is None else unwrapped(compiled)


def without_wrappers(model: nn.Module) -> nn.Module:
    model = unwrapped(model)
    for name, child in model._modules.items():
        model._modules[name] = None if child is None else without_wrappers(child)
    return model


def cpu_copy(model: nn.Module) -> nn.Module:
    """Copies modules and tensors, but shares loggers, trainers and such, which may refuse."""
    from torch import Tensor, nn

    model = unwrapped(model)
    may_hold_modules = (nn.Module, dict, list, tuple, types.MethodType, functools.partial)
    copies: dict[int, Any] = {}
    for module in model.modules():
        for value in (*module.parameters(False), *module.buffers(False), *vars(module).values()):
            if isinstance(value, Tensor):
                data = value.detach().to("cpu", copy=True)
                is_parameter = isinstance(value, nn.Parameter)
                copies[id(value)] = (
                    nn.Parameter(data, value.requires_grad) if is_parameter else data
                )
            elif not isinstance(value, may_hold_modules):
                copies[id(value)] = value
    return without_wrappers(copy.deepcopy(model, copies))
