"""Tables of features, tensors from torch.save, and the way from labels to classes."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from data_support import column, evaluated
from support import cli, refused, save
from torch import nn

NAMES = ["cat", "dog", "car"]
TRUTH = [0, 1, 2, 2, 1, 0, 1, 1]
slow = pytest.mark.slow


@pytest.fixture
def linear():
    """A saved model, features, and its predictions for them."""
    model, x = nn.Linear(3, 3), (torch.randn(len(TRUTH), 3) * 1000).round() / 100 + 0.01
    Path("names.txt").write_text("\n".join(NAMES))
    return save(model, "traced", x), x, model(x).argmax(1).tolist()


def write_table(x, labels, header="a,b,c,label", row="{0},{1},{2},{label}"):
    lines = [
        row.format(*(f"{v:.2f}" for v in values), label=label, index=index)
        for index, (values, label) in enumerate(zip(x.tolist(), labels, strict=True))
    ]
    Path("data.csv").write_text("\n".join([header, *lines]))
    return Path("data.csv")


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("", "{label}.0,{0},{1},{2}"),
        (",a,b,c,Target", "{index},{0},{1},{2},{label}"),
        pytest.param("Iris, measured\n\na,b,c,kind", "{0},{1},{2},{label}\n", marks=slow),
        pytest.param("0,1,2,3", "{0},{1},{2},{label}", marks=slow),
        pytest.param("name,a,b,c,y", "n{index},{0},{1},{2},{label}", marks=slow),
        pytest.param("", '{{"a": {0}, "b": {1}, "c": {2}, "label": {label}}}', marks=slow),
    ],
)
def test_features(linear, header, row):
    path, x, predicted = linear
    _, rows = evaluated(path, write_table(x, TRUTH, header, row))
    assert (column(rows, "true"), column(rows, "predicted")) == (TRUTH, predicted)


def test_decimal_commas_and_names(linear):
    path, x, predicted = linear
    data = write_table(x, [NAMES[i].upper() for i in TRUTH], "A;B;C;Kind", "{0};{1};{2};{label}")
    data.write_text(data.read_text().replace(".", ","), "utf-8-sig")
    _, rows = evaluated(path, data, "--labels", "names.txt")
    assert (column(rows, "true"), column(rows, "predicted")) == (TRUTH, predicted)
    assert rows[2]["source"] == "data.csv, line 4"


def test_an_ambiguous_table_names_the_option_that_settles_it(linear):
    path, x, _ = linear
    data = write_table(x, TRUTH, "", "1,{1},{2},{label}")
    message = refused("eval", path, "--data", data)
    assert "column 1, column 4" in message
    assert "--label-column" in message
    assert column(evaluated(path, data, "--label-column", 4)[1], "true") == TRUTH


def test_labels_that_fit_no_class_are_named_and_mended(linear):
    path, x, _ = linear
    data = write_table(x, ["cat", "dog", "carr", "car", "puppy", "cat", "dog", "junk"])
    arguments = path, data, "--labels", "names.txt"
    message = refused("eval", path, "--data", *arguments[1:])
    for part in ("line 4 is 'carr'", "'puppy', 'junk'", "Did you mean", "--label-map"):
        assert part in message
    Path("map.json").write_text(json.dumps({"carr": 2, "puppy": "dog", "junk": None, "x": "cat"}))
    result, rows = evaluated(*arguments, "--label-map", "map.json")
    assert column(rows, "true") == TRUTH[:-1]
    assert any("lacks: 'x'" in warning for warning in result["warnings"])


def test_a_new_name_merges_classes(linear):
    path, x, predicted = linear
    Path("map.csv").write_text("cat,animal\ndog,animal\n")
    data = write_table(x, TRUTH)
    result, rows = evaluated(path, data, "--labels", "names.txt", "--label-map", "map.csv")
    assert result["names"] == ["animal", "car"]
    assert column(rows, "true") == [[0, 0, 2][i] for i in TRUTH]
    assert column(rows, "predicted") == [[0, 0, 2][i] for i in predicted]


class Trap:
    def __reduce__(self):
        return open, ("sprung", "w")


SAVED = {
    "tuple": lambda x, y: (x.T.contiguous().T, y),
    "dict with a list": lambda x, y: {"features": x, "Labels": y.tolist(), "extra": Trap()},
    "one-hot": lambda x, y: [x, nn.functional.one_hot(y).float()],
    "TensorDataset": torch.utils.data.TensorDataset,
}


@pytest.mark.parametrize("form", SAVED)
def test_saved_tensors(linear, form):
    path, x, predicted = linear
    content = SAVED[form](x, torch.tensor(TRUTH))
    torch.save(content, "data.pt", _use_new_zipfile_serialization=form != "one-hot")
    _, rows = evaluated(path, "data.pt", "--batch-size", 3)
    assert (column(rows, "true"), column(rows, "predicted")) == (TRUTH, predicted)
    assert not Path("sprung").exists()


def test_the_label_map_applies_to_pixels():
    model, x = nn.Conv2d(2, 3, 1), torch.randn(5, 2, 4, 6)
    labels = torch.randint(4, (5, 1, 4, 6), dtype=torch.uint8)
    labels[labels == 3] = 255
    np.savez("data.npz", x=x, labels=labels)
    Path("map.json").write_text('{"255": -100, "2": 1}')
    arguments = "--data", "data.npz", "--label-map", "map.json", "--batch-size", 2
    result = cli("eval", save(model, "scripted"), *arguments)
    expected = np.zeros((3, 3), int)
    counts = labels[:, 0] != 255
    np.add.at(expected, (labels[:, 0][counts].clamp(max=1), model(x).argmax(1)[counts]), 1)
    assert result["confusion"] == expected.tolist()
