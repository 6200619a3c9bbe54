"""int8 against PyTorch's own fake quantisation, and its kernels against the exported file."""

import csv
from pathlib import Path

import numpy as np
import pytest
import torch
from architectures import build
from diagnosis_support import DEMO_DATA, DEMO_MODEL
from nets import unsettled
from PIL import Image
from support import (
    assert_close,
    cli,
    export,
    leaves,
    load,
    recipe,
    refused,
    relative_error,
    save,
    tensor_file,
)
from torch import nn


def int8(select=".", data=None, **options):
    return {"op": "int8", "select": select, **({"data": str(data)} if data else {}), **options}


def roundings_in(path):
    """By module, the step and the zero of each rounding."""
    found = {}
    for node in torch.export.load(path).graph.nodes:
        if "fake_quantize" in str(node.target):
            module = list(node.meta["nn_module_stack"].values())[-1][0]
            found[module] = node.args[1:3]
    return found


def rounded_weight(weight, largest):
    scale = weight.flatten(1).abs().amax(1) / largest
    zeros = torch.zeros(len(scale), dtype=torch.int32)
    return torch.fake_quantize_per_channel_affine(weight, scale, zeros, 0, -largest, largest)


def small():
    layers = [nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.Flatten(), nn.Linear(8 * 36, 5)]
    return unsettled(nn.Sequential(*layers))


def test_weights_alone(fmt):
    model, x = small(), torch.randn(2, 3, 8, 8)
    narrow = load(export(save(model, fmt, x), *recipe(int8("0"))))
    assert [narrow.state_dict()[f"{n}.weight"].dtype for n in "04"] == [torch.int8, torch.float32]
    model[0].weight.data = rounded_weight(model[0].weight.data, 127)
    assert_close(narrow(x), model(x))


def test_activations_are_rounded_as_pytorch_does_it(fmt):
    model, x = small(), 3 * torch.randn(64, 3, 8, 8) + 1
    edits = recipe(int8(data=tensor_file(lone=x)))
    grids = roundings_in(export(save(model, "pt2", x[:2], name="reference"), *edits))
    narrow = load(export(save(model, fmt, x[:2]), *edits))
    for name, values in (("0", x), ("4", model[:4](x).detach())):
        layer, grid = model.get_submodule(name), (*grids[name], 0, 255)
        # No worse than the range from the least to the greatest value.
        observer = torch.ao.quantization.MinMaxObserver()
        observer(values)
        usual = torch.fake_quantize_per_tensor_affine(values, *observer.calculate_qparams(), 0, 255)
        ours = torch.fake_quantize_per_tensor_affine(values, *grid)
        assert (ours - values).norm() < 1.03 * (usual - values).norm()
    for name, grid in grids.items():
        layer = model.get_submodule(name)
        weight, scale = (narrow.state_dict()[f"{name}.{key}"] for key in ("weight", "weight_scale"))
        assert_close(scale.flatten(), layer.weight.flatten(1).abs().amax(1) / 64)
        assert (weight - layer.weight / scale).abs().max() < 1
        layer.weight.data = weight * scale
        layer.register_forward_pre_hook(
            lambda _, inputs, grid=grid: torch.fake_quantize_per_tensor_affine(
                *inputs, *grid, 0, 255
            )
        )
    assert_close(narrow(x[:2]), model(x[:2]), 1e-3)


@pytest.mark.parametrize(("kernel", "groups"), [(1, 1), (3, 1), (3, 2)])
def test_rounding_the_weights_does_not_shift_the_outputs(kernel, groups):
    model = nn.Sequential(nn.Conv2d(128, 48, kernel, groups=groups, bias=False)).eval()
    weight = model[0].weight.data
    weight[:, ::3] = 0
    x = torch.randn(16, 128, 6, 6) + 3 * torch.randn(128, 1, 1)
    edits = recipe(int8(data=tensor_file(lone=x)))
    stored = load(export(save(model, "pt2", x[:2]), *edits)).state_dict()
    ours, nearest = (
        nn.functional.conv2d(x, rounded - weight, groups=groups).mean((0, 2, 3)).norm()
        for rounded in (stored["0.weight"] * stored["0.weight_scale"], rounded_weight(weight, 64))
    )
    assert ours < nearest / 3
    assert not stored["0.weight"][:, ::3].any()


def confidences(path, data, *options):
    result = cli(
        "eval", path, "--data", data, "--device", "cpu", "--predictions", "p.csv", *options
    )
    assert not result["warnings"]
    with Path("p.csv").open() as file:
        return torch.tensor([float(row["confidence"]) for row in csv.DictReader(file)])


FAMILIES = [
    "torchvision-resnet18",
    "torchvision-mobilenet_v3",
    "torchvision-vit",
    "timm-convnext",
    "transformers-distilbert",
    "transformers-gpt2",
]


@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.parametrize("fmt", ["pt2", pytest.param("traced", marks=pytest.mark.slow)])
def test_real_architectures_shrink_and_run_in_plain_pytorch(name, fmt):
    model, inputs = build(name)
    example = inputs(2)
    path = save(model, fmt, *example.values())
    narrow = export(path, *recipe(int8(data=tensor_file(**example))))
    weights = [
        t for key, t in load(narrow).state_dict().items() if key.endswith("weight") and t.dim() > 1
    ]
    assert {weight.dtype for weight in weights} == {torch.int8}
    with torch.no_grad():
        error = relative_error(leaves(load(narrow)(*example.values()))[0], model(*example.values()))
    assert 0 < error < 0.1


class Residual(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 16, 3, padding=1), nn.Hardswish())
        self.first = nn.Sequential(nn.Conv2d(16, 16, 3, padding=1), nn.BatchNorm2d(16))
        self.second = nn.Sequential(nn.Conv2d(16, 16, 3, padding=1, groups=16), nn.BatchNorm2d(16))
        self.third, self.gate = nn.Conv2d(16, 16, 1), nn.Conv2d(16, 16, 1)
        self.head = nn.Sequential(nn.Linear(16, 32), nn.GELU(), nn.Linear(32, 4))

    def forward(self, x):
        x = self.stem(x)
        x = (self.first(x) + x).relu()
        x = self.second(x) + x
        x = (self.third(x) + self.gate(x).sigmoid()).tanh()
        return 30 * self.head(x.mean((2, 3)))


@pytest.mark.parametrize(("calibrates", "batch"), [(True, 16), (False, 16), (False, 2)])
def test_the_kernels_give_what_the_file_does(calibrates, batch, fmt):
    model = unsettled(Residual())
    model.first[1].weight.data[::2] *= -1
    x = torch.randn(16, 3, 8, 8) * torch.rand(16, 1, 1, 1) * 4
    data = tensor_file(x=x, labels=model(x).argmax(1))
    narrow = export(save(model, fmt, x, dynamic=True), *recipe(int8(data=calibrates and data)))
    expected = load(narrow)(x).softmax(1).amax(1).detach()
    actual = confidences(narrow, data, "--batch-size", batch)
    # Where no value lies at the edge of two steps they are equal.
    assert (actual - expected).abs().median() < 1e-5
    assert_close(actual, expected, 0.03)


def test_the_shortcuts_of_a_resnet_are_rounded_and_not_its_branches():
    model, inputs = build("torchvision-resnet18")
    x = next(iter(inputs(4).values()))
    narrow = export(save(model, "pt2", x), *recipe(int8(data=tensor_file(x=x))))
    sums = [
        node for node in torch.export.load(narrow).graph.nodes if "aten.add" in str(node.target)
    ]
    rounded = [["fake_quantize" in operand.name for operand in node.args] for node in sums]
    assert rounded == [[False, True]] * 8


def test_the_demo_keeps_its_accuracy():
    before = cli("eval", DEMO_MODEL, "--data", DEMO_DATA, "--cost")
    after = cli("eval", DEMO_MODEL, "--data", DEMO_DATA, "--cost", *recipe(int8(data=DEMO_DATA)))
    assert abs(after["accuracy"] - before["accuracy"]) < 0.01
    assert before["cost"]["bytes"] == sum(t.nbytes for t in load(DEMO_MODEL).state_dict().values())
    assert before["cost"]["bytes"] > 3.5 * after["cost"]["bytes"]
    shares = after["cost"]["time_shares"]
    assert (
        shares[""]
        == 1
        >= sum(share for path, share in shares.items() if path and "." not in path) - 1e-9
    )


def test_tied_weights_stay_tied():
    model, inputs = build("transformers-gpt2")
    state = load(export(save(model, "pt2", *inputs(2).values()), *recipe(int8()))).state_dict()
    for name in ("weight", "weight_scale"):
        head, table = (state[f"model.{layer}.{name}"] for layer in ("lm_head", "transformer.wte"))
        assert head.data_ptr() == table.data_ptr()


def test_calibration_reads_images_as_the_command_does():
    Path("images/a").mkdir(parents=True)
    for index in range(4):
        Image.fromarray(np.random.default_rng(index).integers(0, 256, (8, 8, 3), np.uint8)).save(
            f"images/a/{index}.png"
        )
    path = save(small(), "pt2", torch.randn(2, 3, 8, 8))
    narrow = export(
        path, *recipe(int8(data="images")), "--mean", "0.5,0.5,0.5", "--std", "0.1,0.1,0.1"
    )
    step, zero = roundings_in(narrow)["0"]
    assert (step * zero, step * (255 - zero)) == pytest.approx((5, 5), rel=0.05)


@pytest.mark.parametrize(
    ("tensors", "cause"),
    [
        ({"x": torch.randn(4, 5, 8, 8)}, "[1, 5, 8, 8]"),
        ({"x": torch.full((4, 3, 8, 8), torch.nan)}, "NaN"),
    ],
)
def test_data_that_does_not_fit_is_named(tensors, cause):
    path = save(small(), "pt2", torch.randn(1, 3, 8, 8))
    Path("out.pt2").write_text("mine")
    message = refused(
        "export", path, *recipe(int8(data=tensor_file("bad", **tensors))), "-o", "out.pt2"
    )
    assert "bad.safetensors" in message
    assert cause in message
    assert Path("out.pt2").read_text() == "mine"


@pytest.mark.parametrize(
    "later",
    [
        {"op": "prune", "amount": 0.5},
        {"op": "fold_batchnorm"},
        {"op": "load_weights", "path": "model.pt2", "skip": ["*.weight_scale"]},
    ],
)
def test_steps_that_need_float_weights_must_come_first(later):
    path = save(small(), "pt2", torch.randn(2, 3, 8, 8))
    assert "0.weight is stored as int8" in refused("inspect", path, *recipe(int8(), later))


def test_there_is_no_plan():
    path = save(small(), "pt2", torch.randn(2, 3, 8, 8))
    assert "int8" in refused("export", path, *recipe(int8()), "--plan", "plan.py")


@pytest.mark.parametrize(("factor", "cause"), [(255, "times as large"), (0, "all 0")])
def test_data_on_another_scale_is_refused(factor, cause):
    data = tensor_file(image=factor * torch.tensor(np.load(DEMO_DATA)["image"][:8]))
    assert cause in refused("inspect", DEMO_MODEL, *recipe(int8(data=data)))
