"""The load_weights step, against load_state_dict."""

import json
from pathlib import Path

import pytest
import torch
from nets import tied, twins
from safetensors.torch import save_file
from support import assert_close, capture, cli, export, load, recipe, refused, save
from torch import nn
from weights_support import assert_same, saved, tensors_of, values_of


def loading(path, **options):
    return recipe({"op": "load_weights", "path": str(path), **options})


def renamed(state, change):
    return {change(name): value for name, value in state.items()}


def test_loaded_model_computes_what_the_donor_does(fmt):
    (model, x), (donor, _) = twins(), twins()
    model.stem.requires_grad_(False)
    path = save(model, fmt, x)
    step = loading(
        saved({"state_dict": renamed(donor.state_dict(), "module.{}".format), "epoch": 2})
    )
    assert_close(capture(path, x, *step)["output"], donor(x))
    reloaded = load(export(path, *step))
    assert_close(reloaded(x), donor(x))
    assert [p.requires_grad for p in reloaded.stem.parameters()] == [False, False]
    assert "prefix 'module.' was stripped" in cli("inspect", path, *step)["notes"][-1]


@pytest.mark.parametrize("source", ["pt2", "traced", "safetensors", "module"])
def test_any_file_can_give_the_weights(source):
    (model, x), (donor, _) = twins(), twins()
    save_file(donor.state_dict(), "donor.safetensors")
    files = {"safetensors": "donor.safetensors", "module": saved(donor, "donor.pth")}
    file = files.get(source) or save(donor, source, x)
    assert_same(values_of(saved(model.state_dict()), *loading(file)), donor.state_dict())


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("", "model._orig_mod.module."),
        ("", "_orig_mod.model.model."),
        ("model.", "module."),
        ("model.", "model.model."),
    ],
)
def test_prefixes_in_any_order(ours, theirs):
    target, donor = (renamed(twins()[0].state_dict(), (p + "{}").format) for p in (ours, theirs))
    values = values_of(saved(target, "target.pth"), *loading(saved(donor)))
    assert_same(values, dict(zip(target, donor.values(), strict=True)))


def test_a_prefix_that_is_also_a_module_is_not_confused():
    target = {"model.fc.weight": torch.zeros(2), "fc.weight": torch.zeros(2)}
    donor = {"model.model.fc.weight": torch.ones(2), "model.fc.weight": torch.full((2,), 2.0)}
    values = values_of(saved(target, "target.pth"), *loading(saved(donor)))
    assert_same(values, dict(zip(target, donor.values(), strict=True)))


def test_each_fault_lists_its_keys_and_can_be_mended():
    (model, _), (donor, _) = twins(), twins()
    donor.fc = nn.Linear(4, 9)
    state = renamed(
        donor.state_dict(), lambda n: n.replace("stem", "first").replace("bn.bias", "bn.beta")
    )
    path, file = (
        saved(model.state_dict(), "target.pth"),
        saved({**state, "aux.weight": torch.ones(1)}),
    )
    message = refused("inspect", path, *loading(file))
    assert "weights.pth: missing keys: stem.weight, stem.bias, blocks.0.bn.bias" in message
    assert "unexpected keys: first.weight, first.bias" in message
    assert "fc.weight is [5, 4] here and [9, 4] in the file" in message

    step = loading(file, rename={"first.": "stem.", "beta": "bias"}, skip=["fc", "aux.*"])
    donor.fc = model.fc
    assert_same(values_of(path, *step), donor.state_dict())


def test_keys_that_may_be_absent():
    model, _ = tied()
    model.norm, donor = nn.BatchNorm1d(2), tied()[0]
    model.register_buffer("cache", torch.ones(1), persistent=False)
    model.register_buffer("_extra_state", torch.ones(1))
    donor.norm = nn.BatchNorm1d(2)
    state = {
        n: t
        for n, t in donor.state_dict().items()
        if n not in ("head.weight", "norm.num_batches_tracked")
    }
    values = values_of(saved(model, "target.pth"), *loading(saved(state)))
    assert torch.equal(values["head.weight"], donor.embed.weight)


def test_selection_key_and_dtype():
    (model, _), (donor, _) = twins(), twins()
    donor.fc = nn.Linear(4, 2)
    file = saved({"model": model.state_dict(), "ema": donor.half().state_dict()})
    path, step = (
        saved(model.state_dict(), "target.pth"),
        loading(file, key="ema", select="blocks.1"),
    )
    model.blocks[1].load_state_dict(donor.blocks[1].state_dict())
    assert_same(values_of(path, *step), model.state_dict())
    assert any("from float16" in text for text in cli("inspect", path, *step)["warnings"])


def test_paths_start_from_the_recipe():
    Path("run").mkdir()
    saved({"w": torch.ones(2)}, "run/best.pth")
    Path("run/recipe.json").write_text(
        json.dumps({"steps": [{"op": "load_weights", "path": "best.pth"}]})
    )
    listed = tensors_of(saved({"w": torch.zeros(2)}), "--recipe", "run/recipe.json", "--stats")
    assert listed["w"]["mean"] == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"path": "nowhere.pth"}, "nowhere.pth: no such file"),
        ({"rename": {"a": 1}}, "'rename' must be an object"),
        ({"rename": "a"}, "not a pair"),
        ({"skip": [["a"]]}, "'skip' must be a list"),
        ({"skip": "**"}, "nothing to load"),
    ],
)
def test_bad_steps(options, cause):
    path = saved({"w": torch.ones(2)})
    assert cause in refused(
        "inspect", path, *recipe({"op": "load_weights", "path": str(path), **options})
    )
