"""What a file of weights is taken for. None of it needs Python."""

import argparse
import json
import math
from pathlib import Path

import pytest
import timm
import torch
import torchvision
from safetensors.torch import save_file
from support import cli, refused
from torch import nn


@pytest.fixture(autouse=True)
def without_python(monkeypatch):
    monkeypatch.setenv("MODUSCOPE_PYTHON", "/no/python")


def hollow(make, *arguments, prefix="", **settings):
    """A state dict that takes no room, with its `_metadata` unless it has a prefix."""
    with torch.device("meta"):
        state = make(*arguments, **settings).state_dict()
    for key, tensor in state.items():
        state[key] = torch.zeros((), dtype=tensor.dtype).expand(tensor.shape)
    return {prefix + key: tensor for key, tensor in state.items()} if prefix else state


def found(content, *options):
    torch.save(content, "best.pth")
    return cli("inspect", "best.pth", *options)["architecture"]


def test_the_modules_tell_the_libraries_apart():
    spec = "timm:resnet18"
    assert found(hollow(timm.create_model, "resnet18")) == {"spec": spec, "candidates": [spec]}
    assert found(hollow(torchvision.models.resnet18))["spec"] == "torchvision:resnet18"


def test_models_that_compute_the_same_are_no_question():
    assert found(dict(hollow(torchvision.models.resnet18))) == {
        "spec": "timm:resnet18",
        "candidates": ["timm:resnet18", "torchvision:resnet18"],
    }


@pytest.mark.parametrize(
    "prefix", ["module.", "_orig_mod.net.", "model._orig_mod.", "net.backbone."]
)
def test_prefixes_classes_and_channels_make_no_difference(prefix):
    state = hollow(timm.create_model, "convnext_atto", prefix=prefix, num_classes=3, in_chans=1)
    extras = {"loss.weight": torch.ones(3), "model_ema.stem.0.weight": torch.ones(4, 4, 4)}
    assert found({"state_dict": state | extras})["spec"] == "timm:convnext_atto"


def test_a_layer_outside_the_model_is_not_dropped():
    state = hollow(timm.create_model, "resnet18", prefix="backbone.", num_classes=0)
    head = nn.Linear(512, 3).state_dict(prefix="head.")
    assert found(state | head) == {"spec": None, "candidates": []}
    assert "--as" in refused("layers", "best.pth")


def test_models_that_compute_different_things_are_a_question():
    architecture = found(hollow(timm.create_model, "tf_efficientnet_b0"))
    assert architecture["spec"] is None
    assert {"timm:efficientnet_b0", "timm:tf_efficientnet_b0"} <= set(architecture["candidates"])
    message = refused("layers", "best.pth")
    assert all(candidate in message for candidate in architecture["candidates"])


@pytest.mark.parametrize(
    ("beside", "files"),
    [
        ({"arch": "tf_efficientnet_b0"}, {}),
        ({"args": argparse.Namespace(model="tf_efficientnet_b0")}, {}),
        ({"hyper_parameters": {"model_name": "hf-hub:timm/tf_efficientnet_b0"}}, {}),
        ({}, {"args.yaml": "lr: 0.1\nmean:\n- 0.5\nmodel: tf_efficientnet_b0\n"}),
        ({}, {"config.json": json.dumps({'"NaN': math.nan, "architecture": "tf_efficientnet_b0"})}),
    ],
)
def test_what_a_run_records_answers_it(beside, files):
    for name, text in files.items():
        Path(name).write_text(text)
    state = hollow(timm.create_model, "tf_efficientnet_b0")
    assert found({"state_dict": state, **beside})["spec"] == "timm:tf_efficientnet_b0"


@pytest.mark.parametrize("text", ["model: vgg16\n", "model: [unclosed\n", "- a list\n", "\0"])
def test_another_run_s_record_is_not_believed(text):
    Path("args.yaml").write_text(text)
    assert found(hollow(timm.create_model, "resnet18"))["spec"] == "timm:resnet18"


def test_without_python_the_weights_can_still_be_frozen_and_exported():
    Path("hub").mkdir()
    Path("hub/config.json").write_text(json.dumps({"limit": [0, math.inf], "model_type": "bert"}))
    save_file(nn.Sequential(nn.Linear(2, 3), nn.Linear(3, 1)).state_dict(), "hub/model.safetensors")
    result = cli("export", "hub", "--freeze", "0", "-o", "out.safetensors")
    assert result["parameters"] == {"total": 13, "trainable": 4}
    assert "/no/python" in result["warnings"][0]
    assert cli("inspect", "hub")["architecture"]["spec"] == f"hf:{Path('hub').absolute()}"
    assert "/no/python" in refused("layers", "hub")
