"""Which class a label is: names, their encodings, lists of them, and a guessed order."""

import json
import shlex
import shutil
import unicodedata
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch
from data_support import column, evaluated
from metrics_support import Same
from PIL import Image
from scipy.optimize import linear_sum_assignment
from shades import SHADES, SORTED, Shades, pictures, write_folders
from sklearn.metrics import confusion_matrix
from support import call, cli, refused, save
from torch import nn

EXAMPLE = torch.zeros(2, 3, 8, 8)


def offered(message):
    """The option at the end of a message, as a shell would pass it on."""
    return shlex.split(message[message.rindex("--label-map '") :])


def table(labels, predicted, classes, encoding="utf-8"):
    """Data for Same(), which predicts `predicted`."""
    rows = [",".join([*(f"x{i}" for i in range(classes)), "label"])]
    for label, one in zip(labels, predicted, strict=True):
        rows.append(",".join([*map(str, np.eye(classes, dtype=int)[one]), f'"{label}"']))
    Path("data.csv").write_text("\n".join(rows), encoding)
    return save(Same(), "scripted"), "data.csv"


def ids_of(labels, names):
    Path("names.json").write_text(json.dumps(names))
    data = table(labels, [0] * len(labels), len(names))
    return column(evaluated(*data, "--labels", "names.json")[1], "true")


@pytest.mark.parametrize(
    ("labels", "names", "ids"),
    [
        (["A-", "A+", "A"], ["A", "A+", "A-"], [2, 1, 0]),
        (["C#", "C++", "c"], ["C", "C++", "C#"], [2, 1, 0]),
        (["Turkey", "turkey"], ["turkey", "Turkey"], [1, 0]),
        (["ÉCLAIR", "Ice_Cream", "STRASSE"], ["ice cream", "éclair", "Straße"], [1, 0, 2]),
        ([unicodedata.normalize("NFD", "한국"), "日本"], ["日本", "한국"], [1, 0]),
    ],
)
def test_names_match_exactly_and_then_loosely(labels, names, ids):
    assert ids_of(labels, names) == ids


def test_a_loose_match_with_two_classes_is_refused():
    Path("names.txt").write_text("turkey\nTurkey")
    model, data = table(["TURKEY"], [0], 2)
    assert "TURKEY" in refused("eval", model, "--data", data, "--labels", "names.txt")


@pytest.mark.parametrize(
    "text",
    [
        "2 big cat\n0 dog\n1 owl\n",
        "0: dog\n1: owl\n2: big cat\n",
        "ClassId,SignName\n1,owl\n0,dog\n2,big cat\n",
        "name\tid\nbig cat\t2\nowl\t1\ndog\t0\n",
        "{0: 'dog',\n 1: \"owl\",\n 2: 'big cat'}",
        "['dog', 'owl', 'big cat']",
        '"dog"\n"owl"\n"big cat"\n',
        "dog, owl, big cat\n",
        "```csv\nid,name\n0,dog\n1,owl\n2,big cat\n```\n",
        "names:\n  0: dog\n  1: owl\n  2: big cat\n",
    ],
)
def test_class_lists(text):
    Path("classes.txt").write_text(text)
    result, rows = evaluated(
        *table(["owl", "big cat", "dog"], [1, 2, 0], 3), "--labels", "classes.txt"
    )
    assert (result["names"], column(rows, "true")) == (["dog", "owl", "big cat"], [1, 2, 0])


def test_names_for_another_number_of_classes_are_not_put_on_ids():
    Path("names.txt").write_text("cat\ndog")
    result, _ = evaluated(*table([1, 2], [1, 2], 3), "--labels", "names.txt")
    assert (result["labels"], result["names"]) == ([1, 2], ["1", "2"])


def test_a_missing_folder_stops_and_offers_the_order():
    model = save(Shades(order=SORTED), "pt2", EXAMPLE)
    arguments = "eval", model, "--data", write_folders(names=["dusk", "night", "snow"])
    message = refused(*arguments)
    assert "has 4 classes, but the data has 3" in message
    result = cli(*arguments, *offered(message))
    assert (result["accuracy"], result["labels"]) == (1, [0, 2, 3])


def test_folders_in_another_order_and_an_unknown_normalisation(fmt):
    arguments = "eval", save(Shades("imagenet"), fmt, EXAMPLE), "--data", write_folders()
    option = offered(refused(*arguments))
    assert json.loads(option[1]) == {name: index for index, name in enumerate(SHADES)}
    assert cli(*arguments, *option)["accuracy"] == 1


@pytest.mark.parametrize(
    ("mapping", "ids"),
    [
        ({"a": 3, "c": 0, "d": 1}, [3, 2, 0, 1]),  # an order from data that lacked b
        ({"a": 1, "b": 0}, [1, 0, 2, 3]),
        ({"d": 0}, [0, 1, 2, 0]),  # a merge
    ],
)
def test_labels_that_a_map_leaves_out_take_the_ids_that_it_leaves(mapping, ids):
    result, rows = evaluated(*table("abcd", ids, 4), "--label-map", json.dumps(mapping))
    assert column(rows, "true") == ids
    assert result["names"] == ["abcd"[ids.index(one)] for one in sorted(set(ids))]


def test_a_trial_asks_about_a_better_order():
    model, data = save(Shades(), "pt2", EXAMPLE), write_folders()
    option = offered(refused("trial", model, "--data", data))
    assert json.loads(option[1]) == {name: index for index, name in enumerate(SHADES)}


def test_a_class_without_a_name_is_pointed_out():
    Path("names.txt").write_text("boot\n1\nbag")
    model, data = table(["boot", "coat", "bag"], [0, 1, 2], 3)
    message = refused("eval", model, "--data", data, "--labels", "names.txt")
    assert "No name is known for class 1." in message


@pytest.mark.parametrize("seed", range(3))
def test_the_order_offered_is_the_best_assignment(seed):
    random = np.random.default_rng(seed)
    classes = [5, 12, 30][seed]
    truth = np.arange(40 * classes) % classes
    order = np.roll(np.arange(classes), 1 + seed)
    predicted = np.where(random.random(len(truth)) < 0.6, order[truth], random.permutation(truth))
    names = [f"it's {index:02}" for index in range(classes)]
    model, data = table([names[index] for index in truth], predicted, classes)
    found = json.loads(offered(refused("eval", model, "--data", data))[1])
    _, best = linear_sum_assignment(confusion_matrix(truth, predicted), maximize=True)
    assert found == dict(zip(names, best.tolist(), strict=True))


def test_a_weak_model_or_a_given_order_is_not_questioned():
    random = np.random.default_rng(0)
    truth = np.arange(200) % 4
    assert evaluated(*table(np.array(list("abcd"))[truth], random.permutation(truth), 4))[0][
        "samples"
    ]
    Path("names.txt").write_text("a\nb\nc\nd")
    shifted = table(np.array(list("abcd"))[truth], (truth + 1) % 4, 4)
    assert evaluated(*shifted, "--labels", "names.txt")[0]["accuracy"] == 0


def test_a_stray_prediction_of_an_absent_class_is_a_mistake_and_no_order():
    classes = torch.arange(12.0)
    nearest = nn.Sequential(nn.Conv2d(3, 12, 8), nn.Flatten())
    nearest[0].weight.data[:] = 2 * classes.view(-1, 1, 1, 1) / (3 * 8 * 8)
    nearest[0].bias.data[:] = -classes.square()
    for label, grey in enumerate([*range(9), 11]):
        Path(f"images/{label}").mkdir(parents=True)
        Image.new("L", (8, 8), grey).save(f"images/{label}/1.png")
    Path("names.txt").write_text("\n".join("abcdefghijkl"))
    result = cli("eval", save(nearest, "pt2", EXAMPLE), "--data", "images", "--labels", "names.txt")
    assert result["accuracy"] == 0.9
    assert any("(90.0% right), against" in note for note in result["notes"])


@pytest.mark.parametrize(
    ("name", "header", "row", "options"),
    [
        ("labels.csv", "id,breed", "{i:03},{name}", ()),
        ("train.csv", "image_id,label", "{i:03}.png,{id}", ()),
        ("val.txt", "", "train/{i:03}.png {id}", ()),
        ("val_annotations.txt", "", "{i:03}.png\t{name}\t0\t{id}\t7\t7", ()),
        ("metadata.csv", "image_id,dx,site,age", "{i:03},{name},arm,4{id}", ()),
        ("lists/val.txt", "", "{i:03}.png\t{id}", ("--images", "train")),
    ],
)
def test_lists_of_images(name, header, row, options):
    images, labels = pictures(2)
    Path("train").mkdir()
    Path("lists").mkdir()
    for index, image in enumerate(images):
        Image.fromarray(image).save(f"train/{index:03}.png")
    rows = [row.format(i=i, id=label, name=[*SHADES][label]) for i, label in enumerate(labels)]
    Path(name).write_text("\n".join([header, *rows]).strip())
    Path("names.txt").write_text("\n".join(SHADES))
    options += "--labels", "names.txt", "--normalisation", "half"
    result, rows = evaluated(save(Shades(), "pt2", EXAMPLE), name, *options)
    assert (column(rows, "true"), result["accuracy"]) == (labels.tolist(), 1)


def test_two_folders_with_the_listed_images_are_a_question():
    Path("train").mkdir()
    Image.fromarray(pictures()[0][0]).save("train/7.png")
    shutil.copytree("train", "test")
    Path("labels.csv").write_text("id,label\n7,0\n")
    assert "--images" in refused("eval", save(Shades(), "pt2", EXAMPLE), "--data", "labels.csv")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32"])
def test_unicode_in_any_form(encoding):
    result, _ = evaluated(*table(["café", "猫"], [0, 1], 2, encoding))
    assert result["names"] == ["café", "猫"]


@pytest.mark.parametrize(
    ("encoding", "names"),
    [("cp1252", ["café", "thé"]), ("cp1251", ["кошка", "собака"]), ("shift_jis", ["犬", "猫"])],
)
def test_another_encoding_is_named_and_never_garbled(encoding, names):
    model, data = table(names * 20, [0, 1] * 20, 2, encoding)
    assert "UTF-8" in refused("eval", model, "--data", data)


def test_eval_and_report_read_labels_alike():
    labels = ["Big_Cat", "<=50K", ">50K", "big cat"]
    Path("names.txt").write_text(">50K\nbig cat\n<=50K")
    result, _ = evaluated(*table(labels, [1, 0, 0, 2], 3), "--labels", "names.txt")
    pairs = zip(labels, ["big cat", ">50K", ">50K", "<=50K"], strict=True)
    Path("p.jsonl").write_text(
        "\n".join(json.dumps({"label": a, "prediction": b}) for a, b in pairs)
    )
    report = cli("report", "p.jsonl", "--labels", "names.txt")
    assert (report["names"], report["confusion"]) == (result["names"], result["confusion"])
    assert result["confusion"] == confusion_matrix([1, 2, 0, 1], [1, 0, 0, 2]).tolist()


def write_workbook(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("[Content_Types].xml", "<Types/>")
        archive.writestr("xl/workbook.xml", "<workbook/>")


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.parquet", b"PAR1\x15\x04\0\0PAR1", "Parquet"),
        ("a.xlsx", None, "Excel"),
        ("a.wav", b"RIFF\x24\0\0\0WAVEfmt \x10\0\0\0", "sound"),
        ("a.json", b'{"images": [], "annotations": [], "categories": []}', "COCO"),
    ],
)
def test_foreign_data_is_called_by_its_name(name, content, words):
    Path(name).write_bytes(content) if content else write_workbook(name)
    assert words in refused("eval", save(Shades(), "pt2", EXAMPLE), "--data", name)


def test_as_many_classes_as_imagenet_21k():
    classes = 21_843
    truth = np.arange(50_000) % classes
    predicted = np.where(np.arange(50_000) % 5, truth, (7 * truth + 1) % classes)
    Path("p.csv").write_text("true,predicted\n" + "\n".join(map("{},{}".format, truth, predicted)))
    result = call("report", "p.csv", "--report", "report.txt")
    assert f"Accuracy {100 * np.mean(truth == predicted):.2f}%" in result.stdout
    assert len(Path("report.txt").read_text().splitlines()) == classes + 6
