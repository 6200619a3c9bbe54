"""Data as torchvision and Pillow read it, and metrics as scikit-learn computes them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from metrics_support import Same, assert_metrics, predictions
from nets import Forward, twins
from PIL import Image
from safetensors.torch import load_file
from support import ROOT, call, cli, load, refused, save, tensor_file
from torch import nn
from torchvision import datasets, transforms


@pytest.mark.parametrize("seed", range(6))
def test_metrics_equal_scikit_learn(seed):
    random = np.random.default_rng(seed)
    classes, samples = random.integers(2, 14), random.integers(2, 60)
    scores = random.normal(size=(samples, classes)).astype("float32")
    scores[:, random.integers(classes)] = -9  # never predicted
    truth = random.choice(random.integers(classes, size=classes), samples).tolist()
    names = [f"clàss {'x' * i}!" for i in range(classes)] if seed % 2 else None
    np.savez("data.npz", x=scores, labels=truth)
    Path("names.txt").write_text("\n".join(names or ["unused"]))
    arguments = "eval", save(Same(), "scripted"), "--data", "data.npz", "--batch-size", 7
    arguments += ("--labels", "names.txt") if names else ()
    text = assert_metrics(cli(*arguments), truth, scores.argmax(1).tolist(), names)
    assert text in call(*arguments).stdout


WRITERS = {
    "stored": lambda x, y: np.savez("data", x=x, labels=y),
    "compressed": lambda x, y: np.savez_compressed("data", pictures=x, labels=y.astype("uint8")),
    "float64, column of labels": lambda x, y: np.savez(
        "data", x=x.astype(float), y=y[:, None] * 1.0
    ),
    "fortran order": lambda x, y: np.savez("data", x=np.asfortranarray(x), labels=y),
    "big-endian": lambda x, y: np.savez("data", x=x.astype(">f4"), labels=y.astype(">i2")),
    "with text": lambda x, y: np.savez("data", x=x, labels=y, files=np.array(["a"] * len(y))),
    "safetensors": lambda x, y: tensor_file(x=torch.tensor(x), labels=torch.tensor(y)).rename(
        "data.npz"
    ),
}


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_tensor_files(write):
    model, example = twins()
    x, truth = 9 * torch.randn(23, 3, 8, 8) * torch.randn(23, 3, 1, 1), torch.randint(5, (23,))
    write(x.numpy(), truth.numpy())
    path = save(model, "pt2", example)
    result = cli("eval", path, "--data", "data.npz", "--batch-size", 5, "--predictions", "p.csv")
    confidence, predicted = model(x).softmax(1).max(1)
    assert_metrics(result, truth.tolist(), predicted.tolist())
    assert list(predictions()[0])[:5] == ["index", "true", "predicted", "confidence", "source"]
    assert [int(row["predicted"]) for row in predictions()] == predicted.tolist()
    assert [float(r["confidence"]) for r in predictions()] == pytest.approx(
        confidence.tolist(), 1e-4
    )


def test_ignored_labels_and_logits_among_other_outputs():
    model = Forward(lambda _, x: {"loss": x.sum(), "hidden": -x, "logits": x})
    x, truth = torch.randn(9, 3), torch.tensor([0, 1, -100] * 3)
    result = cli("eval", save(model, "pt2", x), "--data", tensor_file(x=x, labels=truth))
    assert_metrics(result, truth[truth >= 0].tolist(), x.argmax(1)[truth >= 0].tolist())
    assert any("3 samples" in note for note in result["notes"])


def write_images(classes, sizes=((40, 30), (21, 55), (33, 33))):
    random = np.random.default_rng(0)
    for name in classes:
        Path("images", name).mkdir(parents=True)
        for index, size in enumerate(sizes):
            coarse = Image.fromarray(random.integers(256, size=(5, 5, 3), dtype="uint8"))
            coarse.resize(size).save(f"images/{name}/{index}.{['png', 'JPG'][index % 2]}")


def pixels(source, *options):
    flag = "--data" if Path(source).is_dir() else "--input"
    cli("capture", save(Same(), "scripted"), flag, source, *options, "-o", "o.safetensors")
    return load_file("o.safetensors")["output"].clone()


@pytest.mark.parametrize(("resize", "crop"), [(16, 13), (64, 61), (None, 36), (20, 25)])
def test_preprocessing_equals_torchvision_to_the_bit(resize, crop):
    write_images(["a", "b"])
    steps = [transforms.Resize(resize)] if resize else []
    steps += [transforms.CenterCrop(crop), transforms.ToTensor()]
    steps += [transforms.Normalize((0.1, -0.2, 0.3), (0.5, 0.6, 0.7))]
    expected = [x for x, _ in datasets.ImageFolder("images", transforms.Compose(steps))]
    options = ["--crop", crop, "--mean", "0.1,-0.2,0.3", "--std", "0.5,0.6,0.7"]
    options += ["--resize", resize or 0]
    assert torch.equal(pixels("images", *options), torch.stack(expected))


@pytest.mark.parametrize(
    "name", ["L.jpg", "CMYK.jpg", "RGB.jpg", "1.png", "P.png", "LA.png", "RGBA.png"]
)
def test_colour_modes_equal_pillow(name):
    noise = np.random.default_rng(0).integers(256, size=(17, 19, 4), dtype="uint8")
    mode = Path(name).stem
    Image.frombytes("CMYK" if mode == "CMYK" else "RGBA", (19, 17), noise).convert(mode).save(
        name, progressive=True
    )
    expected = transforms.ToTensor()(Image.open(name).convert("RGB"))
    assert torch.equal(pixels(name)[0], expected)


def test_png_suite(samples):
    files = sorted((samples / "images").glob("*.png"))
    assert files
    for file in files:
        image = Image.open(file)
        if image.mode == "I;16":  # Pillow would clip these
            image = Image.fromarray((np.asarray(image) >> 8).astype("uint8"))
        assert torch.equal(pixels(file)[0], transforms.ToTensor()(image.convert("RGB"))), file


def test_class_folders(fmt):
    write_images(["1", "10", "2", "=cmd,x", "é"])
    model, _ = twins()
    steps = transforms.Compose(
        [transforms.Resize(8), transforms.CenterCrop(8), transforms.ToTensor()]
    )
    folder = datasets.ImageFolder("images", steps)
    x = (torch.stack([image for image, _ in folder]) - 0.5) / 0.01
    shutil.copytree("images/1", "images/.ipynb_checkpoints")
    Path("images/1/._0.png").write_text("resource fork")
    Path("images/2/cut.jpg").write_bytes(Path("images/2/1.JPG").read_bytes()[:-40])

    options = "--resize", 8, "--crop", 8, "--mean", 0.5, "--std", 0.01, "--predictions", "p.csv"
    result = cli("eval", save(model, fmt, x[:2].clone()), "--data", "images", *options)
    assert_metrics(result, folder.targets, model(x).argmax(1).tolist(), folder.classes)
    assert any("2/cut.jpg" in warning for warning in result["warnings"])
    sources = [str(Path(file).relative_to("images")) for file, _ in folder.samples]
    assert [row["source"] for row in predictions()] == [s.replace("=", "'=") for s in sources]


def test_images_of_different_sizes_need_no_crop():
    write_images(list("abcde"))
    model, _ = twins()
    folder = datasets.ImageFolder("images", transforms.ToTensor())
    expected = [model(image[None] / 0.02).argmax().item() for image, _ in folder]
    result = cli("eval", save(model, "scripted"), "--data", "images", "--std", 0.02)
    assert_metrics(result, folder.targets, expected, folder.classes)


NAMES = ["ant", "bee", "cat", "dog/wolf", "eel"]
NAME_FILES = {
    "lines": "\r\n".join(NAMES).encode("utf-8-sig"),
    "utf-16": "\n".join(NAMES).encode("utf-16"),
    "list": json.dumps(NAMES).encode(),
    "id to name": json.dumps(dict(enumerate(NAMES))).encode(),
    "name to id": json.dumps({name: i for i, name in enumerate(NAMES)}).encode(),
    "imagenet": json.dumps({i: [f"n{i}", name] for i, name in enumerate(NAMES)}).encode(),
    "config": json.dumps({"hidden": 3, "id2label": dict(enumerate(NAMES))}).encode(),
}


@pytest.mark.parametrize("content", NAME_FILES.values(), ids=NAME_FILES)
def test_folders_are_mapped_by_name(content):
    write_images(["Dog_wolf", "bee"])
    Path("names").write_bytes(content)
    model, x = twins()
    options = "--data", "images", "--labels", "names", "--predictions", "p.csv"
    result = cli("eval", save(model, "traced", x), *options)
    assert [row["true"] for row in predictions()] == ["3"] * 3 + ["1"] * 3
    assert result["names"] == [NAMES[i] for i in result["labels"]]


def test_doubtful_mappings_are_refused():
    write_images(["1", "10", "2"])
    model, x = twins()
    arguments = "eval", save(model, "traced", x), "--data", "images", "--normalisation", "none"
    assert "--label-map" in refused(*arguments)
    Path("names").write_text("1\n2\n11")
    assert "folder 10" in refused(*arguments, "--labels", "names")


def test_grey_model_gets_grey_images():
    write_images(["a"], sizes=[(28, 28)])
    model = nn.Sequential(nn.Conv2d(1, 1, 1, bias=False))
    nn.init.ones_(model[0].weight)
    path = save(model, "scripted", name="grey")
    cli("capture", path, "--data", "images", "-o", "o.safetensors")
    expected = transforms.ToTensor()(Image.open("images/a/0.png").convert("L"))
    assert torch.equal(load_file("o.safetensors")["output"][0], expected)


def test_demo_is_small_accurate_and_equal_to_python():
    model, data = (
        ROOT / "resources/demo" / name for name in ("fashion_resnet.pt2", "fashion_test.npz")
    )
    assert model.stat().st_size + data.stat().st_size < 3_000_000
    arrays = np.load(data)
    result = cli("eval", model, "--data", data)
    predicted = load(model)(torch.tensor(arrays["image"])).argmax(1).tolist()
    assert_metrics(result, arrays["labels"].tolist(), predicted, result["names"])
    assert result["samples"] == 1000
    assert result["accuracy"] >= 0.9
    assert result["names"][-1] == "Ankle boot"
