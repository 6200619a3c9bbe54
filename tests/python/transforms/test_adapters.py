"""Adapters that PEFT has saved, and steps on weight-normed layers."""

import copy
import json
from pathlib import Path

import peft
import pytest
import torch
from support import assert_close, export, load, recipe, refused, save
from torch import nn
from torch.nn.utils import parametrizations, prune


def base():
    layers = nn.Linear(6, 8), nn.Tanh(), nn.Linear(8, 8), nn.Tanh(), nn.Linear(8, 3)
    return nn.Sequential(*layers).eval()


def trained(model, **settings):
    config = peft.LoraConfig(**{"r": 2, "lora_alpha": 7, "target_modules": ["0", "2"], **settings})
    adapted = peft.get_peft_model(copy.deepcopy(model), config).eval()
    with torch.no_grad():
        for parameter in adapted.parameters():
            if parameter.requires_grad:
                parameter.add_(0.3 * torch.randn_like(parameter))
    adapted.save_pretrained("adapter")
    return adapted


LOAD = {"op": "load_weights", "path": "adapter/adapter_model.safetensors"}
SETTINGS = {
    "alpha": {},
    "rsLoRA": {"use_rslora": True},
    "patterns": {"alpha_pattern": {"2": 1}, "rank_pattern": {"2": 2}},
}


@pytest.mark.parametrize("settings", SETTINGS.values(), ids=SETTINGS)
def test_an_adapter_loads_at_the_scale_of_its_configuration(settings, fmt):
    model, x = base(), torch.randn(4, 6)
    adapted = trained(model, **settings)
    steps = {"op": "lora", "select": "0,2", "rank": 2, "alpha": 16}, LOAD
    path = save(model, fmt, x)
    assert_close(load(export(path, *recipe(*steps)))(x), adapted(x))
    assert_close(load(export(path, *recipe(*steps, {"op": "merge_lora"})))(x), adapted(x))


@pytest.mark.parametrize(
    ("change", "words"), [({"use_dora": True}, "DoRA"), ({"peft_type": "ADALORA"}, "ADALORA")]
)
def test_an_adapter_that_would_compute_otherwise_is_refused(change, words):
    model, x = base(), torch.randn(4, 6)
    trained(model)
    config = Path("adapter/adapter_config.json")
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    steps = recipe({"op": "lora", "select": "0,2", "rank": 2}, LOAD)
    assert words in refused("inspect", save(model, "pt2", x), *steps)


def test_an_adapter_asks_for_layers_to_load_into():
    model = base()
    trained(model)
    assert "'lora' step" in refused("inspect", save(model, "pt2", torch.randn(4, 6)), *recipe(LOAD))


def pruned(layer):
    prune.l1_unstructured(layer, "weight", 0.5)


STEPS = {
    "scale": ({"op": "scale", "factor": 3}, lambda layer: layer.weight.data.mul_(3)),
    "prune": ({"op": "prune", "amount": 0.5}, pruned),
    "expression": (
        {"op": "expression", "formula": "w + 0.25"},
        lambda layer: layer.weight.data.add_(0.25),
    ),
}


@pytest.mark.parametrize("fmt", ["pt2", "traced"])
@pytest.mark.parametrize("norm", [parametrizations.weight_norm, nn.utils.weight_norm])
@pytest.mark.parametrize(("step", "edit"), STEPS.values(), ids=STEPS)
def test_a_step_acts_on_the_effective_weight(step, edit, norm, fmt):
    plain, x = nn.Sequential(nn.Linear(6, 5, bias=False)), torch.randn(4, 6)
    plain[0].weight.data.mul_(torch.arange(1.0, 6)[:, None])
    normed = nn.Sequential(norm(copy.deepcopy(plain[0])))
    direction = next(p for p in normed.parameters() if p.shape == (5, 6))
    direction.data.mul_(torch.rand(5, 1) + 0.1)  # which changes no effective weight
    path = export(save(normed, fmt, x), *recipe(step))
    edit(plain[0])
    assert_close(load(path)(x), plain(x))
