"""moduscope-cli layers, and captures of a whole data set."""

import subprocess
import sys
from pathlib import Path

import pytest
import torch
from gradient_support import top_scores, watched
from nets import Forward, twins
from safetensors.torch import load_file
from support import (
    CLI,
    assert_close,
    cli,
    hooked,
    recipe,
    refused,
    relative_error,
    save,
    tensor_file,
)
from torch import nn


def layers(path, x, *options):
    return cli("layers", path, "--input", tensor_file(x=x), *options)


def test_statistics_and_gradient_norms(fmt):
    model, x = twins()
    listed = layers(save(model, fmt, x), x, "--gradients", "--freeze", "stem")
    rows = {row["path"]: row for row in listed["layers"]}
    assert list(rows)[:5] == [
        "stem",
        *(f"blocks.0.{n}" for n in ("conv", "bn", "act", "wrap_fn_sub_0")),
    ]
    seen = watched(model, [x], top_scores)
    for path in ("stem", "blocks.0.bn", "blocks.1.act", "fc"):
        value, row = seen[path], rows[path]
        expected = [value.mean(), value.std(), (value == 0).sum(), seen[f"{path}/grad"].norm()]
        actual = [row[key] for key in ("mean", "std", "zeros", "grad_norm")]
        assert actual == pytest.approx([number.item() for number in expected], rel=1e-4)
        assert row["seconds"] > 0
    assert listed["parameters"] == [
        {
            "name": name,
            "grad_norm": pytest.approx(p.grad.norm().item(), rel=1e-4),
            "frozen": "stem" in name,
        }
        for name, p in model.named_parameters()
    ]
    assert (listed["first_non_finite"], listed["failure"]) == (None, None)


@pytest.mark.parametrize("fmt", ["pt2", "traced"])
def test_first_non_finite_passes_over_masks(fmt):
    def forward(m, x):
        weights = (x + torch.zeros(4).masked_fill(torch.arange(4) == 0, -torch.inf)).softmax(-1)
        return m.fc(weights.log()).sqrt()

    model, x = Forward(forward, fc=nn.Linear(4, 2)), torch.randn(2, 4)
    path = save(model, fmt, x)
    assert layers(path, x)["first_non_finite"].startswith("wrap_fn_log")
    assert layers(path, x / 0 * 0)["first_non_finite"] == ""


def test_drift_of_an_edit_and_of_a_precision(fmt):
    model, x = twins()
    path = save(model, fmt, x)
    step = {"op": "scale", "select": "blocks.1.conv", "factor": 1.5}
    listed = layers(path, x, "--drift", *recipe(step))
    _, before = hooked(model, x)
    model.blocks[1].conv.weight.data *= 1.5
    _, after = hooked(model, x)
    assert listed["first_drift"] == "blocks.1.conv"
    errors = {row["path"]: row["error"] for row in listed["drift"]}
    for name in ("blocks.0.act", "blocks.1.bn", "fc"):
        assert errors[name] == pytest.approx(
            relative_error(after[name][0][0], before[name][0][0]), rel=1e-4
        )
    assert layers(path, x, "--drift", "--freeze", ".")["first_drift"] is None
    if fmt != "traced":  # autocast on the CPU passes over the operator that tracing records
        assert layers(path, x, "--drift", "--precision", "bf16")["first_drift"] == "stem"


def test_a_failing_pass_keeps_what_ran(fmt):
    model = nn.Sequential(nn.Linear(2, 2), nn.Tanh(), nn.AvgPool1d(2), nn.Linear(4, 1)).eval()
    if fmt == "pt2":  # which checks the sizes of its input, but not its values
        model, x = (
            Forward(
                lambda m, x: m.table((m.fc(x) * 0 + x).long()),
                fc=nn.Linear(2, 2),
                table=nn.Embedding(3, 1),
            ),
            torch.full((2, 2), 9.0),
        )
        listed, expected = (
            layers(save(model, fmt, torch.zeros(2, 2)), x),
            ("fc", "table", "int64[2, 2]"),
        )
    else:
        model[0], x = nn.Softsign(), torch.randn(2, 6)
        listed, expected = (
            layers(save(model, fmt, torch.randn(2, 8)), x),
            ("0", "3", "float32[2, 3]"),
        )
    assert (listed["layers"][0]["path"], listed["failure"]["path"]) == expected[:2]
    assert expected[2] in listed["failure"]["message"]


def capture_data(path, x, *options):
    cli("capture", path, "--data", tensor_file("data", x=x), *options, "-o", "o.safetensors")
    return load_file("o.safetensors")


@pytest.mark.parametrize(
    ("pool", "reduce"),
    [("none", lambda t: t), ("mean", lambda t: t.mean((2, 3))), ("max", lambda t: t.amax((2, 3)))],
)
def test_data_is_streamed_and_pooled(tmp_path, pool, reduce):
    model, x = twins()
    data, path = torch.randn(11, 3, 8, 8), save(model, "pt2", x)
    captured = capture_data(path, data, "--tap", "blocks.0,fc", "--batch-size", 4, "--pool", pool)
    output, calls = hooked(model, data)
    assert_close(captured["blocks.0"], reduce(calls["blocks.0"][0][0]))
    assert_close(captured["fc"], output)
    assert sorted(file.name for file in tmp_path.iterdir()) == [
        "data.safetensors",
        "model.pt2",
        "o.safetensors",
    ]


def test_samples_are_joined_along_their_own_axis():
    model = Forward(lambda m, x: m.fc(x.transpose(0, 1)).sum(0), fc=nn.Linear(6, 7))
    path, data = save(model, "traced", torch.randn(2, 5, 6)), torch.randn(11, 5, 6)
    expected = model.fc(data.transpose(0, 1))
    options = ["--tap", "fc", "--batch-size", 4]
    assert_close(capture_data(path, data, *options)["fc"], expected)
    assert_close(capture_data(path, data, *options, "--pool", "first")["fc"], expected[0])
    assert "mean, max, first" in refused(
        "capture", path, "--data", "data.safetensors", "--pool", "sum", "-o", "o.safetensors"
    )


def test_memory_does_not_grow_with_the_data():
    model = nn.Sequential(nn.Linear(2, 50_000), nn.AdaptiveAvgPool1d(2)).eval()
    path = save(model, "traced", torch.randn(8, 2))

    def peak_megabytes(rows):
        data = tensor_file("data", x=torch.randn(rows, 2))
        options = ["--data", data, "--tap", "0", "--batch-size", "8", "-o", "o.safetensors"]
        # A child's peak starts from that of its parent, so a small Python goes in between.
        measure = (
            "import os, sys; a = sys.argv[1:]; print(os.wait4(os.spawnv(1, a[0], a), 0)[2][2])"
        )
        command = [sys.executable, "-S", "-c", measure, CLI, "capture", path, *options]
        kilobytes = int(subprocess.check_output(command).splitlines()[-1])
        assert Path("o.safetensors").stat().st_size > rows * 200_000
        return kilobytes / 1024

    assert peak_megabytes(1600) - peak_megabytes(160) < 100  # the captures grow by 288 MB
