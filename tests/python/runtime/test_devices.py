"""Needs only torch, safetensors and pytest, so that it runs on a bare GPU server."""

import csv
import json
import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
import torch
from nets import Forward, Recurrent, tied, twins
from support import CLI, assert_close, capture, cli, free_port, recipe, refused, save, tensor_file
from torch import nn
from tuning_support import (
    assert_trained_alike,
    coloured,
    data_file,
    stages,
    trained_in_python,
    trial,
)

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA GPU")
# On the CPU these tests show that they are themselves right.
on_each_device = pytest.mark.parametrize(
    "device", [pytest.param("cuda", marks=needs_cuda), pytest.param("cpu", marks=pytest.mark.slow)]
)


def baked_device():
    function = lambda m, x: m.fc(x) + torch.arange(4, device=x.device) * m.plain.to(x.device)  # noqa: E731
    return Forward(function, fc=nn.Linear(4, 4), plain=torch.rand(4)), torch.randn(2, 4)


def recurrent():
    return Recurrent().eval(), torch.randint(50, (2, 5))


def test_missing_gpu_is_an_error_and_auto_falls_back():
    model, x = twins()
    arguments = "eval", save(model, "scripted"), "--data", tensor_file(x=x, labels=torch.ones(2))
    hidden = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    assert "'cuda' is not available" in refused(*arguments, "--device", "cuda", env=hidden)
    assert cli(*arguments)["device"] == ("cuda:0" if torch.cuda.is_available() else "cpu")


@needs_cuda
@pytest.mark.parametrize("fmt", ["pt2", "traced"])
@pytest.mark.parametrize("make", [twins, tied, baked_device, recurrent])
def test_outputs_on_cuda(fmt, make):
    model, x = make()
    assert_close(capture(save(model, fmt, x), x, device="cuda")["output"], model(x))


@needs_cuda
def test_evaluation_on_cuda_equals_the_cpu(fmt):
    model, example = twins()
    x = 9 * torch.randn(50, 3, 8, 8) * torch.randn(50, 3, 1, 1)
    data = tensor_file(x=x, labels=torch.randint(5, (50,)))
    arguments = "eval", save(model, fmt, example), "--data", data, "--batch-size", 16
    on_gpu = cli(*arguments, "--device", "cuda")
    assert on_gpu["device"] == "cuda:0"
    assert on_gpu["confusion"] == cli(*arguments, "--device", "cpu")["confusion"]


def assert_predictions(scores, tolerance):
    """Of p.csv. Another class may win only where Python has it as good as the best."""
    with Path("p.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert [int(row["index"]) for row in rows] == list(range(len(scores)))
    probabilities = scores.detach().float().softmax(1)
    chosen = probabilities[range(len(rows)), [int(row["predicted"]) for row in rows]].tolist()
    assert chosen == pytest.approx(probabilities.amax(1).tolist(), abs=tolerance)
    assert [float(row["confidence"]) for row in rows] == pytest.approx(chosen, abs=tolerance)


def varied_samples(count=300):
    """So many batches that some are copied while others are computed."""
    x = 9 * torch.randn(count, 3, 8, 8) * torch.randn(count, 3, 1, 1)
    data = tensor_file(x=x, labels=torch.randint(5, (count,)))
    return x, ("--data", data, "--batch-size", 7, "--predictions", "p.csv")


@on_each_device
@pytest.mark.parametrize("exact", [False, True])
def test_plan_and_exact_equal_python(device, fmt, exact):
    (model, example), (x, data) = twins(), varied_samples()
    options = ("--device", device, *(["--exact"] if exact else []))
    result = cli("eval", save(model, fmt, example), *data, *options)
    assert (result["plan"], result["device"].split(":")[0]) == (not exact, device)
    assert_predictions(model(x), 1e-4)


@on_each_device
@pytest.mark.parametrize(("precision", "tolerance"), [("bf16-mixed", 5e-2), ("16-mixed", 1e-2)])
def test_reduced_precision_is_near_python(device, precision, tolerance):
    (model, example), (x, data) = twins(), varied_samples()
    path = save(model, "pt2", example, dynamic=True)
    result = cli("eval", path, *data, "--device", device, "--precision", precision)
    assert (result["plan"], result["precision"]) == (True, precision)
    assert_predictions(model(x), tolerance)
    with pytest.raises(AssertionError):
        assert_predictions(model(x), 1e-6)


@on_each_device
@pytest.mark.parametrize("channels", [1, 3])
def test_images_are_normalised_as_by_torchvision(device, channels):
    vision = pytest.importorskip("torchvision")
    steps = vision.transforms
    for index in range(60):
        Path(f"images/{index % 4}").mkdir(parents=True, exist_ok=True)
        image = steps.functional.to_pil_image(torch.rand(3, 20 + index, 45) * torch.rand(3, 1, 1))
        image.save(f"images/{index % 4}/{index:02}.jpg")
    mean, std = [0.2, 0.4, 0.3][:channels], [0.1, 0.3, 0.2][:channels]
    grey = [steps.Grayscale()] if channels == 1 else []
    transform = steps.Compose(
        [
            *grey,
            steps.Resize(14),
            steps.CenterCrop(12),
            steps.ToTensor(),
            steps.Normalize(mean, std),
        ]
    )
    x = torch.stack([image for image, _ in vision.datasets.ImageFolder("images", transform)])
    model = nn.Sequential(nn.Conv2d(channels, 2, 1), nn.Flatten(), nn.Linear(288, 4)).eval()
    options = "--resize", 14, "--crop", 12, "--batch-size", 7, "--predictions", "p.csv"
    options += "--mean", ",".join(map(str, mean)), "--std", ",".join(map(str, std))
    cli(
        "eval",
        save(model, "pt2", x, dynamic=True),
        "--data",
        "images",
        *options,
        "--device",
        device,
    )
    assert_predictions(model(x), 1e-4)


@on_each_device
def test_kept_activations_give_what_a_fresh_run_gives(device):
    (model, example), (_, data) = twins(), varied_samples()
    arguments = save(model, "pt2", example, dynamic=True), *data[:4], "--device", device
    edit = recipe({"op": "scale", "select": "fc", "factor": -1})
    first, edited = cli("compare", *arguments, "--variant", edit[1])["runs"]
    assert edited["reused"]
    assert edited["confusion"] == cli("eval", *arguments, *edit)["confusion"] != first["confusion"]


@on_each_device
def test_torchrun_gives_each_rank_its_device(device):
    (model, example), (x, data) = twins(), varied_samples()
    command = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--no-python"]
    command += ["--master-addr=127.0.0.1", f"--master-port={free_port()}", CLI, "eval", "--json"]
    command += [save(model, "pt2", example), *data, "--device", device]
    result = json.loads(subprocess.check_output(list(map(str, command)), timeout=300))
    assert result["ranks"] == 2
    last = "cpu" if device == "cpu" else f"cuda:{1 % torch.cuda.device_count()}"
    assert result["device"] == last
    assert_predictions(model(x), 1e-4)


@on_each_device
def test_a_trial_equals_python_on_the_cpu(fmt, device):
    model, (x, labels) = stages(), coloured()
    options = "--optimiser", "sgd", "--lr", 0.02, "--steps", 20, "--no-dropout", "--freeze", "stem"
    result, tuned = trial(
        save(model, fmt, x[:2]), data_file(x, labels), *options, "--device", device
    )
    sgd = partial(torch.optim.SGD, lr=0.02, momentum=0.9)
    expected, _ = trained_in_python(model, [x], labels, result, sgd, ("stem",))
    assert_trained_alike(tuned, expected, model)


@on_each_device
def test_probes_equal_those_of_the_plain_program_on_the_cpu(device):
    x, labels = coloured(600)
    arguments = "probe", save(stages(), "pt2", x[:2]), "--data", data_file(x, labels), "--costs"
    expected = cli(*arguments, "--device", "cpu", "--exact")["layers"]
    for layer, other in zip(cli(*arguments, "--device", device)["layers"], expected, strict=True):
        assert layer["accuracy"] == pytest.approx(other["accuracy"], abs=0.01)
        kept = other["cost"]["activation_bytes"]
        assert layer["cost"]["activation_bytes"] == pytest.approx(kept, rel=0.15)
