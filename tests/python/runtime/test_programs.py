"""The ways in which real programs take inputs, branch, keep state and give outputs."""

import shutil
import zipfile
from pathlib import Path

import pytest
import torch
from nets import Forward, tied, twins, unsettled
from safetensors.torch import load_file
from support import (
    assert_close,
    capture,
    cli,
    export,
    leaves,
    load,
    refused,
    rewrite_zip,
    save,
    save_exported,
    tensor_file,
)
from torch import nn
from torch._higher_order_ops import map as map_operator
from torch._higher_order_ops import scan, while_loop
from torch.export import Dim
from torch.nn import functional as F


def test_format_is_told_by_content(fmt):
    model, x = twins()
    misnamed = shutil.move(save(model, fmt, x), "weights.pt" if fmt == "pt2" else "weights.pt2")
    assert cli("inspect", misnamed)["format"] == ("pt2" if fmt == "pt2" else "torchscript")
    assert_close(capture(misnamed, x)["output"], model(x))


class Pair(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 3)

    def forward(self, left, Right):
        return {"sum": self.fc(left + 2 * Right), "difference": left - Right}


def test_inputs_by_name_and_dict_output(fmt):
    model, left, right = Pair(), torch.randn(2, 4), torch.randn(2, 4)
    path = save(model, fmt, left, right)
    captured = capture(path, {"Right": right, "left": left, "labels": torch.ones(2)}, taps=["."])
    expected = model(left, right)
    assert_close(captured["output"], expected["sum"])
    assert_close(captured["output:1"], expected["difference"])
    message = refused("capture", path, "--input", tensor_file(left=left), "-o", "x.safetensors")
    assert "input.safetensors" in message
    assert "'Right'" in message


class Keywords(nn.Module):
    def forward(self, x, repeats: int = 2, mask: torch.Tensor | None = None):
        x = x * repeats
        return (x if mask is None else x.masked_fill(mask, float("-inf")).softmax(1)), x.sum()


def test_keyword_and_constant_inputs_of_an_export():
    x, mask = torch.randn(2, 4), torch.eye(2, 4, dtype=torch.bool)
    path = save_exported(torch.export.export(Keywords(), (x,), {"repeats": 3, "mask": mask}))
    captured = capture(path, {"mask": mask, "x": x}, taps=["."])
    for index, expected in enumerate(Keywords()(x, 3, mask)):
        assert_close(captured[f"output:{index}"], expected)


def test_optional_and_number_arguments_of_a_script():
    x, mask = torch.randn(2, 4), torch.eye(2, 4, dtype=torch.bool)
    path = save(Keywords(), "scripted")
    assert_close(capture(path, x)["output"], Keywords()(x)[0])
    given = {"x": x, "mask": mask, "repeats": torch.tensor(5)}
    assert_close(capture(path, given)["output"], Keywords()(x, 5, mask)[0])


class Nested(nn.Module):
    def forward(self, pair: tuple[torch.Tensor, torch.Tensor]):
        return pair[0] - pair[1].exp()


def test_tuple_argument(fmt):
    pair = (torch.randn(2, 4), torch.randn(2, 4))
    path = save(Nested(), fmt, pair)
    assert_close(capture(path, {"pair_0": pair[0], "pair_1": pair[1]})["output"], Nested()(pair))


def size_arithmetic(_, x):
    batch, length = x.shape
    half = x[:, : length // 2].reshape(batch * (length // 2)).sum()
    ramp = torch.arange(length, device=x.device) / (length**0.5) + length % 3
    return F.pad(x * ramp + half / max(length - 1, 2), (0, length * 2 - 1))


@pytest.mark.parametrize("shape", [(1, 6), (5, 11)])
def test_dynamic_sizes(shape):
    model = Forward(size_arithmetic)
    dynamic = [{0: Dim.DYNAMIC, 1: Dim.DYNAMIC}]
    path = save_exported(torch.export.export(model, (torch.randn(3, 8),), dynamic_shapes=dynamic))
    x = torch.randn(shape)
    assert_close(capture(path, x)["output"], model(x))


def test_batch_beyond_the_recorded_range():
    model, x = twins()
    limited = [{0: Dim("batch", min=3, max=4)}]
    path = save_exported(torch.export.export(model, (x[[0, 1, 0]],), dynamic_shapes=limited))
    for size in (1, 9):
        x = torch.randn(size, 3, 8, 8)
        assert_close(capture(path, x)["output"], model(x))


STATIC = {
    "fails at other sizes": lambda m, x: m.fc(x.view(4, 2, 3).sum(1)),
    "mixes samples at other sizes": lambda m, x: m.fc(x.view(4, -1, 3).mean(1)),
    "drops samples at other sizes": lambda m, x: m.fc(torch.stack([x[i, :3] for i in range(4)])),
}


@pytest.mark.parametrize("fmt", ["pt2", "traced"])
@pytest.mark.parametrize("function", STATIC.values(), ids=STATIC)
@pytest.mark.parametrize("size", [1, 8, 10])
def test_static_batch_is_padded(fmt, function, size):
    model, x = Forward(function, fc=nn.Linear(3, 2)), torch.randn(12, 6)
    expected = torch.cat([model(piece) for piece in x.split(4)])[:size]
    captured = capture(save(model, fmt, x[:4].clone()), x[:size], taps=["fc"])
    assert_close(captured["output"], expected)
    assert_close(captured["fc"], expected)


def without_gradients(m, x):
    with torch.no_grad():
        y = m.fc(x)
        z = y.relu()
    return y + z


def with_autocast(m, x):
    with torch.autocast("cpu", dtype=torch.bfloat16):
        y = m.fc(x)
    return m.fc(y.float())


def branching(m, x):
    return torch.cond(x.sum() > 0, lambda v: m.fc(v).relu(), lambda v: v.sin(), (x,))


def looping(m, x):
    step = lambda i, v: (i + 1, m.fc(v).relu() + 1)  # noqa: E731
    return while_loop(lambda i, v: i < 3, step, (torch.tensor(0), x))[1]


def scanning(m, x):
    step = lambda carry, row: (m.fc(carry + row), carry * row)  # noqa: E731
    carry, rows = scan(step, torch.ones(4), x)
    return rows + carry


SUBGRAPHS = {
    "wrap_with_set_grad_enabled": without_gradients,
    "wrap_with_autocast": with_autocast,
    "cond": branching,
    "while_loop": looping,
    "map_impl": lambda m, x: map_operator(lambda row: m.fc(row).cos(), x),
    "scan": scanning,
}


@pytest.mark.parametrize("operator", SUBGRAPHS)
def test_subgraph_operators(operator):
    model, x = Forward(SUBGRAPHS[operator], fc=nn.Linear(4, 4)), torch.rand(3, 4)
    path = save(model, "pt2", x)
    assert f"higher_order.{operator}" in zipfile.Path(path, "model/models/model.json").read_text()
    reloaded = load(export(path, "--freeze", "fc"))
    for value in (x, -x):
        with torch.no_grad():
            assert_close(capture(path, value)["output"], reloaded(value), 1e-6)
            assert_close(reloaded(value), load(path)(value), 0)


ARGUMENTS = {
    "optional tensor list": lambda _, x: x[:, torch.tensor([2, 0])] + x[x.argmax(0)[:3], :2],
    "wrapped numbers": lambda _, x: (1 - x.half() * 2.5) / 3 + (x > 0).int() * 2,
    "infinity": lambda _, x: x.masked_fill(x < 0, float("-inf")).clamp(max=float("inf")).exp(),
    "several results": lambda _, x: sum(x.split([1, 3], 1)) * x.max(1, keepdim=True).values,
    "strings and layouts": lambda _, x: torch.einsum("ab,cb->ac", x, F.gelu(x, approximate="tanh")),
    "data-dependent size": lambda _, x: x[x > 0].sum() + x.nonzero().shape[0] + x,
    "item": lambda _, x: x * x.argmax().item(),
    "complex": lambda _, x: torch.view_as_real(torch.fft.rfft(x) * (1 + 2j)),
    "write through a view": lambda _, x: (y := x.clone(), y[:, 1].mul_(3))[0],
}


@pytest.mark.parametrize("decomposed", [False, True])
@pytest.mark.parametrize("function", ARGUMENTS.values(), ids=ARGUMENTS)
def test_argument_kinds(function, decomposed):
    model, x = Forward(function), torch.randn(3, 4)
    program = torch.export.export(model, (x,))
    path = save_exported(program.run_decompositions() if decomposed else program)
    assert_close(capture(path, x)["output"], model(x))


@pytest.mark.parametrize("how", ["strict", "decomposed"])
def test_other_export_modes(how):
    model, x = twins()
    program = torch.export.export(model, (x,), strict=how == "strict")
    path = save_exported(program.run_decompositions() if how == "decomposed" else program)
    captured = capture(path, x, taps=["blocks.0"])
    assert_close(captured["output"], model(x))
    assert_close(captured["blocks.0"], model.blocks[0](model.stem(x)))


def test_tied_weights_count_once(fmt):
    model, ids = tied()
    listed = cli("inspect", save(model, fmt, ids))
    assert listed["parameters"]["total"] == sum(p.numel() for p in model.parameters())
    assert [tensor["name"] for tensor in listed["tensors"]] == list(model.state_dict())


class Stateful(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(5, 3)
        self.register_buffer("calls", torch.zeros(2))

    def forward(self, x):
        self.calls[:1].add_(1)
        self.embed.weight.detach().mul_(2)
        return self.embed(x.add_(1)) * self.calls[0]


def test_running_changes_no_state(fmt):
    ids = torch.tensor([1, 2])
    path = save(Stateful().requires_grad_(False), fmt, ids.clone())
    first_call = load(path)(ids.clone())
    data = tensor_file("data", x=ids.repeat(3))
    cli("capture", path, "--data", data, "--batch-size", 2, "-o", "all.safetensors")
    assert_close(load_file("all.safetensors")["output"], first_call.repeat(3, 1))
    assert_close(load(export(path))(ids.clone()), first_call)


def test_train_mode_is_switched_off_and_said(fmt):
    model, x = twins()
    path = save(model.train(), fmt, x)
    model.load_state_dict(load(path).state_dict())  # tracing has moved the statistics
    result = cli("capture", path, "--input", tensor_file(x=x), "-o", "o.safetensors")
    assert any("train mode" in warning for warning in result["warnings"])
    assert_close(capture(path, x)["output"], model.eval()(x))


def test_normalisation_without_running_statistics(fmt):
    layers = nn.BatchNorm1d(3, track_running_stats=False), nn.InstanceNorm1d(3)
    model, x = unsettled(nn.Sequential(*layers)), torch.randn(2, 3, 5)
    path = save(model, fmt, x)
    assert (
        cli("capture", path, "--input", tensor_file(x=x), "-o", "o.safetensors")["warnings"] == []
    )
    assert_close(capture(path, x)["output"], model(x))


@pytest.mark.parametrize("fmt", ["pt2", "traced"])
def test_file_saved_on_cuda_runs_on_the_cpu(fmt):
    model = Forward(lambda m, x: m.fc(x) + torch.arange(2, device=x.device), fc=nn.Linear(4, 2))
    x = torch.randn(3, 4)
    swaps = {
        b'"type": "cpu", "index": null': b'"type": "cuda", "index": 0',
        b'torch.device("cpu")': b'torch.device("cuda:0")',
        b"X\x03\x00\x00\x00cpu": b"X\x06\x00\x00\x00cuda:0",
    }

    def as_on_cuda(name, content):
        for old, new in swaps.items() if name.endswith((".json", ".py", "/data.pkl")) else ():
            content = content.replace(old, new)
        return content

    path = rewrite_zip(save(model, fmt, x), as_on_cuda)
    assert b"cuda" in path.read_bytes()
    assert_close(capture(path, x)["output"], model(x))


def test_frozen_script_runs_and_says_why_nothing_toggles():
    model, x = twins()
    torch.jit.freeze(torch.jit.script(model)).save("frozen.pt")
    assert "torch.jit.freeze" in cli("inspect", "frozen.pt")["warnings"][0]
    assert_close(capture("frozen.pt", x)["output"], model(x))


def doubling_hook(module, inputs: tuple[torch.Tensor], output: torch.Tensor):
    return output * 2


def shifting_hook(module, inputs: tuple[torch.Tensor]) -> tuple[torch.Tensor]:
    return (inputs[0] + 1,)


def test_scripted_hooks_run():
    model, x = twins()
    model.register_forward_hook(doubling_hook)
    model.register_forward_pre_hook(shifting_hook)
    model.stem.register_forward_hook(doubling_hook)
    assert_close(capture(save(model, "scripted"), x)["output"], model(x))


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float64])
def test_other_weight_types(fmt, dtype):
    model, x = twins()
    path = save(model.to(dtype), fmt, x.to(dtype))
    assert_close(capture(path, x)["output"], model(x.to(dtype)))


def test_precision_is_autocast(fmt):
    model, x = twins()
    with torch.autocast("cpu", dtype=torch.bfloat16), torch.no_grad():
        expected = leaves(model(x))[0]
    captured = capture(save(model, fmt, x), x, "--precision", "bf16-mixed")
    assert_close(captured["output"], expected, 1e-2)
    assert "bf16-mixed" in refused("eval", Path("m"), "--data", "d", "--precision", "8")
