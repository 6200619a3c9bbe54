"""What only the simulated GPU can count or bring about. It says nothing about speed."""

import pytest
import torch
from device_support import KINDS, assert_predictions, figures, make_case, simulate
from nets import Forward
from support import assert_close, capture, cli, recipe, refused, save, tensor_file
from torch import nn
from tuning_support import trial


@pytest.fixture(autouse=True)
def simulated(monkeypatch):
    simulate(monkeypatch)


@pytest.fixture(scope="module")
def cnn(tmp_path_factory):
    return make_case("cnn", "pt2", tmp_path_factory.mktemp("cnn"))


def waits_of(*command):
    assert cli(*command, "--batch-size", 4)["device"] == "simulated:0"
    return figures()["waits"]


@pytest.mark.parametrize("kind", KINDS)
def test_more_batches_bring_no_more_waits(kind, fmt, tmp_path):
    case = make_case(kind, fmt, tmp_path)
    for options in ((), ("--exact",)):
        few, many = (waits_of("eval", case.path, *case.data(n), *options) for n in (140, 300))
        assert 0 < few == many


def test_a_number_is_not_read_back_for_each_batch():
    function = lambda m, x: m.fc(x).masked_fill(x > 1, m.filler)  # noqa: E731
    model, x = Forward(function, fc=nn.Linear(4, 4), filler=torch.tensor(-3.0)), torch.randn(80, 4)
    path = save(model, "pt2", x, dynamic=True)
    data = [tensor_file(f"d{n}", x=x[:n], labels=torch.ones(n)) for n in (40, 80)]
    assert waits_of("eval", path, "--data", data[0]) == waits_of("eval", path, "--data", data[1])


def test_a_long_run_is_fused_tuned_and_replayed(cnn):
    arguments = "eval", cnn.path, *cnn.data(), "--batch-size"
    assert "Batches of the usual shape ran as a CUDA graph." in cli(*arguments, 4)["notes"]
    counted = figures()
    assert counted["replays"] >= 74
    assert counted["fused_convolutions"] >= 2 * 75
    assert counted["tuned_convolutions"] > 0 == counted["channels_last_convolutions"]
    assert counted["staged_bytes"] >= cnn.x.nbytes

    cli(*arguments, 100, "--precision", "tf32")
    assert figures()["channels_last_convolutions"] > 0
    assert figures()["replays"] == figures()["tuned_convolutions"] == 0


def test_plain_convolutions_stand_in_for_fused_ones(cnn, monkeypatch):
    monkeypatch.setenv("SIMULATED_GPU_LACKS", "aten::cudnn_convolution_add_relu")
    result = cli("eval", cnn.path, *cnn.data(), "--predictions", "p.csv")
    assert (result["device"], result["plan"], result["warnings"]) == ("simulated:0", True, [])
    assert_predictions(cnn.scores("cpu"), 1e-4)


def test_an_edit_uploads_only_what_it_changed(fmt, tmp_path):
    case = make_case("transformer", fmt, tmp_path)
    edit = recipe({"op": "scale", "select": "fc", "factor": -1})[1]
    cli("compare", case.path, *case.data(), "--variant", edit)
    weights = sum(p.nbytes for p in case.model.parameters())
    assert figures()["unstaged_bytes"] == weights + case.model.fc.weight.nbytes


def test_memory_runs_out(cnn, monkeypatch):
    arguments = "eval", cnn.path, *cnn.data(), "--batch-size", 128, "--predictions", "p.csv"
    cli(*arguments)
    monkeypatch.setenv("SIMULATED_GPU_BYTES", str(figures()["peak_bytes"] // 3))
    for options in ((), ("--exact",)):
        result = cli(*arguments, *options)
        assert (result["device"], result["warnings"]) == ("simulated:0", [])
        assert any("batches were cut to" in note for note in result["notes"])
        assert_predictions(cnn.scores("cpu"), 1e-4)

    monkeypatch.setenv("SIMULATED_GPU_BYTES", "2000")
    sizes = "weights take 3.", "a total capacity of 2000 bytes"
    assert all(size in refused(*arguments, "--device", "simulated") for size in sizes)
    result = cli(*arguments)
    assert result["device"] == "cpu"
    assert all(size in result["warnings"][0] for size in sizes)
    assert_predictions(cnn.scores("cpu"), 1e-4)


@pytest.mark.parametrize(("cause", "value"), [("LACKS", "aten::addmm"), ("BYTES", "2000")])
def test_every_command_falls_back(cnn, cause, value, monkeypatch):
    monkeypatch.setenv(f"SIMULATED_GPU_{cause}", value)
    source, data = ("--input", tensor_file(x=cnn.x[:3])), cnn.data()
    results = [
        cli("sweep", cnn.path, *data, "--op", "prune", "--select", "fc", "--set", "amount=0.5"),
        cli("probe", cnn.path, *data, "--costs", "--tap", "fc"),
        cli("capture", cnn.path, *source, "-o", "o.safetensors"),
        cli("layers", cnn.path, *source, "--gradients"),
        trial(cnn.path, data[1], "--steps", 2)[0],
    ]
    for result in results:
        assert result.get("device", "cpu") == "cpu"
        assert any(warning.startswith("The model ran on the CPU") for warning in result["warnings"])
    assert_close(capture(cnn.path, cnn.x[:3], device="auto")["output"], cnn.model(cnn.x[:3]))


def test_gradients_count_once_when_the_backward_pass_falls_back(cnn, monkeypatch):
    monkeypatch.setenv("SIMULATED_GPU_LACKS", "aten::convolution_backward")
    result = cli(
        "layers", cnn.path, "--input", tensor_file(x=cnn.x[:3]), "--gradients", "--class", 1
    )
    assert "aten::convolution_backward" in result["warnings"][0]
    (expected,) = torch.autograd.grad(cnn.model(cnn.x[:3])[:, 1].sum(), cnn.model.fc.weight)
    norms = {row["name"]: row["grad_norm"] for row in result["parameters"]}
    assert norms["fc.weight"] == pytest.approx(expected.norm().item(), rel=1e-4)


def test_the_cpu_takes_over_in_the_middle_of_a_run(monkeypatch):
    class Branching(nn.Linear):
        def forward(self, x):
            return x.erf() if bool(x.max() > 50) else x

    monkeypatch.setenv("SIMULATED_GPU_LACKS", "aten::erf")
    model, x = Branching(4, 4), torch.randn(40, 4)
    x[30, 0] = 99
    data = "--data", tensor_file(x=x, labels=torch.ones(40)), "--scores", "logits"
    options = "--batch-size", 4, "--predictions", "p.csv"
    assert cli("eval", save(model, "scripted"), *data, *options)["device"] == "cpu"
    assert_predictions(torch.cat([model(batch) for batch in x.split(4)]), 1e-4)


def test_bad_ids_and_labels_never_reach_the_device(fmt, tmp_path):
    case = make_case("transformer", fmt, tmp_path)
    x, labels = case.x.clone(), case.labels.clone()
    x[200:, 0], labels[200:] = -1, 3
    faults = {
        "look up the id -1": tensor_file("ids", x=x, labels=case.labels),
        "the label 3": tensor_file("labels", x=case.x, labels=labels),
    }
    if fmt != "pt2":  # which records its length
        faults["places"] = tensor_file("long", x=case.x.repeat(1, 2), labels=case.labels)
    for cause, data in faults.items():
        for command in ("eval", "trial"):
            assert cause in refused(command, case.path, "--data", data, "--device", "simulated")
            assert figures()["device_asserts"] == 0


def test_int8_runs_on_its_rounded_values(cnn):
    arguments = "eval", cnn.path, *cnn.data(), *recipe({"op": "int8", "data": str(cnn.data()[1])})
    result = cli(*arguments, "--cost")
    assert (result["device"], result["warnings"]) == ("simulated:0", [])
    assert result["confusion"] == cli(*arguments, "--device", "cpu", "--exact")["confusion"]
