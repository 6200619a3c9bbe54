"""Samples with several tags, in every form that people store them, against scikit-learn."""

import csv
import itertools
import json
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
import torch
import transformers as hf
from data_support import write_tokenizer
from pyarrow import parquet
from rank_support import result_of
from sklearn import metrics
from support import call, cli, recipe, refused, save, tensor_file
from tag_support import TAGS, photos, tagged, tagger
from torch import nn


def assert_as_scikit_learn(result, truth, probabilities, threshold=0.5):
    predicted = probabilities >= threshold
    assert (result["task"], result["samples"]) == ("multi-label", len(truth))
    assert (
        result["label_confusion"] == metrics.multilabel_confusion_matrix(truth, predicted).tolist()
    )
    report = metrics.classification_report(truth, predicted, output_dict=True, zero_division=0)
    assert list(result["report"].values()) == [pytest.approx(row) for row in report.values()]
    assert list(result["report"])[-4:] == list(report)[-4:]
    assert result["accuracy"] == pytest.approx(metrics.accuracy_score(truth, predicted))
    expected = metrics.average_precision_score(truth, probabilities)
    assert result["mean_average_precision"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("ending", "threshold"), [([], 0.5), ([nn.Sigmoid()], 0.3), ([nn.LogSigmoid()], 0.8)]
)
def test_multi_hot_tensors(fmt, ending, threshold):
    layer, x, truth, probabilities = tagged()
    model = save(nn.Sequential(layer, *ending), fmt, x[:2])
    data = tensor_file(x=x, labels=torch.tensor(truth).float())
    result = cli("eval", model, "--data", data, "--threshold", threshold, "--curves")
    assert_as_scikit_learn(result, truth, probabilities, threshold)
    for tag, curves in enumerate(result["curves"]):
        precision, recall, _ = metrics.precision_recall_curve(truth[:, tag], probabilities[:, tag])
        f1 = 2 * precision * recall / np.maximum(precision + recall, 1e-12)
        assert result["best_f1"][tag] == pytest.approx(f1.max())
        as_printed = probabilities[:, tag] >= round(result["best_threshold"][tag], 4)
        assert metrics.f1_score(truth[:, tag], as_printed) == pytest.approx(f1.max())
        assert curves["roc_auc"] == pytest.approx(
            metrics.roc_auc_score(truth[:, tag], probabilities[:, tag])
        )


def test_each_missed_tag_goes_with_each_false_one():
    truth = [[1, 1, 0, 0], [1, 0, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0], [0, 1, 1, 0]]
    predicted = [[0, 0, 1, 1], [0, 0, 0, 0], [0, 1, 0, 0], [0, 0, 0, 0], [0, 1, 0, 1]]
    np.save("true.npy", truth)
    np.save("scores.npy", np.array(predicted) * 4.0 - 2)
    result = cli("report", "true.npy", "scores.npy")
    rows = [[0, 0, 1, 1, 1], [0, 1, 1, 1, 0], [0, 0, 0, 1, 0], [0, 0, 0, 0, 0], [0, 1, 0, 0, 1]]
    assert (result["confusion"], result["names"][-1]) == (rows, "no tag")
    with pytest.warns(UserWarning, match="No positive class"):
        assert_as_scikit_learn(result, np.array(truth), np.array(predicted))


def write_table(x, header, cells, name="data.csv", **dialect):
    with Path(name).open("w", newline="") as file:
        rows = [[*features.tolist(), *own] for features, own in zip(x, cells, strict=True)]
        csv.writer(file, **dialect).writerows([[*"abcde", *header], *rows])
    return name


def names_in(row):
    return list(itertools.compress(TAGS, row))


@pytest.mark.parametrize(
    "cell",
    [
        *(lambda row, mark=mark: mark.join(names_in(row)) for mark in (" ", ",", "; ", "|")),
        lambda row: str(names_in(row)),
        lambda row: " ".join(map(str, np.flatnonzero(row))),
        lambda row: str(np.flatnonzero(row)),
        lambda row: str(row.astype(float).tolist()),
    ],
)
def test_a_column_of_lists(cell):
    layer, x, truth, probabilities = tagged()
    data = write_table(x, ["tags"], [[cell(row)] for row in truth])
    assert_as_scikit_learn(
        cli("eval", save(layer, "pt2", x[:2]), "--data", data), truth, probabilities
    )


@pytest.mark.parametrize("marks", [(0, 1), (-1, 1), ("FALSE", "TRUE"), ("", "x"), (0.0, 1.0)])
def test_a_column_for_each_tag(fmt, marks):
    layer, x, truth, probabilities = tagged()
    data = write_table(x, TAGS[::-1], [[marks[one] for one in row] for row in truth], delimiter=";")
    result = cli("eval", save(layer, fmt, x[:2]), "--data", data)
    assert_as_scikit_learn(result, truth, probabilities)
    assert result["names"][:-1] == TAGS[::-1]


def test_columns_go_by_the_names_of_the_classes_and_may_be_fewer():
    layer, x, truth, probabilities = tagged()
    Path("names.txt").write_text("\n".join(TAGS))
    data = write_table(x, [TAGS[3], TAGS[0]], truth[:, [3, 0]])
    result = cli("eval", save(layer, "pt2", x[:2]), "--data", data, "--labels", "names.txt")
    assert_as_scikit_learn(result, truth[:, [0, 3]], probabilities[:, [0, 3]])


def test_a_wrong_order_of_columns_is_a_question():
    layer, x, truth, probabilities = tagged(300, noise=0.2)
    data = write_table(x, [TAGS[i] for i in (1, 0, 2, 3)], truth[:, [1, 0, 2, 3]])
    message = refused("eval", model := save(layer, "pt2", x[:2]), "--data", data)
    result = cli("eval", model, "--data", data, "--label-map", message.split("'")[-2])
    assert_as_scikit_learn(result, truth, probabilities)


def test_lists_in_json_lines_and_parquet():
    layer, x, truth, probabilities = tagged()
    rows = [dict(zip("abcde", one.tolist(), strict=True)) for one in x]
    lines = [row | {"labels": names_in(own)} for row, own in zip(rows, truth, strict=True)]
    Path("data.jsonl").write_text("\n".join(map(json.dumps, lines)))
    ids = [
        row | {"labels": np.flatnonzero(own).tolist()} for row, own in zip(rows, truth, strict=True)
    ]
    features = {"labels": {"_type": "List", "feature": {"_type": "ClassLabel", "names": TAGS}}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    parquet.write_table(pa.Table.from_pylist(ids, metadata=metadata), "data.parquet")
    for data in "data.jsonl", "data.parquet":
        result = cli("eval", save(layer, "pt2", x[:2]), "--data", data)
        assert_as_scikit_learn(result, truth, probabilities)
        assert result["names"][:-1] == TAGS


def test_the_normalisation_of_tagged_images_is_measured():
    truth, probabilities = photos()
    result = cli(
        "eval", save(tagger(), "pt2", torch.zeros(2, 3, 16, 16)), "--data", "photos/tags.csv"
    )
    assert (result["preprocessing"]["from"], result["preprocessing"]["mean"]) == (
        "measured",
        [0.5] * 3,
    )
    assert_as_scikit_learn(result, truth, probabilities)


def test_classes_of_two_words_are_one_class_or_a_question():
    layer, x, *_ = tagged(12)
    model = save(layer, "pt2", x[:2])
    data = write_table(
        x, ["label"], [[name] for name in ("hot dog", "dog", "ice cream", "tea") * 3]
    )
    assert "'hot dog'" not in call("eval", model, "--data", data).stderr
    data = write_table(x, ["label"], [[name] for name in ("hot dog", "dog", "hot") * 4])
    assert "'hot dog' in 'label' is one class or several tags" in refused(
        "eval", model, "--data", data
    )
    Path("names.txt").write_text("dog\nhot\nhot dog\ntea")
    assert cli("eval", model, "--data", data, "--labels", "names.txt")["task"] == "classification"


def test_one_hot_rows_are_classes_unless_tags_are_asked_for():
    layer, x, _, probabilities = tagged()
    truth = np.eye(4, dtype=int)[probabilities.argmax(1)]
    model = save(layer, "pt2", x[:2])
    ids = tensor_file("ids", x=x, labels=torch.tensor(truth.argmax(1)))
    for data in write_table(x, TAGS, truth), tensor_file(x=x, labels=torch.tensor(truth)), ids:
        result = cli("eval", model, "--data", data)
        assert (result["task"], result["accuracy"]) == ("classification", 1)
        result = cli("eval", model, "--data", data, "--task", "multi-label")
        assert_as_scikit_learn(result, truth, probabilities)
    assert "--threshold is for tags" in refused("eval", model, "--data", ids, "--threshold", 0.3)
    assert "not data for the task detection" in refused(
        "eval", model, "--data", ids, "--task", "detection"
    )


def test_the_problem_type_of_a_text_model_is_honoured():
    write_tokenizer()
    tokenizer = hf.AutoTokenizer.from_pretrained("tokenizer")
    small = {"dim": 16, "n_layers": 1, "n_heads": 2, "hidden_dim": 16, "initializer_range": 0.5}
    config = hf.DistilBertConfig(
        id2label=dict(enumerate(TAGS)), problem_type="multi_label_classification", **small
    )
    model = hf.DistilBertForSequenceClassification(config).eval()
    for part in model, tokenizer:
        part.save_pretrained("folder")
    texts = [
        " ".join(["film", "met", "Ann", "Paris", "good"][: 1 + n % 5] * (1 + n // 5))
        for n in range(12)
    ]
    lines = [f"{text},{TAGS[n % 4]}" for n, text in enumerate(texts)]
    Path("data.csv").write_text("\n".join(["text,label", *lines]))
    inputs = tokenizer(texts, padding=True, return_tensors="pt", return_token_type_ids=False)
    probabilities = model(**inputs).logits.sigmoid().detach().numpy()
    truth = np.eye(4, dtype=int)[np.arange(12) % 4]
    assert_as_scikit_learn(cli("eval", "folder", "--data", "data.csv"), truth, probabilities)


def test_bad_cells_are_named():
    layer, x, truth, _ = tagged()
    model, cells = save(layer, "pt2", x[:2]), truth.tolist()
    cells[6][1] = -1
    assert f"'{TAGS[1]}' has both 0 and -1 by line 8" in refused(
        "eval", model, "--data", write_table(x, TAGS, cells)
    )
    Path("names.txt").write_text("\n".join(TAGS))
    data = write_table(x[:3], ["tags"], [["cat dog"], ["bird"], ["cat dgo"]])
    assert "line 4 is 'dgo'" in refused("eval", model, "--data", data, "--labels", "names.txt")
    data = tensor_file(x=x, labels=torch.tensor(truth))
    assert "cannot learn from data for the task multi-label" in refused(
        "trial", model, "--data", data
    )


def test_edits_sweeps_ranks_and_saved_files(ranks):
    layer, x, truth, probabilities = tagged()
    model, data = save(nn.Sequential(layer), "pt2", x[:2]), write_table(x, TAGS, truth)
    _, steps = recipe({"op": "scale", "select": "0", "factor": 0.25})
    options = ("--data", data, "--threshold", 0.7)
    first, second = cli("compare", model, *options, "--variant", steps)["runs"]
    softer = nn.functional.linear(x, layer.weight / 4, layer.bias).sigmoid().detach().numpy()
    assert_as_scikit_learn(second, truth, softer, 0.7)
    before, after = ((scores >= 0.7) == truth for scores in (probabilities, softer))
    assert (second["fixed"], second["broken"]) == ((after > before).sum(), (after < before).sum())
    sweep = cli("sweep", model, *options, "--op", "prune", "--set", "amount=0.6")
    key = "mean_average_precision"
    assert sweep["modules"][0][key] < sweep[key] == first[key]
    together = result_of([ranks.start(rank, 3, model, *options) for rank in range(3)])
    assert_as_scikit_learn(together, truth, probabilities, 0.7)

    cli(
        "eval",
        model,
        *options,
        "--predictions",
        "rows.csv",
        "--report",
        "report.txt",
        "--html",
        "page.html",
    )
    for row, own in zip(
        csv.DictReader(Path("rows.csv").read_text().splitlines()), probabilities, strict=True
    ):
        assert row["predicted_tags"] == "|".join(names_in(own >= 0.7))
        assert float(row["p(dog)"]) == pytest.approx(own[2], rel=1e-4)
    names = [f"{name} (label id: {i})" for i, name in enumerate(TAGS)]
    text = metrics.classification_report(
        truth, probabilities >= 0.7, target_names=names, digits=4, zero_division=0
    )
    assert Path("report.txt").read_text().startswith(text)
    assert "Best threshold" in Path("page.html").read_text()


def test_a_row_for_each_tag_and_columns_that_are_no_tags():
    truth, probabilities = photos()
    model = save(tagger(), "pt2", torch.zeros(2, 3, 16, 16))
    rows = [f"{i}.png,{TAGS[tag]},{mark}" for (i, tag), mark in np.ndenumerate(truth)]
    Path("photos/long.csv").write_text("\n".join(["image,label,Confidence", *rows]))
    assert "--task multi-label" in refused("eval", model, "--data", "photos/long.csv")
    result = cli("eval", model, "--data", "photos/long.csv", "--task", "multi-label")
    assert_as_scikit_learn(result, truth, probabilities)

    rows = [f"{i}.png,{','.join(map(str, row))},{i % 2},{i % 3 % 2}" for i, row in enumerate(truth)]
    Path("photos/wide.csv").write_text("\n".join([f"image,{','.join(TAGS)},is_valid,night", *rows]))
    assert "-100 with --label-map" in refused("eval", model, "--data", "photos/wide.csv")
    Path("map.json").write_text('{"night": -100}')
    result = cli("eval", model, "--data", "photos/wide.csv", "--label-map", "map.json")
    assert_as_scikit_learn(result, truth, probabilities)
