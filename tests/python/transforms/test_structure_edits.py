"""The steps that remove or replace layers: remove_bias, bypass, fold_batchnorm and head."""

import pytest
import timm
import torch
from edit_support import applied, confirm, tree_of, warnings_of
from nets import Attending, Forward, Twice, tied, twins, unsettled
from support import assert_close, capture, cli, export, load, recipe, refused, save, save_exported
from torch import nn
from torch.nn import functional as F
from torch.nn.utils import fuse_conv_bn_eval, fuse_linear_bn_eval
from transformers.pytorch_utils import Conv1D
from weights_support import saved, values_of


def test_remove_bias_in_one_twin(fmt):
    def by_hand(model):
        model.blocks[0].conv.bias = model.blocks[0].bn.bias = model.fc.bias = None

    model, x = twins()
    confirm(model, fmt, x, [{"op": "remove_bias", "select": "blocks.0,fc"}], by_hand)


def test_remove_bias_beside_a_tie_and_in_a_layer_used_twice(fmt):
    step = {"op": "remove_bias", "select": "head"}
    reloaded = confirm(*tied()[:1], fmt, tied()[1], [step], lambda m: setattr(m.head, "bias", None))
    assert reloaded.head.weight.data_ptr() == reloaded.embed.weight.data_ptr()
    step = {"op": "remove_bias", "select": "cell"}
    remove = lambda model: setattr(model.cell.fc, "bias", None)  # noqa: E731
    confirm(Twice().eval(), fmt, torch.randn(2, 4), [step], remove)


@pytest.mark.parametrize("fmt", ["pt2", "traced"])
def test_remove_bias_wherever_code_reads_it(fmt):
    def forward(m, x):
        first, second = m.split.bias.chunk(2)
        return m.conv1d(x) @ m.plain.weight + m.plain.bias + first * x + second

    model = Forward(forward, conv1d=Conv1D(4, 4), plain=nn.Linear(4, 4), split=nn.Linear(1, 8))
    x = torch.randn(2, 4)
    reloaded = load(applied(unsettled(model), fmt, x, {"op": "remove_bias"}))
    assert [name for name in reloaded.state_dict() if "bias" in name] == []
    assert_close(reloaded(x), x @ model.conv1d.weight @ model.plain.weight)


def test_remove_bias_in_attention(fmt):
    def by_hand(model):
        model.layer.self_attn.in_proj_bias = model.layer.self_attn.out_proj.bias = None

    step = {"op": "remove_bias", "select": "layer.self_attn"}
    confirm(unsettled(Attending()), fmt, torch.randn(2, 5, 8), [step], by_hand)


def test_remove_bias_from_weights_alone():
    state = twins()[0].state_dict()
    left = values_of(saved(state), *recipe({"op": "remove_bias", "select": "!fc"}))
    assert list(left) == [name for name in state if "bias" not in name or name == "fc.bias"]


@pytest.mark.parametrize("target", ["blocks.0", "blocks.1.act", "drop"])
def test_bypass(fmt, target):
    model, x = twins()
    step = {"op": "bypass", "select": target}
    confirm(model, fmt, x, [step], lambda m: m.set_submodule(target, nn.Identity()))
    modules, _ = tree_of(f"model_out.{'pt2' if fmt == 'pt2' else 'pt'}")
    assert {p: t for p, t in modules.items() if p.startswith(target)} == {target: "Identity"}


def test_bypass_a_module_called_twice_and_a_functional_call(fmt):
    model, x = Twice().eval(), torch.randn(2, 4)
    skip = lambda m: setattr(m, "cell", nn.Identity())  # noqa: E731
    confirm(model, fmt, x, [{"op": "bypass", "select": "cell"}], skip)
    reloaded = load(applied(model, fmt, x, {"op": "bypass", "select": "other op:relu"}))
    assert_close(reloaded(x), model.other.fc(model.cell(model.cell(x))))


def test_bypass_leaves_the_other_name_of_a_tie(fmt):
    model = nn.Sequential(nn.Linear(4, 4), nn.Tanh(), nn.Linear(4, 4)).eval()
    model[2].weight = model[0].weight
    for name in "02":
        step, x = {"op": "bypass", "select": name}, torch.randn(2, 4)
        confirm(model, fmt, x, [step], lambda m, name=name: m.set_submodule(name, nn.Identity()))


@pytest.mark.parametrize("fmt", ["pt2", "traced"])
def test_bypass_finds_the_main_input(fmt):
    class Masked(nn.Module):
        def forward(self, x, mask):
            return mask.sum() * x

    model, x = Forward(lambda m, x: m.inner(x + 1, x[:, :1] > 0), inner=Masked()), torch.randn(2, 4)
    assert_close(load(applied(model, fmt, x, {"op": "bypass", "select": "inner"}))(x), x + 1)


@pytest.mark.parametrize(
    ("select", "words"), [("stem", "turns the shape"), ("fc", "[2, 5]"), (".", "itself")]
)
def test_bypass_refuses(fmt, select, words):
    model, x = twins()
    step = {"op": "bypass", "select": select}
    assert words in refused("inspect", save(model, fmt, x), *recipe(step))


@pytest.mark.parametrize("fmt", ["pt2", "traced"])
def test_bypass_refuses_to_take_a_weight_that_is_used_elsewhere(fmt):
    model = Forward(lambda m, x: m.fc(x) @ m.fc.weight, fc=nn.Linear(4, 4))
    path = save(model, fmt, torch.randn(2, 4))
    assert "uses fc.weight" in refused("inspect", path, *recipe({"op": "bypass", "select": "fc"}))


def test_fold_one_twin_and_keep_the_frozen_state(fmt):
    def by_hand(model):
        block = model.blocks[1]
        block.conv, block.bn = fuse_conv_bn_eval(block.conv, block.bn), nn.Identity()

    model, x = twins()
    model.blocks[1].requires_grad_(False)
    confirm(model, fmt, x, [{"op": "fold_batchnorm", "select": "blocks.1"}], by_hand)


@pytest.mark.parametrize(
    ("layer", "norm", "shape"),
    [
        (lambda: nn.Conv2d(4, 6, 3, groups=2, bias=False), nn.BatchNorm2d, (2, 4, 8, 8)),
        (lambda: nn.Conv1d(4, 6, 3, padding=1, padding_mode="reflect"), nn.BatchNorm1d, (2, 4, 8)),
        (lambda: nn.ConvTranspose2d(4, 6, 3, groups=2, bias=False), nn.BatchNorm2d, (2, 4, 8, 8)),
        (lambda: nn.Linear(4, 6, bias=False), nn.BatchNorm1d, (2, 4)),
    ],
)
def test_fold_kinds_of_layer(fmt, layer, norm, shape):
    affine = len(shape) != 3
    model, x = (
        unsettled(nn.Sequential(layer(), norm(6, eps=0.1, affine=affine))),
        torch.randn(shape),
    )
    reloaded = load(applied(model, fmt, x, {"op": "fold_batchnorm"}))
    assert sorted(reloaded.state_dict()) == ["0.bias", "0.weight"]
    assert_close(reloaded(x), model(x), 1e-5)
    if len(shape) == 2:
        assert_close(reloaded.state_dict()["0.bias"], fuse_linear_bn_eval(*model).bias, 1e-5)


class Unsafe(nn.Module):
    """Only `paired` can be folded: it is used twice, but both times with the same BatchNorm."""

    def __init__(self):
        super().__init__()
        for name in ("twice", "forked", "tied_a", "tied_b", "paired", "listed"):
            setattr(self, name, nn.Conv2d(3, 3, 1, bias=False))
        self.tied_b.weight = self.tied_a.weight
        self.bn = nn.ModuleList(nn.BatchNorm2d(3) for _ in range(7))
        self.batchwise = nn.BatchNorm2d(3, track_running_stats=False)

    def forward(self, x):
        x = self.bn[0](self.twice(x)) + self.bn[1](self.twice(x))
        y = self.forked(x)
        x = self.bn[2](y) + y
        x = self.bn[3](self.tied_a(x)) + self.tied_b(x)
        x = self.bn[4](self.paired(self.bn[4](self.paired(x))))
        kept = [x]
        kept.append(self.listed(x))
        return self.batchwise(self.bn[6](F.relu(self.bn[5](kept[1])))) + torch.stack(kept).sum(0)


def test_fold_skips_what_is_unsafe_and_says_why(fmt):
    model, x, step = unsettled(Unsafe()), torch.randn(2, 3, 4, 4), {"op": "fold_batchnorm"}
    target = applied(model, fmt, x, step)
    assert [p for p, kind in tree_of(target)[0].items() if kind == "Identity"] == ["bn.4"]
    assert_close(load(target)(x), model(x), 1e-5)
    said = warnings_of(save(model, fmt, x), step)
    for reason in (
        "bn.0 (twice is used more than once",
        "bn.2 (the output of forked is also used elsewhere",
        "bn.3 (tied_a.weight is tied to tied_b.weight",
        "bn.6 (it does not follow a convolution",
        "batchwise (it has no running statistics",
    ):
        assert reason in said


def test_fold_leaves_a_norm_along_another_axis(fmt):
    model = unsettled(nn.Sequential(nn.Conv1d(3, 4, 1), nn.AdaptiveAvgPool1d(4), nn.Linear(4, 4)))
    path = save(unsettled(model.append(nn.BatchNorm1d(4))), fmt, torch.randn(2, 3, 8))
    assert "another axis" in warnings_of(path, {"op": "fold_batchnorm"})


def test_fold_keeps_the_activation_of_a_fused_norm(fmt):
    model = unsettled(nn.Sequential(nn.Conv2d(3, 4, 3, bias=False), timm.layers.BatchNormAct2d(4)))
    x = torch.randn(2, 3, 8, 8)
    reloaded = load(applied(model, fmt, x, {"op": "fold_batchnorm"}))
    assert sorted(reloaded.state_dict()) == ["0.bias", "0.weight"]
    assert_close(reloaded(x), model(x), 1e-5)


def seeded_linear(inputs, outputs, seed=0):
    torch.manual_seed(seed)
    return nn.Linear(inputs, outputs)


@pytest.mark.parametrize("select", [{}, {"select": "fc"}])
def test_head(fmt, select):
    model, x = twins()
    step = {"op": "head", "classes": 7, "seed": 3, **select}
    reloaded = confirm(model, fmt, x, [step], lambda m: setattr(m, "fc", seeded_linear(4, 7, 3)))
    assert fmt != "scripted" or reloaded.fc.out_features == 7


def test_head_unties_says_so_and_keeps_the_flag(fmt):
    def by_hand(model):
        model.head = seeded_linear(4, 3).requires_grad_(False)

    model, ids = tied()
    step = {"op": "head", "select": "head", "classes": 3}
    confirm(model.requires_grad_(False), fmt, ids, [step], by_hand)
    said = warnings_of(save(model, fmt, ids), step)
    assert "head.weight was untied from embed.weight" in said
    assert "is frozen" in said


def test_head_recomputes_the_shapes_that_follow():
    model = Forward(lambda m, x: m.fc(x).view(-1, 4).log_softmax(-1), fc=nn.Linear(4, 4))
    x = torch.randn(4, 4, 4)
    program = torch.export.export(model, (x,), dynamic_shapes=[{0: torch.export.Dim.DYNAMIC}])
    for name, graph in [("plain", program), ("decomposed", program.run_decompositions())]:
        target = export(save_exported(graph, name), *recipe({"op": "head", "classes": 6}))
        reloaded = torch.export.load(target)
        output = reloaded.graph.output_node().args[0][0].meta["val"]
        assert (output.shape[1], output.stride()[0]) == (6, 6)
        expected = seeded_linear(4, 6)(x[:3]).view(-1, 6).log_softmax(-1)
        assert_close(reloaded.module()(x[:3]), expected)


def test_head_refuses_a_layer_that_is_not_last(fmt):
    model, x = twins()
    path = save(model, fmt, x)
    for select, words in [("stem", "conv2d"), ("drop", "no linear layer")]:
        step = {"op": "head", "select": select, "classes": 9}
        assert words in refused("inspect", path, *recipe(step))


def test_head_refuses_a_count_that_a_trace_has_baked_in():
    model = Forward(lambda m, x: m.fc(x).view(-1, 2), fc=nn.Linear(4, 2))
    path, step = save(model, "traced", torch.randn(3, 4)), {"op": "head", "classes": 4}
    assert "old number of classes" in refused("inspect", path, *recipe(step))


def test_head_in_weights_alone():
    values = values_of(saved(twins()[0].state_dict()), *recipe({"op": "head", "classes": 2}))
    assert_close(values["fc.weight"], seeded_linear(4, 2).weight, 1e-6)


def test_head_forgets_the_old_class_names():
    model, x = twins()
    notes = '{"class_names": ["a", "b", "c", "d", "e"], "modules": {"fc": {"class": "torch.nn.modules.linear.Linear", "details": "out_features=5"}}}'  # noqa: E501
    path = save_exported(torch.export.export(model, (x,)), extra_files={"moduscope.json": notes})
    assert "class_names" in str(cli("inspect", path))
    listed = cli("inspect", export(path, *recipe({"op": "head", "classes": 2})), "--details")
    assert "class_names" not in str(listed)
    assert "out_features=2" in str(listed["modules"][-1])


def test_taps_keep_their_names_through_edits(fmt):
    model, x = twins()
    edits = recipe({"op": "bypass", "select": "blocks.0"}, {"op": "fold_batchnorm"})
    captured = capture(save(model, fmt, x), x, *edits, taps=["blocks.0", "blocks.1.wrap_fn_sub_2"])
    stem, block = model.stem(x), model.blocks[1]
    assert_close(captured["blocks.0"], stem)
    assert_close(captured["blocks.1.wrap_fn_sub_2"], F.relu(block.bn(block.conv(stem))) - stem)


@pytest.mark.parametrize("op", ["bypass", "fold_batchnorm", "mode"])
def test_steps_on_the_graph_need_one(op):
    step = {"op": op, "select": "blocks.0", **({"training": True} if op == "mode" else {})}
    assert "forward pass" in refused("inspect", saved(twins()[0].state_dict()), *recipe(step))
