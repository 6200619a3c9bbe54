"""Inputs, gradients, Grad-CAM and attention, against hooks and autograd."""

import pytest
import torch
from architectures import ARCHITECTURES, build
from gradient_support import top_scores, watched
from nets import Forward, Twice, twins
from support import assert_close, capture, cli, hooked, refused, save, tensor_file
from torch import nn
from torch.nn import functional as F


@pytest.mark.parametrize(
    ("name", "fmt"),
    [
        (name, fmt)
        for name in ("torchvision-resnet18", "timm-vit", "transformers-distilbert")
        for fmt in ("pt2", *ARCHITECTURES[name][2])
    ],
)
def test_inputs_and_gradients_of_every_module(name, fmt):
    model, make_inputs = build(name)
    inputs = make_inputs(2)
    path = save(model, fmt, *inputs.values())
    captured = capture(path, inputs, "--inputs", "--gradients", taps=["type:*"])
    plain = capture(path, inputs)["output"]
    assert torch.equal(capture(path, inputs, "--inputs", taps=["**"])["output"], plain)
    assert_close(captured["output"], plain, 1e-5)  # some kernels differ under autograd
    expected = watched(model, inputs.values(), top_scores)
    for part in ("/input", "/grad"):
        keys = [key for key in expected if key.endswith(part)]
        shared = [key for key in keys if key in captured]
        assert len(shared) >= 0.6 * len(keys)
        for key in shared:
            assert_close(captured[key], expected[key])


def lone(captured, part):
    (value,) = [value for name, value in captured.items() if part in name]
    return value


def test_the_residual_sum_of_a_resnet(fmt):
    model, make_inputs = build("torchvision-resnet18")
    x = make_inputs(2)["x"]
    _, calls = hooked(model, x)
    expected = calls["layer2.0.bn2"][0][0] + calls["layer2.0.downsample"][0][0]
    assert_close(lone(capture(save(model, fmt, x), x, taps=["layer2.0 op:add"]), "add"), expected)


@pytest.mark.parametrize(
    ("name", "fmt"),
    [
        (n, f)
        for n in ("timm-vit", "transformers-distilbert")
        for f in ("pt2", *ARCHITECTURES[n][2])
    ],
)
def test_attention_by_hand(name, fmt):
    model, make_inputs = build(name)
    inputs = make_inputs(2)
    _, calls = hooked(model, *inputs.values())
    if name == "timm-vit":
        layer, heads, hidden = "blocks.1.attn", model.blocks[1].attn.num_heads, torch.tensor(False)
        parts = calls[f"{layer}.qkv"][0][0].chunk(3, -1)
    else:
        layer, heads = "model.distilbert.transformer.layer.1.attention", 4
        hidden = inputs["attention_mask"][:, None, None] == 0
        parts = [calls[f"{layer}.{part}_lin"][0][0] for part in "qkv"]
    query, key, value = (part.unflatten(-1, (heads, -1)).transpose(1, 2) for part in parts)
    scores = query @ key.transpose(2, 3) / query.size(3) ** 0.5
    weights = scores.masked_fill(hidden, -torch.inf).softmax(-1)

    path, tap = save(model, fmt, *inputs.values()), f"{layer} op:scaled_dot_product_attention"
    captured = capture(path, inputs, "--attention", layer, taps=[tap])
    assert_close(captured[f"{layer}/attention"], weights)
    assert_close(lone(captured, "wrap_fn_scaled"), weights @ value)


@pytest.mark.parametrize("rows", [1, 5])
def test_loss_gradients_of_a_frozen_model_at_another_batch_size(fmt, rows):
    model, x = twins()
    batch = torch.randn(rows, 3, 8, 8)
    options = ["--freeze", ".", "--gradients", "--loss", "--class", 2, "--inputs"]
    captured = capture(save(model, fmt, x), batch, *options, taps=["blocks.0.bn", "blocks.0.act"])
    labels = torch.full((rows,), 2)
    expected = watched(model, [batch], lambda y: F.cross_entropy(y, labels, reduction="sum"))
    # The activation overwrites both its input and the output of bn.
    for key in ("blocks.0.bn", "blocks.0.bn/grad", "blocks.0.act/input", "blocks.0.act/grad"):
        assert_close(captured[key], expected[key])


def test_padding_gets_no_gradient():
    model = Forward(lambda m, x: m.fc(x.view(2, 4)), fc=nn.Linear(4, 3))
    path, x = save(model, "pt2", torch.randn(2, 4)), torch.randn(3, 4)
    listed = cli("layers", path, "--input", tensor_file(x=x), "--gradients", "--class", 1)
    model.fc(x)[:, 1].sum().backward()
    norms = [parameter["grad_norm"] for parameter in listed["parameters"]]
    assert norms == pytest.approx([p.grad.norm().item() for p in model.parameters()], rel=1e-5)


def test_each_call_and_each_functional_call_has_its_own(fmt):
    model, x = Twice().eval(), torch.randn(2, 4)
    captured = capture(save(model, fmt, x), x, "--inputs", "--gradients", taps=["cell op:relu"])
    first = model.cell.fc(x)
    second = model.cell.fc(F.relu(first))
    result = F.relu(second)
    (gradient,) = torch.autograd.grad(top_scores(model.other(result)), result)
    assert_close(captured["cell.wrap_fn_relu_0/input"], first)
    assert_close(captured["cell.wrap_fn_relu_0@1/input"], second)
    assert_close(captured["cell.wrap_fn_relu_0@1/grad"], gradient)


class Looping(nn.Module):
    def __init__(self):
        super().__init__()
        self.fc, self.untaken = nn.Linear(4, 4), nn.Linear(4, 4)

    def forward(self, x):
        for _ in range(x.size(1) - 1):
            x = self.fc(x).relu_() if bool(x.abs().sum() > 0) else self.untaken(x)
        return x


def test_records_inside_loops_and_branches():
    model, x = Looping().eval(), torch.randn(2, 4)
    captured = capture(save(model, "scripted"), x, "--inputs", "--gradients", taps=["type:Linear"])
    expected = watched(model, [x], top_scores)
    assert sorted(captured) == sorted([*expected, "output"])
    assert len(expected) == 9
    for key, value in expected.items():
        assert_close(captured[key], value)

    branching = Forward(lambda _, x: torch.cond(x.sum() > 0, torch.sin, torch.cos, (x * 2,)).exp())
    x = x.abs()
    captured = capture(save(branching, "pt2", x), x, "--inputs", "--gradients", taps=["op:sin"])
    result = (x * 2).sin().requires_grad_()
    assert_close(lone(captured, "/input"), x * 2)
    assert_close(lone(captured, "/grad"), torch.autograd.grad(top_scores(result.exp()), result)[0])


def test_weights_are_no_inputs_in_a_branch():
    def forward(m, x):
        return torch.cond(x.sum() > 0, lambda v: m.fc(v.sin()), lambda v: v.cos(), (x,))

    x = torch.rand(2, 4)
    path = save(Forward(forward, fc=nn.Linear(4, 4)), "pt2", x)
    captured = capture(path, x, "--inputs", taps=["op:linear"])
    (taken,) = (value for key, value in captured.items() if "/input" in key)
    assert_close(taken, x.sin())


def test_no_gradient_passes_a_no_grad_block():
    def forward(m, x):
        with torch.no_grad():
            features = m.backbone(x)
        return m.fc(features)

    model, x = Forward(forward, backbone=nn.Linear(4, 4), fc=nn.Linear(4, 3)), torch.randn(2, 4)
    captured = capture(save(model, "pt2", x), x, "--gradients", taps=["type:Linear"])
    assert sorted(captured) == ["backbone", "fc", "fc/grad", "output"]


def test_grad_cam(fmt):
    model, make_inputs = build("torchvision-resnet18")
    x = make_inputs(2)["x"]
    path = save(model, fmt, x)
    captured = capture(path, x, "--grad-cam", "layer3", "--class", 7)
    seen = watched(model, [x], lambda scores: scores[:, 7].sum())
    heat = (seen["layer3/grad"].mean((2, 3), keepdim=True) * seen["layer3"]).sum(1).relu()
    assert_close(captured["layer3/grad_cam"], heat / heat.amax((1, 2), keepdim=True))

    start = ["capture", path, "--input", tensor_file(x=x), "-o", "o.safetensors", "--grad-cam"]
    assert "needs feature maps" in refused(*start, "fc")
    assert "no class 1000" in refused(*start, "layer3", "--class", 1000)


class Fused(nn.Module):
    def __init__(self, is_causal, is_masked):
        super().__init__()
        self.is_causal, self.is_masked = is_causal, is_masked

    def forward(self, x):
        mask = x[:, :1, :, :1].transpose(2, 3) > -1 if self.is_masked else None
        return F.scaled_dot_product_attention(
            x, 2 * x, x.sin(), mask, is_causal=self.is_causal, scale=0.3
        )


@pytest.mark.parametrize(("is_causal", "is_masked"), [(True, False), (False, True)])
def test_fused_attention_is_computed_again(fmt, is_causal, is_masked):
    x = torch.randn(2, 3, 5, 4)
    path = save(nn.Sequential(Fused(is_causal, is_masked)).eval(), fmt, x)
    allowed = torch.ones(5, 5).tril().bool() if is_causal else x[:, :1, :, :1].transpose(2, 3) > -1
    expected = (0.3 * x @ (2 * x).transpose(2, 3)).masked_fill(~allowed, -torch.inf).softmax(-1)
    assert_close(capture(path, x, "--attention", "0")["0/attention"], expected)
