"""Saving models as PyTorch does, calling moduscope-cli, and comparing the two."""

import json
import os
import socket
import subprocess
import zipfile
from collections import defaultdict
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch.utils import _pytree as pytree

ROOT = Path(__file__).resolve().parents[2]
CLI = Path(os.environ.get("MODUSCOPE_CLI", ROOT / "build/bin/moduscope-cli")).resolve()
FORMATS = ["pt2", "scripted", "traced"]
TOLERANCE = 1e-4


def call(*arguments, **options):
    command = [CLI, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=600, **options)


def cli(*arguments):
    result = call(*arguments, "--json")
    assert result.returncode == 0, result.stderr
    assert result.stderr == ""
    return json.loads(result.stdout)


def refused(*arguments, **options):
    """The message of a call that must fail as bad input does: status 2 and one plain line."""
    result = call(*arguments, "--json", **options)
    assert (result.returncode, result.stdout) == (2, ""), result.stderr
    assert len(result.stderr.splitlines()) == 1, result.stderr
    return result.stderr


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def save(model, fmt, *example, name="model", dynamic=False):
    if fmt == "pt2":
        shapes = [{0: torch.export.Dim.DYNAMIC} for _ in example] if dynamic else None
        return save_exported(torch.export.export(model, example, dynamic_shapes=shapes), name)
    if fmt == "scripted":
        torch.jit.script(model).save(f"{name}.pt")
    else:
        torch.jit.trace(model, example, strict=False, check_trace=False).save(f"{name}.pt")
    return Path(f"{name}.pt")


def save_exported(program, name="model", **options):
    torch.export.save(program, f"{name}.pt2", **options)
    return Path(f"{name}.pt2")


def load(path):
    return torch.export.load(path).module() if path.suffix == ".pt2" else torch.jit.load(path)


def recipe(*steps):
    Path("recipe.json").write_text(json.dumps({"version": 1, "steps": steps}))
    return "--recipe", "recipe.json"


def export(path, *edits):
    target = path.with_stem(path.stem + "_out")
    cli("export", path, *edits, "-o", target)
    return target


def tensor_file(name="input", **tensors):
    save_file({k: v.contiguous().clone() for k, v in tensors.items()}, f"{name}.safetensors")
    return Path(f"{name}.safetensors")


def capture(path, inputs, *options, taps=(), device="cpu"):
    """`inputs` is one tensor, or a dict of them by input name."""
    source = tensor_file(**(inputs if isinstance(inputs, dict) else {"lone": inputs}))
    options += tuple(word for tap in taps for word in ("--tap", tap))
    cli("capture", path, "--input", source, "--device", device, *options, "-o", "o.safetensors")
    return {name: value.clone() for name, value in load_file("o.safetensors").items()}


def paths(path, *options):
    return [module["path"] for module in cli("inspect", path, *options)["modules"]]


def leaves(value):
    return [leaf for leaf in pytree.tree_leaves(value) if isinstance(leaf, torch.Tensor)]


def hooked(model, *inputs, **keywords):
    """The output, and for each module the tensors of each of its calls, from forward hooks."""
    calls = defaultdict(list)
    handles = [
        module.register_forward_hook(
            lambda _, __, out, name=name: calls[name].append([t.clone() for t in leaves(out)])
        )
        for name, module in model.named_modules()
    ]
    with torch.no_grad():
        output = model(*inputs, **keywords)
    for handle in handles:
        handle.remove()
    return output, calls


def relative_error(actual, expected):
    if actual.shape != expected.shape:
        return float("inf")
    difference = (actual.double() - expected.double()).abs().max().item()
    return difference and difference / max(expected.double().abs().max().item(), 1e-300)


def assert_close(actual, expected, tolerance=TOLERANCE):
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    assert relative_error(actual, expected.detach()) <= tolerance


def rewrite_zip(path, change, target=None):
    """Passes each entry through change(name, content); None removes the entry."""
    with zipfile.ZipFile(path) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(target or path, "w") as archive:
        for name, content in entries.items():
            if (changed := change(name, content)) is not None:
                archive.writestr(name, changed)
    return Path(target or path)
