"""A normalisation that nothing records is measured or asked for, and exports remember it."""

import json

import numpy as np
import pytest
import torch
from data_support import evaluated
from safetensors.torch import load_file
from shades import NORMALISATIONS, SORTED, Shades, normalised, pictures, write_folders
from support import assert_close, cli, recipe, refused, save, save_exported
from torch import nn
from torch.nn import functional as F
from torchvision import datasets, transforms

EXAMPLE = torch.zeros(2, 3, 8, 8)


def assert_uses(result, name, source):
    mean, std = NORMALISATIONS[name]
    found = result["preprocessing"]
    assert (found["mean"], found["std"]) == (pytest.approx(mean), pytest.approx(std))
    assert found["from"] == source


def recorded(**steps):
    program = torch.export.export(Shades(order=SORTED), (EXAMPLE,))
    steps = {"resize": 8, "crop": [8, 8], "mean": [0.5] * 3, "std": [0.5] * 3, **steps}
    return save_exported(
        program, extra_files={"moduscope.json": json.dumps({"preprocessing": steps})}
    )


@pytest.mark.parametrize("name", NORMALISATIONS)
def test_the_loss_finds_it_and_says_by_how_much(name, fmt):
    model = Shades(name, SORTED, statistics=False)
    result, rows = evaluated(save(model, fmt, EXAMPLE), write_folders())
    assert_uses(result, name, "measured")
    steps = transforms.Compose([transforms.ToTensor(), transforms.Normalize(*NORMALISATIONS[name])])
    x = torch.stack([image for image, _ in datasets.ImageFolder("images", steps)])
    confidence = model(x).softmax(1).max(1).values
    assert [float(row["confidence"]) for row in rows] == pytest.approx(confidence.tolist(), 1e-4)
    assert (result["accuracy"], result["warnings"]) == (1, [])
    (note,) = [note for note in result["notes"] if "was measured" in note]
    assert "(100.0% right), against" in note


@pytest.mark.parametrize("name", ["none", "half", "imagenet"])
def test_under_a_new_head_the_running_statistics_find_it(name, fmt):
    edits = recipe({"op": "head", "classes": 4})
    result = cli("eval", save(Shades(name), fmt, EXAMPLE), *edits, "--data", write_folders())
    assert_uses(result, name, "measured")
    assert any("running statistics" in note for note in result["notes"])


def test_with_no_evidence_it_is_a_question():
    path = save(Shades(statistics=False), "pt2", EXAMPLE)
    arguments = path, *recipe({"op": "head", "classes": 4}), "--data", write_folders()
    for command in ("eval", "trial"):
        assert "--normalisation none|half|imagenet" in refused(command, *arguments)
    assert_uses(cli("eval", *arguments, "--normalisation", "half"), "half", "options")


def test_a_model_that_it_makes_no_difference_to_is_not_asked_about():
    model = nn.Sequential(nn.InstanceNorm2d(3), nn.Conv2d(3, 4, 8), nn.Flatten())
    result = cli("eval", save(model, "pt2", EXAMPLE), "--data", write_folders())
    assert_uses(result, "none", "measured")


@pytest.mark.parametrize("layout", [(0, 1, 2, 3), (0, 3, 1, 2)], ids=["last", "first"])
def test_bytes_in_a_tensor_file_are_images(layout):
    images, labels = pictures()
    np.savez("data.npz", x=images.transpose(layout), labels=labels)
    model = Shades("imagenet")
    result, rows = evaluated(save(model, "pt2", EXAMPLE), "data.npz")
    assert_uses(result, "imagenet", "measured")
    confidence = model(normalised(images, "imagenet")).softmax(1).max(1).values
    assert [float(row["confidence"]) for row in rows] == pytest.approx(confidence.tolist(), 1e-4)


def test_the_datas_own_mean_and_std():
    path = save(Shades(order=SORTED), "pt2", EXAMPLE)
    found = cli("eval", path, "--data", write_folders(), "--normalisation", "data")["preprocessing"]
    values = pictures()[0].reshape(-1, 3) / 255
    assert found["mean"] == pytest.approx(values.mean(0), abs=1e-4)
    assert found["std"] == pytest.approx(values.std(0), abs=1e-4)


def test_what_the_file_records_holds_unless_measuring_is_asked_for():
    mean, std = NORMALISATIONS["imagenet"]
    arguments = "eval", recorded(mean=mean, std=std), "--data", write_folders()
    assert_uses(cli(*arguments), "imagenet", "file")
    assert_uses(cli(*arguments, "--normalisation", "auto"), "half", "measured")


@pytest.mark.parametrize(
    ("options", "changes"),
    [
        (("--resize", 12), {"resize": 12}),
        (("--mean", 0.25), {"mean": 0.25}),
        (("--std", 2), {"std": 2}),
        (("--interpolation", "nearest"), {"interpolation": "nearest"}),
        (("--normalisation", "none"), {"mean": 0, "std": 1}),
    ],
)
def test_an_option_changes_only_what_it_names(options, changes):
    path = recorded(resize=10, interpolation="bicubic")
    cli(
        "capture", path, "--data", write_folders(), *options, "--tap", "stem", "-o", "o.safetensors"
    )
    used = {"resize": 10, "interpolation": "bicubic", "mean": 0.5, "std": 0.5, **changes}
    resize = transforms.Resize(used["resize"], transforms.InterpolationMode(used["interpolation"]))
    steps = transforms.Compose([resize, transforms.CenterCrop(8), transforms.ToTensor()])
    x = torch.stack([image for image, _ in datasets.ImageFolder("images", steps)])
    weights = torch.export.load(path).state_dict
    expected = F.conv2d(
        (x - used["mean"]) / used["std"], weights["stem.weight"], weights["stem.bias"]
    )
    assert_close(load_file("o.safetensors")["stem"], expected)


def test_a_tuned_model_remembers_its_preprocessing_and_names(fmt):
    path = save(Shades("imagenet", SORTED), fmt, EXAMPLE)
    target = path.with_stem("tuned")
    cli("trial", path, "--data", write_folders(), "--resize", 9, "--epochs", 1, "-o", target)
    result = cli("eval", target, "--data", write_folders("other", ["fog", "snow"]))
    assert_uses(result, "imagenet", "file")
    assert "resize to 9" in result["preprocessing"]["steps"]
    assert (result["labels"], result["names"]) == ([1, 3], ["fog", "snow"])
