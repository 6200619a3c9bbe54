"""Each edit, exported and reloaded in Python, equals the same edit made by hand."""

import json
import zipfile

import pytest
import torch
from nets import EditedBlock, Forward, Twice, tied, twins, unsettled
from support import (
    assert_close,
    capture,
    cli,
    export,
    load,
    paths,
    recipe,
    refused,
    save,
    save_exported,
)
from torch import nn
from torch.nn import functional as F
from transformers.activations import NewGELUActivation, QuickGELUActivation


def trainable(model):
    return {n for n, p in model.named_parameters(remove_duplicate=False) if p.requires_grad}


def assert_edit(path, edits, expected_model, x):
    """Moduscope's run of the edit, Python's run of its export, and Moduscope's run of that."""
    with torch.no_grad():
        expected = expected_model(x.clone())
    exported = export(path, *edits)
    assert_close(capture(path, x, *edits)["output"], expected, 1e-5)
    assert_close(load(exported)(x.clone()), expected, 1e-5)
    assert_close(capture(exported, x)["output"], expected, 1e-5)
    return exported


@pytest.mark.parametrize(
    ("edits", "is_trainable"),
    [
        (["--freeze", "!fc"], lambda n: n.startswith("fc")),
        (["--freeze", ".", "--unfreeze", "type:BatchNorm2d"], lambda n: ".bn." in n),
        (
            ["--unfreeze", "stem", "--freeze", "stem,blocks.1"],
            lambda n: n[:8] != "blocks.1" and n[:4] != "stem",
        ),
        (["--freeze", "param:**.bias"], lambda n: n.endswith("weight")),
        (["--freeze", "blocks type:Conv2d !blocks.0"], lambda n: "1.conv" not in n),
    ],
)
def test_freeze_reaches_python(fmt, edits, is_trainable):
    model, x = twins()
    reloaded = load(assert_edit(save(model, fmt, x), edits, model, x))
    assert trainable(reloaded) == set(filter(is_trainable, trainable(model)))
    reloaded(x).sum().backward()
    assert {n for n, p in reloaded.named_parameters() if p.grad is not None} == trainable(reloaded)


def test_frozen_source_can_be_unfrozen(fmt):
    model, x = twins()
    path = save(model.requires_grad_(False), fmt, x)
    assert cli("inspect", path)["parameters"]["trainable"] == 0
    assert trainable(load(export(path, "--unfreeze", "fc"))) == {"fc.weight", "fc.bias"}


def test_held_statistics_survive_an_export(fmt):
    model, x = twins()
    steps = {"op": "freeze", "select": "blocks.0"}, {"op": "freeze", "statistics": False}
    listed = cli("inspect", export(save(model, fmt, x), *recipe(*steps)))["tensors"]
    assert [t["name"] for t in listed if t.get("held")] == [
        name for name, _ in model.named_buffers() if name.startswith("blocks.0")
    ]


def test_tied_tensor_has_one_frozen_state(fmt):
    model, ids = tied()
    path = save(model, fmt, ids)
    assert "head.weight" in cli("inspect", path, "--freeze", "embed")["warnings"][0]
    assert trainable(load(export(path, "--freeze", "embed"))) == trainable(model) - {
        "embed.weight",
        "head.weight",
    }
    kept = trainable(load(export(path, "--freeze", "!head")))
    assert kept == {"embed.weight", "head.weight", "head.bias"}


def test_integers_stay_frozen_and_nothing_to_freeze_is_no_error():
    steps = nn.Parameter(torch.ones(2, dtype=torch.long), requires_grad=False)
    model = Forward(lambda m, x: m.act(x) * m.steps, steps=steps, act=nn.ReLU())
    path = save(model, "pt2", torch.randn(3, 2))
    assert trainable(load(export(path, "--unfreeze", "."))) == set()
    assert "no parameters" in cli("inspect", path, "--freeze", "act")["warnings"][0]


def test_scale_one_twin_and_keep_its_flags(fmt):
    model, x = twins()
    path = save(model, fmt, x)
    with torch.no_grad():
        model.blocks[1].conv.weight *= 0.5
        model.blocks[1].bn.weight *= 0.5
        model.stem.bias *= -3
        model.fc.bias *= 2
    edits = recipe(
        {"op": "freeze", "select": "blocks.1.conv"},
        {"op": "scale", "select": "blocks.1", "factor": 0.5},
        {"op": "scale", "select": "stem", "factor": -3, "tensor": "bias", "leaf_only": True},
        {"op": "scale", "select": "param:fc.bias", "factor": 2},
    )
    reloaded = load(assert_edit(path, edits, model, x))
    model.blocks[1].conv.requires_grad_(False)
    assert trainable(reloaded) == trainable(model)
    for name, tensor in reloaded.state_dict().items():
        assert torch.equal(tensor, model.state_dict()[name]), name


def test_scale_changes_a_tied_tensor_once_and_keeps_the_tie(fmt):
    model, ids = tied()
    path = save(model, fmt, ids)
    with torch.no_grad():
        model.embed.weight *= 3
        model.body.weight *= 3
    state = load(assert_edit(path, recipe({"op": "scale", "factor": 3}), model, ids)).state_dict()
    assert state["embed.weight"].data_ptr() == state["head.weight"].data_ptr()


def test_views_of_one_storage_are_not_tied(fmt):
    model, x = nn.Sequential(nn.Linear(4, 4), nn.Linear(4, 4)), torch.randn(2, 4)
    model[0].weight, model[1].weight = map(nn.Parameter, torch.randn(2, 4, 4))
    path = save(model, fmt, x)
    model.load_state_dict(load(path).state_dict())
    with torch.no_grad():
        model[1].weight *= 2
    assert_edit(path, recipe({"op": "scale", "select": "1", "factor": 2}), model, x)


def tanh_gelu(x):
    return F.gelu(x, approximate="tanh")


def erf_gelu(x):
    return x * 0.5 * (1 + torch.erf(x / 1.41421))


ACTIVATIONS = [
    ({"name": "gelu"}, F.gelu),
    ({"name": "fast-geglu", "onnx_safe": True}, F.gelu),
    ({"name": "reglu"}, F.relu),
    ({"name": "swiglu"}, F.silu),
    ({"name": "squared-relu"}, lambda x: F.relu(x) ** 2),
    ({"name": "approx-gelu"}, lambda x: x * torch.sigmoid(1.702 * x)),
    ({"name": "fast-swiglu", "openai_gelu": True, "onnx_safe": True}, tanh_gelu),
    ({"name": "fast-reglu", "onnx_safe": True}, erf_gelu),
    ({"name": "silu", "openai_gelu": True}, F.silu),
    ({"name": "tanh", "onnx_safe": True}, torch.tanh),
    ({"name": "sigmoid"}, torch.sigmoid),
    ({"name": "leaky-relu"}, F.leaky_relu),
]


@pytest.mark.parametrize(("options", "function"), ACTIVATIONS)
def test_activation_in_one_of_two_twins(fmt, options, function):
    model, x = twins()
    path = save(model, fmt, x)
    model.blocks[1] = EditedBlock(model.blocks[1], function)
    edits = recipe({"op": "activation", "select": "blocks.1", **options})
    reloaded = load(assert_edit(path, edits, model, x))
    reloaded(x).sum().backward()
    model(x).sum().backward()
    assert_close(dict(reloaded.named_parameters())["stem.weight"].grad, model.stem.weight.grad)


def test_edited_tree_keeps_names_and_reopens(fmt):
    model, x = twins()
    path = save(model, fmt, x)
    edits = recipe({"op": "activation", "select": "blocks.1", "name": "silu"})
    assert paths(path, *edits) == paths(path)
    changed = ["--select", "type:SiLU,op:silu"]
    assert paths(path, *edits, *changed) == ["blocks.1.act", "blocks.1.wrap_fn_relu_3"]
    assert paths(export(path, *edits), *changed) == ["blocks.1.act", "blocks.1.wrap_fn_silu_3"]
    captured = capture(path, x, *edits, taps=["blocks.1.bn", "blocks.1.act", "blocks.1", "op:silu"])
    assert_close(captured["blocks.1.act"], F.silu(captured["blocks.1.bn"]))
    assert_close(captured["blocks.1.wrap_fn_relu_3"], captured["blocks.1"])


def test_activation_can_be_replaced_again(fmt):
    model, x = twins()
    path = save(model, fmt, x)
    there = {"op": "activation", "name": "approx-gelu"}
    assert_edit(path, recipe(there, {"op": "activation", "name": "relu"}), model, x)
    exported = export(path, *recipe({**there, "select": "type:ReLU"}))
    assert_edit(exported, recipe({"op": "activation", "name": "relu"}), model, x)


def test_activation_in_a_module_called_twice(fmt):
    model, x = Twice(), torch.randn(2, 4)
    cell = lambda v: model.cell.fc(v).tanh()  # noqa: E731
    edits = recipe({"op": "activation", "select": "cell", "name": "tanh"})
    assert_edit(save(model, fmt, x), edits, lambda v: model.other(cell(cell(v))), x)


@pytest.mark.parametrize("fmt", ["pt2", "traced"])
@pytest.mark.parametrize("module", [NewGELUActivation, QuickGELUActivation, nn.PReLU, nn.ReLU6])
def test_activation_module_is_replaced_whole(fmt, module):
    model, x = nn.Sequential(nn.Linear(4, 4), module(), nn.Linear(4, 4)), torch.randn(2, 4)
    path = save(model, fmt, x, dynamic=True)
    model[1] = nn.SiLU()
    exported = assert_edit(path, recipe({"op": "activation", "name": "silu"}), model, x)
    assert list(load(exported).state_dict()) == list(model.state_dict())


class Statement(nn.Module):
    def __init__(self, act):
        super().__init__()
        self.act = act

    def forward(self, x):
        y = x * 2
        self.act(y)
        return y + 1


@pytest.mark.parametrize(
    ("name", "function"), [("silu", F.silu), ("squared-relu", lambda v: v.relu() ** 2)]
)
def test_in_place_activation_stays_in_place(fmt, name, function):
    x = torch.randn(2, 4)
    path = save(Statement(nn.ReLU(inplace=True)), fmt, x)
    assert_edit(path, recipe({"op": "activation", "name": name}), lambda v: function(v * 2) + 1, x)


class Gated(nn.Module):
    def __init__(self, act, gate):
        super().__init__()
        self.fc, self.act, self.gate = nn.Linear(4, 4), act, gate

    def forward(self, x):
        return self.act(x) * self.gate(self.fc(x)).view(-1, 4)


def test_gates_are_left_unless_singled_out(fmt):
    model, x = Gated(nn.ReLU(), nn.Sigmoid()), torch.randn(2, 4)
    path = save(model, fmt, x)
    model.act = nn.Tanh()
    everything = {"op": "activation", "name": "tanh"}
    assert_edit(path, recipe(everything), model, x)
    assert "gate" in cli("inspect", path, *recipe(everything))["warnings"][0]
    model.gate = nn.Tanh()
    assert_edit(path, recipe({**everything, "select": "act,gate"}), model, x)


def in_subgraphs(function):
    def forward(m, x):
        with torch.no_grad():
            x = function(m.fc(x))
        return torch.cond(x.sum() > -99, lambda v: function(v - 0.2), lambda v: v.sin(), (x,))

    return forward


def test_activation_inside_subgraphs():
    model, x = Forward(in_subgraphs(F.relu), fc=nn.Linear(4, 4)), torch.randn(2, 4)
    edited = Forward(in_subgraphs(lambda v: v * torch.sigmoid(1.702 * v)), fc=model.fc)
    assert_edit(
        save(model, "pt2", x), recipe({"op": "activation", "name": "approx-gelu"}), edited, x
    )


def test_activation_in_a_transformer_layer(fmt):
    model = unsettled(nn.TransformerEncoderLayer(8, 2, 16, batch_first=True))
    x = torch.randn(2, 3, 8)
    path = save(nn.Sequential(model), fmt, x)
    edited = nn.TransformerEncoderLayer(8, 2, 16, batch_first=True, activation=F.silu).eval()
    edited.load_state_dict(model.state_dict())
    exported = assert_edit(path, recipe({"op": "activation", "name": "silu"}), edited, x)
    with torch.no_grad():  # where PyTorch would take a fused kernel with ReLU built in
        assert_close(load(exported)(x), edited(x))


def test_export_keeps_what_else_the_file_holds():
    model = Forward(
        lambda m, x: m.fc(x) * m.plain + m.passing, fc=nn.Linear(4, 4), plain=torch.rand(4)
    )
    model.register_buffer("passing", torch.rand(4), persistent=False)
    x = torch.randn(2, 4)
    notes = {"version": 1, "later": [1]}
    extra = {"about.txt": "ünïcode", "moduscope.json": json.dumps(notes)}
    program = torch.export.export(model, (x,), dynamic_shapes=[{0: torch.export.Dim("batch")}])
    exported = assert_edit(save_exported(program, extra_files=extra), [], model, torch.randn(5, 4))

    found = dict.fromkeys(extra, "")
    reloaded = torch.export.load(exported, extra_files=found)
    assert found == extra
    assert torch.equal(reloaded.example_inputs[0][0], x)
    assert list(reloaded.state_dict) == list(model.state_dict())
    with zipfile.ZipFile(exported) as archive:
        graph = archive.read(next(n for n in archive.namelist() if n.endswith("model.json")))
    assert b"moduscope_" not in graph
    assert b"wrap_fn" not in graph


def test_export_keeps_extra_files_of_a_script():
    torch.jit.script(twins()[0]).save("model.pt", _extra_files={"about.txt": "kept"})
    cli("export", "model.pt", *recipe({"op": "activation", "name": "gelu"}), "-o", "out.pt")
    found = {"about.txt": ""}
    reloaded = torch.jit.load("out.pt", _extra_files=found)
    assert found == {"about.txt": b"kept"}
    assert getattr(reloaded.blocks, "0").act.original_name == "GELU"


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ({"op": "melt"}, ["melt", "freeze"]),
        ({"op": "scale"}, ["'factor' is missing"]),
        ({"op": "scale", "factor": "2"}, ["a number"]),
        ({"op": "scale", "factor": 2, "tensro": "bias"}, ["tensro", "tensor"]),
        ({"op": "scale", "factor": 2, "tensor": "gamma"}, ["gamma", "weight"]),
        ({"op": "activation", "name": "mish", "openai_gelu": True}, ["mish", "swiglu"]),
        ({"op": "activation", "name": "gelu", "select": "fc"}, ["no activation"]),
        ({"op": "freeze", "select": "block.0"}, ["'blocks.0'"]),
        ({"op": "freeze", "select": "fc.weight"}, ["param:fc.weight"]),
        ({"op": "freeze", "select": "class:Linear"}, ["type:"]),
    ],
    ids=str,
)
def test_bad_step_is_named_and_nothing_is_written(tmp_path, step, words):
    model, x = twins()
    path = save(model, "scripted", x)
    message = refused("export", path, *recipe({"op": "freeze"}, step), "-o", "out.pt")
    for word in ["recipe.json", "step 2", *words]:
        assert word in message
    assert sorted(p.name for p in tmp_path.iterdir()) == ["model.pt", "recipe.json"]
