"""The module tree, its functional wrappers, selectors and captures."""

import pytest
import torch
import torchvision
from nets import Forward, Recurrent, Twice, twins
from support import assert_close, capture, cli, hooked, paths, refused, save, tensor_file
from torch import nn
from torch.nn import functional as F


class Sandwich(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def forward(self, x):
        x = x.view(x.size(0), x.size(1) * x.size(2))
        return F.relu(self.fc(F.softmax(x, dim=1)), inplace=True)


def test_wrappers_are_named_and_placed_by_when_they_run(fmt):
    path = save(Sandwich(), fmt, torch.randn(3, 2, 2), dynamic=True)
    assert cli("inspect", path)["modules"] == [
        {"path": "", "type": "Sandwich", "kind": "module"},
        {"path": "wrap_fn_softmax_0", "kind": "function", "op": "softmax"},
        {"path": "fc", "type": "Linear", "kind": "module"},
        {"path": "wrap_fn_relu_1", "kind": "function", "op": "relu"},
    ]
    assert paths(path, "--reshapes")[1] == "wrap_fn_view_2"
    assert paths(path, "--select", "op:view") == ["wrap_fn_view_2"]


def test_captures_survive_in_place_operators(fmt):
    model, x = Sandwich(), torch.randn(3, 2, 2)
    captured = capture(save(model, fmt, x), x, taps=["*", "wrap_fn_view_2"])
    soft = x.flatten(1).softmax(1)
    assert (model.fc(soft) < 0).any()
    expected = {
        "wrap_fn_view_2": x.flatten(1),
        "wrap_fn_softmax_0": soft,
        "fc": model.fc(soft),
        "wrap_fn_relu_1": model(x),
        "output": model(x),
    }
    assert captured.keys() == expected.keys()
    for name, value in expected.items():
        assert_close(captured[name], value)


class Functional(nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = nn.Parameter(torch.randn(3, 3, 2, 2))

    def forward(self, x):
        x = F.conv_transpose2d(F.conv2d(x, self.weight), self.weight)
        return F.dropout(F.max_pool2d(x, 2), 0.5, self.training)


@pytest.mark.parametrize("training", [False, True])
def test_wrappers_are_alike_in_all_formats_and_modes(fmt, training):
    path = save(Functional().train(training), fmt, torch.randn(1, 3, 4, 4))
    operators = ["conv2d", "conv_transpose2d", "max_pool2d", "dropout"]
    assert paths(path)[1:] == [f"wrap_fn_{op}_{index}" for index, op in enumerate(operators)]


def test_resnet_has_one_wrapper_for_each_residual_add(fmt):
    path = save(torchvision.models.resnet18().eval(), fmt, torch.randn(1, 3, 32, 32))
    blocks = [f"layer{layer}.{block}" for layer in (1, 2, 3, 4) for block in (0, 1)]
    expected = [f"{block}.wrap_fn_add_{index}" for index, block in enumerate(blocks)]
    assert [name for name in paths(path) if "wrap_fn" in name] == expected


def test_module_called_twice_reuses_its_wrappers(fmt):
    model, x = Twice(), torch.randn(2, 4)
    path = save(model, fmt, x)
    assert paths(path, "--select", "op:relu") == ["cell.wrap_fn_relu_0", "other.wrap_fn_relu_1"]
    captured = capture(path, x, taps=["cell", "cell.*"])
    _, calls = hooked(model, x)
    for suffix, call in (("", 0), ("@1", 1)):
        assert_close(captured["cell.fc" + suffix], calls["cell.fc"][call][0])
        assert_close(captured["cell.wrap_fn_relu_0" + suffix], calls["cell"][call][0])
        assert_close(captured["cell" + suffix], calls["cell"][call][0])
    assert len(captured) == 7


class Loop(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)
        self.unused = nn.Linear(4, 4)

    def forward(self, x):
        for _ in range(x.size(0)):
            x = self.fc(x)
        return self.unused(x) if x.size(0) > 9 else x


def test_calls_in_scripted_loops_and_branches():
    model, x = Loop(), torch.randn(3, 4)
    path = save(model, "scripted")
    captured = capture(path, x, taps=["fc", "unused"])
    assert sorted(captured) == ["fc", "fc@1", "fc@2", "output"]
    assert_close(captured["fc@1"], model.fc(model.fc(x)))


def test_members_of_a_tuple(fmt):
    model, ids = Recurrent().eval(), torch.randint(50, (2, 5))
    captured = capture(save(model, fmt, ids), ids, taps=["lstm"])
    for index, expected in enumerate(hooked(model, ids)[1]["lstm"][0]):
        assert_close(captured[f"lstm:{index}"], expected)


class Attend(nn.Module):
    def __init__(self, batch_first):
        super().__init__()
        self.attention = nn.MultiheadAttention(8, 2, batch_first=batch_first)

    def forward(self, x):
        values, weights = self.attention(x, x, x)
        assert weights is not None
        return weights.sum() + values


@pytest.mark.parametrize("batch_first", [False, True])
def test_attention_has_wrappers_and_two_outputs(fmt, batch_first):
    model, x = Attend(batch_first).eval(), torch.randn(2, 3, 8)
    path = save(model, fmt, x)
    assert paths(path, "--select", "attention op:softmax")
    captured = capture(path, x, taps=["attention"])
    for index, expected in enumerate(model.attention(x, x, x)):
        assert_close(captured[f"attention:{index}"], expected)


def through_slices(m, x):
    for layer in m.layers[1:]:
        x = layer(x)
    return m.sequence[1:](x)


def test_slices_of_containers_keep_their_paths():
    linears = [nn.Linear(4, 4) for _ in range(6)]
    model = Forward(
        through_slices, layers=nn.ModuleList(linears[:3]), sequence=nn.Sequential(*linears[3:])
    )
    x = torch.randn(2, 4)
    path = save(model, "pt2", x)
    assert paths(path) == [name for name, _ in model.named_modules()]
    captured = capture(path, x, taps=["type:Linear"])
    _, calls = hooked(model, x)
    for name in ("layers.1", "layers.2", "sequence.1", "sequence.2"):
        assert_close(captured[name], calls[name][0][0])


def test_awkward_module_names():
    members = {"a, b": nn.Linear(4, 4), "frozen": nn.Linear(4, 4), "output": nn.Linear(4, 4)}
    chain = lambda m, x: m.output(m.frozen(getattr(m, "a, b")(x))) + 1  # noqa: E731
    model, x = Forward(chain, **members), torch.randn(2, 4)
    captured = capture(save(model, "pt2", x), x, taps=[r"a\,\ b", r"\frozen", "output"])
    assert sorted(captured) == [".output", "a, b", "frozen", "output"]
    assert_close(captured["output"], model(x))
    assert_close(captured[".output"] + 1, model(x))


def test_tap_with_nothing_to_capture_is_refused():
    model, x = Forward(lambda m, x: m.used(x), used=nn.ReLU(), idle=nn.ReLU()), torch.randn(2, 4)
    arguments = "capture", save(model, "pt2", x), "--input", tensor_file(x=x)
    assert "idle" in refused(*arguments, "--tap", "idle", "-o", "o.safetensors")
    assert "'used'" in refused(*arguments, "--tap", "usde", "-o", "o.safetensors")


def test_tensors_and_statistics(fmt):
    model, x = twins()
    model.stem.requires_grad_(False)
    with torch.no_grad():
        model.fc.weight[0, :3] = torch.tensor([0, float("nan"), float("inf")])
    listed = {t["name"]: t for t in cli("inspect", save(model, fmt, x), "--stats")["tensors"]}
    parameters = dict(model.named_parameters())
    assert list(listed) == list(model.state_dict())
    for name, tensor in model.state_dict(keep_vars=True).items():
        finite = tensor.detach()[tensor.isfinite()].double()
        expected = {
            "kind": "parameter" if name in parameters else "buffer",
            "shape": list(tensor.shape),
            "dtype": str(tensor.dtype).removeprefix("torch."),
            "requires_grad": tensor.requires_grad,
            "min": finite.min().item(),
            "max": finite.max().item(),
            "mean": pytest.approx(finite.mean().item()),
            "std": pytest.approx(finite.std().nan_to_num().item()),
            "zeros": (tensor == 0).sum().item(),
            "nan": tensor.isnan().sum().item(),
            "inf": tensor.isinf().sum().item(),
        }
        assert {key: listed[name][key] for key in expected} == expected


def test_select_lists_nodes_and_their_tensors():
    model, x = twins()
    listed = cli("inspect", save(model, "pt2", x), "--select", "blocks type:Conv2d")
    assert [m["path"] for m in listed["modules"]] == ["blocks.0.conv", "blocks.1.conv"]
    assert len(listed["tensors"]) == 4
    assert listed["parameters"]["total"] == 2 * (4 * 4 * 9 + 4)
