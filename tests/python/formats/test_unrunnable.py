"""Archives that cannot run here still show their tree and their weights."""

import subprocess
from pathlib import Path

import pytest
import torch
from nets import Forward, twins
from old_exports.write import build
from support import CLI, cli, refused, save, tensor_file
from torch import nn
from weights_support import assert_same, tensors_of, values_of


def assert_shows(path, model, runnable=False):
    listed = cli("inspect", path)
    assert listed["runnable"] == runnable
    types = {m["path"]: m["type"] for m in listed["modules"] if m["kind"] == "module"}
    assert types == {name: type(module).__name__ for name, module in model.named_modules()}
    expected = {n: ("parameter", p.requires_grad) for n, p in model.named_parameters()}
    expected |= {name: ("buffer", False) for name, _ in model.named_buffers()}
    assert {t["name"]: (t["kind"], t["requires_grad"]) for t in listed["tensors"]} == expected
    assert_same(values_of(path), model.state_dict(), ordered=False)
    return listed


class Detector(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(4, 4), nn.BatchNorm1d(4))
        self.body[0].bias.requires_grad_(False)

    def forward(self, boxes):
        return torch.ops.elsewhere.pick(self.body(boxes))


@pytest.mark.parametrize("form", ["scripted", "traced"])
def test_unknown_operator_in_torchscript(form):
    model, boxes = Detector().eval(), torch.rand(3, 4)
    path = save(model, form, boxes)
    listed = assert_shows(path, model)
    assert listed["format"] == "torchscript"
    assert "unknown operator elsewhere::pick" in listed["warnings"][0]
    message = refused("capture", path, "--input", tensor_file(x=boxes), "-o", "o.safetensors")
    assert "cannot run: unknown operator elsewhere::pick" in message


def test_unknown_operator_and_no_weights():
    path = save(Forward(lambda _, b: torch.ops.elsewhere.pick(b)), "traced", torch.rand(3, 4))
    assert cli("inspect", path)["modules"][0]["type"] == "Forward"


def test_frozen_torchscript_with_an_unknown_operator_shows_its_constants():
    model = Detector().eval()
    torch.jit.freeze(torch.jit.script(model), optimize_numerics=False).save("frozen.pt")
    assert any(
        torch.equal(t, model.body[0].weight) for t in values_of("frozen.pt").values() if t.ndim == 2
    )


class Encoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(2, 2)

    @torch.jit.export
    def encode(self, x):
        return self.fc(x)


def test_torchscript_without_forward():
    model = Encoder()
    assert "no forward" in assert_shows(save(model, "scripted"), model)["warnings"][0]


def test_mobile_file():
    model, _ = twins()
    torch.jit.script(model)._save_for_lite_interpreter("model.ptl")
    assert_shows("model.ptl", model, runnable=True)


@pytest.mark.parametrize("version", ["2.4", "2.7", "2.8"])
def test_old_export_layouts(version):
    path = Path(__file__).parents[1] / "old_exports" / f"torch-{version}.pt2"
    listed = assert_shows(path, build())
    assert listed["format"] == "pt2"
    assert "layout of PyTorch 2.8 or older" in listed["warnings"][0]


def test_archives_from_cpp():
    writer = CLI.with_name("write-cpp-archives")
    subprocess.run([writer], check=True)
    expected = torch.jit.load("module.pt")
    assert_same(values_of("module.pt"), expected.state_dict(), ordered=False)
    listed = tensors_of("module.pt")
    assert listed["0.bias"]["requires_grad"] is False
    assert [n for n, t in listed.items() if t["kind"] == "parameter"] == [
        "0.weight",
        "0.bias",
        "1.weight",
        "1.bias",
    ]
    assert_same(values_of("tensor.pt"), {"0": torch.arange(3)})
    assert_same(values_of("pickled.pt"), {"tensor": torch.arange(3)})
