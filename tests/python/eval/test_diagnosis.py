"""Suspected labels, maps and slices, against cleanlab, scikit-learn and SciPy."""

import csv
import gzip
from pathlib import Path

import numpy as np
import openpyxl
import pytest
import torch
from cleanlab.filter import find_label_issues
from diagnosis_support import (
    DEMO_DATA,
    DEMO_MODEL,
    NAMES,
    demo_logits,
    f1_of,
    flipped,
    write_planted,
)
from PIL import Image
from safetensors.numpy import load_file
from scipy import special, stats
from sklearn.manifold import TSNE, trustworthiness
from support import cli, refused, save, tensor_file
from torch import nn


def fashion(count):
    if count == 1000:
        return tuple(np.load(DEMO_DATA).values())

    def read(name, start):
        path = Path(f"/usr/share/datasets/fashion-mnist/t10k-{name}-ubyte.gz")
        return np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=start)

    images = read("images-idx3", 16).reshape(-1, 1, 28, 28) / np.float32(255)
    return images, read("labels-idx1", 8).astype(np.int64)


def rows_of(path):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file))


def points_of(*arguments):
    cli("embed", *arguments, "-o", "map.csv")
    return np.array([[float(row["x"]), float(row["y"])] for row in rows_of("map.csv")])


@pytest.mark.parametrize("count", [1000, pytest.param(10_000, marks=pytest.mark.slow)])
def test_flipped_labels_are_found_better_than_by_cleanlab(count):
    images, truth = fashion(count)
    labels, wrong = flipped(truth, 10, seed=0)
    probabilities = special.softmax(demo_logits(images), 1)
    np.save("true.npy", labels)
    np.save("scores.npy", probabilities)
    np.savez("data.npz", image=images, labels=labels)
    theirs = f1_of(np.flatnonzero(find_label_issues(labels, probabilities, n_jobs=1)), wrong)
    for arguments in ["true.npy", "scores.npy"], [DEMO_MODEL, "--data", "data.npz"]:
        suspects = cli("mistakes", *arguments)["suspects"]
        indices, scores = ([one[key] for one in suspects] for key in ("index", "score"))
        print(f"F1 {f1_of(indices, wrong):.3f} against cleanlab's {theirs:.3f}")
        assert f1_of(indices, wrong) > theirs
        assert scores == sorted(scores, reverse=True)
        assert [one["given"] for one in suspects] == labels[indices].tolist()
        mended = [
            one["suggested"] == truth[one["index"]] for one in suspects if wrong[one["index"]]
        ]
        assert np.mean(mended) > 0.85


def test_neighbours_find_what_the_scores_of_a_poor_classifier_cannot():
    truth = np.arange(600) % 3
    labels, wrong = flipped(truth, 3, seed=1)
    x = torch.randn(600, 6) + torch.tensor([1.0, 1, 1, 9, 9, 9]) * torch.eye(3)[truth].repeat(1, 2)
    layer = nn.Linear(6, 3, bias=False)
    layer.weight.data = torch.eye(3, 6)
    data = tensor_file(x=x, labels=torch.tensor(labels))
    suspects = cli("mistakes", save(layer, "pt2", x[:2]), "--data", data)["suspects"]
    assert f1_of([one["index"] for one in suspects], wrong) > 0.95


@pytest.mark.parametrize("skill", [0, 2, 20])
def test_right_labels_are_hardly_suspected_however_good_the_model(skill):
    random = np.random.default_rng(0)
    labels = random.integers(40, size=2000)
    np.save("true.npy", labels)
    np.save("scores.npy", 3 * (random.normal(size=(2000, 40)) + skill * np.eye(40)[labels]))
    assert len(cli("mistakes", "true.npy", "scores.npy")["suspects"]) <= 10


def test_what_suspects_cannot_be_found_from():
    np.save("true.npy", [0, 1, 1])
    assert "each class's score" in refused("mistakes", "true.npy", "true.npy")
    assert "--data" in refused("mistakes", DEMO_MODEL)


@pytest.mark.parametrize("count", [1000, pytest.param(10_000, marks=pytest.mark.slow)])
def test_the_map_is_as_trustworthy_as_scikit_learns(count):
    images, labels = fashion(count)
    np.savez("data.npz", image=images, labels=labels)
    cli(
        "capture",
        DEMO_MODEL,
        "--data",
        "data.npz",
        "--tap",
        "fc",
        "--inputs",
        "-o",
        "f.safetensors",
    )
    features = load_file("f.safetensors")["fc/input"]
    points, theirs = points_of(DEMO_MODEL, "--data", "data.npz"), TSNE().fit_transform(features)
    for neighbours in 5, 30:
        own, peer = (
            trustworthiness(features, one, n_neighbors=neighbours) for one in (points, theirs)
        )
        print(f"trustworthiness {own:.4f} against {peer:.4f} for {neighbours} neighbours")
        assert own > peer - 0.02
    rows = rows_of("map.csv")
    assert list(rows[0]) == ["index", "x", "y", "true", "predicted"]
    assert [int(row["true"]) for row in rows] == labels.tolist()
    assert [int(row["predicted"]) for row in rows] == demo_logits(images).argmax(1).tolist()


@pytest.mark.parametrize("count", [20, 64, 300])
def test_samples_without_clusters_do_not_fall_onto_one_spot(count):
    x = nn.functional.normalize(torch.randn(count, 200))
    points = points_of(
        save(nn.Sequential(nn.Linear(200, 3)), "pt2", x[:2]), "--data", tensor_file(x=x)
    )
    assert len(np.unique(points, axis=0)) == count
    theirs = TSNE(perplexity=min(30, count // 4)).fit_transform(x.numpy())
    assert trustworthiness(x, points) > trustworthiness(x, theirs) - 0.02


def test_a_plain_folder_of_images_has_samples_but_no_labels():
    images, _ = fashion(1000)
    Path("plain").mkdir()
    for index, image in enumerate(images[:9]):
        Image.fromarray((255 * image[0]).round().astype(np.uint8)).save(f"plain/{index}.png")
    cli("capture", DEMO_MODEL, "--data", "plain", "-o", "out.safetensors")
    assert np.allclose(load_file("out.safetensors")["output"], demo_logits(images[:9]), atol=1e-4)
    assert len(points_of(DEMO_MODEL, "--data", "plain")) == 9
    assert "no class folders" in refused("eval", DEMO_MODEL, "--data", "plain")


def test_a_tap_is_mapped_as_it_is_pooled(fmt):
    model = nn.Sequential(nn.Conv1d(2, 6, 1), nn.Tanh(), nn.Flatten(), nn.Linear(24, 3))
    x = torch.randn(200, 2, 4)
    path, data = save(model, fmt, x[:2]), tensor_file(x=x)
    pooled, flat = model[0](x).mean(2).detach(), model[:3](x).detach()
    points = points_of(path, "--data", data, "--tap", "0")
    assert trustworthiness(pooled, points) > 0.97 > trustworthiness(flat, points)
    assert {row["true"] for row in rows_of("map.csv")} == {""}
    assert "--tap names 2" in refused(
        "embed", path, "--data", data, "--tap", "0", "--tap", "1", "-o", "m.csv"
    )


@pytest.mark.parametrize(
    "x", [torch.ones(1, 3), torch.eye(2, 3), torch.ones(50, 3), torch.eye(7, 1)]
)
def test_few_or_equal_samples_get_finite_points(x):
    model = save(nn.Linear(x.shape[1], 2), "scripted")
    points = points_of(model, "--data", tensor_file(x=x, labels=torch.zeros(len(x)).long()))
    assert points.shape == (len(x), 2)
    assert np.isfinite(points).all()


def test_slices_by_a_column_and_by_what_is_measured():
    images, labels, _, is_dark = write_planted()
    logits = demo_logits(images)
    right = logits.argmax(1) == labels
    options = (
        "--slice",
        "camera",
        "--slice",
        "brightness",
        "--html",
        "p.html",
        "--predictions",
        "p.csv",
    )
    slices = cli("eval", DEMO_MODEL, "--data", "planted/list.csv", *options)["slices"]
    by_value = {one["value"]: one for one in slices if one["column"] == "camera"}
    for value, own in ("a", ~is_dark), ("b", is_dark):
        test = stats.binomtest(right[own].sum(), own.sum())
        table = [[right[side].sum(), (~right[side]).sum()] for side in (own, ~own)]
        assert by_value[value] == {
            "column": "camera",
            "value": value,
            "samples": own.sum(),
            "accuracy": pytest.approx(right[own].mean()),
            "interval": pytest.approx(test.proportion_ci(method="wilson")),
            "p_value": pytest.approx(stats.fisher_exact(table, "less").pvalue),
            "worse": value == "b",
        }
    assert slices[0]["value"] == "b"
    brightness = (255 * images.astype(float)).mean((1, 2, 3)).round()
    ranges = [one for one in slices if one["column"] == "brightness"]
    assert sum(one["samples"] for one in ranges) == len(labels)
    for one in ranges:
        low, high = map(float, one["value"].split(" to "))
        assert one["accuracy"] == right[(brightness >= low) & (brightness <= high)].mean()
    page = Path("p.html").read_text()
    assert all(part in page for part in ("Map of the samples", "Bag → Sneaker, ", "camera: b"))

    rows, probabilities = rows_of("p.csv"), special.softmax(logits, 1)
    expected = probabilities[range(len(labels)), labels]
    assert [float(row["true_probability"]) for row in rows] == pytest.approx(expected, abs=1e-4)
    assert [row["true_name"] for row in rows] == [NAMES[label] for label in labels]
    assert "There are image, label, camera, image size" in refused(
        "eval", DEMO_MODEL, "--data", "planted/list.csv", "--slice", "site"
    )


def test_a_column_to_slice_by_is_a_feature_only_if_the_model_needs_it():
    layer, x = nn.Linear(2, 2), torch.randn(400, 2)
    labels, sites = torch.randint(2, (400,)), torch.arange(400) % 25
    lines = [
        f"{a},{site},{b},{label}"
        for (a, b), site, label in zip(x.tolist(), sites, labels, strict=True)
    ]
    Path("data.csv").write_text("\n".join(["a,site,b,label", *lines]))
    arguments = "eval", save(layer, "pt2", x[:2]), "--data", "data.csv", "--slice", "site"
    slices, right = cli(*arguments)["slices"], (layer(x).argmax(1) == labels).double()
    assert [(one["value"], one["accuracy"], one["worse"]) for one in slices] == [
        (str(site), right[sites == site].mean().item(), False) for site in range(25)
    ]
    ranges = cli(*arguments[:-1], "a", "--input-column", "a", "--input-column", "b")["slices"]
    parts = right[x[:, 0].argsort()].view(5, -1).mean(1)
    assert [one["accuracy"] for one in ranges] == pytest.approx(parts.tolist())


def test_a_table_of_corrections_relabels_the_data_that_it_names():
    images, labels = fashion(1000)
    np.savez("data.npz", image=images[:4], labels=labels[:4])
    header = "index,source,label,original_label,data"

    def write(*rows):
        Path("labels.csv").write_text("\n".join([header, *rows]), "utf-8-sig")
        return "eval", DEMO_MODEL, "--data", "labels.csv"

    cli(
        *write("3,data.npz[3],Bag,x,data.npz", "0,data.npz[0],2,x,data.npz"),
        "--predictions",
        "p.csv",
    )
    assert [(row["index"], row["true"]) for row in rows_of("p.csv")] == [("0", "2"), ("3", "8")]
    assert "Did you mean" in refused(*write("3,data.npz[3],Bga,x,data.npz"))
    assert "no longer has" in refused(*write("2,data.npz[3],Bag,x,data.npz"))
    assert "circle" in refused(*write("3,data.npz[3],Bag,x,labels.csv"))


@pytest.mark.parametrize(
    ("form", "separator"), [("utf-8-sig", ";"), ("utf-16", "\t"), ("ascii", "|"), ("xlsx", None)]
)
def test_a_table_of_corrections_is_read_as_a_spreadsheet_saves_it(form, separator):
    images, labels = fashion(1000)
    np.savez("data.npz", image=images[:4], labels=labels[:4])
    rows = [
        ["Reviewed", "", "", "", ""],
        ["Data", "Index", "Label", "Source", "Original label"],
        ["data.npz", 3, "bag", "data.npz[3]", "x"],
    ]
    path = Path("labels.csv" if separator else "labels.xlsx")
    if separator:
        path.write_text("\r\n".join(separator.join(map(str, row)) for row in rows), form)
    else:
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(path)
    cli("eval", DEMO_MODEL, "--data", path, "--predictions", "p.csv")
    assert [(row["index"], row["true"]) for row in rows_of("p.csv")] == [("3", "8")]


def test_other_tables_may_have_such_words_in_their_header():
    layer, x = torch.nn.Linear(1, 2), torch.randn(2, 1)
    Path("data.csv").write_text("index,source,dataset,original_label,a,label\n0,web,v1,1,0.5,0\n")
    options = "--data", "data.csv", "--input-column", "a", "--label-column", "label"
    assert cli("eval", save(layer, "pt2", x), *options)["samples"] == 1
