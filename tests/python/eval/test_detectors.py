"""Detectors on COCO's and YOLO's files, against their own libraries and pycocotools."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
import torchvision
import transformers as hf
from box_support import (
    NAMES,
    Finder,
    annotation,
    assert_as_pycocotools,
    rectangles,
    write_coco,
    write_yolo,
    written,
)
from PIL import Image
from rank_support import result_of
from support import cli, recipe, refused, save, save_exported
from torch import nn
from torchvision.transforms.functional import to_tensor

SQUARE = torch.zeros(1, 3, 96, 96)
ALL_FOUND = [[4, 0, 0, 0], [0, 4, 0, 0], [0, 0, 5, 0], [0, 0, 0, 0]]


def found_by(model, data, *options):
    result = cli("eval", model, "--data", data, "--predictions", "found.json", *options)
    return result, json.loads(Path("found.json").read_text())


@pytest.mark.parametrize("form", ["lists", "queries", "v5", "v8", "v8 in fractions", "v10"])
@pytest.mark.parametrize("fmt", ["pt2", "traced"])
def test_boxes_follow_the_image_through_stretching_and_letterboxing(form, fmt):
    scenes = rectangles()
    truth = write_coco(scenes)
    result, found = found_by(save(Finder(form), fmt, SQUARE), truth)
    assert result["confusion"] == ALL_FOUND
    assert ("fit into 96" in result["preprocessing"]["steps"]) == form.startswith("v")
    assert_as_pycocotools(result, truth, "found.json")
    for one in (one for one in found if one["score"] > 0.25):
        expected = scenes[one["image_id"] - 7][1][one["category_id"] - 1]
        assert one["bbox"] == pytest.approx(expected, abs=2.5)


def test_a_crop_cuts_the_true_boxes_too():
    scenes = rectangles([(300, 96)] * 4)
    model = save(Finder("lists"), "pt2", SQUARE)
    result = cli("eval", model, "--data", write_coco(scenes), "--resize", 96, "--crop", 96)
    assert (result["map"], np.sum(result["confusion"])) == (pytest.approx(1), 3)


@pytest.mark.parametrize(
    "data", ["yolo/data.yaml", "yolo", "coco", "coco/annotations/instances_val.json"]
)
def test_each_layout_gives_the_same(data):
    write_yolo(rectangles())
    write_coco(rectangles(), "coco/annotations", ids=(2, 40, 90), images="../val")
    result = cli("eval", save(Finder("v8"), "pt2", SQUARE), "--data", data)
    assert (result["confusion"], result["names"]) == (ALL_FOUND, [*NAMES, "background"])


def test_yolo_as_roboflow_and_hand_tools_write_it():
    scenes = rectangles()
    write_yolo(scenes)
    Path("yolo/data.yaml").write_text(
        "val: ../images/val\r\nnames:\r\n  0: a\r\n  1: b\r\n  2: c\r\n"
    )
    label = Path("yolo/labels/val/0.txt")
    outlines = [
        f"{c}\t{x / 120} {y / 80} {(x + w) / 120} {y / 80} {x / 120} {(y + h) / 80} \r\n\r\n"
        for c, (x, y, w, h) in scenes[0][1].items()
    ]
    label.write_text("".join(outlines), "utf-8-sig")
    Image.new("RGB", (50, 50)).save("yolo/images/val/bare.png")
    model = save(Finder("v8"), "pt2", SQUARE)
    result = cli("eval", model, "--data", "yolo/data.yaml")
    assert (result["confusion"], result["samples"]) == (ALL_FOUND, 7)
    assert "bare.png" in result["warnings"][0]
    for text, cause in [
        ("\n0 50 40 20 20", "labels/val/0.txt: line 2: the box lies outside its image"),
        ("7 .5 .5 .1 .1", "labels/val/0.txt: line 1 has the class 7, which has no name"),
        ("cat .5 .5 .1 .1", "line 1: 'cat' is not a number"),
    ]:
        label.write_text(text)
        assert cause in refused("eval", model, "--data", "yolo/data.yaml")


@pytest.mark.parametrize(
    ("first", "ids"), [(1, (1, 2, 3)), (0, (1, 2, 3)), (1, (0, 1, 2)), (5, (5, 6, 7))]
)
def test_the_numbering_and_the_normalisation_are_measured(first, ids):
    model = save(Finder("lists", first, mean=0.5, std=0.5), "pt2", SQUARE)
    result = cli("eval", model, "--data", write_coco(rectangles(), ids=ids))
    assert (result["confusion"], result["labels"][0]) == (ALL_FOUND, first)
    assert (result["preprocessing"]["mean"], result["preprocessing"]["from"]) == (
        [0.5] * 3,
        "measured",
    )


def test_classes_in_an_unknown_order_are_a_question():
    model, data = save(Finder("lists", 7), "pt2", SQUARE), write_coco(rectangles())
    assert "--label-map" in refused("eval", model, "--data", data)
    ids = json.dumps({name: 7 + place for place, name in enumerate(NAMES)})
    assert cli("eval", model, "--data", data, "--label-map", ids)["confusion"] == ALL_FOUND


def test_classes_go_by_the_names_that_ultralytics_records():
    data = write_coco(rectangles(), ids=(9, 5, 1))
    settings = {"config.txt": json.dumps({"names": dict(enumerate(NAMES))})}
    torch.jit.trace(Finder("v8"), SQUARE).save("yolo.torchscript", _extra_files=settings)
    assert cli("eval", "yolo.torchscript", "--data", data)["confusion"] == ALL_FOUND
    data.write_text(data.read_text().replace("green", "lime"))
    assert "the category 'lime'" in refused("eval", "yolo.torchscript", "--data", data)


def test_bad_images_are_named_and_other_models_refused():
    data = write_coco(rectangles())
    Path("data/1.png").unlink()
    Image.new("RGB", (9, 9)).save("data/2.png")
    result = cli("eval", save(Finder("lists"), "pt2", SQUARE), "--data", data)
    assert [cause[:5] for cause in result["unreadable"]] == ["1.png", "2.png"]
    assert "its boxes are for 96" in result["unreadable"][1]
    assert (result["samples"], result["map50"]) == (4, pytest.approx(1))
    classifier = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(3, 3))
    assert "the model gives none" in refused(
        "eval", save(classifier, "pt2", SQUARE), "--data", data
    )


def test_edits_sweeps_and_ranks(ranks):
    model, data = save(Finder("v8"), "pt2", SQUARE), write_coco(rectangles())
    _, steps = recipe({"op": "ablate", "select": "colours", "channels": "1"})
    first, second = cli("compare", model, "--data", data, "--variant", steps)["runs"]
    assert (second["fixed"], second["broken"], second["confusion"][1]) == (0, 4, [0, 0, 0, 4])
    assert second["map50"] == pytest.approx(2 / 3)
    sweep = cli(
        "sweep",
        model,
        "--data",
        data,
        "--op",
        "ablate",
        "--select",
        "colours",
        "--set",
        "channels=1",
    )
    assert (sweep["map"], sweep["modules"][0]["map"]) == (first["map"], second["map"])
    together = result_of([ranks.start(rank, 2, model, "--data", data) for rank in range(2)])
    assert (together["map"], together["confusion"]) == (first["map"], first["confusion"])


def annotated_by(predict, files, categories, best=3):
    """The library's own results, and annotations that are the best few of them, moved a little."""
    coco, results = {"images": [], "annotations": [], "categories": categories}, []
    for number, file in enumerate(files):
        image = Image.open(file).convert("RGB")
        size = {"width": image.width, "height": image.height}
        coco["images"].append({"id": number, "file_name": str(Path(file).resolve()), **size})
        with torch.no_grad():
            found = predict(image)
        boxes = torchvision.ops.box_convert(found["boxes"], "xyxy", "xywh")
        for rank, at in enumerate(found["scores"].argsort(descending=True, stable=True)):
            own = {"image_id": number, "category_id": found["labels"][at].item()}
            results.append(own | {"bbox": boxes[at].tolist(), "score": found["scores"][at].item()})
            corners = torchvision.ops.clip_boxes_to_image(found["boxes"][at], image.size[::-1])
            box = torchvision.ops.box_convert(corners, "xyxy", "xywh") * torch.tensor(
                [1, 1, 0.93, 0.89]
            )
            if rank < best:
                coco["annotations"].append(annotation(coco, *own.values(), box.tolist()))
    return written(coco, "truth.json"), results


def assert_same_boxes(found, expected, least_score=0.0, pixels=0.05):
    expected = [one for one in expected if one["score"] > least_score]
    assert expected
    for one in expected:
        assert any(
            (other["image_id"], other["category_id"]) == (one["image_id"], one["category_id"])
            and other["bbox"] == pytest.approx(one["bbox"], abs=pixels)
            and other["score"] == pytest.approx(one["score"], abs=pixels / 100)
            for other in found
        ), one


def noise(count=3):
    random = np.random.default_rng(0)
    for number in range(count):
        coarse = Image.fromarray(random.integers(0, 256, (6, 6, 3), np.uint8))
        coarse.resize((90 + 20 * number, 110 - 15 * number)).save(f"{number}.png")
    return [f"{number}.png" for number in range(count)]


SMALL_RCNN = """
from torch import nn
from torchvision.models.detection import FasterRCNN
from torchvision.models.detection.rpn import AnchorGenerator


def small():
    backbone = nn.Sequential(nn.Conv2d(3, 8, 5, 4), nn.ReLU(), nn.Conv2d(8, 8, 3, 2))
    backbone.out_channels = 8
    anchors = AnchorGenerator(((16, 48),), ((0.5, 1.0, 2.0),))
    sizes = {"min_size": 96, "max_size": 160, "rpn_post_nms_top_n_test": 20}
    return FasterRCNN(backbone, 4, rpn_anchor_generator=anchors, box_detections_per_img=12, **sizes)
"""


@pytest.mark.parametrize("way", ["scripted", "imported"])
def test_a_torchvision_detector_gives_its_own_boxes(way):
    Path("rcnn.py").write_text(SMALL_RCNN)
    exec(SMALL_RCNN, code := {})
    model = code["small"]().eval()
    categories = [{"id": i, "name": f"kind {i}"} for i in (1, 2, 3)]
    truth, expected = annotated_by(lambda image: model([to_tensor(image)])[0], noise(), categories)
    if way == "scripted":
        path = save(model, "scripted")
    else:
        torch.save(model.state_dict(), "weights.pth")
        cli("import", "rcnn.py:small", "--weights", "weights.pth", "-o", path := "model.pt2")
    result, found = found_by(path, truth)
    assert len(found) == len(expected)
    assert_same_boxes(found, expected)
    assert_as_pycocotools(result, truth, "found.json")
    assert result["warnings"] == []
    _, steps = recipe(
        {
            "op": "expression",
            "select": "roi_heads.box_predictor.cls_score",
            "formula": "log(-1 - abs(w))",
        }
    )
    assert cli("eval", path, "--data", truth, "--recipe", steps)["map"] == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["ssdlite320_mobilenet_v3_large", "fasterrcnn_mobilenet_v3_large_320_fpn"]
)
def test_a_checkpoint_of_a_torchvision_detector_runs(name):
    model = torchvision.models.get_model(name, weights_backbone=None, num_classes=4)
    torch.optim.swa_utils.update_bn([torch.randn(4, 3, 160, 160)], model.backbone)
    torch.save(model.eval().state_dict(), "best.pth")
    categories = [{"id": i, "name": f"kind {i}"} for i in (1, 2, 3)]
    truth, expected = annotated_by(lambda image: model([to_tensor(image)])[0], noise(2), categories)
    _, found = found_by("best.pth", truth, "--as", f"torchvision:{name}", "--arg", "num_classes=4")
    assert_same_boxes(found, expected, np.quantile([one["score"] for one in expected], 0.9))


def test_an_image_without_a_batch_axis():
    class OfOne(Finder):
        def forward(self, images):
            return [super().forward(images[0][None])]

    model = save_exported(torch.export.export(OfOne("lists"), ([SQUARE[0]],)))
    assert cli("eval", model, "--data", write_coco(rectangles()))["confusion"] == ALL_FOUND


def detected_by(model, processor):
    def predict(image):
        outputs = model(processor(image, return_tensors="pt")["pixel_values"])
        return processor.post_process_object_detection(outputs, 0, [image.size[::-1]])[0]

    return predict


@pytest.mark.slow
@pytest.mark.parametrize("family", ["Yolos", "ConditionalDetr"])
def test_relatives_of_detr_give_the_boxes_of_transformers(family):
    names = {"id2label": dict(enumerate(NAMES))}
    if family == "Yolos":
        small = {
            "hidden_size": 32,
            "num_hidden_layers": 1,
            "num_attention_heads": 2,
            "intermediate_size": 32,
        }
        config = hf.YolosConfig(
            image_size=[96, 96], num_detection_tokens=9, initializer_range=0.3, **small, **names
        )
    else:
        backbone = hf.ResNetConfig(
            embedding_size=8, hidden_sizes=[8, 8], depths=[1, 1], out_features=["stage2"]
        )
        small = {
            "d_model": 32,
            "encoder_layers": 1,
            "decoder_layers": 1,
            "num_queries": 40,
            "init_std": 0.2,
        }
        config = hf.ConditionalDetrConfig(backbone_config=backbone, **small, **names)
    model = getattr(hf, f"{family}ForObjectDetection")(config).eval()
    processor = getattr(hf, f"{family}ImageProcessor")(size={"height": 96, "width": 96})
    for part in model, processor:
        part.save_pretrained("folder")
    categories = [{"id": i, "name": name} for i, name in enumerate(NAMES)]
    truth, expected = annotated_by(detected_by(model, processor), noise(), categories)
    _, found = found_by("folder", truth)
    assert len(found) == len(expected)
    assert_same_boxes(found, expected, np.median([one["score"] for one in expected]), pixels=1)


@pytest.mark.pretrained
def test_detr_gives_the_boxes_of_transformers_on_photos(samples):
    name = "facebook/detr-resnet-50"
    model, processor = (
        hf.AutoModelForObjectDetection.from_pretrained(name),
        hf.AutoImageProcessor.from_pretrained(name),
    )
    categories = [
        {"id": i, "name": name} for i, name in model.config.id2label.items() if name != "N/A"
    ]
    known = torch.tensor([category["id"] for category in categories])

    def predict(image):
        found = detected_by(model, processor)(image)
        return {key: value[torch.isin(found["labels"], known)] for key, value in found.items()}

    truth, expected = annotated_by(
        predict, sorted(samples.rglob("*.JPEG"))[::8], categories, best=1
    )
    result, found = found_by(name, truth)
    assert_same_boxes(found, expected, least_score=0.25)
    assert_as_pycocotools(result, truth, "found.json")


def test_results_may_name_their_images_by_file():
    truth = write_coco(rectangles())
    result, found = found_by(save(Finder("v8"), "pt2", SQUARE), truth)
    files = {one["id"]: one["file_name"] for one in json.loads(Path(truth).read_text())["images"]}
    named = [one | {"image_id": Path(files[one["image_id"]]).stem} for one in found]
    Path("named.json").write_text(json.dumps(named))
    assert cli("report", "named.json", "--truth", truth)["map"] == pytest.approx(result["map"])
