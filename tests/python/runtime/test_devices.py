"""All that runs a model, on a GPU, against PyTorch. `./dev gpu-pack` takes these tests along."""

import copy
import json
import os
import struct
import subprocess
import sys
import zlib
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
from device_support import KINDS, assert_predictions, devices, make_case, place_of, simulate
from nets import Forward, tied, twins
from support import (
    CLI,
    assert_close,
    capture,
    cli,
    free_port,
    hooked,
    recipe,
    refused,
    save,
    tensor_file,
)
from torch import nn
from torch.nn.utils import prune
from tuning_support import assert_trained_alike, trained_in_python, trial

# So many batches that some are copied while others are computed, and a CUDA graph is recorded.
BATCHES = "--batch-size", 7, "--predictions", "p.csv"


@pytest.fixture(params=devices())
def device(request, monkeypatch):
    if request.param == "simulated":
        simulate(monkeypatch)
    return request.param


@pytest.fixture(
    scope="module",
    params=[
        pytest.param((kind, fmt), id=f"{kind}-{fmt}", marks=[pytest.mark.slow] * is_slow)
        for kind, usual in zip(KINDS, ("traced", "traced", "scripted"), strict=True)
        for fmt in ("pt2", "traced", "scripted")
        for is_slow in [fmt not in ("pt2", usual)]
    ],
)
def case(request, tmp_path_factory):
    return make_case(*request.param, tmp_path_factory.mktemp("case"))


def ran_on(device, result):
    assert result["device"].split(":")[0] == device
    return result


def accuracy(case, model, x):
    return (model(x).argmax(1).cpu() == case.labels).double().mean().item()


def test_missing_gpu_is_an_error_and_auto_takes_the_cpu():
    model, x = twins()
    arguments = "eval", save(model, "scripted"), "--data", tensor_file(x=x, labels=torch.ones(2))
    hidden = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    assert "'cuda' is not available" in refused(*arguments, "--device", "cuda", env=hidden)
    assert cli(*arguments)["device"] == ("cuda:0" if torch.cuda.is_available() else "cpu")


def test_evaluation(device, case):
    for options in ((), ("--exact",)):
        result = cli("eval", case.path, *case.data(), *BATCHES, "--device", device, *options)
        assert ran_on(device, result)["plan"] == (not options), result["warnings"]
        assert not any("No CUDA graph" in note for note in result["notes"])
        assert_predictions(case.scores(device), 1e-4)


def test_capture_and_gradients(device, case):
    model, x = case.on(device)
    expected, calls = hooked(model, x[:5])
    options = "--gradients", "--class", 1
    actual = capture(case.path, case.x[:5], *options, taps=[case.early], device=device)
    assert_close(actual["output"], expected.cpu())
    assert_close(actual[case.early], calls[case.early][0][0].cpu())

    outputs = []
    model.get_submodule(case.early).register_forward_hook(lambda *call: outputs.append(call[2]))
    with torch.backends.cudnn.flags(enabled=False):  # it has no gradients of an LSTM in eval mode
        score = model(x[:5])[:, 1].sum()
        early, *others = torch.autograd.grad(score, [*outputs, *model.parameters()])
    assert_close(actual[f"{case.early}/grad"], early.cpu())
    source = tensor_file(x=case.x[:5])
    survey = cli("layers", case.path, "--input", source, *options, "--device", device)
    norms = {row["name"]: row["grad_norm"] for row in survey["parameters"]}
    for (name, _), gradient in zip(model.named_parameters(), others, strict=True):
        assert norms[name] == pytest.approx(gradient.norm().item(), rel=1e-3, abs=1e-5)


def test_what_if_and_sweep(device, case):
    arguments = case.path, *case.data(), "--device", device
    edit = recipe({"op": "prune", "select": "fc", "amount": 0.5})[1]
    first, edited = cli("compare", *arguments, "--batch-size", 64, "--variant", edit)["runs"]
    sweep = cli("sweep", *arguments, "--select", "fc", "--op", "prune", "--set", "amount=0.5")
    model, x = case.on(device)
    prune.l1_unstructured(model.fc, "weight", 0.5)
    assert first["accuracy"] == 1 > accuracy(case, model, x)
    for run in (edited, ran_on(device, sweep)["modules"][0]):
        assert run["reused"]
        assert run["accuracy"] == pytest.approx(accuracy(case, model, x))


def test_probes_equal_those_on_the_cpu(device, case):
    arguments = "probe", case.path, *case.data()
    expected = cli(*arguments, "--device", "cpu", "--exact")["layers"]
    result = ran_on(device, cli(*arguments, "--device", device))
    assert expected
    for layer, other in zip(result["layers"], expected, strict=True):
        assert layer["accuracy"] == pytest.approx(other["accuracy"], abs=0.02)


def test_suspects_and_the_map_equal_those_on_the_cpu(device, case):
    headless = copy.deepcopy(case.model)
    headless.fc = nn.Identity()
    features = headless(case.x).detach()
    ranks, count = torch.cdist(features, features).argsort().argsort(), len(features)

    def results_on(name):
        suspects = cli("mistakes", case.path, *case.data(), "--device", name)["suspects"]
        ran_on(name, cli("embed", case.path, *case.data(), "--device", name, "-o", "map.csv"))
        points = torch.from_numpy(np.loadtxt("map.csv", delimiter=",", skiprows=1)[:, 1:3])
        near = torch.cdist(points, points).argsort()[:, 1:6]
        excess = (ranks.gather(1, near) - 5).clamp_min(0).sum().item()
        return [one["index"] for one in suspects], 1 - excess / (5 * count * (count - 8))

    (expected, wanted), (suspects, trustworthiness) = results_on("cpu"), results_on(device)
    assert suspects == expected
    # t-SNE magnifies rounding, so that even another batch size gives a fifth of the points other
    # neighbours. What stays is how true the map is to the features. Random points score 0.5.
    assert wanted > 0.94
    assert trustworthiness == pytest.approx(wanted, abs=0.01)


def test_a_trial(device, case):
    labels = (case.labels + 1) % 3
    options = "--optimiser", "sgd", "--lr", 0.002, "--steps", 8, "--no-dropout"
    data = tensor_file("data", x=case.x, labels=labels)
    result, tuned = trial(case.path, data, *options, "--freeze", case.early, "--device", device)
    model, x = case.on(device)
    for module in model.modules():
        if isinstance(module, nn.LSTM):
            module.dropout = 0
    sgd = partial(torch.optim.SGD, lr=0.002, momentum=0.9)
    expected, _ = trained_in_python(model, [x], labels.to(x.device), result, sgd, (case.early,))
    assert not any("CPU" in warning for warning in result["warnings"])
    assert_trained_alike(tuned, expected.cpu(), case.model)


def test_the_costs_of_training(device, tmp_path):
    case = make_case("cnn", "pt2", tmp_path)
    arguments = "probe", case.path, *case.data(), "--costs", "--device"
    ours, theirs = (cli(*arguments, each)["layers"] for each in (device, "cpu"))
    for layer, other in zip(ours, theirs, strict=True):
        kept = other["cost"]["activation_bytes"]
        assert layer["cost"]["activation_bytes"] == pytest.approx(kept, rel=0.15)


def baked_device():
    def function(m, x):
        steps = torch.arange(4, device=x.device) * m.plain.to(x.device)
        # One number is read, and the other joins a tensor of the device.
        ends = torch.stack([m.half_of_one.to(x.device), x.max()])
        return (m.fc(x) + steps).masked_fill(x > 1, m.filler) * ends.sum()

    numbers = {"filler": torch.tensor(-3.0), "half_of_one": torch.tensor(0.5)}
    return Forward(function, fc=nn.Linear(4, 4), plain=torch.rand(4), **numbers), torch.randn(2, 4)


@pytest.mark.parametrize("saved_as", ["pt2", "traced"])
@pytest.mark.parametrize("make", [tied, baked_device])
def test_constants_and_ties(device, saved_as, make):
    model, x = make()
    assert_close(capture(save(model, saved_as, x), x, device=device)["output"], model(x))


@pytest.mark.parametrize("saved_as", ["pt2", "traced"])
def test_a_view_that_suits_only_the_cpu_s_attention(device, saved_as):
    """As PyTorch 2.11 exports nn.MultiheadAttention."""

    def function(m, x):
        heads = m.project(x.transpose(0, 1)).unflatten(2, (2, 4)).permute(1, 2, 0, 3)
        mixed = nn.functional.scaled_dot_product_attention(heads, heads, heads)
        return mixed.permute(2, 0, 1, 3).view(-1, 8).view(5, -1, 8).mean(0)

    model, x = Forward(function, project=nn.Linear(8, 8)), torch.randn(14, 5, 8)
    path = save(model, saved_as, x, dynamic=True)
    assert_close(capture(path, x, device=device)["output"], model(x))
    data = "--data", tensor_file(x=x, labels=torch.ones(14))
    assert cli("eval", path, *data, *BATCHES, "--device", device)["plan"]
    assert_predictions(model(x), 1e-4)


@pytest.mark.parametrize(
    ("precision", "tolerance"), [("tf32", 2e-2), ("bf16-mixed", 1e-1), ("16-mixed", 2e-2)]
)
def test_reduced_precision_is_near_python(device, precision, tolerance, tmp_path):
    case = make_case("cnn", "pt2", tmp_path)
    options = "--device", device, "--precision", precision
    result = ran_on(device, cli("eval", case.path, *case.data(), *BATCHES, *options))
    assert result["plan"]
    assert_predictions(case.scores(device), tolerance)
    if (device, precision) == ("cpu", "tf32"):
        assert result["precision"] == "32-true"
        return
    assert result["precision"] == precision
    if (device, precision) != ("cuda", "tf32"):  # which leaves layers this small in float32
        with pytest.raises(AssertionError):
            assert_predictions(case.scores(device), 1e-5)


def write_png(path, pixels):
    """Without Pillow, which a GPU server may lack."""

    def chunk(data):
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    height, width, channels = pixels.shape
    head = struct.pack(">IIBBBBB", width, height, 8, 2 if channels == 3 else 0, 0, 0, 0)
    rows = zlib.compress(b"".join(b"\0" + row.numpy().tobytes() for row in pixels))
    path.parent.mkdir(parents=True, exist_ok=True)
    parts = map(chunk, (b"IHDR" + head, b"IDAT" + rows, b"IEND"))
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(parts))


@pytest.mark.parametrize("channels", [1, 3])
def test_images_are_normalised_on_the_device(device, channels, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    pixels = torch.randint(256, (120, 12, 12, channels), dtype=torch.uint8)
    for index, image in enumerate(pixels):
        write_png(Path(f"images/{index // 30}/{index:03}.png"), image)
    mean, std = [0.2, 0.4, 0.3][:channels], [0.1, 0.3, 0.2][:channels]
    x = ((pixels / 255 - torch.tensor(mean)) / torch.tensor(std)).permute(0, 3, 1, 2).contiguous()
    model = nn.Sequential(nn.Conv2d(channels, 2, 1), nn.Flatten(), nn.Linear(288, 4)).eval()
    options = "--data", "images", "--batch-size", 3, "--predictions", "p.csv", "--device", device
    options += "--mean", ",".join(map(str, mean)), "--std", ",".join(map(str, std))
    ran_on(device, cli("eval", save(model, "pt2", x, dynamic=True), *options))
    assert_predictions(model.to(place_of(device))(x.to(place_of(device))).cpu(), 1e-4)


def test_a_bad_id_is_named(device, tmp_path):
    case = make_case("transformer", "pt2", tmp_path)
    case.x[250, 3] = 50
    message = refused("eval", case.path, *case.data(), *BATCHES, "--device", device)
    assert "embed" in message
    assert ("out of range" if device == "cpu" else "the id 50, but it has only 50 rows") in message


# The simulated GPU does not reach the ranks through torchrun.
@pytest.mark.parametrize("device", [each for each in devices() if each != "simulated"])
def test_torchrun_gives_each_rank_its_device(device, tmp_path):
    case = make_case("cnn", "pt2", tmp_path)
    command = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--no-python"]
    command += ["--master-addr=127.0.0.1", f"--master-port={free_port()}", CLI, "eval", "--json"]
    command += [case.path, *case.data(), *BATCHES, "--device", device]
    result = json.loads(subprocess.check_output(list(map(str, command)), timeout=300))
    assert result["ranks"] == 2
    last = "cpu" if device == "cpu" else f"cuda:{1 % torch.cuda.device_count()}"
    assert result["device"] == last
    assert_predictions(case.scores(device), 1e-4)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA GPU")
def test_cuda_s_memory_runs_out(monkeypatch):
    """Each sample takes 0.3% of the GPU, and the process may use 5%."""
    side = int((torch.cuda.mem_get_info()[1] * 0.003 / 12) ** 0.5)
    model = nn.Sequential(nn.Upsample(side), nn.AdaptiveAvgPool2d(1), nn.Flatten()).eval()
    x = torch.randn(128, 3, 1, 1)
    arguments = "eval", save(model, "scripted"), "--data", tensor_file(x=x, labels=torch.ones(128))
    monkeypatch.setenv("PYTORCH_CUDA_ALLOC_CONF", "per_process_memory_fraction:0.05")
    result = ran_on("cuda", cli(*arguments, "--batch-size", 64, "--predictions", "p.csv"))
    assert any("batches were cut" in note for note in result["notes"])
    assert_predictions(x.flatten(1), 1e-3)


def test_auto_answers_where_the_gpu_lacks_an_operator(device):
    """Decomposing on the CPU leaves an operator that only the CPU has."""
    attend = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu
    model, x = Forward(lambda _, x: attend(x, x, x)[0].mean((1, 2))), torch.randn(20, 2, 4, 8)
    arguments = "eval", save(model, "pt2", x, dynamic=True), *BATCHES
    result = cli(*arguments, "--data", tensor_file(x=x, labels=torch.ones(20)))
    assert result["device"] == "cpu"
    assert any("it lacks the operator" in w for w in result["warnings"]) == (device != "cpu")
    assert_predictions(model(x), 1e-4)
