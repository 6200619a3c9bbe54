"""Writes a PyTorch model as a .pt2 file for Moduscope.

In training code: `moduscope.save(model, example, "model.pt2")`.

As a program, it is the Python half of `moduscope-cli import`. Standard output then carries only
JSON lines: stages, and last either notes and warnings (status 0) or an error (status 2).
"""

# Packages are imported where they are used, so that a missing one is reported like any other error.
from __future__ import annotations

import argparse
import ast
import contextlib
import copy
import dataclasses
import difflib
import functools
import importlib.util
import inspect
import json
import math
import os
import random
import re
import sys
import sysconfig
import traceback
import types
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

if TYPE_CHECKING:
    from torch import Tensor, nn
    from transformers import PreTrainedModel

__all__ = ["ExportError", "save"]

Example = tuple[tuple[Any, ...], dict[str, Any]]  # forward's positional and keyword arguments
Shape = tuple[tuple[int, ...], str]  # sizes, and the name of a dtype or ""
Json = dict[str, Any]

TOLERANCE = 1e-4
STEPS = ("resize", "crop", "interpolation", "mean", "std")
PIP_NAMES = {"PIL": "pillow", "cv2": "opencv-python", "sklearn": "scikit-learn", "yaml": "pyyaml"}
PILLOW_FILTERS = {0: "nearest", 1: "lanczos", 2: "bilinear", 3: "bicubic"}


class ExportError(Exception):
    """The model cannot be written; the message says why."""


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
    `preprocessing` has any of the keys resize, crop, interpolation, mean and std. `tokenizer` is a
    Hugging Face repository or folder. Raises ExportError, with `path` untouched, unless the new
    file computes what the model does.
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
            raise ExportError(f"preprocessing takes {abridged(STEPS)}, not {abridged(strangers)}")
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


# Exporting and checking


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
    return range(min(count, 2 if tensor.shape in tokens else 1))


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


def trials(example: Example, axes: int) -> list[Example]:
    """The example, one of other sizes with padding, and a batch of one where that is free."""
    # A shorter sequence, because the example may already fill the table of positions.
    other = resized(example, *[lambda n: n + 2, lambda n: n - 1 if n > 2 else n + 1][:axes])
    for mask in tensors_in(other[1].get("attention_mask")):
        if mask.ndim == 2:
            mask[-1, mask.shape[1] // 2 + 1 :] = 0
    return [example, other, resized(example, lambda _: 1)] if axes else [example, other]


def export(model: nn.Module, example: Example, axes: int, path: Path, metadata: str) -> None:
    import torch

    # Export takes a size of 1 for a constant.
    args, kwargs = traced = resized(example, *[lambda n: max(n, 2)] * axes)
    shapes = torch.export.ShapesCollection()
    for tensor in tensors_in(traced):
        shapes[tensor] = dict.fromkeys(free_axes(tensor, traced, axes), torch.export.Dim.DYNAMIC)
    # A hook, because a wrapping module would put its own name before every path.
    with model.register_forward_hook(lambda _module, _inputs, output: plain(output)):
        program = torch.export.export(model, args, kwargs, dynamic_shapes=shapes, strict=False)
    program.example_inputs = example
    with path.open("wb") as file:
        torch.export.save(program, file, extra_files={"moduscope.json": metadata})


def check(model: nn.Module, examples: list[Example], path: Path) -> list[Tensor]:
    """Compares the file with the model, and returns the model's outputs on the first example."""
    import torch

    with path.open("rb") as file:
        reloaded = torch.export.load(file).module()
    outputs = []
    for example in examples:
        outputs.append(run(model, example))
        error = max(map(relative_error, run(reloaded, example), outputs[-1]))
        if error > TOLERANCE:
            raise ExportError(
                f"the exported model's outputs differ from the original's by a relative {error:.2g}"
                f" on input of shape {shapes_of(example)}"
            )
    return outputs[0]


def write(
    model: nn.Module,
    example: Example,
    path: Path,
    metadata: Json,
    on_check: Callable[[], None] = lambda: None,
) -> tuple[list[Tensor], list[str]]:
    """Exports with as many free sizes as pass the check. Returns the outputs, and warnings."""
    model.eval()
    if not run(model, example):
        raise ExportError("the model returns no tensor")
    modules: Json = {}
    for name, module in model.named_modules(remove_duplicate=False):
        modules[name] = {"class": f"{type(module).__module__}.{type(module).__qualname__}"}
        if details := module.extra_repr():
            modules[name]["details"] = details
    known = {key: value for key, value in metadata.items() if value}
    text = json.dumps({"version": 1, **known, "modules": modules})

    axes = max((len(free_axes(t, example, 2)) for t in tensors_in(example)), default=0)
    cautions: list[str] = []
    while True:
        try:
            export(model, example, axes, path, text)
            on_check()
            return check(model, trials(example, axes), path), cautions
        except Exception as error:
            if not axes or isinstance(error, OSError):
                raise
            fixed = "sequence length is" if axes == 2 else "input sizes are"
            cautions = [f"The {fixed} fixed, as in {shapes_of(example)}: {describe(error)}"]
            axes -= 1


# Messages


def shapes_of(example: Example) -> str:
    return ", ".join(dict.fromkeys(str(list(tensor.shape)) for tensor in tensors_in(example)))


def abridged(names: Sequence[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if names[5:] else "")


def unknown(message: str, name: str, known: Iterable[str]) -> ExportError:
    near = difflib.get_close_matches(name, list(known))
    return ExportError(message + (f"; did you mean {' or '.join(near)}?" if near else ""))


def describe(error: BaseException) -> str:
    """One line that names the cause and, if it lies in the user's code, the place."""
    cause: BaseException | None = error
    while cause and not isinstance(cause, ModuleNotFoundError):
        cause = cause.__cause__
    package = (getattr(cause, "name", None) or "").partition(".")[0]
    if package and package not in sys.modules:
        return (
            f"{sys.executable} has no package '{package}'; install it with: "
            f"{sys.executable} -m pip install {PIP_NAMES.get(package, package)}"
        )
    text = " ".join(str(error).strip().partition("\n")[0].split())
    if isinstance(error, ExportError):
        return text
    if isinstance(error, SystemExit):
        text = (
            f"the model's code called sys.exit({error.code!r}) or read the command line; "
            "put that part under `if __name__ == '__main__':`"
        )
    elif "`trust_remote_code=True`" in str(error):
        text = "the model has its own code; if you trust it, give --arg trust_remote_code=True"
    elif "data-dependent" in text:
        text = "the model branches on the values in a tensor, which torch.export cannot record"
    elif text.startswith("Constraints violated") or "user-specified dim hint" in str(error):
        text = "the model's code depends on the size"
    else:
        text = f"{type(error).__name__}: {text[:300]}"
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        library = frame.filename.startswith(("<", __file__, sysconfig.get_path("stdlib")))
        if not library and "-packages" not in frame.filename:
            return f"{text} ({Path(frame.filename).name}, line {frame.lineno})"
    return text


# Weights


def prefixes(keys: Iterable[str]) -> list[str]:
    """Each chain of `module.` and `model.` that begins a key, shortest first."""
    found = {""}
    for key in keys:
        chain = ""
        while link := re.match(r"(module|model)\.", key[len(chain) :]):
            chain += link[0]
            found.add(chain)
    return sorted(found, key=lambda chain: (len(chain), chain))


def load_weights(source: Source, path: Path) -> None:
    import torch

    try:
        weights = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:
        # Its message, and so the traceback, would show a temporary path that means nothing.
        raise ExportError(f"the weights cannot be read ({type(error).__name__})") from None
    live = source.model.state_dict(keep_vars=True)
    bare = {key: re.sub(r"(?<![^.])_orig_mod\.", "", key) for key in weights}

    def targets(chains: tuple[str, str]) -> dict[str, str | None]:
        strip, add = chains
        return {key: source.rename(add + bare[key].removeprefix(strip)) for key in weights}

    candidates = [(strip, add) for add in prefixes(live) for strip in prefixes(bare.values())]
    strip, add = max(candidates, key=lambda chains: len(live.keys() & targets(chains).values()))
    found: dict[str, str] = {}
    unexpected, skipped = [], []
    for key, name in targets((strip, add)).items():
        if name is None:
            skipped.append(key)
        elif name in live and name not in found:
            found[name] = key
        else:
            unexpected.append(key)
    loaded = {id(live[name]) for name in found}
    optional = ("_extra_state", "num_batches_tracked")
    missing = [n for n in live if id(live[n]) not in loaded and not n.endswith(optional)]
    misshapen = [
        f"{key} ({list(weights[key].shape)} for the model's {list(live[name].shape)})"
        for name, key in found.items()
        if not name.endswith(optional)
        and not torch.nn.parameter.is_lazy(live[name])
        and weights[key].shape != live[name].shape
    ]
    faults = {"missing": missing, "unexpected": unexpected, "wrong shape": misshapen}
    if listed := [f"{fault}: {abridged(keys)}" for fault, keys in faults.items() if keys]:
        raise ExportError("the weights do not fit the model; " + "; ".join(listed))
    source.model.load_state_dict({name: weights[key] for name, key in found.items()}, strict=False)

    source.metadata["checkpoint_names"] = {n: key for n, key in found.items() if n != key}
    if list(bare) != list(bare.values()):
        source.notes.append("Removed '_orig_mod.' from the names of the weights.")
    if strip:
        source.notes.append(f"Removed the prefix '{strip}' from the names of the weights.")
    if add:
        source.notes.append(f"Added the prefix '{add}' to the names of the weights.")
    if skipped:
        source.notes.append(f"Skipped weights that this model does not use: {abridged(skipped)}.")


# Example inputs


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


def fit_metadata(metadata: Json, example: Example, output: Tensor) -> None:
    """Adapts a library's defaults to the input size and the head that the model really has."""
    names = metadata.get("class_names") or []
    if len(names) not in (*output.shape[1:2], *output.shape[-1:]):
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
    resize = steps.get("resize", size)
    crop = steps.get("crop") or ([resize] * 2 if isinstance(resize, int) else resize)
    if isinstance(resize, int):
        steps.update(resize=max(resize * size[i] // crop[i] for i in (0, 1)), crop=size)
    else:
        steps["resize"] = [resize[i] * size[i] // crop[i] for i in (0, 1)]
        if "crop" in steps:
            steps["crop"] = size
    if "mean" in steps and len(steps["mean"]) not in (1, channels):
        del steps["mean"], steps["std"]


# Sources


def from_torchvision(name: str, args: Json, shapes: list[Shape], has_weights: bool) -> Source:
    from torchvision import models

    if name.lower() not in models.list_models():
        raise unknown(f"torchvision has no model '{name}'", name, models.list_models())
    choices = models.get_model_weights(name)
    choice = args.pop("weights", "DEFAULT")
    if choice and choice not in choices.__members__:
        raise ExportError(f"{name} has the weights {', '.join(choices.__members__)}, not {choice}")
    weights = choices[choice or "DEFAULT"]
    pretrained = choice and not has_weights
    if "weights_backbone" in inspect.signature(models.get_model_builder(name)).parameters:
        args.setdefault("weights_backbone", None)
    try:
        source = Source(models.get_model(name, weights=weights if pretrained else None, **args))
    except OSError as error:
        raise ExportError(
            f"the pretrained weights cannot be downloaded ({error}); give a checkpoint with "
            "--weights, or --arg weights=None for random ones"
        ) from error
    if not choice and not has_weights:
        source.warnings.append("The weights are random.")
    source.metadata["class_names"] = weights.meta.get("categories")
    transform = weights.transforms()
    if len(getattr(transform, "resize_size", None) or ()) == 1:
        size = getattr(transform, "crop_size", transform.resize_size) * 2
        source.metadata["preprocessing"] = {
            "resize": transform.resize_size[0],
            "crop": size,
            "interpolation": transform.interpolation.value,
            "mean": transform.mean,
            "std": transform.std,
        }
        if not shapes:
            source.example = (made_up(source.model, ((1, 3, *size), "")),), {}
    return source


def from_timm(name: str, args: Json, shapes: list[Shape], has_weights: bool) -> Source:
    import timm

    known = [*timm.list_models(), *timm.list_pretrained()]
    if name not in known and ":" not in name and ("." in name or not timm.is_model(name)):
        raise unknown(f"timm has no model '{name}'", name, known)
    pretrained = args.pop("pretrained", True) and not has_weights
    try:
        source = Source(model := timm.create_model(name, pretrained=pretrained, **args))
    except Exception as error:
        if not pretrained or isinstance(error, TypeError | AssertionError):
            raise
        raise ExportError(
            f"the pretrained weights cannot be loaded ({describe(error)}); give a checkpoint with "
            "--weights, or --arg pretrained=False for random ones"
        ) from error
    if not pretrained and not has_weights:
        source.warnings.append("The weights are random.")
    if pretrained and args.get("num_classes") not in (None, 0, model.pretrained_cfg["num_classes"]):
        source.warnings.append("The classifier's weights are random.")

    names = model.pretrained_cfg.get("label_names")
    if not names and (subset := timm.data.infer_imagenet_subset(model)):
        info = timm.data.ImageNetInfo(subset)
        names = [info.label_name_to_description(label) for label in info.label_names()]
    config = timm.data.resolve_model_data_config(model)
    channels, *size = config["input_size"]
    resize = [math.floor(side / config["crop_pct"]) for side in size]
    source.metadata["class_names"] = names
    source.metadata["preprocessing"] = {
        "resize": resize if config["crop_mode"] == "squash" else min(resize),
        "crop": size,
        **{key: config[key] for key in ("interpolation", "mean", "std")},
    }
    if config["crop_mode"] == "border":
        source.warnings.append("timm pads this model's images; Moduscope crops them instead.")
    if not shapes:
        size = args.get("img_size", size)
        sizes = (1, args.get("in_chans", channels), *([size] * 2 if type(size) is int else size))
        source.example = (made_up(model, (sizes, "")),), {}
    return source


def repository_or_folder(name: str) -> str:
    folder = Path(name).expanduser()
    return str(folder.resolve()) if folder.is_dir() else name


def hf_renamer(model: PreTrainedModel) -> Callable[[str], str | None]:
    """Names a checkpoint's tensors as `from_pretrained` does, which has no public way to tell."""
    from transformers import conversion_mapping, core_model_loading

    rules = conversion_mapping.get_model_conversion_mapping(model)
    renamings = [rule for rule in rules if isinstance(rule, core_model_loading.WeightRenaming)]
    live = model.state_dict()
    # Published checkpoints hold buffers that are now computed, and leftovers of pre-training.
    unused = ["position_ids$", "inv_freq$", r"\.pooler\.", r"\.seq_relationship\."]
    unused += model._keys_to_ignore_on_load_unexpected or ()

    def rename(key: str) -> str | None:
        if key in live:
            return key
        name, _ = core_model_loading.rename_source_key(
            key, renamings, [], model.base_model_prefix, live
        )
        return None if name not in live and re.search("|".join(unused), key) else name

    return rename


def hf_checkpoint_keys(name: str, hub: Json) -> list[str]:
    import torch
    from safetensors import safe_open
    from transformers.utils.hub import cached_file

    for stem in ("model.safetensors", "pytorch_model.bin"):
        for file in (stem, f"{stem}.index.json"):
            with contextlib.suppress(OSError):
                if not (path := cached_file(name, file, **{**hub, "local_files_only": True})):
                    continue
                if file.endswith(".json"):
                    return list(json.loads(Path(path).read_bytes())["weight_map"])
                if file.endswith(".bin"):
                    return list(torch.load(path, map_location="meta", weights_only=True))
                return list(safe_open(path, "pt").keys())
    return []


def hf_preprocessing(settings: Json) -> Json:
    def sides(key: str) -> int | list[int] | None:
        size = dict(settings.get(key) or {})
        return [size["height"], size["width"]] if size.get("height") else size.get("shortest_edge")

    steps: Json = {}
    if settings.get("do_resize") and (size := sides("size")):
        steps["resize"] = size
        # ConvNeXt's processor, which ResNet shares, squashes from 384 pixels up.
        if settings.get("crop_pct") and isinstance(size, int):
            resize = int(size / settings["crop_pct"]) if size < 384 else [size, size]
            steps = {"resize": resize, "crop": [size, size]}
        if settings.get("resample") in PILLOW_FILTERS:
            steps["interpolation"] = PILLOW_FILTERS[settings["resample"]]
    if settings.get("do_center_crop"):
        steps["crop"] = sides("crop_size")
    scale = 255 * (settings["rescale_factor"] if settings.get("do_rescale") else 1)
    for key, neutral in (("mean", 0.0), ("std", 1.0)):
        values = settings[f"image_{key}"] if settings.get("do_normalize") else neutral
        steps[key] = [v / scale for v in (values if isinstance(values, Sequence) else [values])]
    return steps


def hf_example(source: Source, name: str, shapes: list[Shape], options: Json) -> Example:
    """One shape stands for token ids together with their mask and token types."""
    import torch
    import transformers as hf

    model: Any = source.model
    config, accepted = model.config, inspect.signature(model.forward).parameters
    remaining = list(shapes)
    inputs: Json = {}

    def add(key: str, *sizes: int, dtype: str = "") -> None:
        batch = shapes[0][0][0] if shapes else 1
        given, given_dtype = remaining.pop(0) if remaining else ((batch, *sizes), "")
        inputs[key] = made_up(model, (given, given_dtype or dtype))

    if "input_ids" in accepted:
        add("input_ids", 16, dtype="int64")
        ids = inputs["input_ids"]
        if "attention_mask" in accepted:
            inputs["attention_mask"] = torch.ones_like(ids)
        try:
            tokenizer = hf.AutoTokenizer.from_pretrained(name, **options)
        except (OSError, ValueError, TypeError, ImportError):
            tokenizer = None
        # Without its files, a tokenizer is still built, from little but special tokens.
        if tokenizer is not None and len(tokenizer) > len(tokenizer.all_special_tokens) + 1:
            source.metadata["tokenizer"] = name
            text = "The quick brown fox jumps over the lazy dog. " * ids.shape[-1]
            encoded = tokenizer([text] * len(ids), truncation=True, max_length=ids.shape[-1])
            inputs.update({k: torch.tensor(v) for k, v in encoded.items() if k in accepted})
        else:
            source.warnings.append("No tokenizer could be loaded, so the model takes token ids.")
        remaining = [shape for shape in remaining if shape[0] != ids.shape]
    if "pixel_values" in accepted:
        vision = getattr(config, "vision_config", None) or getattr(config, "encoder", config)
        size = getattr(vision, "image_size", 224)
        try:
            processor = hf.AutoImageProcessor.from_pretrained(name, **options)
            steps = hf_preprocessing(processor.to_dict())
            size = steps.get("crop") or steps.get("resize") or size
            source.metadata["preprocessing"] = steps
        except (OSError, ValueError, ImportError) as error:
            source.warnings.append(f"The preprocessing is not known: {describe(error)}")
        size = [size] * 2 if isinstance(size, int) else size
        add("pixel_values", getattr(vision, "num_channels", 3), *size)
    if model.main_input_name == "input_values":
        add("input_values", 16000)
    if model.main_input_name == "input_features" and hasattr(config, "num_mel_bins"):
        add("input_features", config.num_mel_bins, 2 * config.max_source_positions)
    if not inputs and remaining:
        add(model.main_input_name)
    if "decoder_input_ids" in accepted and not re.search("Classif|Question", type(model).__name__):
        add("decoder_input_ids", 8, dtype="int64")
    if remaining or not inputs:
        raise ExportError(f"give one --input-shape for {abridged(list(inputs) or ['the input'])}")
    return (), inputs


def from_hf(name: str, args: Json, shapes: list[Shape], has_weights: bool) -> Source:
    import torch
    import transformers as hf

    name = repository_or_folder(name)
    if not Path(name).is_dir() and not re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", name):
        raise ExportError(f"'{name}' is neither a folder nor the name of a Hugging Face model")
    if Path(name).is_dir() and not Path(name, args.get("subfolder", ""), "config.json").exists():
        raise ExportError(f"{name} has no config.json")
    hub: Json = {k: args.pop(k) for k in ("revision", "subfolder", "cache_dir") if k in args}
    # Left unset, transformers asks on the terminal.
    trust = {"trust_remote_code": args.pop("trust_remote_code", False)}
    dtype = args.pop("dtype", torch.float32)
    try:
        config, args = hf.AutoConfig.from_pretrained(
            name, return_unused_kwargs=True, **hub, **trust, **args
        )
    except OSError as error:
        reason = str(error).partition("\n")[0]
        raise ExportError(f"cannot open '{name}' (is the name right?): {reason}") from error
    args.pop("name_or_path", None)
    architecture = (config.architectures or ["AutoModel"])[0]
    remote = {code.rpartition(".")[2]: a for a, code in getattr(config, "auto_map", {}).items()}
    if trust["trust_remote_code"]:
        architecture = remote.get(architecture, architecture)
    kind = getattr(hf, architecture, hf.AutoModel)
    if is_auto := kind.__name__.startswith("Auto"):
        args.update(trust)

    if has_weights:
        model = (kind.from_config if is_auto else kind._from_config)(config, dtype=dtype, **args)
        source = Source(model, rename=hf_renamer(model))
    else:
        args.setdefault("ignore_mismatched_sizes", True)
        model, report = kind.from_pretrained(
            name, config=config, dtype=dtype, output_loading_info=True, **hub, **args
        )
        source = Source(model)
        rename, live = hf_renamer(model), model.state_dict()
        names = {rename(key): key for key in hf_checkpoint_keys(name, hub)}
        source.metadata["checkpoint_names"] = {n: names[n] for n in live if names.get(n, n) != n}
        if new := sorted([*report["missing_keys"], *(k for k, *_ in report["mismatched_keys"])]):
            source.warnings.append(f"Random, as the checkpoint has none that fit: {abridged(new)}.")
    if not hasattr(hf, architecture):
        source.warnings.append(f"transformers has no {architecture}; used {type(model).__name__}.")
    for module in model.modules():
        if hasattr(getattr(module, "config", None), "use_cache"):
            module.config.use_cache = False
    labels = [str(label) for _, label in sorted((config.id2label or {}).items())]
    if not all(re.fullmatch(r"LABEL_\d+", label) for label in labels):
        source.metadata["class_names"] = labels
    source.example = hf_example(source, name, shapes, hub | trust)
    return source


def from_file(file: Path, name: str, args: Json, has_weights: bool) -> Source:
    from torch import nn

    if not file.is_file():
        raise unknown(f"there is no file {file}", str(file), map(str, file.parent.glob("*.py")))
    file = file.absolute()
    # A file inside a package may use relative imports, which need its dotted name.
    root = next(folder for folder in file.parents if not (folder / "__init__.py").exists())
    dotted = ".".join(file.relative_to(root).with_suffix("").parts)
    sys.path[:0] = [str(file.parent), str(root)]
    sys.path.append(str(Path.cwd()))
    spec = importlib.util.spec_from_file_location(dotted, file)
    assert spec
    assert spec.loader
    code = importlib.util.module_from_spec(spec)
    sys.modules.setdefault(dotted, code)
    spec.loader.exec_module(code)

    if not hasattr(code, name):
        public = [key for key, value in vars(code).items() if callable(value)]
        raise unknown(f"{file.name} defines no '{name}'", name, public)
    model = getattr(code, name)
    if callable(model) and not isinstance(model, nn.Module):
        try:
            inspect.signature(model).bind(**args)
        except TypeError as error:
            raise ExportError(f"{name}: {error}; set arguments with --arg NAME=VALUE") from error
        model = model(**args)
    elif args:
        raise ExportError(f"'{name}' is not a class or function, so --arg does not apply")
    if not isinstance(model, nn.Module):
        raise ExportError(f"'{name}' gives a {type(model).__name__}, not a torch.nn.Module")
    source = Source(without_wrappers(model).cpu())
    if not has_weights:
        source.warnings.append("Without --weights, the weights are those that the code set.")
    return source


def open_source(spec: str, args: Json, shapes: list[Shape], has_weights: bool) -> Source:
    libraries = {"torchvision": from_torchvision, "timm": from_timm, "hf": from_hf}
    library, _, name = spec.partition(":")
    if library in libraries and name:
        return libraries[library](name, args, shapes, has_weights)
    file, _, name = spec.rpartition(":")
    if file.endswith(".py") and name:
        return from_file(Path(file).expanduser(), name, args, has_weights)
    raise ExportError(f"'{spec}' is not torchvision:NAME, timm:NAME, hf:NAME or FILE.py:NAME")


# The program


def parse_shape(text: str) -> Shape:
    if not re.fullmatch(r"[1-9]\d*([,x] ?[1-9]\d*)*(:\w+)?", text):
        raise ExportError(f"--input-shape takes sizes like 1,3,224,224 or 1,16:int64, not '{text}'")
    sizes, _, dtype = text.partition(":")
    return tuple(map(int, re.split("[,x]", sizes))), dtype


def parse_argument(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals or not name.isidentifier():
        raise ExportError(f"--arg takes NAME=VALUE, not '{text}'")
    for parse in (ast.literal_eval, json.loads):
        with contextlib.suppress(ValueError, SyntaxError):
            return name, parse(value)
    return name, value


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ExportError(message)


def convert(words: Sequence[str], send: Callable[[Json], None]) -> None:
    parser = Parser(add_help=False)
    parser.add_argument("spec")
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--weights", type=Path)
    parser.add_argument("--input-shape", type=parse_shape, action="append", default=[])
    parser.add_argument("--arg", type=parse_argument, action="append", default=[])
    parser.add_argument("--reference", type=Path)
    options = parser.parse_args(words)
    # The model's code may change the working directory.
    output, weights, reference = (
        path and path.absolute() for path in (options.output, options.weights, options.reference)
    )

    def stage(name: str, done: int) -> None:
        send({"stage": name, "done": done, "total": 4})

    stage("Starting PyTorch", 0)
    import torch

    if torch.__version__ < "2.11":
        raise ExportError(f"{sys.executable} has PyTorch {torch.__version__}; 2.11 is needed")
    with isolated():
        stage("Loading the model", 1)
        source = open_source(options.spec, dict(options.arg), options.input_shape, bool(weights))
        if weights:
            load_weights(source, weights)
        source.model.eval()
        example, first_output = choose_example(source, options.input_shape)
        fit_metadata(source.metadata, example, first_output)
        stage("Exporting", 2)
        metadata = {"source": options.spec, **source.metadata}
        outputs, cautions = write(
            source.model, example, output, metadata, lambda: stage("Checking the file", 3)
        )
    if reference:
        with reference.open("wb") as file:
            torch.save({str(i): tensor.contiguous() for i, tensor in enumerate(outputs)}, file)
    send({"notes": source.notes, "warnings": source.warnings + cautions})


def main() -> int:
    # Descriptors, not sys.stdout, because native code and child processes print too.
    channel = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    sys.dont_write_bytecode = True
    # A script that parses its command line on import stops at this option, and so neither takes
    # our options for its own nor starts training with its defaults.
    words, sys.argv[1:] = sys.argv[1:], ["--imported-by-moduscope"]

    def send(message: Json) -> None:
        print(json.dumps(message), file=channel, flush=True)

    try:
        convert(words, send)
    except (Exception, SystemExit) as error:
        traceback.print_exc()
        send({"error": describe(error)})
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
