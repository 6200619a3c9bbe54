"""Exported plans, applied to fresh eager models and trained."""

import ast
import copy
import importlib.util
import subprocess
import sys
from pathlib import Path

import pytest
import timm
import torch
import transformers as hf
from architectures import TEXT, ImageLogits, Logits, images, tokens
from edit_support import flags_of, tree_of
from nets import Attending, Forward, tied, twins, unsettled
from support import assert_close, capture, cli, recipe, refused, save
from torch import nn
from weights_support import saved

TRAINED = {"op": "expression", "select": "**.lora_B", "formula": "w + 0.05"}


def planned(path, *steps, name="plan.py"):
    """The plan as a module, and what export said."""
    result = cli("export", path, *recipe(*steps), "-o", "edited.pth", "--plan", name)
    spec = importlib.util.spec_from_file_location("plan", name)
    plan = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(plan)
    return plan, result


def confirm_plan(model, path, inputs, *steps):
    """Applies the plan, which must give Moduscope's tensors, flags and outputs."""
    plan, _ = planned(path, *steps)
    plan.apply(model)
    model.load_state_dict(copy.deepcopy(model.state_dict()))
    state, edited = model.state_dict(), torch.load("edited.pth", weights_only=True)
    assert sorted(state) == sorted(edited)
    assert all(torch.equal(state[name], edited[name]) for name in edited)
    tensors = tree_of(path, *recipe(*steps))[1].values()
    assert flags_of(model) == {
        t["name"]: t["requires_grad"] for t in tensors if t["kind"] == "parameter"
    }
    with torch.no_grad():
        output = model.eval()(*inputs.values())
    assert_close(output, capture(path, inputs, *recipe(*steps))["output"])
    return model


def moved_by_training(model, inputs):
    before = copy.deepcopy(model.state_dict())
    optimiser = torch.optim.AdamW(model.parameters(), lr=1e-2)
    for _ in range(3):
        model.train()
        optimiser.zero_grad()
        output = model(*inputs.values())
        (output * torch.randn_like(output)).sum().backward()
        optimiser.step()
    return {name for name, value in model.state_dict().items() if not value.equal(before[name])}


def distilbert():
    config = hf.DistilBertConfig(**TEXT, hidden_dim=64)
    return Logits(hf.DistilBertForSequenceClassification(config))


def vit():
    return ImageLogits(hf.ViTForImageClassification(hf.ViTConfig(**TEXT, image_size=32)))


def gpt2():
    return Logits(hf.GPT2LMHeadModel(hf.GPT2Config(**TEXT, use_cache=False)))


def eva():
    """Its attention takes `qkv.weight` and never calls the layer."""
    return timm.models.Eva(32, 8, embed_dim=16, depth=2, num_heads=2, num_classes=5)


# name: (model, inputs, what to freeze, where the adapters go)
MODELS = {
    "resnet": (lambda: timm.create_model("test_resnet"), images(32), "!layer4 !fc", "layer3"),
    "efficientnet": (
        lambda: timm.create_model("test_efficientnet"),
        images(32),
        "conv_stem,bn1,blocks",
        "conv_head",
    ),
    "eva": (eva, images(32), "patch_embed,blocks", "**.qkv,**.fc1"),
    "distilbert": (distilbert, tokens, "model.distilbert", "**.q_lin,**.v_lin"),
    "vit": (vit, images(32), "model.vit", "model.vit type:Linear"),
    "gpt2": (gpt2, tokens, "model.transformer.h", "**.c_attn,**.c_proj"),
}


@pytest.mark.parametrize("name", MODELS)
def test_plan_freezes_rebuilds_and_trains(name):
    make, make_inputs, frozen, adapted = MODELS[name]
    source, inputs = unsettled(make()), make_inputs(4)
    path = save(source, "pt2", *inputs.values())
    fresh = make()
    fresh.load_state_dict(source.state_dict())
    steps = [
        {"op": "freeze", "select": frozen},
        {"op": "head", "classes": 3},
        {"op": "lora", "select": adapted, "rank": 2, "alpha": 4},
        TRAINED,
    ]
    model = confirm_plan(fresh, path, inputs, *steps)

    expected = {
        tensor["name"]
        for tensor in tree_of(path, *recipe(*steps))[1].values()
        if tensor["requires_grad"] or tensor.get("held") is False
    }
    assert any("lora_A" in name for name in expected)
    assert moved_by_training(model, inputs) == expected


def test_plan_is_the_same_from_torchscript(fmt):
    model, x = twins()
    steps = [
        {"op": "freeze", "select": "blocks.0"},
        {"op": "scale", "select": "stem", "factor": 2},
        {"op": "lora", "select": "blocks.1"},
        TRAINED,
        {"op": "head", "classes": 2},
    ]
    confirm_plan(model, save(model, fmt, x), {"x": x}, *steps)
    assert model.fc.out_features == 2
    changed = torch.load("plan.weights.pth", weights_only=True)
    adapters = [f"blocks.1.conv.lora_{half}.weight" for half in "AB"]
    assert list(changed) == ["stem.weight", *adapters, "fc.weight", "fc.bias"]


def test_held_statistics_survive_train_and_a_copy():
    model, x = twins()
    steps = [{"op": "freeze", "select": "blocks.0"}]
    steps += [{"op": "freeze", "select": "blocks.1", "statistics": False}]
    plan, result = planned(save(model, "pt2", x), *steps)
    assert result["plan_weights"] is None
    assert len(Path("plan.py").read_text().splitlines()) < 120
    model = copy.deepcopy(plan.apply(model.train()))
    assert [block.bn.training for block in model.train().blocks] == [False, True]
    moved = moved_by_training(model, {"x": x})
    assert {name for name in moved if "blocks" in name} == {
        f"blocks.1.bn.{name}" for name in ("running_mean", "running_var", "num_batches_tracked")
    }


def test_plan_removes_folds_and_skips():
    model, x = twins()
    model.blocks[1].conv.bias = None
    steps = [
        {"op": "bypass", "select": "blocks.0"},
        {"op": "fold_batchnorm"},
        {"op": "remove_bias", "select": "fc"},
    ]
    confirm_plan(model, save(model, "pt2", x), {"x": x}, *steps)


def test_plan_folds_a_norm_that_does_more():
    model = unsettled(nn.Sequential(nn.Conv2d(3, 4, 3, bias=False), timm.layers.BatchNormAct2d(4)))
    x = torch.randn(2, 3, 8, 8)
    expected = model(x)
    planned(save(model, "pt2", x), {"op": "fold_batchnorm"})[0].apply(model)
    assert_close(model.train()(x), expected, 1e-5)


def test_plan_unties_and_reaches_attention():
    model, ids = tied()
    steps = [{"op": "lora", "select": "head"}, TRAINED, {"op": "merge_lora"}]
    confirm_plan(model, save(model, "pt2", ids), {"ids": ids}, *steps)
    model, x = unsettled(Attending()), torch.randn(2, 5, 8)
    confirm_plan(model, save(model, "pt2", x), {"x": x}, {"op": "lora"}, TRAINED)


class Aliased(nn.Module):
    def __init__(self):
        super().__init__()
        self.first = self.second = nn.Sequential(nn.Linear(4, 4), nn.Tanh())

    def forward(self, x):
        return self.second(self.first(x))


@pytest.mark.parametrize(
    "steps",
    [
        [{"op": "lora"}, TRAINED],
        [{"op": "lora"}, TRAINED, {"op": "merge_lora"}],
        [{"op": "lora", "select": "second"}, TRAINED],
        [{"op": "head", "classes": 2}],
    ],
)
def test_plan_for_a_module_under_two_names(steps):
    model, x = Aliased().eval(), torch.randn(2, 4)
    path = save(model, "pt2", x)
    confirm_plan(model, path, {"x": x}, *steps)
    total = cli("inspect", path, *recipe(*steps))["parameters"]["total"]
    assert sum(parameter.numel() for parameter in model.parameters()) == total


def test_plan_skips_attention_and_removes_biases_that_code_needs():
    model, inputs = unsettled(gpt2()), tokens(2)
    steps = [{"op": "bypass", "select": "**.h.1.attn"}, {"op": "remove_bias", "select": "**.h.0"}]
    confirm_plan(model, save(model, "pt2", *inputs.values()), inputs, *steps)
    assert "model.transformer.h.0.mlp.c_fc.weight" in moved_by_training(
        copy.deepcopy(model), inputs
    )

    layer = nn.TransformerEncoderLayer(8, 2, 16, batch_first=True)
    model, x = nn.Sequential(nn.TransformerEncoder(layer, 2)).eval(), torch.randn(2, 5, 8)
    confirm_plan(model, save(model, "pt2", x), {"x": x}, {"op": "bypass", "select": "0.layers.0"})


def test_a_new_head_updates_the_libraries_class_counts():
    model, inputs = distilbert().eval(), tokens(2)
    confirm_plan(model, save(model, "pt2", *inputs.values()), inputs, {"op": "head", "classes": 5})
    assert model.model(**inputs, labels=torch.tensor([0, 4])).loss.isfinite()
    assert len(model.model.config.id2label) == 5

    model = timm.models.VisionTransformerDistilled(16, 8, embed_dim=8, depth=1, num_heads=2).eval()
    x = torch.randn(2, 3, 16, 16)
    confirm_plan(model, save(model, "pt2", x), {"x": x}, {"op": "head", "classes": 5})
    assert (model.num_classes, model.head.out_features, model.head_dist.out_features) == (5, 5, 5)


def test_plan_for_a_model_that_is_one_layer(fmt):
    model, x = nn.Linear(4, 4), torch.randn(2, 4)
    steps = [{"op": "head", "classes": 2}, {"op": "lora"}, {**TRAINED, "select": "lora_B"}]
    confirm_plan(model, save(model, fmt, x), {"input": x}, *steps)


def test_plan_from_the_checkpoint_of_a_wrapped_model():
    model, x = twins()
    path = saved({f"module.{name}": value for name, value in model.state_dict().items()})
    model.stem.requires_grad_(False)  # the file does not say, so the plan must not either
    expected = model(x)
    steps = [{"op": "freeze", "select": "**.blocks"}, {"op": "lora", "select": "**.fc"}]
    planned(path, *steps)[0].apply(model)
    assert torch.equal(model(x), expected)
    trainable = [name for name, flag in flags_of(model).items() if flag]
    assert trainable == ["fc.bias", "fc.lora_A.weight", "fc.lora_B.weight"]
    assert sorted(moved_by_training(model, {"x": x})) == trainable


def test_plan_fails_loudly_and_changes_nothing():
    model, x = twins()
    steps = [{"op": "freeze"}, {"op": "scale", "select": "stem", "factor": 2}]
    plan, _ = planned(save(model, "pt2", x), *steps, {"op": "lora", "select": "fc"})
    lacking, narrow = copy.deepcopy(model), copy.deepcopy(model)
    del lacking.stem
    narrow.stem = nn.Conv2d(1, 4, 3)
    with pytest.raises(KeyError, match=r"stem\.weight"):
        plan.apply(lacking)
    with pytest.raises(ValueError, match=r"stem\.weight is \[4, 1, 3, 3\]"):
        plan.apply(narrow)
    assert all(flags_of(lacking).values())
    assert all(flags_of(narrow).values())
    with pytest.raises(ValueError, match="already"):
        plan.apply(plan.apply(model))


def test_plan_passes_over_what_it_would_only_freeze_and_clears_gradients():
    model, x = twins()
    plan, _ = planned(save(model, "pt2", x), {"op": "freeze", "select": "blocks"})
    model.blocks[1].bn = nn.Identity()
    model(x).sum().backward()
    plan.apply(model)
    assert all(p.grad is None and not p.requires_grad for p in model.blocks.parameters())
    assert model.stem.weight.grad is not None


def test_plan_reproduces_activations_casts_and_modes(fmt):
    model = nn.Sequential(nn.Linear(4, 4), nn.LeakyReLU(0.3), nn.Dropout(), nn.Linear(4, 2)).eval()
    x = torch.randn(2, 4)
    steps = [{"op": "activation", "name": "gelu"}, {"op": "cast", "precision": "bf16"}]
    plan, _ = planned(save(model, fmt, x), *steps, {"op": "mode", "training": False})
    expected = copy.deepcopy(model).bfloat16()
    expected[1] = nn.GELU()
    plan.apply(model.train())
    assert not model[2].training
    assert torch.equal(model(x.bfloat16()), expected(x.bfloat16()))


@pytest.mark.parametrize(
    "step",
    [{"op": "activation", "name": "gelu"}, {"op": "bypass", "select": "blocks.0.wrap_fn_sub_0"}],
)
def test_a_plan_that_would_leave_out_a_step_is_refused(step):
    model, x = twins()
    arguments = "export", save(model, "pt2", x), *recipe(step), "-o", "out.pt2"
    assert "functional call" in refused(*arguments, "--plan", "plan.py")
    assert not [*Path().glob("out.*"), *Path().glob("plan.*")]


def test_names_stay_strings_and_only_torch_is_needed(tmp_path):
    names = [
        '"]; raise SystemExit(9) #',
        "a\\",
        "'''\"\"\"{x}",
        "名\N{GRINNING FACE}",
        "#: end",
        "a\nb",
    ]
    build = lambda: Forward(None, **{name: nn.Linear(2, 2) for name in names})  # noqa: E731
    Path("odd 'folder").mkdir()
    script = "odd 'folder/my\"plan.py"
    plan, _ = planned(saved(build().state_dict()), {"op": "lora"}, name=script)
    assert [name for name, flag in flags_of(plan.apply(build())).items() if not flag] == [
        f"{name}.weight" for name in names
    ]
    nodes = list(ast.walk(ast.parse(Path(script).read_text())))
    imported = {n.module for n in nodes if isinstance(n, ast.ImportFrom)}
    imported |= {n.names[0].name for n in nodes if isinstance(n, ast.Import)}
    assert imported - sys.stdlib_module_names == {"torch"}
    unused = ["ruff", "check", "--isolated", "--no-cache", "--select", "F", script]
    assert subprocess.run([sys.executable, "-m", *unused], check=False).returncode == 0


@pytest.mark.parametrize(
    ("target", "plan", "words"),
    [
        ("out.pth", "plan.txt", "must end in .py"),
        ("out.pth", "nowhere/plan.py", "nowhere/plan.py"),
        ("plan.weights.pth", "plan.py", "would overwrite"),
        ("out.onnx", "plan.py", "no forward pass"),
        ("out.bin", "plan.py", "must end in"),
    ],
)
def test_bad_targets_leave_nothing(tmp_path, target, plan, words):
    path, edits = saved(twins()[0].state_dict()), recipe({"op": "scale", "factor": 2})
    assert words in refused("export", path, *edits, "-o", target, "--plan", plan)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["recipe.json", "weights.pth"]
