"""Reading a file of weights through moduscope-cli, for comparison with what Python reads."""

import json
from pathlib import Path

import torch
from safetensors.torch import save_file
from support import cli


def tensors_of(path, *options):
    return {tensor["name"]: tensor for tensor in cli("inspect", path, *options)["tensors"]}


def values_of(path, *options):
    """Every tensor as Moduscope read it, passed on in a state dict."""
    cli("export", path, *options, "-o", "passed_on.pth")
    return torch.load("passed_on.pth", weights_only=True)


def bits(tensor):
    return (
        tensor.detach().contiguous().flatten().view(torch.uint8).tolist() if tensor.numel() else []
    )


def assert_same(actual, expected, ordered=True):
    assert (list if ordered else sorted)(actual) == (list if ordered else sorted)(expected)
    for name, tensor in expected.items():
        assert (actual[name].dtype, actual[name].shape) == (tensor.dtype, tensor.shape), name
        assert bits(actual[name]) == bits(tensor), name


def flattened(value, prefix=""):
    """The tensors in nested dicts and lists, by their keys joined with dots."""
    if isinstance(value, torch.Tensor):
        return {prefix or "tensor": value}
    members = {}
    if isinstance(value, dict | list | tuple):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            members |= flattened(member, f"{prefix}.{key}" if prefix else str(key))
    return members


def saved(value, name="weights.pth", **options):
    torch.save(value, name, **options)
    return Path(name)


def raw_safetensors(header, data=b"", name="raw.safetensors"):
    text = json.dumps(header).encode()
    Path(name).write_bytes(len(text).to_bytes(8, "little") + text + data)
    return Path(name)


INDEX = "model.safetensors.index.json"


def write_shards(folder, tensors, write=save_file, pattern="model-{}.safetensors", index=INDEX):
    Path(folder).mkdir(parents=True, exist_ok=True)
    names = list(tensors)
    places = {name: pattern.format(2 * i // len(names)) for i, name in enumerate(names)}
    for shard in set(places.values()):
        write({n: tensors[n] for n in names if places[n] == shard}, Path(folder, shard))
    Path(folder, index).write_text(json.dumps({"weight_map": places}))
    return Path(folder)
