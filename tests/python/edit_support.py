"""Comparing what a recipe does with the same edit made by hand on the eager model."""

import copy

import torch
from support import assert_close, capture, cli, leaves, load, recipe, save
from torch import nn
from torch.nn.utils import parametrize


def tree_of(path, *edits):
    listed = cli("inspect", path, *edits)
    modules = {m["path"]: m["type"] for m in listed["modules"] if m["kind"] == "module"}
    return modules, {tensor["name"]: tensor for tensor in listed["tensors"]}


def flags_of(model):
    return {n: p.requires_grad for n, p in model.named_parameters(remove_duplicate=False)}


def applied(model, fmt, x, *steps):
    """The export's path, after checking that it reopens as the edited model."""
    path, edits = save(model, fmt, x), recipe(*steps)
    target = path.with_stem("model_out")
    assert cli("export", path, *edits, "-o", target)["outputs_checked"] == (fmt != "scripted")
    assert tree_of(target) == tree_of(path, *edits)
    if fmt == "scripted":  # which has no example on which export could compare the two
        assert_close(capture(target, x)["output"], capture(path, x, *edits)["output"], 1e-6)
    return target


def confirm(model, fmt, x, steps, by_hand, tolerance=1e-5):
    """`by_hand` edits a copy of the model. Returns the export as Python loads it."""
    expected = copy.deepcopy(model)
    with torch.no_grad():
        by_hand(expected)
    target = applied(model, fmt, x, *steps)
    reloaded = load(target)
    assert flags_of(reloaded) == flags_of(expected)
    state = reloaded.state_dict()
    assert sorted(state) == sorted(expected.state_dict())
    for name, tensor in expected.state_dict().items():
        assert_close(state[name], tensor, 1e-5)
    with torch.no_grad():
        assert_close(leaves(reloaded(x))[0], leaves(expected(x))[0], tolerance)
    return reloaded


def warnings_of(path, *steps):
    return " ".join(cli("inspect", path, *recipe(*steps))["warnings"])


def cast_by_hand(module, dtype, outer=torch.float32):
    def convert(values, to):
        floating = lambda v: isinstance(v, torch.Tensor) and v.is_floating_point()  # noqa: E731
        return torch.utils._pytree.tree_map(lambda v: v.to(to) if floating(v) else v, values)

    module.to(dtype)
    module.register_forward_pre_hook(lambda _, inputs: convert(inputs, dtype))
    module.register_forward_hook(lambda _, __, output: convert(output, outer))


class Shifted(nn.Module):
    def __init__(self, change):
        super().__init__()
        self.change = change

    def forward(self, weight):
        return weight + self.change


def adapt_by_hand(model, state, scale):
    """Adds the adapters in a state dict to their layers' weights, without touching any tie."""
    for name in [name.removesuffix(".lora_A.weight") for name in state if "lora_A" in name]:
        layer = model.get_submodule(name)
        tensor = "in_proj_weight" if isinstance(layer, nn.MultiheadAttention) else "weight"
        up, down = (state[f"{name}.lora_{half}.weight"].flatten(1) for half in "BA")
        change = scale * up @ down
        change = change.T if type(layer).__name__ == "Conv1D" else change
        shape = getattr(layer, tensor).shape
        parametrize.register_parametrization(layer, tensor, Shifted(change.reshape(shape)))
    return model
