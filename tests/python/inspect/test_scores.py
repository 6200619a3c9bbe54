"""Which output holds the scores and what they are, and how sure a figure for tokens is."""

from pathlib import Path

import numpy as np
import pytest
import torch
import torchvision
import transformers as hf
from data_support import Reader, column, evaluated, save_reader, write_tokenizer
from metrics_support import Same
from nets import Forward, two_heads
from scipy.stats import bootstrap
from support import cli, export, load, recipe, refused, save, tensor_file
from torch import nn
from torch.nn import functional as F


def confidences(rows):
    return torch.tensor([float(row["confidence"]) for row in rows])


def binary(p):
    return torch.stack([1 - p, p], 1)


ENDINGS = {
    "softmax": (3, lambda z: z.softmax(1), lambda out: out),
    "log softmax": (3, lambda z: F.log_softmax(z, 1), torch.exp),
    "exp of log softmax": (3, lambda z: F.log_softmax(z, 1).exp(), lambda out: out),
    "softmax in 16 bits": (3, lambda z: z.softmax(1).bfloat16(), lambda out: out.float()),
    "a column of a sigmoid": (1, lambda z: z.sigmoid()[:, 0], binary),
    "a log sigmoid": (1, lambda z: F.logsigmoid(z).squeeze(1), lambda out: binary(out.exp())),
    "small logits": (1, lambda z: z.flatten() / 99, lambda out: binary(out.sigmoid())),
}


@pytest.mark.parametrize("fmt", ["pt2", "traced"])
@pytest.mark.parametrize(("width", "end", "chances"), ENDINGS.values(), ids=ENDINGS)
def test_the_graph_tells_what_the_scores_are(width, end, chances, fmt):
    model, x = Forward(lambda m, x: end(m.fc(x)), fc=nn.Linear(4, width)), 3 * torch.randn(20, 4)
    confidence, predicted = chances(model(x)).max(1)
    data = tensor_file(x=x, labels=predicted)
    _, rows = evaluated(save(model, fmt, x[:2], dynamic=True), data, "--batch-size", 2)
    assert column(rows, "predicted") == predicted.tolist()
    assert confidences(rows).tolist() == pytest.approx(confidence.tolist(), 1e-3)


def test_logits_that_look_like_probabilities_in_one_batch():
    x = torch.tensor([[0.25, 0.75], [1, 0], [3, -2], [0, 4]])
    data = tensor_file(x=x, labels=x.argmax(1))
    _, rows = evaluated(save(Same(), "scripted"), data, "--batch-size", 2)
    assert confidences(rows).tolist() == pytest.approx(x.softmax(1).amax(1).tolist(), 1e-5)


def test_two_heads_are_a_question_that_an_export_remembers():
    model, x = two_heads(), 3 * torch.randn(30, 4)
    path, data = save(model, "pt2", x), tensor_file(x=x, labels=torch.arange(30) % 3)
    assert "--output" in refused("eval", path, "--data", data)
    expected = model(x)[1].argmax(1).tolist()
    assert column(evaluated(path, data, "--output", 1)[1], "predicted") == expected
    settled = export(path, *recipe({"op": "scores", "output": "1"}))
    assert column(evaluated(settled, data)[1], "predicted") == expected
    edited = load(export(settled, *recipe({"op": "head", "classes": 7})))
    assert [out.shape[1] for out in edited(x)] == [3, 7, 3]


def test_one_score_that_is_never_negative_is_a_question():
    model, x = nn.Sequential(nn.Linear(4, 1), nn.Softplus()), 4 * torch.randn(40, 4)
    rounded = model(x).flatten().round().clamp(0, 2).long()
    path, data = save(model, "pt2", x), tensor_file(x=x, labels=rounded.clamp_max(1))
    assert "--scores" in refused("eval", path, "--data", data)
    data = tensor_file(x=x, labels=rounded)
    assert evaluated(path, data, "--scores", "regression")[0]["accuracy"] == 1


def test_the_head_is_not_an_auxiliary_one():
    build = torchvision.models.segmentation.fcn.FCNHead
    model = Forward(
        lambda m, x: {"out": m.classifier(h := m.backbone(x)), "aux": m.aux_classifier(h)},
        backbone=nn.Conv2d(3, 8, 1),
        classifier=build(8, 5),
        aux_classifier=build(8, 5),
    ).eval()
    x = torch.randn(2, 3, 4, 4)
    edited = load(export(save(model, "pt2", x), *recipe({"op": "head", "classes": 2})))
    assert edited(x)["out"].shape == (2, 2, 4, 4)


def test_the_head_is_not_the_layer_of_the_boxes():
    model = Forward(
        lambda m, x: {"logits": m.classes(x), "pred_boxes": m.boxes(x).sigmoid()},
        classes=nn.Linear(6, 9),
        boxes=nn.Sequential(nn.Linear(6, 6), nn.ReLU(), nn.Linear(6, 4)),
    )
    x = torch.randn(2, 5, 6)
    edited = load(export(save(model, "pt2", x), *recipe({"op": "head", "classes": 2})))
    assert [out.shape[-1] for out in edited(x).values()] == [2, 4]


def test_padding_changes_no_prediction_of_a_model_without_a_mask():
    tokenizer, model = write_tokenizer(), Reader(3)
    texts = ["good", "the film is bad", "ann met bo in paris , the film is good", "bad film"]
    Path("data.csv").write_text("text,label\n" + "\n".join(f'"{text}",0' for text in texts))
    _, rows = evaluated(save_reader(model, list("abc"), inputs=1), "data.csv")
    alone = [model(torch.tensor([tokenizer.encode(text).ids])).softmax(1).max() for text in texts]
    assert confidences(rows).tolist() == pytest.approx([one.item() for one in alone], 1e-5)


def test_a_causal_models_labels_are_shifted():
    config = hf.GPT2Config(n_layer=1, n_head=1, n_embd=8, vocab_size=11, use_cache=False)
    model, ids = hf.GPT2LMHeadModel(config).eval(), torch.randint(11, (6, 9))
    _, rows = evaluated(save(model, "pt2", ids), tensor_file(input_ids=ids, labels=ids))
    assert column(rows, "true") == ids[:, 1:].flatten().tolist()
    assert column(rows, "predicted") == model(ids).logits[:, :-1].argmax(2).flatten().tolist()


def test_the_interval_for_pixels_resamples_whole_images():
    right = torch.rand(40, 1, 1) > torch.rand(40, 16, 16)  # some images are easy
    scores = F.one_hot(right.long()).permute(0, 3, 1, 2).float()
    data = tensor_file(x=scores, labels=torch.ones_like(right).long())
    result = cli("eval", save(Same(), "scripted"), "--data", data)
    shares = (right.float().mean((1, 2)).numpy(),)
    expected = bootstrap(shares, np.mean, method="percentile", rng=0).confidence_interval
    assert result["accuracy_interval"] == pytest.approx(list(expected), abs=0.01)
    assert expected.high - expected.low > 0.1
