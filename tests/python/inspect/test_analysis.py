"""What `inspect` tells about modules and weights, against PyTorch."""

import copy
import linecache
import re

import pytest
import torch
import torchvision
from nets import Forward, twins
from support import assert_close, call, capture, cli, recipe, refused, save
from torch import nn
from torch.nn import functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode
from weights_support import saved


def modules_of(path, *options):
    return {module["path"]: module for module in cli("inspect", path, *options)["modules"]}


def printed(path):
    """The tree without its column of figures."""
    tree = call("inspect", path).stdout.split("\n\n")[0]
    return [re.sub(r" +[\d,]+$", "", line) for line in tree.splitlines()]


@pytest.mark.parametrize("form", ["pt2", "scripted", "traced", "pickled"])
def test_text_is_that_of_print(form):
    convolutions = [
        nn.Conv2d(4, 8, (3, 1), 2, 1, groups=2, bias=False),
        nn.ConvTranspose2d(8, 2, 2, dilation=2),
    ]
    model = nn.Sequential(nn.Sequential(*convolutions), nn.Tanh(), nn.Linear(8, 3)).eval()
    path = saved(model) if form == "pickled" else save(model, form, torch.randn(1, 4, 9, 9))
    assert printed(path) == str(model).splitlines()
    total = sum(p.numel() for p in model.parameters())
    assert f"\n{total} parameters, {total} trainable" in call("inspect", path).stdout


def test_text_of_a_state_dict_has_shapes():
    path = saved(nn.Sequential(nn.Linear(2, 3)).state_dict())
    assert printed(path) == ["Module(", "  (0): Module(weight=[3, 2], bias=[3])", ")"]


def test_hyperparameters_and_source_lines(fmt):
    model, x = twins()
    listed = modules_of(save(model, fmt, x), "--details")
    assert listed["blocks.0.bn"]["hyperparameters"] == "4, eps=1e-05, momentum=0.1"
    assert listed["drop"]["hyperparameters"].count("p=0.5") == 1
    assert listed["fc"]["class"] == "torch.nn.modules.linear.Linear"
    mean = next(module for module in listed.values() if module.get("op") == "mean")
    assert mean["hyperparameters"] == "dim=(2, 3)"
    for module, code in [
        (mean, ".mean("),
        (listed["blocks.1.conv"], "self.conv(x)"),
        (listed["blocks.1"], "F.relu"),
    ]:
        file, line = re.match(r"(.*?):(\d+)", module["source"]).groups()
        assert code in linecache.getline(file, int(line))


def counted_by_pytorch(model, *inputs):
    with FlopCounterMode(display=False) as counter, sdpa_kernel(SDPBackend.MATH):
        model(*inputs)
    return {
        name.partition(".")[2]: sum(ops.values()) for name, ops in counter.get_flop_counts().items()
    }


def attend(m, x):
    q = m.up(x).flatten(2).mT[:, None]
    mixed = F.scaled_dot_product_attention(q, q[:, :, :5], q[:, :, :5])[:, 0]
    return torch.einsum("bij,bik->bjk", mixed, m.fc(m.fc(mixed))) @ m.fc.weight


@pytest.mark.parametrize("form", ["pt2", "traced"])
@pytest.mark.parametrize("kind", ["resnet", "functional"])
def test_flops_and_shapes(form, kind):
    if kind == "resnet":
        model, x = torchvision.models.resnet18().eval(), torch.randn(2, 3, 33, 40)
    else:
        up = nn.ConvTranspose2d(4, 6, 3, stride=2, groups=2)
        model, x = Forward(attend, up=up, fc=nn.Linear(6, 6)).eval(), torch.randn(2, 4, 3, 3)
    listed = modules_of(save(model, form, x), "--flops")
    shapes = {}

    def note(module, inputs, output):
        shapes.setdefault(module, ([list(inputs[0].shape)], [list(output.shape)]))

    for module in model.modules():
        module.register_forward_hook(note)
    expected = counted_by_pytorch(model, x)
    for name, module in model.named_modules():
        assert listed[name]["flops"] == expected.get(name, 0), name
        assert (listed[name]["input_shapes"], listed[name]["output_shapes"]) == shapes[module]
    if kind == "resnet":
        assert listed["layer1.0"]["uncounted"] == ["add", "batch_norm", "relu"]
    else:
        assert sum(m["flops"] for path, m in listed.items() if path) == expected[""]


@pytest.mark.parametrize("form", ["pt2", "traced"])
def test_wrappers_flops_and_capture_are_those_of_the_edited_model(form):
    layers = {"a": nn.Linear(4, 6), "b": nn.Linear(6, 6), "fc": nn.Linear(6, 3)}
    model, x = Forward(lambda m, x: m.fc(m.b(F.relu(m.a(x)))), **layers).eval(), torch.randn(2, 4)
    path = save(model, form, x)
    edits = recipe(
        {"op": "activation", "select": "wrap_fn_relu_0", "name": "gelu"},
        {"op": "bypass", "select": "b"},
        {"op": "head", "classes": 5},
    )
    layers |= {"b": nn.Identity(), "fc": nn.Linear(6, 5)}
    edited = Forward(lambda m, x: m.fc(m.b(F.gelu(m.a(x)))), **layers)

    listed, expected = modules_of(path, *edits, "--flops"), counted_by_pytorch(edited, x)
    assert (listed["wrap_fn_relu_0"]["op"], listed["b"]["type"]) == ("gelu", "Identity")
    assert listed["fc"]["output_shapes"] == [[2, 5]]
    for name in ("", *layers):
        assert listed[name]["flops"] == expected.get(name, 0), name
    captured = capture(path, x, *edits, taps=["wrap_fn_relu_0", "b"])
    for name in ("wrap_fn_relu_0", "b"):
        assert_close(captured[name], F.gelu(edited.a(x)))


def test_flops_of_containers_and_recurrent_layers():
    layers = nn.ModuleList([nn.GRU(4, 6, 2, batch_first=True, bidirectional=True)])
    model, x = Forward(lambda m, x: m.layers[0](x)[0], layers=layers).eval(), torch.randn(2, 5, 4)
    listed = modules_of(save(model, "pt2", x), "--flops")
    assert listed["layers"]["flops"] == counted_by_pytorch(model, x)[""] > 0


def test_health():
    weights = {name: torch.randn(4, 3) for name in ["fine", "nan", "inf", "big", "dead", "edge"]}
    weights["nan"][0, :2] = torch.nan
    weights["inf"][1, 1] = -torch.inf
    weights["big"][2, 0] = -7e4
    weights["edge"][2, 0] = torch.finfo(torch.float16).max
    weights["dead"][[1, 3]] *= torch.tensor([[0], [1e-20]])
    weights |= {
        "zero": torch.zeros(2, 2),
        "ones": torch.ones(3),
        "ids": torch.zeros(3).long(),
        "one": torch.ones(1),
    }
    findings = cli("inspect", saved(weights), "--health")["health"]
    assert [(f["tensor"], f["kind"], f["count"]) for f in findings] == [
        ("nan", "nan", 2),
        ("inf", "inf", 1),
        ("big", "float16_overflow", 1),
        ("dead", "dead_channels", 2),
        ("zero", "all_zero", 4),
        ("ones", "constant", 3),
    ]
    assert findings[3]["text"] == "Dead channels, 2 of 4: 1, 3"


def test_statistics_and_channels_across_pieces():
    weight = torch.randn(7, 100_001) + 1000
    weight[5] = 0
    listed = cli("inspect", saved({"w": weight}), "--stats", "--health")
    assert listed["tensors"][0]["std"] == pytest.approx(weight.double().std().item(), 1e-12)
    assert listed["health"][0]["text"].endswith(": 5")


def test_comparison_reveals_what_training_froze():
    before, x = twins()
    after = copy.deepcopy(before).train()
    after.stem.requires_grad_(False)
    after.blocks[0].requires_grad_(False)
    after(x).square().sum().backward()
    torch.optim.SGD(after.parameters(), 0.1).step()
    trained = saved({"model": {f"module.{n}": t for n, t in after.state_dict().items()}})
    rows = cli("inspect", save(before, "pt2", x), "--compare", trained)["comparison"]
    rows = {row["path"]: row for row in rows}
    verdicts = [rows[path]["verdict"] for path in ("stem", "blocks.0.bn", "blocks", "fc")]
    assert verdicts == ["unchanged", "only buffers moved", "partly moved", "moved"]
    for path, row in rows.items():
        old, new = (
            nn.utils.parameters_to_vector(m.get_submodule(path).parameters()).double()
            for m in (before, after)
        )
        expected = ((new - old).norm() / max(old.norm(), new.norm())).item()
        assert row["parameters"]["relative_change"] == pytest.approx(expected, 1e-9)
        assert row["parameters"]["largest_change"] == (new - old).abs().max().item()


def test_comparison_of_casts_and_strangers():
    model, _ = twins()
    path = saved(model.state_dict(), "full.pth")
    model.fc = nn.Linear(4, 2)
    listed = cli("inspect", path, "--compare", saved(model.bfloat16().state_dict()))
    assert {row["verdict"] for row in listed["comparison"]} == {"unchanged"}
    assert "Not compared, another shape: fc.weight" in listed["warnings"][-1]
    assert "none of its tensors" in refused(
        "inspect", path, "--compare", saved({"x": torch.ones(1)})
    )


def test_comparison_finds_its_network_and_names_nan():
    model, _ = twins()
    path, student = saved(model.state_dict(), "base.pth"), copy.deepcopy(model.state_dict())
    student["fc.bias"][0] = torch.nan
    listed = cli("inspect", path, "--compare", saved({"student": student, "teacher": student}))
    verdicts = {row["path"]: row["verdict"] for row in listed["comparison"]}
    assert (listed["compared_key"], verdicts["fc"], verdicts["stem"]) == (
        "student",
        "NaN or infinity",
        "unchanged",
    )
