"""`trial` against the same loop in Python."""

import runpy
from functools import partial
from pathlib import Path

import pytest
import torch
import torchvision.models as tv
import transformers as hf
from architectures import Logits
from nets import Forward, Recurrent, Tied, unsettled
from sklearn.metrics import confusion_matrix
from support import assert_close, cli, load, recipe, refused, save, save_exported, tensor_file
from torch import nn
from tuning_support import (
    assert_trained_alike,
    coloured,
    data_file,
    stages,
    trained_in_python,
    trial,
)

SGD = "--optimiser", "sgd", "--lr", 0.02, "--steps", 20, "--batch-size", 16, "--no-dropout"
sgd = partial(torch.optim.SGD, lr=0.02, momentum=0.9)


def check_sgd(model, path, inputs, labels, data, *options, frozen=(), held=()):
    freezing = ("--freeze", ",".join(frozen)) if frozen else ()
    result, tuned = trial(path, data, *SGD, *freezing, *options)
    expected, losses = trained_in_python(model, inputs, labels, result, sgd, frozen, held)
    assert len(losses) == 20
    assert result["training"]["losses"] == pytest.approx(losses, rel=1e-3)
    assert_trained_alike(tuned, expected, model)
    return result, expected


@pytest.mark.parametrize("frozen", [(), ("stem", "early"), ("early",), ("stem", "early", "late")])
def test_twenty_steps_of_sgd_equal_python(fmt, frozen):
    model, (x, labels) = stages(), coloured()
    path, data = save(model, fmt, x[:2]), data_file(x, labels)
    result, expected = check_sgd(model, path, [x], labels, data, frozen=frozen)
    held_out = result["held_out"]
    matrix = confusion_matrix(labels[held_out], expected(x[held_out]).argmax(1))
    assert (result["samples"], result["confusion"]) == (52, matrix.tolist())
    assert result["warnings"] == []
    assert result["training"]["cached_steps"] == 20 - len(result["training"]["batches"])


def test_without_a_cache_the_weights_are_the_same():
    x, labels = coloured()
    arguments = save(stages(), "pt2", x[:2]), data_file(x, labels), "--freeze", "stem,early"
    (cached, tuned), (plain, again) = trial(*arguments), trial(*arguments, "--cache-size", 0)
    assert (cached["training"]["cached_steps"], plain["training"]["cached_steps"]) == (10, 0)
    assert all(torch.equal(tuned[name], again[name]) for name in tuned)


def test_dropout_is_seeded_and_off_in_the_prefix(fmt):
    x, labels = coloured(64)
    arguments = save(stages(), fmt, x[:2]), data_file(x, labels), "--steps", 2

    def weight(*options):
        return trial(*arguments, *options)[1]["fc.weight"]

    assert torch.equal(weight(), weight())
    assert not torch.equal(weight(), weight("--no-dropout"))
    assert torch.equal(weight("--freeze", "!fc"), weight("--freeze", "!fc", "--no-dropout"))


def test_held_out_samples_reach_no_fitting():
    x, labels = coloured()
    path = save(stages(), "pt2", x[:2])
    result, tuned = trial(path, data_file(x, labels))
    seen = sorted(sample for batch in result["training"]["batches"] for sample in batch)
    assert sorted(seen + result["held_out"]) == list(range(200))
    cli("probe", path, "--data", data_file(x, labels), "-o", "first.safetensors")

    x[result["held_out"]] = 50 * torch.randn(52, 3, 8, 8)
    _, again = trial(path, data_file(x, labels))
    assert all(torch.equal(tuned[name], again[name]) for name in tuned)
    cli("probe", path, "--data", data_file(x, labels), "-o", "second.safetensors")
    assert Path("first.safetensors").read_bytes() == Path("second.safetensors").read_bytes()


def test_adamw_equals_python_on_fixed_gradients():
    """The scores do not depend on the weight's value, so neither do its gradients."""
    model = Forward(lambda m, x: x @ (m.w - m.w.detach()), w=nn.Parameter(torch.randn(6, 3)))
    x, labels = torch.randn(80, 6), torch.arange(80) % 3
    options = "--lr", 0.01, "--weight-decay", 0.1, "--steps", 50, "--batch-size", 8
    result, tuned = trial(save(model, "pt2", x[:2]), data_file(x, labels), *options)
    adamw = partial(torch.optim.AdamW, lr=0.01, weight_decay=0.1)
    expected, _ = trained_in_python(model, [x], labels, result, adamw)
    assert_close(tuned["w"] - model.w, expected.w - model.w, 1e-5)


def test_the_head_learns_as_fast_whatever_else_is_trainable():
    model = nn.Sequential(nn.Linear(1024, 1024), nn.ReLU(), nn.Linear(1024, 3))
    labels = torch.arange(400) % 3
    x = torch.randn(400, 1024) + 0.1 * torch.randn(3, 1024)[labels]
    arguments = save(model, "pt2", x[:2]), data_file(x, labels), "--optimiser", "sgd"
    result, tuned = trial(*arguments)

    def two_rates(parameters):
        groups = [{"params": parameters[:2], "lr": 1e-3}, {"params": parameters[2:]}]
        return torch.optim.SGD(groups, lr=1e-2, momentum=0.9)

    assert_trained_alike(tuned, trained_in_python(model, [x], labels, result, two_rates)[0], model)
    assert "still falling" in result["notes"][-1]
    assert "still falling" not in " ".join(trial(*arguments, "--lr", 0.1)[0]["notes"])


@pytest.mark.parametrize("fmt", ["pt2", pytest.param("scripted", marks=pytest.mark.slow)])
def test_resnet(fmt):
    model = unsettled(tv.ResNet(tv.resnet.BasicBlock, [1, 1, 1, 1], num_classes=4))
    x, labels = coloured(128, size=40)
    frozen = ("conv1", "bn1", "layer1", "layer2", "layer3")
    check_sgd(model, save(model, fmt, x[:2]), [x], labels, data_file(x, labels), frozen=frozen)


@pytest.mark.parametrize("per_token", [False, True])
def test_transformer(per_token):
    config = hf.DistilBertConfig(
        vocab_size=40, dim=16, n_layers=2, n_heads=2, hidden_dim=32, attention_dropout=0
    )
    kind = "Token" if per_token else "Sequence"
    model = unsettled(Logits(getattr(hf, f"DistilBertFor{kind}Classification")(config)))
    mask = (torch.arange(10) < torch.randint(3, 11, (100, 1))).long()
    ids = torch.randint(1, 40, (100, 10)) * mask
    labels = (ids % 2).masked_fill(mask == 0, -100) if per_token else ids[:, 0] % 2
    path = save(model, "pt2", ids[:2], mask[:2], dynamic=True)
    data = tensor_file(input_ids=ids, attention_mask=mask, labels=labels)
    frozen = ("model.distilbert.embeddings", "model.distilbert.transformer.layer.0")
    result, _ = check_sgd(model, path, [ids, mask], labels, data, frozen=frozen)
    assert "DropPath (stochastic depth) and attention dropout" in " ".join(result["notes"])


@pytest.mark.parametrize("make", [Tied, Recurrent])
def test_tied_weights_and_recurrent_layers(fmt, make):
    model = make().eval()
    if make is Recurrent:
        model.lstm.dropout = 0.0
    ids = torch.randint(7, (60, 3))
    labels = ids if make is Tied else ids[:, 0] % 3
    check_sgd(model, save(model, fmt, ids[:2]), [ids], labels, data_file(ids, labels))


class Looping(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = stages()

    def forward(self, x):
        total = self.body(x)
        for _ in range(x.dim() - 3):
            total = total * 1.5
        return total


def test_a_loop_runs_whole_with_statistics_held():
    model, (x, labels) = Looping().eval(), coloured()
    path, data = save(model, "scripted"), data_file(x, labels)
    result, _ = check_sgd(model, path, [x], labels, data, frozen=("body.stem",), held=("body",))
    assert "statistics held, as it has a loop" in result["warnings"][0]


def test_a_branch_in_the_prefix_runs_once_for_each_batch():
    def forward(m, x):
        return m.body(torch.cond(x.mean() > -1e3, lambda x: x * 1.5, lambda x: -x, (x,)))

    model, (x, labels) = Forward(forward, body=stages()).eval(), coloured()
    path, data = save(model, "pt2", x[:2]), data_file(x, labels)
    result, _ = check_sgd(model, path, [x], labels, data, frozen=("body.stem",))
    assert result["warnings"] == []
    assert result["training"]["cached_steps"] == 20 - len(result["training"]["batches"])


def test_a_write_through_a_view_of_the_prefix_is_trained():
    def forward(m, x):
        hidden = m.stem(x)
        hidden[:, :3].add_(m.shift)
        return m.fc(hidden)

    model = Forward(
        forward, stem=nn.Linear(6, 8), shift=nn.Parameter(torch.ones(3)), fc=nn.Linear(8, 3)
    )
    x, labels = torch.randn(80, 6), torch.arange(80) % 3
    check_sgd(model, save(model, "pt2", x[:2]), [x], labels, data_file(x, labels), frozen=("stem",))


def test_a_baked_batch_size_adds_gradients_up():
    body, (x, labels) = stages(), coloured()
    path = save(Forward(lambda m, x: m.body(x.view(3, 3, 8, 8)), body=body), "pt2", x[:3])
    model = Forward(lambda m, x: m.body(x), body=body)
    result, _ = check_sgd(model, path, [x], labels, data_file(x, labels), held=("body",))
    assert "added up over batches of that size" in result["warnings"][0]


@pytest.mark.parametrize("trains", [False, True])
def test_decomposed_graphs(trains):
    model, (x, labels) = stages(), coloured()
    model.late[0].p = 0.0
    shapes = [{0: torch.export.Dim.DYNAMIC}]
    program = torch.export.export(model.train(trains), (x[:2],), dynamic_shapes=shapes)
    path = save_exported(program.run_decompositions())
    result, tuned = trial(path, data_file(x, labels), *SGD, "--freeze", "stem")
    expected, _ = trained_in_python(model, [x], labels, result, sgd, ("stem",))
    for name, value in expected.state_dict().items():
        if value.is_floating_point():
            assert_close(tuned[name], value, 1e-3)


def test_no_grad_and_probabilities_in_the_model():
    def forward(m, x):
        with torch.no_grad():
            hidden = m.body(x)
        return m.fc(hidden)

    members = {"body": nn.Linear(6, 5), "fc": nn.Linear(5, 3)}
    x, labels = torch.randn(80, 6), torch.arange(80) % 3
    path = save(Forward(lambda m, x: forward(m, x).softmax(1), **members), "pt2", x[:2])
    check_sgd(Forward(forward, **members), path, [x], labels, data_file(x, labels))


def test_adapters_train_alone():
    model, (x, labels) = stages(), coloured()
    edits = recipe({"op": "freeze"}, {"op": "lora", "select": "fc", "rank": 2})
    result, tuned = trial(save(model, "pt2", x[:2]), data_file(x, labels), *edits)
    assert result["training"]["trainable_parameters"] == 2 * (24 + 4)
    assert tuned["fc.lora_B.weight"].abs().min() > 0
    assert all(torch.equal(tuned[name], value) for name, value in model.state_dict().items())


@pytest.mark.parametrize("precision", ["bf16-mixed", "16-mixed"])
def test_mixed_precision_follows_float32(precision):
    model = nn.Sequential(nn.Flatten(), nn.Linear(192, 16), nn.ReLU(), nn.Linear(16, 4)).eval()
    x, labels = coloured()
    arguments = save(model, "pt2", x[:2]), data_file(x, labels), *SGD
    full, mixed = (trial(*arguments, "--precision", p)[0] for p in ("32", precision))
    assert full["training"]["losses"][-1] < full["training"]["losses"][0] - 0.3
    assert mixed["training"]["losses"] != full["training"]["losses"]
    assert mixed["training"]["losses"] == pytest.approx(full["training"]["losses"], abs=0.03)


def test_the_export_the_plan_and_the_recipe_carry_the_weights():
    model, (x, labels) = stages(classes=9), coloured()
    path, data = save(model, "pt2", x[:2], dynamic=True), data_file(x, labels)
    edits = *recipe({"op": "head", "classes": 4}), "--freeze", "stem"
    outputs = "-o", "tuned.pt2", "--plan", "plan.py", "--save-recipe", "tuned.json"
    result = cli("trial", path, "--data", data, *edits, "--epochs", 20, "--lr", 0.01, *outputs)
    scores = load(Path("tuned.pt2"))(x)
    hits = scores.argmax(1) == labels
    assert result["accuracy"] == pytest.approx(hits[result["held_out"]].double().mean().item())
    assert result["accuracy"] > 0.8
    runpy.run_path("plan.py")["apply"](model)
    assert_close(model.eval()(x), scores)
    for tuned in (["tuned.pt2"], [path, "--recipe", "tuned.json"]):
        replayed = cli("eval", *tuned, "--data", data)
        assert replayed["accuracy"] == result["accuracy"]
        assert replayed["trained_on"] == len(x) - len(result["held_out"])
        whole = cli("eval", *tuned, "--data", data, "--include-training")
        assert whole["accuracy"] == pytest.approx(hits.double().mean().item())


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--freeze", "."), "nothing is trainable"),
        (("--optimiser", "sgd", "--lr", 1e30), "Try a learning rate below 1e+30"),
        (("--optimiser", "lion"), "use adamw or sgd"),
        (("--weight-decay", -1), "must be 0 or more"),
        (("--recipe", "recipe.json"), "has only 2 classes. Give the model a new head"),
    ],
)
def test_bad_input_leaves_no_file(options, words):
    x, labels = coloured(40)
    recipe({"op": "head", "classes": 2})
    arguments = save(stages(), "pt2", x[:2]), "--data", data_file(x, labels), "-o", "out.pt2"
    assert words in refused("trial", *arguments, *options)
    assert not Path("out.pt2").exists()


def test_faults_of_the_model_are_told_from_those_of_the_rate():
    x, labels = torch.randn(20, 6), torch.arange(20) % 2
    model = Forward(lambda m, x: m.fc(x), fc=nn.Linear(6, 2), spare=nn.Linear(2, 2))
    arguments = "trial", save(model, "pt2", x[:2]), "--data", data_file(x, labels)
    assert "no trainable parameter affects" in refused(*arguments, "--freeze", "fc")
    assert "must end in" in refused(*arguments, "-o", "out.bin")
    data_file(x * torch.nan, labels)
    assert "before any training" in refused(*arguments)
