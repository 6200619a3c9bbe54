"""Images of coloured rectangles, detectors that find them, and what pycocotools makes of boxes."""

import contextlib
import io
import json
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from torch import nn

NAMES = ["red", "green", "<b>blue"]
SIZES = [(120, 80), (70, 110), (96, 96), (150, 60), (120, 80), (64, 100)]


def rectangles(sizes=SIZES):
    """For each image its pixels and, by class, a box. Each colour keeps to a third of the width."""
    random, scenes = np.random.default_rng(0), []
    for number, (width, height) in enumerate(sizes):
        pixels, boxes = np.full((height, width, 3), 30, np.uint8), {}
        for colour in set(range(3)) - {number % 4}:
            w, h = (
                int(random.integers(width // 4, width // 3)),
                int(random.integers(25, height // 2)),
            )
            left, top = colour * width // 3, int(random.integers(0, height - h))
            pixels[top : top + h, left : left + w, colour] = 250 - 15 * number
            boxes[colour] = [left, top, w, h]
        scenes.append((pixels, boxes))
    return scenes


def write_coco(scenes, folder="data", ids=(1, 2, 3), images=""):
    Path(folder, images).mkdir(parents=True, exist_ok=True)
    coco = {"images": [], "annotations": []}
    coco["categories"] = [{"id": i, "name": name} for i, name in zip(ids, NAMES, strict=True)]
    for number, (pixels, boxes) in enumerate(scenes):
        Image.fromarray(pixels).save(Path(folder, images, f"{number}.png"))
        height, width, _ = pixels.shape
        image = {"id": 7 + number, "file_name": f"{number}.png", "width": width, "height": height}
        coco["images"].append(image)
        for colour, box in boxes.items():
            coco["annotations"].append(annotation(coco, image["id"], ids[colour], box))
    return written(coco, Path(folder, "instances_val.json"))


def annotation(coco, image, category, box, is_crowd=0):
    own = {"id": len(coco["annotations"]) + 1, "image_id": image, "category_id": category}
    return own | {"bbox": box, "area": box[2] * box[3], "iscrowd": is_crowd}


def written(content, path):
    Path(path).write_text(json.dumps(content))
    return Path(path)


def write_yolo(scenes, folder="yolo"):
    for part in "images", "labels":
        Path(folder, part, "val").mkdir(parents=True)
    for number, (pixels, boxes) in enumerate(scenes):
        Image.fromarray(pixels).save(f"{folder}/images/val/{number}.png")
        height, width, _ = pixels.shape
        lines = [
            f"{c} {(x + w / 2) / width} {(y + h / 2) / height} {w / width} {h / height}\n"
            for c, (x, y, w, h) in boxes.items()
        ]
        Path(f"{folder}/labels/val/{number}.txt").write_text("".join(lines))
    settings = f"path: /elsewhere\ntrain: images/train\nval: images/val\nnames: {NAMES}\n"
    Path(folder, "data.yaml").write_text(settings)
    return Path(folder, "data.yaml")


class Finder(nn.Module):
    """Finds the extent of each colour, and gives it in the `form` of a family of detectors."""

    def __init__(self, form, first=0, mean=0.0, std=1.0):
        super().__init__()
        self.form, self.first, self.mean, self.std = form, first, mean, std
        self.colours = nn.Conv2d(3, 3, 1, bias=False)
        self.colours.weight.data = (1.5 * torch.eye(3) - 0.5)[:, :, None, None]

    def forward(self, x):
        excess = self.colours(x * self.std + self.mean)
        inside = (excess > 0.45) & (excess < 1)
        edges = []
        for axis in 2, 3:
            hit = inside.any(axis)
            places = torch.arange(hit.shape[-1], dtype=x.dtype, device=x.device)
            edges.append((torch.where(hit, places, 1e3).amin(2), (hit * (places + 1)).amax(2)))
        (left, right), (top, bottom) = edges
        scores = (excess * inside).amax((2, 3))
        corners = torch.stack([left, top, right, bottom], 2) * (scores > 0)[..., None]
        size = corners[..., 2:] - corners[..., :2]
        centred = torch.cat([corners[..., :2] + size / 2, size], 2)
        each = torch.diag_embed(scores)
        if self.form == "lists":
            found = (scores[0] > 0).nonzero()[:, 0]
            return {
                "boxes": corners[0, found],
                "labels": found + self.first,
                "scores": scores[0, found],
            }
        if self.form == "queries":
            logits = torch.cat([each, 1 - scores[..., None]], 2).clamp_min(1e-9).log()
            sides = torch.tensor([x.shape[3], x.shape[2]] * 2)
            logits = nn.functional.pad(logits + 3, (0, 0, 0, 5))
            logits[:, 3:, 3] = 30
            return {
                "logits": logits,
                "pred_boxes": nn.functional.pad(centred / sides, (0, 0, 0, 5)),
            }
        if self.form == "v10":
            classes = torch.arange(3.0).expand_as(scores)
            rows = torch.cat([corners, scores[..., None], classes[..., None]], 2)
            return nn.functional.pad(rows, (0, 0, 0, 7))
        # Each box three times, a little moved and with ever lower scores.
        boxes = torch.cat([centred + shift * torch.tensor([1.0, 0, 0, 0]) for shift in range(3)], 1)
        each = torch.cat([each * 0.8**shift for shift in range(3)], 1)
        if self.form == "v5":
            return torch.cat([boxes, each.amax(2, True), (each > 0).float()], 2)
        unit = 96 if self.form == "v8 in fractions" else 1
        return torch.cat([boxes / unit, each], 2).transpose(1, 2)


def coco_evaluation(truth, results, **parameters):
    with contextlib.redirect_stdout(io.StringIO()):
        coco = COCO(truth)
        coco.dataset.setdefault("info", {})
        evaluation = COCOeval(coco, coco.loadRes(str(results)), "bbox")
        vars(evaluation.params).update(parameters)
        evaluation.evaluate()
        evaluation.accumulate()
        if not parameters:
            evaluation.summarize()
    return evaluation


def assert_as_pycocotools(result, truth, results):
    expected = coco_evaluation(truth, results).stats[:3]
    assert result["task"] == "detection"
    np.testing.assert_allclose(
        [result[key] for key in ("map", "map50", "map75")], expected, atol=1e-9
    )


def crowded(images=30, classes=5, boxes=40, seed=0):
    """Annotations with crowds, and results with ties, duplicates and boxes of whole pixels."""
    random = np.random.default_rng(seed)
    coco = {"images": [], "annotations": []}
    coco["categories"] = [{"id": 3 * i + 1, "name": f"kind {i}"} for i in range(classes + 1)]
    results = []
    for image in random.permutation(10 * images)[:images].tolist():
        coco["images"].append(
            {"id": image, "file_name": f"{image}.jpg", "width": 640, "height": 480}
        )
        own = []
        for _ in range(random.integers(0, 15)):
            box = [*random.integers(0, 380, 2).tolist(), *random.integers(4, 100, 2).tolist()]
            own.append((3 * int(random.integers(classes)) + 1, box))
            coco["annotations"].append(
                annotation(coco, image, *own[-1], int(random.random() < 0.1))
            )
        for _ in range(boxes):
            category, box = own[random.integers(len(own))] if own else (1, [5, 5, 50, 50])
            if random.random() < 0.3:
                category = 3 * int(random.integers(classes + 1)) + 1
            moved = np.maximum(
                box + random.integers(-8, 9, 4) * (random.random() < 0.9), 1
            ).tolist()
            score = round(random.random() ** 3, 2)
            results.append(
                {"image_id": image, "category_id": category, "bbox": moved, "score": score}
            )
    return coco, results


def generate_boxes():
    """For the Qt suite: the first image's green box is labelled red; the second has no boxes."""
    truth = write_coco(rectangles(), "boxes")
    coco = json.loads(truth.read_text())
    coco["annotations"][0]["category_id"] = 1
    coco["annotations"] = [one for one in coco["annotations"] if one["image_id"] != 8]
    written(coco, truth)
    program = torch.export.export(Finder("lists", 1), (torch.zeros(1, 3, 96, 96),))
    torch.export.save(program, "finder.pt2")
    coco, results = crowded()
    written(coco, "annotations.json")
    written(results, "results.json")
    return coco_evaluation("annotations.json", "results.json").stats[0]
