"""The search within a budget, judged again in PyTorch."""

from pathlib import Path

import pytest
import torch
from sklearn.metrics import average_precision_score, jaccard_score, recall_score
from support import call, cli, load, refused, save, tensor_file
from torch import nn


def wasteful():
    """Half of the first layer's units do nothing, and the second layer needs all of its own."""
    model = nn.Sequential(
        nn.Linear(8, 64), nn.ReLU(), nn.Linear(64, 16), nn.Tanh(), nn.Linear(16, 4)
    ).eval()
    model[2].weight.data[:, ::2] = 0
    model[0].weight.data[::2] *= 0.01
    model[2].weight.data *= 4
    model[4].weight.data = 3 * model[4].weight.data.sign()
    x = torch.randn(1000, 8)
    return model, x, model(x).argmax(1)


def test_it_spends_the_budget_where_that_is_cheap_and_is_judged_on_other_samples():
    model, x, labels = wasteful()
    path, data = save(model, "pt2", x[:2], dynamic=True), tensor_file(input=x, labels=labels)
    result = cli(
        "shrink", path, "--data", data, "--budget", 3, "--save-recipe", "r.json", "-o", "out.pt2"
    )
    small = load(Path("out.pt2"))
    weight = small.state_dict()["2.weight"]
    assert (weight.shape, weight.dtype) == ((16, 32), torch.int8)

    held_out = torch.tensor(result["held_out"])
    assert len(held_out) + result["searched"] == len(x)
    predicted = small(x[held_out]).argmax(1)
    lost = 100 * (predicted != labels[held_out]).float().mean().item()
    assert result["lost"] == pytest.approx(lost, abs=0.21)
    assert 0 < lost <= 3
    recalls = recall_score(
        labels[held_out], predicted, average=None, labels=range(4), zero_division=1
    )
    assert result["classes"][0]["id"] == recalls.argmin()

    cli("export", path, "--recipe", "r.json", "-o", "again.pt2")
    assert torch.equal(load(Path("again.pt2"))(x), small(x))


@pytest.mark.parametrize(("count", "are_few"), [(64, True), (100, False)])
def test_it_says_when_one_sample_weighs_more_than_the_budget(count, are_few):
    model, x, labels = wasteful()
    model[4].bias.data[0] = 1e3  # no step can change a prediction
    data = tensor_file(input=x[:count], labels=torch.zeros_like(labels[:count]))
    text = call(
        "shrink", save(model, "pt2", x[:2], dynamic=True), "--data", data, "--budget", 3
    ).stdout
    assert "held-out" in text
    assert ("each weighs 3.1 points" in text) == ("too few" in text) == are_few


def test_with_no_budget_only_what_is_free_goes():
    model, x, labels = wasteful()
    path, data = save(model, "pt2", x[:2], dynamic=True), tensor_file(input=x, labels=labels)
    result = cli("shrink", path, "--data", data, "--budget", 0, "--goal", "speed")
    assert {"op": "prune_channels", "select": "0", "amount": 0.5} in result["steps"]
    assert result["lost"] < 0.5


def test_too_few_samples_are_refused():
    model, x, labels = wasteful()
    data = tensor_file(input=x[:9], labels=labels[:9])
    assert "at least 20 samples" in refused("shrink", save(model, "pt2", x[:2]), "--data", data)


def test_samples_that_a_trial_has_seen_do_not_count():
    model, x, labels = wasteful()
    path, data = save(model, "pt2", x[:2], dynamic=True), tensor_file(input=x, labels=labels)
    cli("trial", path, "--data", data, "--steps", 100, "-o", "tuned.pt2")
    unseen = cli("eval", "tuned.pt2", "--data", data)["samples"]
    result = cli("shrink", "tuned.pt2", "--data", data)
    assert result["searched"] + len(result["held_out"]) == unseen < len(x)


def test_tags_are_judged_by_their_own_figure():
    model, x, _ = wasteful()
    tags = (model(x) + 3 * torch.randn(len(x), 4) > 0).long()
    path, data = save(model, "pt2", x[:2], dynamic=True), tensor_file(input=x, labels=tags)
    result = cli("shrink", path, "--data", data, "--budget", 10, "-o", "out.pt2")
    held_out = result["held_out"]
    before, after = (
        average_precision_score(tags[held_out], each(x[held_out]).detach())
        for each in (model, load(Path("out.pt2")))
    )
    assert result["after"]["bytes"] < result["before"]["bytes"] / 3
    assert result["lost"] == pytest.approx(100 * (before - after), abs=0.1)


def test_masks_are_judged_by_their_own_figure():
    model = nn.Sequential(nn.Conv2d(3, 64, 3, padding=1), nn.ReLU(), nn.Conv2d(64, 3, 1)).eval()
    x = 5 * torch.randn(40, 3, 12, 12)
    masks = model(x).argmax(1)
    path, data = save(model, "pt2", x[:2], dynamic=True), tensor_file(input=x, labels=masks)
    result = cli("shrink", path, "--data", data, "--budget", 10, "-o", "out.pt2")
    held_out = result["held_out"]
    predicted = load(Path("out.pt2"))(x[held_out]).argmax(1)
    iou = jaccard_score(masks[held_out].flatten(), predicted.flatten(), average="macro")
    assert result["after"]["bytes"] < result["before"]["bytes"] / 2
    assert result["lost"] == pytest.approx(100 * (1 - iou), abs=0.3)
