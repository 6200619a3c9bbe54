"""The transforms that change only values, against the same edit made by hand in PyTorch."""

import pytest
import torch
from nets import tied, twins
from support import assert_close, cli, export, load, recipe, refused, save
from torch import nn
from torch.nn.utils import prune
from transformers.pytorch_utils import Conv1D
from weights_support import assert_same, saved, values_of


def layers(model):
    return [m for m in model.modules() if isinstance(m, nn.Conv2d | nn.Linear)]


def prune_by_hand(model):
    for layer in layers(model):
        prune.remove(prune.l1_unstructured(layer, "weight", 0.3), "weight")


def quantise_by_hand(model):
    for layer in layers(model):
        scales = layer.weight.flatten(1).abs().amax(1) / 7
        zeros = torch.zeros(len(scales), dtype=torch.int32)
        layer.weight.copy_(
            torch.fake_quantize_per_channel_affine(layer.weight, scales, zeros, 0, -7, 7)
        )


def reset_by_hand(model):
    torch.manual_seed(3)
    for module in model.modules():
        if hasattr(module, "reset_parameters"):
            module.reset_parameters()


def mask_by_hand(model):
    for module in model.modules():
        if hasattr(module, "weight"):
            module.weight *= module.weight.abs() > 0.1


EDITS = {
    "prune": ({"amount": 0.3}, prune_by_hand),
    "quantize": ({"bits": 4}, quantise_by_hand),
    "reinit": ({"seed": 3}, reset_by_hand),
    "expression": ({"formula": "w * (abs(w) > 0.1)"}, mask_by_hand),
}


@pytest.mark.parametrize("op", EDITS)
def test_export_equals_the_edit_by_hand_on_one_twin(fmt, op):
    (model, x), (options, by_hand) = twins(), EDITS[op]
    model.blocks[1].conv.requires_grad_(False)
    path = save(model, fmt, x)
    reloaded = load(export(path, *recipe({"op": op, "select": "blocks.1,fc", **options})))
    with torch.no_grad():
        by_hand(nn.ModuleList([model.blocks[1], model.fc]))
    for name, tensor in model.state_dict().items():
        assert_close(reloaded.state_dict()[name], tensor, 1e-6)
    assert_close(reloaded(x), model(x))
    assert not dict(reloaded.named_parameters())["blocks.1.conv.weight"].requires_grad


def test_a_tied_weight_changes_once():
    model, _ = tied()
    values = values_of(
        saved(model), *recipe({"op": "expression", "formula": "w + 1", "select": "embed,head"})
    )
    assert torch.equal(values["head.weight"], model.embed.weight + 1)


@pytest.mark.parametrize("has_classes", [True, False])
def test_quantising_follows_the_output_axis(has_classes):
    layer = nn.ConvTranspose1d(3, 2, 5) if has_classes else Conv1D(2, 3)
    layer.weight.data[:, 1] *= 100
    path = saved(layer if has_classes else layer.state_dict())
    rounded = values_of(path, *recipe({"op": "quantize", "bits": 2}))["weight"]
    for channel in range(2):
        peak = layer.weight[:, channel].abs().max()
        assert torch.equal(rounded[:, channel], (layer.weight[:, channel] / peak).round() * peak)


def test_quantising_leaves_position_tables_alone():
    tables = ["pos_embed", "cls_token", "embeddings.position_embeddings.weight", "wpe.weight"]
    state = {
        name: torch.randn(1, 5, 4) if "." not in name else torch.randn(5, 4) for name in tables
    }
    state["head.weight"] = torch.randn(4, 30)
    values = values_of(saved(state), *recipe({"op": "quantize", "bits": 4}))
    assert [name for name in state if not torch.equal(values[name], state[name])] == ["head.weight"]


@pytest.mark.parametrize(
    "scheme", ["kaiming_normal", "kaiming_uniform", "xavier_normal", "xavier_uniform"]
)
def test_schemes(scheme):
    layer = nn.Conv2d(3, 8, 3)
    values = values_of(
        saved(layer.state_dict()), *recipe({"op": "reinit", "scheme": scheme, "seed": 1})
    )
    torch.manual_seed(1)
    assert_close(values["weight"], getattr(nn.init, f"{scheme}_")(layer.weight), 1e-6)
    assert not values["bias"].any()


def test_default_scheme_for_other_layers():
    model = nn.ModuleList([nn.Embedding(9, 4), nn.LSTM(4, 3, 2), nn.LayerNorm((2, 3)), nn.PReLU()])
    for parameter in model.parameters():
        parameter.data += 1
    values = values_of(saved(model), *recipe({"op": "reinit", "seed": 3}))
    reset_by_hand(model)
    for name, tensor in model.state_dict().items():
        assert_close(values[name], tensor, 1e-6)


FORMULAS = {
    "-w ** 2 + 2 ** -1 * 3 - 1 - 1": lambda w: -(w**2) + 1.5 - 1 - 1,
    "(w - mean(w)) / std(w) % .5": lambda w: (w - w.mean()) / w.std() % 0.5,
    "where(w > -1 & w < 1 | ~(w < 2), 0, w)": lambda w: torch.where((w.abs() < 1) | (w >= 2), 0, w),
    "clamp(w, -0.5, 1e-1) * (1 - (w >= 0))": lambda w: w.clamp(-0.5, 0.1) * (1 - (w >= 0).float()),
    "min(w, quantile(abs(w), 0.3)) / max(w)": lambda w: w.minimum(w.abs().quantile(0.3)) / w.max(),
    "sign(w) * sqrt(abs(w)) + sin(pi * w)": lambda w: (
        w.sign() * w.abs().sqrt() + (torch.pi * w).sin()
    ),
    "2": lambda w: torch.full_like(w, 2),
}


@pytest.mark.parametrize("formula", FORMULAS)
def test_formulas(formula):
    w = 2 * torch.randn(5, 7)
    values = values_of(saved({"weight": w}), *recipe({"op": "expression", "formula": formula}))
    assert_close(values["weight"], FORMULAS[formula](w), 1e-6)


def test_narrow_types_are_computed_in_float32_and_faults_are_reported():
    w = torch.randn(64).bfloat16()
    path = saved({"weight": w})
    values = values_of(path, *recipe({"op": "expression", "formula": "w + 1000 - 1000"}))
    assert_same(values, {"weight": (w.float() + 1000 - 1000).bfloat16()})
    listed = cli("inspect", path, *recipe({"op": "expression", "formula": "log(w)"}))
    assert "NaN or infinity in weight" in listed["warnings"][-1]


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        ({"op": "prune", "amount": 30}, "from 0 to 1, not 30"),
        ({"op": "prune", "amount": 0.5, "select": "blocks.0.bn"}, "no floating-point weight"),
        ({"op": "quantize", "bits": 4.5}, "whole number from 2 to 16"),
        ({"op": "reinit", "scheme": "he"}, "use one of default, kaiming_normal"),
        ({"op": "expression", "formula": "w +"}, "expected a number, w or a function at the end"),
        ({"op": "expression", "formula": "w.abs()"}, "expected an operator at '.abs()'"),
        ({"op": "expression", "formula": "open(w)"}, "unknown function 'open'; use one of abs"),
        ({"op": "expression", "formula": "x * 2"}, "unknown name 'x'"),
        ({"op": "expression", "formula": "0 < w < 1"}, "cannot be chained"),
        ({"op": "expression", "formula": "clamp(w, 1)"}, "clamp takes 3 arguments, not 2"),
        ({"op": "expression", "formula": "(" * 9999}, "longer than 500"),
    ],
)
def test_bad_steps(step, cause):
    message = refused("inspect", saved(twins()[0].state_dict()), *recipe(step))
    assert f"step 1: {step['op']}: " in message
    assert cause in message
