import copy
import hashlib
import json
from pathlib import Path

import peft
import pytest
import torch
from edit_support import adapt_by_hand, applied, flags_of, tree_of, warnings_of
from nets import Attending, Forward, Twice, tied, twins, unsettled
from safetensors.torch import save_file
from support import assert_close, capture, export, load, recipe, refused, save
from torch import nn
from transformers.pytorch_utils import Conv1D
from weights_support import assert_same, saved, values_of

LORA = {"op": "lora", "rank": 2, "alpha": 6, "seed": 1}
# Adapters start at zero, which would hide every mistake.
TRAINED = {"op": "expression", "select": "**.lora_B", "formula": "w + 0.3"}
MODELS = {
    "twins": (twins, "blocks.1,fc"),
    "tied": (tied, "head"),
    "twice": (lambda: (Twice().eval(), torch.randn(2, 4)), "cell"),
    "attention": (lambda: (unsettled(Attending()), torch.randn(2, 5, 8)), "layer.self_attn"),
}


def test_adapters_start_as_a_no_op_and_freeze_the_base(fmt):
    model, x = twins()
    reloaded = load(applied(model, fmt, x, {**LORA, "select": "blocks.1,fc"}))
    added = {f"{m}.lora_{half}.weight": True for m in ("blocks.1.conv", "fc") for half in "AB"}
    frozen = {"blocks.1.conv.weight": False, "fc.weight": False}
    assert flags_of(reloaded) == flags_of(model) | added | frozen
    assert torch.equal(reloaded(x), model(x))

    torch.manual_seed(1)
    first = nn.Conv2d(4, 2, 3, bias=False).weight
    assert_close(reloaded.state_dict()["blocks.1.conv.lora_A.weight"], first, 1e-6)
    reloaded(x).square().sum().backward()
    assert dict(reloaded.named_parameters())["fc.lora_B.weight"].grad.abs().sum() > 0


@pytest.mark.parametrize("name", MODELS)
def test_adapters_apply_where_the_weight_is_used_and_merge(fmt, name):
    make, select = MODELS[name]
    model, x = make()
    target = applied(model, fmt, x, {**LORA, "select": select}, TRAINED)
    reloaded = load(target)
    expected = adapt_by_hand(copy.deepcopy(model), reloaded.state_dict(), scale=3)(x)
    assert not torch.allclose(expected, model(x), atol=1e-3)
    assert_close(reloaded(x), expected, 1e-5)
    assert_close(capture(target, x)["output"], expected, 1e-5)

    # At once, and from the file that was exported unmerged.
    steps = [{**LORA, "select": select}, TRAINED, {"op": "merge_lora"}]
    later = load(export(target, *recipe({"op": "merge_lora"})))
    for merged in (later, load(applied(model, fmt, x, *steps))):
        assert sorted(merged.state_dict()) == sorted(model.state_dict())
        assert_close(merged(x), expected, 1e-5)


@pytest.mark.parametrize("fmt", ["pt2", "traced"])
def test_adapters_are_those_of_peft(fmt):
    members = {"conv": nn.Conv2d(3, 4, 3), "square": Conv1D(4, 4), "wide": Conv1D(6, 4)}
    model = Forward(lambda m, x: m.wide(m.square(m.conv(x).mean((2, 3)))), **members)
    x = torch.randn(2, 3, 5, 5)
    reloaded = load(applied(model, fmt, x, LORA, TRAINED))
    ours = {f"base_model.model.{n}": t for n, t in reloaded.state_dict().items() if "lora" in n}

    config = peft.LoraConfig(r=2, lora_alpha=6, target_modules=list(members))
    theirs = peft.get_peft_model(model, config)
    assert sorted(peft.get_peft_model_state_dict(theirs)) == sorted(ours)
    peft.set_peft_model_state_dict(theirs, ours)
    assert_close(reloaded(x), theirs(x), 1e-5)

    # PEFT's own checkpoints merge too, given their alpha.
    path = saved(theirs.state_dict())
    assert "lora_alpha" in refused("inspect", path, *recipe({"op": "merge_lora"}))
    merged = values_of(path, *recipe({"op": "merge_lora", "alpha": 6}))
    for name, layer in theirs.merge_and_unload().named_children():
        assert_close(merged[f"base_model.model.{name}.base_layer.weight"], layer.weight, 1e-5)


def test_merging_computes_in_float32_and_weights_alone_keep_alpha():
    state = {"fc.weight": torch.randn(64, 48).bfloat16()}
    noise = {"op": "reinit", "select": "fc.lora_B", "scheme": "xavier_normal"}
    adapted = values_of(saved(state), *recipe({**LORA, "rank": 16, "alpha": 32}, noise))
    Path("passed_on.pth").rename("adapted.pth")
    up, down = adapted["fc.lora_B.weight"].float(), adapted["fc.lora_A.weight"].float()
    expected = (state["fc.weight"].float() + 2 * up @ down).bfloat16()
    assert_same(values_of("adapted.pth", *recipe({"op": "merge_lora"})), {"fc.weight": expected})


def test_embeddings_and_norms_get_no_adapter_and_ties_are_told():
    model, ids = tied()
    path = save(model, "pt2", ids)
    adapted = [name for name in tree_of(path, *recipe(LORA))[0] if name.endswith("lora_A")]
    assert adapted == ["body.lora_A", "head.lora_A"]
    assert "changed too: embed.weight" in warnings_of(path, {**LORA, "select": "head"})
    assert "untied from embed.weight" in warnings_of(path, LORA, {"op": "merge_lora"})


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        ([{**LORA, "rank": 0}], "'rank' must be a whole number"),
        ([{**LORA, "alpha": -1}], "'alpha' must be a positive"),
        ([{**LORA, "select": "type:BatchNorm2d"}], "no linear layer"),
        ([LORA, LORA], "without an adapter"),
        ([{"op": "merge_lora"}], "no layer with an adapter"),
    ],
)
def test_bad_steps(steps, words):
    model, x = twins()
    assert words in refused("inspect", save(model, "pt2", x), *recipe(*steps))


def test_a_new_head_stays_trainable_and_gets_no_adapter(fmt):
    model, x = twins()
    head = {"op": "head", "classes": 2}
    for steps in ((head, LORA), (LORA, head)):
        flags = flags_of(load(applied(model, fmt, x, *steps)))
        of_head = {name: flag for name, flag in flags.items() if "fc" in name}
        assert of_head == {"fc.weight": True, "fc.bias": True}
        assert not flags["stem.weight"]


def test_set_tensors(fmt):
    model, x = twins()
    path = save(model.requires_grad_(False), fmt, x)
    tuned = {"fc.weight": torch.randn(5, 4), "blocks.0.bn.running_mean": torch.randn(4)}
    Path("moved").mkdir()
    save_file(tuned, "moved/tuned.safetensors")
    digest = hashlib.sha256(Path("moved/tuned.safetensors").read_bytes()).hexdigest()
    step = {"op": "set_tensors", "path": "tuned.safetensors", "sha256": digest}
    Path("moved/recipe.json").write_text(json.dumps({"version": 1, "steps": [step]}))

    reloaded = load(export(path, "--recipe", "moved/recipe.json"))
    model.load_state_dict(tuned, strict=False)
    assert_close(reloaded(x), model(x), 1e-6)
    assert flags_of(reloaded) == flags_of(model)

    save_file({"fc.weight": torch.zeros(5, 4)}, "moved/tuned.safetensors")
    assert f"not {digest}" in refused("inspect", path, "--recipe", "moved/recipe.json")


@pytest.mark.parametrize(
    ("tensors", "words"),
    [
        ({"nothing": torch.ones(1)}, "the model has no nothing"),
        ({"body.bias": torch.ones(9)}, "body.bias is [9] instead of [4]"),
        ({"head.weight": torch.ones(7, 4), "embed.weight": torch.zeros(7, 4)}, "are tied"),
    ],
)
def test_set_tensors_refuses(tensors, words):
    step = {"op": "set_tensors", "path": str(saved(tensors, "tuned.pth"))}
    assert words in refused("inspect", saved(tied()[0].state_dict()), *recipe(step))
