"""Parquet files and workbooks, which must give what the same table gives as text."""

import io
import json
from pathlib import Path

import openpyxl
import pyarrow as pa
import pytest
import torch
from data_support import TAGS, Reader, save_reader, write_tokenizer
from mask_support import painter, pixels_of, scenes, with_palette
from pyarrow import parquet
from sklearn.metrics import confusion_matrix
from support import cli, refused, save, save_exported
from torch import nn
from torchvision.transforms import functional as TF


def write_parquet(name, columns, features=None):
    metadata = {"huggingface": json.dumps({"info": {"features": features or {}}})}
    parquet.write_table(pa.table(columns, metadata=metadata), name, row_group_size=7)
    return name


def write_workbook(name, rows):
    book = openpyxl.Workbook()
    book.active.title = "Empty"
    sheet = book.create_sheet("Data")
    for row in rows:
        sheet.append(row)
    book.save(name)
    return name


def embedded(image):
    image.save(stream := io.BytesIO(), "PNG")
    return {"bytes": stream.getvalue(), "path": "../../stray.png"}


def test_features_predictions_names_and_label_maps():
    model, x, labels = nn.Linear(2, 3), 5 * torch.randn(30, 2), torch.arange(30) % 3
    path, predicted = save(model, "pt2", x), model(x).argmax(1)
    expected, words = confusion_matrix(labels, predicted).tolist(), ["a;b", "café, noir", "=c"]
    columns = {"x1": x[:, 0].tolist(), "x2": x[:, 1].tolist(), "label": labels.tolist()}
    write_parquet("data.parquet", columns | {"__index_level_0__": list(range(100, 130))})
    assert cli("eval", path, "--data", "data.parquet")["confusion"] == expected

    rows = [
        [*row.tolist(), words[label % 2]] for row, label in zip(x, labels.tolist(), strict=True)
    ]
    rows = [
        [*row[:2], "odd" if label == 2 else row[2]] for row, label in zip(rows, labels, strict=True)
    ]
    write_workbook("data.xlsx", [["Measurements"], [], ["x1", "x2", "Label"], *rows])
    names = write_parquet("names.parquet", {"id": [0, 1, 2], "name": words})
    mapping = write_workbook("map.xlsx", [["odd", 2]])
    result = cli("eval", path, "--data", "data.xlsx", "--labels", names, "--label-map", mapping)
    assert (result["confusion"], result["names"]) == (expected, words)
    assert "Sheet: 'Data'." in result["notes"]

    sides = {"true": labels.tolist(), "predicted": predicted.tolist()}
    write_workbook("p.xlsx", [list(sides), *zip(*sides.values(), strict=True)])
    for name in (write_parquet("p.parquet", sides), "p.xlsx"):
        assert cli("report", name)["confusion"] == expected

    columns["x2"][4] = float("nan")
    assert "line 5" in refused("eval", path, "--data", write_parquet("gap.parquet", columns))


@pytest.mark.parametrize("names", [None, ["green", "red", "blue"], ["x", "y", "z"]])
def test_a_data_set_holds_its_images_and_names_its_classes(names, monkeypatch, tmp_path):
    images = [image for image, _ in scenes([(16, 16)] * 9).values()]
    x, labels = torch.stack([TF.to_tensor(image) for image in images]), [0, 1, 2] * 3
    model = nn.Sequential(nn.Conv2d(3, 2, 3), nn.Flatten(), nn.Linear(392, 3))
    extra = {"moduscope.json": json.dumps({"class_names": names or []})}
    path = save_exported(torch.export.export(model, (x,)), extra_files=extra)
    own = ["red", "green", "blue"]
    features = {"image": {"_type": "Image"}, "label": {"_type": "ClassLabel", "names": own}}
    write_parquet("data.parquet", {"image": [*map(embedded, images)], "label": labels}, features)
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    result = cli("eval", path, "--data", "data.parquet", "--normalisation", "none")
    truth = [names.index(own[label]) for label in labels] if "red" in (names or []) else labels
    assert result["confusion"] == confusion_matrix(truth, model(x).argmax(1)).tolist()
    assert result["names"] == (names or own)
    assert ("paired by their ids" in str(result["warnings"])) == ("x" in (names or []))
    assert not list(scratch.iterdir())
    assert not list(tmp_path.rglob("stray.png"))


def test_masks_and_tags_in_parquet(monkeypatch, tmp_path):
    found = scenes([(20, 14), (17, 19)])
    pairs = [(embedded(image), embedded(with_palette(mask))) for image, mask in found.values()]
    write_parquet(
        "masks.parquet", dict(zip(["pixel_values", "label"], zip(*pairs, strict=True), strict=True))
    )
    options = ["--data", "masks.parquet", "--normalisation", "none"]
    result = cli("eval", save(painter(), "scripted"), *options)
    assert result["confusion"] == confusion_matrix(*pixels_of(painter(), found)).tolist()

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    write_tokenizer()
    path, own = save_reader(Reader(len(TAGS), per_token=True), TAGS), TAGS[::-1]
    words, ids = [["ann", "met", "bo"], ["in", "paris"]], [[0, 1, 2], [3, 0]]
    tags = {"ner_tags": {"_type": "List", "feature": {"_type": "ClassLabel", "names": own}}}
    write_parquet("tags.parquet", {"tokens": words, "ner_tags": ids}, tags)
    rows = [
        {"tokens": w, "ner_tags": [own[i] for i in row]} for w, row in zip(words, ids, strict=True)
    ]
    Path("tags.jsonl").write_text("\n".join(map(json.dumps, rows)))
    packed, plain = (cli("eval", path, "--data", name) for name in ("tags.parquet", "tags.jsonl"))
    assert (packed["confusion"], packed["names"]) == (plain["confusion"], plain["names"])
