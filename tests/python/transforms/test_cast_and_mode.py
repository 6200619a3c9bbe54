import copy

import pytest
import torch
from edit_support import applied, cast_by_hand, confirm, tree_of, warnings_of
from nets import Forward, Recurrent, Twice, tied, twins, unsettled
from support import (
    assert_close,
    capture,
    cli,
    export,
    load,
    recipe,
    refused,
    save,
    save_exported,
    tensor_file,
)
from torch import nn
from torch.nn import functional as F
from weights_support import saved, values_of


def cast(select=".", precision="bf16", **options):
    return {"op": "cast", "select": select, "precision": precision, **options}


@pytest.mark.parametrize(
    ("target", "name", "dtype"),
    [
        (".", "bf16-mixed", torch.bfloat16),
        ("blocks.1", 16, torch.float16),
        ("stem", "bf16", torch.bfloat16),
    ],
)
def test_cast_converts_at_its_borders(fmt, target, name, dtype):
    model, x = twins()
    by_hand = lambda m: cast_by_hand(m.get_submodule(target.strip(".")), dtype)  # noqa: E731
    confirm(model, fmt, x, [cast(target, name)], by_hand)


def test_cast_around_a_module_that_is_left_out(fmt):
    def by_hand(model):
        kept = [copy.deepcopy(block.bn) for block in model.blocks]
        cast_by_hand(model, torch.bfloat16)
        for block, norm in zip(model.blocks, kept, strict=True):
            block.bn = norm
            cast_by_hand(norm, torch.float32, outer=torch.bfloat16)

    model, x = twins()
    confirm(model, fmt, x, [cast("!type:BatchNorm2d")], by_hand)


def test_cast_a_module_called_twice(fmt):
    by_hand = lambda model: cast_by_hand(model.cell, torch.bfloat16)  # noqa: E731
    confirm(Twice().eval(), fmt, torch.randn(2, 4), [cast("cell")], by_hand)


def test_cast_changes_a_tied_tensor_once_and_its_other_reader_converts(fmt):
    def by_hand(model):
        cast_by_hand(model.head, torch.bfloat16)
        model.embed.register_forward_hook(lambda _, __, output: output.float())

    model, ids = tied()
    reloaded = confirm(model, fmt, ids, [cast("head")], by_hand)
    assert reloaded.head.weight.data_ptr() == reloaded.embed.weight.data_ptr()


def test_cast_there_and_back_leaves_only_the_rounding(fmt):
    model, x = twins()
    for target in (".", "blocks.1"):
        there_and_back = lambda m, t=target: m.get_submodule(t.strip(".")).bfloat16().float()  # noqa: E731
        confirm(model, fmt, x, [cast(target), cast(target, "32-true")], there_and_back)


def test_model_cast_to_float32_takes_and_gives_float32(fmt):
    model, x = twins()
    path = save(model.bfloat16(), fmt, x.bfloat16())
    expected = model.float()(x)
    assert_close(capture(path, x, *recipe(cast(precision=32)))["output"], expected, 1e-5)
    assert_close(load(export(path, *recipe(cast(precision=32))))(x), expected, 1e-5)


@pytest.mark.parametrize("fmt", ["pt2", "traced"])
def test_cast_keeps_wide_arithmetic_and_fits_masks(fmt):
    def forward(m, x):
        x = m.first(x) * 300  # its square overflows float16
        x = (x.float() * x.float().pow(2).mean(-1, keepdim=True).rsqrt()).to(x.dtype)
        x = m.second(x + torch.ones(4, dtype=x.dtype))
        return x.masked_fill(m.hidden, torch.finfo(x.dtype).min).softmax(-1)

    model = Forward(forward, first=nn.Linear(4, 4), second=nn.Linear(4, 4))
    model.register_buffer("hidden", torch.tensor([True, False, False, False]))
    by_hand = lambda m: cast_by_hand(m, torch.float16)  # noqa: E731
    confirm(model, fmt, 3 * torch.randn(2, 4), [cast(precision="16")], by_hand, 2e-3)


def test_cast_a_recurrent_layer(fmt):
    by_hand = lambda model: cast_by_hand(model.lstm, torch.bfloat16)  # noqa: E731
    confirm(Recurrent().eval(), fmt, torch.randint(50, (2, 6)), [cast("lstm")], by_hand, 2e-2)


def test_cast_inside_a_subgraph():
    model = Forward(torch.no_grad()(lambda m, x: m.fc(x.sin()).cos()), fc=nn.Linear(4, 4))
    by_hand = lambda m: cast_by_hand(m.fc, torch.bfloat16)  # noqa: E731
    confirm(model, "pt2", torch.randn(2, 4), [cast("fc")], by_hand)


def test_cast_weights_alone_spares_integers_and_tells_of_overflow():
    state = twins()[0].state_dict()
    state["fc.bias"][0] = 1e6
    values = values_of(saved(state), *recipe(cast(precision=16)))
    for name, tensor in state.items():
        assert torch.equal(values[name], tensor.half() if tensor.is_floating_point() else tensor)
        assert values[name].dtype in (torch.float16, torch.int64)
    assert "infinite in fc.bias" in warnings_of(saved(state), cast(precision=16))


def test_precision_names():
    path = saved(twins()[0].state_dict())
    dtype = lambda step: tree_of(path, *recipe(step))[1]["fc.bias"]["dtype"]  # noqa: E731
    assert dtype(cast(megatron_amp_O2=False)) == "float32"
    assert dtype(cast(precision="16-mixed", megatron_amp_O2=True)) == "float16"
    for name in ("fp8", 64):
        message = refused("inspect", path, *recipe(cast(precision=name, megatron_amp_O2=False)))
        assert "step 1: cast" in message
        assert "bf16, bf16-mixed, 16, 16-mixed, 32, 32-true" in message


def seeded(model, x):
    torch.manual_seed(1)
    return model(x)


@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize("target", [".", "blocks.1"])
def test_mode_matches_eager_and_updates_the_same_statistics(fmt, training, target):
    model, x = twins()
    step = {"op": "mode", "select": target, "training": training}
    reloaded = load(export(save(model.train(not training), fmt, x), *recipe(step)))
    model.load_state_dict(reloaded.state_dict())  # tracing has moved the statistics
    model.get_submodule(target.strip(".")).train(training)
    assert_close(seeded(reloaded, x), seeded(model, x), 1e-5)
    for name, tensor in model.state_dict().items():
        assert_close(reloaded.state_dict()[name], tensor, 1e-5)


def test_mode_in_a_decomposed_graph():
    model, x = (
        unsettled(nn.Sequential(nn.Conv2d(3, 4, 1), nn.BatchNorm2d(4))),
        torch.randn(2, 3, 4, 4),
    )
    path = save_exported(torch.export.export(model, (x,)).run_decompositions())
    reloaded = load(export(path, *recipe({"op": "mode", "training": True})))
    assert_close(reloaded(x), model.train()(x), 1e-5)


def test_captures_follow_a_mode_step_and_evaluations_do_not(fmt):
    model, x = twins()
    path, step = save(model, fmt, x), {"op": "mode", "select": "blocks", "training": True}
    batch = torch.randn(5, 3, 8, 8)
    data = tensor_file("data", x=batch, labels=model(batch).argmax(1))
    evaluation = cli("eval", path, "--data", data, *recipe(step))
    assert evaluation["accuracy"] == 1
    assert "as in eval mode" in " ".join(evaluation["warnings"])
    assert ("lost DropPath" in " ".join(evaluation["warnings"])) == (fmt != "scripted")
    model.blocks.train()
    assert_close(capture(path, batch, *recipe(step))["output"], model(batch), 1e-5)


def test_train_mode_leaves_held_statistics_still(fmt):
    model, x = twins()
    steps = [{"op": "freeze", "select": "blocks.0"}, {"op": "mode", "training": True}]
    reloaded = load(export(save(model, fmt, x), *recipe(*steps)))
    model.train().blocks[0].bn.eval()
    assert_close(seeded(reloaded, x), seeded(model, x), 1e-5)


def test_eval_mode_switches_off_functional_dropout():
    model = Forward(lambda m, x: F.dropout(x, 0.5, m.training)).train()
    x = torch.randn(2, 4)
    assert_close(load(applied(model, "pt2", x, {"op": "mode", "training": False}))(x), x)
