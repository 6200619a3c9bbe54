"""Folders and lists of masks, against Pillow and scikit-learn."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from mask_support import COLOURS, painter, pixels_of, scenes, with_palette, write_scenes
from PIL import Image
from sklearn import metrics
from support import cli, refused, save
from torchvision.transforms import functional as TF

SIZES = [(40, 30), (40, 30), (23, 37), (31, 31)]
PLAIN = ["--normalisation", "none"]


def assert_figures(result, truth, predicted):
    assert result["task"] == "segmentation"
    assert result["confusion"] == metrics.confusion_matrix(truth, predicted).tolist()
    assert result["iou"] == pytest.approx(metrics.jaccard_score(truth, predicted, average=None))
    assert result["dice"] == pytest.approx(metrics.f1_score(truth, predicted, average=None))
    mean = metrics.jaccard_score(truth, predicted, average="macro")
    assert result["mean_iou"] == pytest.approx(mean)


def evaluate(model, *options, data="data"):
    return cli("eval", save(model, "scripted"), "--data", data, *options)


@pytest.mark.parametrize(
    ("ending", "encode"),
    [
        (".png", with_palette),
        ("_mask.png", Image.fromarray),
        (".PNG", lambda mask: Image.fromarray(mask.astype(np.uint16))),
        (".png", lambda mask: Image.fromarray(mask).convert("RGBA")),
        (".tif", Image.fromarray),
        (".tif", with_palette),
        (".tif", lambda mask: Image.fromarray(mask.astype(np.uint16))),
        (".bmp", with_palette),
        (".pgm", Image.fromarray),
    ],
)
def test_masks_in_any_form_keep_their_ids(ending, encode):
    found = scenes(SIZES)
    found["scene 0"][1][:3] = 255
    write_scenes(found, ending=ending, encode=encode)
    result = evaluate(painter(), *PLAIN)
    assert_figures(result, *pixels_of(painter(), found))
    assert result["ignored"] == 3 * 40


@pytest.mark.parametrize("ending", [".png", ".gif", ".tif", ".jpg", "_gt.png"])
def test_white_is_the_second_of_two_classes(ending):
    found = scenes(SIZES, classes=2)
    mode = "1" if ending == "_gt.png" else "L"
    write_scenes(
        found, ending=ending, encode=lambda mask: Image.fromarray(255 * mask).convert(mode)
    )
    assert_figures(evaluate(painter(2), *PLAIN), *pixels_of(painter(2), found))
    if mode == "L" and ending != ".gif":  # Pillow gives a GIF the indices 0 and 1
        message = refused("eval", save(painter(), "scripted"), "--data", "data", *PLAIN)
        assert ("Save the masks as PNG" if ending == ".jpg" else "black and white") in message


def test_colours_need_a_label_map():
    found, colours = scenes(SIZES), COLOURS.astype(np.uint8)
    write_scenes(found, encode=lambda mask: Image.fromarray(colours[mask]))
    assert "#dc2828" in refused("eval", save(painter(), "scripted"), "--data", "data", *PLAIN)
    ids = json.dumps({"20": 0, "#dc2828": 1, "#28c83c": 2, "#323ce6": 3})
    assert_figures(evaluate(painter(), *PLAIN, "--label-map", ids), *pixels_of(painter(), found))


@pytest.mark.parametrize(("resize", "crop"), [(17, 0), (50, 33), (20, 29)])
def test_masks_follow_their_images(resize, crop):
    def fit(image, is_mask):
        image = TF.resize(image, resize, Image.NEAREST if is_mask else Image.BILINEAR)
        if crop and is_mask:  # what the crop adds does not count
            return 255 - np.asarray(TF.center_crop(Image.eval(image, lambda v: 255 - v), crop))
        return TF.center_crop(image, crop) if crop else image

    write_scenes(found := scenes(SIZES))
    result = evaluate(painter(), *PLAIN, "--resize", resize, "--crop", crop)
    assert_figures(result, *pixels_of(painter(), found, fit))


def test_a_model_of_one_size_sees_whole_images_and_its_normalisation_is_found():
    write_scenes(found := scenes(3 * SIZES))
    result = cli("eval", save(painter(), "pt2", torch.zeros(2, 3, 24, 32)), "--data", "data")
    fit = lambda image, mask: image.resize((32, 24), Image.NEAREST if mask else Image.BILINEAR)  # noqa: E731
    assert_figures(result, *pixels_of(painter(), found, fit))


def test_pascal_voc_and_a_table_of_pairs():
    found = scenes(SIZES)
    write_scenes(found, "voc/JPEGImages", "voc/SegmentationClass")
    chosen = {name: found[name] for name in ("scene 1", "scene 2")}
    (lists := Path("voc/ImageSets/Segmentation")).mkdir(parents=True)
    (lists / "val.txt").write_text("\r\n".join(chosen))
    (lists / "trainval.txt").write_text("\n".join(found))
    rows = [f"SegmentationClass\\{name}.png;JPEGImages\\{name}.png" for name in chosen]
    Path("voc/pairs.csv").write_text("\n".join(["Mask;Image", *rows]))
    for data, expected in (
        ("voc", chosen),
        (lists / "trainval.txt", found),
        ("voc/pairs.csv", chosen),
    ):
        assert_figures(evaluate(painter(), *PLAIN, data=data), *pixels_of(painter(), expected))


def test_bad_masks_are_named():
    write_scenes(found := scenes(4 * SIZES))
    Path("data/masks/scene 0.png").rename("data/masks/other.png")
    Path("data/masks/scene 1.png").write_bytes(Path("data/masks/scene 1.png").read_bytes()[:830])
    with_palette(found["scene 3"][1]).save("data/masks/scene 2.png")
    result = evaluate(painter(), *PLAIN)
    causes = ["it has no mask", "its mask masks/scene 1.png: damaged", "scene 2.png has 31"]
    for number, (line, cause) in enumerate(zip(sorted(result["unreadable"]), causes, strict=True)):
        assert line.startswith(f"images/scene {number}.png")
        assert cause in line
    assert "without an image: masks/other.png" in str(result["warnings"])
    assert_figures(result, *pixels_of(painter(), dict(list(found.items())[3:])))

    with_palette(found["scene 5"][1] * 3).save("data/masks/scene 5.png")
    message = refused("eval", "model.pt", "--data", "data", *PLAIN)
    assert "scene 5.png" in message
    assert "has only 4 classes" in message
