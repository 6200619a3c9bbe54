"""Exports to ONNX, run in ONNX Runtime."""

from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from architectures import build
from diagnosis_support import DEMO_DATA, DEMO_MODEL
from nets import unsettled
from support import assert_close, cli, export, leaves, load, recipe, refused, save, tensor_file
from torch import nn


def outputs_of(path, *inputs):
    session = onnxruntime.InferenceSession(path)
    feed = {
        given.name: value.numpy() for given, value in zip(session.get_inputs(), inputs, strict=True)
    }
    return [torch.tensor(output) for output in session.run(None, feed)]


@pytest.mark.parametrize(
    ("name", "fmt"),
    [
        ("transformers-distilbert", "pt2"),
        ("torchvision-squeezenet", "traced"),
        pytest.param("torchvision-lraspp", "pt2", marks=pytest.mark.slow),
        pytest.param("torchvision-resnet18", "scripted", marks=pytest.mark.slow),
    ],
)
def test_the_edited_model_runs_at_another_batch_size(name, fmt):
    model, inputs = build(name)
    path = save(model, fmt, *inputs(2).values(), dynamic=True)
    edits = recipe({"op": "prune_channels", "amount": 0.5})
    assert cli("export", path, *edits, "-o", "out.onnx")["format"] == "onnx"
    example = tuple(inputs(3).values())
    expected = leaves(load(export(path, *edits))(*example))
    assert_close(outputs_of("out.onnx", *example)[0], expected[0])


@pytest.mark.parametrize("fmt", ["pt2", pytest.param("traced", marks=pytest.mark.slow)])
def test_int8_stays_int8(fmt):
    images = torch.tensor(np.load(DEMO_DATA)["image"][:200])
    path = DEMO_MODEL if fmt == "pt2" else save(load(DEMO_MODEL), fmt, images[:2].clone())
    edits = recipe({"op": "int8", "data": str(DEMO_DATA)})
    cli("export", path, *edits, "-o", "out.onnx")
    graph = onnx.load("out.onnx").graph
    assert {tensor.data_type for tensor in graph.initializer if len(tensor.dims) > 1} <= {
        onnx.TensorProto.INT8
    }
    assert {"QuantizeLinear", "DequantizeLinear"} <= {node.op_type for node in graph.node}
    assert "BatchNormalization" not in {node.op_type for node in graph.node}
    assert Path("out.onnx").stat().st_size < DEMO_MODEL.stat().st_size / 3
    same = outputs_of("out.onnx", images)[0].argmax(1) == load(DEMO_MODEL)(images).argmax(1)
    assert same.float().mean() > 0.97


class Branching(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(*(nn.Linear(64, 64) for _ in range(8)))

    def forward(self, x):
        y = self.layers(x)
        return y if bool(x.sum() > -1e6) else -y


@pytest.mark.slow
def test_int8_of_a_script_that_decides_as_it_runs():
    model, x = Branching().eval(), torch.randn(512, 64)
    edits = recipe({"op": "int8", "data": str(tensor_file(x=x))})
    cli("export", save(model, "scripted", x), *edits, "-o", "out.onnx")
    assert_close(outputs_of("out.onnx", x)[0], model(x), 0.05)


class Special(nn.Module):
    def forward(self, x):
        return torch.digamma(x)


@pytest.mark.parametrize("fmt", ["pt2", pytest.param("traced", marks=pytest.mark.slow)])
def test_an_operator_that_onnx_lacks_is_named(fmt):
    path = save(unsettled(nn.Sequential(nn.Linear(3, 3), Special())), fmt, torch.rand(2, 3))
    Path("out.onnx").write_text("mine")
    assert "digamma" in refused("export", path, "-o", "out.onnx")
    assert Path("out.onnx").read_text() == "mine"
    assert sorted(entry.name for entry in Path().iterdir()) == [path.name, "out.onnx"]


def test_a_file_in_train_mode_needs_a_mode_step():
    model, x = nn.Sequential(nn.Linear(3, 8), nn.Dropout(), nn.Linear(8, 2)), torch.rand(4, 3)
    torch.export.save(torch.export.export(model.train(), (x,)), "model.pt2")
    assert "train mode" in refused("export", "model.pt2", "-o", "out.onnx")
    cli("export", "model.pt2", *recipe({"op": "mode", "training": False}), "-o", "out.onnx")
    assert_close(outputs_of("out.onnx", x)[0], model.eval()(x))
