"""`probe` against scikit-learn on features from hooks, and the costs against autograd."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
import torchvision.models as tv
import transformers as hf
from architectures import Logits
from nets import Forward, unsettled
from PIL import Image
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import ROOT, cli, hooked, load, recipe, refused, save, save_exported, tensor_file
from torch import nn
from torch.nn import functional as F
from tuning_support import coloured, data_file, stages


def predicted_by_sklearn(features, labels, held_out):
    training = np.setdiff1d(np.arange(len(labels)), held_out)
    pipeline = make_pipeline(StandardScaler(), LogisticRegression(max_iter=5000, tol=1e-7))
    pipeline.fit(features[training].double(), labels[training])
    return pipeline.predict(features[held_out].double())


def assert_like_sklearn(layer, features, labels, held_out):
    expected = predicted_by_sklearn(features, labels, held_out)
    truth = labels[held_out].numpy()
    assert layer["features"] == features.shape[1]
    assert layer["accuracy"] == pytest.approx(np.mean(expected == truth), abs=0.01)
    moved = np.abs(confusion_matrix(truth, expected) - layer["confusion"]).sum() / 2
    assert moved <= 0.01 * len(held_out)


def fashion():
    arrays = np.load(ROOT / "resources/demo/fashion_test.npz")
    (name,) = set(arrays) - {"labels", "class_names"}
    x = torch.from_numpy(arrays[name]).float().reshape(-1, 1, 28, 28)
    return ((x - x.mean()) / x.std()).repeat(1, 3, 1, 1), torch.from_numpy(arrays["labels"]).long()


@pytest.mark.parametrize("classes", [2, 4])
def test_probes_equal_sklearn(fmt, classes):
    model, (x, labels) = stages(), coloured(600, classes)
    result = cli("probe", save(model, fmt, x[:2]), "--data", data_file(x, labels))
    assert [layer["path"] for layer in result["layers"]] == ["stem", "early", "late"]
    assert result["head"]["path"] == "late"
    assert "optimis" not in " ".join(result["notes"] + result["warnings"])
    _, calls = hooked(model, x)
    for layer in result["layers"]:
        features = calls[layer["path"]][0][0].mean((2, 3))
        assert_like_sklearn(layer, features, labels, result["held_out"])


def test_resnet_on_fashion_equals_sklearn_and_shuffled_labels_are_at_chance():
    x, labels = fashion()
    model = unsettled(tv.ResNet(tv.resnet.BasicBlock, [1, 1, 1, 1]))
    path = save(model, "pt2", x[:2])
    result = cli("probe", path, "--data", data_file(x, labels))
    paths = ["maxpool", "layer1", "layer2", "layer3", "layer4"]
    assert [layer["path"] for layer in result["layers"]] == paths
    _, calls = hooked(model, x)
    for layer in result["layers"]:
        features = calls[layer["path"]][0][0].mean((2, 3))
        assert_like_sklearn(layer, features, labels, result["held_out"])
    assert min(layer["accuracy"] for layer in result["layers"]) > 0.5

    shuffled = cli("probe", path, "--data", data_file(x, labels[torch.randperm(len(x))]))
    # Three standard errors at 250 samples.
    assert all(abs(layer["accuracy"] - 0.1) < 0.057 for layer in shuffled["layers"])
    assert max(layer["training_accuracy"] for layer in shuffled["layers"]) > 0.9
    assert shuffled["suggested_freeze"] is None
    assert "guessing" in shuffled["reason"]


@pytest.mark.parametrize("options", [(), ("--exact",)])
def test_text_features_leave_padding_out(options):
    config = hf.DistilBertConfig(vocab_size=40, dim=16, n_layers=2, n_heads=2, hidden_dim=32)
    model = unsettled(Logits(hf.DistilBertForSequenceClassification(config)))
    labels = torch.arange(400) % 2
    mask = (torch.arange(10) < torch.randint(3, 11, (400, 1))).long()
    ids = (torch.randint(1, 30, (400, 10)) + 6 * labels[:, None]) * mask
    path = save(model, "pt2", ids[:2], mask[:2], dynamic=True)
    data = tensor_file(input_ids=ids, attention_mask=mask, labels=labels)
    result = cli("probe", path, "--data", data, *options)
    _, calls = hooked(model, ids, mask)
    body = ["embeddings", "transformer.layer.0", "transformer.layer.1"]
    assert [layer["path"] for layer in result["layers"][:3]] == [
        f"model.distilbert.{name}" for name in body
    ]
    for layer in result["layers"][:3]:
        features = (calls[layer["path"]][0][0] * mask[..., None]).sum(1) / mask.sum(1, True)
        assert_like_sklearn(layer, features, labels, result["held_out"])


class SequenceFirst(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed, self.mix, self.fc = nn.Embedding(40, 16), nn.Linear(16, 16), nn.Linear(16, 2)

    def forward(self, ids, src_key_padding_mask):
        hidden = self.mix(self.embed(ids.T).tanh())
        return self.fc(hidden.masked_fill(src_key_padding_mask.T[..., None], 0).sum(0))


@pytest.mark.parametrize("batch_size", [8, 10])
def test_torchs_own_layout_and_padding_mask(batch_size):
    model, labels = SequenceFirst().eval(), torch.arange(400) % 2
    kept = torch.arange(10) < torch.randint(3, 11, (400, 1))
    ids = (torch.randint(1, 30, (400, 10)) + 6 * labels[:, None]) * kept
    path = save(model, "pt2", ids[:2], ~kept[:2], dynamic=True)
    data = tensor_file(ids=ids, src_key_padding_mask=~kept, labels=labels)
    result = cli("probe", path, "--data", data, "--batch-size", batch_size)
    (layer,) = (layer for layer in result["layers"] if layer["path"] == "mix")
    features = (model.mix(model.embed(ids).tanh()).detach() * kept[..., None]).sum(1) / kept.sum(
        1, True
    )
    assert_like_sklearn(layer, features, labels, result["held_out"])


def test_the_feature_axis_follows_the_last_layer():
    model = Forward(
        lambda m, x: m.fc(m.last(m.sequence(x.flatten(2)).mT.unflatten(1, (8, 8))).mean((1, 2))),
        sequence=nn.Conv1d(3, 5, 1),
        last=nn.Linear(5, 6),
        fc=nn.Linear(6, 4),
    )
    x, labels = coloured()
    result = cli("probe", save(model, "pt2", x[:2]), "--data", data_file(x, labels))
    assert [layer["features"] for layer in result["layers"]] == [5, 6]


def test_taps_come_in_running_order_and_the_split_is_stratified_and_seeded():
    x, _ = coloured(120)
    labels = torch.tensor([0] * 80 + [3] * 28 + [7] * 2 + [-100] * 10)
    arguments = "probe", save(stages(), "pt2", x[:2]), "--data", data_file(x, labels)
    result = cli(*arguments, "--tap", "late", "--tap", "stem.1,early.wrap_fn_relu_1")
    paths = ["stem.1", "early.wrap_fn_relu_1", "late"]
    assert [layer["path"] for layer in result["layers"]] == paths
    assert labels[result["held_out"]].tolist() == [0] * 20 + [3] * 7 + [7]
    assert result["layers"][0]["labels"] == [0, 3, 7]
    assert cli(*arguments)["held_out"] == result["held_out"]
    assert cli(*arguments, "--seed", 1)["held_out"] != result["held_out"]
    assert len(cli(*arguments, "--held-out", 0.5)["held_out"]) == 55


def test_the_suggestion_stops_where_the_classes_are_lost():
    model, (x, labels) = stages(), coloured(400)
    model.late[1].weight.data.zero_()
    path, data = save(model, "pt2", x[:2]), data_file(x, labels)
    result = cli("probe", path, "--data", data, "--tap", "stem,late")
    assert result["suggested_freeze"] == "stem"
    assert "against 25.0% at late" in result["reason"]
    tensors = cli("inspect", path, "--freeze", result["layers"][1]["freeze"])["tensors"]
    assert {t["name"] for t in tensors if t["requires_grad"]} == {"fc.weight", "fc.bias"}

    easy = data_file(x + 9 * labels[:, None, None, None], labels)
    assert (
        "train only the head"
        in cli("probe", save(stages(), "traced", x[:2]), "--data", easy)["reason"]
    )

    few = cli("probe", path, "--data", data_file(x[:40], labels[:40]))
    assert few["suggested_freeze"] is None
    assert "too little data" in few["reason"]


def test_a_probe_becomes_the_head(fmt):
    x, labels = coloured(300, classes=3)
    path = save(stages(classes=7), fmt, x[:2], dynamic=True)
    target = path.with_stem("probed")
    result = cli("probe", path, "--data", data_file(x, labels), "-o", target)
    held_out = result["held_out"]
    scores = load(target)(x[held_out])
    assert scores.shape[1] == 3
    expected = confusion_matrix(labels[held_out], scores.argmax(1))
    assert result["head"]["confusion"] == expected.tolist()


def test_folders_of_other_classes_keep_the_preprocessing_through_a_new_head():
    """One folder is named like a class of the model, so `eval` cannot map the other."""
    for index in range(16):
        folder = Path("data", ["sandal", "scarf"][index % 2])
        folder.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (9, 9), (40 + 150 * (index % 2), 9 * index, 0)).save(
            folder / f"{index}.png"
        )
    names = {"class_names": ["sandal", *(f"thing {i}" for i in range(999))]}
    program = torch.export.export(stages(1000), (torch.randn(2, 3, 8, 8),))
    path = save_exported(program, extra_files={"moduscope.json": json.dumps(names)})
    assert "scarf" in refused("eval", path, "--data", "data")
    assert "new head" in refused("trial", path, "--data", "data")

    result = cli("probe", path, "--data", "data", "-o", "probed.pt2")
    assert (result["classes"], result["head"]["names"]) == (2, ["sandal", "scarf"])
    evaluated = cli("eval", "probed.pt2", "--data", "data")
    assert evaluated["accuracy"] == 1
    assert "0.485" in " ".join(evaluated["notes"] + evaluated["warnings"])
    options = "--data", "data", "--normalisation", "imagenet"
    tried = cli("trial", path, *recipe({"op": "head", "classes": 2}), *options)
    assert tried["held_out"] == result["held_out"]


def saved_by_autograd(model, inputs):
    weights = {t.untyped_storage().data_ptr() for t in model.state_dict().values()}
    saved = {}

    def note(tensor):
        storage = tensor.untyped_storage()
        if storage.data_ptr() not in weights:
            saved[storage.data_ptr()] = storage.nbytes()
        return tensor

    with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
        loss = F.cross_entropy(model(inputs), torch.zeros(len(inputs), dtype=torch.long))
    assert loss.requires_grad
    return sum(saved.values())


def small_resnet():
    return tv.ResNet(tv.resnet.BasicBlock, [1, 1, 1, 1], num_classes=4)


def small_vit():
    return tv.VisionTransformer(32, 8, 3, 4, 32, 64, dropout=0.1, num_classes=4)


@pytest.mark.parametrize(
    ("make", "fmt"),
    [
        (small_resnet, "pt2"),
        (small_vit, "pt2"),
        pytest.param(small_resnet, "scripted", marks=pytest.mark.slow),
        pytest.param(small_resnet, "traced", marks=pytest.mark.slow),
    ],
)
def test_costs_equal_what_autograd_and_adam_keep(make, fmt, record_property):
    model, (x, labels) = unsettled(make()), coloured(24, size=32)
    path = save(model, fmt, x[:2], dynamic=True)
    result = cli("probe", path, "--data", data_file(x, labels), "--costs", "--batch-size", 12)
    rows = [{"freeze": None, "cost": result["unfrozen_cost"]}, *result["layers"]]
    for row in rows:
        edits = ("--freeze", row["freeze"]) if row["freeze"] else ()
        trains = {t["name"]: t["requires_grad"] for t in cli("inspect", path, *edits)["tensors"]}
        for name, parameter in model.train().named_parameters():
            parameter.requires_grad_(trains[name])
        for module in model.modules():
            if (own := list(module.parameters())) and not any(p.requires_grad for p in own):
                module.eval()
        count = sum(p.numel() for p in model.parameters() if p.requires_grad)
        cost, kept = row["cost"], saved_by_autograd(model, x[:12].clone())
        record_property(str(row["freeze"]), cost["activation_bytes"] / kept)
        assert cost["trainable_parameters"] == count
        assert (cost["gradient_bytes"], cost["optimiser_bytes"]) == (4 * count, 8 * count)
        assert cost["activation_bytes"] == pytest.approx(kept, rel=0.15)
        assert cost["step_seconds"] > 0


@pytest.mark.parametrize("command", ["probe", "trial"])
@pytest.mark.parametrize(
    ("labels", "words"),
    [
        ([2] * 12, "only one class, '2'"),
        ([0] * 6 + [1] * 5 + [3], "class '3' has only one sample"),
        ([-100] * 12, "every label is -100"),
    ],
)
def test_data_that_cannot_be_split(command, labels, words):
    x, _ = coloured(12)
    arguments = save(stages(), "scripted"), "--data", data_file(x, torch.tensor(labels))
    message = refused(command, *arguments, "-o", "out.pt")
    assert words in message
    assert "data.safetensors" in message
    assert not Path("out.pt").exists()


def test_what_cannot_be_probed():
    model, (x, labels) = stages(), coloured(12)
    arguments = "probe", save(model, "scripted"), "--data"
    assert "between 0 and 1" in refused(*arguments, data_file(x, labels), "--held-out", 1)
    assert "late" in refused(*arguments, data_file(x, labels), "--tap", "lat")
    assert "reads" in refused(*arguments, data_file(x, labels), "--tap", "stem", "-o", "o.pt")
    assert "one class id" in refused(*arguments, data_file(x, labels[:, None].repeat(1, 5)))
    x[3] = torch.nan
    assert "NaN" in refused(*arguments, data_file(x, labels))
