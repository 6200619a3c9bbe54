"""prune_channels against eager models in which the same channels are 0."""

import copy
import runpy
from pathlib import Path

import pytest
import timm
import torch
import torchvision.models as tv
from architectures import ARCHITECTURES, CASES, build, images
from compression_support import shapes_in, with_unique_values, zero_what_left
from diagnosis_support import DEMO_DATA, DEMO_MODEL
from nets import unsettled
from support import FORMATS, assert_close, cli, export, leaves, load, recipe, refused, save
from torch import nn

# What stops the step, where it must refuse the whole model.
UNPRUNABLE = {
    **{("lstm", fmt): "lstm" for fmt in FORMATS},
    ("timm-vit", "scripted"): "prim::If",
    ("timm-nfnet", "scripted"): "no input on which the file is known to run",
}


def pruning(select=".", amount=0.5, **options):
    return recipe({"op": "prune_channels", "select": select, "amount": amount, **options})


def assert_same_outputs(path, model, *inputs):
    with torch.no_grad():
        for actual, expected in zip(
            leaves(load(path)(*inputs)), leaves(model(*inputs)), strict=True
        ):
            assert_close(actual, expected)


def check_zero_channels(model, fmt, inputs, **options):
    """Returns the share of the parameters that went, and the file."""
    model = with_unique_values(model).eval()
    pruned = export(save(model, fmt, *inputs), *pruning(**options))
    share = zero_what_left(model, pruned)
    assert_same_outputs(pruned, model, *inputs)
    return share, pruned


@pytest.mark.parametrize(
    ("name", "fmt"),
    [pytest.param(*case, marks=[] if case[1] == "pt2" else pytest.mark.slow) for case in CASES],
)
def test_removing_channels_is_as_zeroing_them_in_every_family(name, fmt):
    model, inputs = build(name)
    example = tuple(inputs(2).values())
    if cause := UNPRUNABLE.get((name, fmt)):
        path = save(model, fmt, *example)
        assert cause in refused("export", path, *pruning(), "-o", f"out{path.suffix}")
    else:
        assert check_zero_channels(model, fmt, example, round_to=1)[0] > 0.04


class Coupled(nn.Module):
    """Each kind of coupling once."""

    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 32, 3), nn.BatchNorm2d(32), nn.PReLU(32))
        self.branch = nn.Conv2d(32, 32, 3, padding=1)
        self.grouped = nn.Conv2d(32, 48, 3, padding=1, groups=2)
        self.depthwise = nn.Conv2d(80, 160, 3, padding=1, groups=80)
        self.squeeze, self.excite = nn.Linear(160, 16), nn.Linear(16, 160)
        self.up, self.norm = nn.ConvTranspose2d(160, 64, 2, 2), nn.GroupNorm(8, 64)
        self.halves = nn.Conv2d(64, 32, 1)
        self.hidden, self.fc = nn.Linear(16 * 4, 32), nn.Linear(32, 16)

    def forward(self, x):
        x = self.stem(x)
        x = x + self.branch(x)
        x = self.depthwise(torch.cat([x, self.grouped(x)], 1))
        x = x * self.excite(self.squeeze(x.mean((2, 3))).relu()).sigmoid()[:, :, None, None]
        value, gate = self.halves(self.norm(self.up(x))).chunk(2, 1)
        x = nn.functional.adaptive_avg_pool2d(value * gate, 2).view(-1, 16 * 4)
        return self.fc(self.hidden(x).tanh())


@pytest.mark.parametrize("fmt", [*FORMATS, "decomposed"])
def test_each_kind_of_coupling(fmt):
    model, x = with_unique_values(unsettled(Coupled())), torch.randn(2, 3, 32, 32)
    if fmt == "decomposed":
        torch.export.save(torch.export.export(model, (x,)).run_decompositions(), "model.pt2")
    path = save(model, fmt, x) if fmt in FORMATS else Path("model.pt2")
    pruned = export(path, *pruning())
    zero_what_left(model, pruned)
    assert_same_outputs(pruned, model, x)
    shapes = shapes_in(pruned)
    layers = ("stem.0", "grouped", "depthwise", "squeeze", "up", "halves", "hidden", "fc")
    assert [shapes[f"{name}.weight"][:2] for name in layers] == [
        [16, 3],
        [24, 8],
        [80, 1],
        [8, 80],
        [80, 32],
        [16, 32],
        [16, 32],
        [16, 16],
    ]


def test_zero_channels_go_first_and_change_nothing():
    model, x = unsettled(tv.resnet18()), torch.randn(2, 3, 64, 64)
    block, dead = model.layer2[0], torch.randperm(128)[:64]
    for tensor in (block.conv1.weight, block.bn1.weight, block.bn1.bias):
        tensor.data[dead] = 0
    block.conv2.weight.data[:, dead] *= 10
    pruned = export(save(model, "pt2", x, dynamic=True), *pruning("layer2.0.conv1"))
    assert shapes_in(pruned)["layer2.0.conv2.weight"] == [128, 64, 3, 3]
    assert_same_outputs(pruned, model, torch.randn(5, 3, 64, 64))


@pytest.mark.parametrize(("amount", "round_to", "kept"), [(0.3, 1, 28), (0.3, 8, 32), (0.99, 8, 8)])
def test_the_least_coupled_norms_go(amount, round_to, kept):
    model = nn.Sequential(nn.Linear(6, 40), nn.ReLU(), nn.Linear(40, 5)).eval()
    first, _, last = model
    norms = torch.cat([first.weight, first.bias[:, None], last.weight.T], 1).norm(dim=1)
    pruned = export(save(model, "pt2", torch.randn(2, 6)), *pruning("0", amount, round_to=round_to))
    strongest = norms.topk(kept).indices.sort().values
    assert torch.equal(load(pruned).state_dict()["0.weight"], first.weight[strongest])


@pytest.mark.parametrize(
    "name", ["timm-vit", "transformers-bert", "transformers-gpt2", "transformers-llama"]
)
def test_whole_heads_go(name):
    model, inputs = build(name)
    example = tuple(inputs(2).values())
    before = dict(model.state_dict())
    path = save(model, "pt2", *example, dynamic=True)
    pruned = export(path, *pruning("type:*Attention"))
    after = shapes_in(pruned)
    thinner = [key for key in before if list(before[key].shape) != after[key]]
    assert thinner
    assert all(2 * torch.Size(after[key]).numel() == before[key].numel() for key in thinner)
    assert leaves(load(pruned)(*inputs(3).values()))[0].shape[0] == 3


class Mixing(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.second, self.fc = nn.Linear(4, 16), nn.Linear(16, 16), nn.Linear(16, 3)

    def forward(self, x):
        return self.fc(self.second(self.first(x).sort().values).relu())


def test_what_cannot_be_followed_is_named():
    path = save(Mixing().eval(), "pt2", torch.randn(2, 4))
    for select, cause in (
        ("first", "first cannot be followed through sort"),
        ("fc", "fc feeds the model's output"),
    ):
        assert cause in refused("export", path, *pruning(select), "-o", "out.pt2")
    result = cli("export", path, *pruning(), "-o", "out.pt2")
    assert "first cannot be followed through sort" in result["warnings"][0]
    assert shapes_in(Path("out.pt2"))["second.weight"] == [8, 16]


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"amount": 1}, "'amount'"), ({"amount": 0.1}, "'round_to'"), ({"round_to": 0}, "'round_to'")],
)
def test_options_that_remove_all_or_nothing(options, cause):
    path = save(Mixing().eval(), "pt2", torch.randn(2, 4))
    assert cause in refused("inspect", path, *pruning("second", **options))


PLANNED = {
    "coupled": (Coupled, lambda batch: {"x": torch.randn(batch, 3, 32, 32)}),
    "res2net": (lambda: timm.create_model("res2net50_48w_2s", layers=[1] * 4), images(64)),
    "regnet": (lambda: timm.create_model("regnetx_002"), images(64)),
    **{
        name: ARCHITECTURES[name][:2]
        for name in (
            "torchvision-mobilenet_v3",
            "torchvision-swin",
            "timm-vit",
            "transformers-bert",
            "transformers-distilbert",
            "transformers-gpt2",
            "transformers-llama",
        )
    },
}


@pytest.mark.parametrize("name", PLANNED)
def test_the_plan_rebuilds_the_thinner_layers(name):
    make, inputs = PLANNED[name]
    model, example = unsettled(make()), tuple(inputs(2).values())
    edits = pruning()
    cli("export", save(model, "pt2", *example), *edits, "-o", "out.pt2", "--plan", "plan.py")
    runpy.run_path("plan.py")["apply"](model)
    assert_same_outputs(Path("out.pt2"), model, *example)
    for layer in model.modules():
        if isinstance(layer, nn.Linear):
            assert layer.weight.shape == (layer.out_features, layer.in_features)
        if isinstance(layer, nn.Conv2d):
            assert layer.weight.shape[:2] == (layer.out_channels, layer.in_channels // layer.groups)
    assert_same_outputs(Path("out.pt2"), copy.deepcopy(model), *example)
    leaves(model.train()(*example))[0].sum().backward()


def test_a_trial_wins_accuracy_back():
    edits = pruning("layer*.*.conv1")
    pruned = cli("eval", DEMO_MODEL, "--data", DEMO_DATA, *edits)["accuracy"]
    cli(
        "trial",
        DEMO_MODEL,
        "--data",
        DEMO_DATA,
        *edits,
        "--epochs",
        2,
        "--lr",
        1e-3,
        "-o",
        "tuned.pt2",
    )
    assert shapes_in(Path("tuned.pt2"))["layer1.0.conv1.weight"][0] == 16
    assert cli("eval", "tuned.pt2", "--data", DEMO_DATA)["accuracy"] > max(0.8, pruned + 0.1)
