"""Judging 500,000 detections in 5,000 images, beside pycocotools."""

import contextlib
import json
import statistics
import sys
import time
from pathlib import Path

from large_models import WINDOW, medians
from processes import CLI, measure

IMAGES, BOXES, CLASSES = 5000, 100, 80


def prepare(folder: Path) -> None:
    """About seven objects in an image, as in COCO. Most boxes are poor, and have low scores."""
    import numpy as np

    random = np.random.default_rng(0)
    images = [
        {"id": i, "file_name": f"{i}.jpg", "width": 640, "height": 480} for i in range(IMAGES)
    ]
    annotations: list[object] = []
    results = []
    for image in range(IMAGES):
        count = 1 + random.poisson(6)
        boxes = np.hstack([random.uniform(0, 320, (count, 2)), random.uniform(8, 160, (count, 2))])
        classes = random.integers(CLASSES, size=count)
        for box, category in zip(boxes.round(2).tolist(), classes.tolist(), strict=True):
            own = {"id": len(annotations) + 1, "image_id": image, "category_id": category}
            own |= {"bbox": box, "area": box[2] * box[3], "iscrowd": int(random.random() < 0.01)}
            annotations.append(own)
        near, scores = random.integers(count, size=BOXES), random.random(BOXES) ** 8
        moved = np.abs(boxes[near] + random.normal(0, 20, (BOXES, 4)) * (1.1 - scores[:, None]))
        found = np.where(
            random.random(BOXES) < 0.5 + scores / 2,
            classes[near],
            random.integers(CLASSES, size=BOXES),
        )
        rows = zip(moved.round(2).tolist(), found.tolist(), scores.round(5).tolist(), strict=True)
        results += [
            {"image_id": image, "category_id": c, "bbox": b, "score": s} for b, c, s in rows
        ]
    categories = [{"id": i, "name": f"kind {i}"} for i in range(CLASSES)]
    truth = {"info": {}, "images": images, "categories": categories, "annotations": annotations}
    (folder / "truth.json").write_text(json.dumps(truth))
    (folder / "results.json").write_text(json.dumps(results))


def usual_script(folder: Path) -> None:
    from pycocotools.coco import COCO  # type: ignore[import-untyped]
    from pycocotools.cocoeval import COCOeval  # type: ignore[import-untyped]

    start = time.perf_counter()
    with contextlib.redirect_stdout(sys.stderr):
        truth = COCO(folder / "truth.json")
        evaluation = COCOeval(truth, truth.loadRes(str(folder / "results.json")), "bbox")
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
    print(json.dumps({"seconds": time.perf_counter() - start, "map": evaluation.stats[0]}))


def report(scratch: Path, rounds: int) -> None:
    (folder := scratch / "detecting").mkdir()
    script: list[str | Path] = [sys.executable, __file__, folder]
    measure([*script, "--prepare"])
    truth, results = folder / "truth.json", folder / "results.json"
    ours: list[str | Path] = [CLI, "report", results, "--truth", truth, "--json"]
    runs = [(measure(ours), measure(script)) for _ in range(rounds)]
    mine, theirs = (
        [json.loads(printed) for _, printed in side] for side in zip(*runs, strict=True)
    )
    if abs(mine[0]["map"] - theirs[0]["map"]) > 1e-9:
        raise SystemExit("the mAPs differ")
    own, peer = (statistics.median(one["seconds"] for one in side) for side in (mine, theirs))
    little, usual = (cost.megabytes for cost, _ in runs[0])
    (slider,) = medians([[WINDOW, "--sliders", truth, results]], rounds)
    print("\n| Judging boxes | Moduscope | pycocotools | Times as fast | A slider |")
    print("|---|---|---|---|---|")
    print(
        f"| {IMAGES * BOXES:,} in {IMAGES:,} images | {own:.2f} s, {little:.0f} MB "
        f"| {peer:.1f} s, {usual:.0f} MB | {peer / own:.1f} "
        f"| {1000 * slider['median']:.0f} ms (slowest {1000 * slider['worst']:.0f}) |",
        flush=True,
    )


if __name__ == "__main__":
    (prepare if len(sys.argv) > 2 else usual_script)(Path(sys.argv[1]))
