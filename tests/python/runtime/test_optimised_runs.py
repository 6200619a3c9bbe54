"""The evaluation plan gives Python's scores, or steps aside and says so."""

import json
from itertools import cycle
from pathlib import Path

import pytest
import torch
from architectures import CASES, build
from metrics_support import predictions
from nets import Forward, twins, unsettled
from support import cli, leaves, refused, save, tensor_file
from torch import nn
from torch.nn import functional as F

pytestmark = pytest.mark.usefixtures("two_lanes")


@pytest.fixture
def two_lanes(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")


def evaluate(path, model, inputs, *options, tolerance=1e-4, causal=False):
    """Evaluates against Python's own predictions, and compares every confidence."""
    inputs = inputs if isinstance(inputs, dict) else {"lone": inputs}
    with torch.no_grad():
        scores = leaves(model(*(x.clone() for x in inputs.values())))[0]
    chances, labels = (
        scores.float().softmax(1 if scores.dim() == 4 else -1).max(1 if scores.dim() == 4 else -1)
    )
    if causal:  # each position predicts the label of the next
        chances, labels = chances[:, :-1], labels.roll(1, 1)
    data = tensor_file(**inputs, labels=labels)
    result = cli("eval", path, "--data", data, "--predictions", "p.csv", *options)
    rows = predictions()
    if scores.dim() == 4:
        mean = sum(float(row["confidence"]) * int(row["pixels"]) for row in rows) / labels.numel()
        assert mean == pytest.approx(chances.mean().item(), rel=tolerance)
    else:
        assert [float(row["confidence"]) for row in rows] == pytest.approx(
            chances.flatten().tolist(), rel=tolerance
        )
    assert result["accuracy"] > (0.999 if tolerance <= 1e-4 else 0.7)
    return result


QUICK = {
    ("torchvision-mobilenet_v3", "scripted"),
    ("timm-vit", "traced"),
    ("transformers-distilbert", "pt2"),
}


@pytest.mark.parametrize(
    ("name", "fmt"), [c if c in QUICK else pytest.param(*c, marks=pytest.mark.slow) for c in CASES]
)
def test_architectures(name, fmt):
    model, make_inputs = build(name)
    path = save(model, fmt, *make_inputs(2).values())
    causal = name in ("transformers-gpt2", "transformers-llama")
    result = evaluate(path, model, make_inputs(23), "--batch-size", 5, causal=causal)
    has_loop = (name, fmt) == ("timm-nfnet", "scripted")
    assert result["plan"] != has_loop, result["notes"] + result["warnings"]


class Wide(nn.Module):
    """Wide enough for Winograd's convolution, on a size that its tiles do not divide."""

    def __init__(self):
        super().__init__()
        self.stem, self.bn = nn.Conv2d(3, 64, 1), nn.BatchNorm2d(64)
        self.a, self.b, self.c = (nn.Conv2d(64, n, 3, padding=1) for n in (64, 64, 80))
        self.fc = nn.Linear(80 * 13 * 18, 5)

    def forward(self, x):
        x = self.stem(x)
        y = self.b(self.bn(self.a(x)).relu_())
        y += x
        y = F.silu(self.c(y.relu_() + x))
        return 10 * self.fc(y.view(x.size(0), -1))


@pytest.mark.usefixtures("processor")
def test_wide_convolutions(fmt):
    model, x = unsettled(Wide()), torch.randn(30, 3, 13, 18)
    assert evaluate(save(model, fmt, x[:1].clone()), model, x, "--batch-size", 7)["plan"]


ACTIVATIONS = [
    nn.Identity(),
    nn.ReLU(),
    nn.ReLU6(),
    nn.Hardtanh(-0.5, 0.25),
    nn.Hardswish(),
    nn.SiLU(),
    nn.GELU(),
    nn.GELU("tanh"),
    nn.Tanh(),
]


def every_layer(m, x):
    wide = m.stem(x)
    parts = [act(layer(wide)) for layer, act in zip(m.layers, cycle(m.acts))]
    parts += [act(m.mix(wide) + wide) for act in m.acts]
    parts += [act(m.fc(wide.movedim(1, -1))) for act in m.acts]
    parts += [m.mix(wide) + wide.mean((2, 3), keepdim=True), m.layers[0](wide) + wide]
    return sum(head(part.flatten(1)) for head, part in zip(m.heads, parts, strict=False))


@pytest.fixture(params=["avx2", "default"])
def processor(request, monkeypatch):
    """With AVX2 and nothing wider, Moduscope's own kernels take the place of oneDNN's."""
    if request.param == "avx2" and not torch.cpu.get_capabilities().get("avx2"):
        pytest.skip("the processor has no AVX2")
    monkeypatch.setenv("ATEN_CPU_CAPABILITY", request.param)


@pytest.mark.usefixtures("processor")
def test_layers_of_every_geometry():
    """No size is a multiple of the kernels' tiles."""
    depthwise = [
        (3, 1, 1),
        (3, 2, 1),
        (5, 1, 2),
        (5, 2, 0),
        (7, 1, 3),
        (3, (2, 1), (4, 0)),
        (9, 1, 4),
    ]
    dense = [(1, 1, 0), (1, 2, 0), (3, 2, 1), ((1, 7), 1, (0, 3)), (4, 4, 0), (3, (1, 3), (2, 0))]
    layers = [nn.Conv2d(24, 24, *geometry, groups=24) for geometry in depthwise]
    layers += [nn.Conv2d(24, n, *geometry) for n, geometry in zip(cycle([8, 40, 16]), dense)]
    layers += [
        nn.Conv2d(24, 7, 3),
        nn.Conv2d(24, 16, 3, dilation=2),
        nn.Conv2d(24, 48, 3, groups=24),
    ]
    model = Forward(
        every_layer,
        stem=nn.Conv2d(3, 24, 3, padding=1, bias=False),
        layers=nn.ModuleList(layers),
        acts=nn.ModuleList(ACTIVATIONS),
        mix=nn.Conv2d(24, 24, 1),
        fc=nn.Linear(24, 56),
        heads=nn.ModuleList(
            nn.LazyLinear(8) for _ in range(len(layers) + 2 * len(ACTIVATIONS) + 2)
        ),
    )
    x = 4 * torch.randn(13, 3, 11, 17)
    model(x)
    assert evaluate(save(model, "traced", x[:1].clone()), model, x, "--batch-size", 3)["plan"]


@pytest.mark.usefixtures("processor")
def test_expansions_feed_their_depthwise_convolutions():
    blocks = [
        (nn.Conv2d(3, 24, 3, padding=1), nn.Hardswish(), nn.Conv2d(24, 24, 3, 1, 1, groups=24)),
        (nn.Conv2d(24, 40, 1), nn.ReLU6(), nn.Conv2d(40, 40, 7, 1, 3, groups=40)),
        (nn.Conv2d(40, 16, 1), nn.Tanh(), nn.Conv2d(16, 16, 3, 1, 1, groups=16)),
        (nn.Conv2d(16, 32, 1), nn.SiLU(), nn.Conv2d(32, 32, 5, 2, 2, groups=32)),
        (nn.Conv2d(32, 8, 1), nn.ReLU(), nn.Conv2d(8, 8, 3, (7, 2), groups=8)),
    ]
    layers = [
        layer for block in blocks for layer in (*block, nn.BatchNorm2d(block[0].out_channels))
    ]
    model = nn.Sequential(*layers, nn.Flatten(), nn.Linear(8 * 3 * 7, 8))
    x = torch.randn(13, 3, 37, 29)
    for _ in range(50):
        model(x)  # for the statistics, without which all samples would give the same
    assert evaluate(save(model.eval(), "pt2", x[:3].clone()), model, x, "--batch-size", 3)["plan"]


def attention(m, x):
    q, k, v = m.fc(x).unflatten(2, (3, 2, -1)).permute(2, 0, 3, 1, 4)
    visible = (x[:, None, None, :, 0] > 0) & (x[:, None, :, None, 1] > -1)  # some rows see nothing
    masks = None, visible, 9 * x[:, None, :1, :1] * x[:, None, None, :, 2]
    return sum(F.scaled_dot_product_attention(q, k, v, mask) for mask in masks).sum(1)


@pytest.mark.usefixtures("processor")
@pytest.mark.parametrize("depth", [5, 8])
def test_attention(depth):
    model, x = Forward(attention, fc=nn.Linear(4, 6 * depth)), 3 * torch.randn(12, 53, 4)
    assert evaluate(save(model, "pt2", x[:3].clone()), model, x, "--batch-size", 3)["plan"]


def through_a_view(m, x):
    y = m.fc(x)
    before = y.sum(1, keepdim=True)
    y[:, :2].mul_(3)
    return y + before * torch.arange(4)


def into_a_constant(m, x):
    y = torch.ones(1, 4).repeat(x.size(0), 1)
    y[:, 1] += m.fc(x)[:, 0]
    return y.mul_(m.fc.bias + 2)


def into_the_input(m, x):
    x.relu_()
    return m.fc(x.add_(1)) + x


def all_tokens(m, x):
    y = F.layer_norm(m.fc(x.unsqueeze(1) * torch.arange(3).view(1, 3, 1)), [4])
    return F.gelu(m.fc(y))[:, 0] + y.mean(1) + F.layer_norm(m.fc(y), [3, 4])[:, 0]


@pytest.mark.parametrize("fmt", ["pt2", "traced"])
@pytest.mark.parametrize("function", [through_a_view, into_a_constant, into_the_input, all_tokens])
def test_what_rewriting_could_break(function, fmt):
    model, x = Forward(function, fc=nn.Linear(4, 4)), torch.randn(19, 4)
    path = save(model, fmt, x[:4].clone())
    assert evaluate(path, model, x, "--batch-size", 4)["plan"]


def test_a_baked_batch_size_is_kept_and_exact_is_plain():
    model = Forward(lambda m, x: m.fc(x.view(2, 2, 2).flatten(1)), fc=nn.Linear(4, 3))
    path, x = save(model, "pt2", torch.randn(2, 4)), torch.randn(11, 4)
    result = evaluate(path, model.fc, x)
    assert result["plan"]
    assert any("only with the batch size" in note for note in result["notes"])
    assert not evaluate(path, model.fc, x, "--exact")["plan"]


class Picky(nn.Module):
    """Its result depends on the layout of a convolution's output, which the plan changes."""

    def __init__(self, factor):
        super().__init__()
        self.conv, self.factor = nn.Conv2d(3, 4, 1), factor
        self.register_buffer("table", torch.ones(4, dtype=torch.int8))

    def forward(self, x):
        y = self.conv(x)
        return y.mean((2, 3)) * self.table * (1.0 if y.is_contiguous() else self.factor)


@pytest.mark.parametrize("factor", [-1.0, 1.01])
def test_a_plan_that_fails_its_check_steps_aside(factor):
    """Bytes among the tensors excuse nothing, as long as no activation is rounded."""
    model = Picky(factor)
    result = evaluate(save(model, "scripted"), model, torch.randn(9, 3, 2, 2))
    assert not result["plan"]
    assert "failed its check" in result["warnings"][0]


def test_a_program_without_a_plan_says_why():
    model = Forward(lambda _, x: x + 0 * torch.rand_like(x))
    result = evaluate(save(model, "pt2", torch.randn(2, 4)), model, torch.randn(9, 4))
    assert not result["plan"]
    assert "random numbers" in result["notes"][-1]


def test_an_error_in_a_late_batch_names_the_module():
    model, ids = nn.Sequential(nn.Embedding(5, 3), nn.Flatten()), torch.tensor([[1]] * 20 + [[7]])
    data = tensor_file(ids=ids, labels=torch.zeros(21))
    message = refused("eval", save(model, "scripted"), "--data", data, "--batch-size", 4)
    assert "in 0, at embedding" in message


class Greedy(nn.Module):
    def forward(self, x):
        size = 1 << 50 if x.size(0) > 3 else 1
        return x + torch.zeros(size)[0]


@pytest.mark.parametrize("options", [(), ("--exact",)])
def test_batches_are_halved_when_memory_runs_out(options):
    path, x = save(Greedy(), "scripted"), torch.randn(50, 4)
    result = evaluate(path, nn.Identity(), x, "--batch-size", 12, *options)
    assert any("cut to 3 samples" in note for note in result["notes"])
    assert result["plan"] == (not options)


@pytest.mark.parametrize("precision", ["bf16-mixed", "16-mixed"])
def test_reduced_precision(precision):
    model, x = twins()
    path = save(model, "traced", x)
    assert evaluate(
        path, model, torch.randn(40, 3, 8, 8), "--precision", precision, tolerance=3e-2
    )["plan"]


def test_variants_start_from_kept_activations(fmt):
    model, example = twins()
    x = 9 * torch.randn(60, 3, 8, 8) * torch.randn(60, 3, 1, 1)
    arguments = ["compare", save(model, fmt, example), "--batch-size", 8]
    arguments += "--data", tensor_file(x=x, labels=model(x).argmax(1))
    for name in ("fc", "blocks.1", "stem"):
        step = {"op": "scale", "select": name, "factor": -1.5}
        Path(name).write_text(json.dumps({"version": 1, "steps": [step]}))
        arguments += "--variant", name
    runs, plain = cli(*arguments)["runs"], cli(*arguments, "--exact")["runs"]
    assert [run["reused"] for run in runs] == [False, True, True, True]
    assert [run["confusion"] for run in runs] == [run["confusion"] for run in plain]
    assert all(run["broken"] > 0 for run in runs[1:])
